"""Which cells are numbers, levels and gaps, in a fit and under a model that the command saved."""

import json
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pcalab
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import MixedPCA
from scipy import sparse


@pytest.fixture
def frame(X):
    numbers = pd.DataFrame(X[:60, :4].round(3), columns=list("abcd"))
    return numbers.assign(kind=np.resize(["x", "y", "z"], 60))


def decimals(column):
    return column.map(lambda cell: Decimal(str(cell)))


@pytest.mark.parametrize(
    "form",
    [
        lambda column: column.astype(object),
        lambda column: column.astype("Float64"),
        decimals,
        lambda column: decimals(column).astype(pd.ArrowDtype(pa.decimal128(9, 3))),
    ],
)
def test_numbers_of_any_dtype_are_numbers(frame, form):
    given = frame.assign(a=form(frame.a))
    mixed = MixedPCA(3).fit(given)
    assert list(mixed.categories_) == ["kind"]
    assert_allclose(mixed.transform(given), MixedPCA(3).fit_transform(frame), atol=1e-8)
    given.loc[4, "a"] = None
    with pytest.raises(ValueError, match="'a' is missing at position 4"):
        mixed.fit(given)


def test_codes_are_levels_where_their_dtype_or_the_caller_says_so(frame):
    codes = pd.Series(np.arange(60) % 2)
    given = frame.assign(a=codes.astype("category"), b=(codes > 0).astype(object), c=codes)
    assert list(MixedPCA(2, categorical=["c"]).fit(given).categories_) == ["a", "b", "c", "kind"]


def test_a_word_among_measurements_is_refused(frame):
    frame["a"] = ["?", *frame.a[1:]]
    with pytest.raises(ValueError, match=r"'a' holds both fractions and '\?'"):
        MixedPCA(2).fit(frame)


@pytest.mark.parametrize("levels", [["None", "nan", "NaT"], ["1E1", "10", "010"]])
def test_text_is_a_level_whatever_it_spells(frame, levels):
    given = frame.assign(kind=np.resize(levels, 60))
    mixed = MixedPCA(3).fit(given)
    assert mixed.categories_ == {"kind": sorted(levels)}
    assert_allclose(mixed.explained_variance_, MixedPCA(3).fit(frame).explained_variance_)


def command(folder, line):
    words = [sys.executable, "-m", "pcalab", *line.split()]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True).stdout


def with_gaps(frame):
    """Rows 3, 5, 8, 13 and 21 each have one."""
    frame = frame.astype({"c": object})
    frame.loc[3, "a"] = np.nan
    frame.loc[5, "b"] = -99.9
    frame.loc[8, "c"] = "unknown"
    frame.loc[13, "kind"] = None
    frame.loc[21, "kind"] = "unknown"
    return frame


@pytest.mark.parametrize("missing", ["mean", "ppca", "drop"])
@pytest.mark.parametrize(
    "flags", ["--exclude kind", "--categorical kind", "--exclude kind --backend kernel"]
)
def test_a_loaded_model_treats_gaps_as_the_command_does(frame, tmp_path, flags, missing):
    with_gaps(frame).to_csv(tmp_path / "a.csv", index=False)
    command(
        tmp_path, f"fit a.csv -k 2 --model m.json --na -99.9,unknown --missing {missing} {flags}"
    )
    expected = json.loads(command(tmp_path, "transform m.json a.csv --json"))["rows"]
    rows, gaps = pd.read_csv(tmp_path / "a.csv"), [3, 5, 8, 13, 21]
    if "--exclude" in flags:
        rows, gaps = rows.drop(columns="kind"), gaps[:3]
    model = pcalab.load(tmp_path / "m.json")
    scores = model.transform(rows)
    left_out = gaps if missing == "drop" else []
    assert np.isnan(scores[left_out]).all()
    assert_allclose(np.delete(scores, left_out, axis=0), expected, atol=1e-8)
    if "kernel" not in flags:
        assert_array_equal(np.flatnonzero(np.isnan(model.outliers(rows).residual)), left_out)
    assert rows.b[5] == -99.9


def test_a_code_is_found_in_any_form_of_array(X, tmp_path):
    X[5, 2] = -99.9
    np.save(tmp_path / "a.npy", X)
    command(tmp_path, "fit a.npy -k 2 --model m.json --na -99.9 --missing mean")
    expected = json.loads(command(tmp_path, "transform m.json a.npy --json"))["rows"]
    model = pcalab.load(tmp_path / "m.json")
    for form in [X, X.tolist(), sparse.coo_array(X)]:
        assert_allclose(model.transform(form), expected, atol=1e-8)
    narrow = model.transform(X.astype(np.float32))
    assert narrow.dtype == np.float32
    assert_allclose(narrow, expected, atol=1e-4)


def test_a_code_is_refused_by_a_model_that_takes_no_gaps(X, tmp_path):
    np.save(tmp_path / "a.npy", X)
    command(tmp_path, "fit a.npy -k 2 --model m.json --na -99")
    X[5, 2] = -99
    with pytest.raises(ValueError, match=r"X\[5, 2\] is missing .* -99"):
        pcalab.load(tmp_path / "m.json").transform(X)
