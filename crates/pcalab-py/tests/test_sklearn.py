"""The estimators, against scikit-learn's checks and its own results."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, RobustPCA
from sklearn import decomposition
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

CLASSES = [PCA, IncrementalPCA, KernelPCA, RobustPCA]
DIGITS, WINE = load_digits().data, load_wine().data


def assert_near(ours, theirs):
    """To 1e-9 of the largest entry."""
    assert np.shape(ours) == np.shape(theirs)
    assert_allclose(ours, theirs, rtol=0, atol=1e-9 * np.abs(theirs).max())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        PCA(),
        IncrementalPCA(),
        KernelPCA(),
        RobustPCA(),
        PPCA(),
        PCA(whiten=True),
        KernelPCA(kernel="rbf"),
    ],
    ids=repr,
)
def test_check_estimator(estimator):
    estimator_checks.check_estimator(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize(
    "check",
    [
        "dataframe_column_names_consistency",
        "get_feature_names_out_error",
        "transformer_get_feature_names_out_pandas",
        "set_output_transform_pandas",
        "global_output_transform_pandas",
    ],
)
def test_checks_of_data_frames(kind, check):
    getattr(estimator_checks, f"check_{check}")(kind.__name__, kind())


@pytest.mark.parametrize("name", ["PCA", "IncrementalPCA", "KernelPCA"])
def test_every_parameter_is_there_with_its_default(name):
    ours = list(inspect.signature(globals()[name]).parameters.values())
    theirs = inspect.signature(getattr(decomposition, name)).parameters.values()
    assert {(p.name, p.default) for p in theirs} <= {(p.name, p.default) for p in ours}


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize(
    ("data", "count"), [(DIGITS, 10), (DIGITS, 61), (DIGITS, 0.95), (WINE, 2), (WINE, None)]
)
def test_results_match_the_full_svd(data, count, whiten):
    ours = PCA(count, whiten=whiten).fit(data)
    theirs = decomposition.PCA(count, whiten=whiten, svd_solver="full").fit(data)
    for name in ["explained_variance_", "explained_variance_ratio_", "singular_values_", "mean_"]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-9)
    assert_near(ours.components_, theirs.components_)
    assert_allclose(ours.noise_variance_, theirs.noise_variance_, rtol=1e-9, atol=1e-20)
    scores = theirs.transform(data)
    assert_near(ours.transform(data), scores)
    assert_near(ours.inverse_transform(scores), theirs.inverse_transform(scores))


@pytest.mark.parametrize(("data", "count"), [(DIGITS, 10), (WINE, 5), (WINE, None)])
@pytest.mark.parametrize("whiten", [False, True])
def test_the_density_matches_and_does_not_depend_on_whitening(data, count, whiten):
    ours = PCA(count, whiten=whiten).fit(data)
    theirs = decomposition.PCA(count, svd_solver="full").fit(data)
    assert_near(ours.get_covariance(), theirs.get_covariance())
    assert_near(ours.get_precision(), theirs.get_precision())
    assert_near(ours.score_samples(data), theirs.score_samples(data))
    assert_near(ours.score(data), theirs.score(data))


def test_a_singular_covariance_has_no_density():
    with pytest.raises(ValueError, match="only 61 of its 64 dimensions"):
        PCA().fit(DIGITS).score(DIGITS)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "cosine", np.dot])
@pytest.mark.parametrize("count", [4, None])
def test_kernel_results_match(X, kernel, count):
    X, new = X[:60, :8] - 4, X[60:70, :8] - 4
    ours, theirs = (kind(count, kernel=kernel) for kind in (KernelPCA, decomposition.KernelPCA))
    assert_near(ours.fit_transform(X)[:, :4], theirs.fit_transform(X)[:, :4])
    assert_near(ours.transform(new)[:, :4], theirs.transform(new)[:, :4])
    assert_near(ours.eigenvalues_, theirs.eigenvalues_[: ours.n_components_])
    assert_near(ours.eigenvectors_[:, :4], theirs.eigenvectors_[:, :4])
    assert ours.n_components_ == (count or (59 if kernel in ("poly", "rbf") else 8))


@pytest.mark.parametrize("kind", CLASSES)
def test_grid_search_over_a_pipeline(kind):
    data, labels = load_wine(return_X_y=True)
    pipeline = make_pipeline(kind(standardize=True), RidgeClassifier())
    key = f"{kind.__name__.lower()}__n_components"
    search = GridSearchCV(pipeline, {key: [1, 4]}, cv=3, error_score="raise").fit(data, labels)
    assert search.best_params_ == {key: 4} and search.best_score_ > 0.85


@pytest.mark.filterwarnings("ignore:the low-rank part has rank")
@pytest.mark.parametrize("kind", CLASSES)
def test_a_pickle_keeps_every_bit_and_the_names(X, kind):
    frame = pd.DataFrame(X).add_prefix("c")
    fitted = kind(3).set_output(transform="pandas").fit(frame)
    scores = pickle.loads(pickle.dumps(fitted)).transform(frame)
    assert_array_equal(scores, fitted.transform(frame))
    assert list(scores.columns) == [f"{kind.__name__.lower()}{j}" for j in range(3)]
    assert not hasattr(clone(fitted), "n_components_")
