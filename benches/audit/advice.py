"""Runs the calls that `advise --for` prints, and counts how often its forecasts agree with the judge."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pcalab
from common.lab import Lab, Table, options, save
from common.page import table

from .printed import plink
from .problems import PROBLEMS, Problem
from .verdicts import EYE, RIGHT, WRONG, verdicts

SOLVERS = Path(__file__).with_name("printed") / "solvers.toml"
TOOLS = ["sklearn", "scanpy", "r", "plink"]
OUTLOOKS = {"right": RIGHT, "slightly-off": EYE, "off": WRONG}
# plink prints six digits.
PLINK_TOLERANCE = 1e-5


def random_problems(count: int, seed: int) -> Iterator[Problem]:
    random = np.random.default_rng(seed)
    for number in range(count):
        shape = int(10 ** random.uniform(2, 4)), int(10 ** random.uniform(1.3, 2.9))
        dtype = str(random.choice(["f32", "f64"]))
        decades = 3 if dtype == "f32" else 7
        keys = {
            "spectrum": str(random.choice(["geometric", "power", "linear"])),
            "condition": 10 ** random.uniform(0.5, decades + 1),
            "offset": random.choice([0, 10 ** random.uniform(-1, decades - 1)]).item(),
            "seed": seed + number,
        }
        k = int(random.integers(2, min(40, min(shape) // 2)))
        yield Problem(f"random-{number}", partial(spectrum, shape, keys), dtype, k, "")


def spectrum(shape: tuple[int, int], keys: Table) -> Any:
    return pcalab.generate("spectrum", shape, **keys).data


def backends(data: Any, k: int, tool: Any, tol: float | None = None) -> list[Table]:
    """The printed call, and each usual one after the same imports."""
    advice = pcalab.advise(data, k, tool=tool, tol=tol).tool
    assert advice is not None
    imports = [line for line in advice["call"].splitlines() if "import " in line]
    calls = [("the printed call", advice["call"], advice["outlook"])]
    for role, usual in zip(["the default", "the shortcut"], advice["defaults"], strict=False):
        calls.append((role, "\n".join([*imports, usual["call"]]), usual["outlook"]))
    return [
        {"name": tool, "role": role, "code": code, "outlook": outlook}
        for role, code, outlook in calls
        if outlook in OUTLOOKS
    ]


def data_table(problem: Problem, tools: list[str], folder: Path, is_quick: bool) -> Table:
    data, k = problem.posed(is_quick)
    listed = [each for tool in tools for each in backends(data, k, tool)]
    return {"file": save(data, folder / problem.name), "k": k, "repeats": 1, "backends": listed}


def genotype_tables(count: int, seed: int, folder: Path) -> Iterator[Table]:
    random = np.random.default_rng(seed)
    for number in range(count):
        shape = int(random.integers(500, 2000)), int(random.integers(2000, 5000))
        keys: Table = {
            "populations": int(random.integers(2, 13)),
            "fst": 10 ** random.uniform(-3, -1.5),
        }
        calls = pcalab.generate("genotypes", shape, seed=seed + number, **keys).data
        stem, k = folder / f"genotypes-{number}", int(random.integers(2, 21))
        data = plink.write_files(calls, stem)
        listed = backends(data, k, "plink", PLINK_TOLERANCE)
        listed = [each | {"files": str(stem.absolute())} for each in listed]
        effort = {"k": k, "tolerance": PLINK_TOLERANCE, "repeats": 1}
        yield {"file": save(data, stem), **effort, "backends": listed}


def tally(results: Any) -> Iterator[list[object]]:
    results = results.assign(found=verdicts(results), said=results["set.outlook"].map(OUTLOOKS))
    for names, rows in results.groupby(["backend", "set.role"], sort=False):
        is_right, was_passed = rows["found"] == RIGHT, rows["said"] == RIGHT
        yield [
            *names,
            len(rows),
            is_right.sum(),
            (is_right == was_passed).sum(),
            (is_right & ~was_passed).sum(),
            (~is_right & was_passed).sum(),
            ((rows["found"] == WRONG) & was_passed).sum(),
        ]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--seed", type=int, default=0, help="for the random problems")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    given = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    work = Path("target/audit/advice")
    work.mkdir(parents=True, exist_ok=True)
    count = 3 if given.quick else 30
    problems = [*([] if given.quick else PROBLEMS), *random_problems(count, given.seed)]
    general = [tool for tool in given.tools if tool != "plink"]
    tables = [data_table(problem, general, work, given.quick) for problem in problems if general]
    if "plink" in given.tools:
        tables += genotype_tables(count // 2, given.seed, work)
    results = Lab(given.pcalab, SOLVERS).sweep(tables, work, "--fresh")
    headings = ["tool", "call", "runs", "right", "foreseen", "false alarms", "unforeseen misses"]
    print(table([*headings, "of those, visible"], tally(results)))


if __name__ == "__main__":
    main()
