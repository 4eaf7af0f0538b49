"""An assertion for the tests of any PCA."""

from typing import Any

from ._core import MalformedAnswer
from ._grade import Matrix, grade
from ._table import Table

__all__ = ["assert_pca"]


def assert_pca(
    X: Matrix | Table,
    components: Matrix | None = None,
    variances: Matrix | None = None,
    **options: Any,
) -> None:
    """Raise an AssertionError unless `components` and any `variances` are the leading ones of X.

    The error says which components are wrong, by how much, and any usual cause. Signs and scales
    of the axes do not matter, and tied ones may be turned within their span. The arguments are
    those of `pcalab.grade`, such as scores=..., standardize=True and tol=1e-10.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> X = [[13, 21], [7, 22], [12, 19], [8, 17]]
    >>> pca = PCA().fit(X)
    >>> assert_pca(X, pca.components_, pca.explained_variance_)
    """
    # pytest then points at the caller's line.
    __tracebackhide__ = True
    try:
        grading = grade(X, components, variances, **options)
    except MalformedAnswer as error:
        raise AssertionError(str(error)) from None
    if not grading:
        raise AssertionError(repr(grading))
