"""PCA of a Dask array or data frame. It needs Dask: `pip install "pcalab[dask]"`."""

from functools import reduce
from typing import Any, Self

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.delayed import delayed
from sklearn.utils.validation import validate_data

from . import _classical
from ._arrays import Array, as_rows
from ._core import Model, Summary
from ._draft import draft_of

__all__ = ["PCA"]

# The summaries that one task merges.
_FAN_IN = 4


class PCA(_classical.PCA):
    """`pcalab.PCA` for data that Dask holds, with the same parameters and attributes.

    `fit` has each worker summarise its blocks, in one pass, and merges the summaries in a tree.
    That is exact. A summary takes up to 16·d² bytes, which suits a few thousand columns.
    `transform` and `inverse_transform` are lazy, and give Dask arrays. Each task uses one thread
    unless n_jobs says otherwise, since Dask runs many at once. Other data is taken as usual.
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Fit the n × d Dask array or data frame X. y is ignored."""
        if not is_dask_collection(X):
            return super().fit(X)
        with draft_of(self) as draft:
            draft._fit_blocks(X)
        return self

    def _fit_blocks(self, X: Any) -> None:
        self._forget()
        rows = self._blocks(X, reset=True)
        # Bad parameters are refused before any work is sent out.
        self._library_options(self._plan(rows.shape))
        summarize, merge = delayed(_summarize), delayed(_merge)
        blocks = enumerate(rows.to_delayed().ravel())
        level = [summarize(block, index, self._task_threads) for index, block in blocks]
        while len(level) > 1:
            firsts = range(0, len(level), _FAN_IN)
            level = [merge(level[first : first + _FAN_IN], self._task_threads) for first in firsts]
        self._fit_model(level[0].compute(), self._names)

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Fit X, and return its n × k scores, still to be computed. y is ignored."""
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> Any:
        """The m × k scores of X, or under ZCA m × d, still to be computed."""
        if not is_dask_collection(X):
            return super().transform(X)
        self._check_fitted()
        return self._map(self._blocks(X, reset=False), self._fitted.n_outputs, is_inverse=False)

    def inverse_transform(self, X: Any) -> Any:
        """The m × d rows that the scores X stand for, still to be computed."""
        if not is_dask_collection(X):
            return super().inverse_transform(X)
        return self._map(_whole_rows(X), self._fitted.n_features, is_inverse=True)

    def _blocks(self, X: Any, reset: bool) -> Any:
        rows = _whole_rows(X)
        columns = np.empty((1, rows.shape[1])) if isinstance(X, da.Array) else X._meta
        validate_data(self, columns, skip_check_array=True, reset=reset)
        return rows

    def _map(self, rows: Any, width: int, is_inverse: bool) -> Any:
        dtype = np.float32 if rows.dtype == np.float32 else np.float64
        model = delayed(self._fitted, traverse=False)
        arguments = model, width, is_inverse, self._task_threads
        meta = np.empty((0, 0), dtype)
        return rows.map_blocks(_apply, *arguments, chunks=(rows.chunks[0], (width,)), meta=meta)

    @property
    def _task_threads(self) -> int:
        return 1 if self.n_jobs is None else self._threads


def _whole_rows(X: Any) -> Any:
    """X as a Dask array whose every block has all the columns."""
    if not isinstance(X, da.Array):
        X = X.to_dask_array()
    if X.ndim != 2:
        raise ValueError(f"X has {X.ndim} dimensions, but must have 2, with one sample a row")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def _summarize(block: Any, index: int, threads: int) -> Summary:
    empty = Summary.empty(block.shape[1])
    try:
        return empty.with_rows(as_rows(block, sparse=True), threads) if block.shape[0] else empty
    except ValueError as error:
        raise ValueError(f"in block {index} of the rows, {error}") from None


def _merge(summaries: list[Summary], threads: int) -> Summary:
    return reduce(lambda first, second: first.merged(second, threads), summaries)


def _apply(block: Any, model: Model, width: int, is_inverse: bool, threads: int) -> Array:
    if not block.shape[0]:
        return np.empty((0, width), np.float32 if block.dtype == np.float32 else np.float64)
    return model.transform(as_rows(block, sparse=not is_inverse), threads, is_inverse)
