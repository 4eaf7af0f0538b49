"""Zalando's Fashion-MNIST, from Debian's package."""

import gzip
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path("/usr/share/datasets/fashion-mnist")


def fashion(shape: tuple[int, int], dtype: Any = float) -> Any:
    """The first rows and columns of its 70,000 × 784 pixels."""
    return pixels()[: shape[0], : shape[1]].astype(dtype)


@cache
def pixels() -> Any:
    files = (FOLDER / f"{part}-images-idx3-ubyte.gz" for part in ("train", "t10k"))
    parts = [np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=16) for f in files]
    return np.concatenate(parts).reshape(-1, 784)
