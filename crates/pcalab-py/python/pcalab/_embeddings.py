"""The judge, for methods that give no axes."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from . import _core, _options
from ._arrays import as_labels, as_matrix, as_rows
from ._types import Array

# Trustworthiness looks at 10 neighbours, which must be under half of the rows.
_LEAST_ROWS = 21


def compare_embeddings(
    X: ArrayLike,
    k: int = 2,
    *,
    extra: Mapping[str, Any],
    y: ArrayLike | None = None,
    truth: ArrayLike | None = None,
) -> list[dict[str, Any]]:
    """Run any methods that map rows to k numbers each, and score them all alike.

    Parameters
    ----------
    X : array of n × d
    k : int
    extra : dict
        The methods by name, as for `compare`. An estimator is cloned, any n_components of its own is
        set to k, and its fit_transform is called. A function is called as f(X, k), and returns n × k scores.
    y : array of n, or None
        Classes, for the accuracy.
    truth : array of n rows, or None
        Where the rows should lie, if that is not X: the data before it was curved or spoilt.

    Returns
    -------
    list of dicts
        For each: method, status, seconds and embedding; and, each 1 at best, trustworthiness (are
        near rows truly near?), distances (their correlation with the true ones) and accuracy (of
        a linear classifier). One that raises an exception is "failed", with a reason.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pcalab import PCA
    >>> compare_embeddings(load_iris().data, extra={"PCA": PCA()})[0]["distances"] > 0.99
    True
    """
    rows = as_matrix(X, _LEAST_ROWS)
    count = _options.whole("k", k, 1)
    real = None if truth is None else as_rows(truth)
    classes = as_labels("y", y, len(rows))
    runs = [_Run(name, method, rows, count) for name, method in extra.items()]
    verdicts = _core.judge_embeddings(rows, count, real, classes, runs, _options.threads(None))
    return [run.outcome(verdict) for run, verdict in zip(runs, verdicts, strict=True)]


@dataclass
class _Run:
    """One method's turn. The library calls it for the embedding, and scores that."""

    name: str
    method: Any
    rows: Array
    count: int

    def __call__(self) -> Array | None:
        try:
            embed = self._prepared()
            start = time.perf_counter()
            answer = embed()
            self.seconds = time.perf_counter() - start
            self.embedding = as_rows(np.asarray(answer))
        except Exception as error:  # noqa: BLE001
            self.reason = str(error)
            return None
        return self.embedding

    def _prepared(self) -> Callable[[], Any]:
        """The method's own work, on a copy of the rows."""
        if callable(self.method):
            return partial(self.method, self.rows.copy(), self.count)
        estimator = clone(self.method, safe=False)
        if hasattr(estimator, "n_components"):
            estimator.n_components = self.count
        return partial(estimator.fit_transform, self.rows.copy())

    def outcome(self, verdict: str | None) -> dict[str, Any]:
        """Its entry in the results, given the library's `verdict` on any embedding."""
        found = {"reason": self.reason} if verdict is None else json.loads(verdict)
        if "reason" in found:
            return {"method": self.name, "status": "failed", **found}
        return {
            "method": self.name,
            "status": "ok",
            "seconds": self.seconds,
            **found,
            "embedding": self.embedding,
        }
