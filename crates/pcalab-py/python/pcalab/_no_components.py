"""The model of `PCA(0)`."""

from typing import Any, Self

from ._core import Model
from ._types import Array, Rows

_FOR_EACH_COMPONENT = (
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "loadings_",
    "residuals_",
    "singular_values_",
)
_WITHOUT_COMPONENTS = (
    "covariance",
    "filling",
    "log_likelihood",
    "missing_codes",
    "n_features",
    "precision",
    "read",
)


class NoComponents:
    """A normal distribution with the same variance in every direction, and no scores.

    The library's models have at least one component, so this stands in for one of them.
    """

    n_outputs = 0
    shortfall = None
    whitening = None

    def __init__(self, model: Model) -> None:
        self._normal = model.with_whitening(None).isotropic()

    def __getattr__(self, name: str) -> Any:
        """The normal distribution answers what needs no components. All else is refused."""
        if name in _WITHOUT_COMPONENTS:
            return getattr(self._normal, name)
        if not name.startswith("_") and hasattr(Model, name):
            raise ValueError("n_components is 0, but must be at least 1 for this")
        raise AttributeError(name)

    def attribute(self, name: str) -> Any:
        if name in ("n_components_", "rank_"):
            return 0
        value = self._normal.attribute(name)
        return value[:0] if name in _FOR_EACH_COMPONENT else value

    def with_whitening(self, how: object) -> Self:
        return self

    def training_scores(self) -> None:
        return None

    def transform_training_rows(self, rows: Rows, threads: int) -> None:
        return None

    def transform(self, rows: Rows, threads: int) -> Array:
        return self._normal.transform(rows, threads)[:, :0].copy()
