"""faiss's PCAMatrix, which works only in float32."""

from typing import Any

import faiss
import numpy as np
from scipy.sparse import issparse


def pca(X: Any, k: int, all_rows: bool = False, centre_first: bool = False) -> tuple[Any, Any]:
    """faiss samples at most 1,000 rows for each column, unless `all_rows`. It subtracts the means
    after multiplying, and `centre_first` spares it that loss."""
    if issparse(X):
        raise NotImplementedError("it cannot take sparse data")
    rows, columns = X.shape
    matrix = faiss.PCAMatrix(columns, k)
    if all_rows:
        matrix.max_points_per_d = rows
    if centre_first:
        X = X - X.mean(axis=0, dtype=np.float64).astype(X.dtype)
    matrix.train(np.ascontiguousarray(X, np.float32))
    axes = faiss.vector_to_array(matrix.A).reshape(k, columns)
    # Its eigenvalues are sums of squares over the rows that it used.
    used = min(rows, matrix.max_points_per_d * columns)
    return axes, faiss.vector_to_array(matrix.eigenvalues)[:k] / (used - 1)
