"""What estimators with axes share: their attributes, their whitening, and limits on outliers."""

from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError

from . import _options
from ._core import DEFAULT_LEVEL, Model
from ._draft import draft_of
from ._estimator import Estimator, Fitted
from ._types import Array, Rows


class Outliers(NamedTuple):
    """For each row: Hotelling's T², the squared residual Q, and whether either is over its limit.

    A row with no values has NaN for both, and its flag is masked.
    """

    t_squared: Array
    residual: Array
    flagged: NDArray[np.bool_]


class EstimatorWithAxes(Estimator):
    """One whose components are directions among the columns."""

    components_ = Fitted[Array]()
    explained_variance_ratio_ = Fitted[Array]()
    loadings_ = Fitted[Array]()
    mean_ = Fitted[Array]()
    rotated_loadings_ = Fitted[Array]()
    singular_values_ = Fitted[Array]()

    whiten: _options.Whiten

    def fit_limits(
        self, X: ArrayLike, level: float = DEFAULT_LEVEL, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Set the limits for `outliers` from the training rows X. They are saved with the model.

        A normal row stays within each of the two at the chance `level`. A fit with unequal weights
        has no limits. If its weights only left rows out, give them again.
        """
        with draft_of(self) as draft:
            samples = draft._fitted_samples(X, sample_weight)
            draft._model = draft._fitted.with_limits(samples, draft._threads, level)
        return self

    def outliers(self, X: ArrayLike) -> Outliers:
        """How far each row of X lies from the model, and whether that is beyond its limits."""
        return self._outliers(self._new_rows(X))

    def _outliers(self, rows: Rows) -> Outliers:
        if not self._fitted.has_limits:
            raise NotFittedError(
                "the model has no limits on outliers; call fit_limits first, on a model whose "
                "rows had equal weights"
            )
        along_axes, off_axes, verdicts = self._fitted.distances(rows, self._threads).T
        flagged = verdicts > 0
        is_missing = np.isnan(verdicts)
        if is_missing.any():
            flagged = np.ma.masked_array(flagged, mask=is_missing)
        return Outliers(along_axes**2, off_axes**2, flagged)

    @property
    def _fitted(self) -> Model:
        self._check_fitted()
        # A fit on another thread replaces the whole state, so this one cannot overwrite its model.
        state = self.__dict__
        # As in scikit-learn, a change of `whiten` needs no new fit.
        if state["_model"].whitening != (wanted := _options.whitening(self.whiten)):
            state["_model"] = state["_model"].with_whitening(wanted)
        return cast(Model, state["_model"])
