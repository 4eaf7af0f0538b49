"""Weights for the rows, against NumPy's weighted covariance."""

import pickle
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pcalab
import pcalab.dask
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, IncrementalPCA, MixedPCA, TruncatedSVD
from scipy import sparse
from sklearn.pipeline import make_pipeline

COUNTS = np.random.default_rng(1).integers(0, 5, 200)


def assert_is_weighted_pca(pca, X, weights):
    variances, axes = np.linalg.eigh(np.cov(X.T, aweights=weights))
    assert_allclose(pca.mean_, np.average(X, axis=0, weights=weights), rtol=1e-12)
    assert_allclose(pca.explained_variance_, variances[:-4:-1], rtol=1e-8)
    assert_allclose(pca.explained_variance_ratio_, variances[:-4:-1] / variances.sum(), rtol=1e-8)
    assert_allclose(np.abs(pca.components_ @ axes[:, :-4:-1]), np.eye(3), atol=1e-7)
    assert pca.n_samples_ == np.count_nonzero(weights)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("estimator", [PCA(3), PCA(3, svd_solver="arpack"), IncrementalPCA(3)])
def test_a_fit_is_that_of_the_weighted_covariance(X, estimator, form):
    scores = estimator.fit_transform(form(X), sample_weight=COUNTS / 7)
    assert_is_weighted_pca(estimator, X, COUNTS)
    assert_allclose(scores, (X - estimator.mean_) @ estimator.components_.T, atol=1e-10)


def test_batches_share_one_scale_and_may_have_no_weight(X):
    weights = np.r_[np.zeros(20), COUNTS[20:150], np.ones(50)]
    pca = IncrementalPCA(3).partial_fit(X[:20], sample_weight=weights[:20])
    pca.partial_fit(X[20:150], sample_weight=weights[20:150])
    pca = pickle.loads(pickle.dumps(pca)).partial_fit(X[150:])
    assert_is_weighted_pca(pca, X, weights)
    assert_allclose(pca.var_, np.cov(X.T, aweights=weights, ddof=0).diagonal())


def test_dask_takes_weights_in_any_blocks(X):
    frame = dd.from_pandas(pd.DataFrame(X).assign(w=COUNTS), npartitions=3)
    for rows, weights in [
        (da.from_array(X, chunks=70), COUNTS),
        (da.from_array(X, chunks=70), da.from_array(COUNTS, chunks=45)),
        (frame.drop(columns="w"), frame.w),
    ]:
        assert_is_weighted_pca(pcalab.dask.PCA(3).fit(rows, sample_weight=weights), X, COUNTS)


@pytest.mark.parametrize("estimator", [MixedPCA(3), TruncatedSVD(3, algorithm="arpack")])
def test_whole_weights_give_the_axes_and_ratios_of_repeated_rows(X, estimator):
    frame = pd.DataFrame(X[:, :5]).add_prefix("c")
    if isinstance(estimator, MixedPCA):
        frame["kind"] = np.resize(["x", "y", "z"], 200)
    estimator.fit(frame.loc[frame.index.repeat(COUNTS)])
    axes = estimator.components_
    ratios = estimator.explained_variance_ratio_
    estimator.fit(frame, sample_weight=COUNTS)
    assert_allclose(estimator.components_, axes, atol=1e-7)
    assert_allclose(estimator.explained_variance_ratio_, ratios, rtol=1e-7)


def test_a_weighted_model_keeps_its_density_through_a_file_and_a_pipeline(X, tmp_path):
    pca = make_pipeline(PCA()).fit(X, pca__sample_weight=COUNTS)[0]
    pca.save(tmp_path / "m.json")
    loaded = pcalab.load(tmp_path / "m.json")
    assert_allclose(loaded.get_covariance(), np.cov(X.T, aweights=COUNTS), atol=1e-12)
    assert_allclose(loaded.score_samples(X), pca.score_samples(X))
    assert_allclose(loaded.inverse_transform(loaded.transform(X)), X)


def test_weights_need_no_copy_of_the_rows(X):
    rows = np.tile(X, (100, 1))
    weights = np.tile(COUNTS, 100)
    PCA(2).fit(X)
    tracemalloc.start()
    PCA(2).fit(rows, sample_weight=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 4


def test_limits_leave_out_rows_of_no_weight_and_refuse_unequal_weights(X):
    kept = COUNTS > 0
    X[~kept] *= 100
    masked = PCA(3).fit(X, sample_weight=kept).fit_limits(X, sample_weight=kept)
    plain = PCA(3).fit(X[kept]).fit_limits(X[kept])
    assert list(masked.outliers(X).flagged) == list(plain.outliers(X).flagged)
    weighted = PCA(3).fit(X, sample_weight=COUNTS)
    with pytest.raises(ValueError, match="unequal"):
        weighted.fit_limits(X)
    for weights in [COUNTS, None]:
        assert "weight" in weighted.report(X, sample_weight=weights).html


def test_a_comparison_and_the_rules_take_weights(X):
    found = pcalab.compare(X, 3, backends=["svd", "kernel"], sample_weight=COUNTS)
    assert [row["status"] for row in found] == ["ok", "skipped"]
    choices = pcalab.choose(X, sample_weight=COUNTS)
    assert_allclose(choices.variances[0], np.linalg.eigvalsh(np.cov(X.T, aweights=COUNTS))[-1])


@pytest.mark.parametrize("estimator", [PCA(2), IncrementalPCA(2), TruncatedSVD()])
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.r_[np.ones(7), -1, np.ones(192)], r"sample_weight\[7\] is -1"),
        (np.r_[np.nan, np.ones(199)], r"sample_weight\[0\] is NaN"),
        (np.r_[np.ones(199), np.inf], r"sample_weight\[199\] is inf"),
        (np.ma.masked_equal(np.arange(200), 3), r"sample_weight\[3\] is NaN"),
        (np.ones(199), "must have 200 entries"),
        (np.zeros(200), "every weight is zero"),
        (["heavy"] * 200, "real numbers"),
        (np.ones(200) * 1j, "real numbers"),
    ],
)
def test_a_bad_weight_is_named(X, estimator, weights, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, sample_weight=weights)
