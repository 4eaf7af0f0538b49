"""PCA as it is written by hand for speed, with NumPy and SciPy's LAPACK. It checks nothing."""

from typing import Any

import numpy as np
import scipy.linalg
from scipy.sparse import issparse

# The columns in a panel of LAPACK's recursive QR.
PANEL = 64


def pca(
    X: Any, k: int, method: str = "gram", copy: bool = True, top: bool = True
) -> tuple[Any, Any]:
    """`method` is "gram", "qr" or "recursive-qr". A Gram matrix is that of a centred `copy`, or else
    is centred after multiplying; and either its `top` k eigenpairs are found, or all of them."""
    if issparse(X):
        raise NotImplementedError("it cannot take sparse data")
    if method == "gram":
        axes, squares = by_gram(X, k, copy, top)
    elif method in ("qr", "recursive-qr"):
        axes, squares = by_qr(X, k, is_recursive=method == "recursive-qr")
    else:
        raise ValueError(f"method is {method!r}, but must be gram, qr or recursive-qr")
    return axes, squares / (len(X) - 1)


def means(X: Any) -> Any:
    """By way of BLAS, which on narrow rows is several times quicker than X.mean(0)."""
    return np.ones(X.shape[0], X.dtype) @ X / X.shape[0]


def by_gram(X: Any, k: int, copy: bool, top: bool) -> tuple[Any, Any]:
    rows, columns = X.shape
    mean = means(X)
    if copy:
        X, mean = X - mean, np.zeros_like(mean)
    if rows >= columns:
        return leading(X.T @ X - rows * np.outer(mean, mean), k, top)
    along = X @ mean
    left, squares = leading(X @ X.T - along - along[:, None] + mean @ mean, k, top)
    axes = left @ X - np.outer(left.sum(1), mean)
    return axes / np.sqrt(squares)[:, None], squares


def leading(square: Any, k: int, top: bool) -> tuple[Any, Any]:
    """The first k eigenvectors, as rows, and their eigenvalues."""
    if top:
        wanted = [len(square) - k, len(square) - 1]
        values, vectors = scipy.linalg.eigh(square, subset_by_index=wanted, check_finite=False)
    else:
        values, vectors = np.linalg.eigh(square)
    return vectors.T[::-1][:k].copy(), values[::-1][:k]


def by_qr(X: Any, k: int, is_recursive: bool) -> tuple[Any, Any]:
    centred = np.subtract(X, means(X), order="F")
    if is_recursive:
        # This spends nearly all of its time in matrix products.
        geqrt = scipy.linalg.get_lapack_funcs("geqrt", (centred,))
        factors = geqrt(min(PANEL, *X.shape), centred, overwrite_a=True)[0]
        _, roots, axes = scipy.linalg.svd(np.triu(factors[: X.shape[1]]), full_matrices=False)
    else:
        _, roots, axes = np.linalg.svd(np.linalg.qr(centred, "r"), full_matrices=False)
    return axes[:k], roots[:k] ** 2
