"""PCA of rows that come in batches."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _options
from ._arrays import Array
from ._classical import ClassicalEstimator
from ._core import Summary
from ._estimator import Plan


class IncrementalPCA(ClassicalEstimator):
    """PCA in batches, in place of `sklearn.decomposition.IncrementalPCA`.

    Batches may be of any size, dense or sparse. With up to 4,000 columns, or unless n_components is
    a count, the model is exactly that of all the rows so far. Beyond that it keeps 2·k + 20
    directions, backend_ is "incremental", and residuals_ bounds its error.

    Parameters
    ----------
    n_components : int, float, str or None
        As for `PCA`. While there are fewer rows than that, so are there components.
    whiten, tol, random_state, standardize, n_jobs
        As for `PCA`.
    batch_size, copy
        Accepted, with no effect: the answer does not depend on the batches, and X is not changed.

    Attributes
    ----------
    n_samples_seen_ : int
        The rows so far. There is a model from the second on.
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

    def __init__(
        self,
        n_components: _options.Components = None,
        *,
        whiten: _options.Whiten = False,
        copy: bool = True,
        batch_size: int | None = None,
        tol: float = 0.0,
        random_state: _options.RandomState = None,
        standardize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.tol = tol
        self.random_state = random_state
        self.standardize = standardize
        self.n_jobs = n_jobs

    def partial_fit(self, X: ArrayLike, y: object = None, check_input: bool = True) -> Self:
        """Take in the m × d rows X. If they are refused, the model stays as it was."""
        is_first = "_summary" not in vars(self)
        self._fit(self._training_rows(X, least_rows=1) if is_first else self._like_training_rows(X))
        return self

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        wanted = _options.components(self.n_components)
        # More components than columns is a mistake, but more than rows may be only for now.
        if isinstance(wanted, int) and wanted <= shape[1]:
            wanted = min(wanted, shape[0])
        is_sketch = "_summary" in vars(self) and self._summary.is_sketch
        return Plan("incremental" if is_sketch else "auto", {}, wanted, self.whiten)

    def _fit(self, rows: Array) -> None:
        columns = rows.shape[1]
        options = self._library_options(self._plan((columns, columns)))
        earlier = vars(self).get("_summary") or Summary.empty(columns, options)
        self._summary: Summary = earlier.with_rows(rows, self._threads)
        self.n_samples_seen_, self.var_ = self._summary.shape[0], np.array(self._summary.variances)
        if self.n_samples_seen_ > 1:
            self._fit_model(self._summary, self._names)
