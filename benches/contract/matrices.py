"""Matrices that are built to defeat rounding. Each is drawn in f64, from a generator and a shape."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

Shape = tuple[int, int]
Recipe = Callable[[Generator, Shape], Any]

# How many directions stand out of the noise in `signal`.
FACTORS = 40


def signal(random: Generator, shape: Shape) -> Any:
    """Factors whose deviations fall as a power, in noise. The entries are of about unit size."""
    deviations = np.arange(1, FACTORS + 1) ** -random.uniform(0.2, 1.2)
    scores = random.standard_normal((shape[0], FACTORS)) * deviations / np.linalg.norm(deviations)
    noise = 10 ** random.uniform(-1.5, 0) * flat(random, shape)
    return scores @ random.standard_normal((FACTORS, shape[1])) + noise


def flat(random: Generator, shape: Shape) -> Any:
    return random.standard_normal(shape)


def planted(random: Generator, shape: Shape, deviations: Any) -> Any:
    """Centred rows whose singular values are in just these proportions."""
    left, right = (flat(random, (side, len(deviations))) for side in shape)
    left, right = np.linalg.qr(left - left.mean(0))[0], np.linalg.qr(right)[0]
    return left * deviations @ right.T * np.sqrt(left.size)


def steep(random: Generator, shape: Shape) -> Any:
    return planted(random, shape, np.geomspace(1, 10 ** -random.uniform(1, 7), min(shape) // 2))


def low_rank(random: Generator, shape: Shape) -> Any:
    return planted(random, shape, np.linspace(1, 0.1, random.integers(2, 12)))


def tied(random: Generator, shape: Shape) -> Any:
    """Runs of five variances that are equal, or nearly so. Most k fall inside a run."""
    runs = np.repeat(0.8 ** np.arange(10), 5)
    spread = random.choice([0, 1e-9, 1e-6, 1e-3])
    return planted(random, shape, runs * (1 + spread * random.random(len(runs))))


def heavy_tails(random: Generator, shape: Shape) -> Any:
    """In single cells, or in whole rows."""
    width = random.choice([1, shape[1]])
    return signal(random, shape) * random.standard_t(random.uniform(1, 3), (shape[0], width))


def few_values(random: Generator, shape: Shape) -> Any:
    """Equal entries round alike, so their errors do not cancel."""
    levels = np.sort(random.standard_normal(random.integers(2, 5)))
    edges = np.linspace(-1, 1, len(levels) + 1)[1:-1]
    return levels[np.digitize(signal(random, shape), edges)]


def equal_columns(random: Generator, shape: Shape) -> Any:
    distinct = random.choice([8, 30, shape[1] // 2])
    recipe = (signal, few_values)[random.integers(2)]
    return recipe(random, (shape[0], distinct))[:, random.integers(distinct, size=shape[1])]


def equal_rows(random: Generator, shape: Shape) -> Any:
    return equal_columns(random, (shape[1], shape[0])).T


def huge_rows(random: Generator, shape: Shape) -> Any:
    """One, or one in each block of 256, which sets the scale of all the others."""
    matrix = signal(random, shape)
    step = random.choice([256, shape[0]])
    matrix[random.integers(min(step, shape[0])) :: step] *= 10 ** random.uniform(1, 6)
    return matrix


def uneven_columns(random: Generator, shape: Shape) -> Any:
    return signal(random, shape) * 10 ** (random.uniform(1, 6) * random.uniform(-1, 1, shape[1]))


def constant_columns(random: Generator, shape: Shape) -> Any:
    """A third of them, of which a few change in the very last row."""
    matrix = signal(random, shape)
    matrix[:, ::3] = random.choice([0, 0.1])
    matrix[-1, ::30] = 1
    return matrix


def far(random: Generator, shape: Shape) -> Any:
    return signal(random, shape) + 10 ** random.uniform(1, 6) * random.uniform(-1, 1, shape[1])


def sorted_rows(random: Generator, shape: Shape) -> Any:
    """In clusters, one after another, so that the first rows say little of the rest."""
    count = int(random.integers(2, 8))
    clusters = np.sort(random.integers(count, size=shape[0]))
    centres = 10 ** random.uniform(0, 3) * flat(random, (count, shape[1]))
    spreads = 10 ** random.uniform(-1, 1, (count, 1))
    return centres[clusters] + spreads[clusters] * signal(random, shape)


def as_bytes(random: Generator, matrix: Any) -> Any:
    """Rounded into 0 to 255 or -128 to 127: in a few levels, in all, or piled up at both ends."""
    low = random.choice([0, -128])
    middle = low + random.choice([0, 128, 253])
    centred = matrix - matrix.mean()
    scaled = random.choice([1, 40, 1000]) / centred.std() * centred
    return np.clip(np.rint(middle + scaled), low, low + 255)


def with_late_stray(random: Generator, matrix: Any) -> Any:
    """Bytes but for one entry near the end, which is a fraction or out of range."""
    row, column = (-1 - random.integers(reach) for reach in (3, matrix.shape[1]))
    matrix[row, column] = random.choice([0.5, 100 + 2**-10, -1, 128, 256, -129, 65536, 2**32 + 1])
    return matrix


def thinned(random: Generator, matrix: Any) -> Any:
    """Mostly zeros. Some columns are empty and, as with genes, a few are full."""
    shares = random.uniform(0.02, 0.15) * random.lognormal(-0.5, 1, matrix.shape[1])
    shares[random.integers(len(shares), size=6)] = [0, 0, 0, 1, 1, 1]
    return np.where(random.random(matrix.shape) < shares, matrix, 0)


RECIPES: list[Recipe] = [
    signal,
    flat,
    steep,
    low_rank,
    tied,
    heavy_tails,
    few_values,
    equal_columns,
    equal_rows,
    huge_rows,
    uneven_columns,
    constant_columns,
    far,
    sorted_rows,
]
