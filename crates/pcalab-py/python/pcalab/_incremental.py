"""PCA of rows that come in batches."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from . import _options
from ._classical import ClassicalEstimator
from ._core import Summary, Table
from ._draft import draft_of
from ._estimator import Plan, WeightedEstimator
from ._types import Components, Samples
from ._weights import weights_for

# scikit-learn's default batch has so many rows for each column.
_BATCH_ROWS_A_COLUMN = 5
_MOST_ROWS = 2**63 - 1


class IncrementalPCA(WeightedEstimator, ClassicalEstimator):
    """PCA in batches, in place of `sklearn.decomposition.IncrementalPCA`.

    Batches may be of any size, dense or sparse. With up to 4,000 columns, or unless n_components is
    a count, the model is exactly that of all the rows so far. Beyond that it keeps 2·k + 20
    directions, backend_ is "incremental", and residuals_ bounds its error.

    Parameters
    ----------
    n_components : int, float, str or None
        As for `PCA`. While there are fewer rows than that, so are there components. None means
        min(m, d) for the m rows of the first batch, so that the scores keep their width.
    whiten, tol, random_state, center, standardize, n_jobs
        As for `PCA`.
    batch_size : int or None
        The m of `fit`, for n_components=None. None means 5·d. It has no other effect.
    copy
        Accepted, with no effect: X is not changed.

    Attributes
    ----------
    n_samples_seen_ : int
        The rows so far, without any of weight 0. There is a model from the second on, once their
        variances are large enough for float64.
    batch_size_ : int
        batch_size, or else 5·d.
    var_ : array of d
        The variance of each column, over n.

    The other attributes are those of `PCA`.

    Examples
    --------
    >>> pca = IncrementalPCA(1)
    >>> for row in [[13, 21], [7, 21], [13, 19], [7, 19]]:
    ...     pca = pca.partial_fit([row])
    >>> pca.explained_variance_ratio_.round(6)
    array([0.9])
    """

    _fits_files = False
    _state = ("_model", "_summary", "_width", "_underflow")

    def __init__(
        self,
        n_components: Components = None,
        *,
        whiten: _options.Whiten = False,
        copy: bool = True,
        batch_size: int | None = None,
        tol: float = 0.0,
        random_state: _options.RandomState = None,
        center: bool = True,
        standardize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.tol = tol
        self.random_state = random_state
        self.center = center
        self.standardize = standardize
        self.n_jobs = n_jobs

    def partial_fit(
        self,
        X: ArrayLike,
        y: object = None,
        check_input: bool = True,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Take in the m × d rows X. If that fails, the estimator stays as it was.

        The weights of all batches are on one scale, on which a row with none has the weight 1.
        Threads that share an estimator take turns.
        """
        with draft_of(self) as draft:
            if "_summary" in vars(draft):
                rows = draft._like_training_rows(X)
                if isinstance(rows, Table):
                    rows = draft._fitted.impute(rows, draft._threads)
                samples = Samples(rows, weights_for(X, rows.shape[0], sample_weight))
            else:
                samples = draft._training_samples(X, sample_weight, least_rows=1)
            draft._take_in(samples, samples.rows.shape[0])
            draft._refit()
        return self

    @property
    def batch_size_(self) -> int:
        if "_summary" not in vars(self):
            self._check_fitted()
        return self._batch_size

    @property
    def _batch_size(self) -> int:
        if self.batch_size is None:
            return _BATCH_ROWS_A_COLUMN * int(self.n_features_in_)
        return _options.whole("batch_size", self.batch_size, 1, _MOST_ROWS)

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        wanted = _options.components(self.n_components) or vars(self).get("_width")
        if isinstance(wanted, int):
            # More components than columns is a mistake, but more than rows may be only for now.
            if wanted > shape[1]:
                raise _options.refusal("n_components", wanted, f"from 1 to the {shape[1]} columns")
            wanted = min(wanted, shape[0])
        is_sketch = "_summary" in vars(self) and self._summary.is_sketch
        return Plan("incremental" if is_sketch else "auto", {}, wanted, self.whiten)

    def _fit(self, samples: Samples) -> None:
        if samples.weights is not None and not samples.weights.any():
            raise ValueError("every weight is zero, but must be above 0 for some rows")
        self._take_in(samples, min(samples.rows.shape[0], self._batch_size))
        self._fit_model(Samples(self._summary), self._names)

    def _take_in(self, samples: Samples, batch_size: int) -> None:
        columns = samples.rows.shape[1]
        options = self._library_options(self._plan((columns, columns)))
        earlier = vars(self).get("_summary") or Summary.empty(columns, options)
        self._summary: Summary = earlier.with_samples(samples, self._threads)
        self.n_samples_seen_ = self._summary.shape[0]
        self.var_ = np.array(self._summary.variances)
        if self.__sklearn_is_fitted__():
            self._width = self.n_components_
        elif "_width" not in vars(self):
            self._width = min(batch_size, columns)

    def _refit(self) -> None:
        """Fits the rows so far, unless it takes more rows to give a model."""
        if self.n_samples_seen_ < 2:
            return
        try:
            self._fit_model(Samples(self._summary), self._names)
        except ValueError as error:
            if not self._summary.is_near_underflow(self.standardize):
                raise
            self.__dict__.pop("_model", None)
            self._underflow = str(error)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__() and "_underflow" in vars(self):
            raise NotFittedError(f"the rows so far give no model: {self._underflow}")
        super()._check_fitted()
