"""PLINK files, from `pcalab.read` to the projection of other people."""

import pickle

import numpy as np
import pcalab
import pytest

PEOPLE, VARIANTS = 40, 300


def cohort(seed):
    frequencies = np.random.default_rng(0).uniform(0.2, 0.8, (2, VARIANTS))
    random = np.random.default_rng(seed)
    calls = random.binomial(2, frequencies[np.arange(PEOPLE) % 2])
    return np.where(random.random(calls.shape) < 0.05, np.nan, calls)


def write(path, calls, alleles="A G"):
    codes = np.array([3, 2, 0, 1])[np.nan_to_num(calls.T, nan=3).astype(int)]
    packed = codes.reshape(VARIANTS, -1, 4) @ [1, 4, 16, 64]
    path.write_bytes(b"\x6c\x1b\x01" + packed.astype(np.uint8).tobytes())
    variants = (f"1 rs{j} 0 {j} {alleles}\n" for j in range(VARIANTS))
    path.with_suffix(".bim").write_text("".join(variants))
    path.with_suffix(".fam").write_text("".join(f"0 p{i} 0 0 0 -9\n" for i in range(PEOPLE)))
    return path


def test_a_fit_is_that_of_the_scaled_calls(tmp_path):
    calls = cohort(1)
    table = pcalab.read(write(tmp_path / "a.bed", calls))
    np.testing.assert_array_equal(table.values, calls)
    assert list(table.labels["IID"][:2]) == ["p0", "p1"]

    p = np.nanmean(calls, axis=0) / 2
    scaled = np.nan_to_num((calls - 2 * p) / np.sqrt(2 * p * (1 - p)))
    left, roots, _ = np.linalg.svd(scaled, full_matrices=False)
    scores = pcalab.PCA(2).fit_transform(table)
    np.testing.assert_allclose(abs(scores), abs(left[:, :2] * roots[:2]), atol=1e-8 * roots[0])


def test_new_people_are_matched_to_the_model_and_can_be_unshrunk(tmp_path):
    fitted = pcalab.PCA(2).fit(pcalab.read(write(tmp_path / "a.bed", cohort(1))))
    fitted.save(tmp_path / "model.json")
    swapped = write(tmp_path / "b.bed", 2 - cohort(2), "G A")
    expected = fitted.transform(pcalab.read(write(tmp_path / "c.bed", cohort(2))))
    for pca in fitted, pickle.loads(pickle.dumps(fitted)), pcalab.load(tmp_path / "model.json"):
        table = pcalab.read(swapped, like=pca)
        np.testing.assert_array_equal(pca.transform(table), expected)
        np.testing.assert_allclose(pca.unshrunk().transform(table), expected / fitted.shrinkage_)
        with pytest.raises(ValueError, match="alleles are not those of the fit"):
            pca.transform(pcalab.read(swapped))
