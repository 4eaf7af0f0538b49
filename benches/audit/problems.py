"""What is audited: real data that comes in packages, and simulations where none does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distribution
from typing import Any

import anndata
import numpy as np
import pcalab
from common.fashion import fashion
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.preprocessing import normalize, scale

# The most rows, columns and components in a quick run.
QUICK = 600, 120, 5


@dataclass(frozen=True)
class Problem:
    name: str
    make: Callable[[], Any]
    dtype: str
    k: int
    description: str

    def posed(self, is_quick: bool = False) -> tuple[Any, int]:
        """The data and k."""
        data = self.make().astype({"f32": np.float32, "f64": np.float64}[self.dtype])
        rows, columns, k = QUICK
        return (data[:rows, :columns], min(k, self.k)) if is_quick else (data, self.k)


def packaged(package: str, path: str) -> str:
    return str(distribution(package).locate_file(f"{package}/{path}"))


def images(count: int) -> Any:
    return fashion((count, 784))


def patches() -> Any:
    grey = datasets.load_sample_image("china.jpg").mean(axis=2) / 255
    return extract_patches_2d(grey, (12, 12), max_patches=40_000, random_state=0).reshape(-1, 144)


def blood_cells(is_scaled: bool) -> Any:
    cells = anndata.read_h5ad(packaged("scanpy", "datasets/10x_pbmc68k_reduced.h5ad"))
    return cells.X if is_scaled else cells.raw.X


def simulated_cells(shape: tuple[int, int], density: float) -> Any:
    """Counts, scaled to 10,000 a cell and then logged, as is usual."""
    counts = pcalab.generate("counts", shape, density=density, programmes=12).data
    return sparse.csr_matrix(10_000 * normalize(counts, "l1")).log1p()


def scaled_cells() -> Any:
    return scale(simulated_cells((3000, 1500), 0.1).toarray()).clip(max=10)


def genotypes(shape: tuple[int, int], populations: int, is_scaled: bool) -> Any:
    made = pcalab.generate("genotypes", shape, populations=populations, fst=0.02, scaled=is_scaled)
    return made.data


def spectra(name: str) -> Any:
    path = packaged("chemotools", f"datasets/data/{name}_spectra.csv")
    return np.loadtxt(path, delimiter=",", skiprows=1)


def embeddings(count: int) -> Any:
    """The file holds the length of its header, the header, and one matrix."""
    path = packaged("wordllama", "weights/l2_supercat_256.safetensors")
    header = int(np.fromfile(path, "<u8", count=1)[0])
    return np.fromfile(path, "<f2", offset=8 + header).reshape(-1, 256)[:count]


def readings(shape: tuple[int, int], offset: float) -> Any:
    return pcalab.generate("spectrum", shape, condition=30, offset=offset).data


PROBLEMS = [
    Problem("fashion", partial(images, 8000), "f64", 50, "images of clothes, from Fashion-MNIST"),
    Problem("fashion-f32", partial(images, 8000), "f32", 50, "images of clothes"),
    Problem("fashion-few", partial(images, 2000), "f64", 10, "images of clothes"),
    Problem("digits", lambda: datasets.load_digits().data, "f64", 10, "images of digits"),
    Problem("patches", patches, "f32", 30, "patches of a photograph"),
    Problem("pbmc", partial(blood_cells, False), "f32", 30, "blood cells, logged; sparse"),
    Problem("pbmc-scaled", partial(blood_cells, True), "f32", 50, "blood cells, scaled"),
    Problem(
        "cells",
        partial(simulated_cells, (8000, 2000), 0.05),
        "f32",
        50,
        "simulated cells of 12 types, logged; sparse, 5% filled",
    ),
    Problem(
        "cells-wide",
        partial(simulated_cells, (2000, 10_000), 0.03),
        "f64",
        20,
        "simulated cells, logged; sparse, 3% filled",
    ),
    Problem("cells-scaled", scaled_cells, "f32", 30, "simulated cells, scaled"),
    Problem(
        "genotypes",
        partial(genotypes, (500, 8000), 6, True),
        "f64",
        10,
        "simulated genotypes of 6 populations, scaled",
    ),
    Problem(
        "genotypes-raw",
        partial(genotypes, (1200, 3000), 5, False),
        "f32",
        4,
        "simulated genotypes of 5 populations, as 0, 1 and 2",
    ),
    Problem(
        "spectra", partial(spectra, "fermentation"), "f64", 20, "infrared spectra of a ferment"
    ),
    Problem("spectra-f32", partial(spectra, "fermentation"), "f32", 20, "infrared spectra"),
    Problem("coffee", partial(spectra, "coffee"), "f64", 10, "infrared spectra of coffee"),
    Problem("tokens", partial(embeddings, 16_000), "f32", 32, "WordLlama's embeddings of tokens"),
    Problem("tokens-few", partial(embeddings, 2000), "f64", 10, "embeddings of tokens"),
    Problem(
        "tumours",
        lambda: datasets.load_breast_cancer().data,
        "f64",
        10,
        "measurements of breast tumours, in their own units",
    ),
    Problem(
        "far",
        partial(readings, (100_000, 12), 1e6),
        "f64",
        6,
        "simulated readings near 1,000,000 that vary by under 1, like map coordinates",
    ),
    Problem(
        "far-f32",
        partial(readings, (50_000, 20), 300),
        "f32",
        6,
        "simulated readings near 300, like temperatures in kelvin",
    ),
]
