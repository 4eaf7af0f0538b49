"""pcalab's own estimators, so that they are timed through Python like the others."""

from typing import Any

from pcalab import PCA, KernelPCA, RobustPCA


def pca(
    X: Any,
    k: int,
    tol: float = 0.0,
    seed: int = 0,
    threads: int | None = None,
    svd_solver: str = "auto",
) -> Any:
    return PCA(k, svd_solver=svd_solver, tol=tol, random_state=seed, n_jobs=threads).fit(X)


def kernel_pca(
    X: Any,
    k: int,
    seed: int = 0,
    threads: int | None = None,
    kernel: str = "rbf",
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 1,
) -> Any:
    shape: dict[str, Any] = {"kernel": kernel, "gamma": gamma, "degree": degree, "coef0": coef0}
    return KernelPCA(k, **shape, random_state=seed, n_jobs=threads).fit(X)


def robust_pca(X: Any, k: int, seed: int = 0, threads: int | None = None) -> Any:
    return RobustPCA(k, random_state=seed, n_jobs=threads).fit(X)
