"""A printed call to plink, which reads files of its own."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

MAGIC = b"\x6c\x1b\x01"
# The two bits for 0, 1 and 2 copies of an allele.
CODES = np.array([3, 2, 0], np.uint8)


def write_files(calls: Any, stem: Path) -> Any:
    """Writes the variants that vary as a PLINK file set, and returns the matrix that plink decomposes."""
    calls = calls[:, calls.std(axis=0) > 0]
    people, variants = calls.shape
    bits = np.pad(CODES[calls.T.astype(int)], [(0, 0), (0, -people % 4)])
    packed = (bits.reshape(variants, -1, 4) << np.arange(0, 8, 2)).sum(axis=2)
    stem.with_suffix(".bed").write_bytes(MAGIC + packed.astype(np.uint8).tobytes())
    stem.with_suffix(".bim").write_text("".join(f"1 v{j} 0 {j + 1} A C\n" for j in range(variants)))
    stem.with_suffix(".fam").write_text("".join(f"f{i} p{i} 0 0 0 -9\n" for i in range(people)))
    frequency = calls.mean(axis=0) / 2
    return (calls - 2 * frequency) / np.sqrt(2 * frequency * (1 - frequency))


def run(X: Any, k: int, code: str, files: str, **labels: Any) -> tuple[Any, Any]:
    """The axes that go with plink's scores. The other settings only label its row."""
    command = [files if word == "DATA" else word for word in code.split()]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        scores = np.loadtxt(f"{folder}/plink2.eigenvec", usecols=range(2, 2 + k), ndmin=2)
        values = np.loadtxt(f"{folder}/plink2.eigenval", ndmin=1)[:k]
    axes = scores.T @ X
    # Its eigenvalues are those of XXᵀ/d.
    variances = values * X.shape[1] / (len(X) - 1)
    return axes / np.linalg.norm(axes, axis=1, keepdims=True), variances
