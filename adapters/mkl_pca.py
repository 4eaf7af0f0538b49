"""PCA by a Gram matrix, with MKL's product and eigensolver through PyTorch. It checks nothing."""

from typing import Any

import torch
from scipy.sparse import issparse


def pca(X: Any, k: int, copy: bool = True, strip: int = 200) -> tuple[Any, Any]:
    """The Gram matrix is that of a centred `copy`, or else is centred after multiplying. PyTorch has
    no symmetric product, so the lower triangle is formed a `strip` of columns at a time."""
    if issparse(X):
        raise NotImplementedError("it cannot take sparse data")
    if not torch.backends.mkl.is_available():
        raise NotImplementedError("this build of PyTorch has no MKL")
    data = torch.from_numpy(X)
    rows, columns = data.shape
    mean = data.new_ones(rows) @ data / rows
    if copy:
        data, mean = data - mean, torch.zeros_like(mean)
    if rows >= columns:
        axes, squares = leading(lower_gram(data, strip) - rows * torch.outer(mean, mean), k)
    else:
        along = data @ mean
        left, squares = leading(lower_gram(data.T, strip) - along - along[:, None] + mean @ mean, k)
        axes = (left @ data - torch.outer(left.sum(1), mean)) / squares.sqrt()[:, None]
    return axes.numpy(), squares.numpy() / (rows - 1)


def lower_gram(data: Any, strip: int) -> Any:
    width = data.shape[1]
    gram = data.new_zeros(width, width)
    for start in range(0, width, strip):
        gram[start:, start : start + strip] = data[:, start:].T @ data[:, start : start + strip]
    return gram


def leading(lower: Any, k: int) -> tuple[Any, Any]:
    """The first k eigenvectors, as rows, and their eigenvalues."""
    values, vectors = torch.linalg.eigh(lower, UPLO="L")
    return vectors.T[-k:].flip(0), values[-k:].flip(0)
