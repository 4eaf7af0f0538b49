"""From whatever the user has to weights that the library can read."""

import numpy as np
from numpy.typing import ArrayLike

from ._table import Table
from ._types import Array


def as_weights(sample_weight: ArrayLike | None, count: int) -> Array | None:
    """One float64 for each of `count` rows. The library checks their values."""
    if sample_weight is None:
        return None
    try:
        given = np.asarray(sample_weight)
        if given.dtype.kind == "c":
            raise TypeError("they are complex")
        weights = np.where(np.ma.getmask(sample_weight), np.nan, given.astype(np.float64))
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold real numbers: {error}") from None
    if weights.ndim == 0:
        return np.full(count, weights)
    if weights.shape != (count,):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}, but must have {count} entries, "
            "one for each row"
        )
    return weights


def weights_for(X: object, count: int, sample_weight: ArrayLike | None) -> Array | None:
    """The weights that were given for the `count` rows of X, or else any that it was read with."""
    if sample_weight is None and isinstance(X, Table):
        return X.weights
    return as_weights(sample_weight, count)


def are_same(weights: Array | None, others: Array | None) -> bool:
    if weights is None or others is None:
        return weights is others
    return np.array_equal(weights, others)
