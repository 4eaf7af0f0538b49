"""From SciPy's LinearOperator to one that the library can multiply by."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ._core import Operator
from ._types import Array


def as_operator(X: LinearOperator) -> Operator:
    """X, whose products are float32 if it says so, and otherwise float64."""
    dtype = np.dtype(X.dtype)
    if dtype.kind == "c":
        raise ValueError(f"X is an operator of {dtype}, but PCA needs real numbers")
    rows, columns = X.shape
    if rows == 0 or columns == 0:
        raise ValueError(f"X is an operator of {rows} × {columns}, but must not be empty")
    is_f32 = dtype == np.float32
    return Operator((rows, columns), is_f32, partial(_times, X), partial(_transposed_times, X))


def _times(X: LinearOperator, vectors: Array) -> Array:
    return _as_product(X.matmat(vectors))


def _transposed_times(X: LinearOperator, vectors: Array) -> Array:
    try:
        return _as_product(X.rmatmat(vectors))
    except (NotImplementedError, TypeError):
        # With no rmatvec, SciPy's rmatmat raises either of these. So may the user's own function.
        if _has_rmatvec(X, vectors[:, 0]):
            raise
    raise TypeError("X is an operator with no rmatvec, but a fit needs its transpose; give it one")


def _has_rmatvec(X: LinearOperator, vector: Array) -> bool:
    try:
        X.rmatvec(vector)
    except NotImplementedError:
        return False
    return True


def _as_product(answer: Any) -> Array:
    product = np.asarray(answer)
    if product.dtype.kind == "c":
        raise ValueError("a product of the operator X is complex, but PCA needs real numbers")
    if product.ndim != 2 or product.size == 0:
        raise ValueError(
            f"a product of the operator X has the shape {product.shape}, "
            "but must have one column for each vector"
        )
    dtype = np.float32 if product.dtype == np.float32 else np.float64
    return np.require(product, dtype, "A")
