"""The command, Python and the library's model file give the same answers and the same notes."""

import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, KernelPCA, MixedPCA, RobustPCA
from sklearn.base import clone

BACKENDS = {
    "auto": PCA(2),
    "krylov": PCA(2, svd_solver="krylov"),
    "robust-auto": RobustPCA(2),
    "kernel": KernelPCA(2, kernel="rbf", gamma="median"),
}


class Feature(NamedTuple):
    """One thing that can be asked of a fit, in each front end's terms."""

    flags: str
    reading: dict
    parameters: dict
    refused_by: tuple = ()


NUMBERS = "a,b,c,still"
FEATURES = {
    "plain": Feature("", {}, {}),
    "gaps": Feature(
        "--na -99 --missing mean", {"columns": "a,b,holes,still", "na": -99, "missing": "mean"}, {}
    ),
    "categories": Feature("--categorical kind", {"categorical": "kind"}, {}, ("robust-auto",)),
    "standardising": Feature("--standardize", {}, {"standardize": True}),
    "whitening": Feature("--whiten", {}, {"whiten": True}),
    "weights": Feature("--weights w", {"weights": "w"}, {}, ("robust-auto", "kernel")),
    "no centring": Feature("--no-center", {}, {"center": False}),
}
CASES = [
    (backend, feature)
    for backend, estimator in BACKENDS.items()
    for feature in FEATURES
    if FEATURES[feature].parameters.keys() <= estimator.get_params().keys()
]


@pytest.fixture
def frame(X, tmp_path, monkeypatch):
    """It is in a.csv too. The column `still` is constant, so every fit has a caution to give."""
    frame = pd.DataFrame(X[:60, :3], columns=list("abc")).assign(
        still=0.0,
        holes=np.where(np.arange(60) % 9 == 4, -99, X[:60, 3]),
        kind=np.resize(["x", "y", "z"], 60),
        w=np.resize([1, 0, 2.5, 4], 60),
    )
    monkeypatch.chdir(tmp_path)
    frame.to_csv("a.csv", index=False)
    return frame


def command(line):
    words = [sys.executable, "-m", "pcalab", *line.split(), "--json"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    return json.loads(done.stdout) if done.returncode == 0 else done.stderr


def assert_near(found, expected):
    """To the default tolerance, of the largest entry."""
    assert_allclose(found, expected, rtol=0, atol=1e-8 * np.abs(expected).max())


@pytest.mark.parametrize(("backend", "name"), CASES)
def test_all_front_ends_agree(frame, backend, name):
    feature = FEATURES[name]
    reading = {"columns": NUMBERS} | feature.reading
    flags = f"--backend {backend} --columns {reading['columns']} {feature.flags}"
    printed = command(f"fit a.csv -k 2 --model theirs.json {flags}")
    table = pcalab.read("a.csv", **reading)
    estimator = clone(BACKENDS[backend]).set_params(**feature.parameters)
    if backend in feature.refused_by:
        with pytest.raises(ValueError) as caught:
            estimator.fit(table)
        fault = str(caught.value).split(";")[0]
        assert fault in printed
        return

    estimator.fit(table)
    assert estimator.backend_ == printed["backend"]
    assert_near(estimator.explained_variance_, printed["explained_variance"])
    cautions = [d["message"] for d in printed["diagnoses"] if d["kind"] == "constant-column"]
    assert cautions == ["nothing varies in `still`"]
    assert_say_the_same([*table.notes, *estimator.notes_], printed["notes"] + cautions)
    diagnosed = [d["kind"] for d in printed["diagnoses"] if d["kind"] != "constant-column"]
    assert [found.kind for found in estimator.diagnose(table)] == diagnosed

    # Each front end applies the model file that the other wrote.
    estimator.save("ours.json")
    loaded = pcalab.load("theirs.json")
    for method in ["transform", "denoise"]:
        expected = command(f"{method} ours.json a.csv")["rows"]
        assert_near(getattr(estimator, method)(table), expected)
        assert_near(getattr(loaded, method)(pcalab.read("a.csv", like=loaded)), expected)


def assert_say_the_same(notes, others):
    """Their remedies, which follow a semicolon, are in each front end's own terms."""
    assert [note.split(";")[0] for note in notes] == [note.split(";")[0] for note in others]


@pytest.mark.parametrize("missing", ["mean", "ppca"])
def test_a_weighted_or_incomplete_frame_gives_the_commands_fit(frame, missing):
    weights = frame.w if missing == "mean" else None
    flags = "--columns a,b,holes --categorical kind --na -99" + " --weights w" * (missing == "mean")
    printed = command(f"fit a.csv -k 2 --missing {missing} {flags}")
    given = frame[["a", "b", "holes", "kind"]].replace(-99, np.nan)
    mixed = MixedPCA(2, missing=missing).fit(given, sample_weight=weights)
    assert_near(mixed.components_, printed["components"])
    assert_near(mixed.explained_variance_, printed["explained_variance"])
