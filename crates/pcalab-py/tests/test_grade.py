"""Grading answers that scikit-learn, NumPy and pandas made."""

import numpy as np
import pandas as pd
import pcalab
import pytest
from pcalab.testing import assert_pca
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.preprocessing import StandardScaler

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(80, 9)) * np.geomspace(9, 1, 9) @ RANDOM.normal(size=(9, 9)) + 3
FIT = PCA(4, svd_solver="full").fit(X)


@pytest.mark.parametrize(
    ("saved", "digits"),
    [
        (lambda a: a.round(4), "4 decimals"),
        (lambda a: a.astype(np.float32), "float32"),
        (lambda a: a.astype(np.float32).round(4), "4 decimals"),
        (lambda a: a.astype(np.float16), "float16"),
    ],
)
def test_a_right_answer_passes_however_it_was_rounded(saved, digits):
    found = pcalab.grade(X, saved(FIT.components_), saved(FIT.explained_variance_))
    assert found and (found.status, found.digits) == ("ok", digits)
    assert [row["right"] for row in found.components] == [True] * 4
    assert_pca(X, saved(-FIT.components_.T))
    assert_pca(X, scores=saved(FIT.transform(X)), variances=FIT.explained_variance_)


@pytest.mark.parametrize("shape", [(30, 6), (6, 30), (6, 6)])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_every_component_passes_with_those_that_have_no_variance(shape, dtype):
    data = RANDOM.normal(size=shape).astype(dtype)
    data[:, 0] = 1
    pca = PCA(svd_solver="full").fit(data)
    assert_pca(data, pca.components_, pca.explained_variance_)
    assert_pca(data, scores=pca.transform(data))
    values, vectors = np.linalg.eigh(np.cov(data.T))
    assert_pca(data, vectors[:, ::-1], values[::-1])


def test_the_assertion_says_what_is_wrong_and_why():
    scaled = PCA(4).fit(StandardScaler().fit_transform(X))
    axes, variances = FIT.components_, FIT.explained_variance_
    mistakes = {
        "divisor n, not n − 1": (axes, variances * 79 / 80),
        "standard deviations": (axes, variances**0.5),
        "descending order": (axes[::-1], variances[::-1]),
        "data that is not centred": (TruncatedSVD(4).fit(X).components_,),
        "data that is standardised": (scaled.components_,),
        "transposed data": (PCA().fit(X.T).components_,),
        "too few digits": (axes.round(1),),
        "Wrong: PC1 to PC9 are off": (np.eye(9),),
        "PC4 are off by up to 90°": (0 * axes,),
        "is NaN": (axes * np.nan,),
        "complex": (axes + 1j,),
    }
    for words, answer in mistakes.items():
        with pytest.raises(AssertionError, match=words):
            assert_pca(X, *answer)
    with pytest.raises(AssertionError, match="standardised with the divisor n"):
        assert_pca(X, scaled.components_, scaled.explained_variance_, standardize=True)


def test_a_mistake_in_the_call_is_no_failed_assertion():
    with pytest.raises(TypeError, match="either"):
        assert_pca(X)
    with pytest.raises(ValueError, match=r"X\[0, 0\]"):
        assert_pca(X * np.nan, FIT.components_)
    with pytest.raises(ValueError, match="tol"):
        assert_pca(X, FIT.components_, tol=2)


def test_frames_and_their_files_are_matched_by_name(tmp_path):
    frame = pd.DataFrame(X, [f"cell{i}" for i in range(80)], list("abcdefghi"))
    axes = pd.DataFrame(FIT.components_, columns=frame.columns).iloc[:, ::-1]
    scores = pd.DataFrame(FIT.transform(X), frame.index).iloc[::-1]
    assert pcalab.grade(frame, axes) and pcalab.grade(frame, scores=scores)
    assert not pcalab.grade(X, axes)
    with pytest.raises(ValueError, match="lacks the column `a`"):
        pcalab.grade(frame, axes.rename(columns={"a": "z"}))

    paths = [tmp_path / name for name in ("X.csv", "axes.csv", "variances.csv")]
    frame.to_csv(paths[0])
    for index in (True, False):
        axes.to_csv(paths[1], index=index)
        pd.Series(FIT.explained_variance_).to_csv(paths[2], index=index)
        assert_pca(*paths)
    np.save(tmp_path / "axes.npy", FIT.components_.astype(np.float32))
    np.save(tmp_path / "variances.npy", FIT.explained_variance_)
    assert_pca(paths[0], tmp_path / "axes.npy", tmp_path / "variances.npy")


def test_sparse_and_weighted_data():
    counts = sparse.random(120, 40, 0.1, "csr", random_state=0)
    pca = PCA(5, svd_solver="arpack", random_state=0).fit(counts)
    assert_pca(counts, pca.components_, pca.explained_variance_)
    assert_pca(counts, scores=pca.transform(counts))
    uncentred = TruncatedSVD(5, algorithm="arpack", random_state=0).fit_transform(counts)
    assert_pca(counts, scores=uncentred, center=False)
    assert "not centred" in pcalab.grade(counts, scores=uncentred).verdict

    weights = RANDOM.uniform(size=80)
    values, vectors = np.linalg.eigh(np.cov(X.T, aweights=weights))
    assert_pca(X, vectors[:, ::-1], values[::-1], sample_weight=weights)
    assert not pcalab.grade(X, vectors[:, ::-1])
