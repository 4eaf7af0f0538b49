"""What is raced. Each problem comes as stated, in a nearby shape, and in Fortran order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from common.fashion import fashion
from scipy import sparse

Kind = Literal["dense", "stable", "sparse", "kernel", "robust", "transform"]
Shape = tuple[int, int]

VARIANTS = ["stated", "nearby", "fortran"]
ROBUST_RANK = 50
# About the longest side in a quick run.
QUICK_SIDE = 600


@dataclass(frozen=True)
class Problem:
    name: str
    kind: Kind
    make: Callable[[Shape], Any]
    shape: Shape
    nearby: Shape
    k: int
    # Its name on the page, around its shape.
    title: str = "{}"
    # The most rows that a transform is given, of those that were fitted.
    transformed: int | None = None

    def shape_of(self, variant: str) -> Shape:
        return self.nearby if variant == "nearby" else self.shape

    def shrunk(self) -> "Problem":
        """The same for a quick run."""

        def small(shape: Shape) -> Shape:
            rows, columns = (min(side, QUICK_SIDE + side % 7) for side in shape)
            return rows, columns

        return replace(self, shape=small(self.shape), nearby=small(self.nearby))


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


def fashion_f32(shape: Shape) -> Any:
    return fashion(shape).astype(np.float32)


def scattered(shape: Shape) -> Any:
    """1% filled with uniform numbers. The columns' variances fall as 1/√j, in a random order."""
    random = np.random.default_rng(0)
    scales = random.permutation(np.arange(1, shape[1] + 1) ** -0.25)
    entries = sparse.random_array(shape, density=0.01, rng=random)
    return (entries @ sparse.diags_array(scales)).tocsr()


def normal(shape: Shape) -> Any:
    return np.random.default_rng(0).standard_normal(shape)


def low_rank(shape: Shape) -> Any:
    left, right = np.split(normal((sum(shape), ROBUST_RANK)), [shape[0]])
    return left @ right.T / np.sqrt(ROBUST_RANK)


def corrupted(shape: Shape) -> Any:
    random = np.random.default_rng(1)
    return low_rank(shape) + (random.random(shape) < 0.05) * random.uniform(-10, 10, shape)


FASHION = (70_000, 784), (60_001, 757), 50

FITS = [
    Problem("small", "dense", decaying, (2000, 50), (2311, 43), 8),
    Problem("narrow", "dense", decaying, (1_000_000, 20), (870_001, 23), 5),
    Problem("tall", "dense", decaying, (200_000, 100), (180_007, 109), 10),
    Problem("fashion", "dense", fashion, *FASHION, "Fashion-MNIST"),
    Problem("fashion-f32", "dense", fashion_f32, *FASHION, "Fashion-MNIST in f32"),
    Problem("wide", "dense", decaying, (500, 50_000), (563, 43_001), 10),
    Problem("large", "dense", decaying, (10_000, 5000), (11_003, 4357), 20),
    Problem("svd", "stable", ill_conditioned, (20_000, 500), (23_003, 451), 500, "svd, {}"),
    Problem("sparse", "sparse", scattered, (50_000, 20_000), (43_001, 22_003), 50, "sparse {}"),
    Problem("kernel", "kernel", normal, (10_000, 20), (9001, 23), 10, "RBF kernel, {}"),
    Problem("robust", "robust", corrupted, (1000, 1000), (1103, 907), ROBUST_RANK, "robust, {}"),
]
TRANSFORMS = [
    Problem(
        "transform-row", "transform", decaying, (2000, 100), (2000, 109), 10, "transform, {}", 1
    ),
    *(
        replace(
            fit, name=f"transform-{fit.name}", kind="transform", title=f"transform, {fit.title}"
        )
        for fit in FITS[:5]
    ),
]
PROBLEMS = FITS + TRANSFORMS
