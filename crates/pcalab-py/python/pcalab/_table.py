"""A file that has been read, and the options for reading one."""

import os
from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix

from . import _core, _options
from ._types import Array

Column: TypeAlias = str | int

_MARKS = {".": "point", ",": "comma"}


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that say how to read a file. `pcalab.read` explains them."""

    columns: Column | Iterable[Column] | None
    exclude: Column | Iterable[Column] | None
    categorical: Column | Iterable[Column] | None
    weights: Column | None
    target: Column | None
    labels: Column | Iterable[Column] | None
    labels_from: str | PathLike[str] | None
    transpose: bool
    na: str | float | Iterable[str | float] | None
    no_default_na: bool
    missing: Literal["drop", "mean", "ppca", "keep"] | None
    part: str | None
    skip: int | None
    separator: str | None
    encoding: str | None
    header: bool | Literal["yes", "no"] | None
    decimal: Literal["point", "comma", ".", ","] | None


def reading(options: ReadOptions, dtype: DTypeLike | None) -> _core.Reading:
    """The checked `options`, for a table that is to be held in `dtype`."""
    known = [*_core.Reading.keywords(), "target"]
    for name in options:
        if name not in known:
            raise TypeError(f"there is no option {name!r}; those for a file are {', '.join(known)}")

    given = {name: value for name, value in options.items() if value is not None}
    weights = given.get("weights", "")
    if not (isinstance(weights, str) or _options.is_whole(weights)):
        raise ValueError("weights must name a column of the file; give numbers as sample_weight")
    if "decimal" in given:
        given["decimal"] = _MARKS.get(str(given["decimal"]), given["decimal"])
    target = str(given.pop("target")) if "target" in given else None
    missing = None
    if "missing" in given:
        missing = _options.choice("missing", given.pop("missing"), ("drop", "mean", "ppca", "keep"))

    how = _core.Reading(target, missing, None if dtype is None else _options.is_f32(dtype))
    for name, value in given.items():
        if allowed := how.set(name, _as_text(value)):
            raise _options.refusal(name, value, allowed)
    return how


def refuse_options(options: ReadOptions, dtype: DTypeLike | None) -> None:
    """Refuses any `options` for reading, where there is no file to read."""
    reading(options, dtype)
    given = [*options] if dtype is None else [*options, "dtype"]
    if given:
        raise ValueError(f"{given[0]} says how to read a file, but X is not the path of one")


def _as_text(value: object) -> str | list[str]:
    if isinstance(value, PathLike):
        return os.fsdecode(value)
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return str(value)


class Table:
    """What `pcalab.read` found. It can go straight to an estimator, or to `np.asarray`.

    Attributes
    ----------
    shape : tuple
        n and d.
    names : list of str
        The d columns: the numbers, and then name=level for each category. Without a header they
        are x1, x2 and so on, by their places in the file.
    labels : dict
        What was set aside, such as text, row ids and any target: an array of n strings for each.
    categories : dict
        The levels of each column of categories.
    weights : array of n, or None
        The rows' weights, which a fit uses.
    notes : list of str
        What was left out or taken for granted.
    """

    def __init__(self, rows: _core.Table) -> None:
        self._rows = rows
        self.shape: tuple[int, int] = rows.shape
        self.dtype = np.dtype(rows.dtype)
        self.names: list[str] = rows.names
        self.labels = {name: np.array(cells, dtype=object) for name, cells in rows.labels}
        self.categories: dict[str, list[str]] = dict(rows.categories)
        self.weights: Array | None = rows.weights
        self.notes: list[str] = rows.notes
        if self.weights is not None:
            self.weights.setflags(write=False)

    @cached_property
    def values(self) -> Any:
        """A copy of the n × d numbers: an array, or SciPy's CSR matrix if the file is sparse.

        Under missing="mean" the gaps are filled. Under "ppca" and "keep" they are NaN.
        """
        if self._sparse is not None:
            return self._sparse
        cells = np.asarray(self)
        # A fit reads the library's own numbers, and would not follow a change to these.
        cells.setflags(write=False)
        return cells

    def to_frame(self) -> Any:
        """The labels and then the numbers, as a pandas data frame."""
        import pandas

        numbers = pandas.DataFrame(np.asarray(self), columns=self.names)
        return pandas.concat([pandas.DataFrame(self.labels), numbers], axis=1)

    @cached_property
    def _sparse(self) -> Any:
        parts = self._rows.compressed_rows()
        return None if parts is None else csr_matrix(parts, self.shape, self.dtype)

    @property
    def _header(self) -> list[str] | None:
        return self.names if self._rows.has_header else None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the numbers of a table can be had only as a copy")
        return np.asarray(self._rows.dense(_options.threads(None)), dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        size = f"Table of {self.shape[0]} × {self.shape[1]}, {self.dtype}"
        return "\n".join([size, self._rows.intake, *(f"note: {note}" for note in self.notes)])
