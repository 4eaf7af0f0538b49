"""PyTorch on the CPU: its pca_lowrank, or its dense decompositions."""

import warnings
from typing import Any

import numpy as np
import torch
from scipy.sparse import issparse

warnings.filterwarnings("ignore", "Sparse invariant checks")


def pca(
    X: Any, k: int, seed: int = 0, method: str = "lowrank", niter: int = 2, oversampling: int = 0
) -> tuple[Any, Any]:
    """`method` is "lowrank", for pca_lowrank with q = k + `oversampling`; or "svd" of the centred
    data; or "eigh" of its covariance."""
    if issparse(X) and method != "lowrank":
        raise NotImplementedError(f"its {method} cannot take sparse data")
    data = tensor(X)
    divisor = X.shape[0] - 1
    if method == "lowrank":
        torch.manual_seed(seed)
        _, roots, columns = torch.pca_lowrank(data, min(k + oversampling, *X.shape), niter=niter)
        axes, variances = columns.T, roots**2 / divisor
    elif method == "svd":
        _, roots, axes = torch.linalg.svd(data - data.mean(0), full_matrices=False)
        variances = roots**2 / divisor
    elif method == "eigh":
        ascending, columns = torch.linalg.eigh(torch.cov(data.T))
        axes, variances = columns.T.flip(0), ascending.flip(0)
    else:
        raise ValueError(f"method is {method!r}, but must be lowrank, svd or eigh")
    return axes[:k].numpy(), variances[:k].numpy()


def tensor(X: Any) -> Any:
    if not issparse(X):
        return torch.from_numpy(X)
    entries = X.tocoo()
    return torch.sparse_coo_tensor(np.vstack([entries.row, entries.col]), entries.data, X.shape)
