"""Outside solvers written in Python, in this interpreter and in one of their own."""

import os
import re
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pcalab
import pytest
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn import decomposition

MANUAL = Path(__file__).parents[3] / "docs/solvers.md"


def by_svd(X, k):
    X = X.toarray() if sparse.issparse(X) else X
    _, values, axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return axes[:k], values[:k] ** 2 / (len(X) - 1)


def outside_rows(X, k, extra=None, **options):
    found = pcalab.compare(X, k, backends=["auto"], extra=extra, **options)
    return {row["backend"]: row for row in found if row["outside"]}


def solver_file(folder, source, names):
    (folder / "mine.py").write_text(source)
    table = "[{0}]\npython = 'mine.py:{0}'\ninterpreter = '{1}'\n"
    (folder / "solvers.toml").write_text("".join(table.format(n, sys.executable) for n in names))
    return folder / "solvers.toml"


def test_the_solver_in_the_manual_is_right_with_enough_iterations(X, tmp_path):
    source = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    solvers = solver_file(tmp_path, source, ["solve"])
    for iterations, status in [(1, "inaccurate"), (200, "ok")]:
        rows = outside_rows(X, 3, solvers=solvers, settings={"solve.iterations": iterations})
        assert rows["solve"]["status"] == status
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.py", "solvers.toml"]


def test_a_solver_in_its_own_process_may_crash_hang_or_read_its_input(X, tmp_path):
    source = """
import os, time
import numpy as np
def crashes(X, k): os.abort()
def hangs(X, k): time.sleep(600)
def asks(X, k): input()
def exits(X, k): raise SystemExit("bye")
def declines(X, k): raise NotImplementedError("only sparse data")
def hoards(X, k): return np.eye(k, X.shape[1]) * np.ones(10**7)[0], np.ones(k)
"""
    names = ["crashes", "hangs", "asks", "exits", "absent", "declines", "hoards"]
    rows = outside_rows(X, 3, solvers=solver_file(tmp_path, source, names), time_limit=2)
    assert [row["status"] for row in rows.values()] == ["failed"] * 5 + ["skipped", "inaccurate"]
    causes = ["SIGABRT", "time limit", "EOFError", "bye", "cannot be loaded", "only sparse data"]
    assert all(cause in rows[name]["reason"] for name, cause in zip(names, causes, strict=False))
    if sys.platform == "linux":
        assert 7e7 < rows["hoards"]["peak_bytes"] < 9e7


def test_a_function_gets_only_what_it_takes(X):
    seen = {}

    def curious(X, k, tol, seed, threads, steps, settings):
        seen.update(tol=tol, seed=seed, threads=threads, steps=steps, settings=settings)
        return by_svd(X, k)

    def endless(X, k):
        while True:
            time.sleep(0.01)

    extra = {
        name: pcalab.Solver(f, settings={"steps": 2}) for name, f in [("a", curious), ("b", by_svd)]
    }
    options = {"tol": 1e-5, "random_state": 4, "n_jobs": 1, "time_limit": 2}
    options["settings"] = {"a.exact": False}
    rows = outside_rows(X, 3, extra | {"endless": endless}, **options)
    assert seen.pop("settings") == {"steps": 2, "exact": False}
    assert seen == {"tol": 1e-5, "seed": 4, "threads": 1, "steps": 2}
    assert "no parameter for the setting `steps`" in rows["b"]["reason"]
    assert "time limit" in rows["endless"]["reason"]


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sparse_data_stays_sparse_and_an_operator_counts(standardize, dtype):
    X = sparse.random(150, 40, 0.1, "csr", dtype, np.random.default_rng(0))

    def wants_sparse(X, k):
        assert sparse.issparse(X) and X.dtype == dtype
        return by_svd(X.astype(float), k)

    def by_products(X, k):
        X.T @ np.ones(150)
        return by_svd(X @ np.eye(40), k)

    def by_arpack(X, k):
        _, values, axes = svds(X, k, random_state=0)
        return axes[::-1], values[::-1] ** 2 / 149

    extra = {f.__name__: pcalab.Solver(f, operator=True) for f in (by_products, by_arpack)}
    rows = outside_rows(X, 3, extra | {"sparse": wants_sparse}, standardize=standardize)
    assert [row["status"] for row in rows.values()] == ["ok"] * 3
    assert (rows["by_products"]["passes"], rows["by_products"]["products"]) == (2, 41)


@pytest.mark.parametrize("standardize", [False, True])
def test_a_robust_solver_gets_the_measures_of_its_family(standardize):
    random = np.random.default_rng(0)
    clean = random.normal(size=(100, 2)) @ random.normal(size=(2, 40))
    X = clean.copy()
    X.flat[random.choice(X.size, 80, replace=False)] += 30

    def oracle(given, k):
        return (clean - X.mean(axis=0)) / X.std(axis=0, ddof=1) if standardize else clean

    solvers = {"oracle": oracle, "noise": lambda X, k: 100 * random.normal(size=X.shape)}
    extra = {name: pcalab.Solver(f, family="robust") for name, f in solvers.items()}
    rows = outside_rows(X, 2, extra, standardize=standardize)
    assert [row["status"] for row in rows.values()] == ["ok", "inaccurate"]
    assert (rows["oracle"]["low_rank"], rows["oracle"]["corrupt_share"]) == (2, 0.02)


def test_a_kernel_solver_is_graded_by_its_kernel(X):
    def given(X, k, gamma):
        scores = decomposition.KernelPCA(k, kernel="rbf", gamma=gamma).fit_transform(X)
        return scores, scores.var(axis=0, ddof=1)

    solvers = {
        "given": given,
        "own": decomposition.KernelPCA(kernel="poly", degree=2, gamma=0.01),
        "other width": lambda X, k, gamma: given(X, k, 2 * gamma),
    }
    rows = outside_rows(X, 3, {name: pcalab.Solver(f, "kernel") for name, f in solvers.items()})
    assert [row["status"] for row in rows.values()] == ["ok", "ok", "inaccurate"]
    assert "polynomial kernel" in rows["own"]["reason"]


def test_what_a_solver_says_of_itself_is_heeded(X):
    def answering(**more):
        return lambda X, k: dict(
            zip(["components", "variances"], by_svd(X, k), strict=True), **more
        )

    extra = {
        "counts": answering(passes=None, products=np.int64(7)),
        "a list": lambda X, k: list(by_svd(X, k)),
        "a class": decomposition.PCA,
        "gives up": answering(error="no convergence"),
        "raises": lambda X, k: {}["u"],
        "no family": decomposition.KernelPCA(),
        "the data": pcalab.Solver(lambda X, k: X, "robust"),
    }
    rows = outside_rows(X, 3, extra)
    assert [row["status"] for row in rows.values()] == ["ok"] * 3 + ["failed"] * 3 + ["inaccurate"]
    assert (rows["counts"]["passes"], rows["counts"]["products"]) == (None, 7)
    assert "test_solvers.py, line" in rows["raises"]["reason"]
    assert "`family`" in rows["no family"]["reason"]


def test_a_sweep_is_not_carried_on_once_a_helper_or_a_bound_value_has_changed(tmp_path):
    spec = {"backends": "solve", "k": 2, "repeats": 1, "data": [{"sample": "iris"}]}
    solvers = solver_file(tmp_path, "from helper import solve", ["solve"])
    (tmp_path / "helper.py").write_text("def solve(X, k): pass")
    for _ in range(2):
        pcalab.sweep(spec, solvers=solvers, out=tmp_path / "file")
    (tmp_path / "helper.py").write_text("def solve(X, k): return 1")
    with pytest.raises(ValueError, match="`solve` has changed"):
        pcalab.sweep(spec, solvers=solvers, out=tmp_path / "file")

    def with_spare(spare):
        return {"solve": lambda X, k: by_svd(X, k + spare)}

    for _ in range(2):
        pcalab.sweep(spec, extra=with_spare(0), out=tmp_path / "extra")
    with pytest.raises(ValueError, match="`solve` has changed"):
        pcalab.sweep(spec, extra=with_spare(1), out=tmp_path / "extra")


def test_ctrl_c_stops_a_solver_in_this_interpreter(X):
    stopped = threading.Event()

    def endless(X, k):
        try:
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                time.sleep(0.01)
        finally:
            stopped.set()

    with pytest.raises(KeyboardInterrupt):
        outside_rows(X, 3, {"endless": endless})
    assert stopped.wait(30)
