"""Arrays of small types go in with no copy, and give the answers of their copies in float64."""

import tracemalloc

import numpy as np
import pandas as pd
import pcalab.testing
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, RobustPCA, TruncatedSVD

RANDOM = np.random.default_rng(0)
SIGNAL = RANDOM.normal(size=(200, 3)) * [3, 2, 1] @ RANDOM.normal(size=(3, 12))
LEVELS = np.clip(np.round(60 + 5 * SIGNAL + RANDOM.normal(size=SIGNAL.shape)), 0, 127)
TYPES = ["bool", "uint8", "int8", "uint16", "int16", "int32", "int64", "float16", "bfloat16"]
FORMS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(X[::-1], 3, axis=1)[::-1, ::3],
    "frame": lambda X: pd.DataFrame(X, copy=False),
}


@pytest.fixture(params=TYPES)
def compact(request):
    if request.param == "bfloat16":
        pytest.importorskip("ml_dtypes")
    return LEVELS > 60 if request.param == "bool" else LEVELS.astype(request.param)


def assert_same(found, expected):
    assert found.dtype == expected.dtype == np.float64
    assert_allclose(found, expected, rtol=0, atol=2e-8 * np.abs(expected).max())


@pytest.mark.parametrize("form", FORMS)
def test_each_type_and_form_gives_the_results_of_its_copy(compact, form):
    given, copy = FORMS[form](compact), compact.astype(float)
    pca, expected = PCA(3).fit(given), PCA(3).fit(copy)
    assert_same(pca.components_, expected.components_)
    for method in ["transform", "denoise", "score_samples"]:
        assert_same(getattr(pca, method)(given), getattr(expected, method)(copy))


@pytest.mark.parametrize("form", FORMS)
def test_no_copy_is_made(compact, form):
    given = FORMS[form](np.tile(compact, (500, 1)))
    PCA(2).fit(given[:10])
    tracemalloc.start()
    PCA(2).fit(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < given.size / 4


@pytest.mark.parametrize("kind", [TruncatedSVD, IncrementalPCA, KernelPCA, RobustPCA, PPCA])
def test_every_estimator_takes_bytes(kind):
    pixels = LEVELS.astype(np.uint8)
    assert_same(kind(3).fit(pixels).transform(pixels), kind(3).fit(LEVELS).transform(LEVELS))


def test_batches_weights_and_masks_work_on_bytes():
    def components(X):
        batches = IncrementalPCA(3).partial_fit(X[:90]).partial_fit(X[90:])
        weighted = PCA(3).fit(X, sample_weight=np.arange(len(X)) % 3)
        masked = PPCA(3).fit(np.ma.masked_equal(X, 60))
        return np.vstack([batches.components_, weighted.components_, masked.components_])

    assert_same(components(LEVELS.astype(np.uint8)), components(LEVELS))


def test_the_judge_grades_bytes_as_their_copy():
    pixels = LEVELS.astype(np.uint8)
    pca = PCA(3).fit(LEVELS)
    pcalab.testing.assert_pca(pixels, pca.components_, pca.explained_variance_)
    with pytest.raises(AssertionError):
        pcalab.testing.assert_pca(pixels, pca.components_, 1.001 * pca.explained_variance_)


def test_any_true_byte_counts_as_one():
    # Pillow's one-bit images come as such arrays.
    flags = np.where(LEVELS > 60, 255, 0).astype(np.uint8).view(bool)
    assert_same(PCA(3).fit(flags).mean_, (LEVELS > 60).mean(axis=0))


def test_an_infinity_in_half_precision_is_named():
    halves = LEVELS.astype(np.float16)
    halves[7, 2] = np.inf
    with pytest.raises(ValueError, match=r"X\[7, 2\]"):
        PCA(3).fit(halves)
