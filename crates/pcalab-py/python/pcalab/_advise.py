"""Which backend to use, without running them."""

import json
from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal, Unpack, cast

from numpy.typing import ArrayLike, DTypeLike

from . import _core, _options
from ._arrays import as_rows
from ._table import ReadOptions, Table, reading, refuse_options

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
    tool : dict or None
        For another tool: its name and version; the call to make, with its outlook and reason; the
        same three for each of its defaults; and notes.
    """

    def __init__(self, content: str, text: str) -> None:
        self._text = text
        fields = json.loads(content)
        self.recommended: str | None = fields["recommended"]
        self.reason: str = fields["reason"]
        self.candidates: list[dict[str, Any]] = fields["candidates"]
        self.caveats: list[str] = fields["caveats"]
        self.notes: list[str] = fields["notes"]
        self.placement: str = fields["placement"]
        self.data_bytes: int = fields["data_bytes"]
        self.tool: dict[str, Any] | None = fields["tool"]

    def __repr__(self) -> str:
        return self._text.rstrip()


def advise(
    X: ArrayLike | str | PathLike[str] | None = None,
    k: int | None = None,
    *,
    tool: Literal["sklearn", "scanpy", "r", "plink"] | None = None,
    rows: int | None = None,
    cols: int | None = None,
    density: float | None = None,
    dtype: DTypeLike | None = None,
    memory: int | None = None,
    settings: Mapping[str, object] | None = None,
    row_total: float | None = None,
    log: bool = False,
    most_variable: int | None = None,
    center: bool = True,
    standardize: bool = False,
    tol: float | None = None,
    random_state: _options.RandomState = None,
    n_jobs: int | None = None,
    **options: Unpack[ReadOptions],
) -> Advice:
    """Predict each backend's time, memory and accuracy, and name the one to use.

    Parameters
    ----------
    X : array or sparse matrix of n × d, a Table, the path of a file, or None
        The data, whose spectrum is then sketched from a sample. A file may be of any size.
    k : int or None
        The number of components. None means min(10, n − 1, d).
    tool : "sklearn", "scanpy", "r", "plink" or None
        Another tool, for which to find the call that gets a right answer.
    rows, cols, density, dtype
        In place of X: n, d, the share of cells stored if it is sparse, and float32 or float64.
    memory : int or None
        The bytes to keep within. None means most of what is free.
    settings, row_total, log, most_variable, center, standardize, tol, random_state, n_jobs
        As for `compare`.
    **options
        With dtype, how to read a file. They are those of `pcalab.read`.

    Examples
    --------
    >>> advise(rows=1_000_000, cols=50, k=5).recommended
    'covariance'
    """
    subject: object
    has_shape = any(value is not None for value in (rows, cols, density))
    if X is None and rows is not None and cols is not None:
        refuse_options(options, None)
        share = 1.0 if density is None else float(density)
        subject = (_count("rows", rows), _count("cols", cols), _options.is_f32(dtype), share)
    elif isinstance(X, str | PathLike) and not has_shape:
        subject = (X, reading(options, dtype))
    elif X is not None and not has_shape and dtype is None:
        refuse_options(options, None)
        subject = X._rows if isinstance(X, Table) else as_rows(cast(ArrayLike, X), 2, sparse=True)
    else:
        raise ValueError("give either X, or rows and cols with any density and dtype")
    steps = _options.steps(row_total, log, most_variable)
    wanted = _options.of_a_study(k, steps, center, standardize, tol, random_state, n_jobs, settings)
    limit = None if memory is None else _count("memory", memory)
    return Advice(*_core.advise(subject, wanted, limit, None if tool is None else str(tool)))


def _count(name: str, value: float) -> int:
    """Large sizes are often written as floats, such as 2e9."""
    is_whole = isinstance(value, float) and value.is_integer()
    return _options.whole(name, int(value) if is_whole else value, 1, _MOST)
