"""Who races: pcalab with its defaults, and each peer in each of the settings that may suit it."""

from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from common.bounds import Bounds

from .problems import Problem

# The solvers in adapters/solvers.toml that race, each with its name on the page.
LIBRARIES = {
    "pcalab": "pcalab",
    "pcalab-kernel": "pcalab",
    "pcalab-robust": "pcalab",
    "mkl": "MKL",
    "numpy": "NumPy",
    "onedal": "oneDAL",
    "pyrpca": "pyrpca",
    "scipy": "SciPy",
    "scranpy": "scranpy",
    "sklearn": "scikit-learn",
    "sklearn-kernel": "scikit-learn",
    "linfa-reduction": "linfa",
}
# The solvers that race only if their modules are installed.
OPTIONAL = {"mkl": "torch", "onedal": "sklearnex", "scranpy": "scranpy"}
# If both sides are over so many times k, an iterative solver is the likeliest winner.
SIDE_A_COMPONENT = 100
# Beyond so many cells, the methods that do several times a Gram matrix's arithmetic cannot win.
SMALL = 10**6
# Sparse data with up to so many columns is also tried by way of its covariance.
NARROW = 3000


@dataclass(frozen=True)
class Contender:
    solver: str
    settings: tuple[tuple[str, Any], ...]
    # 0 stands for all the cores.
    threads: int = 0

    @property
    def library(self) -> str:
        return LIBRARIES[self.solver]

    def converting(self, dtype: Any) -> "Contender":
        """The same, on a dense copy of the data in this type, which it pays for."""
        return replace(self, settings=(*self.settings, ("convert", np.dtype(dtype).name)))


def entry(solver: str, /, **settings: Any) -> Contender:
    return Contender(solver, tuple(settings.items()))


def ours(problem: Problem) -> Contender:
    special = {
        "stable": entry("pcalab", svd_solver="svd"),
        "kernel": entry("pcalab-kernel"),
        "robust": entry("pcalab-robust"),
    }
    return special.get(problem.kind, entry("pcalab"))


def peers(problem: Problem, data: Any) -> list[Contender]:
    """The likeliest winner comes first, so that the others can be stopped early."""
    match problem.kind:
        case "transform":
            field = [entry("sklearn")]
        case "robust":
            field = [entry("pyrpca", solver_tol=tol) for tol in (1e-6, 5e-7)]
        case "kernel":
            field = for_kernel(data)
        case "sparse":
            field = for_sparse(data, problem.k)
        case "stable":
            field = [*stable(), entry("numpy", copy=True, top=False)]
        case "dense":
            field = for_dense(data, problem.k)
    if data.dtype.kind != "f":
        field = [*(each.converting(np.float64) for each in field), field[0].converting(np.float32)]
    return [each for each in field if find_spec(OPTIONAL.get(each.solver, "numpy"))]


def for_dense(data: Any, k: int) -> list[Contender]:
    """On large data, a kind of method that is unlikely to win is tried in just one setting."""
    direct, iterative = by_gram(data), by_lanczos(data, k)
    randomized = [
        entry("sklearn", svd_solver="randomized", iterated_power=q, n_oversamples=extra)
        for q, extra in [(7, 4 * k), (7, 10), (15, 2 * k)]
    ]
    if data.size <= SMALL:
        return [*direct, *iterative, *randomized, *stable(), entry("linfa-reduction")]
    if min(data.shape) > SIDE_A_COMPONENT * k:
        return [*iterative, entry("numpy", copy=False, top=True), randomized[0]]
    return [*direct, iterative[0]]


def for_sparse(data: Any, k: int) -> list[Contender]:
    # SciPy's sparse products use one thread, which BLAS's idle ones only hinder.
    iterative = [replace(each, threads=1) for each in by_lanczos(data, k)]
    # With more spare vectors it stops further inside its own tolerance, which is too loose for f64.
    iterative.append(entry("scranpy", extra_work=7 if data.dtype == np.float32 else k))
    if data.shape[1] > NARROW:
        return iterative
    dense = entry("numpy", copy=False, top=True).converting(data.dtype)
    return [dense, *iterative, entry("sklearn", svd_solver="covariance_eigh")]


def for_kernel(data: Any) -> list[Contender]:
    kernel = partial(entry, "sklearn-kernel")
    tolerances = Bounds.of(data.dtype).tolerance, 0
    return [
        *(kernel(eigen_solver="arpack", solver_tol=tol) for tol in tolerances),
        kernel(eigen_solver="randomized", iterated_power=15),
        kernel(eigen_solver="dense"),
    ]


def by_gram(data: Any) -> list[Contender]:
    by_hand = [
        entry("numpy", copy=False, top=False),
        entry("numpy", copy=False, top=True),
        entry("numpy", copy=True, top=True),
        entry("mkl", copy=False),
        entry("mkl", copy=True),
    ]
    # Of wide data these would form a d × d matrix, which may not even fit in memory.
    libraries = ("onedal", "sklearn") if data.shape[0] >= data.shape[1] else ()
    return by_hand + [entry(each, svd_solver="covariance_eigh") for each in libraries]


def by_lanczos(data: Any, k: int) -> list[Contender]:
    # SciPy squares the tolerance of both solvers.
    root = Bounds.of(data.dtype).tolerance ** 0.5
    propack = partial(entry, "scipy", solver="propack", maxiter=20 * k + 100)
    return [
        *(propack(solver_tol=tol) for tol in (0, 1e-3 if data.dtype == np.float32 else 1e-6)),
        entry("sklearn", svd_solver="arpack", solver_tol=root),
    ]


def stable() -> list[Contender]:
    return [
        entry("numpy", method="recursive-qr"),
        entry("numpy", method="qr"),
        entry("onedal", svd_solver="full"),
        entry("sklearn", svd_solver="full"),
    ]
