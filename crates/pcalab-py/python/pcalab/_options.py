"""Checks of parameters, in scikit-learn's spelling, and the options that they turn into."""

import json
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _threads
from ._core import RULES, calibration_notice, cores
from ._threads import MOST_THREADS
from ._types import Components, Options, Steps, WhiteningFields

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None

if _notice := calibration_notice():
    warnings.warn(_notice, stacklevel=2)


@dataclass(frozen=True)
class Whitening:
    """A value for `whiten`.

    Parameters
    ----------
    ridge : float
        Scores are divided by σ + ridge, where σ is their standard deviation.
    cutoff : float
        A component whose σ is at most this share of the first scores zero.
    rotation : None, "zca" or "varimax"
        "zca" turns the scores back onto the d columns. "varimax" turns them so that each column
        loads on few.
    """

    ridge: float = 0.0
    cutoff: float = 0.0
    rotation: Literal["zca", "varimax"] | None = None


Whiten: TypeAlias = bool | Literal["zca", "varimax"] | Whitening


def refusal(name: str, value: object, allowed: str) -> ValueError:
    return ValueError(f"{name} is {value!r}, but must be {allowed}")


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole(name: str, value: Any, least: int, most: int = 65535) -> int:
    if not (is_whole(value) and least <= value <= most):
        raise refusal(name, value, f"a whole number from {least} to {most}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(name, value, "True or False")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise refusal(name, value, "one of " + ", ".join(map(repr, choices)))
    return value


def whitening(value: object) -> WhiteningFields | None:
    if isinstance(value, bool | np.bool_):
        return (0.0, 0.0, None) if value else None
    if isinstance(value, Whitening) and value.rotation in (None, "zca", "varimax"):
        return float(value.ridge), float(value.cutoff), value.rotation
    if isinstance(value, str) and value in ("zca", "varimax"):
        return 0.0, 0.0, value
    raise refusal("whiten", value, "True, False, 'zca', 'varimax' or a pcalab.Whitening")


def components(value: Any, name: str = "n_components") -> Components:
    if value is None:
        return None
    if isinstance(value, str):
        return choice(name, value, ["mle", *RULES]).replace("mle", "minka")
    if is_whole(value) and 1 <= value < 2**63:
        return int(value)
    if isinstance(value, float | np.floating) and 0 < value <= 1:
        return float(value)
    raise refusal(name, value, "a count of 1 or more, a share of variance such as 0.95, or None")


def tolerance(value: Any) -> float | None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) < 1):
        raise refusal("tol", value, "at least 0 and under 1")
    return float(value) if value else None


def steps(row_total: Any, log: object, most_variable: object) -> Steps:
    """The library checks the range of the total."""
    if row_total is not None and (isinstance(row_total, bool) or not isinstance(row_total, Real)):
        raise refusal("row_total", row_total, "a number such as 10000, or None")
    return Steps(
        None if row_total is None else float(row_total),
        flag("log", log),
        None if most_variable is None else whole("most_variable", most_variable, 1, 2**63 - 1),
    )


def is_f32(dtype: DTypeLike | None) -> bool:
    """Whether `dtype` is float32 and not float64. The command's f32 and f64 are taken too."""
    name = np.dtype({"f32": "float32", "f64": "float64"}.get(str(dtype), dtype)).name
    return choice("dtype", name, ("float32", "float64")) == "float32"


def seed(state: RandomState) -> int:
    if isinstance(state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(state.bytes(8), "little")
    return 0 if state is None else whole("random_state", state, 0, 2**64 - 1)


def threads(n_jobs: int | None) -> int:
    """The number of threads, or 0 for one on each core."""
    if n_jobs is None:
        return _threads.default()
    if not is_whole(n_jobs) or n_jobs == 0 or n_jobs > MOST_THREADS:
        raise refusal("n_jobs", n_jobs, f"from 1 to {MOST_THREADS}, -1 for every core, or None")
    if n_jobs < -1:
        return max(1, cores() + 1 + int(n_jobs))
    return max(int(n_jobs), 0)


def settings(values: Mapping[str, object]) -> list[str]:
    """A backend's settings as the command takes them, leaving out those that are None."""

    def text(value: object) -> str:
        # An outside solver's settings are read as JSON, which spells these in its own way.
        is_json = isinstance(value, bool | np.bool_ | list | tuple | dict)
        return json.dumps(value, default=lambda item: item.tolist()) if is_json else str(value)

    return [f"{key}={text(value)}" for key, value in values.items() if value is not None]


def of_a_study(
    k: float | None,
    row_steps: Steps,
    center: bool,
    standardize: bool,
    tol: float | None,
    state: RandomState,
    n_jobs: int | None,
    given: Mapping[str, object] | None,
) -> Options:
    """The options of `compare` and `advise`."""
    if isinstance(k, str):
        raise refusal("k", k, "a number; pcalab.choose gives each rule's")
    return Options(
        components=components(k, "k"),
        center=flag("center", center),
        standardize=flag("standardize", standardize),
        tolerance=tolerance(tol),
        seed=seed(state),
        threads=threads(n_jobs),
        settings=settings(given or {}),
        steps=row_steps,
    )
