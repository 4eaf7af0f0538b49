"""The judge, for methods that give no axes."""

import json
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from . import _core, _options
from ._arrays import as_labels, as_rows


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
    rows, count, found = as_rows(X, 21), _options.whole("k", k, 1), []
    real, classes = rows if truth is None else as_rows(truth), as_labels("y", y, len(rows))
    threads = _options.threads(None)
    # Bad data is the caller's error, and no method's failure.
    _core.fidelity(rows, real, classes, threads)
    for name, method in extra.items():
        try:
            estimator, copy = None if callable(method) else clone(method, safe=False), rows.copy()
            if estimator is not None and hasattr(estimator, "n_components"):
                estimator.n_components = count
            start = time.perf_counter()
            answer = method(copy, count) if estimator is None else estimator.fit_transform(copy)
            seconds, scores = time.perf_counter() - start, as_rows(np.asarray(answer))
            if scores.shape[1] > count:
                raise ValueError(f"it gave {scores.shape[1]} numbers for each row, and not {count}")
            measures = json.loads(_core.fidelity(scores, real, classes, threads))
            found.append(
                {
                    "method": name,
                    "status": "ok",
                    "seconds": seconds,
                    **measures,
                    "embedding": scores,
                }
            )
        except Exception as error:  # noqa: BLE001
            found.append({"method": name, "status": "failed", "reason": str(error)})
    return found
