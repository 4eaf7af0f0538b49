"""Times pcalab's PCA and scikit-learn's on one .npy file, in turns."""

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
import pcalab
from scipy.linalg import subspace_angles
from sklearn import decomposition

# Idle BLAS threads spin for a while, and would slow whatever ran next.
PAUSE = 0.2
# A quick call is repeated for this long, and its median taken.
LEAST_SECONDS = 0.1


def seconds(call: Any, data: Any) -> float:
    time.sleep(PAUSE)
    runs: list[float] = []
    while sum(runs) < LEAST_SECONDS:
        start = time.perf_counter()
        call(data)
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


def race(file: Path, k: int, solvers: list[str], rounds: int) -> None:
    """Prints each contender's median times, and how far its axes are from pcalab's."""
    data, ours = np.load(file), pcalab.PCA(k)
    models = {"pcalab": ours} | {
        f"scikit-learn {solver}": decomposition.PCA(k, svd_solver=solver, random_state=0)
        for solver in solvers
    }
    for step, rows in [("fit", data), ("transform", data), ("transform", data[:1])]:
        runs = [
            [seconds(getattr(model, step), rows) for model in models.values()]
            for _ in range(rounds)
        ]
        medians = np.median(runs, axis=0)
        print(f"{step} of {len(rows)} × {rows.shape[1]}")
        for (name, model), median in zip(models.items(), medians, strict=True):
            axes = (each.components_.T.astype(float) for each in (ours, model))
            angle = np.degrees(subspace_angles(*axes).max())
            print(
                f"  {name}: {median:.3g} s, {median / medians[0]:.2f}× as long, {angle:.2g}° away"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--solvers", nargs="+", default=["auto", "arpack"])
    race(**vars(parser.parse_args()))
