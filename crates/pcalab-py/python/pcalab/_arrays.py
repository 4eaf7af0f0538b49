"""From whatever the user has to an array that the library can view."""

import sys
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator
from sklearn.utils import check_array

from ._core import Sparse, check_room
from ._types import Array

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_COMPACT = tuple(map(np.dtype, ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2"]))


def as_rows(
    X: ArrayLike, least_rows: int = 1, estimator: object = None, sparse: bool = False
) -> Array:
    """X as a 2-D array for the library, copied only if the library cannot read it as it is.

    The library checks for NaN and infinity as it reads, which saves a pass here. A sparse
    matrix, if `sparse` allows one, is checked and lent to the library, and passes for an array.
    """
    rows = _as_one_of(_FLOATS if issparse(X) else _readable(), X, least_rows, estimator, sparse)
    if isinstance(rows, np.ndarray):
        return rows
    kind = np.result_type(rows.indptr, rows.indices, np.int32)
    arrays = [(rows.indptr, kind), (rows.indices, kind), (rows.data, None)]
    parts = tuple(np.require(array, dtype, ("C", "A")) for array, dtype in arrays)
    threads = getattr(estimator, "_threads", 1)
    return cast(Array, Sparse(rows.shape, rows.format == "csr", parts, threads))


def as_matrix(
    X: ArrayLike, least_rows: int = 1, estimator: object = None, sparse: bool = False
) -> Any:
    """X for other code than the library's: an array of floats, or SciPy's sparse matrix."""
    return _as_one_of(_FLOATS, X, least_rows, estimator, sparse)


def result_type(rows: Any) -> type[np.floating[Any]]:
    """The dtype of the results for `rows`."""
    return np.float32 if np.dtype(rows.dtype) == np.float32 else np.float64


def _readable() -> tuple[np.dtype[Any], ...]:
    """The dtypes that the library reads. No array is of bfloat16 until ml_dtypes is imported."""
    bfloat16 = getattr(sys.modules.get("ml_dtypes"), "bfloat16", None)
    return _FLOATS + _COMPACT + (() if bfloat16 is None else (np.dtype(bfloat16),))


def _as_one_of(
    dtypes: tuple[np.dtype[Any], ...],
    X: ArrayLike,
    least_rows: int,
    estimator: object,
    sparse: bool,
) -> Any:
    """X as a matrix, which is converted to the first of `dtypes` unless it has one of them."""
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype in dtypes
        and X.size
        and len(X) >= least_rows
    ):
        return X
    refuse_operator(X)
    rows = check_array(
        X,
        accept_sparse=sparse and ("csr", "csc"),
        dtype=list(dtypes),
        ensure_all_finite=False,
        ensure_min_samples=least_rows,
        estimator=estimator,
        input_name="X",
    )
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        return np.where(np.ma.getmaskarray(X), np.nan, rows.astype(result_type(rows), copy=False))
    return rows


def refuse_operator(X: object) -> None:
    if isinstance(X, LinearOperator):
        raise TypeError(
            "this needs the cells of X, but a LinearOperator has only products; the fit and the "
            "transform of PCA and TruncatedSVD take one"
        )


def densified(matrix: Any) -> Array:
    """A dense copy of one of SciPy's matrices, or a MemoryError."""
    check_room(matrix.shape[0] * matrix.shape[1])
    return cast(Array, matrix.toarray())


def is_missing(cell: object) -> bool:
    """Whether it is None, a NaN, or pandas' NA or NaT. Text never is, whatever it spells."""
    return not isinstance(cell, str) and str(cell) in ("None", "nan", "NaN", "<NA>", "NaT")


def as_labels(name: str, labels: ArrayLike | None, count: int) -> list[str] | None:
    """One label for each of `count` rows, as text. A missing one is empty."""
    if labels is None:
        return None
    cells = np.asarray(labels, dtype=object)
    if cells.shape not in [(count,), (count, 1)]:
        raise ValueError(f"{name} has the shape {cells.shape}, but must have {count} entries")
    return ["" if is_missing(cell) else str(cell) for cell in cells.flat]
