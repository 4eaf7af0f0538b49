"""What this machine can do, and the work that pcalab cannot do without."""

import timeit
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .problems import Problem


def machine_rates(cores: int) -> dict[str, float]:
    """The best rates of a large matrix product, and of reading memory with every core."""

    def seconds(call: Callable[[], Any]) -> float:
        return min(timeit.repeat(call, number=1, repeat=4))

    square, long = np.ones((3000, 3000)), np.ones((cores, 10**5 // cores * 1000))
    other, across = square.copy(), long.reshape(-1, 1000)
    with ThreadPoolExecutor(cores) as pool:
        read = seconds(lambda: list(pool.map(np.max, long)))
    read = min(read, seconds(lambda: across @ across[0]))
    product = seconds(lambda: square @ other)
    return {"flops": 2 * len(square) ** 3 / product, "bytes_per_second": long.nbytes / read}


def least_work(problem: Problem, data: Any, answer: Mapping[str, Any]) -> dict[str, Any]:
    """The backend behind pcalab's `answer`, with its operations and its bytes of memory traffic."""
    backend = str(answer.get("backend", ""))
    steps = 0 if backend == "covariance" else int(answer.get("steps", 0))
    operations, traffic = counts(problem, data, steps)
    return {"backend": backend, "operations": operations, "traffic_bytes": traffic}


def counts(problem: Problem, data: Any, steps: int) -> tuple[float, float]:
    (n, d), k, size = data.shape, problem.k, data.dtype.itemsize
    if issparse(data):
        stored = data.data.nbytes + data.indices.nbytes
        if problem.kind == "transform":
            return 2 * data.nnz * k, stored + size * n * k
        if steps:
            return 32 * data.nnz * steps, stored * steps
        return (np.diff(data.indptr).astype(float) ** 2).sum(), stored
    if problem.kind == "transform":
        n = problem.transformed or n
        return 2 * n * d * k, size * n * (d + k)
    if problem.kind == "kernel":
        return n * n * (d + 16 * steps), 4 * n * n * (steps + 1)
    if problem.kind == "robust":
        return 6 * n * d * k * steps, 24 * n * d * steps
    if problem.kind == "stable":
        return 2 * n * d * min(n, d), size * n * d
    if steps:
        return 32 * n * d * steps, size * n * d * steps
    return n * d * min(n, d), size * n * d
