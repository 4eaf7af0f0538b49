"""What is raced. A problem comes as stated, in a nearby shape, and in Fortran order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from common.fashion import fashion
from scipy import fft, sparse

from .cells import single_cells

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
    # The dearest problems have none.
    nearby: Shape | None
    k: int
    # Its name on the page, around its shape.
    title: str = "{}"
    # The most rows that a transform is given, of those that were fitted.
    transformed: int | None = None
    # Whether it is also raced in Fortran order, or as CSC.
    by_columns: bool = True

    def variants(self, wanted: list[str]) -> list[str]:
        has = {"stated": True, "nearby": self.nearby is not None, "fortran": self.by_columns}
        return [variant for variant in VARIANTS if variant in wanted and has[variant]]

    def shape_of(self, variant: str) -> Shape:
        return self.nearby if variant == "nearby" and self.nearby else self.shape

    def shrunk(self) -> "Problem":
        """The same for a quick run."""

        def small(shape: Shape) -> Shape:
            rows, columns = (min(side, QUICK_SIDE + side % 7) for side in shape)
            return rows, columns

        return replace(self, shape=small(self.shape), nearby=self.nearby and small(self.nearby))


def with_spectrum(shape: Shape, deviations: Any) -> Any:
    """Normal rows with these standard deviations, in their type, and with means of about 0.1.

    The axes are cosines in a random order and with random signs, which costs far less than a product.
    """
    random, short, dtype = np.random.default_rng(0), min(shape), deviations.dtype
    tall = random.standard_normal((max(shape), short), dtype)
    tall *= random.permutation(deviations)
    tall = fft.dct(tall, norm="ortho", overwrite_x=True, workers=-1)
    tall *= random.choice([-1, 1], short).astype(dtype)
    data = tall if shape[0] >= shape[1] else np.ascontiguousarray(tall.T)
    data += 0.1 * random.standard_normal(shape[1], dtype)
    return data


def decaying(shape: Shape, dtype: Any = float) -> Any:
    return with_spectrum(shape, np.arange(1, min(shape) + 1, dtype=dtype) ** -0.5)


def ill_conditioned(shape: Shape) -> Any:
    return with_spectrum(shape, np.geomspace(1, 1e-6, min(shape)))


def scattered(shape: Shape) -> Any:
    """1% filled with uniform numbers. The columns' variances fall as 1/√j, in a random order."""
    random = np.random.default_rng(0)
    scales = random.permutation(np.arange(1, shape[1] + 1) ** -0.25)
    entries = sparse.random_array(shape, density=0.01, rng=random)
    return (entries @ sparse.diags_array(scales)).tocsr().sorted_indices()


def normal(shape: Shape) -> Any:
    return np.random.default_rng(0).standard_normal(shape)


def low_rank(shape: Shape) -> Any:
    left, right = np.split(normal((sum(shape), ROBUST_RANK)), [shape[0]])
    return left @ right.T / np.sqrt(ROBUST_RANK)


def corrupted(shape: Shape) -> Any:
    random = np.random.default_rng(1)
    return low_rank(shape) + (random.random(shape) < 0.05) * random.uniform(-10, 10, shape)


FASHION = (70_000, 784), (60_001, 757), 50
fashion_f32, fashion_u8 = partial(fashion, dtype=np.float32), partial(fashion, dtype=np.uint8)
decaying_f32 = partial(decaying, dtype=np.float32)

FITS = [
    Problem("small", "dense", decaying, (2000, 50), (2311, 43), 8),
    Problem("narrow", "dense", decaying, (1_000_000, 20), (870_001, 23), 5),
    Problem("tall", "dense", decaying, (200_000, 100), (180_007, 109), 10),
    Problem("fashion", "dense", fashion, *FASHION, "Fashion-MNIST"),
    Problem("fashion-f32", "dense", fashion_f32, *FASHION, "Fashion-MNIST in f32"),
    Problem("fashion-u8", "dense", fashion_u8, *FASHION, "Fashion-MNIST in u8"),
    Problem("general", "dense", decaying, (70_000, 800), (60_001, 773), 50),
    Problem(
        "embeddings",
        "dense",
        decaying_f32,
        (300_000, 768),
        None,
        128,
        "embeddings in f32, {}",
        by_columns=False,
    ),
    Problem("many", "dense", decaying, (20_000, 3000), None, 300, "{}, k = 300", by_columns=False),
    Problem("wide", "dense", decaying, (500, 50_000), (563, 43_001), 10),
    Problem("large", "dense", decaying, (10_000, 5000), (11_003, 4357), 20),
    Problem("svd", "stable", ill_conditioned, (20_000, 500), (23_003, 451), 500, "svd, {}"),
    Problem("sparse", "sparse", scattered, (50_000, 20_000), (43_001, 22_003), 50, "sparse {}"),
    Problem("cells", "sparse", single_cells, (100_000, 2000), None, 50, "single cells, {}"),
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
        for fit in FITS
        if fit.name in ("small", "narrow", "tall", "fashion", "fashion-f32", "cells")
    ),
]
PROBLEMS = FITS + TRANSFORMS
