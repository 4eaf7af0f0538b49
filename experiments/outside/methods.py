"""Runs other libraries' methods on the data sets in a JSON file, and prints the answers as JSON."""

import json
import sys
import warnings
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pcalab
import torch
from pyod.models.auto_encoder import AutoEncoder
from pyod.models.vae import VAE
from sklearn.datasets import load_digits
from sklearn.decomposition import NMF, FastICA
from sklearn.manifold import TSNE, LocallyLinearEmbedding
from sklearn.neural_network import MLPRegressor
from umap import UMAP

TRAINING = {"epoch_num": 150, "batch_size": 50, "dropout_rate": 0, "verbose": 0, "lr": 3e-3}


def nmf(X: Any, k: int) -> Any:
    return NMF(k, max_iter=2000, random_state=0).fit_transform(X - min(X.min(), 0))


def ica(X: Any, k: int) -> Any:
    scores = pcalab.PCA(k, whiten=True).fit_transform(X)
    return FastICA(whiten=False, max_iter=2000, random_state=0).fit_transform(scores)


def standardized(X: Any) -> Any:
    """As PyOD's networks see it in training."""
    return torch.tensor((X - X.mean(0)) / X.std(0), dtype=torch.float32)


def autoencoder(X: Any, k: int) -> Any:
    layers = {"hidden_neuron_list": [64, 32, k], "hidden_activation_name": "tanh"}
    network = AutoEncoder(**layers, **TRAINING).fit(X).model.eval()
    return network.encoder(standardized(X)).detach().numpy()


def variational(X: Any, k: int) -> Any:
    layers = {"encoder_neuron_list": [64, 32], "decoder_neuron_list": [32, 64], "latent_dim": k}
    fitted = VAE(**layers, **TRAINING, beta=0.1, output_activation_name="identity").fit(X)
    return fitted.model.eval().encode(standardized(X))[0].detach().numpy()


METHODS = {
    "t-SNE": (TSNE(random_state=0), "scikit-learn"),
    "UMAP": (UMAP(random_state=0), "umap-learn"),
    "LLE": (LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense"), "scikit-learn"),
    "NMF": (nmf, "scikit-learn"),
    "ICA": (ica, "scikit-learn"),
    "autoencoder": (autoencoder, "pyod"),
    "VAE": (variational, "pyod"),
}


def embeddings(X: Any) -> list[dict[str, Any]]:
    found = pcalab.compare_embeddings(X, extra={name: way for name, (way, _) in METHODS.items()})
    for row, (_, library) in zip(found, METHODS.values(), strict=True):
        if row["status"] != "ok":
            sys.exit(f"{row['method']} failed: {row['reason']}")
        row.update(embedding=row["embedding"].tolist(), library=f"{library} {version(library)}")
    return found


def linear_autoencoder(steps: int, X: Any, k: int) -> tuple[Any, Any]:
    """The principal axes within its decoder's span, which is all that it fixes."""
    rows = (X - X.mean(0)) / X.std()
    options = {"solver": "lbfgs", "alpha": 0, "tol": 0, "max_iter": steps, "random_state": 0}
    network = MLPRegressor(hidden_layer_sizes=k, activation="identity", **options).fit(rows, rows)
    span = np.linalg.qr(network.coefs_[1].T).Q
    within = pcalab.PCA().fit(X @ span)
    return within.components_ @ span.T, within.explained_variance_


def convergence() -> list[tuple[int, float]]:
    budgets = [10, 20, 50, 100, 200, 500]
    extra = {str(steps): partial(linear_autoencoder, steps) for steps in budgets}
    found = pcalab.compare(load_digits().data, 5, backends=["auto"], extra=extra)
    return [
        (int(row["backend"]), row["subspace_error"]) for row in found if row["backend"] in extra
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    problems = [np.array(rows) for rows in json.loads(Path(sys.argv[1]).read_text())]
    with redirect_stdout(sys.stderr):
        # UMAP compiles itself on first use.
        embeddings(problems[0][:100])
        answer = {
            "embeddings": list(map(embeddings, problems)),
            "linear_autoencoder": convergence(),
        }
    json.dump(answer, sys.stdout)
