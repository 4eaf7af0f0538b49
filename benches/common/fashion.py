"""Zalando's Fashion-MNIST, from Debian's package."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def fashion(shape: tuple[int, int]) -> Any:
    """The first rows and columns of its 70,000 × 784 pixels."""
    files = (FOLDER / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
    pixels = [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=16) for f in files]
    return np.concatenate(pixels).reshape(-1, 784)[: shape[0], : shape[1]].astype(float)
