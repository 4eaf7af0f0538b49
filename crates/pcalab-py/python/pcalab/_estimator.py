"""What the estimators share: a model, and the way that rows get to it."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import validate_data

from . import _core, _gaps, _options
from ._arrays import as_labels, as_rows, refuse_operator
from ._core import Model
from ._diagnosis import Diagnosis
from ._draft import draft_of
from ._no_components import NoComponents
from ._operator import as_operator
from ._report import Report
from ._table import Table
from ._types import Array, Components, Options, Rows, Samples, Steps
from ._weights import are_same, as_weights, weights_for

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
    components: Components
    whiten: _options.Whiten = False
    drop_null: bool = False
    in_f64: bool = False
    missing: str | None = None
    ppca_steps: int | None = None
    categories: Sequence[tuple[str, list[str]]] = ()
    drop_all: bool = False


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A transformer whose state is one of the library's models."""

    n_components: Components
    standardize: bool
    tol: float
    random_state: _options.RandomState
    n_jobs: int | None
    # These are the values for an estimator with no such parameters, or one pickled without them.
    center = True
    row_total: float | None = None
    log = False
    most_variable: int | None = None
    _takes_sparse = False
    _takes_operators = False
    # Whether a `Table` is fitted as the command fits its file, or only for its values.
    _fits_files = True
    # What a fit sets, beside the attributes whose names end in an underscore.
    _state: tuple[str, ...] = ("_model",)

    backend_ = Fitted[str]()
    chosen_columns_ = Fitted[NDArray[np.intp] | None](may_be_none=True)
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
            draft._fit(draft._training_samples(X))
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        """Fit the n × d array X, and return its n × k scores. y is ignored."""
        with draft_of(self) as draft:
            return draft._fit_and_score(draft._training_samples(X))

    def transform(self, X: ArrayLike) -> Array:
        """The m × k scores of the m × d array X, in X's precision."""
        self._check_fitted()
        return self._transform(self._like_training_rows(X))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The m × d rows that the m × k scores X stand for, in the data's own units."""
        return self._fitted.inverse_transform(as_rows(X, estimator=self), self._threads)

    def denoise(self, X: ArrayLike) -> Array:
        """The m × d rows X, rebuilt from their own scores.

        Under the RBF kernel each search for a pre-image starts from its own row, so few components
        do far better than in `inverse_transform`.
        """
        return self._fitted.denoise(self._new_rows(X), self._threads)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file for `pcalab.load`, the `pcalab` command or Rust's `Model::load`."""
        self._fitted.save(path)

    def report(
        self, X: ArrayLike, labels: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Report:
        """A page on the model and its training rows X, which are coloured by any n labels.

        Give the weights again if the fit had any.
        """
        samples = self._fitted_samples(X, sample_weight)
        names = as_labels("labels", labels, samples.rows.shape[0])
        plan = self._plan(samples.rows.shape)
        options = self._library_options(plan)
        return Report(*self._fitted.report(samples, plan.backend, options, names))

    def diagnose(
        self, X: ArrayLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> list[Diagnosis]:
        """Signs that classical PCA is the wrong tool for its training rows X, and any n classes y.

        It looks at a sample of up to 10,000 rows. Robust and kernel models get no diagnosis. Give
        the weights again if the fit had any.
        """
        samples = self._fitted_samples(X, sample_weight)
        classes = as_labels("y", y, samples.rows.shape[0])
        found = self._fitted.diagnose(samples, self._threads, classes)
        return [Diagnosis(*fields) for fields in found]

    # From what the user gives to what the library takes.

    def _training_samples(
        self, X: Any, sample_weight: ArrayLike | None = None, least_rows: int = 2
    ) -> Samples:
        """Starts a new fit on X, and notes its columns."""
        self._forget()
        if isinstance(X, Table):
            self._note_columns_of(X)
            weights = weights_for(X, len(X), sample_weight)
            if self._takes_whole(X) and are_same(weights, X.weights):
                return Samples(X._rows, weights)
            if X.categories:
                raise ValueError(
                    "a table with categories is fitted by PCA or MixedPCA, and with no weights but "
                    "those that it was read with"
                )
            self._treatment = X._rows.treatment(weights, self._threads)
            _, _, means, *_ = self._treatment
            if means is not None and any(self._steps):
                raise ValueError(
                    "with row_total, log or most_variable, a table whose gaps are filled with means "
                    "is fitted with no weights but those that it was read with"
                )
            values = X.values if means is None else X._rows.dense(self._threads, means)
            return Samples(self._as_rows(values, least_rows), weights)
        rows = self._training_rows(X, least_rows)
        if isinstance(rows, _core.Operator) and sample_weight is not None:
            raise ValueError("sample_weight needs the rows of X, and a LinearOperator has none")
        return Samples(rows, as_weights(sample_weight, rows.shape[0]))

    def _fitted_samples(self, X: Any, sample_weight: ArrayLike | None) -> Samples:
        """The training rows X again, after the fit."""
        rows = self._new_rows(X)
        return Samples(rows, weights_for(X, rows.shape[0], sample_weight))

    def _forget(self) -> None:
        """Clears the way for a new fit."""
        for name in list(vars(self)):
            if name.endswith("_") or name in (*self._state, "_treatment"):
                delattr(self, name)

    def _note_columns_of(self, table: Table) -> None:
        self.n_features_in_ = table.shape[1]
        if table._header is not None:
            self.feature_names_in_ = np.array(table._header, dtype=object)

    def _takes_whole(self, table: Table) -> bool:
        """Whether the library is given the `table` itself, and not a copy of its values."""
        return self._fits_files

    def _as_rows(self, X: ArrayLike, least_rows: int) -> Rows:
        if self._takes_operators and isinstance(X, LinearOperator):
            return as_operator(X)
        return as_rows(X, least_rows, self, self._takes_sparse)

    def _training_rows(self, X: Any, least_rows: int) -> Rows:
        rows = self._as_rows(X, least_rows)
        if rows is not X:
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = rows.shape[1]
        return rows

    def _new_rows(self, X: ArrayLike) -> Rows:
        """X, for work that needs its cells."""
        self._check_fitted()
        refuse_operator(X)
        return self._like_training_rows(X)

    def _like_training_rows(self, X: ArrayLike) -> Rows:
        """X, which must have the columns of the fit."""
        if isinstance(X, Table):
            return self._like_training_table(X)
        return self._like_training_array(X)

    def _like_training_array(self, X: Any) -> Rows:
        model = vars(self).get("_model")
        cells = X if model is None else _gaps.with_words_as_nan(X, model.missing_codes)
        rows = self._as_rows(cells, 1)
        if rows is not X or rows.shape[1] != self.n_features_in_ or self._names is not None:
            validate_data(self, X, skip_check_array=True, reset=False)
        return rows

    def _like_training_table(self, table: Table) -> Rows:
        if None not in (table._header, self._names) and table._header != self._names:
            raise ValueError(
                "the table's columns or categories are not those of the fit; "
                "read it with pcalab.read(path, like=estimator)"
            )
        model = vars(self).get("_model")
        if model is not None and self._model_takes_rows:
            # A model that fills missing values does so with what it learnt in training.
            if model.filling is not None:
                return table._rows
            if table._rows.fills_by_own_means:
                raise ValueError(
                    "the table's missing values would be filled with its own means, not those of "
                    "the fit; read it with pcalab.read(path, like=estimator, missing='mean')"
                )
        if self._takes_whole(table) and not table._rows.has_means_to_fill:
            return table._rows
        return self._as_rows(table.values, 1)

    @property
    def _model_takes_rows(self) -> bool:
        """Whether the model's columns are those of X."""
        return True

    # Fitting.

    def _fit(self, samples: Samples) -> None:
        self._fit_model(samples, self._names)

    def _fit_and_score(self, samples: Samples) -> Array:
        self._fit(samples)
        scores = self._fitted.training_scores()
        if scores is None:
            scores = self._fitted.transform_training_rows(samples.rows, self._threads)
        return self._transform(samples.rows) if scores is None else scores

    def _library_options(self, plan: Plan) -> Options:
        return Options(
            components=plan.components,
            center=_options.flag("center", self.center),
            standardize=_options.flag("standardize", self.standardize),
            tolerance=_options.tolerance(self.tol),
            seed=_options.seed(self.random_state),
            threads=self._threads,
            settings=_options.settings(plan.settings),
            steps=self._steps,
            whitening=_options.whitening(plan.whiten),
            in_f64=plan.in_f64,
            missing=plan.missing,
            ppca_steps=plan.ppca_steps,
            categories=plan.categories,
        )

    def _fit_model(self, samples: Samples, names: list[str] | None) -> None:
        plan = self._plan(samples.rows.shape)
        options = self._library_options(plan)
        self._model, parts = Model.fit(samples, plan.backend, options, names, plan.drop_null)
        if "_treatment" in vars(self) and self._model_takes_rows:
            self._model = self._model.with_treatment(*self._treatment)
        if plan.drop_all:
            self._model = cast(Model, NoComponents(self._model))
        if parts:
            self.low_rank_, self.sparse_ = parts
        if shortfall := self._model.shortfall:
            warnings.warn(shortfall, ConvergenceWarning, stacklevel=4)

    # The fitted state.

    def _transform(self, rows: Rows) -> Array:
        return self._fitted.transform(rows, self._threads)

    def _adopt(self, model: Model) -> Self:
        self._model = model
        self.n_features_in_ = model.n_inputs
        if model.input_names is not None:
            self.feature_names_in_ = np.array(model.input_names, dtype=object)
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
    def _steps(self) -> Steps:
        return _options.steps(self.row_total, self.log, self.most_variable)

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
        tags.input_tags.positive_only = self.row_total is not None or bool(self.log)
        return tags


class WeightedEstimator(Estimator):
    """One whose fit takes a weight for each row."""

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the n × d array X, which is never changed or copied. y is ignored.

        The n weights are relative. Whole numbers give the axes and the ratios of repeated rows, and
        0 leaves a row out. If the fit fails, the estimator stays as it was.
        """
        with draft_of(self) as draft:
            draft._fit(draft._training_samples(X, sample_weight))
        return self

    def fit_transform(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Fit the n × d array X, with any n weights, and return its scores. y is ignored."""
        with draft_of(self) as draft:
            return draft._fit_and_score(draft._training_samples(X, sample_weight))
