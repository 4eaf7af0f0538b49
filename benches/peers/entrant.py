"""An adapter as the race runs it: a solver for `pcalab sweep` that also keeps its answer for NumPy.

It does three more things that a sweep does not. It lays the data out by columns, it times a transform
in place of a fit, and it repeats a call that is too quick to time once.
"""

import importlib
import inspect
import os
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# A quick call is repeated for this long, and its median taken.
LEAST_SECONDS = 0.15
# What a sweep offers to any solver.
OFFERS = ("tol", "seed", "threads", "kernel", "gamma", "degree", "coef0")

file, name = os.environ["RACE_ADAPTER"].rsplit(":", 1)
sys.path.append(str(Path(file).parent))
solve = getattr(importlib.import_module(Path(file).stem), name)
unwanted = set(OFFERS) - set(inspect.signature(solve).parameters)
# The models whose transforms are timed, by the shape of their data.
models: dict[tuple[int, int], Any] = {}


def run(
    X: Any, k: int, ticket: int, by_columns: bool, transformed: int = 0, **given: Any
) -> dict[str, Any]:
    """The answer is kept under its `ticket`. With `transformed`, so many rows are transformed."""
    fit = partial(solve, **{key: given[key] for key in given.keys() - unwanted})
    if by_columns:
        X = np.asfortranarray(X) if isinstance(X, np.ndarray) else X.tocsc()
    if transformed:
        if X.shape not in models:
            models[X.shape] = fit(X, k)
        found = models[X.shape]
        seconds, scores = timed(partial(found.transform, X[:transformed]))
        further = {"mean": found.mean_, "scores": scores}
    else:
        seconds, found = timed(partial(fit, X, k))
        further = {"backend": getattr(found, "backend_", ""), "steps": getattr(found, "n_iter_", 0)}
    answer = arrays(found)
    np.savez(Path(os.environ["RACE_ANSWERS"]) / str(ticket), **(answer | further))
    return answer | {"seconds": seconds}


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = timeit.default_timer()
    found = call()
    first = timeit.default_timer() - start
    more = timeit.repeat(call, number=1, repeat=int(LEAST_SECONDS / first))
    return statistics.median([first, *more]), found


def arrays(found: Any) -> dict[str, Any]:
    """An adapter's answer, under the names that a sweep knows."""
    if isinstance(found, tuple):
        return {"components": found[0], "variances": found[1]}
    if isinstance(found, np.ndarray) or hasattr(found, "low_rank_"):
        return {"low_rank": getattr(found, "low_rank_", found)}
    if hasattr(found, "eigenvectors_"):
        scores = found.eigenvectors_ * np.sqrt(found.eigenvalues_)
        return {"scores": scores, "variances": found.eigenvalues_ / (len(scores) - 1)}
    return {"components": found.components_, "variances": found.explained_variance_}
