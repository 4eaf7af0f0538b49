"""Who races: pcalab with its defaults, and each peer in each of the settings that may suit it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pcalab
import pyrpca
import scipy.linalg
from problems import Problem, decaying
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator, svds
from sklearn import config_context, decomposition
from threadpoolctl import threadpool_limits

# Takes the data and k, and returns the call that is timed.
Prepare = Callable[[Any, int], Callable[[], Any]]


@dataclass(frozen=True)
class Contender:
    library: str
    settings: str
    prepare: Prepare
    threads: int = 0

    @contextmanager
    def ready(self, data: Any, k: int) -> Iterator[Callable[[], Any]]:
        prepare = self.prepare
        if self.threads and self.library in ("oneDAL", "pcalab"):
            prepare = partial(prepare, n_jobs=self.threads)  # type: ignore[call-arg]
        with threadpool_limits(self.threads or None), config_context(assume_finite=True):
            yield prepare(data, min(k, data.shape[1]))


def fitting(estimator: Any, data: Any, k: int, **settings: Any) -> Callable[[], Any]:
    return lambda: estimator(k, **settings).fit(data)


def calling(function: Any, data: Any, k: int, **settings: Any) -> Callable[[], Any]:
    return partial(function, data, k, **settings)


def transforming(estimator: Any, data: Any, k: int, **settings: Any) -> Callable[[], Any]:
    training = data if len(data) > 1 else decaying((2000, data.shape[1]))
    model = estimator(k, **settings).fit(training)
    return lambda: (model, model.transform(data))


def means(X: Any) -> Any:
    """By way of BLAS, which on narrow rows is several times quicker than X.mean(0)."""
    return np.ones(X.shape[0], X.dtype) @ X / X.shape[0]


def gram(X: Any, k: int, copy: bool, top: bool) -> tuple[Any, Any]:
    (n, d), mean = X.shape, means(X)
    if copy:
        X, mean = X - mean, 0 * mean
    if n >= d:
        square = X.T @ X - n * np.outer(mean, mean)
    else:
        along = X @ mean
        square = X @ X.T - along - along[:, None] + mean @ mean
    order = len(square)
    values, vectors = (
        scipy.linalg.eigh(square, subset_by_index=[order - k, order - 1], check_finite=False)
        if top
        else np.linalg.eigh(square)
    )
    values, axes = values[: -k - 1 : -1], vectors[:, : -k - 1 : -1].T.copy()
    if n < d:
        axes = (axes @ X - np.outer(axes.sum(1), mean)) / np.sqrt(values)[:, None]
    return axes, values / (n - 1)


def qr_svd(X: Any, k: int, blocked: bool) -> tuple[Any, Any]:
    centred = np.subtract(X, means(X), order="F")
    if blocked:
        # LAPACK's recursive QR, which spends nearly all of its time in matrix products.
        geqrt = scipy.linalg.get_lapack_funcs("geqrt", (centred,))
        factors = geqrt(min(64, *X.shape), centred, overwrite_a=True)[0]
        _, roots, axes = scipy.linalg.svd(np.triu(factors[: X.shape[1]]), full_matrices=False)
    else:
        _, roots, axes = np.linalg.svd(np.linalg.qr(centred, "r"), full_matrices=False)
    return axes[:k], roots[:k] ** 2 / (len(X) - 1)


def propack(X: Any, k: int, tol: float) -> tuple[Any, Any]:
    mean, across = means(X), X.T
    centred = LinearOperator(
        X.shape,
        matvec=lambda v: X @ v - mean @ v,
        rmatvec=lambda u: across @ u - mean * u.sum(),
        dtype=X.dtype,
    )
    steps = min(*X.shape, 20 * k + 100)
    _, roots, axes = svds(
        centred, k, tol=tol, maxiter=steps, solver="propack", return_singular_vectors="vh", rng=0
    )
    return axes[::-1], roots[::-1] ** 2 / (X.shape[0] - 1)


def pursuit(X: Any, k: int, **settings: float) -> Any:
    return pyrpca.rpca_pcp_ialm(X, max(X.shape) ** -0.5, verbose=False, **settings)[0]


def entry(library: str, how: Any, what: Any, **settings: Any) -> Contender:
    words = [f"{key}={value}" for key, value in settings.items()]
    name = [what.__name__] if how is calling else []
    return Contender(library, " ".join(name + words), partial(how, what, **settings))


def intel(solver: str) -> list[Contender]:
    """oneDAL, if it is installed."""
    if not find_spec("sklearnex"):
        return []
    from sklearnex.decomposition import PCA

    return [entry("oneDAL", fitting, PCA, svd_solver=solver)]


def ours(problem: Problem) -> Contender:
    entries = {
        "stable": entry("pcalab", fitting, pcalab.PCA, svd_solver="svd"),
        "kernel": entry("pcalab", fitting, pcalab.KernelPCA, kernel="rbf"),
        "robust": entry("pcalab", fitting, pcalab.RobustPCA),
        "transform": entry("pcalab", transforming, pcalab.PCA),
    }
    return entries.get(problem.kind, entry("pcalab", fitting, pcalab.PCA))


def peers(problem: Problem, data: Any) -> list[Contender]:
    """The likely winners come first, so that the others can be stopped early."""
    if problem.kind == "transform":
        return [entry("scikit-learn", transforming, decomposition.PCA)]
    if problem.kind == "robust":
        return [entry("pyrpca", calling, pursuit, tol=tol) for tol in (1e-6, 5e-7, 1e-7)]
    loose = 1e-4 if data.dtype == np.float32 else 1e-8
    if problem.kind == "kernel":
        kernel = partial(entry, "scikit-learn", fitting, decomposition.KernelPCA, kernel="rbf")
        return [
            *(kernel(eigen_solver="arpack", tol=tol, random_state=0) for tol in (loose, 0)),
            *(kernel(eigen_solver="randomized", iterated_power=q, random_state=0) for q in (7, 15)),
            kernel(eigen_solver="dense"),
        ]
    scikit = partial(entry, "scikit-learn", fitting, decomposition.PCA)
    iterative = [
        *(entry("PROPACK", calling, propack, tol=tol) for tol in (loose / 2, 0)),
        # SciPy squares this tolerance.
        *(scikit(svd_solver="arpack", tol=tol, random_state=0) for tol in (loose**0.5, 0)),
    ]
    if issparse(data):
        return [*iterative, scikit(svd_solver="covariance_eigh")]
    direct = [
        entry("NumPy", calling, gram, copy=False, top=False),
        entry("NumPy", calling, gram, copy=False, top=True),
        entry("NumPy", calling, gram, copy=True, top=True),
        *intel("covariance_eigh"),
        scikit(svd_solver="covariance_eigh"),
    ]
    stable = [
        *(entry("NumPy", calling, qr_svd, blocked=blocked) for blocked in (True, False)),
        *intel("full"),
        scikit(svd_solver="full"),
    ]
    if problem.kind == "stable":
        return stable + direct
    randomized = [
        scikit(svd_solver="randomized", iterated_power=q, n_oversamples=extra, random_state=0)
        for q, extra in [(7, 10), (7, 4 * problem.k), (15, 2 * problem.k)]
    ]
    first = iterative + direct if min(data.shape) > 2000 else direct + iterative
    return [*first, *randomized, *stable, entry("linfa", fitting, pcalab.PCA, svd_solver="linfa")]
