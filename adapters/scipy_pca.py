"""SciPy's svds, on an operator that centres the data without a copy."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator, svds


def pca(
    X: Any,
    k: int,
    seed: int = 0,
    solver: str = "arpack",
    solver_tol: float = 0.0,
    maxiter: int | None = None,
    float64: bool = False,
) -> tuple[Any, Any]:
    """`solver_tol` is svds's `tol`, which it squares. For PROPACK, `maxiter` is the most steps, by
    default 10·k. `float64` converts the data first."""
    if solver != "propack" and k >= min(X.shape):
        raise NotImplementedError(f"{solver} needs k under {min(X.shape)}")
    _, roots, axes = svds(
        centred(X.astype("float64", copy=False) if float64 else X),
        k,
        tol=solver_tol,
        maxiter=maxiter,
        solver=solver,
        return_singular_vectors="vh",
        rng=seed,
    )
    order = np.argsort(-roots)
    return axes[order], roots[order] ** 2 / (X.shape[0] - 1)


def centred(X: Any) -> Any:
    rows, across = X.shape[0], X.T
    mean = across @ np.ones(rows, X.dtype) / rows

    def times(vectors: Any) -> Any:
        return X @ vectors - mean @ vectors

    def transposed_times(vectors: Any) -> Any:
        return across @ vectors - np.multiply.outer(mean, vectors.sum(axis=0))

    return LinearOperator(
        X.shape, times, transposed_times, matmat=times, rmatmat=transposed_times, dtype=X.dtype
    )
