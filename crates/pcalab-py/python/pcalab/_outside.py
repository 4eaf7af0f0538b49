"""Your own solvers, run in this interpreter by the same host that serves those of a file."""

import ctypes
import hashlib
import inspect
import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from . import _core, _options
from ._types import Extra, Solvers


@dataclass(frozen=True)
class Solver:
    """A function or an estimator for `extra`, with what a file of solvers could say of it.

    Parameters
    ----------
    solve : function f(X, k), or estimator
        A robust one returns the low-rank part of X, and a kernel one (scores, variances).
    family : "classical", "robust" or "kernel"
        The problem that it solves, which decides how it is graded.
    settings : dict
        Keywords for the function, or parameters of the estimator. A sweep can vary them.
    operator : bool
        Whether X is to be a centred SciPy LinearOperator, which counts passes and products.
    """

    solve: Any
    family: Literal["classical", "robust", "kernel"] = "classical"
    settings: Mapping[str, object] = field(default_factory=dict)
    operator: bool = False


def outside_solvers(file: str | PathLike[str] | None, extra: Mapping[str, Any] | None) -> Solvers:
    """The solvers of a `file` and the `extra` ones, as the library takes them."""
    return Solvers(file, [_extra(name, solver) for name, solver in (extra or {}).items()])


def _extra(name: str, given: Any) -> Extra:
    solver = given if isinstance(given, Solver) else Solver(given)
    solve = solver.solve
    if not (callable(solve) or hasattr(solve, "fit")):
        raise _options.refusal(f"extra[{name!r}]", solve, "an estimator or a function f(X, k)")
    family = _options.choice("family", solver.family, ("classical", "robust", "kernel"))
    provenance = {
        "command": ["python", getattr(solve, "__qualname__", type(solve).__qualname__)],
        "sources": _checksums(solve),
        "settings": {key: _plain(key, value) for key, value in solver.settings.items()},
        "versions": {},
    }
    host = _host_module().Host(solve, solver.operator)
    return Extra(name, json.dumps([family, provenance]), partial(_run, host))


def _plain(key: str, value: object) -> object:
    """A setting as JSON can hold it."""
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=lambda item: item.tolist()))
    except (AttributeError, ValueError):
        allowed = "a finite number, a text, a bool, None, or a list or dict of those"
        raise _options.refusal(f"settings[{key!r}]", value, allowed) from None


def _checksums(solve: Any) -> dict[str, str]:
    """That of an estimator's parameters, or of a function's code and the plain values bound to it."""
    if hasattr(solve, "get_params") and not isinstance(solve, type):
        text = repr(solve.get_params())
    else:
        bound = [*getattr(solve, "args", ()), *getattr(solve, "keywords", {}).values()]
        function = solve.func if isinstance(solve, partial) else solve
        try:
            text = inspect.getsource(function)
            if inspect.isfunction(function):
                names = inspect.getclosurevars(function)
                bound += [*names.nonlocals.values(), *names.globals.values()]
                bound += function.__defaults__ or ()
        except (OSError, TypeError, ValueError):
            return {}
        text += repr([value for value in bound if isinstance(value, int | float | str)])
    return {"source": hashlib.sha256(text.encode()).hexdigest()}


@cache
def _host_module() -> ModuleType:
    module = ModuleType("pcalab_host")
    exec(_core.PYTHON_HOST, module.__dict__)  # noqa: S102 - the source is pcalab's own
    return module


def _run(host: Any, folder: Path, threads: int, time_limit: float) -> str | None:
    """Have `host` serve a `folder`, and return the reason if it did not finish."""

    finished = threading.Event()

    def serve() -> None:
        with suppress(SystemExit):
            try:
                with threadpool_limits(threads):
                    host.serve(Path(folder))
            finally:
                finished.set()

    thread = threading.Thread(target=serve, daemon=True)
    try:
        thread.start()
        is_late = not finished.wait(min(time_limit, threading.TIMEOUT_MAX))
    finally:
        # A thread cannot be killed. This ends it as soon as it runs Python code again.
        if not finished.is_set():
            identity = ctypes.c_ulong(thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(SystemExit))
    return f"it was stopped at the time limit of {time_limit:.3g} s" if is_late else None
