"""Which backend to use, without running them."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core, _options
from ._arrays import as_rows

_MOST = 2**63 - 1


class Advice:
    """What `advise` expects. Printed, it is a table with a recommendation.

    Attributes
    ----------
    recommended : str or None
        The classical backend that should meet the tolerance soonest: a value for `svd_solver`.
    reason : str
        The grounds for that.
    candidates : list of dicts
        For each backend: its status and any reason, seconds, seconds_range and error; its
        peak_bytes beyond the data, and its total_bytes with any data that is held.
    caveats, notes : lists of str
        What would change the answer; and what to know of the data and the other kinds of PCA.
    placement : str
        "memory", "stream" or "dask".
    data_bytes : int
        The memory that the data takes when it is all held.
    """

    def __init__(self, content: str, text: str) -> None:
        self._text, fields = text, json.loads(content)
        self.recommended: str | None = fields["recommended"]
        self.reason: str = fields["reason"]
        self.candidates: list[dict[str, Any]] = fields["candidates"]
        self.caveats: list[str] = fields["caveats"]
        self.notes: list[str] = fields["notes"]
        self.placement: str = fields["placement"]
        self.data_bytes: int = fields["data_bytes"]

    def __repr__(self) -> str:
        return self._text.rstrip()


def advise(
    X: ArrayLike | None = None,
    k: int | None = None,
    *,
    rows: int | None = None,
    cols: int | None = None,
    density: float | None = None,
    dtype: DTypeLike | None = None,
    memory: int | None = None,
    settings: Mapping[str, object] | None = None,
    standardize: bool = False,
    tol: float | None = None,
    random_state: _options.RandomState = None,
    n_jobs: int | None = None,
) -> Advice:
    """Predict each backend's time, memory and accuracy, and name the one to use.

    Parameters
    ----------
    X : array or sparse matrix of n × d, or None
        The data, whose spectrum is then sketched from a sample.
    k : int or None
        The number of components. None means min(10, n − 1, d).
    rows, cols, density, dtype
        In place of X: n, d, the share of cells stored if it is sparse, and float32 or float64.
    memory : int or None
        The bytes to keep within. None means most of what is free.
    settings, standardize, tol, random_state, n_jobs
        As for `compare`.

    Examples
    --------
    >>> advise(rows=1_000_000, cols=50, k=5).recommended
    'covariance'
    """
    data: object
    if X is not None and all(value is None for value in (rows, cols, density, dtype)):
        data = as_rows(X, 2, sparse=True)
    elif X is None and rows is not None and cols is not None:
        name = np.dtype({"f32": "float32", "f64": "float64"}.get(str(dtype), dtype)).name
        kind = _options.choice("dtype", name, ("float32", "float64"))
        sides = _count("rows", rows), _count("cols", cols)
        data = *sides, kind == "float32", 1.0 if density is None else float(density)
    else:
        raise ValueError("give either X, or rows and cols with any density and dtype")
    options = _options.of_a_study(k, standardize, tol, random_state, n_jobs, settings)
    return Advice(
        *_core.advise(data, options, None if memory is None else _count("memory", memory))
    )


def _count(name: str, value: float) -> int:
    """Large sizes are often written as floats, such as 2e9."""
    is_whole = isinstance(value, float) and value.is_integer()
    return _options.whole(name, int(value) if is_whole else value, 1, _MOST)
