"""Outside solvers written in Python, in this interpreter and in one of their own."""

import re
import sys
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
