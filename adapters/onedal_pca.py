"""oneDAL's PCA, through scikit-learn-intelex."""

from typing import Any

from sklearnex.decomposition import PCA


def pca(X: Any, k: int, threads: int = -1, svd_solver: str = "auto") -> Any:
    return PCA(k, svd_solver=svd_solver, n_jobs=threads).fit(X)
