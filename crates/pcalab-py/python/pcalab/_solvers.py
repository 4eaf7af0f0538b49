"""From scikit-learn's or pcalab's name for a classical solver to a backend and its settings."""

from typing import NamedTuple

from . import _options
from ._core import CLASSICAL_BACKENDS

_SCIKIT_LEARN_SOLVERS = {
    "full": "svd",
    "covariance_eigh": "covariance",
    "arpack": "krylov",
    "randomized": "randomized",
}
_DECLARED_SETTINGS = dict(CLASSICAL_BACKENDS)
_BACKENDS = _SCIKIT_LEARN_SOLVERS | {name: name for name in _DECLARED_SETTINGS}


class Solver(NamedTuple):
    """A backend, its settings, and whether it must compute in float64 whatever the data is."""

    backend: str
    settings: dict[str, object]
    in_f64: bool


def solver(parameter: str, name: str, iterations: int | None, oversampling: int) -> Solver:
    """The solver of this `name`, which was given for `parameter`."""
    backend = _BACKENDS[_options.choice(parameter, name, _BACKENDS)]
    settings: dict[str, object] = {"iterations": iterations, "oversampling": oversampling}
    # Together they describe a randomised range finder. Alone, each means something else.
    if not settings.keys() <= set(_DECLARED_SETTINGS[backend]):
        settings = {}
    return Solver(backend, settings, in_f64=name in _SCIKIT_LEARN_SOLVERS)
