"""What the estimators do beyond scikit-learn's: inputs, errors, files and robustness."""

import doctest
import importlib
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, IncrementalPCA, KernelPCA, RobustPCA
from sklearn.datasets import load_breast_cancer
from sklearn.exceptions import ConvergenceWarning, NotFittedError

HERE = Path(__file__).parent


def command(*arguments, check=False, cwd=None):
    program = Path(sys.executable).with_name("pcalab")
    return subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, check=check, cwd=cwd
    )


def unaligned(X):
    table = np.zeros(X.shape, dtype=[("flag", "u1"), ("value", "f8")])
    table["value"] = X
    return table["value"]


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
        lambda X: np.broadcast_to(X, X.shape),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.int16),
        lambda X: X.tolist(),
        lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "float32"}),
        np.ma.masked_array,
        unaligned,
    ],
)
def test_every_form_of_the_same_numbers_gives_the_same_model(X, form):
    X = np.round(100 * X)
    given = form(X.copy())
    assert_allclose(PCA(5).fit_transform(given), PCA(5).fit_transform(X), atol=1e-9)
    assert_array_equal(np.asarray(given, dtype=float), X)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_goes_in_with_no_copy_and_keeps_its_precision(X, order, dtype):
    X = np.asarray(np.tile(X, (100, 1)), dtype=dtype, order=order)
    PCA(2).fit(X[:10])
    tracemalloc.start()
    pca = PCA(2).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20
    scores = pca.transform(X)
    for array in [scores, pca.components_, pca.mean_, pca.inverse_transform(scores)]:
        assert array.dtype == dtype and array.flags.c_contiguous


@pytest.mark.parametrize("options", [{}, {"whiten": True, "standardize": True}])
def test_a_row_scores_the_same_alone_as_in_a_batch(X, options):
    pca = PCA(11, **options).fit(X)
    assert_allclose(pca.transform(X[:1]), pca.transform(X)[:1], atol=1e-13)
    X[0, 7] = np.nan
    for rows in [X[:1], X]:
        with pytest.raises(ValueError, match=r"X\[0, 7\] is NaN"):
            pca.transform(rows)


def test_small_variances_survive_a_large_offset_and_a_short_fit():
    signs = np.array([[(-1) ** (i >> j) for j in range(3)] for i in range(800)])
    data, expected = signs * [1, 2**-10, 2**-30] + 2**20, 800 / 799 * 2.0 ** np.array([0, -20, -60])
    assert_allclose(PCA().fit(data).explained_variance_, expected, rtol=1e-8)
    assert_allclose(PCA(2).fit(data).noise_variance_, expected[2], rtol=1e-8)


@pytest.mark.parametrize(
    ("solver", "backend"),
    [("full", "svd"), ("covariance_eigh", "covariance"), ("arpack", "krylov"), ("svd", "svd")],
)
def test_a_solver_goes_by_either_name(X, solver, backend):
    assert PCA(2, svd_solver=solver).fit(X).backend_ == backend


@pytest.mark.parametrize("solver", ["auto", "full", "covariance_eigh", "arpack", "randomized"])
def test_no_solver_of_scikit_learn_loses_small_float32_components(solver):
    data = load_breast_cancer().data.astype(np.float32)
    expected = np.linalg.svd(data - data.mean(axis=0, dtype=float), compute_uv=False)
    assert_allclose(PCA(svd_solver=solver).fit(data).singular_values_, expected, rtol=1e-4)


def test_whitening_can_be_turned_on_after_the_fit(X):
    assert_allclose(PCA(2).fit(X).set_params(whiten=True).transform(X).std(axis=0, ddof=1), 1)


def test_stopping_short_is_a_warning(X):
    with pytest.warns(ConvergenceWarning, match="first to miss the tolerance") as caught:
        PCA(3, svd_solver="randomized", iterated_power=0, n_oversamples=1, tol=1e-8).fit(X)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PCA(31), "from 1 to 30"),
        (PCA(-1), "n_components is -1"),
        (KernelPCA(0), "n_components is 0"),
        (IncrementalPCA(31), "from 1 to the 30 columns"),
        (IncrementalPCA(batch_size=0), "batch_size is 0"),
        (PCA(2.5), "n_components is 2.5"),
        (PCA(True), "n_components is True"),
        (PCA(whiten="no"), "True, False"),
        (PCA(svd_solver="kernel"), "'covariance_eigh'"),
        (PCA(tol=-1), "tol is -1"),
        (PCA(random_state=-1), "random_state is -1"),
        (PCA(n_jobs=0), "n_jobs is 0"),
        (KernelPCA(kernel="gauss"), "'rbf'"),
        (KernelPCA(degree=2.5), "degree is `2.5`"),
        (KernelPCA(kernel="rbf", gamma=-1), "gamma is -1"),
        (KernelPCA(fit_inverse_transform=True, alpha=-1), "alpha is -1"),
        (KernelPCA(fit_inverse_transform=True, kernel="precomputed"), "needs rows"),
        (RobustPCA(rank=30), "^rank is 30"),
        (RobustPCA(rank=2, corruption="rows"), "of one kind"),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(X, estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X)


def test_a_bad_cell_is_named_and_leaves_no_fit(X):
    pca = PCA()
    X[17, 4] = np.inf
    for bad in [X, np.ma.masked_invalid(X)]:
        with pytest.raises(ValueError, match=r"X\[17, 4\] is (inf|NaN)"):
            pca.fit(bad)
    with pytest.raises(NotFittedError):
        pca.transform(X)


def test_a_result_too_large_for_memory_is_an_error():
    pca = PCA(1).fit(np.arange(2e6).reshape(2, -1))
    with pytest.raises(MemoryError):
        pca.get_covariance()


def test_changing_an_attribute_is_refused_and_not_ignored(X):
    pca = PCA(2).fit(X)
    with pytest.raises(ValueError, match="read-only"):
        pca.components_[0] *= -1
    with pytest.raises(AttributeError, match="cannot be set"):
        pca.mean_ = np.zeros(30)


def test_robust_pca_repairs_cells_and_fills_gaps():
    random = np.random.default_rng(0)
    clean = random.normal(size=(120, 3)) @ random.normal(size=(3, 80))
    errors = 50 * (random.random(clean.shape) < 0.05)
    data = clean + errors
    data[0, 0], errors[0, 0] = np.nan, 0
    robust = RobustPCA().fit(data)
    assert (robust.backend_, robust.n_components_, robust.outliers_) == ("robust", 3, None)
    assert_allclose(robust.low_rank_, clean, atol=1e-5)
    assert_allclose(robust.sparse_, errors, atol=1e-5)
    with pytest.warns(UserWarning, match="has rank 3"):
        RobustPCA(5).fit(data)


def test_robust_pca_flags_the_rows_of_a_narrow_table(X):
    X = X[:, :6].copy()
    X[:5, 2] += 100
    robust = RobustPCA(2).fit(X)
    assert robust.backend_ == "robust-rows"
    assert robust.outliers_[:5].all() and robust.outliers_.sum() < 10
    assert_array_equal(robust.sparse_.any(axis=1), robust.outliers_)
    assert_allclose((robust.low_rank_ + robust.sparse_)[:5], X[:5])


@pytest.mark.parametrize(
    ("estimator", "flags"),
    [
        (PCA(3, whiten=True, standardize=True), "--whiten --standardize"),
        (KernelPCA(3, kernel="rbf", gamma="median"), "--backend kernel"),
        (
            KernelPCA(3, kernel="rbf", gamma=1, eigen_solver="nystrom"),
            "--backend kernel-nystrom --set gamma=1",
        ),
        (RobustPCA(3, corruption="rows"), "--backend robust-rows"),
    ],
    ids=repr,
)
def test_model_files_pass_to_and_from_the_command(X, tmp_path, estimator, flags):
    frame = pd.DataFrame(X).add_prefix("c")
    frame.to_csv(tmp_path / "data.csv", index=False)
    scores = estimator.fit(frame).transform(frame)
    estimator.save(tmp_path / "ours.json")
    frame.iloc[:, ::-1].to_csv(tmp_path / "reversed.csv", index=False)
    printed = command("transform", "ours.json", "reversed.csv", "--json", cwd=tmp_path, check=True)
    assert_allclose(json.loads(printed.stdout)["rows"], scores, atol=1e-12)

    command(*f"fit data.csv -k 3 --model theirs.json {flags}".split(), cwd=tmp_path, check=True)
    loaded = pcalab.load(tmp_path / "theirs.json")
    assert type(loaded) is type(estimator) and list(loaded.feature_names_in_) == list(frame)
    assert_allclose(loaded.transform(frame), scores, atol=1e-7)
    assert_allclose(loaded.fit_transform(frame), scores, atol=1e-7)


def test_every_stored_model_opens():
    models = sorted((HERE / "../../pcalab/tests/fixtures").glob("*.json"))
    assert {path.stem: type(pcalab.load(path)) for path in models} == {
        "genotypes-v2": PCA,
        "isomap-v1": KernelPCA,
        "kernel-v1": KernelPCA,
        "mixed-v1": pcalab.MixedPCA,
        "model-v1": PCA,
        "robust-rows-v1": RobustPCA,
        "robust-v1": RobustPCA,
        "steps-v2": PCA,
    }


def test_a_bad_model_file_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        pcalab.load(tmp_path / "absent.json")
    with pytest.raises(ValueError, match="not a usable pcalab model"):
        pcalab.load(__file__)


def test_the_command_keeps_its_exit_status():
    assert [
        command(*line.split()).returncode for line in ["backends", "fit absent.csv", "fit"]
    ] == [0, 1, 2]


@pytest.mark.parametrize(
    "module",
    [
        "",
        "._classical",
        "._incremental",
        "._kernel",
        "._robust",
        "._compare",
        "._grade",
        ".testing",
        "._truncated",
        "._mixed",
        "._embeddings",
        "._generate",
        "._sweep",
    ],
)
def test_the_examples_in_the_docstrings(module):
    failed, attempted = doctest.testmod(importlib.import_module(f"pcalab{module}"))
    assert attempted and not failed


@pytest.mark.parametrize(
    ("page", "last"),
    [
        ("generators.md", "made"),
        ("python.md", "found"),
        ("large.md", "spread"),
        ("../README.md", "scores"),
        ("advice.md", "advice"),
        ("choosing-k.md", "pca"),
        ("missing.md", "filled"),
        ("evaluate.md", "found"),
        ("report.md", "pca"),
        ("outliers.md", "flagged"),
        ("diagnoses.md", "found"),
        ("categories.md", "scores"),
    ],
)
def test_the_examples_in_the_manual(tmp_path, monkeypatch, page, last):
    text = (HERE / "../../../docs" / page).read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in text.split("```python\n")[1:]:
        exec(block.split("```")[0], names)  # noqa: S102
    assert last in names
