"""The judge."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Unpack, overload

from numpy.typing import ArrayLike, DTypeLike

from . import _core, _options
from ._arrays import as_rows
from ._outside import outside_solvers
from ._table import ReadOptions, Table, reading, refuse_options
from ._types import Samples
from ._weights import as_weights


class Comparison(Sequence[dict[str, Any]]):
    """What `compare` found: a row for each backend, with the columns of its results.csv.

    Printed, it is a table with verdicts. In a notebook it has figures too.

    Attributes
    ----------
    recommended : str or None
        The fastest solver that met the tolerance.
    reason : str
        The grounds for that.
    results, components : lists of dicts
        The rows for each backend, and for each component of each backend.
    """

    def __init__(self, found: _core.Comparison) -> None:
        self._found = found
        fields = json.loads(found.json())
        self.recommended: str | None = fields["recommended"]
        self.reason: str = fields["reason"]
        self.results: list[dict[str, Any]] = fields["results"]
        self.components: list[dict[str, Any]] = fields["components"]

    def to_frame(self, table: Literal["results", "components"] = "results") -> Any:
        """Either table as a pandas data frame, with the backend in its first column."""
        import pandas

        rows = getattr(self, _options.choice("table", table, ("results", "components")))
        return pandas.DataFrame([{"backend": row["backend"], **row} for row in rows])

    def save(self, folder: str | PathLike[str]) -> None:
        """Write results.csv, components.csv and report.html, as `pcalab compare --out` does."""
        self._found.save(folder)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.results[index]

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        return self._found.text().rstrip()

    def _repr_html_(self) -> str:
        return self._found.html()


def compare(
    X: ArrayLike | str | PathLike[str] | None = None,
    k: float | None = None,
    *,
    backends: Sequence[str] | None = None,
    extra: Mapping[str, Any] | None = None,
    solvers: str | PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    sample_weight: ArrayLike | None = None,
    row_total: float | None = None,
    log: bool = False,
    most_variable: int | None = None,
    center: bool = True,
    standardize: bool = False,
    tol: float | None = None,
    time_limit: float | None = None,
    budget: float | None = None,
    random_state: _options.RandomState = None,
    n_jobs: int | None = None,
    sample: str = "digits",
    dtype: DTypeLike | None = None,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """Time each way of computing PCA on X, and grade each component against a better reference.

    Parameters
    ----------
    X : array of n × d, a Table, the path of a file, or None
        None means the bundled `sample`: "digits", "iris", "penguins" or "wine".
    k : int, float or None
        The number of components, or a share of variance. None means min(10, n − 1, d).
    backends : list of str or None
        The built-in backends to run; by default all.
    extra : dict or None
        Your own solvers by name, judged by the same rules. An estimator is cloned, given
        n_components=k and fitted. A function is called as f(X, k), with a copy of X that it must
        centre; it returns a fitted estimator, or the k × d components and their k variances.
        Variances divide by n − 1, and the largest comes first. Every run is graded. A function also
        gets tol, seed, threads and its settings, if it takes them. Wrap it in a `Solver` if it is
        robust or a kernel method.
    solvers : path or None
        A TOML file that names outside solvers, as the command's --solvers takes.
    settings : dict or None
        Settings of the backends, such as {"randomized.iterations": 2}.
    time_limit : float or None
        A backend expected to take more seconds for one fit is skipped. By default that is about
        10, and there is no limit on backends that are named. An outside solver is stopped at this
        limit, or by default at its share of the budget.
    budget : float or None
        The seconds to keep to in all, by dropping repeats and then slow backends; by default 60.
    sample_weight : array of n, or None
        The weights of the rows of an array. A file's are named by `weights`.
    row_total, log, most_variable, center, standardize, tol, random_state, n_jobs
        As for `PCA`.
    dtype, **options
        How to read a file or a sample, such as missing="drop". They are those of `pcalab.read`.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> found = compare(k=3, backends=["auto"], extra={"sklearn": PCA(svd_solver="full")})
    >>> [row["status"] for row in found]
    ['ok', 'ok']
    """
    steps = _options.steps(row_total, log, most_variable)
    wanted = _options.of_a_study(k, steps, center, standardize, tol, random_state, n_jobs, settings)
    names = [backends] if isinstance(backends, str) else list(backends or [])
    if backends is not None and not names:
        raise _options.refusal("backends", backends, "at least one name, such as ['auto']")
    outside = outside_solvers(solvers, extra)
    origin: Samples | tuple[str | PathLike[str] | None, str, _core.Reading]
    is_stored = X is None or isinstance(X, str | PathLike)
    if sample_weight is not None and (is_stored or isinstance(X, Table)):
        raise ValueError("sample_weight is for an array; name a file's column with weights=...")
    if X is None or isinstance(X, str | PathLike):
        origin = (X, sample, reading(options, dtype))
    else:
        refuse_options(options, dtype)
        rows = X._rows if isinstance(X, Table) else as_rows(X, 2, sparse=True)
        origin = Samples(rows, as_weights(sample_weight, rows.shape[0]))
    return Comparison(_core.Comparison(origin, wanted, names, outside, time_limit, budget))
