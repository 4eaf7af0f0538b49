"""An adapter as the race runs it: a solver for `pcalab sweep` that also keeps its answer for NumPy.

It reads the data for itself, since a sweep hands over only floats, by rows. It can also time a
transform in place of a fit.
"""

import importlib
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from peers.stopwatch import Stopwatch

# What a sweep offers to any solver.
OFFERS = ("tol", "seed", "threads", "kernel", "gamma", "degree", "coef0")
# A model whose transform is timed is fitted to so many rows.
TRAINING_ROWS = 10_000

FOLDER = Path(os.environ["RACE_FOLDER"])
# The models whose transforms are timed, by the shape of their data.
models: dict[tuple[int, int], Any] = {}
stopwatches: dict[str, Stopwatch] = defaultdict(Stopwatch)


def run(
    _: Any,
    k: int,
    ticket: int,
    source: str,
    limit: float,
    transformed: int = 0,
    convert: str = "",
    **given: Any,
) -> dict[str, Any]:
    """The answer is kept under its `ticket`. With `transformed`, so many rows are transformed. To
    `convert` the data to a dense array of that type is part of the time."""
    X = (sparse.load_npz if source.endswith(".npz") else np.load)(FOLDER / source)
    solve = adapter()
    unwanted = set(OFFERS) - set(inspect.signature(solve).parameters)
    settings = {key: given[key] for key in sorted(given.keys() - unwanted)}
    fit = partial(solve, **settings)
    time = partial(stopwatches[f"{convert} {settings}"].time, limit=limit)
    if transformed:
        if X.shape not in models:
            models[X.shape] = fit(X[:TRAINING_ROWS], k)
        found = models[X.shape]
        seconds, peak, scores = time(partial(found.transform, X[:transformed]))
        further = {"mean": found.mean_, "scores": scores}
    else:
        seconds, peak, found = time(partial(converting(fit, convert), X, k))
        further = {"backend": getattr(found, "backend_", ""), "steps": getattr(found, "n_iter_", 0)}
    answer = arrays(found)
    np.savez(FOLDER / str(ticket), **(answer | further))
    return answer | {"seconds": seconds, "peak_bytes": peak}


@cache
def adapter() -> Any:
    """It is imported late, since a sweep starts each solver once just to see that it loads."""
    file, name = os.environ["RACE_ADAPTER"].rsplit(":", 1)
    sys.path.append(str(Path(file).parent))
    return getattr(importlib.import_module(Path(file).stem), name)


def converting(fit: Callable[[Any, int], Any], dtype: str) -> Callable[[Any, int], Any]:
    def convert_and_fit(X: Any, k: int) -> Any:
        return fit((X.toarray() if sparse.issparse(X) else X).astype(dtype, copy=False), k)

    return convert_and_fit if dtype else fit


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
