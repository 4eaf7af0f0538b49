"""Times probabilistic PCA with 30% of the cells missing, by pcalab and by the ppca-rs package.

ppca-rs runs from a random start until it is within 0.001 a row of pcalab's log-likelihood, which
it measures itself for both. Only its steps are timed, and it is stopped after a minute.
"""

import statistics
import time

import numpy as np
import ppca_rs
from pcalab import PPCA

ROUNDS = 3
CLOSE = 1e-3
PATIENCE = 60.0


def race(rows: int, columns: int, rank: int, noise: float) -> str:
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, rank)) @ random.normal(size=(rank, columns))
    X += noise * random.normal(size=X.shape)
    X[random.random(X.shape) < 0.3] = np.nan
    dataset, times, ratios, reached = ppca_rs.Dataset(X), [], [], 0
    for _ in range(ROUNDS):
        start = time.perf_counter()
        ours = PPCA(rank).fit(X)
        times.append(time.perf_counter() - start)
        weights = ours.components_.T * np.sqrt(ours.explained_variance_ - ours.noise_variance_)
        twin = ppca_rs.PPCAModel(np.sqrt(ours.noise_variance_), weights, ours.mean_[None].copy())
        goal = twin.llk(dataset) - CLOSE * rows
        theirs, spent = ppca_rs.PPCAModel.init(rank, dataset), 0.0
        while spent < PATIENCE and theirs.llk(dataset) < goal:
            start = time.perf_counter()
            theirs = theirs.iterate(dataset)
            spent += time.perf_counter() - start
        ratios.append(spent / times[-1])
        reached += spent < PATIENCE
    return (
        f"{rows} × {columns}, k = {rank}, noise {noise}: {statistics.median(times):.3g} s in "
        f"{ours.n_iter_} steps; ppca-rs takes {statistics.median(ratios):.0f}× as long "
        f"({min(ratios):.0f} to {max(ratios):.0f}), and got there in {reached} of {ROUNDS} rounds"
    )


if __name__ == "__main__":
    for problem in [(500, 20, 3, 1.0), (2000, 50, 5, 3.0), (10_000, 100, 10, 3.0)]:
        print(race(*problem), flush=True)
