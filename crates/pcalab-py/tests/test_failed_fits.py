"""A fit happens whole or not at all."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pandas as pd
import pcalab.dask
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, MixedPCA, RobustPCA
from sklearn.exceptions import ConvergenceWarning


@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize("is_fitted", [False, True])
@pytest.mark.parametrize("kind", [PCA, PPCA, IncrementalPCA, KernelPCA, MixedPCA, RobustPCA])
def test_a_refused_fit_changes_nothing(X, kind, is_fitted, method):
    frame = pd.DataFrame(X[:, :6]).add_prefix("c")
    estimator = kind(2).fit(frame) if is_fitted else kind(2)
    before = pickle.dumps(estimator)
    bad = pd.DataFrame(X[:, :4]).add_prefix("other")
    bad.iloc[7, 1] = np.inf
    with pytest.raises(ValueError, match="inf"):
        getattr(estimator, method)(bad)
    assert pickle.dumps(estimator) == before


def test_a_refused_dask_fit_changes_nothing(X):
    pca = pcalab.dask.PCA(2).fit(da.from_array(X))
    scores = pca.transform(X)
    with pytest.raises(ValueError, match="NaN"):
        pca.fit(da.full((9, 4), np.nan))
    assert_array_equal(pca.transform(X), scores)


def test_a_warning_that_is_raised_changes_nothing(X):
    pca = PCA(3, svd_solver="randomized", iterated_power=0, n_oversamples=1, tol=1e-8)
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning):
        pca.fit(X)
    assert not hasattr(pca, "n_features_in_")


@pytest.mark.parametrize("seen", [0, 1, 50])
@pytest.mark.parametrize("size", [1, 50])
def test_a_refused_batch_is_not_counted(X, seen, size):
    pca = IncrementalPCA(3)
    if seen:
        pca.partial_fit(X[:seen])
    with pytest.raises(ValueError, match="n_components is 31"):
        pca.set_params(n_components=31).partial_fit(X[seen : seen + size])
    pca.set_params(n_components=3).partial_fit(X[seen:])
    assert pca.n_samples_seen_ == 200
    assert_allclose(pca.explained_variance_, PCA(3).fit(X).explained_variance_, rtol=1e-8)


def test_threads_that_share_an_estimator_lose_no_batch(X):
    pca = IncrementalPCA(3)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(pca.partial_fit, np.split(X, 40)))
    assert pca.n_samples_seen_ == pca.n_samples_ == 200
    assert_allclose(pca.explained_variance_, PCA(3).fit(X).explained_variance_, rtol=1e-8)
