"""Sweeps: a grid of data, solvers and settings, measured into one table."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

from . import _core, _options
from ._outside import outside_solvers
from ._types import Sweeping

FilePath: TypeAlias = str | PathLike[str]
Format: TypeAlias = Literal["svg", "png", "pdf"]

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
# These are names, even where they look like numbers.
_TEXT_COLUMNS = re.compile(r"data|file|backend|data_sha256|read\..*")


class _Scratch:
    """A temporary folder, which lasts for as long as anything refers to this."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="pcalab-")
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Sweep(Sequence[dict[str, Any]]):
    """What `sweep` measured: the rows of its results.csv, each a dict. An empty cell is None.

    Printed, it is a summary for each backend. It can stand for its folder wherever a path is wanted.

    Attributes
    ----------
    rows : list of dicts
    folder : Path
        It has results.csv and manifest.json.
    files : list of Path
        The figures, the tables and the page in it.
    notes : list of str
        Such as what differs from the manifest of a rerun, or which trials a merge lacks.
    """

    def __init__(self, drawn: dict[str, Any], scratch: _Scratch | None = None) -> None:
        self.rows = _typed([dict(cells) for cells in drawn["rows"]])
        self.folder = Path(drawn["folder"])
        self.files = [Path(file) for file in drawn["files"]]
        self.notes: list[str] = drawn["notes"]
        self._summary: str = drawn["summary"]
        self._scratch = scratch

    def to_frame(self) -> Any:
        """The rows as a pandas data frame."""
        import pandas

        return pandas.DataFrame(self.rows)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.rows)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return "\n".join([self._summary.rstrip(), *(f"note: {note}" for note in self.notes)])


def sweep(
    spec: FilePath | Mapping[str, Any],
    *,
    solvers: FilePath | None = None,
    extra: Mapping[str, Any] | None = None,
    out: FilePath | None = None,
    fresh: bool = False,
    shard: str | tuple[int, int] | None = None,
    data: FilePath | None = None,
    format: Format = "svg",
    n_jobs: int | None = None,
) -> Sweep:
    """Measure every combination of a spec's data, backends and settings, as `pcalab sweep` does.

    After Ctrl-C, the same call carries on from the trials that were finished.

    Parameters
    ----------
    spec : path or dict
        A spec's file, the manifest.json of a sweep to run again, or a dict of a spec's keys. The
        paths of a dict's data files start from the current folder.
    solvers : path or None
        A TOML file that names outside solvers.
    extra : dict or None
        Your own solvers by name, as in `compare`. The spec lists them among its `backends`.
    out : path or None
        The folder for the results. By default it is named after the spec's file. For a dict it
        is a temporary one, which lasts as long as the result.
    fresh : bool
        Whether to replace the results in the folder, and not carry on from them.
    shard : "2/4", (2, 4) or None
        The share of the problems to run. `merge` joins the shards.
    data : path or None
        The folder that the paths of data files start from, if it is not the usual one.
    format : "svg", "png" or "pdf"
        That of the figures.
    n_jobs : int or None
        The threads of a trial for which the spec gives none.

    Examples
    --------
    >>> data = {"generator": "spectrum", "shape": "100x5", "condition": [10, 1e7]}
    >>> found = sweep({"backends": "covariance", "k": "all", "data": data})
    >>> [(row["condition"], row["status"]) for row in found]
    [(10.0, 'ok'), (10000000.0, 'inaccurate')]
    """
    given = given_spec(spec)
    outside = outside_solvers(solvers, extra)
    if isinstance(shard, tuple | list):
        shard = "/".join(map(str, shard))
    scratch = None
    if out is None and isinstance(spec, Mapping):
        scratch = _Scratch()
        out = scratch.path
    how = Sweeping(
        out=out,
        shard=None if shard is None else str(shard),
        data=data,
        fresh=_options.flag("fresh", fresh),
        threads=_options.threads(n_jobs),
    )
    return Sweep(_core.sweep(given, outside, how, format), scratch)


def merge(folders: Iterable[FilePath], out: FilePath, *, format: Format = "svg") -> Sweep:
    """Join the results of a sweep's shards into the folder `out`, as `pcalab merge` does.

    The result's `notes` tell of missing and repeated trials, and of different machines.
    """
    if isinstance(folders, str | PathLike):
        raise _options.refusal("folders", type(folders), "a list of the sweeps' folders")
    return Sweep(_core.merge(list(folders), out, format))


def given_spec(spec: object) -> FilePath | tuple[str]:
    """The path of a spec, or the text of one that is a dict, alone in a tuple."""
    if isinstance(spec, Mapping):
        return (_core.spec_text(dict(spec)),)
    if not isinstance(spec, str | PathLike):
        raise _options.refusal("spec", type(spec), "the path of a file, or a dict")
    return spec


def _typed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The `rows` of text, with each column in the one type that suits all its cells."""
    for column in rows[0]:
        cells = {row[column] for row in rows} - {""}
        values = {cell: cell for cell in cells}
        if not _TEXT_COLUMNS.fullmatch(column):
            values |= _values(cells)
        for row in rows:
            row[column] = values.get(row[column])
    return rows


def _values(cells: set[str]) -> dict[str, Any]:
    """What each of `cells` stands for, if all are truth values or all are numbers."""
    if cells <= {"true", "false"}:
        return {cell: cell == "true" for cell in cells}
    if not all(_NUMBER.fullmatch(cell) for cell in cells):
        return {}
    kind = int if all(cell.lstrip("-").isdigit() for cell in cells) else float
    return {cell: kind(cell) for cell in cells}
