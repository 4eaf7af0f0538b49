"""Data like that of single cells: log-normalised counts of genes, 10% full, in f32."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import optimize, sparse

FULL = 0.1
TYPES, PROGRAMMES = 30, 40
# The cells that are drawn at a time.
BLOCK = 500


def single_cells(shape: tuple[int, int]) -> Any:
    """Poisson counts. The log of a rate is the sum of the gene's level, the cell's depth, the
    markers of its type, and programmes of genes that vary smoothly from cell to cell."""
    random, (cells, genes) = np.random.default_rng(0), shape
    shares = 1 / np.arange(1, TYPES + 1)
    types = random.multinomial(1, shares / shares.sum(), cells)
    activities = random.standard_normal((cells, PROGRAMMES)) / np.sqrt(np.arange(1, PROGRAMMES + 1))
    traits = np.column_stack([types, activities, random.normal(0, 0.4, cells), np.ones(cells)])
    markers = (random.random((TYPES, genes)) < 0.04) * random.normal(2, 0.7, (TYPES, genes))
    members = (random.random((PROGRAMMES, genes)) < 0.1) * random.normal(0, 1, (PROGRAMMES, genes))
    effects = np.vstack([markers, members, np.ones(genes), random.normal(0, 1.3, genes)])
    effects[-1] += level_that_fills(traits[:2000] @ effects)

    traits, effects = traits.astype(np.float32), effects.astype(np.float32)
    rates = (np.exp(traits[start : start + BLOCK] @ effects) for start in range(0, cells, BLOCK))
    return log_normalised(sparse.vstack([poisson(each, random) for each in rates], format="csr"))


def level_that_fills(log_rates: Any) -> float:
    """What to add to them, so that the right share of counts is above zero."""
    rates = np.exp(log_rates)

    def surplus(level: float) -> float:
        return float(1 - np.exp(-np.exp(level) * rates).mean() - FULL)

    return float(optimize.brentq(surplus, -10, 0, xtol=1e-3))


def poisson(rates: Any, random: Generator) -> Any:
    """It waits for each first event, so that only the counts above zero need a Poisson draw."""
    left = rates - random.standard_exponential(rates.shape, np.float32)
    places = np.flatnonzero(left > 0)
    counts = 1 + random.poisson(left.flat[places])
    where = np.divmod(places.astype(np.int32), rates.shape[1])
    return sparse.csr_array((counts.astype(np.float32), where), rates.shape)


def log_normalised(counts: Any) -> Any:
    totals = counts.sum(axis=1)
    sizes = np.repeat(totals / np.median(totals), np.diff(counts.indptr))
    counts.data = np.log1p(counts.data / sizes)
    return counts
