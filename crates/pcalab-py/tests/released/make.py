"""Pickles each estimator of the installed pcalab, beside what it gives for some new rows."""

import json
import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pcalab.dask
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, MixedPCA, RobustPCA

HERE = Path(__file__).resolve().parent
random = np.random.default_rng(0)


def table(rows, columns):
    """Training rows and four new ones, of rank 2 plus noise."""
    signal = random.normal(size=(rows + 4, 2)) @ random.normal(size=(2, columns))
    cells = (5 + signal + 0.1 * random.normal(size=signal.shape)).round(6)
    return cells[:rows], cells[rows:]


def with_share(rows, share, value):
    return rows + np.where(random.random(rows.shape) < share, value, 0)


def mixed(rows):
    codes = np.resize(["007", "1E1", "x"], len(rows))
    return pd.DataFrame(rows).add_prefix("c").assign(code=codes)


def save(name, estimator, new, **more):
    (HERE / f"{name}.pickle").write_bytes(pickle.dumps(estimator, protocol=4))
    rows = new.to_dict("list") if isinstance(new, pd.DataFrame) else new.tolist()
    answers = {"rows": rows, "scores": estimator.transform(new).tolist(), **more}
    (HERE / f"{name}.json").write_text(json.dumps(answers) + "\n")


def outliers(estimator, new):
    return {name: values.tolist() for name, values in estimator.outliers(new)._asdict().items()}


X, new = table(30, 5)
new[0, 0] += 20
pca = PCA(2, whiten="varimax").fit(X).fit_limits(X)
save("pca", pca, new, outliers=outliers(pca, new))
save("incremental", IncrementalPCA(2).partial_fit(X[:9]).partial_fit(X[9:]), new, seen=X.tolist())
save("dask", pcalab.dask.PCA(2).fit(da.from_array(X, chunks=(10, -1))), new)
save("mixed", MixedPCA(2).fit(mixed(X)), mixed(new))
save("kernel", KernelPCA(2, kernel="rbf", fit_inverse_transform=True).fit(X[:15]), new)
robust = RobustPCA(2).fit(with_share(X, 0.01, 20))
save("robust-rows", robust, new, outliers=outliers(robust, new))

X, new = table(60, 6)
save("ppca", PPCA(2).fit(with_share(X, 0.1, np.nan)), with_share(new, 0.2, np.nan))

X, new = table(30, 20)
save("robust-cells", RobustPCA(rank=2).fit(with_share(X, 0.03, 20)), with_share(new, 0.05, 20))
