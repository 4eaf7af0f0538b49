"""Times the way from a CSV file to a file of scores, by pcalab and by pandas with scikit-learn."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd
from sklearn.decomposition import PCA

ROUNDS = 3


def by_pcalab(file: str, scores: Path) -> None:
    line = [sys.executable, "-m", "pcalab", "fit", file, "-k", "10", "--scores", str(scores)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def by_pandas(engine: Literal["c", "pyarrow"], file: str, scores: Path) -> None:
    found = PCA(10).fit_transform(pd.read_csv(file, engine=engine))
    pd.DataFrame(found).to_csv(scores, index=False)


if __name__ == "__main__":
    ways = {
        "pcalab": partial(by_pcalab),
        "pandas": partial(by_pandas, "c"),
        "pandas with pyarrow": partial(by_pandas, "pyarrow"),
    }
    times: dict[str, list[float]] = {name: [] for name in ways}
    for name in [*ways] * ROUNDS:
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            ways[name](sys.argv[1], Path(folder) / "scores.csv")
            times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(runs) for name, runs in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.3g} s, {median / medians['pcalab']:.2f}× as long")
