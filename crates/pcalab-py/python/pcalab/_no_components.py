"""The model of `PCA(0)`."""

from typing import Any, NoReturn, Self

from ._arrays import Array
from ._core import Model

_FOR_EACH_COMPONENT = (
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "loadings_",
    "residuals_",
    "singular_values_",
)


class NoComponents:
    """A normal distribution with the same variance in every direction, and no scores.

    The library's models have at least one component, so this stands in for one of them.
    """

    n_outputs = 0
    shortfall = None
    whitening = None
    missing_codes = ()
    drops_gaps = False

    def __init__(self, model: Model) -> None:
        self._normal = model.with_whitening(None).isotropic()
        self.n_features = model.n_features

    def attribute(self, name: str) -> Any:
        if name in ("n_components_", "rank_"):
            return 0
        value = self._normal.attribute(name)
        return value[:0] if name in _FOR_EACH_COMPONENT else value

    def with_whitening(self, how: object) -> Self:
        return self

    def training_scores(self) -> None:
        return None

    def transform(self, given: Array, threads: int, is_inverse: bool) -> Array:
        if is_inverse:
            self._refuse()
        return self._normal.transform(given, threads, is_inverse)[:, :0].copy()

    def log_likelihood(self, rows: Array, threads: int) -> tuple[Array, bool]:
        return self._normal.log_likelihood(rows, threads)

    def covariance(self, threads: int) -> Array:
        return self._normal.covariance(threads)

    def precision(self, threads: int) -> Array:
        return self._normal.precision(threads)

    def _refuse(self, *arguments: object) -> NoReturn:
        raise ValueError("n_components is 0, but must be at least 1 for this")

    diagnose = outliers = report = save = with_limits = _refuse
