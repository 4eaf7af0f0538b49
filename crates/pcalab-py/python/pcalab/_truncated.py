"""The leading singular vectors of data that is not centred."""

from typing import cast

import numpy as np

from . import _options, _solvers
from ._core import column_variances
from ._estimator import Fitted, Plan, WeightedEstimator
from ._types import Array, Samples


class TruncatedSVD(WeightedEstimator):
    """Truncated singular value decomposition, in place of `sklearn.decomposition.TruncatedSVD`.

    It is `PCA(center=False)` under scikit-learn's conventions. X may be an array, or one of SciPy's
    sparse matrices or linear operators.

    Parameters
    ----------
    n_components : int
        k, which is at most d.
    algorithm : str
        "randomized" is approximate, and "arpack" meets the tolerance. Any other `svd_solver` of
        `PCA` may be given too; "auto" takes the cheapest that meets the tolerance.
    n_iter, n_oversamples : int
        The power iterations and the spare vectors of "randomized".
    tol, random_state, n_jobs
        As for `PCA`. "randomized" is held to the tolerance only if one is given.
    power_iteration_normalizer
        Accepted, with no effect: the vectors are made orthonormal at every step.

    Attributes
    ----------
    components_ : array of k × d
        The right singular vectors, by decreasing singular value.
    singular_values_ : array of k
        The lengths of the k columns of scores.
    explained_variance_ : array of k
        The variance of each column of scores about its mean, over n. These need not descend, since
        the first vector often points at the mean.
    explained_variance_ratio_ : array of k
        Each as a share of the columns' total variance. It is NaN for a large operator.
    n_components_, n_samples_, n_features_in_, feature_names_in_, rank_, backend_, n_iter_, notes_
        As for `PCA`.

    Examples
    --------
    >>> TruncatedSVD(2).fit([[3, 0], [0, 4], [0, 0]]).singular_values_.round(6)
    array([4., 3.])
    """

    center = False
    standardize = False
    _takes_sparse = True
    _takes_operators = True
    _fits_files = False
    _state = ("_model", "_variances", "_ratios")

    components_ = Fitted[Array]()
    singular_values_ = Fitted[Array]()

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: _options.RandomState = None,
        tol: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol
        self.n_jobs = n_jobs

    @property
    def explained_variance_(self) -> Array:  # type: ignore[override]
        self._check_fitted()
        return self._variances

    @property
    def explained_variance_ratio_(self) -> Array:
        self._check_fitted()
        return self._ratios

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        rows, columns = shape
        count = _options.whole("n_components", self.n_components, 1, columns)
        solver = _solvers.solver(
            "algorithm",
            self.algorithm,
            iterations=_options.whole("n_iter", self.n_iter, 0),
            oversampling=_options.whole("n_oversamples", self.n_oversamples, 0),
        )
        return Plan(solver.backend, solver.settings, min(count, rows), in_f64=solver.in_f64)

    def _fit(self, samples: Samples) -> None:
        self._fit_and_score(samples)

    def _fit_and_score(self, samples: Samples) -> Array:
        self._fit_model(samples, self._names)
        scores = self._transform(samples.rows)
        variances = np.array(column_variances(Samples(scores, samples.weights), self._threads))
        of_columns = column_variances(samples, self._threads)
        total = sum(of_columns) if of_columns else np.nan
        ratios = np.zeros_like(variances) if total == 0 else variances / total
        self._variances = _read_only(variances.astype(scores.dtype))
        self._ratios = _read_only(ratios.astype(scores.dtype))
        return scores


def _read_only(array: np.ndarray) -> Array:
    array.setflags(write=False)
    return cast(Array, array)
