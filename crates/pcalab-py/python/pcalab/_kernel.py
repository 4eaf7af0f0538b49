"""Kernel PCA."""

from collections.abc import Callable
from os import PathLike
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _options
from ._arrays import Array, as_rows
from ._estimator import Estimator, Fitted, Plan

_KERNELS = (
    "linear",
    "poly",
    "polynomial",
    "rbf",
    "laplacian",
    "sigmoid",
    "cosine",
    "isomap",
    "precomputed",
)
_BACKENDS = {
    **dict.fromkeys(["auto", "dense", "arpack", "randomized", "kernel"], "kernel"),
    **dict.fromkeys(["nystrom", "kernel-nystrom"], "kernel-nystrom"),
}


class KernelPCA(Estimator):
    """Kernel PCA, in place of `sklearn.decomposition.KernelPCA`.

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
    tol, random_state, standardize, n_jobs
        As for `PCA`.
    alpha, fit_inverse_transform, max_iter, iterated_power
        Accepted, with no effect. `inverse_transform` tunes itself, for any kernel with a name.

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

    The other attributes are those of `PCA` that do not describe axes.

    Examples
    --------
    >>> KernelPCA().fit([[13, 21], [7, 21], [13, 19], [7, 19]]).eigenvalues_.round(6)
    array([36.,  4.])
    """

    eigenvalues_ = Fitted[Array]()
    eigenvectors_ = Fitted[Array]()
    error_bound_ = Fitted[float | None](may_be_none=True)
    explained_variance_ratio_ = Fitted[Array]()
    gamma_ = Fitted[float]()

    def __init__(
        self,
        n_components: _options.Components = None,
        *,
        kernel: str | Callable[..., float] = "linear",
        gamma: float | Literal["median"] | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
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
        standardize: bool = False,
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
        self.standardize = standardize

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        backend = _BACKENDS[_options.choice("eigen_solver", self.eigen_solver, _BACKENDS)]
        kernel = "precomputed" if callable(self.kernel) else self.kernel
        gamma = 1 / shape[1] if self.gamma is None else self.gamma
        settings: dict[str, object] = {
            "kernel": _options.choice("kernel", kernel, _KERNELS),
            "gamma": None if gamma == "median" else gamma,
            "degree": str(self.degree).removesuffix(".0"),
            "coef0": self.coef0,
            "neighbors": _options.whole("n_neighbors", self.n_neighbors, 1, 1000),
        }
        most = min(shape) if kernel in ("linear", "cosine") else shape[0]
        if backend == "kernel-nystrom":
            settings["landmarks"] = landmarks = _options.whole("n_landmarks", self.n_landmarks, 1)
            most = min(most, landmarks)
        wanted = _options.components(self.n_components)
        drop_null = _options.flag("remove_zero_eig", self.remove_zero_eig) or wanted is None
        components = min(wanted, shape[0]) if isinstance(wanted, int) else wanted or most
        return Plan(backend, settings, components, drop_null=drop_null)

    def _fit(self, rows: Array) -> None:
        if callable(self.kernel):
            self._fit_model(self._kernel_matrix(rows, None), None)
        else:
            self._fit_model(rows, self._names)
        if self.backend_ == "kernel":
            self.X_fit_ = rows.copy() if self.copy_X else rows

    def _transform(self, rows: Array) -> Array:
        if callable(self.kernel):
            rows = self._kernel_matrix(rows, self.X_fit_)
        return super()._transform(rows)

    def _kernel_matrix(self, rows: Array, anchors: Array | None) -> Array:
        from sklearn.metrics.pairwise import pairwise_kernels

        parameters = self.kernel_params or {}
        return as_rows(pairwise_kernels(rows, anchors, metric=self.kernel, **parameters))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """m × d rows whose images lie near the points that the m × k scores X name."""
        if callable(self.kernel):
            raise TypeError("inverse_transform needs a kernel with a name, and not a function")
        return super().inverse_transform(X)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, as `PCA.save` does. It holds training rows."""
        if callable(self.kernel):
            raise TypeError("a model file cannot hold a Python function; pickle the estimator")
        super().save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
