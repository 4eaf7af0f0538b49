"""Who is audited: each library's default, and then the settings that may do better."""

from typing import Any

import numpy as np
from common.lab import Table
from scipy.sparse import issparse

# The solvers in adapters/solvers.toml, each with its name on the page and the call that is its default.
LIBRARIES = {
    "pcalab": ("pcalab", "PCA(k)"),
    "sklearn": ("scikit-learn", "PCA(k)"),
    "scipy": ("SciPy", "svds(centred, k)"),
    "scanpy": ("scanpy", "pp.pca(adata, k)"),
    "faiss": ("faiss", "PCAMatrix(d, k)"),
    "torch": ("PyTorch", "pca_lowrank(X, q=k)"),
    "prcomp": ("prcomp", "prcomp(X, rank. = k)"),
    "irlba": ("irlba", "irlba(X, k, center = means)"),
    "rspectra": ("RSpectra", "svds(X, k, opts = list(center = means))"),
}
IN_R = ("prcomp", "irlba", "rspectra")
# Beyond so many columns, a covariance cannot be the quickest way.
WIDEST_COVARIANCE = 2000
# A full SVD is tried if n·d·min(n, d) is under this, or if the data is too wide for a covariance.
CHEAP_SVD = 3e9


def tuned(data: Any, k: int) -> dict[str, list[Table]]:
    """For each library, the settings to try beside its default. pcalab gets none."""
    is_f32, is_dense = data.dtype == np.float32, not issparse(data)
    has_covariance = data.shape[1] <= WIDEST_COVARIANCE
    has_svd = is_dense and (np.prod(data.shape) * min(data.shape) < CHEAP_SVD or not has_covariance)
    # A tenth of the tolerance, which SciPy's solvers take as its root.
    needed = 1e-5 if is_f32 else 1e-9
    root = 3e-3 if is_f32 else 3e-5
    covariance = {"svd_solver": "covariance_eigh"}
    propack = {"solver": "propack", "maxiter": 20 * k + 200}
    wanted: list[tuple[str, bool, Table]] = [
        ("sklearn", True, {"svd_solver": "arpack", "solver_tol": root}),
        ("sklearn", has_covariance, covariance),
        ("sklearn", has_covariance and is_f32 and is_dense, covariance | {"float64": True}),
        ("sklearn", has_svd, {"svd_solver": "full"}),
        ("sklearn", is_f32, {"svd_solver": "arpack", "solver_tol": root, "float64": True}),
        ("scipy", True, {"solver_tol": root}),
        ("scipy", True, propack),
        ("scipy", is_f32, propack | {"float64": True}),
        ("scanpy", has_covariance, covariance),
        ("scanpy", is_f32, {"float64": True}),
        ("faiss", is_dense, {"all_rows": True, "centre_first": True}),
        ("torch", True, {"oversampling": k + 10, "niter": 10}),
        # This takes seconds, so it is timed once.
        ("torch", not is_dense, {"oversampling": 3 * k, "niter": 30, "repeats": 1}),
        ("torch", is_dense and has_covariance, {"method": "eigh"}),
        ("torch", is_dense, {"method": "svd"}),
        # irlba measures its residuals against σ₁, and not against each σ.
        ("irlba", True, {"solver_tol": 1e-6 if is_f32 else 1e-11, "extra": k + 10}),
        ("rspectra", True, {"solver_tol": needed, "ncv": 3 * k + 10}),
    ]
    return {
        name: [settings for library, suits, settings in wanted if library == name and suits]
        for name in LIBRARIES
    }


def backends(data: Any, k: int, repeats: int) -> list[Table]:
    """The list for a spec. R is slow to start, so its solvers repeat the call themselves."""
    listed = []
    for name, choices in tuned(data, k).items():
        effort = {"repeats": 1, "calls": repeats} if name in IN_R else {"repeats": repeats}
        listed += [{"name": name} | effort | settings for settings in [{}, *choices]]
    return listed + on_one_thread(listed)


def on_one_thread(listed: list[Table]) -> list[Table]:
    """SciPy's Lanczos solvers may be quicker so, since NumPy's idle threads compete with SciPy's."""
    lanczos = (each for each in listed if each["name"] in ("sklearn", "scipy"))
    wanted = (each for each in lanczos if "solver_tol" in each or "maxiter" in each)
    return [each | {"threads": 1} for each in wanted if "float64" not in each]
