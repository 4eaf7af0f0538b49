"""Row totals, logarithms and the most variable columns."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, PPCA, KernelPCA, RobustPCA
from scipy import sparse
from sklearn.base import clone

STEPS = {"row_total": 100, "log": True, "most_variable": 8}
FLAGS = "--row-total 100 --log --most-variable 8"
COUNTS = np.random.default_rng(0).poisson(np.linspace(0.3, 4, 25), (80, 25)).astype(float)
FRAME = pd.DataFrame(COUNTS).add_prefix("gene")


def by_hand(columns):
    return np.log1p(100 * COUNTS / COUNTS.sum(axis=1, keepdims=True))[:, columns]


@pytest.mark.parametrize(
    "plain",
    [PCA(3), PPCA(3), RobustPCA(2, corruption="rows"), KernelPCA(3, kernel="rbf"), KernelPCA()],
    ids=repr,
)
def test_a_fit_with_steps_is_the_fit_of_the_rows_after_them(plain):
    stepped = clone(plain).set_params(**STEPS)
    scores = stepped.fit_transform(FRAME)
    rows = by_hand(stepped.chosen_columns_)
    assert (rows.shape[1], stepped.n_features_in_) == (8, 25)
    assert_allclose(scores, plain.fit_transform(rows), atol=1e-6)
    assert_allclose(pickle.loads(pickle.dumps(stepped)).transform(FRAME), scores, atol=1e-6)
    assert_allclose(stepped.denoise(FRAME), np.expm1(plain.denoise(rows)), atol=1e-5)
    assert plain.chosen_columns_ is None
    assert "8 most variable of 25 columns" in stepped.report(FRAME).html


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, np.int32])
def test_sparse_and_whole_counts_give_the_same(form):
    expected = PCA(3, **STEPS).fit_transform(COUNTS)
    assert_allclose(PCA(3, **STEPS).fit_transform(form(COUNTS)), expected, atol=1e-6)


def test_sparse_rows_stay_sparse():
    # A dense copy would take 320 GB.
    places = np.arange(200_000)
    X = sparse.csr_array((1.0 + places % 7, (places, places**2 % 200_000)), (200_000, 200_000))
    assert PCA(2, row_total=10, log=True, most_variable=50).fit_transform(X).shape == (200_000, 2)


@pytest.mark.parametrize("backend", ["auto", "kernel", "robust-rows"])
def test_the_commands_model_gives_the_commands_scores(tmp_path, backend):
    FRAME.to_csv(tmp_path / "a.csv", index=False)
    line = f"fit a.csv -k 2 {FLAGS} --backend {backend} --model a.json --scores a.npy"
    subprocess.run([sys.executable, "-m", "pcalab", *line.split()], cwd=tmp_path, check=True)
    loaded = pcalab.load(tmp_path / "a.json")
    assert STEPS.items() <= loaded.get_params().items()
    assert_array_equal(loaded.feature_names_in_, FRAME.columns)
    for rows in [FRAME, pcalab.read(tmp_path / "a.csv", like=loaded)]:
        assert_allclose(loaded.transform(rows), np.load(tmp_path / "a.npy"), atol=1e-9)


def test_the_functions_take_the_steps_too():
    pca = PCA(2, **STEPS).fit(COUNTS)
    rows = by_hand(pca.chosen_columns_)
    assert_allclose(pcalab.choose(COUNTS, pca).variances, pcalab.choose(rows).variances)
    assert pcalab.grade(COUNTS, pca.components_, pca.explained_variance_, **STEPS).status == "ok"
    [row] = pcalab.compare(COUNTS, 2, backends=["svd"], **STEPS)
    assert (row["status"], row["columns"]) == ("ok", 8)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (PCA(log=True), r"X\[0, 1\] is -2, but log needs values above -1"),
        (PCA(row_total=0), "row_total is 0, but must be from"),
        (PCA(row_total=True), "row_total is True, but must be a number"),
        (PCA(most_variable=0.5), "most_variable is 0.5, but must be a whole number"),
        (KernelPCA(kernel=np.dot, log=True), "need one of pcalab's own kernels"),
    ],
)
def test_what_the_steps_cannot_take_is_refused(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit([[1, -2], [3, 4], [5, 9]])
