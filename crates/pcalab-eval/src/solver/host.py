"""Calls a Python function or estimator on the request in a run's folder, and leaves its answer there.

As a script, it loads one solver and serves each folder that is named on its standard input. It
needs Python 3.9 and NumPy, and SciPy for sparse data or an operator.
"""

from __future__ import annotations

import copy
import ctypes
import functools
import gc
import hashlib
import importlib
import importlib.util
import inspect
import json
import os
import platform
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Fields = dict[str, Any]

KERNEL_KEYS = ("kernel", "gamma", "degree", "coef0")
COSTS = ("seconds", "passes", "products", "peak_bytes")
STANDARD_MODULES = getattr(sys, "stdlib_module_names", ())
#: The arrays that each family gives.
PARTS = {
    "classical": ("components", "variances"),
    "kernel": ("scores", "variances"),
    "robust": ("low_rank",),
}


class Host:
    """Serves one solver. With `operator`, it gets a centred operator that counts its products."""

    def __init__(self, solver: Any, operator: bool = False) -> None:
        self.solver = solver
        self.operator = operator
        self.last_request: object = None
        self.sparse: tuple[Path, Any] | None = None

    def serve(self, folder: Path) -> None:
        """Answer the request in `folder`. An exception is part of the account."""
        try:
            account = self.answer(folder)
        except NotImplementedError as refusal:
            account = {"skipped": str(refusal) or "it does not take this problem"}
        except Exception as error:  # noqa: BLE001 - a solver may raise anything
            account = {"error": explained(error)}
        finish(folder, account)

    def answer(self, folder: Path) -> Fields:
        request = json.loads((folder / "request.json").read_text(encoding="utf-8"))
        X = self.load(folder, request["dtype"])
        account: Fields = {}
        given = counting_operator(X, account) if self.operator else X
        is_estimator = hasattr(self.solver, "fit")
        call = (estimator_call if is_estimator else function_call)(self.solver, given, request)

        # Measuring memory empties the allocator's store, which slows a run. So only the first does.
        is_first = self.last_request != (folder.parent, request)
        self.last_request = (folder.parent, request)
        before = reset_peak() if is_first else None
        (folder / "started").touch()
        process = os.getpid()
        start = time.perf_counter()
        found = call()
        account["seconds"] = time.perf_counter() - start
        if os.getpid() != process:
            os._exit(0)  # A fork that returns here must not serve requests too.
        if before is not None:
            account["peak_bytes"] = max(resident_bytes("VmHWM") - before, 0)

        fields = named_parts(found, request["family"], X)
        for name in ("skipped", "error"):
            if fields.get(name) is not None:
                return {name: str(fields[name])}
        for name in PARTS[request["family"]]:
            np.save(folder / f"{name}.npy", real_array(fields, name))
        account |= {name: float(fields[name]) for name in COSTS if fields.get(name) is not None}
        own = {str(name): str(version) for name, version in fields.get("versions", {}).items()}
        kernel = {key: np.asarray(value).item() for key, value in fields.get("kernel", {}).items()}
        return account | {"versions": own, "kernel": kernel}

    def load(self, folder: Path, dtype: str) -> Any:
        """A copy of the data that the solver may overwrite."""
        if (folder / "data.npy").exists():
            return np.load(folder / "data.npy")
        # The runs of one problem share a parent folder, and text is slow to read.
        if self.sparse is None or self.sparse[0] != folder.parent:
            from scipy.io import mmread
            from scipy.sparse import csr_matrix

            kind = np.float32 if dtype == "f32" else np.float64
            self.sparse = folder.parent, csr_matrix(mmread(folder / "data.mtx"), dtype=kind)
        return self.sparse[1].copy()


def function_call(solve: Any, X: Any, request: Fields) -> Callable[[], Any]:
    """`solve` with X, k, and whatever else of the request it takes."""
    parameters = inspect.signature(solve).parameters
    takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
    settings = request["settings"]
    offered = {key: request[key] for key in ("tol", "seed", "threads")}
    offered = {key: offered[key] for key in offered.keys() - getattr(solve, "keywords", {}).keys()}
    kernel = {key: request[key] for key in KERNEL_KEYS if key in request}
    offered |= settings | kernel
    keywords = {key: value for key, value in offered.items() if takes_any or key in parameters}
    if "settings" in parameters and parameters["settings"].kind != inspect.Parameter.VAR_KEYWORD:
        keywords["settings"] = settings
    elif unused := settings.keys() - keywords.keys() - kernel.keys():
        raise TypeError(f"the function has no parameter for the setting `{min(unused)}`")
    return functools.partial(solve, X, request["k"], **keywords)


def estimator_call(model: Any, X: Any, request: Fields) -> Callable[[], Any]:
    """The fit of a new estimator. Its `tol` is left alone, since each means something else by it."""
    settings = dict(request["settings"])
    if isinstance(model, type):
        estimator = model()
        settings |= {key: request[key] for key in KERNEL_KEYS if key in request}
    else:
        estimator = getattr(model, "__sklearn_clone__", lambda: copy.deepcopy(model))()
    if settings.get("kernel") == "polynomial":
        settings["kernel"] = "poly"
    if hasattr(estimator, "n_components"):
        estimator.n_components = request["k"]
    for name, value in (("random_state", request["seed"] % 2**32), ("gamma", request.get("gamma"))):
        if value is not None and getattr(estimator, name, False) is None:
            setattr(estimator, name, value)
    for name, value in settings.items():
        if not hasattr(estimator, name):
            raise TypeError(f"the estimator has no parameter `{name}`")
        setattr(estimator, name, value)

    def fit() -> Any:
        estimator.fit(X)
        return estimator

    return fit


def named_parts(found: Any, family: str, X: Any) -> Mapping[str, Any]:
    """The arrays in what a solver returned, by name."""
    if isinstance(found, Mapping):
        return found
    is_pair = isinstance(found, (tuple, list)) and len(found) == 2
    if family == "robust":
        if hasattr(found, "low_rank_"):
            return {"low_rank": found.low_rank_}
        if hasattr(found, "inverse_transform"):
            return {"low_rank": found.inverse_transform(found.transform(X))}
        return {"low_rank": found[0] if is_pair else found}
    if family == "kernel" and hasattr(found, "transform"):
        scores = np.asarray(found.transform(X), dtype=float)
        used = {key: getattr(found, key, None) for key in KERNEL_KEYS}
        kernel = {key: value for key, value in used.items() if value is not None}
        return {"scores": scores, "variances": scores.var(axis=0, ddof=1), "kernel": kernel}
    if hasattr(found, "components_") and hasattr(found, "explained_variance_"):
        return {"components": found.components_, "variances": found.explained_variance_}
    if hasattr(found, "fit"):
        raise TypeError(
            "the estimator has no components_ and explained_variance_; "
            "if it is a kernel or a robust method, give its `family`"
        )
    pair = sorted(found, key=np.ndim, reverse=True) if is_pair else []
    first, second = PARTS[family]
    if [np.ndim(part) for part in pair] != [2, 1]:
        raise TypeError(
            f"expected the pair ({first}, {second}) or a fitted estimator, "
            f"and not {type(found).__name__}"
        )
    return {first: pair[0], second: pair[1]}


def real_array(fields: Mapping[str, Any], name: str) -> Any:
    if name not in fields:
        raise TypeError(f"its answer has no `{name}`")
    array = np.asarray(fields[name])
    if array.dtype.kind not in "fiu" or array.ndim == 0 or array.size == 0:
        raise TypeError(f"its {name} must be an array of real numbers")
    return array.astype(np.float64)


def counting_operator(X: Any, counts: Fields) -> Any:
    """The centred X. Each call adds a pass to `counts`, and each vector in it a product."""
    from scipy.sparse.linalg import LinearOperator

    means = np.asarray(X.astype(np.float64).mean(axis=0)).reshape(1, -1)
    if isinstance(X, np.ndarray):
        X, means = (X - means).astype(X.dtype), np.zeros_like(means)
    means = means.astype(X.dtype)
    counts.update(passes=0, products=0)

    def counted(vectors: Any) -> Any:
        block = np.asarray(vectors).reshape(len(vectors), -1)
        counts["passes"] += 1
        counts["products"] += block.shape[1]
        return block

    def times(vectors: Any) -> Any:
        block = counted(vectors)
        return X @ block - means @ block

    def transposed_times(vectors: Any) -> Any:
        block = counted(vectors)
        return X.T @ block - means.T * block.sum(axis=0)

    return LinearOperator(X.shape, times, transposed_times, times, X.dtype, transposed_times)


def resident_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def reset_peak() -> int | None:
    """Start the peak of resident memory afresh from what is held now. Only Linux allows it."""
    if sys.platform != "linux":
        return None
    gc.collect()
    # Memory that was freed and is still resident would hide what the solver takes.
    library = ctypes.CDLL(None)
    if hasattr(library, "malloc_trim"):
        library.malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return resident_bytes("VmRSS")


def versions() -> dict[str, str]:
    """Those of Python and of the packages that have been imported."""
    found = {"python": platform.python_version()}
    for name, module in list(sys.modules.items()):
        version = getattr(module, "__dict__", {}).get("__version__")
        is_package = "." not in name and name[0] != "_" and name not in STANDARD_MODULES
        if is_package and isinstance(version, str):
            found[name] = str(version)
    return found


def sources(solver: Any) -> dict[str, str]:
    """The SHA-256 of the solver's module, and of each other that is not part of the installation."""
    installed = [sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib")]
    found = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if name == "__main__" or not isinstance(file, str) or not os.path.isfile(file):
            continue
        path = Path(file).absolute()
        is_installed = any(map(path.is_relative_to, installed)) or any(
            part.endswith("-packages") for part in path.parts
        )
        if not is_installed or name == getattr(solver, "__module__", None):
            is_near = path.is_relative_to(Path.cwd())
            key = path.relative_to(Path.cwd()).as_posix() if is_near else name
            found[key] = hashlib.sha256(path.read_bytes()).hexdigest()
    return found


def explained(error: Exception) -> str:
    """An exception, with the place that raised it unless that is here."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    is_own = last.filename == explained.__code__.co_filename or last.filename.startswith("<")
    place = "" if is_own else f" ({Path(last.filename).name}, line {last.lineno})"
    return f"{type(error).__name__}: {error}{place}"


def finish(folder: Path, account: Fields) -> None:
    """Write the account. It appears all at once, since that is the sign that the run is over."""
    draft = folder / "result.draft"
    draft.write_text(json.dumps(account | {"versions": versions() | account.get("versions", {})}))
    draft.rename(folder / "result.json")


def load_solver(target: str, installed_first: bool) -> Any:
    """What `FILE.py:NAME` or `MODULE:NAME` names."""
    place, name = target.rsplit(":", 1)
    if not place.endswith(".py"):
        sys.path.append(os.getcwd())
        return getattr(importlib.import_module(place), name)
    path = Path(place)
    if not path.is_file():
        raise FileNotFoundError(f"there is no {place}; paths start from the file of solvers")
    sys.path.insert(len(sys.path) if installed_first else 0, str(path.absolute().parent))
    spec = importlib.util.spec_from_file_location(path.stem, path.absolute())
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return getattr(module, name)


def main(target: str, *wishes: str) -> None:
    # A solver that reads its input must not take the next request.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    del sys.argv[1:]
    host = None
    for line in requests:
        folder = Path(json.loads(line))
        try:
            if host is None:
                solver = load_solver(target, "installed-first" in wishes)
                host = Host(solver, "operator" in wishes)
        except Exception as error:  # noqa: BLE001 - an import may raise anything
            finish(folder, {"error": f"it cannot be loaded: {explained(error)}"})
            continue
        if (folder / "request.json").exists():
            host.serve(folder)
        else:
            finish(folder, {"sources": sources(host.solver)})


if __name__ == "__main__":
    main(*sys.argv[1:])
