"""From whatever the user has to an array that the library can view."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator
from sklearn.utils import check_array

from ._core import Sparse, check_room
from ._types import Array

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def as_rows(
    X: ArrayLike, least_rows: int = 1, estimator: object = None, sparse: bool = False
) -> Array:
    """X as a 2-D array of floats, copied only if it is not one already.

    The library checks for NaN and infinity as it reads, which saves a pass here. A sparse
    matrix, if `sparse` allows one, becomes the library's own, which passes for an array.
    """
    rows = as_matrix(X, least_rows, estimator, sparse)
    if isinstance(rows, np.ndarray):
        return rows
    kind = np.result_type(rows.indptr, rows.indices, np.int32)
    arrays = [(rows.indptr, kind), (rows.indices, kind), (rows.data, None)]
    parts = tuple(np.require(array, dtype, ("C", "A")) for array, dtype in arrays)
    threads = getattr(estimator, "_threads", 1)
    return cast(Array, Sparse(rows.shape, rows.format == "csr", parts, threads))


def as_matrix(X: ArrayLike, least_rows: int, estimator: object, sparse: bool) -> Any:
    """The same, but a sparse matrix stays SciPy's."""
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype in _FLOATS
        and X.size
        and len(X) >= least_rows
        and X.flags.aligned
    ):
        return X
    refuse_operator(X)
    rows = check_array(
        X,
        accept_sparse=sparse and ("csr", "csc"),
        dtype=list(_FLOATS),
        ensure_all_finite=False,
        ensure_min_samples=least_rows,
        estimator=estimator,
        input_name="X",
    )
    if not isinstance(rows, np.ndarray):
        return rows
    if isinstance(X, np.ma.MaskedArray):
        rows = np.where(np.ma.getmaskarray(X), np.nan, rows)
    return rows if rows.flags.aligned else rows.copy()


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
