"""Who races: pcalab with its defaults, and each peer in each of the settings that may suit it."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from .problems import Problem

# The solvers in adapters/solvers.toml that race, each with its name on the page.
LIBRARIES = {
    "pcalab": "pcalab",
    "pcalab-kernel": "pcalab",
    "pcalab-robust": "pcalab",
    "numpy": "NumPy",
    "onedal": "oneDAL",
    "pyrpca": "pyrpca",
    "scipy": "SciPy",
    "sklearn": "scikit-learn",
    "sklearn-kernel": "scikit-learn",
    "linfa-reduction": "linfa",
}
# If both sides are longer than this, an iterative solver is the likeliest winner.
LONG_SIDE = 2000
# Beyond so many cells, the methods that do several times a Gram matrix's arithmetic cannot win.
SMALL = 10**6


@dataclass(frozen=True)
class Contender:
    solver: str
    settings: tuple[tuple[str, Any], ...]
    threads: int = 0

    @property
    def library(self) -> str:
        return LIBRARIES[self.solver]


def entry(solver: str, /, **settings: Any) -> Contender:
    return Contender(solver, tuple(settings.items()))


def intel(svd_solver: str) -> list[Contender]:
    """oneDAL, if it is installed."""
    return [entry("onedal", svd_solver=svd_solver)] if find_spec("sklearnex") else []


def ours(problem: Problem) -> Contender:
    special = {
        "stable": entry("pcalab", svd_solver="svd"),
        "kernel": entry("pcalab-kernel"),
        "robust": entry("pcalab-robust"),
    }
    return special.get(problem.kind, entry("pcalab"))


def peers(problem: Problem, data: Any) -> list[Contender]:
    """The likeliest winner comes first, so that the others can be stopped early."""
    is_f32 = data.dtype == np.float32
    tolerance = 1e-4 if is_f32 else 1e-8
    if problem.kind == "transform":
        return [entry("sklearn")]
    if problem.kind == "robust":
        return [entry("pyrpca", solver_tol=tol) for tol in (1e-6, 5e-7, 1e-7)]
    if problem.kind == "kernel":
        return [
            *(entry("sklearn-kernel", eigen_solver="arpack", solver_tol=t) for t in (tolerance, 0)),
            *(
                entry("sklearn-kernel", eigen_solver="randomized", iterated_power=q)
                for q in (7, 15)
            ),
            entry("sklearn-kernel", eigen_solver="dense"),
        ]
    # SciPy squares the tolerance of both solvers.
    propack = partial(entry, "scipy", solver="propack", maxiter=20 * problem.k + 100)
    iterative = [
        *(propack(solver_tol=tol) for tol in (0, 1e-3 if is_f32 else 1e-6)),
        *(entry("sklearn", svd_solver="arpack", solver_tol=tol) for tol in (0, tolerance**0.5)),
    ]
    covariance = entry("sklearn", svd_solver="covariance_eigh")
    if problem.kind == "sparse":
        return [*iterative, covariance]
    direct = [
        entry("numpy", copy=False, top=False),
        entry("numpy", copy=False, top=True),
        entry("numpy", copy=True, top=True),
    ]
    # Of wide data these would form a d × d matrix, which may not even fit in memory.
    if data.shape[0] >= data.shape[1]:
        direct += [*intel("covariance_eigh"), covariance]
    stable = [
        entry("numpy", method="recursive-qr"),
        entry("numpy", method="qr"),
        *intel("full"),
        entry("sklearn", svd_solver="full"),
    ]
    if problem.kind == "stable":
        return stable + direct
    randomized = [
        entry("sklearn", svd_solver="randomized", iterated_power=q, n_oversamples=extra)
        for q, extra in [(7, 10), (7, 4 * problem.k), (15, 2 * problem.k)]
    ]
    if min(data.shape) > LONG_SIDE:
        return [*iterative, *direct, *randomized]
    if data.size > SMALL:
        return [*direct, *iterative]
    return [*direct, *iterative, *randomized, *stable, entry("linfa-reduction")]
