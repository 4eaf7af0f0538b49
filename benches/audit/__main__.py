"""Runs every library on every problem in one sweep, and writes the page."""

import shutil
import warnings
from pathlib import Path

from common.lab import ADAPTERS, Lab, Table, report_options, save

from . import report
from .entries import backends
from .problems import PROBLEMS, Problem

REPEATS = 3
# The seconds after which a call is stopped.
TIME_LIMIT = 30


def data_table(problem: Problem, folder: Path, is_quick: bool) -> Table:
    data, k = problem.posed(is_quick)
    return {
        "name": problem.name,
        "file": save(data, folder / problem.name),
        "dtype": problem.dtype,
        "k": k,
        "time_limit": TIME_LIMIT,
        "backends": backends(data, k, 1 if is_quick else REPEATS),
    }


def main() -> None:
    given = report_options(__doc__, [each.name for each in PROBLEMS]).parse_args()
    lab = Lab(given.pcalab, ADAPTERS / "solvers.toml")
    is_whole = not given.names and not given.quick
    work = Path("target/audit") / ("whole" if is_whole else "quick" if given.quick else "part")
    out: Path = given.out or (Path("reports/audit") if is_whole else work / "page")
    if not given.redraw:
        warnings.simplefilter("ignore", FutureWarning)
        chosen = [each for each in PROBLEMS if each.name in given.names or not given.names]
        tables = [data_table(each, work, given.quick) for each in chosen]
        lab.sweep(tables, work, *(["--fresh"] if given.fresh or not is_whole else []))
        out.mkdir(parents=True, exist_ok=True)
        for name in ("results.csv", "manifest.json"):
            shutil.copy(work / name, out)
    report.write(out, lab)
    print(f"wrote {out / 'README.md'}")


if __name__ == "__main__":
    main()
