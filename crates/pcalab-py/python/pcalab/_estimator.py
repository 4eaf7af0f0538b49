"""What the estimators share: a model, and the way that rows get to it."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import validate_data

from . import _gaps, _options
from ._arrays import Array, as_labels, as_rows
from ._core import Model, Scree, Summary
from ._diagnosis import Diagnosis
from ._draft import draft_of
from ._no_components import NoComponents
from ._report import Report

T = TypeVar("T")


class Fitted(Generic[T]):
    """An attribute of the model. It cannot be set, since the model would not follow."""

    def __init__(self, may_be_none: bool = False) -> None:
        self.may_be_none = may_be_none

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: "Estimator | None", owner: type) -> T:
        value: Any = self if estimator is None else estimator._fitted.attribute(self.name)
        if value is None and not self.may_be_none:
            raise AttributeError(f"a fit with these parameters has no {self.name}")
        return cast(T, value)

    def __set__(self, estimator: "Estimator", value: T) -> None:
        raise AttributeError(f"{self.name} comes from the fit and cannot be set; change a copy")


class Plan(NamedTuple):
    """What one estimator's own parameters ask of the library."""

    backend: str
    settings: Mapping[str, object]
    components: _options.Components
    whiten: _options.Whiten = False
    drop_null: bool = False
    in_f64: bool = False
    ppca_steps: int | None = None
    categories: Sequence[tuple[str, list[str]]] = ()
    drop_all: bool = False


class Outliers(NamedTuple):
    """For each row: Hotelling's T², the squared residual Q, and whether either is over its limit.

    A row with no values has NaN for both, and its flag is masked.
    """

    t_squared: Array
    residual: Array
    flagged: NDArray[np.bool_]


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A transformer whose state is one of the library's models."""

    n_components: _options.Components
    standardize: bool
    tol: float
    random_state: _options.RandomState
    n_jobs: int | None
    _takes_sparse = False
    # What a fit sets, beside the attributes whose names end in an underscore.
    _state: tuple[str, ...] = ("_model",)

    backend_ = Fitted[str]()
    explained_variance_ = Fitted[Array]()
    n_components_ = Fitted[int]()
    n_iter_ = Fitted[int]()
    n_samples_ = Fitted[int]()
    notes_ = Fitted[tuple[str, ...]]()
    rank_ = Fitted[int]()
    residuals_ = Fitted[Array]()
    scale_ = Fitted[Array | None](may_be_none=True)

    @abstractmethod
    def _plan(self, shape: tuple[int, ...]) -> Plan: ...

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the n × d array X, which is never changed. y is ignored.

        If the fit fails, the estimator stays as it was.
        """
        with draft_of(self) as draft:
            draft._fit(draft._training_rows(X))
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        """Fit the n × d array X, and return its n × k scores. y is ignored."""
        with draft_of(self) as draft:
            rows = draft._training_rows(X)
            draft._fit(rows)
            scores = draft._fitted.training_scores()
            return draft._transform(rows) if scores is None else scores

    def transform(self, X: ArrayLike) -> Array:
        """The m × k scores of the m × d array X, in X's precision."""
        return _gaps.row_by_row(self._transform, self._new_rows(X), self._model)

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The m × d rows that the m × k scores X stand for, in the data's own units."""
        return self._fitted.transform(as_rows(X, estimator=self), self._threads, is_inverse=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file for `pcalab.load`, the `pcalab` command or Rust's `Model::load`."""
        self._fitted.save(path)

    def report(self, X: ArrayLike, labels: ArrayLike | None = None) -> Report:
        """A page on the model and its training rows X, which are coloured by any n labels."""
        rows = self._new_rows(X)
        names, scree = as_labels("labels", labels, rows.shape[0]), self._scree(rows, 0.95, True)
        notes = [str(found) for found in self._diagnose(rows, None)]
        return Report(*self._fitted.report(rows, self._threads, scree, names, notes))

    def diagnose(self, X: ArrayLike, y: ArrayLike | None = None) -> list[Diagnosis]:
        """Signs that classical PCA is the wrong tool for its training rows X, and any n classes y.

        It looks at a sample of up to 10,000 rows. Robust and kernel models get no diagnosis.
        """
        rows = self._new_rows(X)
        return self._diagnose(rows, as_labels("y", y, rows.shape[0]))

    def _diagnose(self, rows: Array, classes: list[str] | None) -> list[Diagnosis]:
        return [Diagnosis(*found) for found in self._fitted.diagnose(rows, self._threads, classes)]

    def _forget(self) -> None:
        """Clears the way for a new fit."""
        for name in list(vars(self)):
            if name.endswith("_") or name in self._state:
                delattr(self, name)

    def _as_rows(self, X: ArrayLike, least_rows: int) -> Array:
        return as_rows(X, least_rows, self, self._takes_sparse)

    def _training_rows(self, X: ArrayLike, least_rows: int = 2) -> Array:
        self._forget()
        rows = self._as_rows(X, least_rows)
        if rows is not X:
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = rows.shape[1]
        return rows

    def _new_rows(self, X: ArrayLike) -> Array:
        self._check_fitted()
        return self._like_training_rows(X)

    def _like_training_rows(self, X: ArrayLike) -> Array:
        model = vars(self).get("_model")
        rows = self._as_rows(X if model is None else _gaps.with_codes_as_nan(X, model), 1)
        if rows is not X or rows.shape[1] != self.n_features_in_ or self._names is not None:
            validate_data(self, X, skip_check_array=True, reset=False)
        return rows

    def _fit(self, rows: Array) -> None:
        self._fit_model(rows, self._names)

    def _library_options(self, plan: Plan) -> _options.Options:
        return _options.Options(
            plan.components,
            _options.flag("standardize", self.standardize),
            _options.whitening(plan.whiten),
            _options.tolerance(self.tol),
            _options.seed(self.random_state),
            self._threads,
            _options.settings(plan.settings),
            plan.in_f64,
            plan.ppca_steps,
            plan.categories,
        )

    def _scree(self, rows: Array, share: float, is_quick: bool) -> Scree:
        plan = self._plan(rows.shape)
        return Scree(rows, plan.backend, self._library_options(plan), share, is_quick)

    def _fit_model(self, rows: Array | Summary, names: list[str] | None) -> None:
        plan = self._plan(rows.shape)
        options = self._library_options(plan)
        self._model, parts = Model.fit(rows, plan.backend, options, names, plan.drop_null)
        if plan.drop_all:
            self._model = cast(Model, NoComponents(self._model))
        if parts:
            self.low_rank_, self.sparse_ = parts
        if shortfall := self._model.shortfall:
            message = f"`{self.backend_}` did not converge: {shortfall}"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _transform(self, rows: Array) -> Array:
        return self._fitted.transform(rows, self._threads, is_inverse=False)

    def _adopt(self, model: Model) -> Self:
        self._model, self.n_features_in_ = model, model.n_features
        if model.feature_names is not None:
            self.feature_names_in_ = np.array(model.feature_names, dtype=object)
        return self

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    @property
    def _fitted(self) -> Model:
        self._check_fitted()
        return self._model

    @property
    def _names(self) -> list[str] | None:
        names = vars(self).get("feature_names_in_")
        return None if names is None else list(names)

    @property
    def _threads(self) -> int:
        return _options.threads(self.n_jobs)

    @property
    def _n_features_out(self) -> int:
        return self._fitted.n_outputs

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = self._takes_sparse
        return tags


class EstimatorWithAxes(Estimator):
    """One whose components are directions among the columns."""

    components_ = Fitted[Array]()
    explained_variance_ratio_ = Fitted[Array]()
    loadings_ = Fitted[Array]()
    mean_ = Fitted[Array]()
    rotated_loadings_ = Fitted[Array]()
    singular_values_ = Fitted[Array]()

    whiten: _options.Whiten

    def fit_limits(self, X: ArrayLike, level: float = 0.99) -> Self:
        """Set the limits for `outliers` from the training rows X. They are saved with the model.

        A normal row stays within each of the two at the chance `level`.
        """
        with draft_of(self) as draft:
            draft._model = draft._fitted.with_limits(draft._new_rows(X), draft._threads, level)
        return self

    def outliers(self, X: ArrayLike) -> Outliers:
        """How far each row of X lies from the model, and whether that is beyond its limits."""
        found = _gaps.row_by_row(self._distances, self._new_rows(X), self._model)
        flagged = found[:, 2] > 0
        if (is_missing := np.isnan(found[:, 0])).any():
            flagged = np.ma.masked_array(flagged, mask=is_missing)
        return Outliers(found[:, 0], found[:, 1], flagged)

    def _distances(self, rows: Array) -> Array:
        found = self._fitted.outliers(rows, self._threads)
        if found is None:
            raise NotFittedError("the model has no limits on outliers; call fit_limits first")
        return found

    @property
    def _fitted(self) -> Model:
        self._check_fitted()
        # A fit on another thread replaces the whole state, so this one cannot overwrite its model.
        state = self.__dict__
        # As in scikit-learn, a change of `whiten` needs no new fit.
        if state["_model"].whitening != (wanted := _options.whitening(self.whiten)):
            state["_model"] = state["_model"].with_whitening(wanted)
        return cast(Model, state["_model"])
