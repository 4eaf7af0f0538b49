"""Factor analysis of mixed data."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from . import _core, _gaps, _options
from ._arrays import as_labels
from ._axes import EstimatorWithAxes
from ._estimator import Plan, WeightedEstimator
from ._table import Table
from ._types import Array, Components, Rows


class MixedPCA(WeightedEstimator, EstimatorWithAxes):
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
    missing : "mean", "ppca" or None
        How missing values are filled: with their columns' means, which for a category are its
        levels' shares, or by probabilistic PCA. With None they are an error.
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

    standardize = True
    # It is the value for an estimator that was pickled without this parameter.
    missing: Literal["mean", "ppca"] | None = None

    def __init__(
        self,
        n_components: Components = None,
        *,
        categorical: Sequence[str] | None = None,
        missing: Literal["mean", "ppca"] | None = None,
        whiten: _options.Whiten = False,
        tol: float = 0.0,
        random_state: _options.RandomState = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.categorical = categorical
        self.missing = missing
        self.whiten = whiten
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _training_rows(self, X: Any, least_rows: int) -> Rows:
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
        return self._like_training_array(X)

    def _note_columns_of(self, table: Table) -> None:
        self._remember_coded(table.names, table.categories)

    def _adopt(self, model: _core.Model) -> Self:
        self._model = model
        self._remember_coded(model.input_names or [], dict(model.categories))
        return self

    def _remember_coded(self, names: list[str], levels: dict[str, list[str]]) -> None:
        """Notes the columns behind `names`, the last of which stand for the `levels`."""
        indicators = sum(map(len, levels.values()))
        numeric = names[: len(names) - indicators]
        self.n_features_in_ = len(numeric) + len(levels)
        self._remember(numeric, levels)

    def _remember(self, numeric: list[str], levels: dict[str, list[str]]) -> None:
        self._numeric = numeric
        self.categories_ = levels
        coded = [f"{name}={level}" for name in levels for level in levels[name]]
        self.coded_names_ = numeric + coded

    def _like_training_array(self, X: Any) -> Array:
        columns = _columns(X, [*self._numeric, *self.categories_])
        model = vars(self).get("_model")
        if model is not None and model.missing_codes:
            for name, column in columns.items():
                gaps = _gaps.find_gaps(np.asarray(column), model.missing_codes)
                columns[name] = column.mask(gaps)
        numbers = {name: _numbers(name, columns[name]) for name in self._numeric}
        cells = {name: _cells(columns[name]) for name in self.categories_}

        allows_gaps = self.missing is not None if model is None else model.allows_missing_values
        if not allows_gaps:
            _refuse_gaps(
                {name: np.isnan(values) for name, values in numbers.items()}
                | {name: np.array([text is None for text in cells[name]]) for name in cells}
            )

        matrix = np.array(list(numbers.values())).T
        categories = [(name, levels, cells[name]) for name, levels in self.categories_.items()]
        return _core.coded(len(X), matrix if numbers else None, categories)

    def _plan(self, shape: tuple[int, ...]) -> Plan:
        if self.missing is not None:
            _options.choice("missing", self.missing, ("mean", "ppca"))
        wanted = _options.components(self.n_components)
        categories = list(self.categories_.items())
        return Plan("auto", {}, wanted, self.whiten, missing=self.missing, categories=categories)

    @property
    def _names(self) -> list[str]:
        return self.coded_names_


def _columns(X: Any, needed: Sequence[str]) -> dict[str, Any]:
    if not hasattr(X, "columns") or not hasattr(X, "items"):
        raise TypeError("X must be a pandas data frame, whose columns have names and types")
    if len(X) == 0 or len(X.columns) == 0:
        raise ValueError(f"X has the shape {X.shape}, but must not be empty")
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


def _refuse_gaps(gaps: dict[str, NDArray[np.bool_]]) -> None:
    """`gaps` marks those of each column. An empty column comes first, since every row has its gap."""
    for name, is_gap in gaps.items():
        if len(is_gap) > 1 and is_gap.all():
            raise ValueError(f"column {name!r} has no values; fill it in or remove it")
    for name, is_gap in gaps.items():
        if is_gap.any():
            raise ValueError(
                f"{name!r} is missing at position {is_gap.argmax()}; fill or drop that row, or fit "
                "with missing='mean' or 'ppca'"
            )
