"""Classical PCA."""

import warnings
from copy import copy as shallow_copy
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgWarning

from . import _options, _solvers
from ._arrays import result_type
from ._axes import EstimatorWithAxes
from ._estimator import Fitted, Plan, WeightedEstimator
from ._types import Array, Components, Rows


class ClassicalEstimator(EstimatorWithAxes):
    """One whose model is also a normal distribution, and which takes sparse input."""

    _takes_sparse = True

    choice_ = Fitted[str | None](may_be_none=True)
    noise_variance_ = Fitted[float]()
    shrinkage_ = Fitted[Array | None](may_be_none=True)

    def unshrunk(self) -> Self:
        """A copy that divides each score by its `shrinkage_`.

        New rows then lie among the training rows, whose own scores it would make too large.
        """
        copy = shallow_copy(self)
        copy._model = self._fitted.unshrunk()
        return copy

    def score_samples(self, X: ArrayLike) -> Array:
        """The log-likelihood of each row of X under probabilistic PCA.

        A direction with no variance is given that of rounding, with a LinAlgWarning.
        """
        rows = self._new_rows(X)
        return self._log_likelihood(rows).astype(result_type(rows), copy=False)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-likelihood of the rows of X, without any that are left out. y is ignored."""
        return float(np.nanmean(self._log_likelihood(self._new_rows(X))))

    def _log_likelihood(self, rows: Rows) -> Array:
        densities, is_singular = self._fitted.log_likelihood(rows, self._threads)
        if is_singular:
            warnings.warn(
                f"only {self.rank_} of the model's {len(self.mean_)} dimensions vary, so the "
                "others are given the variance of rounding, and the likelihood depends on that; "
                f"keep fewer than {self.rank_} components",
                LinAlgWarning,
                stacklevel=3,
            )
        return densities

    def get_covariance(self) -> Array:
        """The d × d covariance of the model: its components, and noise in all other directions."""
        return self._fitted.covariance(self._threads)

    def get_precision(self) -> Array:
        """The inverse of that covariance. It is a ValueError if there is none."""
        return self._fitted.precision(self._threads)


class PCA(WeightedEstimator, ClassicalEstimator):
    """Principal component analysis, in place of `sklearn.decomposition.PCA`.

    X may be one of SciPy's sparse matrices, which is never made dense. For `fit`, `fit_transform`
    and `transform` it may be a LinearOperator, which "auto", "krylov" and "randomized" take.

    Parameters
    ----------
    n_components : int, float, str or None
        k, or the share of variance that the components must exceed. None or 1.0 keeps min(n, d).
        Or a rule: "elbow", "broken-stick", "parallel", "gavish-donoho", "minka" or "mle",
        "stability" or "cv". With 0 there are no scores, and `score` is that of noise alone.
    whiten : bool, "zca", "varimax" or Whitening
        Whether scores are scaled to unit variance, and how they are then rotated.
    svd_solver : str
        "auto" takes the cheapest method and precision that meet the tolerance. The others are
        "svd" or "full", "covariance" or "covariance_eigh", "krylov" or "arpack", "randomized",
        "incremental", "nalgebra" and "linfa". One that stops short gives a ConvergenceWarning.
        scikit-learn's names compute in float64. "svd", "covariance" and "krylov" keep to float32
        data's own precision, which is faster, but gives small variances as zero.
    tol : float
        The relative tolerance for each component; 0 means 1e-8 for float64 and 1e-4 for float32.
    iterated_power, n_oversamples : int
        The power iterations ("auto" is 7) and the spare vectors of "randomized".
    random_state : int, RandomState, Generator or None
        The seed of the methods that draw random numbers. None means 0, so fits repeat.
    center : bool
        Whether each column's mean is subtracted. If not, mean_ is zero, and each variance or
        deviation is one about zero: a sum of squares over n − 1.
    standardize : bool
        Whether each column is first divided by its standard deviation.
    row_total : float or None
        Each row is first scaled so that its values add up to this, such as 10000 for the counts of
        single cells. None may be negative.
    log : bool
        Whether each value x is then replaced with ln(1 + x).
    most_variable : int or None
        Only so many columns are analysed: those with the most variance, or under `log` the most
        for their mean. The attributes, and the rows from `inverse_transform`, have only those.
        New rows have all the columns, and go through the same three steps. Sparse rows stay sparse.
    n_jobs : int or None
        The number of threads. None means OMP_NUM_THREADS if that is set, and else every core.
    copy, power_iteration_normalizer
        Accepted, with no effect: X is neither copied nor changed.

    Attributes
    ----------
    components_ : array of k × d
        Unit axes, by decreasing variance. The entry of largest magnitude in each is positive.
    loadings_, rotated_loadings_ : arrays of k × d
        Each axis times its standard deviation; and the same after whiten="varimax".
    explained_variance_, explained_variance_ratio_, singular_values_ : arrays of k
        The variance along each axis, its share of the total, and the centred data's values.
        The shares are NaN for an operator of over 1,000 rows and columns, unless the fit needed
        them: for standardize, or for a share or a rule as n_components.
    mean_, scale_ : arrays of d
        What each column is shifted and divided by; scale_ is None unless it is standardised.
    noise_variance_ : float
        The mean of the min(n, d) − k variances left out.
    shrinkage_ : array of k, or None
        About how large the scores of new rows are beside those of the training rows, if there are
        more columns than rows and no weights.
    n_components_, n_samples_, n_features_in_, rank_ : int
        k, n, d, and how many of the k variances stand above rounding.
    feature_names_in_ : array of d
        The columns' names, if X had them.
    chosen_columns_ : array of int, or None
        The places in X of the most variable columns, in order, if any others were left out.
    backend_, n_iter_, residuals_, notes_
        The backend that ran, its iterations, ‖Cv − λv‖/λ₁ for each component, and its cautions,
        such as that a column is constant.
    choice_ : str or None
        Why "auto" chose that backend.

    Examples
    --------
    >>> pca = PCA(n_components=0.8).fit([[13, 21], [7, 21], [13, 19], [7, 19]])
    >>> pca.transform([[11, 20]]).round(6)
    array([[1.]])
    """

    _takes_operators = True

    def __init__(
        self,
        n_components: Components = None,
        *,
        copy: bool = True,
        whiten: _options.Whiten = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | Literal["auto"] = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: _options.RandomState = None,
        center: bool = True,
        standardize: bool = False,
        row_total: float | None = None,
        log: bool = False,
        most_variable: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.center = center
        self.standardize = standardize
        self.row_total = row_total
        self.log = log
        self.most_variable = most_variable
        self.n_jobs = n_jobs

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        iterations = None
        if self.iterated_power != "auto":
            iterations = _options.whole("iterated_power", self.iterated_power, 0)
        oversampling = _options.whole("n_oversamples", self.n_oversamples, 0)
        solver = _solvers.solver("svd_solver", self.svd_solver, iterations, oversampling)
        keeps_none = _options.is_whole(self.n_components) and self.n_components == 0
        return Plan(
            solver.backend,
            solver.settings,
            1 if keeps_none else _options.components(self.n_components),
            self.whiten,
            in_f64=solver.in_f64,
            drop_all=keeps_none,
        )
