"""Probabilistic PCA."""

from typing import Any

from numpy.typing import ArrayLike

from . import _options
from ._classical import ClassicalEstimator
from ._estimator import Plan
from ._types import Array, Components


class PPCA(ClassicalEstimator):
    """Probabilistic PCA, in which NaN stands for a missing cell.

    With gaps it maximises the likelihood of the cells that are there, by parameter-expanded EM.
    With none it is `PCA`. `transform` and `score_samples` take rows with gaps too.

    Parameters
    ----------
    n_components : int, float, str or None
        As for `PCA`, but None means min(10, n − 1, d), and with gaps at most a fifth of the cells
        in a column.
    tol : float
        EM stops once each row's log-likelihood stands to gain no more than this; 0 means 1e-8.
    max_iter : int
        The steps after which it gives up, with a ConvergenceWarning.
    whiten, random_state, standardize, row_total, log, most_variable, n_jobs
        As for `PCA`.

    Attributes
    ----------
    noise_variance_ : float
        The variance in each of the d − k other directions.
    n_iter_ : int
        The steps of EM. The closed form counts as one.

    The other attributes are those of `PCA`.

    Examples
    --------
    >>> X = [[1, 2.1], [2, 3.9], [3, float("nan")], [4, 8.1], [5, 9.9], [9, 18]]
    >>> PPCA(1).fit(X).impute(X)[2].round(1)
    array([3., 6.])
    """

    _takes_sparse = False

    def __init__(
        self,
        n_components: Components = None,
        *,
        whiten: _options.Whiten = False,
        tol: float = 0.0,
        max_iter: int = 2000,
        random_state: _options.RandomState = None,
        standardize: bool = False,
        row_total: float | None = None,
        log: bool = False,
        most_variable: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.standardize = standardize
        self.row_total = row_total
        self.log = log
        self.most_variable = most_variable
        self.n_jobs = n_jobs

    def impute(self, X: ArrayLike) -> Array:
        """A copy of the m × d array X, with each gap filled by its mean given the rest of its row."""
        return self._fitted.impute(self._new_rows(X), self._threads)

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        wanted = _options.components(self.n_components)
        steps = _options.whole("max_iter", self.max_iter, 1, 10**9)
        return Plan("auto", {}, wanted, self.whiten, ppca_steps=steps)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
