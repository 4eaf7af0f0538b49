"""From whatever the user has to an array that the library can view."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

Array: TypeAlias = NDArray[np.floating[Any]]

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def as_rows(X: ArrayLike, least_rows: int = 1, estimator: object = None) -> Array:
    """X as a 2-D array of floats, copied only if it is not one already.

    The library checks for NaN and infinity as it reads, which saves a pass here.
    """
    if (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype in _FLOATS
        and X.size
        and len(X) >= least_rows
        and X.flags.aligned
    ):
        return X
    rows: Array = check_array(
        X,
        dtype=list(_FLOATS),
        ensure_all_finite=False,
        ensure_min_samples=least_rows,
        estimator=estimator,
        input_name="X",
    )
    if isinstance(X, np.ma.MaskedArray):
        rows = np.where(np.ma.getmaskarray(X), np.nan, rows)
    return rows if rows.flags.aligned else rows.copy()
