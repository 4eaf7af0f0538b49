"""Choosing k, whitening, gaps, evaluation and reports."""

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, RobustPCA, Whitening
from scipy import sparse, stats
from sklearn import decomposition
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning


def planted(rows=400, columns=20, rank=3, noise=0.3, seed=0):
    random = np.random.default_rng(seed)
    signal = random.normal(size=(rows, rank)) @ random.normal(size=(rank, columns))
    return signal + noise * random.normal(size=signal.shape) + 5


def with_gaps(X, share=0.3):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def test_mle_is_scikit_learns_on_problems_of_full_rank():
    random, chosen = np.random.default_rng(0), set()
    for seed in range(50):
        columns = random.integers(3, 40)
        shape = random.integers(columns + 2, 400), columns, random.integers(0, columns)
        X = planted(*shape, noise=10 ** random.uniform(-1, 0.7), seed=seed)
        theirs = decomposition.PCA("mle", svd_solver="full").fit(X).n_components_
        assert PCA("mle").fit(X).n_components_ == theirs
        chosen.add(theirs)
    assert len(chosen) > 10


def test_the_rules_serve_each_estimator_and_sparse_data():
    X = planted()
    found = pcalab.choose(X)
    assert {found[rule] for rule in ["parallel", "gavish-donoho", "minka", "cv"]} == {3}
    assert dict(pcalab.choose(sparse.csr_array(X))) == dict(found)
    assert "k = 3" in found._repr_svg_()
    for kind in [PCA, PPCA, IncrementalPCA, RobustPCA]:
        assert kind("gavish-donoho").fit(X).n_components_ == 3
    assert KernelPCA("elbow").fit(X).n_components_ == 3
    assert pcalab.choose(X, KernelPCA(kernel="rbf"))["cv"] is None
    with pytest.raises(ValueError, match="'parallel'"):
        PCA("horn").fit(X)


def test_whitening_by_name_or_with_options(X, tmp_path):
    values, vectors = np.linalg.eigh(np.cov(X.T))
    pca = PCA(whiten=Whitening(ridge=0.01, rotation="zca")).fit(X)
    expected = (X - X.mean(0)) @ vectors / (np.sqrt(values) + 0.01) @ vectors.T
    assert_allclose(pca.transform(X), expected, atol=1e-8)
    assert_allclose(pca.inverse_transform(expected), X, atol=1e-8)
    pca.save(tmp_path / "m.json")
    assert_array_equal(pcalab.load(tmp_path / "m.json").transform(X), pca.transform(X))
    assert len(PCA(2, whiten="zca").fit(X).get_feature_names_out()) == 30
    rotated = PCA(3, whiten="varimax").fit(X)
    crossed = np.cov(rotated.transform(X).T, X.T)[:3, 3:]
    assert_allclose(crossed, rotated.rotated_loadings_, atol=1e-8)


def test_ppca_gives_the_density_and_conditional_means_of_its_own_normal(tmp_path):
    X = with_gaps(planted() * np.linspace(1, 9, 20))
    PPCA(3, standardize=True).fit(X).save(tmp_path / "m.json")
    model = pcalab.load(tmp_path / "m.json")
    covariance, mean = model.get_covariance(), model.mean_
    for row, filled, density in zip(X[:9], model.impute(X), model.score_samples(X), strict=False):
        seen = ~np.isnan(row)
        own = covariance[np.ix_(seen, seen)]
        assert_allclose(density, stats.multivariate_normal(mean[seen], own).logpdf(row[seen]))
        assert_allclose(
            filled, mean + covariance[:, seen] @ np.linalg.solve(own, (row - mean)[seen])
        )
    assert_array_equal(model.transform(X), model.transform(model.impute(X)))
    with pytest.warns(ConvergenceWarning, match="steps of EM"):
        PPCA(3, max_iter=2).fit(X)


def test_evaluate_takes_any_labels_and_gaps():
    X, y = load_wine(return_X_y=True)
    found = pcalab.evaluate(X, y, PCA(standardize=True))
    named = pcalab.evaluate(X, pd.Series(y).map("kind {}".format), PCA(standardize=True))
    assert found.results == named.results and found.recommended["mean"] > 0.95
    assert pcalab.evaluate(with_gaps(X, 0.1), y, PPCA(5, standardize=True)).results[0]["mean"] > 0.9
    assert pcalab.evaluate(X, clusters=3).measure == "silhouette"
    with pytest.raises(ValueError, match="row 2 .* missing"):
        pcalab.evaluate(X, [0, None, *y[2:]])


def test_limits_carry_over_to_new_rows_and_the_report_lists_the_furthest(tmp_path):
    X, new = np.split(planted(6000), 2)
    pca = PCA(3).fit(X).fit_limits(X, 0.99)
    found = pca.outliers(new)
    assert_allclose(found.t_squared, (pca.transform(new) ** 2 / pca.explained_variance_).sum(1))
    assert_allclose(found.residual, ((new - pca.inverse_transform(pca.transform(new))) ** 2).sum(1))
    # Binomial, with a mean of 60 and a standard deviation of 8.
    assert 28 < found.flagged.sum() < 92
    new[1234] += 9
    pca.report(new, labels=["<b>", "c"] * 1500).save(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert ">1235<" in page and "&lt;b&gt;" in page and "<b>" not in page


def test_an_empty_row_has_no_flag_and_no_part_in_an_evaluation(X):
    y = X[:, 0] > np.median(X[:, 0])
    gappy = np.vstack([np.full((1, 30), np.nan), X])
    flagged = PPCA(3).fit(gappy).fit_limits(gappy).outliers(gappy).flagged
    assert np.flatnonzero(flagged.mask).tolist() == [0]
    found = pcalab.evaluate(gappy, np.r_[True, y], PPCA(3))
    assert found.verdict == pcalab.evaluate(X, y, PPCA(3)).verdict
