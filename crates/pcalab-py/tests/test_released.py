"""Estimators that version 0.1.0 pickled are whole, and give the answers that it gave."""

import inspect
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.decomposition import KernelPCA

FOLDER = Path(__file__).parent / "released"
MODELS = Path(__file__).parent / "../../pcalab/tests/fixtures/released"
NAMES = ["pca", "incremental", "dask", "mixed", "kernel", "robust-rows", "robust-cells", "ppca"]


def released(name):
    """The estimator, some new rows, and what it gave for them."""
    answers = json.loads((FOLDER / f"{name}.json").read_text())
    rows = pd.DataFrame(answers["rows"]) if name == "mixed" else np.array(answers["rows"])
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes()), rows, answers


def assert_near(found, expected):
    """To the default tolerance, of the largest entry."""
    assert_allclose(found, expected, rtol=0, atol=1e-8 * np.abs(expected).max())


def attributes(estimator):
    public = [name for name in dir(estimator) if name.endswith("_") and not name.startswith("_")]
    return {name for name in public if hasattr(estimator, name)}


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_gives_the_same_scores_and_outliers(name):
    estimator, rows, answers = released(name)
    for copy in [estimator, pickle.loads(pickle.dumps(estimator))]:
        assert_near(copy.transform(rows), answers["scores"])
        for field, expected in answers.get("outliers", {}).items():
            assert_near(getattr(copy.outliers(rows), field), expected)


@pytest.mark.parametrize("name", NAMES)
def test_a_pickle_has_every_parameter_and_attribute_of_a_new_fit(name):
    estimator, rows, _ = released(name)
    assert set(estimator.get_params()) == set(inspect.signature(type(estimator)).parameters)
    assert type(estimator).__name__ in repr(estimator)
    random = np.random.default_rng(0)
    signal = random.normal(size=(200, 2)) @ random.normal(size=(2, rows.shape[1]))
    data = rows if name == "mixed" else signal + 0.1 * random.normal(size=signal.shape)
    if name == "ppca":
        data[0, 0] = np.nan
    assert attributes(clone(estimator).fit(data)) <= attributes(estimator)
    assert_near(estimator.fit_transform(data), clone(estimator).fit_transform(data))


def test_a_stream_that_was_pickled_midway_goes_on():
    estimator, rows, answers = released("incremental")
    whole = pcalab.PCA(2).fit(np.vstack([answers["seen"], rows]))
    assert_near(estimator.partial_fit(rows).transform(rows), whole.transform(rows))


def test_a_kernel_that_asked_for_a_learned_inverse_has_one():
    estimator, _, answers = released("kernel")
    theirs = KernelPCA(2, kernel="rbf", fit_inverse_transform=True).fit(estimator.X_fit_)
    scores = answers["scores"]
    assert_near(estimator.inverse_transform(scores), theirs.inverse_transform(scores))


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.json")), ids=lambda path: path.stem)
def test_a_model_file_gives_the_same_scores(path):
    answers = json.loads((MODELS / "answers" / path.name).read_text())
    rows = pd.DataFrame(answers["rows"], dtype=float).add_prefix("c")
    if path.stem == "mixed":
        # That version saved the codes 007, 1E1 and 2.0 as the levels 7, 10 and 2.
        kinds = np.where(rows.c3 == 1, "high", "low")
        rows = rows.iloc[:, :3].assign(kind=kinds, code=["007", "1E1", "2.0", "007"])
    assert_near(pcalab.load(path).transform(rows), answers["scores"])
