"""SciPy's LinearOperator as the data."""

import pickle
import signal
import threading

import numpy as np
import pcalab
import pytest
from numpy.testing import assert_allclose
from pcalab import PCA, IncrementalPCA, KernelPCA, TruncatedSVD
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from sklearn.base import clone


def by_vectors(X, before=lambda: None):
    """X by its products with single vectors, each of which first calls `before`."""

    def times(matrix, vector):
        before()
        return matrix @ vector

    return LinearOperator(X.shape, lambda v: times(X, v), lambda u: times(X.T, u), dtype=X.dtype)


@pytest.mark.parametrize(
    "estimator",
    [
        PCA(3),
        PCA(3, svd_solver="krylov", standardize=True, whiten="zca"),
        PCA(3, svd_solver="randomized", n_oversamples=27, whiten=True),
        PCA(0.9),
        PCA(3, center=False),
        TruncatedSVD(3, n_oversamples=27),
        TruncatedSVD(3, algorithm="auto"),
    ],
    ids=repr,
)
def test_an_operator_gives_the_fit_of_its_matrix(X, estimator):
    plain = clone(estimator).fit(X)
    assert_allclose(estimator.fit_transform(by_vectors(X)), plain.transform(X), atol=1e-6)
    assert_allclose(estimator.explained_variance_, plain.explained_variance_, rtol=1e-7)
    assert_allclose(estimator.explained_variance_ratio_, plain.explained_variance_ratio_, rtol=1e-7)
    assert_allclose(plain.transform(aslinearoperator(X[:1])), plain.transform(X[:1]), atol=1e-10)


@pytest.mark.parametrize(("given", "result"), [("f4", "f4"), ("i8", "f8")])
def test_the_precision_is_the_operators(X, given, result):
    X = (100 * (X - 5)).astype(given)
    pca = PCA(3)
    assert pca.fit_transform(aslinearoperator(X)).dtype == result
    assert_allclose(pca.explained_variance_, np.linalg.eigvalsh(np.cov(X.T))[:-4:-1], rtol=1e-4)


@pytest.mark.parametrize("estimator", [PCA(2), TruncatedSVD(2)], ids=repr)
def test_a_large_operator_has_no_ratios(estimator):
    random = np.random.default_rng(0)
    left = random.normal(size=(1100, 3))
    right = random.normal(size=(3, 1200))
    estimator.fit(aslinearoperator(left) @ aslinearoperator(right))
    estimator = pickle.loads(pickle.dumps(estimator))
    ratios = estimator.explained_variance_ratio_
    assert ratios.shape == (2,) and np.isnan(ratios).all()
    plain = clone(estimator).fit(left @ right)
    assert_allclose(estimator.explained_variance_, plain.explained_variance_, rtol=1e-7)


def test_what_needs_the_total_variance_refuses_a_large_operator():
    X = np.outer(np.sin(np.arange(1100)), np.cos(np.arange(1100)))
    pca = PCA(1).fit(aslinearoperator(X))
    for call in [pca.score, pca.fit_limits, pca.diagnose, pca.report]:
        with pytest.raises(ValueError, match="large operator"):
            call(X[:20])


@pytest.mark.parametrize("calls", [0, 20, 50])
def test_an_exception_in_a_product_comes_back_as_itself(X, calls):
    remaining = iter(range(calls))
    raised = TypeError("the user's own")

    def fail_in_the_end():
        if next(remaining, None) is None:
            raise raised

    pca = PCA(2).fit(X[:10])
    with pytest.raises(TypeError) as caught:
        pca.fit(by_vectors(X, fail_in_the_end))
    assert caught.value is raised and pca.n_samples_ == 10
    assert pca.fit(by_vectors(X)).n_samples_ == 200


def test_products_run_on_the_callers_thread_and_may_use_pcalab(X):
    threads = set()

    def note_the_thread():
        if not threads:
            KernelPCA(2).fit(X)
        threads.add(threading.get_ident())

    PCA(2).fit(by_vectors(X, note_the_thread))
    assert threads == {threading.get_ident()}


def test_ctrl_c_stops_a_fit(X):
    with pytest.raises(KeyboardInterrupt):
        PCA(2).fit(by_vectors(X, lambda: signal.raise_signal(signal.SIGINT)))


def test_a_transform_needs_no_transpose_but_a_fit_does(X):
    class Forward(LinearOperator):
        def _matvec(self, vector):
            return X @ vector

    pca = PCA(2).fit(X)
    for operator in [LinearOperator(X.shape, lambda v: X @ v), Forward(float, X.shape)]:
        assert_allclose(pca.transform(operator), pca.transform(X), atol=1e-10)
        with pytest.raises(TypeError, match="no rmatvec"):
            pca.fit(operator)


def test_what_an_operator_cannot_do_is_refused(X):
    operator = aslinearoperator(X)
    pca = PCA(2).fit(X)
    complex_inside = LinearOperator(X.shape, lambda v: 1j * X @ v, lambda u: X.T @ u, dtype=float)
    another_transpose = LinearOperator(X.shape, lambda v: X @ v, lambda u: 2 * X.T @ u)
    for bad, message in [
        (aslinearoperator(1j * X), "real numbers"),
        (complex_inside, "real numbers"),
        (another_transpose, "another matrix"),
        (operator * np.nan, "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            pca.fit(bad)
    with pytest.raises(ValueError, match="svd_solver='auto'"):
        PCA(2, svd_solver="full").fit(operator)
    with pytest.raises(ValueError, match="sample_weight"):
        pca.fit(operator, sample_weight=np.ones(200))
    with pytest.raises(ValueError, match="expecting 30 features"):
        pca.transform(operator.T)
    for call in [pca.score, pca.denoise, IncrementalPCA().fit, KernelPCA().fit, pcalab.evaluate]:
        with pytest.raises(TypeError, match="only products"):
            call(operator)
