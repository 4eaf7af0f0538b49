"""Fits with no centring, and TruncatedSVD against scikit-learn's."""

import pickle

import numpy as np
import pcalab
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, IncrementalPCA, TruncatedSVD
from scipy import sparse, stats
from sklearn import decomposition
from sklearn.base import clone


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
def test_no_centring_is_the_svd_of_the_rows(X, kind, form):
    pca = kind(4, center=False).fit(form(X))
    _, values, axes = np.linalg.svd(X)
    assert not pca.mean_.any()
    assert_allclose(pca.singular_values_, values[:4], rtol=1e-8)
    assert_allclose(pca.explained_variance_ratio_, values[:4] ** 2 / (X**2).sum(), rtol=1e-8)
    rebuilt = X @ axes[:4].T @ axes[:4]
    assert_allclose(pca.inverse_transform(pca.transform(X)), rebuilt, rtol=1e-7)
    assert_allclose(pca.denoise(form(X)), rebuilt, rtol=1e-7)


def test_an_uncentred_file_opens_as_an_uncentred_estimator_with_a_density_about_zero(X, tmp_path):
    X = X[:, :6]
    PCA(center=False).fit(X).save(tmp_path / "m.json")
    loaded = pcalab.load(tmp_path / "m.json")
    moments = X.T @ X / 199
    assert loaded.get_params()["center"] is False
    assert_allclose(loaded.get_covariance(), moments, rtol=1e-8)
    assert_allclose(loaded.score_samples(X), stats.multivariate_normal(cov=moments).logpdf(X))
    assert_allclose(loaded.transform(X), loaded.fit_transform(X), atol=1e-8)
    assert "not centred" in loaded.report(X).html


@pytest.mark.parametrize("algorithm", ["arpack", "auto", "randomized"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_truncated_svd_is_scikit_learns(X, form, algorithm):
    # With 26 spare vectors, "randomized" spans all 30 columns and is exact.
    ours = TruncatedSVD(4, algorithm=algorithm, n_oversamples=26)
    theirs = decomposition.TruncatedSVD(4, algorithm="arpack", random_state=0)
    scores = theirs.fit_transform(form(X))
    assert_allclose(ours.fit_transform(form(X)), scores, atol=1e-6)
    ours = pickle.loads(pickle.dumps(ours))
    for name in ["singular_values_", "explained_variance_", "explained_variance_ratio_"]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-7)
    assert ours.explained_variance_[0] < ours.explained_variance_[1]
    assert_allclose(ours.components_, theirs.components_, atol=1e-7)
    assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), atol=1e-6)
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


def test_truncated_svd_keeps_its_ratios_far_from_the_origin(X):
    X += 1e6
    svd = TruncatedSVD(3, algorithm="auto")
    expected = svd.fit_transform(X).var(axis=0) / X.var(axis=0).sum()
    assert_allclose(svd.explained_variance_ratio_, expected, rtol=1e-7)


def test_truncated_svd_passes_its_budget_to_randomized_alone(X):
    assert TruncatedSVD(n_iter=3).fit(X).n_iter_ == 3
    exact = TruncatedSVD(5, algorithm="arpack", n_iter=1, n_oversamples=1).fit(X)
    assert_allclose(exact.singular_values_, np.linalg.svd(X, compute_uv=False)[:5], rtol=1e-8)
    with pytest.raises(ValueError, match="n_components is 31"):
        TruncatedSVD(31).fit(X)


@pytest.mark.parametrize(
    "estimator", [pcalab.KernelPCA(2, kernel="rbf"), pcalab.RobustPCA(2, corruption="rows")]
)
def test_a_clone_of_a_loaded_model_is_uncentred_too(estimator, tmp_path):
    rows = np.random.default_rng(0).normal(3, 1, (80, 4))
    centred = clone(estimator).fit(rows).explained_variance_
    estimator.set_params(center=False).fit(rows).save(tmp_path / "model.json")
    again = clone(pcalab.load(tmp_path / "model.json")).fit(rows)
    assert_allclose(again.explained_variance_, estimator.explained_variance_)
    assert again.explained_variance_[0] > 1.5 * centred[0]
