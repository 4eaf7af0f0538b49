"""The race's page and chart, from its table alone."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

TITLES = {
    "fashion": "Fashion-MNIST",
    "fashion-f32": "Fashion-MNIST in f32",
    "svd": "svd, {shape}",
    "sparse": "sparse {shape}",
    "kernel": "RBF kernel, {shape}",
    "robust": "robust, {shape}",
}
MET, MISSED = "#0072b2", "#e69f00"

METHOD = """# The race against other libraries

Each time is that of one call through Python, with pcalab's default settings. A peer counts at its
best settings and thread count, among those that meet pcalab's [tolerance](../../docs/conventions.md).
[Racing](../../docs/racing.md) has the method, the peers and the data.
"""


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def title(row: Any) -> str:
    shape = " × ".join(f"{int(side):,}" for side in row["shape"].split("x"))
    name = row["problem"].removeprefix("transform-")
    text = TITLES.get(name, "{shape}").format(shape=shape)
    return text if name == row["problem"] else f"transform, {text}"


def duel(rows: Any) -> tuple[Any, Any]:
    """pcalab's row, and that of the peer which came closest."""
    return rows.iloc[0], rows.loc[rows["ratio"].iloc[1:].idxmin()]


def ratio(peer: Any) -> str:
    text = f"{peer['ratio']:.2f}×"
    text = text if peer["ratio"] >= peer["target"] else f"**{text}**"
    return f"{text} ({peer['low']:.1f} to {peer['high']:.1f})"


def progress(rows: list[dict[str, Any]]) -> str:
    own, peer = duel(pd.DataFrame(rows))
    return (
        f"{own['problem']}, {own['variant']}: {duration(own['seconds'])}, {ratio(peer)} against "
        f"{peer['library']} {peer['settings']} on {peer['threads']}; the target is {own['target']}×"
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def chart(duels: list[tuple[Any, Any]], path: Path) -> None:
    figure = Figure(figsize=(9, 1.3 + 0.31 * len(duels)), layout="constrained")
    axes = figure.subplots()
    for place, (own, peer) in enumerate(duels):
        colour = MET if peer["ratio"] >= own["target"] else MISSED
        axes.barh(place, peer["ratio"] - 1, 0.6, left=1, color=colour)
        axes.plot([peer["low"], peer["high"]], [place, place], color="black", linewidth=0.8)
        axes.plot(own["target"], place, "D", color="white", markeredgecolor="black", markersize=5)
        label = f"{peer['ratio']:#.3g}× {peer['library']}"
        axes.text(1.08 * max(peer["high"], own["target"]), place, label, va="center")
    ticks = [1, 2, 3, 5, 10, 20, 50]
    axes.set(xscale="log", xlabel="the best peer's time over pcalab's, at equal accuracy")
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_xlim(min(1, *(peer["low"] for _, peer in duels)), 100)
    axes.set_yticks(range(len(duels)), [title(own) for own, _ in duels])
    axes.set_ylim(len(duels) - 0.4, -0.6)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Blue meets its target (◇) and orange does not. Lines span the rounds.", size=10)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def write(folder: Path) -> None:
    results = pd.read_csv(folder / "results.csv").fillna({"settings": "", "backend": ""})
    machine = json.loads((folder / "manifest.json").read_text())
    races = [
        [duel(rows) for _, rows in problem.groupby("variant", sort=False)]
        for _, problem in results.groupby("problem", sort=False)
    ]
    first, every = [race[0] for race in races], [each for race in races for each in race]
    chart(first, folder / "ratios.svg")
    met = [sum(peer["ratio"] >= peer["target"] for _, peer in some) for some in (first, every)]
    ratios = [peer["ratio"] for _, peer in every]

    def shares(own: Any) -> list[str]:
        flops = machine["flops"] * (2 if own["problem"].endswith("f32") else 1)
        least = own["operations"] / flops, own["traffic_bytes"] / machine["bytes_per_second"]
        return [f"{seconds / own['seconds']:.0%}" for seconds in least]

    scaling = results[results["status"] == "scaling"]
    counts = scaling["threads"].unique()[1:]

    def gains(rows: Any) -> list[str]:
        alone, *others = rows["seconds"]
        return [title(rows.iloc[0]), duration(alone), *(f"{alone / each:.1f}×" for each in others)]

    versions = ", ".join(f"{name} {number}" for name, number in machine["packages"].items())
    page = [
        METHOD,
        "## Ratios\n\n![The best peer's time over pcalab's](ratios.svg)\n",
        (
            f"pcalab meets {met[0]} of its {len(first)} targets on the shapes drawn, and {met[1]} of "
            f"{len(every)} counting nearby shapes and Fortran order. The ratios run from "
            f"{min(ratios):.2f}× to {max(ratios):.1f}×.\n"
        ),
        "A ratio is the median over the rounds, with its range. Bold is under the target.\n",
        table(
            ["problem", "k", "target", *(own["variant"] for own, _ in races[0])],
            (
                [title(race[0][0]), str(race[0][0]["k"]), f"{race[0][0]['target']:g}×"]
                + [ratio(peer) for _, peer in race]
                for race in races
            ),
        ),
        "## Times, errors and memory\n",
        (
            "Each pair is pcalab's figure and the best peer's. The error is the largest ‖Cv − λv‖/λ₁, "
            "or the relative error of the low-rank part or the scores. Memory is the growth of the "
            "resident set in a first call.\n"
        ),
        table(
            ["problem", "best peer", "threads", "time", "error", "peak memory"],
            (
                [title(own), f"{peer['library']} {peer['settings']}", str(peer["threads"])]
                + [f"{duration(own['seconds'])}, {duration(peer['seconds'])}"]
                + [f"{own['error']:.0e}, {peer['error']:.0e}"]
                + [f"{own['peak_bytes'] / 1e6:.0f} MB, {peer['peak_bytes'] / 1e6:.0f} MB"]
                for own, peer in first
            ),
        ),
        "## Threads\n\npcalab's time on one thread, and its gain from more.\n",
        table(
            ["problem", "1", *map(str, counts)],
            (gains(rows) for _, rows in scaling.groupby("problem", sort=False)),
        ),
        "## Share of the machine's limits\n",
        (
            f"OpenBLAS multiplies large matrices here at {machine['flops'] / 1e9:.0f} GFLOP/s in `f64`,"
            f" taken as twice that in `f32`, and memory is read at "
            f"{machine['bytes_per_second'] / 1e9:.0f} GB/s. A share counts only the work that the "
            "method cannot do without, over the time of the whole call. OpenBLAS is itself short "
            "of the processor's peak, so a share can pass 100%.\n"
        ),
        table(
            ["problem", "backend", "arithmetic", "memory"],
            ([title(own), own["backend"], *shares(own)] for own, _ in first),
        ),
        (
            f"## Source\n\nFrom `just peers` on {machine['cpu']}, {machine['cores']} cores, with "
            f"Python {machine['python']}, {versions}, and {' and '.join(machine['blas'])}. "
            "[results.csv](results.csv) has every contender, "
            "with those that were wrong or too slow.\n"
        ),
    ]
    (folder / "README.md").write_text("\n".join(page))
