"""scanpy's pp.pca. Its time includes the scores, which it always computes."""

from importlib.metadata import version
from typing import Any

import scanpy

# scanpy imports this in its first call, which would then be timed with it.
import sklearn.decomposition  # noqa: F401

# pcalab records this attribute of each package, and scanpy no longer stores it.
scanpy.__version__ = version("scanpy")


def pca(
    X: Any, k: int, seed: int = 0, svd_solver: str | None = None, float64: bool = False
) -> tuple[Any, Any]:
    """`float64` converts the data first."""
    cells = scanpy.AnnData(X.astype("float64", copy=False) if float64 else X)
    scanpy.pp.pca(cells, k, svd_solver=svd_solver, random_state=seed)
    return cells.varm["PCs"].T, cells.uns["pca"]["variance"]
