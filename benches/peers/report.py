"""The race's page and chart, from its table alone."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from common.page import digits, duration, listing, save_figure, table
from matplotlib.figure import Figure

from .problems import VARIANTS

WON, LOST = "#0072b2", "#e69f00"
TICKS = [0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100]

METHOD = """# The race against other libraries

Each time is that of one call through Python, with pcalab's default settings. A peer counts at its
best settings and thread count, among those that meet pcalab's [tolerance](../../docs/conventions.md).
[Racing](../../docs/racing.md) has the method, the peers and the data.
"""


class Duel(NamedTuple):
    """pcalab and the peer that came closest to it in a final."""

    own: Any
    peer: Any
    # The peer's time over pcalab's, in each round.
    ratios: Any

    @property
    def ratio(self) -> float:
        return float(self.ratios.median())

    def __str__(self) -> str:
        text = f"{self.ratio:.2f}×"
        spread = f" ({self.ratios.min():.2f} to {self.ratios.max():.2f})"
        return (text if self.ratio >= 1 else f"**{text}**") + (
            spread if len(self.ratios) > 1 else ""
        )


def read(path: Path) -> Any:
    return pd.read_csv(path).fillna({"settings": "", "backend": ""})


def summary(rounds: Any) -> Any:
    """One row for a contender's rounds."""
    row = rounds.iloc[0].copy()
    row["seconds"], row["error"] = rounds["seconds"].median(), rounds["error"].max()
    row["peak_bytes"] = rounds["peak_bytes"].min()
    return row


def duel(rows: Any) -> Duel:
    """Of the rows of one variant of one problem."""
    final = rows[rows["round"] > 0].set_index("round")
    ours = final[final["library"] == "pcalab"]
    ours = ours[ours["threads"] == ours["threads"].max()]
    duels = [
        Duel(summary(ours), summary(theirs), theirs["seconds"] / ours["seconds"])
        for (library, *_), theirs in final.groupby(["library", "settings", "threads"])
        if library != "pcalab" and (theirs["status"] == "ok").all()
    ]
    return min(duels, key=lambda each: each.ratio)


def duels(problem: Any) -> list[Duel]:
    by_variant = {name: duel(rows) for name, rows in problem.groupby("variant")}
    return [by_variant[name] for name in VARIANTS if name in by_variant]


def progress(path: Path) -> str:
    return "\n".join(
        f"{each.own['problem']}, {each.own['variant']}: {duration(each.own['seconds'])}, {each} "
        f"against {each.peer['library']} {each.peer['settings']} on {each.peer['threads']}"
        for each in duels(read(path))
    )


def hardware(machine: Any) -> str:
    """The processor's family, on which every ratio depends."""
    name = f"{machine['cores']} cores of {machine.get('processor', machine['cpu'])}"
    return f"{name}, with {listing(machine['extensions'])}" if machine.get("extensions") else name


def chart(first: list[Duel], machine: Any, path: Path) -> None:
    figure = Figure(figsize=(9, 1.3 + 0.31 * len(first)), layout="constrained")
    axes = figure.subplots()
    for place, each in enumerate(first):
        low, high = each.ratios.min(), each.ratios.max()
        axes.barh(place, each.ratio - 1, 0.6, left=1, color=WON if each.ratio >= 1 else LOST)
        axes.plot([low, high], [place, place], color="black", linewidth=0.8)
        label = f"{digits(each.ratio, 3)}× {each.peer['library']}"
        axes.text(1.05 * max(high, 1), place, label, va="center")
    axes.set(xscale="log", xlabel="the best peer's time over pcalab's, at equal accuracy")
    axes.set_xticks(TICKS, [f"{tick}×" for tick in TICKS])
    every = pd.concat(each.ratios for each in first)
    axes.set_xlim(min(1, 0.9 * every.min()), 5 * max(1, every.max()))
    axes.set_yticks(range(len(first)), [each.own["title"] for each in first])
    axes.set_ylim(len(first) - 0.4, -0.6)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    title = f"On {hardware(machine)}\nBeyond 1×, pcalab is faster. Lines span the rounds."
    figure.suptitle(title, size=10)
    save_figure(figure, path)


def ratios_section(races: list[list[Duel]], machine: Any) -> list[str]:
    every = [each for race in races for each in race]
    variants = [name for name in VARIANTS if any(each.own["variant"] == name for each in every)]

    def line(race: list[Duel]) -> list[object]:
        by_variant = {each.own["variant"]: each for each in race}
        cells = (by_variant.get(name, "") for name in variants)
        return [race[0].own["title"], race[0].own["k"], *cells]

    ratios = [each.ratio for each in every]
    lost = [f"{each.own['title']} ({each.own['variant']})" for each in every if each.ratio < 1]
    losses = f" It is slower on {listing(lost)}, in bold below." if lost else ""
    return [
        "## Ratios\n\n![The best peer's time over pcalab's](ratios.svg)\n",
        (
            f"pcalab is faster than the best peer in {len(every) - len(lost)} of {len(every)} races. "
            f"The ratios run from {digits(min(ratios), 3)}× to {digits(max(ratios), 3)}×.{losses}\n"
        ),
        (
            f"Every ratio is from {hardware(machine)}; another processor gives others. It is the "
            "median over the rounds, with its range if there were several.\n"
        ),
        table(["problem", "k", *variants], map(line, races)),
    ]


def times_section(first: list[Duel], results: Any) -> list[str]:
    def line(own: Any, peer: Any) -> list[str]:
        return [
            own["title"],
            f"{peer['library']} {peer['settings']}".strip(),
            str(peer["threads"]),
            f"{duration(own['seconds'])}, {duration(peer['seconds'])}",
            f"{own['error']:.0e}, {peer['error']:.0e}",
            f"{own['peak_bytes'] / 1e6:.0f} MB, {peer['peak_bytes'] / 1e6:.0f} MB",
        ]

    section = [
        "## Times, errors and memory\n",
        (
            "Each pair is pcalab's figure and the best peer's. The error is the largest ‖Cv − λv‖/λ₁, "
            "or the relative error of the low-rank part or the scores. Memory is the growth of the "
            "resident set, in one call, with the answer.\n"
        ),
        table(
            ["problem", "best peer", "threads", "time", "error", "peak memory"],
            (line(each.own, each.peer) for each in first),
        ),
    ]
    if "sweep_status" in results:
        both = results.dropna(subset="sweep_status")
        agreed = ((both["status"] == "ok") == (both["sweep_status"] == "ok")).sum()
        section.append(
            f"NumPy's check decides who is right. pcalab's own judge saw {len(both)} of the "
            f"answers too, and agreed on {agreed}.\n"
        )
    return section


def threads_section(results: Any) -> list[str]:
    ours = results[(results["library"] == "pcalab") & (results["variant"] == "stated")]
    if ours["threads"].nunique() < 2:
        return []
    times = ours.pivot_table("seconds", "title", "threads", "median", sort=False).sort_index(axis=1)
    return [
        "## Threads\n\npcalab's time on one thread, and its gain from more.\n",
        table(
            ["problem", *map(str, times.columns)],
            (
                [title, duration(alone), *(f"{alone / each:.1f}×" for each in others)]
                for title, (alone, *others) in times.iterrows()
            ),
        ),
    ]


def limits_section(first: list[Duel], machine: Any) -> list[str]:
    def line(own: Any) -> list[str]:
        flops = machine["flops"] * (2 if own["dtype"] == "f32" else 1)
        least = own["operations"] / flops, own["traffic_bytes"] / machine["bytes_per_second"]
        return [own["title"], own["backend"], *(f"{each / own['seconds']:.0%}" for each in least)]

    return [
        "## Share of the machine's limits\n",
        (
            f"OpenBLAS multiplies large matrices here at {machine['flops'] / 1e9:.0f} GFLOP/s in `f64`, "
            "taken as twice that in `f32`, and memory is read at "
            f"{machine['bytes_per_second'] / 1e9:.0f} GB/s. A share counts only the work that the "
            "method cannot do without, over the time of the whole call. OpenBLAS is itself short "
            "of the processor's peak, and products of small integers are quicker than those of "
            "floats, so a share can pass 100%.\n"
        ),
        table(["problem", "backend", "arithmetic", "memory"], (line(each.own) for each in first)),
    ]


def write(folder: Path) -> None:
    results = read(folder / "results.csv")
    machine = json.loads((folder / "manifest.json").read_text())
    races = [duels(rows) for _, rows in results.groupby("problem", sort=False)]
    first = [race[0] for race in races]
    chart(first, machine, folder / "ratios.svg")
    versions = [f"{name} {number}" for name, number in machine["packages"].items()]
    page = [
        METHOD,
        *ratios_section(races, machine),
        *times_section(first, results),
        *threads_section(results),
        *limits_section(first, machine),
        (
            f"## Source\n\nFrom `just peers` on {machine['cpu']}, {machine['cores']} cores, with Python "
            f"{machine['python']}, {listing(versions + machine['blas'])}. [results.csv](results.csv) "
            "has every heat and round, with the peers that were wrong or too slow.\n"
        ),
    ]
    (folder / "README.md").write_text("\n".join(page))
