import os
import subprocess
import sys

import numpy as np
import pcalab
import pytest
from scipy import sparse


def test_advice_by_shape_names_a_solver_that_pca_takes(X):
    advice = pcalab.advise(rows=2e6, cols=30, k=5, dtype=np.float32, memory=8e9)
    assert (advice.recommended, advice.placement) == ("covariance", "memory")
    assert advice.reason in repr(advice) and "f32" in repr(advice)
    assert pcalab.PCA(5, svd_solver=advice.recommended).fit(X).choice_ is None
    assert "covariance" in pcalab.PCA(5).fit(X).choice_


def test_advice_on_data_sees_its_spectrum(X):
    assert pcalab.advise(X, 30).recommended == "covariance"
    assert pcalab.advise(np.c_[X[:, 1:], X[:, 1] + 1e-10 * X[:, 0]], 30).recommended == "svd"
    scattered = sparse.random_array((9000, 8000), density=1e-3, format="csr", rng=0)
    assert pcalab.advise(scattered, 3).recommended == "krylov"


@pytest.mark.parametrize(
    ("shape", "condition", "offset", "dtype", "outlook"),
    [
        ((2000, 20), 10, 0, np.float64, "right"),
        ((2000, 20), 10, 1e7, np.float64, "off"),
        ((2000, 20), 10, 1e3, np.float32, "off"),
        ((600, 200), 2, 0, np.float64, "off"),
    ],
)
def test_the_call_for_scikit_learn_is_right_and_its_default_fares_as_foreseen(
    shape, condition, offset, dtype, outlook
):
    X = pcalab.generate("spectrum", shape, condition=condition, offset=offset, dtype=dtype).data
    tool = pcalab.advise(X, 5, tool="sklearn").tool
    default = tool["defaults"][0]
    assert (tool["outlook"], default["outlook"]) == ("right", outlook)

    true_axes = np.linalg.svd(X - X.mean(0, dtype=float), full_matrices=False)[2][:5]
    names = {"X": X}
    for code, is_right in [(tool["call"], True), (default["call"], outlook == "right")]:
        exec(code, names)  # noqa: S102 (running it is the test)
        cosines = np.abs((names["pca"].components_ * true_axes).sum(1))
        assert (cosines.min() > np.cos(np.radians(1))) == is_right, code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either X"),
        ({"X": [[1, 2], [3, 5]], "rows": 2, "cols": 2}, "either X"),
        ({"X": [[1, 2], [3, np.nan]]}, r"X\[1, 1\] is NaN"),
        ({"rows": 9, "cols": 2, "tool": "matlab"}, "one of sklearn"),
        ({"rows": -1, "cols": 2}, "rows is -1"),
        ({"rows": 9, "cols": 2, "k": 0.5}, "a count"),
        ({"rows": 9, "cols": 2, "dtype": int}, "float32"),
    ],
)
def test_bad_questions_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        pcalab.advise(**arguments)


def test_a_damaged_calibration_is_ignored_with_a_warning(tmp_path):
    (tmp_path / "calibration.json").write_text("{")
    code = "import pcalab; print(pcalab.advise(rows=99, cols=9))"
    environment = os.environ | {"PCALAB_CACHE": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, check=True
    )
    assert b"built-in rates" in run.stdout and b"is damaged" in run.stderr
