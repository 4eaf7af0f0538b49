"""Calls a Python function or estimator on the request in a run's folder, and leaves its answer there.

As a script, it loads one solver and serves each folder that is named on its standard input. It
needs only NumPy, and SciPy for sparse data or an operator.
"""

import copy
import ctypes
import functools
import gc
import importlib
import importlib.util
import inspect
import json
import os
import platform
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Fields = dict[str, Any]

KERNEL_KEYS = ("kernel", "gamma", "degree", "coef0")
COSTS = ("seconds", "passes", "products")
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
            account = {"error": f"{type(error).__name__}: {error}"}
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
        start = time.perf_counter()
        found = call()
        account["seconds"] = time.perf_counter() - start
        if before is not None:
            account["peak_bytes"] = max(resident_bytes("VmHWM") - before, 0)

        fields = named_parts(found, request["family"], X)
        for name in PARTS[request["family"]]:
            np.save(folder / f"{name}.npy", real_array(fields, name))
        account |= {name: float(fields[name]) for name in COSTS if name in fields}
        return account | {"kernel": fields.get("kernel", {})}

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
    if family == "robust":
        if hasattr(found, "low_rank_"):
            return {"low_rank": found.low_rank_}
        if hasattr(found, "inverse_transform"):
            return {"low_rank": found.inverse_transform(found.transform(X))}
        return {"low_rank": found[0] if isinstance(found, tuple) else found}
    if family == "kernel" and hasattr(found, "transform"):
        scores = np.asarray(found.transform(X), dtype=float)
        used = {key: getattr(found, key, None) for key in KERNEL_KEYS}
        kernel = {key: np.asarray(used[key]).item() for key in used if used[key] is not None}
        return {"scores": scores, "variances": scores.var(axis=0, ddof=1), "kernel": kernel}
    if hasattr(found, "components_") and hasattr(found, "explained_variance_"):
        return {"components": found.components_, "variances": found.explained_variance_}
    pair = sorted(found, key=np.ndim, reverse=True) if isinstance(found, tuple) else []
    if [np.ndim(part) for part in pair] != [2, 1]:
        raise TypeError(
            f"expected the pair ({', '.join(PARTS[family])}) or a fitted estimator, "
            f"and not {type(found).__name__}"
        )
    return dict(zip(PARTS[family], pair, strict=True))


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
        is_package = "." not in name and name[0] != "_" and name not in sys.stdlib_module_names
        if is_package and isinstance(version, str):
            found[name] = str(version)
    return found


def finish(folder: Path, account: Fields) -> None:
    """Write the account. It appears all at once, since that is the sign that the run is over."""
    draft = folder / "result.draft"
    draft.write_text(json.dumps(account | {"versions": versions()}))
    draft.rename(folder / "result.json")


def load_solver(target: str) -> Any:
    """What `FILE.py:NAME` or `MODULE:NAME` names."""
    place, name = target.rsplit(":", 1)
    if not place.endswith(".py"):
        sys.path.append(os.getcwd())
        return getattr(importlib.import_module(place), name)
    path = Path(place)
    if not path.is_file():
        raise FileNotFoundError(f"there is no {place}; paths start from the file of solvers")
    sys.path.insert(0, str(path.absolute().parent))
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
            host = host or Host(load_solver(target), operator="operator" in wishes)
        except Exception as error:  # noqa: BLE001 - an import may raise anything
            finish(folder, {"error": f"it cannot be loaded: {type(error).__name__}: {error}"})
        else:
            host.serve(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
