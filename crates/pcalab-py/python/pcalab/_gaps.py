"""Finds a model's codes for a missing value among cells of text.

Only numbers reach the library, which finds the codes among those itself.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import is_missing


def find_gaps(cells: NDArray[Any], codes: Sequence[str]) -> NDArray[np.bool_]:
    """Which `cells` are missing, or hold one of the `codes` in any spelling of its number."""
    words = {code.strip() for code in codes}
    numbers = {_number(code) for code in codes} - {None}

    def is_gap(cell: object) -> bool:
        return is_missing(cell) or str(cell).strip() in words or _number(cell) in numbers

    return np.array([is_gap(cell) for cell in cells.flat], dtype=bool).reshape(cells.shape)


def with_words_as_nan(X: Any, codes: Sequence[str]) -> Any:
    """X, or if it holds text, a copy with NaN in place of each of the `codes`."""
    if not codes:
        return X
    cells = np.asarray(X)
    if cells.ndim != 2 or cells.dtype.kind in "fiu":
        return X
    return np.where(find_gaps(cells, codes) | np.ma.getmask(X), np.nan, cells.astype(object))


def _number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None
