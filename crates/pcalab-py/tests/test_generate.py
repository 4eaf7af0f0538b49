"""`generate`, against NumPy's and SciPy's view of what it promises."""

import numpy as np
import pcalab
import pytest
from scipy import sparse, stats


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_given_singular_values_are_numpy_s(dtype):
    given = np.array([5, 2, 2, 0.25])
    made = pcalab.generate("spectrum", (60, 9), singular_values=given, dtype=dtype, seed=3)
    rounding = 60 * np.finfo(dtype).eps * 5
    assert made.data.dtype == dtype
    found = np.linalg.svd(made.data.astype(float), compute_uv=False)
    np.testing.assert_allclose(found, [*given, *[0] * 5], atol=rounding, rtol=0)
    np.testing.assert_allclose(made.singular_values, given, rtol=1e-15)
    lengths = np.linalg.norm(made.data @ made.components.T, axis=0)
    np.testing.assert_allclose(lengths, given, atol=rounding, rtol=0)


def test_the_truth_indexes_what_was_corrupted():
    made = pcalab.generate("low-rank", "30x20", rank=2, corrupt_cells=0.1, corrupt_rows=0.1)
    listed = np.zeros((30, 20), bool)
    listed[made.corrupt_cells] = listed[made.corrupt_rows] = True
    assert np.array_equal(made.data != made.clean, listed)
    assert made.variances is None
    assert made.groups is None


def test_counts_are_sparse_and_follow_scipy_s_negative_binomial():
    made = pcalab.generate(
        "counts", (40_000, 6), programmes=1, size_spread=0, dispersion=0.7, density=0.6
    )
    assert sparse.issparse(made.data)
    assert made.data.format == "csr"
    assert made.data.data.min() == 1
    for counts in made.data.toarray().T:
        law = stats.nbinom(1 / 0.7, 1 / (1 + 0.7 * counts.mean()))
        values = np.arange(counts.max() + 1)
        observed = np.searchsorted(np.sort(counts), values, "right") / len(counts)
        # By the Dvoretzky-Kiefer-Wolfowitz inequality, chance exceeds this once in a million.
        assert np.abs(observed - law.cdf(values)).max() < np.sqrt(np.log(2e6) / 80_000)


def test_scaled_genotypes_are_the_same_people():
    plain, scaled = (
        pcalab.generate("genotypes", rows=50, columns=400, fst=0.2, scaled=flag)
        for flag in (False, True)
    )
    frequency = plain.data.mean(axis=0) / 2
    varies = (frequency > 0) & (frequency < 1)
    expected = (plain.data - 2 * frequency)[:, varies]
    expected /= np.sqrt(2 * frequency * (1 - frequency))[varies]
    np.testing.assert_allclose(scaled.data[:, varies], expected, atol=1e-14)
    assert not scaled.data[:, ~varies].any()
    assert list(plain.groups[:4]) == [0, 1, 2, 0]


@pytest.mark.parametrize(
    ("generator", "keys", "error", "message"),
    [
        ("spectra", {}, ValueError, "expected one of `spectrum`"),
        ("spectrum", {"gaps": 1}, ValueError, "also takes singular_values"),
        ("spectrum", {"condition": [10, 100]}, ValueError, "one value"),
        ("spectrum", {"condition": object()}, TypeError, "`condition` holds"),
        ("spectrum", {"singular_values": [1, np.nan]}, ValueError, "singular value"),
        ("spectrum", {"singular_values": np.ones(11)}, ValueError, "from 1 to 10"),
        ("counts", {"noise": 1}, ValueError, "stay sparse"),
        ("genotypes", {"shape": (10**7, 10**7)}, MemoryError, "more than is free"),
        ("genotypes", {"shape": 7}, ValueError, "two whole numbers"),
    ],
)
def test_mistakes_are_named(generator, keys, error, message):
    with pytest.raises(error, match=message):
        pcalab.generate(generator, **{"shape": (20, 10), **keys})
