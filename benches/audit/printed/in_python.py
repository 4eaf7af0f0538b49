"""A printed call to scikit-learn or scanpy. The other settings only label its row."""

from typing import Any

import anndata


def scikit_learn(X: Any, k: int, code: str, **labels: Any) -> Any:
    names = {"X": X}
    exec(code, names)  # noqa: S102 (running it is the test)
    return names["pca"]


def scanpy(X: Any, k: int, code: str, **labels: Any) -> tuple[Any, Any]:
    adata = anndata.AnnData(X)
    exec(code, {"adata": adata})  # noqa: S102
    return adata.varm["PCs"].T, adata.uns["pca"]["variance"]
