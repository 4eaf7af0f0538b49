"""Sparse input, batches and Dask give the answer for the whole dense array."""

import os
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pcalab.dask
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from pcalab import PCA, IncrementalPCA, KernelPCA
from scipy import sparse
from sklearn.exceptions import NotFittedError


def assert_same(found, expected):
    for name in ["explained_variance_", "explained_variance_ratio_", "noise_variance_"]:
        assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-8)
    assert_allclose(found.mean_, expected.mean_, atol=1e-12)
    assert_allclose(found.components_, expected.components_, atol=1e-8)
    assert found.n_samples_ == expected.n_samples_


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("kind", [PCA, IncrementalPCA])
@pytest.mark.parametrize("standardize", [False, True])
def test_sparse_input(X, form, kind, standardize):
    X = np.where(X > 5.2, X, 0)
    found, expected = kind(4, standardize=standardize), PCA(4, standardize=standardize)
    assert_allclose(found.fit_transform(form(X)), expected.fit_transform(X), atol=1e-8)
    assert_same(found, expected)
    assert_allclose(found.score_samples(form(X)), expected.score_samples(X))
    assert found.transform(form(X.astype(np.float32))).dtype == np.float32


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("repeats", [1, 2])
def test_sparse_indices_may_be_unsorted_or_repeat_and_are_left_as_they_are(X, form, index, repeats):
    X = np.where(X > 5.2, X, 0)
    given = form(X)
    backwards = np.concatenate([part[::-1] for part in np.split(range(given.nnz), given.indptr)])
    places = np.repeat(backwards.astype(int), repeats)
    given.data = given.data[places] / repeats
    given.indices = given.indices[places].astype(index)
    given.indptr = (repeats * given.indptr).astype(index)
    indices = given.indices.copy()
    assert_allclose(PCA(4).fit_transform(given), PCA(4).fit_transform(X), atol=1e-8)
    assert np.array_equal(given.indices, indices)


def test_sparse_input_is_never_made_dense():
    large = sparse.random_array((200_000, 50_000), density=2e-5, rng=0, format="lil")
    large[:1000, 7] = 30
    assert PCA(1).fit(large.tocsr()).components_[0, 7] > 0.999
    with pytest.raises(MemoryError):
        KernelPCA().fit(sparse.csr_array((1_000_000, 50_000)))


@pytest.mark.parametrize("size", [1, 7, 150])
def test_batches_of_any_size_are_exact(X, size):
    pca = IncrementalPCA(5)
    for first in range(0, len(X), size):
        pca = pickle.loads(pickle.dumps(pca.partial_fit(X[first : first + size])))
    assert_same(pca, PCA(5).fit(X))
    assert pca.n_samples_seen_ == 200
    assert_allclose(pca.var_, X.var(axis=0))
    with pytest.raises(ValueError, match="NaN"):
        pca.partial_fit(np.full((2, 30), np.nan))
    assert pca.n_samples_seen_ == 200 and pca.fit(X[:9]).n_samples_seen_ == 9


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("size", [1, 40])
def test_batches_may_hold_subnormal_values(standardize, size):
    """Each column is a peak in time. The first batches have no variance that float64 can hold."""
    peaks = np.exp(-0.5 * ((np.c_[:400] - np.linspace(180, 380, 8)) / np.linspace(4, 6, 8)) ** 2)
    expected = PCA(3, standardize=standardize).fit(peaks)
    pca = IncrementalPCA(3, standardize=standardize)
    for first in range(0, 400, size):
        pca.partial_fit(peaks[first : first + size])
    assert_same(pca, expected)
    blocks = da.from_array(peaks, chunks=(40, -1))
    assert_same(pcalab.dask.PCA(3, standardize=standardize).fit(blocks), expected)


def test_batches_whose_variances_underflow_give_no_model_and_say_why(X):
    pca = IncrementalPCA(2).partial_fit(X * 1e-170)
    with pytest.raises(NotFittedError, match="change its units"):
        pca.transform(X)
    with pytest.raises(ValueError, match="change its units"):
        pca.partial_fit(X * 1e170)


def test_very_wide_batches_are_sketched():
    random = np.random.default_rng(0)
    wide = random.normal(size=(120, 4)) * [8, 4, 2, 1] @ random.normal(size=(4, 4001))
    pca = IncrementalPCA(2).partial_fit(wide[:70]).partial_fit(wide[70:])
    assert pca.backend_ == "incremental"
    assert_same(pca, PCA(2).fit(wide))


def test_a_dask_array_or_frame(X):
    expected = PCA(3, whiten=True).fit(X)
    frame = dd.from_pandas(pd.DataFrame(X).add_prefix("c"), npartitions=6)
    for data in [da.from_array(X, chunks=((0, 1, 99, 100), 7)), frame]:
        pca = pcalab.dask.PCA(3, whiten=True)
        scores = pca.fit_transform(data)
        assert_same(pca, expected)
        assert isinstance(scores, da.Array)
        assert_allclose(scores.compute(), expected.transform(X), atol=1e-8)
        rebuilt = pca.inverse_transform(scores).compute()
        assert_allclose(rebuilt, expected.inverse_transform(expected.transform(X)))
    with pytest.raises(ValueError, match="same order"):
        pca.transform(frame[list(frame.columns[::-1])])


@pytest.mark.parametrize(
    ("count", "whiten", "width"), [(2, "zca", 30), (2, "varimax", 2), (0, False, 0)]
)
def test_dask_declares_the_width_that_it_computes(X, count, whiten, width):
    scores = pcalab.dask.PCA(count, whiten=whiten).fit_transform(da.from_array(X, chunks=(70, -1)))
    assert scores.shape == (200, width)
    assert_allclose(scores.compute(), PCA(count, whiten=whiten).fit_transform(X), atol=1e-8)


@pytest.mark.filterwarnings("ignore")
def test_a_dask_fit_survives_the_death_of_a_worker(X, tmp_path):
    mark = tmp_path / "died"

    def die_once_midway(block, block_id=None):
        if block_id[0] == 10 and not mark.exists():
            mark.touch()
            os._exit(1)
        return block

    data = da.from_array(X, chunks=(10, -1)).map_blocks(die_once_midway, meta=X[:0])
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        pca = pcalab.dask.PCA(4).fit(data)
        scores = pca.transform(data).compute()
    assert mark.exists()
    assert_same(pca, PCA(4).fit(X))
    assert_allclose(scores, PCA(4).fit_transform(X), atol=1e-8)
