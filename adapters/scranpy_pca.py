"""scranpy's run_pca, which is IRLBA in C++. It works in f64, and also computes the scores."""

from typing import Any

from scranpy import run_pca


def pca(
    X: Any, k: int, threads: int = 1, extra_work: int = 7, realized: bool = True
) -> tuple[Any, Any]:
    """`extra_work` is the number of spare vectors. If `realized`, it first copies the data into a
    layout of its own. Its tolerance cannot be set."""
    found = run_pca(X.T, k, extra_work=extra_work, realized=realized, num_threads=threads)
    return found["rotation"].T, found["variance_explained"]
