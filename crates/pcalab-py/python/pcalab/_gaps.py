"""Treats missing values in new rows as the command treated those in a model's own file."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ._arrays import Array, densified, is_missing
from ._core import Model


def find_gaps(cells: NDArray[Any], model: Model) -> NDArray[np.bool_]:
    """Which cells are missing, or hold one of the model's codes for a missing value."""
    numbers = _numeric_codes(model)
    if cells.dtype.kind in "fiu":
        return np.asarray(np.isin(cells, numbers) | np.isnan(cells))
    words = {code.strip() for code in model.missing_codes}

    def is_gap(cell: object) -> bool:
        return is_missing(cell) or str(cell).strip() in words or _number(cell) in numbers

    return np.array([is_gap(cell) for cell in cells.flat], dtype=bool).reshape(cells.shape)


def with_codes_as_nan(X: Any, model: Model) -> Any:
    """X, or a copy with NaN in place of each of the model's codes."""
    if not model.missing_codes:
        return X
    if issparse(X):
        if 0 not in model.numeric_codes and not find_gaps(X.tocsr().data, model).any():
            return X
        X = densified(X)
    cells = np.asarray(X)
    gaps = find_gaps(cells, model) | np.ma.getmask(X)
    if not gaps.any():
        return X
    if not allows_gaps(model):
        place = ", ".join(map(str, np.argwhere(gaps)[0]))
        raise ValueError(
            f"X[{place}] is missing (the model's codes for that are "
            f"{', '.join(model.missing_codes)}); fill it in or remove the row"
        )
    return np.where(gaps, np.nan, cells if cells.dtype.kind in "fiu" else cells.astype(object))


def allows_gaps(model: Model) -> bool:
    return model.takes_gaps or model.drops_gaps


def row_by_row(work: Callable[[Array], Array], rows: Array, model: Model) -> Array:
    """The result of `work`, with NaN for each row that the command would leave out."""
    if not (model.drops_gaps and isinstance(rows, np.ndarray)):
        return work(rows)
    has_gap = np.isnan(rows).any(axis=1)
    # The mean stands in for those rows, so that an error gives any other row its own number.
    mean = model.attribute("mean_").astype(rows.dtype)
    result = work(np.where(np.expand_dims(has_gap, 1), mean, rows))
    result[has_gap] = np.nan
    return result


def _numeric_codes(model: Model) -> list[float]:
    """Each also as float32 holds it."""
    with np.errstate(over="ignore"):
        rounded = np.array(model.numeric_codes).astype(np.float32)
    return [*model.numeric_codes, *rounded[np.isfinite(rounded)].tolist()]


def _number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None
