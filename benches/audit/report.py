"""The audit's page, from its table alone."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from common.lab import Lab, read_results
from common.page import digits, duration, listing, table

from . import figures
from .entries import LIBRARIES
from .problems import PROBLEMS
from .verdicts import EYE, GRADES, NONE, RIGHT, WRONG, degrees, miss, verdicts

# The packages whose versions are named, as the solvers report them.
PACKAGES = [
    "python",
    "pcalab",
    "numpy",
    "scipy",
    "sklearn",
    "scanpy",
    "faiss",
    "torch",
    "R",
    "irlba",
    "RSpectra",
]

METHOD = """# The audit: who gets the right answer?

Each library solves the same problems with its default call, and then with other settings that may suit them. Every answer
gets one of three grades, by its worst component.

| grade | meaning |
| --- | --- |
| right | within pcalab's strict [tolerance](../../docs/conventions.md#the-tolerance): about 1e-8 for `f64` data and 1e-4 for `f32` |
| right to the eye | outside that, but each axis is within 1° and each variance within 1%, so no plot would show it |
| visibly off | an axis or a variance is further out than that |

The judge, the tolerance and the choice of problems are pcalab's own, and pcalab is written to meet that tolerance. The
other libraries never promised to, so **right to the eye is no fault**, and for most uses it is all that matters. An axis that is
visibly off may also do no harm: where neighbouring variances are close, the axes would change as much with another sample.
[Racing and auditing](../../docs/racing.md#the-audit) has the method.
"""


def read(folder: Path) -> Any:
    results = read_results(folder / "results.csv")
    results["library"] = results["backend"].map(lambda solver: LIBRARIES[solver][0])
    results["verdict"] = pd.Categorical(verdicts(results), GRADES, ordered=True)
    results["degrees"] = degrees(results["axis_error"])
    # `calls` only says how often R repeats a call.
    choice = results["settings"].str.replace(r"\bcalls=\d+ ?", "", regex=True).str.strip()
    is_narrowed = results["threads"] < results["threads"].max()
    results["choice"] = choice.where(~is_narrowed, choice + " on one thread")
    return results


def best_of(results: Any) -> Any:
    """For each library and problem, the quickest setting among those with its best grade."""
    ranked = results.sort_values(["verdict", "seconds"], kind="stable")
    return ranked.drop_duplicates(["data", "library"]).sort_index(kind="stable")


def counts(rows: Any) -> str:
    return " / ".join(str((rows["verdict"] == grade).sum()) for grade in GRADES)


def scores_section(defaults: Any, best: Any) -> list[str]:
    def line(name: str, call: str) -> list[str]:
        own = [rows[rows["library"] == name] for rows in (defaults, best)]
        return [name, f"`{call}`", *map(counts, own)]

    def tally(rows: Any, how: str) -> str:
        given = rows[(rows["library"] != "pcalab") & (rows["verdict"] != NONE)]["verdict"]
        right, eye, wrong = ((given == grade).sum() for grade in (RIGHT, EYE, WRONG))
        return f"Of the {len(given)} answers {how}, {right} are right, {eye} {EYE} and {wrong} {WRONG}."

    ours = defaults[defaults["library"] == "pcalab"]["verdict"]
    return [
        "## Who is right\n\n![Each library's grade on each problem](grades.svg)\n",
        (
            f"{tally(defaults, 'that the other libraries give by default')} "
            f"{tally(best, 'at their best settings')} "
            f"pcalab's default is right on {(ours == RIGHT).sum()} of the {len(ours)} problems.\n"
        ),
        (
            f"The counts are of problems: {' / '.join(GRADES)}. A library's best setting is the quickest "
            "of those that earn its best grade, picked for each problem after seeing the answers. "
            "pcalab has only its default. faiss works in `f32` whatever it is given, so on `f64` data "
            f"it can hardly be more than {EYE}. PyTorch's `pca_lowrank` is documented as an "
            "approximation, for which `q` should be somewhat over k.\n"
        ),
        table(
            ["library", "default call", "by default", "at its best"],
            (line(*library) for library in LIBRARIES.values()),
        ),
    ]


def misses_section(defaults: Any, best: Any) -> list[str]:
    cures = best.set_index(["data", "library"])

    def line(row: Any) -> list[str]:
        cure = cures.loc[row["data"], row["library"]]
        remedy = (
            f"{cure['choice']}: {cure['verdict']}"
            if cure["verdict"] < WRONG
            else "none that was tried"
        )
        span = f"{digits(degrees(row['subspace_error']))}°"
        return [row["library"], row["data"], *miss(row), span, remedy]

    wrong = defaults[defaults["verdict"] == WRONG].sort_values("library", kind="stable")
    if wrong.empty:
        return []
    return [
        "## The defaults that are visibly off\n",
        (
            "The axis and the variance are the worst of the k. The span is the largest angle between the "
            "space of all k axes and the true one.\n"
        ),
        table(
            ["library", "problem", "axis", "variance", "span", "what mends it"],
            (line(row) for _, row in wrong.iterrows()),
        ),
    ]


def speed_section(results: Any) -> list[str]:
    lines = []
    losses: dict[str, list[str]] = {RIGHT: [], EYE: []}
    for name, rows in results.groupby("data", sort=False):
        own = rows[rows["library"] == "pcalab"].iloc[0]
        line = [name, duration(own["seconds"]) if own["verdict"] == RIGHT else own["verdict"]]
        for grade, lost in losses.items():
            rivals = rows[(rows["library"] != "pcalab") & (rows["verdict"] <= grade)]
            if rivals.empty:
                line += ["none", ""]
                continue
            rival = rivals.loc[rivals["seconds"].idxmin()]
            ratio = f"{digits(rival['seconds'] / own['seconds'], 3)}×"
            if own["verdict"] > grade or rival["seconds"] < own["seconds"]:
                lost.append(name)
                ratio = f"**{ratio}**"
            line += [f"{rival['library']}, {rival['choice'] or 'by default'}", ratio]
        lines.append(line)

    def where(grade: str) -> str:
        names = listing([f"`{name}`" for name in losses[grade]])
        count = f"{len(losses[grade])} of the {len(lines)} problems"
        return f"pcalab loses {count}" + (f": {names}" if names else "")

    return [
        "## Speed, and where pcalab loses\n",
        "![The performance profile of the defaults](profile-default.svg)\n",
        (
            "A curve shows the share of the problems that a library solves within each factor of the "
            "quickest time, to at least the grade in the title. One that ends under 1 did not solve the rest.\n"
        ),
        "![The performance profile of the best settings](profile.svg)\n",
        (
            f"To a quicker answer that is right, {where(RIGHT)}. To one that is at least {EYE}, "
            f"{where(EYE)}. The ratios are the other library's time over pcalab's, with losses in bold. "
            "Each time is the median of a few calls, so a ratio near 1 may fall either way.\n"
        ),
        table(
            ["problem", "pcalab", "quickest right answer", "ratio", "quickest to the eye", "ratio"],
            lines,
        ),
    ]


def silence_section(results: Any) -> list[str]:
    silent = results[results["verdict"] == NONE].groupby(["library", "reason"], sort=False)["data"]
    if not len(silent):
        return []
    return [
        "## Calls that gave no answer\n",
        table(
            ["library", "reason", "problems"],
            ([*names, ", ".join(problems.unique())] for names, problems in silent),
        ),
    ]


def problems_section(results: Any) -> list[str]:
    about = {problem.name: problem.description for problem in PROBLEMS}

    def line(row: Any) -> list[str]:
        shape = f"{row['rows']:,} × {row['columns']:,}"
        return [row["data"], about.get(row["data"], ""), shape, row["dtype"], row["k"]]

    return [
        "## The problems\n",
        table(
            ["problem", "data", "shape", "precision", "k"],
            (line(row) for _, row in results.drop_duplicates("data").iterrows()),
        ),
    ]


def source_section(folder: Path) -> str:
    manifest = json.loads((folder / "manifest.json").read_text())
    solvers = manifest["solvers"].values()
    known = {name: number for each in solvers for name, number in each["versions"].items()}
    versions = [f"{name} {known[name]}" for name in PACKAGES if name in known]
    blas = [f"`{known[name]}` for R" for name in ["R's BLAS"] if name in known]
    return (
        f"## Source\n\nFrom `just audit` on {manifest['cpu']}, {manifest['threads']} cores, with "
        f"{listing(versions + blas)}. [results.csv](results.csv) has every setting that was tried, "
        "with the judge's verdict on each component.\n"
    )


def write(folder: Path, lab: Lab) -> None:
    results = read(folder)
    defaults, best = results[results["choice"] == ""], best_of(results)
    figures.grades(defaults, best, folder / "grades.svg")
    figures.profile(defaults, EYE, f"By default, and {EYE}", folder / "profile-default.svg", lab)
    figures.profile(best, RIGHT, f"At the best setting, and {RIGHT}", folder / "profile.svg", lab)
    page = [
        METHOD,
        *scores_section(defaults, best),
        *speed_section(results),
        *misses_section(defaults, best),
        *silence_section(results),
        *problems_section(results),
        source_section(folder),
    ]
    (folder / "README.md").write_text("\n".join(page))
