"""What is raced. Each problem comes as stated, in a nearby shape, and in Fortran order."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse

Kind = Literal["dense", "stable", "sparse", "kernel", "robust", "transform"]
Shape = tuple[int, int]

FASHION = Path("/usr/share/datasets/fashion-mnist")
ROBUST_RANK = 50


@dataclass(frozen=True)
class Problem:
    name: str
    kind: Kind
    make: Callable[[Shape], Any]
    shape: Shape
    nearby: Shape
    k: int
    target: float
    variant: str = "stated"

    def variants(self) -> list["Problem"]:
        nearby = replace(self, shape=self.nearby, variant="nearby")
        return [self, nearby, replace(self, variant="fortran")]

    def data(self) -> Any:
        data = self.make(self.shape)
        if self.kind == "sparse":
            return data.tocsc() if self.variant == "fortran" else data.tocsr()
        return np.asarray(data, order="F" if self.variant == "fortran" else "C")


def with_spectrum(shape: Shape, deviations: Any) -> Any:
    """Normal rows with these standard deviations along random axes, and means of about 0.1."""
    random, short = np.random.default_rng(0), min(shape)
    turn = np.linalg.qr(random.standard_normal((short, short)))[0]
    tall = random.standard_normal((max(shape), short)) @ (deviations[:, None] * turn)
    return (tall if shape[0] >= shape[1] else tall.T) + 0.1 * random.standard_normal(shape[1])


def decaying(shape: Shape) -> Any:
    return with_spectrum(shape, np.arange(1, min(shape) + 1) ** -0.5)


def ill_conditioned(shape: Shape) -> Any:
    return with_spectrum(shape, np.geomspace(1, 1e-6, min(shape)))


def fashion(shape: Shape) -> Any:
    files = (FASHION / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
    pixels = [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=16) for f in files]
    return np.concatenate(pixels).reshape(-1, 784)[: shape[0], : shape[1]].astype(float)


def fashion_f32(shape: Shape) -> Any:
    return fashion(shape).astype(np.float32)


def scattered(shape: Shape) -> Any:
    """1% filled with uniform numbers. The columns' variances fall as 1/√j, in a random order."""
    random = np.random.default_rng(0)
    scales = random.permutation(np.arange(1, shape[1] + 1) ** -0.25)
    return sparse.random_array(shape, density=0.01, rng=random) @ sparse.diags_array(scales)


def normal(shape: Shape) -> Any:
    return np.random.default_rng(0).standard_normal(shape)


def low_rank(shape: Shape) -> Any:
    left, right = np.split(normal((sum(shape), ROBUST_RANK)), [shape[0]])
    return left @ right.T / np.sqrt(ROBUST_RANK)


def corrupted(shape: Shape) -> Any:
    random = np.random.default_rng(1)
    return low_rank(shape) + (random.random(shape) < 0.05) * random.uniform(-10, 10, shape)


FITS = [
    Problem("small", "dense", decaying, (2000, 50), (2311, 43), 8, 2),
    Problem("narrow", "dense", decaying, (1_000_000, 20), (870_001, 23), 5, 4),
    Problem("tall", "dense", decaying, (200_000, 100), (180_007, 109), 10, 3),
    Problem("fashion", "dense", fashion, (70_000, 784), (60_001, 757), 50, 1.5),
    Problem("fashion-f32", "dense", fashion_f32, (70_000, 784), (60_001, 757), 50, 1.5),
    Problem("wide", "dense", decaying, (500, 50_000), (563, 43_001), 10, 2),
    Problem("large", "dense", decaying, (10_000, 5000), (11_003, 4357), 20, 3),
    Problem("svd", "stable", ill_conditioned, (20_000, 500), (23_003, 451), 500, 2),
    Problem("sparse", "sparse", scattered, (50_000, 20_000), (43_001, 22_003), 50, 4),
    Problem("kernel", "kernel", normal, (10_000, 20), (9001, 23), 10, 5),
    Problem("robust", "robust", corrupted, (1000, 1000), (1103, 907), ROBUST_RANK, 15),
]
TRANSFORMS = [
    Problem("transform-row", "transform", decaying, (1, 100), (1, 109), 10, 10),
    *(replace(fit, name=f"transform-{fit.name}", kind="transform", target=1.5) for fit in FITS[:5]),
]
PROBLEMS = FITS + TRANSFORMS
