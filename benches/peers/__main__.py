"""Races the installed pcalab against its peers, and writes the table, the chart and the page."""

import argparse
import hashlib
import json
import platform
import sys
import tempfile
import time
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import pandas as pd
import pcalab._core
from common.lab import report_options
from common.page import duration
from threadpoolctl import threadpool_info

from . import report
from .limits import machine_rates
from .problems import PROBLEMS, VARIANTS, Problem
from .processor import extensions, processor
from .race import race
from .track import CORES, Track

PACKAGES = ["numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "torch", "scranpy", "pyrpca"]
# A quick run has one problem of each kind.
QUICK = ["fashion-u8", "svd", "cells", "kernel", "robust", "transform-row"]


def versions() -> dict[str, str]:
    installed = {name: each.version for name in PACKAGES for each in distributions(name=name)}
    return {"pcalab": pcalab.__version__} | installed


def work_folder(given: argparse.Namespace) -> Path:
    """Finished problems are kept here. Any change to the code or the options gives another folder."""
    here = Path(__file__).parent
    sources = [*here.glob("*.py"), *here.parents[1].glob("adapters/*.py")]
    digest = hashlib.sha256(repr((given.variants, given.rounds, given.quick, versions())).encode())
    for path in [Path(pcalab._core.__file__), *sorted(sources)]:
        digest.update(b"" if path.name == "report.py" else path.read_bytes())
    return Path("target/peers") / digest.hexdigest()[:12]


def rows_of(problem: Problem, work: Path, given: argparse.Namespace) -> Any:
    saved = work / f"{problem.name}.csv"
    if given.fresh or given.update or not saved.exists():
        start = time.monotonic()
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            variants = problem.variants(given.variants)
            track = Track(problem, variants, Path(scratch), given.pcalab)
            rows = race(track, variants, given.rounds or (1 if given.quick else None))
            pd.DataFrame(rows).to_csv(track.folder / "rows.csv", index=False)
            (track.folder / "manifest.json").replace(work / "manifest.json")
            (track.folder / "rows.csv").replace(saved)
        print(f"{problem.name} took {duration(time.monotonic() - start)}", file=sys.stderr)
    print(report.progress(saved), file=sys.stderr)
    return pd.read_csv(saved)


def manifest(work: Path) -> dict[str, Any]:
    sweep = json.loads((work / "manifest.json").read_text())
    libraries = [each for each in threadpool_info() if each["internal_api"] == "openblas"]
    return {
        "format": "pcalab-race",
        "version": 2,
        "cpu": sweep["cpu"],
        "processor": processor(),
        "extensions": extensions(),
        "cores": CORES,
        "commit": sweep["commit"],
        "python": platform.python_version(),
        "packages": versions(),
        "blas": sorted({"OpenBLAS {version} {architecture}".format(**each) for each in libraries}),
    } | machine_rates(CORES)


def check_updatable(out: Path) -> None:
    """Ends the program unless `out` has a table from a machine like this one."""
    if not (out / "manifest.json").exists():
        sys.exit(f"there is no race to update in {out}; name its folder with --out")
    earlier = json.loads((out / "manifest.json").read_text())
    if (earlier.get("processor"), earlier["cores"]) != (processor(), CORES):
        sys.exit(
            f"the race in {out} was not on {CORES} cores of {processor()}; run all of it again"
        )


def updated(earlier: Any, later: Any) -> Any:
    """The `later` rows, and the `earlier` ones of any other problem or variant."""
    earlier_races, later_races = (
        pd.MultiIndex.from_frame(rows[["problem", "variant"]]) for rows in (earlier, later)
    )
    places = {problem.name: place for place, problem in enumerate(PROBLEMS)}
    rows = pd.concat([earlier[~earlier_races.isin(later_races)], later])
    return rows.sort_values("problem", key=lambda names: names.map(places), kind="stable")


def run(given: argparse.Namespace, out: Path) -> None:
    names = given.names or (QUICK if given.quick else [each.name for each in PROBLEMS])
    chosen = [each for each in PROBLEMS if each.name in names and each.variants(given.variants)]
    if not chosen:
        sys.exit("none of these problems has any of these variants")
    if given.update:
        check_updatable(out)
    work = work_folder(given)
    work.mkdir(parents=True, exist_ok=True)
    tables = [rows_of(each.shrunk() if given.quick else each, work, given) for each in chosen]
    machine = manifest(work)
    results = pd.concat(tables).assign(commit=machine["commit"])
    if given.update:
        results = updated(pd.read_csv(out / "results.csv"), results)
    out.mkdir(parents=True, exist_ok=True)
    results.to_csv(out / "results.csv", index=False, float_format="%.6g")
    (out / "manifest.json").write_text(json.dumps(machine, indent=2) + "\n")


def main() -> None:
    parser = report_options(__doc__, [each.name for each in PROBLEMS])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--rounds", type=int, help="in a final; by default from 5 to 1")
    parser.add_argument("--update", action="store_true", help="replace their rows in the table")
    given = parser.parse_args()
    is_whole = not given.names and given.variants == VARIANTS
    is_published = (is_whole or given.update) and not given.quick
    out: Path = given.out or Path("reports/peers" if is_published else "target/peers/page")
    if not given.redraw:
        run(given, out)
    report.write(out)
    print(f"wrote {out / 'README.md'}")


if __name__ == "__main__":
    main()
