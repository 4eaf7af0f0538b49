"""scikit-learn's PCA and KernelPCA. Each setting has the library's own default."""

from typing import Any

from scipy.sparse import issparse
from sklearn.decomposition import PCA, KernelPCA


def pca(
    X: Any,
    k: int,
    seed: int = 0,
    svd_solver: str = "auto",
    solver_tol: float = 0.0,
    iterated_power: int | str = "auto",
    n_oversamples: int = 10,
    float64: bool = False,
) -> Any:
    """`solver_tol` is PCA's `tol`, which SciPy squares. `float64` converts the data first."""
    if issparse(X) and svd_solver in ("full", "randomized"):
        raise NotImplementedError(f"its solver {svd_solver} cannot take sparse data")
    model = PCA(
        k,
        svd_solver=svd_solver,
        tol=solver_tol,
        iterated_power=iterated_power,
        n_oversamples=n_oversamples,
        random_state=seed,
    )
    return model.fit(X.astype("float64", copy=False) if float64 else X)


def kernel_pca(
    X: Any,
    k: int,
    seed: int = 0,
    kernel: str = "rbf",
    gamma: float | None = None,
    degree: float = 3,
    coef0: float = 1,
    eigen_solver: str = "auto",
    solver_tol: float = 0.0,
    iterated_power: int | str = "auto",
) -> Any:
    model = KernelPCA(
        k,
        kernel=kernel,
        gamma=gamma,
        degree=degree,
        coef0=coef0,
        eigen_solver=eigen_solver,
        tol=solver_tol,
        iterated_power=iterated_power,
        random_state=seed,
    )
    return model.fit(X)
