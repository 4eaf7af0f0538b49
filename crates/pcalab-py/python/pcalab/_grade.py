"""The judge, for an answer that was found elsewhere."""

import json
from os import PathLike
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core, _options
from ._arrays import as_rows
from ._read import read
from ._table import ReadOptions, Table, refuse_options
from ._types import Array, Samples
from ._weights import as_weights

Matrix: TypeAlias = ArrayLike | str | PathLike[str]
_Names: TypeAlias = tuple[list[list[str]], list[str] | None]


class Grading:
    """What `grade` found. It is true only if the answer is right, and prints as a table.

    Attributes
    ----------
    status : "ok", "inaccurate" or "undecided"
        An answer is undecided if it is visibly off, but has too few digits to tell why.
    verdict : str
        Which components are right, how far off the others are, and why.
    causes : list of str
        The usual mistakes that explain it.
    components : list of dicts
        One for each component, with the keys of the command's JSON.
    tolerance : float
        What each component was held to, beyond its rounding.
    digits : str
        The rounding that was allowed for, such as "6 significant digits".
    notes : list of str
        How the answer was read, and what the data leaves open.
    """

    def __init__(self, text: str, fields: dict[str, Any]) -> None:
        self._text = text
        self.status: Literal["ok", "inaccurate", "undecided"] = fields["status"]
        self.verdict: str = fields["verdict"]
        self.causes: list[str] = fields["causes"]
        self.components: list[dict[str, Any]] = fields["components"]
        self.tolerance: float = fields["tolerance"]
        self.digits: str = fields["digits"]
        self.notes: list[str] = fields["notes"]

    def __bool__(self) -> bool:
        return self.status == "ok"

    def __repr__(self) -> str:
        return self._text.rstrip()


def grade(
    X: Matrix | Table,
    components: Matrix | None = None,
    variances: Matrix | None = None,
    *,
    scores: Matrix | None = None,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    row_total: float | None = None,
    log: bool = False,
    most_variable: int | None = None,
    center: bool = True,
    standardize: bool = False,
    tol: float | None = None,
    n_jobs: int | None = None,
    dtype: DTypeLike | None = None,
    **options: Unpack[ReadOptions],
) -> Grading:
    """Grade a PCA of X that was found elsewhere, allowing for the digits that it was saved with.

    Parameters
    ----------
    X : array of n × d, sparse matrix, data frame, Table, or the path of a file
    components : array of k × d or d × k, data frame, or the path of a file
        The axes, at any scale and sign. Where both they and X have names, they are matched by name.
    variances : array of at least k, the path of a file, or None
        They divide by n − 1. With scores they may be plink's eigenvalues instead.
    scores : array of n × k, data frame, or the path of a file
        The scores at any scale and sign, in place of `components`.
    k : int or None
        Grade only the first k components.
    sample_weight : array of n, or None
        The weights of the rows of an array. A file's are named by `weights`.
    row_total, log, most_variable, center, standardize, n_jobs
        As for `PCA`.
    tol : float or None
        The relative tolerance. None means 1e-6, or 1e-4 if X or the answer is float32.
    dtype, **options
        How to read X if it is a file, such as missing="drop". They are those of `pcalab.read`.

    Examples
    --------
    >>> X = [[13, 21], [7, 21], [13, 19], [7, 19]]
    >>> grade(X, [[1, 0], [0, -1]], [12, 1.33333]).status
    'ok'
    >>> grade(X, [[1, 0], [0, -1]], [9, 1]).causes
    ['its variances have the divisor n, not n − 1']
    """
    given = scores if components is None else components
    if given is None or (components is not None and scores is not None):
        raise TypeError("give either components or scores")
    if not (k is None or _options.is_whole(k)):
        raise _options.refusal("k", k, "a whole number")
    steps = _options.steps(row_total, log, most_variable)
    wanted = _options.of_a_study(k, steps, center, standardize, tol, None, n_jobs, None)
    if isinstance(X, str | PathLike):
        X = read(X, dtype=dtype, **options)
    else:
        refuse_options(options, dtype)
    if sample_weight is not None and isinstance(X, Table):
        raise ValueError("sample_weight is for an array; name a file's column with weights=...")

    rows = X._rows if isinstance(X, Table) else as_rows(X, 2, sparse=True)
    text, fields = _core.grade(
        Samples(rows, as_weights(sample_weight, rows.shape[0])),
        _names(X),
        _part("components" if scores is None else "scores", given),
        scores is not None,
        None if variances is None else _part("variances", variances),
        wanted,
    )
    return Grading(text, json.loads(fields))


def _names(matrix: Any) -> _Names:
    """The index and the columns of a data frame, or the index of a series. An array has none."""
    index = getattr(matrix, "index", None)
    columns = getattr(matrix, "columns", None)
    # A list has an `index` too, which is a method.
    labels = [] if index is None or callable(index) else [[str(name) for name in index]]
    return labels, None if columns is None else [str(name) for name in columns]


def _part(name: str, matrix: Matrix) -> str | PathLike[str] | tuple[str, Array, _Names]:
    """One matrix of an answer as the library takes it. A single vector becomes a column."""
    if isinstance(matrix, str | PathLike):
        return matrix
    try:
        given = np.asarray(matrix)
        if given.dtype.kind == "c":
            raise TypeError("they are complex")
        numbers = given.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise _core.MalformedAnswer(f"{name} must hold real numbers: {error}") from None
    if numbers.ndim > 2 or not numbers.size:
        raise _core.MalformedAnswer(
            f"{name} has the shape {numbers.shape}, but must be a vector or a matrix with entries"
        )
    return name, numbers if numbers.ndim == 2 else numbers.reshape(-1, 1), _names(matrix)
