"""Kernel PCA."""

import warnings
from collections.abc import Callable
from os import PathLike
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from . import _core, _options
from ._arrays import as_matrix, as_rows, densified
from ._core import check_room
from ._estimator import Estimator, Fitted, Plan
from ._table import Table
from ._types import Array, Components, Rows, Samples

_FORMULAS = ("linear", "poly", "polynomial", "rbf", "laplacian", "sigmoid", "cosine")
_KERNELS = (*_FORMULAS, "isomap", "precomputed")
_EXACT_SOLVERS = ("auto", "dense", "arpack", "randomized", "kernel")
_LANDMARK_SOLVERS = ("nystrom", "kernel-nystrom")
# The library holds the training rows densely. Past so many columns, sparse ones stay out of it.
_WIDEST_MADE_DENSE = 2000
_DEFAULT_ALPHA = 1.0


class KernelPCA(Estimator):
    """Kernel PCA, in place of `sklearn.decomposition.KernelPCA`.

    X may be sparse. With up to 2,000 columns it is made dense. With more it stays sparse and only its
    kernel matrix is fitted, as for a kernel that is a function, unless a parameter needs its cells:
    fit_inverse_transform, standardize, row_total, log, most_variable, gamma="median", "isomap" or
    "nystrom".

    Parameters
    ----------
    n_components : int, float, str or None
        k, or a share of variance. None keeps every component with an eigenvalue above rounding.
    kernel : str or callable
        "linear", "poly", "rbf", "laplacian", "sigmoid", "cosine", "isomap" or "precomputed"; or a
        function of two rows and `kernel_params`.
    gamma : float, "median" or None
        The kernel's scale. None means 1/d. "median" takes it from the median distance between
        rows for "rbf" and "laplacian", as the command does.
    degree, coef0
        The power of "poly", and the constant in "poly" and "sigmoid".
    n_neighbors : int
        The nearest rows that "isomap" joins each row to.
    eigen_solver : str
        "nystrom" approximates the kernel on up to `n_landmarks` rows, in memory that does not grow
        with n. "auto", "dense", "arpack" and "randomized" all give the exact answer.
    remove_zero_eig : bool
        Whether to drop components whose eigenvalue is zero, even if n_components asks for them.
    copy_X : bool
        Whether X_fit_ is a copy.
    tol, random_state, center, standardize, row_total, log, most_variable, n_jobs
        As for `PCA`.
    fit_inverse_transform : bool
        Whether `inverse_transform` is scikit-learn's: ridge regression of the rows on their scores,
        under the same kernel. Otherwise, and for "isomap", it uses a method that tunes itself.
    alpha : float
        The penalty of that regression.
    max_iter, iterated_power
        Accepted, with no effect.

    Attributes
    ----------
    eigenvalues_, explained_variance_ : arrays of k
        Those of the centred kernel matrix, and the same over n − 1.
    explained_variance_ratio_ : array of k
        Shares of that matrix's trace, unless it has negative eigenvalues.
    eigenvectors_ : array of n × k
        Its unit eigenvectors, after an exact fit.
    error_bound_ : float or None
        For "nystrom", the most by which a variance can be too small.
    gamma_ : float
        The scale that was used.
    X_fit_ : array of n × d
        The training rows, after an exact fit.
    X_transformed_fit_, dual_coef_ : arrays of n × k and n × d
        The scores and the coefficients of the regression, with fit_inverse_transform. "nystrom"
        fits it to a sample of 1,000 rows, or of n_landmarks if that is more.

    The other attributes are those of `PCA` that do not describe axes.

    Examples
    --------
    >>> KernelPCA().fit([[13, 21], [7, 21], [13, 19], [7, 19]]).eigenvalues_.round(6)
    array([36.,  4.])
    """

    _takes_sparse = True
    _state = ("_model", "_ridge")

    eigenvalues_ = Fitted[Array]()
    eigenvectors_ = Fitted[Array]()
    error_bound_ = Fitted[float | None](may_be_none=True)
    explained_variance_ratio_ = Fitted[Array]()
    gamma_ = Fitted[float]()

    def __init__(
        self,
        n_components: Components = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | Literal["median"] | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = _DEFAULT_ALPHA,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | Literal["auto"] = "auto",
        remove_zero_eig: bool = False,
        random_state: _options.RandomState = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        n_landmarks: int = 500,
        n_neighbors: int = 10,
        center: bool = True,
        standardize: bool = False,
        row_total: float | None = None,
        log: bool = False,
        most_variable: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.n_landmarks = n_landmarks
        self.n_neighbors = n_neighbors
        self.center = center
        self.standardize = standardize
        self.row_total = row_total
        self.log = log
        self.most_variable = most_variable

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        _options.choice("eigen_solver", self.eigen_solver, _EXACT_SOLVERS + _LANDMARK_SOLVERS)
        kernel = "precomputed" if self._fits_kernel_matrix else self.kernel
        gamma = self._gamma
        settings: dict[str, object] = {
            "kernel": _options.choice("kernel", kernel, _KERNELS),
            "gamma": None if gamma == "median" else gamma,
            "degree": str(self.degree).removesuffix(".0"),
            "coef0": self.coef0,
            "neighbors": _options.whole("n_neighbors", self.n_neighbors, 1, 1000),
        }
        most = (
            min(shape[0], self._analysed(shape[1])) if kernel in ("linear", "cosine") else shape[0]
        )
        backend = "kernel"
        if self._uses_landmarks:
            backend = "kernel-nystrom"
            landmarks = _options.whole("n_landmarks", self.n_landmarks, 1)
            settings["landmarks"] = landmarks
            most = min(most, landmarks)
        wanted = _options.components(self.n_components)
        drop_null = _options.flag("remove_zero_eig", self.remove_zero_eig) or wanted is None
        components = min(wanted, shape[0]) if isinstance(wanted, int) else wanted or most
        return Plan(backend, settings, components, drop_null=drop_null)

    def _analysed(self, columns: int) -> int:
        """How many of so many `columns` the kernel sees."""
        return min(columns, self._steps.most_variable or columns)

    @property
    def _uses_landmarks(self) -> bool:
        return self.eigen_solver in _LANDMARK_SOLVERS

    @property
    def _gamma(self) -> float | str:
        return 1 / self._analysed(self.n_features_in_) if self.gamma is None else self.gamma

    @property
    def _fits_kernel_matrix(self) -> bool:
        """Whether the library is given the kernel's values, and never sees the rows."""
        return callable(self.kernel) or issparse(vars(self).get("X_fit_"))

    @property
    def _model_takes_rows(self) -> bool:
        return not self._fits_kernel_matrix

    def _takes_whole(self, table: Table) -> bool:
        return not self._fits_kernel_matrix and table._sparse is None

    def _as_rows(self, X: ArrayLike, least_rows: int) -> Rows:
        if self.__sklearn_is_fitted__() and not self._fits_kernel_matrix:
            return super()._as_rows(X, least_rows)
        rows = as_matrix(X, least_rows, self, sparse=True)
        if issparse(rows) and not self.__sklearn_is_fitted__() and self._needs_dense(rows.shape[1]):
            return densified(rows)
        return cast(Array, rows)

    def _needs_dense(self, columns: int) -> bool:
        if self.fit_inverse_transform:
            return True
        return not callable(self.kernel) and (
            columns <= _WIDEST_MADE_DENSE
            or self.kernel not in _FORMULAS
            or self.gamma == "median"
            or self.standardize
            or any(self._steps)
            or self._uses_landmarks
        )

    def _fit(self, samples: Samples) -> None:
        wants_inverse = _options.flag("fit_inverse_transform", self.fit_inverse_transform)
        if wants_inverse and self.kernel == "precomputed":
            raise ValueError("fit_inverse_transform needs rows, and a precomputed kernel has none")
        if any(self._steps) and (callable(self.kernel) or self.kernel == "precomputed"):
            raise ValueError(
                "row_total, log and most_variable need one of pcalab's own kernels, on the rows"
            )
        if isinstance(samples.rows, _core.Table):
            rows = samples.rows.dense(self._threads)
        else:
            rows = cast(Array, samples.rows)
        self.X_fit_ = rows
        if self._fits_kernel_matrix:
            values = self._kernel_matrix(rows, None, self._gamma)
            self._fit_model(Samples(values, samples.weights), None)
        else:
            self._fit_model(samples, self._names)
        if self._uses_landmarks:
            del self.X_fit_
        elif self.copy_X:
            self.X_fit_ = rows.copy()
        if wants_inverse:
            self._fit_regression(rows)

    def _transform(self, rows: Rows) -> Array:
        if not self._fits_kernel_matrix:
            return super()._transform(rows)
        cells = cast(Array, rows)
        values = self._kernel_matrix(cells, self.X_fit_, self.gamma_)
        return super()._transform(values).astype(cells.dtype, copy=False)

    def _kernel_matrix(self, rows: Array, anchors: Array | None, gamma: float | str) -> Array:
        from sklearn.metrics.pairwise import pairwise_kernels

        check_room(rows.shape[0] * (rows if anchors is None else anchors).shape[0])
        if callable(self.kernel):
            parameters = self.kernel_params or {}
        else:
            parameters = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        values = pairwise_kernels(rows, anchors, self.kernel, filter_params=True, **parameters)
        return as_rows(values)

    def _fit_regression(self, rows: Array) -> None:
        if callable(self.kernel):
            from sklearn.kernel_ridge import KernelRidge

            ridge = KernelRidge(self.alpha, kernel=self.kernel, kernel_params=self.kernel_params)
            self._ridge = ridge.fit(self._fitted.training_scores(), rows)
        elif self.kernel in _FORMULAS:
            self._model = self._fitted.with_preimages(rows, self._threads, self.alpha)

    def _has_regression(self) -> bool:
        """Fits it first, if fit_inverse_transform is set and the training rows have none yet."""
        rows = vars(self).get("X_fit_")
        is_lacking = "_ridge" not in vars(self) and self._fitted.alpha is None
        if is_lacking and self.fit_inverse_transform and isinstance(rows, np.ndarray):
            self._fit_regression(rows)
        return "_ridge" in vars(self) or self._fitted.alpha is not None

    @property
    def X_transformed_fit_(self) -> Array:
        return self._of_regression("X_transformed_fit_", ridge_name="X_fit_")

    @property
    def dual_coef_(self) -> Array:
        return self._of_regression("dual_coef_", ridge_name="dual_coef_")

    def _of_regression(self, name: str, ridge_name: str) -> Array:
        if not self._has_regression():
            raise AttributeError(f"a fit with these parameters has no {name}")
        if "_ridge" in vars(self):
            return cast(Array, getattr(self._ridge, ridge_name))
        return cast(Array, self._fitted.attribute(name))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """m × d rows whose images lie near the points that the m × k scores X name."""
        if not self._has_regression():
            if self._fits_kernel_matrix:
                raise TypeError(
                    "with a function for a kernel, or wide sparse rows, inverse_transform needs a "
                    "fit with fit_inverse_transform=True"
                )
            if self.alpha != _DEFAULT_ALPHA:
                warnings.warn(
                    "alpha has no effect without fit_inverse_transform=True, or on 'isomap'",
                    stacklevel=2,
                )
        if "_ridge" in vars(self):
            return cast(Array, self._ridge.predict(as_matrix(X, estimator=self)))
        return super().inverse_transform(X)

    def denoise(self, X: ArrayLike) -> Array:
        """The m × d rows X, rebuilt from their own scores.

        Under "rbf" each search for a pre-image starts from its own row, so few components do far
        better than in `inverse_transform`. With fit_inverse_transform it is that regression.
        """
        if self._has_regression() or self._fits_kernel_matrix:
            return self.inverse_transform(self._transform(self._new_rows(X)))
        return super().denoise(X)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, as `PCA.save` does. It holds training rows."""
        if self._fits_kernel_matrix:
            raise TypeError(
                "a model file can hold neither a Python function nor wide sparse rows; pickle the "
                "estimator"
            )
        super().save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
