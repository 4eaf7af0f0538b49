"""The plain records and aliases that pass between this package and its compiled half."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating[Any]]
Components: TypeAlias = int | float | str | None
# A ridge, a cut-off, and the name of any rotation.
WhiteningFields: TypeAlias = tuple[float, float, Any]


class Rows(Protocol):
    """An array of floats, or the library's own sparse matrix, table, operator or summary."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class Samples(NamedTuple):
    """Rows, and perhaps a float64 weight for each."""

    rows: Rows
    weights: Array | None = None


class Steps(NamedTuple):
    """What is done to each row before all else."""

    row_total: float | None = None
    log: bool = False
    most_variable: int | None = None


class Options(NamedTuple):
    """What the library is asked for."""

    components: Components
    center: bool
    standardize: bool
    tolerance: float | None
    seed: int
    threads: int
    settings: Sequence[str]
    steps: Steps
    whitening: WhiteningFields | None = None
    in_f64: bool = False
    missing: str | None = None
    ppca_steps: int | None = None
    categories: Sequence[tuple[str, list[str]]] = ()


class Sweeping(NamedTuple):
    """How a sweep is to be run. `pcalab.sweep` explains each."""

    out: str | PathLike[str] | None
    shard: str | None
    data: str | PathLike[str] | None
    fresh: bool
    threads: int


# A file's codes for a missing value, whether it drops such rows, the means that fill them, the
# place of its weights, and what was stated of its layout.
Treatment: TypeAlias = tuple[list[str], bool, list[float] | None, int | None, dict[str, list[str]]]


class Extra(NamedTuple):
    """A solver in this interpreter. `about` is its family and its provenance, as JSON."""

    name: str
    about: str
    run: Callable[[Path, int, float], str | None]


class Solvers(NamedTuple):
    """A file of outside solvers, and any extra ones."""

    file: str | PathLike[str] | None
    extra: list[Extra]
