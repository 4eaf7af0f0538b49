"""Factor analysis of mixed data."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Self

import numpy as np

from . import _core, _gaps, _options
from ._arrays import Array, as_labels
from ._estimator import EstimatorWithAxes, Plan


class MixedPCA(EstimatorWithAxes):
    """PCA of a data frame with columns of categories: factor analysis of mixed data.

    Numbers are standardised. Each category becomes a column of zeros and ones, divided by the root
    of its share of the rows. With no numbers, this is multiple correspondence analysis.

    Parameters
    ----------
    n_components : int, float, str or None
        As for `PCA`. None keeps all that can vary.
    categorical : list of str or None
        Columns of numbers that are codes. A column of text, of booleans or of pandas' dtype
        `category` is one of categories anyway. Numbers are numbers, whatever their dtype.
    whiten, tol, random_state, n_jobs
        As for `PCA`.

    Attributes
    ----------
    categories_ : dict
        The levels of each such column.
    coded_names_ : list of str
        The columns of components_ and of inverse_transform: the numbers, and then name=level.

    The other attributes are those of `PCA`.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"size": [1.0, 1.0, 5.0, 5.0], "kind": ["a", "a", "b", "b"]})
    >>> MixedPCA(1).fit(frame).explained_variance_.round(6)
    array([2.])
    """

    def __init__(
        self,
        n_components: _options.Components = None,
        *,
        categorical: Sequence[str] | None = None,
        whiten: _options.Whiten = False,
        tol: float = 0.0,
        random_state: _options.RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.categorical = categorical
        self.whiten = whiten
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    standardize = True

    def _training_rows(self, X: Any, least_rows: int = 2) -> Array:
        self._forget()
        named = [self.categorical] if isinstance(self.categorical, str) else self.categorical
        given = [] if named is None else [str(name) for name in named]
        columns = _columns(X, given)
        chosen = [
            name for name in columns if name in given or not _holds_numbers(name, columns[name])
        ]
        levels = {name: _core.levels(name, _cells(columns[name])) for name in chosen}
        self._remember([name for name in columns if name not in levels], levels)
        self.feature_names_in_ = np.array(list(columns), dtype=object)
        self.n_features_in_ = len(columns)
        return self._like_training_rows(X)

    def _remember(self, numeric: list[str], levels: dict[str, list[str]]) -> None:
        self._numeric, self.categories_ = numeric, levels
        coded = [f"{name}={level}" for name in levels for level in levels[name]]
        self.coded_names_ = numeric + coded

    def _like_training_rows(self, X: Any) -> Array:
        columns = _columns(X, [*self._numeric, *self.categories_])
        model = vars(self).get("_model")
        if model is not None and model.missing_codes:
            for name, column in columns.items():
                columns[name] = column.mask(_gaps.find_gaps(np.asarray(column), model))
        parts = {name: _numbers(name, columns[name])[:, None] for name in self._numeric}
        for name, levels in self.categories_.items():
            parts[name] = _core.indicators(name, levels, _cells(columns[name]))
        if model is None or not _gaps.allows_gaps(model):
            for name, part in parts.items():
                _refuse_gaps(name, part)
        return np.hstack(list(parts.values()))

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        most = max(1, min(shape[0], shape[1] - len(self.categories_)))
        wanted = _options.components(self.n_components) or most
        return Plan("auto", {}, wanted, self.whiten, categories=list(self.categories_.items()))

    def _adopt(self, model: _core.Model) -> Self:
        levels = dict(model.categories)
        numeric = (model.feature_names or [])[: model.n_features - sum(map(len, levels.values()))]
        self._model, self.n_features_in_ = model, len(numeric) + len(levels)
        self._remember(numeric, levels)
        return self

    @property
    def _names(self) -> list[str]:
        return self.coded_names_


def _columns(X: Any, needed: Sequence[str]) -> dict[str, Any]:
    if not hasattr(X, "columns") or not hasattr(X, "items"):
        raise TypeError("X must be a pandas data frame, whose columns have names and types")
    columns = {str(name): cells for name, cells in X.items()}
    if len(columns) < len(X.columns):
        raise ValueError("two columns of X have the same name; rename one")
    for name in needed:
        _options.choice("a column", str(name), columns)
    return columns


def _holds_numbers(name: str, column: Any) -> bool:
    if column.dtype.kind != "O":
        return column.dtype.kind in "fiu"
    # pandas and Arrow each have a dtype that declares categories.
    if column.dtype.name.startswith(("category", "dictionary")):
        return False
    cells = list(column.dropna())
    others = [cell for cell in cells if not _is_number(cell)]
    if others and any(_is_number(cell) and cell % 1 for cell in cells):
        raise ValueError(
            f"{name!r} holds both fractions and {others[0]!r}; put a number in its place, or name "
            "the column in `categorical`"
        )
    return not others


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _numbers(name: str, column: Any) -> Array:
    try:
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name!r} must hold numbers, as it did in the fit: {error}") from None


def _cells(column: Any) -> list[str | None]:
    texts = as_labels("a column", column, len(column)) or []
    return [text or None for text in texts]


def _refuse_gaps(name: str, part: Array) -> None:
    gaps = np.flatnonzero(np.isnan(part[:, 0]))
    if gaps.size:
        raise ValueError(f"{name!r} is missing at position {gaps[0]}; fill or drop that row")
