"""Holds `auto` to the tolerance on seeded problems, against NumPy's SVD. It exits with 1 on a miss."""

import argparse
import itertools
import os
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor

from common.page import duration, listing, table
from threadpoolctl import threadpool_limits

from .fits import OTHER, PATHS, Fit, fits_of
from .spoilt import faults_of_the_check

MEASURES = ["variance", "axis", "residual", "orthogonality", "noise"]
# So many seeds are shared among the cores at a time.
BATCH = 56


def run(seeds: Iterable[int], wanted: float) -> list[Fit]:
    """The fits of the `seeds`, until the `wanted` number have taken the paths under test."""
    fits: list[Fit] = []
    remaining = iter(seeds)
    cores = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, initializer=threadpool_limits, initargs=(1, "blas")) as pool:
        while reached(fits) < wanted and (batch := list(itertools.islice(remaining, BATCH))):
            for fit in itertools.chain.from_iterable(pool.map(fits_of, batch)):
                fits.append(fit)
                if fit.misses:
                    print(miss(fit), flush=True)
    return fits


def reached(fits: list[Fit]) -> int:
    return sum(fit.path != OTHER for fit in fits)


def miss(fit: Fit) -> str:
    errors = [f"{name} {excess:.3g}×" for name, excess in fit.misses.items()]
    return f"seed {fit.seed} misses ({fit.path}): {listing(errors)}; {fit.description}"


def summary(fits: list[Fit]) -> str:
    def line(name: str, some: list[Fit]) -> list[object]:
        counts = len(some), len({fit.seed for fit in some}), sum(bool(fit.misses) for fit in some)
        worst = (max((fit.excesses.get(each, 0) for fit in some), default=0) for each in MEASURES)
        return [name, *counts, *(f"{each:.2g}" for each in worst)]

    lines = [line(path, [fit for fit in fits if fit.path == path]) for path in PATHS]
    lines.append(line("all of those", [fit for fit in fits if fit.path != OTHER]))
    lines.append(line(OTHER, [fit for fit in fits if fit.path == OTHER]))
    return table(["path", "fits", "matrices", "misses", *MEASURES], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, help="only the matrices of these seeds")
    parser.add_argument("--fits", type=int, default=10_000, help="how many must take the paths")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    given = parser.parse_args()
    if faults := faults_of_the_check():
        sys.exit(f"the check is unsound: {listing(faults)}")
    print("The check catches each of its spoilt answers.", flush=True)

    start = time.monotonic()
    fits = (
        run(given.seeds, float("inf"))
        if given.seeds
        else run(itertools.count(given.first), given.fits)
    )
    print(f"\n{summary(fits)}\nEach measure is the worst error, as a multiple of its bound.")
    misses, matrices = sum(bool(fit.misses) for fit in fits), len({fit.seed for fit in fits})
    took = duration(time.monotonic() - start)
    print(f"{misses} misses in {len(fits):,} fits of {matrices:,} distinct matrices, in {took}.")
    taken = {fit.path for fit in fits}
    if not given.seeds and (untried := [path for path in PATHS if path not in taken]):
        sys.exit(f"no fit took these paths, so they are unchecked: {'; '.join(untried)}")
    sys.exit(1 if misses else 0)


if __name__ == "__main__":
    main()
