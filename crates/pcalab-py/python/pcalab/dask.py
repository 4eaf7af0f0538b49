"""PCA of a Dask array or data frame. It needs Dask: `pip install "pcalab[dask]"`."""

from collections.abc import Callable
from functools import reduce
from typing import Any, Self, cast

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from dask.delayed import delayed
from sklearn.utils.validation import validate_data

from . import _classical
from ._arrays import as_rows, result_type
from ._core import Model, Summary
from ._draft import draft_of
from ._types import Array, Rows, Samples
from ._weights import as_weights

__all__ = ["PCA"]

# The summaries that one task merges.
_FAN_IN = 4


class PCA(_classical.PCA):
    """`pcalab.PCA` for data that Dask holds, with the same parameters and attributes.

    `fit` has each worker summarise its blocks, in one pass, and merges the summaries in a tree.
    That is exact. A summary takes up to 16·d² bytes, which suits a few thousand columns.
    `transform`, `inverse_transform` and `denoise` are lazy, and give Dask arrays. Each task uses
    one thread unless n_jobs says otherwise, since Dask runs many at once. Other data is taken as
    usual.
    """

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Fit the n × d Dask array or data frame X, with any n weights. y is ignored."""
        if not is_dask_collection(X):
            return super().fit(X, sample_weight=sample_weight)
        with draft_of(self) as draft:
            draft._fit_blocks(X, sample_weight)
        return self

    def _fit_blocks(self, X: Any, sample_weight: Any) -> None:
        if any(self._steps):
            raise ValueError(
                "row_total, log and most_variable need X in memory; apply them to the Dask array"
            )
        self._forget()
        rows = self._blocks(X, reset=True)
        # Bad parameters are refused before any work is sent out.
        self._library_options(self._plan(rows.shape))
        threads = self._task_threads
        blocks = zip(
            rows.to_delayed().ravel(), _blocks_of_weights(sample_weight, rows), strict=True
        )
        level = [
            delayed(_summarize)(block, weights, index, threads)
            for index, (block, weights) in enumerate(blocks)
        ]
        while len(level) > 1:
            firsts = range(0, len(level), _FAN_IN)
            level = [delayed(_merge)(level[first : first + _FAN_IN], threads) for first in firsts]
        self._fit_model(Samples(level[0].compute()), self._names)

    def fit_transform(self, X: Any, y: object = None, sample_weight: Any = None) -> Any:
        """Fit X, and return its n × k scores, still to be computed. y is ignored."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def transform(self, X: Any) -> Any:
        """The m × k scores of X, or under ZCA m × d, still to be computed."""
        if not is_dask_collection(X):
            return super().transform(X)
        width = self._fitted.n_outputs
        return self._map("transform", self._blocks(X, reset=False), width)

    def inverse_transform(self, X: Any) -> Any:
        """The m × d rows that the scores X stand for, still to be computed."""
        if not is_dask_collection(X):
            return super().inverse_transform(X)
        return self._map("inverse_transform", _whole_rows(X), self._fitted.n_features)

    def denoise(self, X: Any) -> Any:
        """The m × d rows X rebuilt from their own scores, still to be computed."""
        if not is_dask_collection(X):
            return super().denoise(X)
        width = self._fitted.n_features
        return self._map("denoise", self._blocks(X, reset=False), width)

    def _blocks(self, X: Any, reset: bool) -> Any:
        rows = _whole_rows(X)
        columns = np.empty((1, rows.shape[1])) if isinstance(X, da.Array) else X._meta
        validate_data(self, columns, skip_check_array=True, reset=reset)
        return rows

    def _map(self, method: str, rows: Any, width: int) -> Any:
        """The `width` columns that the model's `method` gives for each block of `rows`."""
        model = delayed(self._fitted, traverse=False)
        arguments = model, method, width, self._task_threads
        meta = np.empty((0, 0), result_type(rows))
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


def _blocks_of_weights(sample_weight: Any, rows: Any) -> list[Any]:
    """The weights for each block of `rows`. Where Dask does not know a length, it counts."""
    if sample_weight is None:
        return [None] * rows.numblocks[0]
    heights = _with_known_sizes(rows).chunks[0]
    if not is_dask_collection(sample_weight):
        held = cast(Array, as_weights(sample_weight, sum(heights)))
        return np.split(held, np.cumsum(heights)[:-1])
    if isinstance(sample_weight, da.Array):
        weights = _with_known_sizes(sample_weight)
    else:
        weights = sample_weight.to_dask_array(lengths=True)
    if weights.shape != (sum(heights),):
        raise ValueError(
            f"sample_weight has the shape {weights.shape}, but must have {sum(heights)} entries"
        )
    return list(weights.rechunk((heights,)).to_delayed())


def _with_known_sizes(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape[0]) else array


def _summarize(block: Any, weights: Any, index: int, threads: int) -> Summary:
    empty = Summary.empty(block.shape[1])
    if not block.shape[0]:
        return empty
    try:
        samples = Samples(as_rows(block, sparse=True), as_weights(weights, block.shape[0]))
        return empty.with_samples(samples, threads)
    except ValueError as error:
        raise ValueError(f"in block {index} of the rows, {error}") from None


def _merge(summaries: list[Summary], threads: int) -> Summary:
    return reduce(lambda first, second: first.merged(second, threads), summaries)


def _apply(block: Any, model: Model, method: str, width: int, threads: int) -> Array:
    if not block.shape[0]:
        return np.empty((0, width), result_type(block))
    work: Callable[[Rows, int], Array] = getattr(model, method)
    return work(as_rows(block, sparse=True), threads)
