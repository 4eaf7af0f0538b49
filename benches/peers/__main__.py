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
from .race import race
from .track import CORES, Track

PACKAGES = ["numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "pyrpca"]
# A quick run has one problem of each kind.
QUICK = ["small", "svd", "sparse", "kernel", "robust", "transform-row"]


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
    if given.fresh or not saved.exists():
        start = time.monotonic()
        with tempfile.TemporaryDirectory(dir=work) as scratch:
            track = Track(problem, given.variants, Path(scratch), given.pcalab)
            rows = race(track, given.variants, given.rounds or (1 if given.quick else None))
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
        "cores": CORES,
        "commit": sweep["commit"],
        "python": platform.python_version(),
        "packages": versions(),
        "blas": sorted({"OpenBLAS {version} {architecture}".format(**each) for each in libraries}),
    } | machine_rates(CORES)


def main() -> None:
    parser = report_options(__doc__, [each.name for each in PROBLEMS])
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--rounds", type=int, help="in a final; by default from 5 to 2")
    given = parser.parse_args()
    is_whole = not given.names and not given.quick and given.variants == VARIANTS
    out: Path = given.out or Path("reports/peers" if is_whole else "target/peers/page")
    if not given.redraw:
        names = given.names or (QUICK if given.quick else [each.name for each in PROBLEMS])
        chosen = [each.shrunk() if given.quick else each for each in PROBLEMS if each.name in names]
        work = work_folder(given)
        work.mkdir(parents=True, exist_ok=True)
        results = pd.concat([rows_of(problem, work, given) for problem in chosen])
        out.mkdir(parents=True, exist_ok=True)
        results.to_csv(out / "results.csv", index=False, float_format="%.6g")
        (out / "manifest.json").write_text(json.dumps(manifest(work), indent=2) + "\n")
    report.write(out)
    print(f"wrote {out / 'README.md'}")


if __name__ == "__main__":
    main()
