"""Robust PCA."""

import warnings
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _options
from ._axes import EstimatorWithAxes
from ._estimator import Fitted, Plan
from ._types import Array, Components, Samples

_BACKENDS = {"auto": "robust-auto", "cells": "robust", "rows": "robust-rows"}


class RobustPCA(EstimatorWithAxes):
    """PCA that corrupt cells or outlying rows do not move.

    A split that cannot be trusted gives a ConvergenceWarning, which says why.

    Parameters
    ----------
    n_components : int, float, str or None
        k, or a share of the clean data's variance. None keeps the rank that is found for cells,
        and min(10, d, n/5) for rows.
    corruption : "auto", "cells" or "rows"
        "cells" splits X into a low-rank part and a sparse part, and takes NaN for a missing cell.
        "rows" leaves out whole outlying rows. "auto" is "cells" if X has at least 20 rows and 20
        columns, and otherwise "rows": in so narrow a table a corrupt cell cannot be singled out.
        Giving a parameter for either kind also chooses it.
    method : "auto", "exact", "mixture", "square-root" or "fixed-rank"
        For cells, how the low-rank part is found.
    rank : int or None
        For cells, the rank of the low-rank part about its mean, if it is known.
    sparse_weight : float or None
        For cells, the λ of principal component pursuit. None means 1/√max(n, d).
    level : float or None
        For rows, the chance that a good row stays within each of two cut-offs. None means 0.999.
    whiten, tol, random_state, center, standardize, row_total, log, most_variable, n_jobs
        As for `PCA`.

    Attributes
    ----------
    low_rank_ : array of n × d
        The training rows, repaired.
    sparse_ : array of n × d
        What each corrupt cell or outlying row is off by, and zero elsewhere. Noise is in neither.
    outliers_ : boolean array of n, or None
        For rows, which ones were left out.
    corrupt_share_ : float or None
        For cells, the share that were corrupt.
    backend_ : str
        "robust" for cells, and "robust-rows" for rows.

    The other attributes are those of `PCA`, for the clean data.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.outer(np.sin(np.arange(60)), 2 + np.cos(np.arange(40)))
    >>> X[7, 3] += 100
    >>> np.argwhere(RobustPCA().fit(X).sparse_)
    array([[7, 3]])
    """

    corrupt_share_ = Fitted[float | None](may_be_none=True)

    def __init__(
        self,
        n_components: Components = None,
        *,
        corruption: Literal["auto", "cells", "rows"] = "auto",
        method: str = "auto",
        rank: int | None = None,
        sparse_weight: float | None = None,
        level: float | None = None,
        whiten: _options.Whiten = False,
        tol: float = 0.0,
        random_state: _options.RandomState = None,
        center: bool = True,
        standardize: bool = False,
        row_total: float | None = None,
        log: bool = False,
        most_variable: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.corruption = corruption
        self.method = method
        self.rank = rank
        self.sparse_weight = sparse_weight
        self.level = level
        self.whiten = whiten
        self.tol = tol
        self.random_state = random_state
        self.center = center
        self.standardize = standardize
        self.row_total = row_total
        self.log = log
        self.most_variable = most_variable
        self.n_jobs = n_jobs

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        corruption = _options.choice("corruption", self.corruption, _BACKENDS)
        method = None if self.method == "auto" else self.method
        for_cells = {"method": method, "rank": self.rank, "lambda": self.sparse_weight}
        for_rows = {"level": self.level}
        asks_for_cells = corruption == "cells" or _options.settings(for_cells)
        asks_for_rows = corruption == "rows" or _options.settings(for_rows)
        if asks_for_cells and asks_for_rows:
            raise ValueError(
                "method, rank and sparse_weight are for corruption='cells', and level for 'rows'; "
                "give those of one kind"
            )
        wanted = _options.components(self.n_components)
        return Plan(_BACKENDS[corruption], {**for_cells, **for_rows}, wanted, self.whiten)

    def _fit(self, samples: Samples) -> None:
        self._fit_model(samples, self._names)
        if self.corrupt_share_ is not None and 0 < self.rank_ < self.n_components_:
            warnings.warn(
                f"the low-rank part has rank {self.rank_}, so the later components are zero; "
                "give a higher rank, or use corruption='rows'",
                stacklevel=3,
            )
        self.outliers_ = self._outliers(samples.rows).flagged if self._fitted.has_limits else None

    def split(self, X: ArrayLike) -> tuple[Array, Array]:
        """The low-rank and the sparse part of the m × d array X."""
        low_rank, sparse = self._fitted.split(self._new_rows(X), self._threads)
        return low_rank, sparse

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.corruption == "cells"
        return tags
