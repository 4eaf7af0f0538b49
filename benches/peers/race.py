"""Races the installed pcalab against its peers, and writes the table, the chart and the page."""

import argparse
import csv
import json
import platform
import re
import statistics
import sys
import tempfile
import warnings
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import joblib
import report
from contenders import Contender, ours, peers
from judge import Judge
from problems import PROBLEMS, Problem
from threadpoolctl import ThreadpoolController
from timing import CORES, Heat, heat, limits, seconds

Row = dict[str, Any]

PACKAGES = ["pcalab", "numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "pyrpca"]
# A peer's heat is stopped at this many times the best right answer so far, plus a start-up time.
PATIENCE, START_UP = 1.5, 0.15
# The peers in a final: up to this many, within this factor of the best.
FINALISTS, CLOSE = 3, 1.4


def least_work(problem: Problem, data: Any, steps: int) -> tuple[float, float]:
    """The operations and the bytes of memory traffic that pcalab's method cannot do without."""
    (n, d), k, size = data.shape, problem.k, data.dtype.itemsize
    if problem.kind == "transform":
        return 2 * n * d * k, size * n * (d + k)
    if problem.kind == "sparse":
        return 32 * data.nnz * steps, 12 * data.nnz * steps
    if problem.kind == "kernel":
        return n * n * (d + 16 * steps), 4 * n * n * (steps + 1)
    if problem.kind == "robust":
        return 6 * n * d * k * steps, 24 * n * d * steps
    if problem.kind == "stable":
        return 2 * n * d * min(n, d), size * n * d
    if steps:
        return 32 * n * d * steps, size * n * d * steps
    return n * d * min(n, d), size * n * d


def new_row(problem: Problem, data: Any, contender: Contender) -> Row:
    return {
        "problem": problem.name,
        "variant": problem.variant,
        "shape": "{}x{}".format(*data.shape),
        "k": problem.k,
        "target": problem.target,
        "library": contender.library,
        "settings": contender.settings,
        "threads": contender.threads or CORES,
    }


def heats(problem: Problem, data: Any, field: list[Contender]) -> dict[Contender, Row]:
    """Tries each contender once, and judges it."""
    judge, rows, answers, best = Judge(problem, data), {}, {}, 60.0
    with tempfile.NamedTemporaryFile() as file:
        joblib.dump(data, file.name)
        for contender in field:
            row = rows[contender] = new_row(problem, data, contender)
            # Fewer threads may be quicker, but they give the same answer.
            if rows.get(replace(contender, threads=CORES), row).get("status") == "inaccurate":
                del rows[contender]
                continue
            outcome = heat(problem, contender, Path(file.name), PATIENCE * best + START_UP)
            if not isinstance(outcome, Heat):
                row["status"] = outcome
                continue
            grade, answers[contender] = judge.grade(outcome.answer), outcome.answer
            row["status"] = "ok" if grade.excess <= 1 else "inaccurate"
            row |= {"seconds": outcome.seconds, "peak_bytes": outcome.peak_bytes} | grade._asdict()
            if row["status"] == "ok" and contender != field[0]:
                best = min(best, outcome.seconds)
    # A peer may since have found a component that pcalab passed over.
    if field[0] not in answers or not judge.grade(answers[field[0]]).excess <= 1:
        sys.exit(f"pcalab has no right answer to {problem.name}: {rows[field[0]]}")
    return rows


def in_turns(
    problem: Problem, data: Any, field: list[Contender], rounds: int
) -> dict[Contender, list[float]]:
    times: dict[Contender, list[float]] = {contender: [] for contender in field}
    for contender in field * rounds:
        with contender.ready(data, problem.k) as call:
            times[contender].append(seconds(call))
    return times


def scaling(problem: Problem, data: Any) -> list[Row]:
    """pcalab alone, on 1, 2, 4, … threads and on all."""
    counts = sorted({CORES, *(2**power for power in range(CORES.bit_length()))})
    times = in_turns(problem, data, [replace(ours(problem), threads=n) for n in counts], 3)
    return [
        new_row(problem, data, each) | {"status": "scaling", "seconds": statistics.median(runs)}
        for each, runs in times.items()
    ]


def final(problem: Problem, data: Any, rows: dict[Contender, Row], rounds: int) -> None:
    """Times the given contenders in turns. The first is pcalab."""
    times = in_turns(problem, data, [*rows], rounds)
    own = next(iter(rows))
    for contender, row in rows.items():
        ratios = [theirs / mine for theirs, mine in zip(times[contender], times[own], strict=True)]
        row["seconds"] = statistics.median(times[contender])
        row |= {"ratio": statistics.median(ratios), "low": min(ratios), "high": max(ratios)}
    with own.ready(data, problem.k) as call:
        model = call()
    steps = 0 if getattr(model, "backend_", "") == "covariance" else getattr(model, "n_iter_", 0)
    operations, traffic = least_work(problem, data, steps)
    rows[own] |= {"backend": getattr(model, "backend_", ""), "operations": operations}
    rows[own]["traffic_bytes"] = traffic


def race(stated: Problem, variants: list[str], rounds: int) -> list[Row]:
    """The first variant tries every peer, and the others those that were right and in time."""
    table: list[Row] = []
    rivals: list[Contender] = []
    for problem in (each for each in stated.variants() if each.variant in variants):
        data, own = problem.data(), ours(problem)
        counts = sorted({CORES, max(1, CORES // 2), 1}, reverse=True)
        rivals = rivals or [replace(p, threads=n) for p in peers(problem, data) for n in counts]
        rows = heats(problem, data, [own, *rivals])
        right = (rival for rival in rivals if rival in rows and rows[rival]["status"] == "ok")
        rivals = sorted(right, key=lambda rival: rows[rival]["seconds"])
        cut = CLOSE * rows[rivals[0]]["seconds"]
        finalists = [rival for rival in rivals[:FINALISTS] if rows[rival]["seconds"] <= cut]
        # A long race is less noisy, so fewer rounds and finalists will do.
        is_long = cut > 2
        entries = [own, *finalists[: 1 if is_long else None]]
        final(problem, data, {each: rows[each] for each in entries}, 3 if is_long else rounds)
        rivals = rivals[: 3 if is_long else 8]
        table += [*rows.values(), *([] if table else scaling(problem, data))]
        print(report.progress(list(rows.values())), file=sys.stderr)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(each.name for each in PROBLEMS))
    variants = [each.variant for each in PROBLEMS[0].variants()]
    parser.add_argument("--variants", nargs="+", choices=variants, default=variants)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--redraw", action="store_true", help="only write the page and the chart")
    parser.add_argument("--out", type=Path, help="reports/peers, or target/peers for a part")
    given = parser.parse_args()
    if unknown := set(given.names) - {each.name for each in PROBLEMS}:
        parser.error(f"there is no problem called {unknown.pop()}; see --help")
    is_whole = not given.names and given.variants == variants
    folder: Path = given.out or Path("reports/peers" if is_whole else "target/peers")
    if not given.redraw:
        warnings.simplefilter("ignore")
        machine = {
            "format": "pcalab-race",
            "version": 1,
            "cpu": re.findall(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[0],
            "cores": CORES,
            "python": platform.python_version(),
            "packages": {
                name: each.version for name in PACKAGES for each in distributions(name=name)
            },
            "blas": sorted(
                {
                    f"{each['prefix']} {each['version']} {each['architecture']}"
                    for each in ThreadpoolController().select(internal_api="openblas").info()
                }
            ),
            "rounds": given.rounds,
        } | limits()
        chosen = [each for each in PROBLEMS if each.name in given.names or not given.names]
        table = [row for each in chosen for row in race(each, given.variants, given.rounds)]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "manifest.json").write_text(json.dumps(machine, indent=2) + "\n")
        with (folder / "results.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(table[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(table)
    report.write(folder)


if __name__ == "__main__":
    main()
