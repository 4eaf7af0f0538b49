"""The estimators, against scikit-learn's checks and its own results."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, RobustPCA, TruncatedSVD
from scipy import sparse
from scipy.linalg import LinAlgWarning
from sklearn import decomposition
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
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
        PCA(2),
        PCA(2, center=False),
        PCA(2, row_total=10, log=True, most_variable=3),
        IncrementalPCA(2),
        TruncatedSVD(algorithm="arpack"),
        TruncatedSVD(),
        KernelPCA(),
        RobustPCA(),
        PPCA(),
        KernelPCA(kernel="rbf", fit_inverse_transform=True),
    ],
    ids=repr,
)
def test_check_estimator(estimator):
    estimator_checks.check_estimator(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (PCA(), "it keeps min(n, d) components, and repeating rows raises n"),
        (IncrementalPCA(), "it keeps min(n, d) components, and repeating rows raises n"),
        (PCA(2, whiten=True), "variances divide by n − 1, and relative weights give no n"),
    ],
    ids=repr,
)
def test_check_estimator_where_repeated_rows_differ_from_weighted_ones(estimator, reason):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    results = estimator_checks.check_estimator(
        estimator, expected_failed_checks=dict.fromkeys(checks, reason)
    )
    assert [result["check_name"] for result in results if result["status"] == "xfail"] == checks


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("kind", [*CLASSES, TruncatedSVD])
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


@pytest.mark.parametrize("name", ["PCA", "IncrementalPCA", "KernelPCA", "TruncatedSVD"])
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


@pytest.mark.parametrize("count", [None, 61, 62])
def test_a_singular_covariance_scores_as_if_rounding_were_its_noise(count):
    """Three pixels are always zero. scikit-learn gives them whatever variance rounding leaves."""
    varies = DIGITS.std(axis=0) > 0
    within = decomposition.PCA(svd_solver="full").fit(DIGITS[:, varies])
    rounding = np.finfo(float).eps * within.explained_variance_.sum()
    expected = within.score_samples(DIGITS[:, varies]) - 1.5 * np.log(2 * np.pi * rounding)
    pca = PCA(count).fit(DIGITS)
    with pytest.warns(LinAlgWarning, match="only 61 of the model's 64 dimensions"):
        assert_near(pca.score_samples(DIGITS), expected)
    with pytest.warns(LinAlgWarning):
        assert_allclose(pca.score(DIGITS + ~varies), -1.5 / rounding, rtol=1e-9)
    with pytest.raises(ValueError, match="only 61 of its 64 dimensions"):
        pca.get_precision()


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


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid", "cosine", np.dot])
@pytest.mark.parametrize("alpha", [0.1, 3])
def test_the_learned_inverse_matches(X, kernel, alpha):
    X, new = X[:40, :8] - 4.5, X[40:50, :8] - 4.5
    options = {"kernel": kernel, "alpha": alpha, "fit_inverse_transform": True}
    ours, theirs = (kind(4, **options).fit(X) for kind in (KernelPCA, decomposition.KernelPCA))
    assert_near(ours.dual_coef_, theirs.dual_coef_)
    assert_near(ours.X_transformed_fit_, theirs.X_transformed_fit_)
    scores = theirs.transform(new)
    for copy in [ours, pickle.loads(pickle.dumps(ours))]:
        assert_near(copy.inverse_transform(scores), theirs.inverse_transform(scores))


@pytest.mark.parametrize("solver", ["auto", "nystrom"])
def test_the_learned_inverse_follows_standardising_and_is_saved(X, tmp_path, solver):
    X = X[:40, :8]
    options = {"kernel": "poly", "degree": 2, "alpha": 0.1, "fit_inverse_transform": True}
    ours = KernelPCA(3, standardize=True, eigen_solver=solver, **options).fit(X)
    scaler = StandardScaler().fit(X)
    scaler.scale_ = X.std(axis=0, ddof=1)
    theirs = decomposition.KernelPCA(3, **options)
    scores = theirs.fit_transform(scaler.transform(X))
    ours.save(tmp_path / "m.json")
    loaded = pcalab.load(tmp_path / "m.json")
    assert (loaded.fit_inverse_transform, loaded.alpha) == (True, 0.1)
    expected = scaler.inverse_transform(theirs.inverse_transform(scores))
    assert_near(loaded.inverse_transform(scores), expected)


def test_alpha_without_a_learned_inverse_is_a_warning(X):
    pca = KernelPCA(2, kernel="rbf", alpha=0.1).fit(X)
    assert not hasattr(pca, "dual_coef_")
    with pytest.warns(UserWarning, match="fit_inverse_transform=True"):
        pca.inverse_transform(pca.transform(X[:3]))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "cosine"])
@pytest.mark.parametrize("columns", [50, 3000])
def test_kernel_results_match_on_sparse_rows(kernel, columns):
    rows = sparse.random_array((70, columns), density=0.1, rng=0, format="csr")
    old, new = rows[:60], rows[60:]
    ours, theirs = (kind(4, kernel=kernel) for kind in (KernelPCA, decomposition.KernelPCA))
    assert_near(ours.fit_transform(old.tocoo()), theirs.fit_transform(old))
    assert sparse.issparse(ours.X_fit_) == (columns > 2000) and ours.gamma_ == theirs.gamma_
    for form in [new, new.tocsc(), new.toarray()]:
        assert_near(ours.transform(form), theirs.transform(new))
    assert ours.transform(new.astype(np.float32)).dtype == np.float32


@pytest.mark.parametrize(
    "options",
    [{"standardize": True}, {"gamma": "median"}, {"eigen_solver": "nystrom"}, {"kernel": "isomap"}],
    ids=str,
)
def test_each_option_of_a_kernel_takes_wide_sparse_rows(options):
    rows = sparse.random_array((30, 2100), density=0.1, rng=0)
    pca = KernelPCA(2, kernel="rbf").set_params(**options)
    assert_near(pca.fit(rows).transform(rows), pca.fit_transform(rows.toarray()))


@pytest.mark.parametrize("data", [WINE, DIGITS[:20]], ids=["tall", "wide"])
def test_no_components_match(data, tmp_path):
    theirs = decomposition.PCA(0, svd_solver="full").fit(data)
    ours = pickle.loads(pickle.dumps(PCA(0, whiten=True).fit(data)))
    for name in [
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "singular_values_",
        "mean_",
        "noise_variance_",
        "n_components_",
    ]:
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-9)
    assert ours.transform(data).shape == ours.fit_transform(data).shape == (len(data), 0)
    assert len(ours.get_feature_names_out()) == 0
    assert_near(ours.get_covariance(), theirs.get_covariance())
    assert_near(ours.get_precision(), theirs.get_precision())
    assert_near(cross_val_score(ours, data), cross_val_score(theirs, data))
    with pytest.raises(ValueError, match="n_components is 0"):
        ours.save(tmp_path / "m.json")


@pytest.mark.parametrize("first", [3, 40])
def test_the_first_batch_sets_the_width(X, first):
    ours, theirs = IncrementalPCA(), decomposition.IncrementalPCA()
    for batch in np.split(X, [first, 100]):
        assert ours.partial_fit(batch).n_components_ == theirs.partial_fit(batch).n_components_
    assert_near(ours.components_, PCA(ours.n_components_).fit(X).components_)


@pytest.mark.parametrize("size", [None, 7, 500])
def test_the_batch_size_matches(X, size):
    kinds = IncrementalPCA, decomposition.IncrementalPCA
    ours, theirs = (kind(batch_size=size).fit(X) for kind in kinds)
    assert (ours.batch_size_, ours.n_components_) == (theirs.batch_size_, theirs.n_components_)
    assert not hasattr(clone(ours), "batch_size_")


@pytest.mark.parametrize("kind", CLASSES)
def test_grid_search_over_a_pipeline(kind):
    data, labels = load_wine(return_X_y=True)
    pipeline = make_pipeline(kind(standardize=True), RidgeClassifier())
    key = f"{kind.__name__.lower()}__n_components"
    search = GridSearchCV(pipeline, {key: [1, 4]}, cv=3, error_score="raise").fit(data, labels)
    assert search.best_params_ == {key: 4} and search.best_score_ > 0.85


@pytest.mark.filterwarnings("ignore:.*the data is not low rank plus sparse")
@pytest.mark.parametrize("kind", CLASSES)
def test_a_pickle_keeps_every_bit_and_the_names(X, kind):
    frame = pd.DataFrame(X).add_prefix("c")
    fitted = kind(3).set_output(transform="pandas").fit(frame)
    scores = pickle.loads(pickle.dumps(fitted)).transform(frame)
    assert_array_equal(scores, fitted.transform(frame))
    assert list(scores.columns) == [f"{kind.__name__.lower()}{j}" for j in range(3)]
    assert not hasattr(clone(fitted), "n_components_")
