"""Writes specs and data for `pcalab sweep`, runs it, and reads its table."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_info

Table = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
ADAPTERS = ROOT / "adapters"


@dataclass(frozen=True)
class Lab:
    command: str
    solvers: Path

    def run(self, *arguments: object) -> str:
        """What the command prints. It ends this program if it fails, having said why."""
        words = [self.command, *map(str, arguments)]
        # An old OpenBLAS, like faiss's, takes a processor that it does not know for a far slower one.
        variables = os.environ | {"OPENBLAS_CORETYPE": blas_kernel()}
        done = subprocess.run(words, env=variables, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            sys.exit(done.returncode)
        return done.stdout

    def sweep(self, data: Sequence[Table], folder: Path, *flags: str) -> Any:
        """The results of a spec with these `[[data]]` tables, whose paths start from `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        spec = folder / "spec.toml"
        # With no figure named, a sweep would spend seconds on drawing all the usual ones.
        figure = section("[[figures]]", {"kind": "profile", "series": "backend"})
        spec.write_text("\n".join([*(section("[[data]]", table) for table in data), figure]))
        self.run("sweep", spec, "--solvers", self.solvers, "--out", folder, *flags)
        return read_results(folder / "results.csv")


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="small data, to show that it works")
    parser.add_argument("--pcalab", default="pcalab", help="the command to use")
    return parser


def report_options(description: str | None, names: Sequence[str]) -> argparse.ArgumentParser:
    """Those of a report on the problems with these `names`."""
    parser = options(description)

    def problem(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"there is no problem called {name}; see --help")
        return name

    parser.add_argument("names", nargs="*", type=problem, help=f"only these: {', '.join(names)}")
    parser.add_argument("--fresh", action="store_true", help="do not carry on from an earlier run")
    parser.add_argument("--redraw", action="store_true", help="only write the page, from its table")
    parser.add_argument("--out", type=Path, help="the folder for the page")
    return parser


def blas_kernel() -> str:
    """The one that NumPy's OpenBLAS chose for this processor."""
    kernels = (each["architecture"] for each in threadpool_info() if "architecture" in each)
    return next(kernels, "")


def section(heading: str, table: Mapping[str, Any]) -> str:
    return "".join([f"{heading}\n", *(f"{key} = {toml(value)}\n" for key, value in table.items())])


def toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        return "[\n" + "".join(f"  {toml(each)},\n" for each in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def words(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={toml(value).strip(chr(34))}" for key, value in settings.items())


def save(data: Any, stem: Path) -> str:
    """Writes a matrix beside `stem` in a format that pcalab reads, and returns the file's name."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    if sparse.issparse(data):
        sparse.save_npz(stem, sparse.csr_matrix(data), compressed=False)
        return f"{stem.name}.npz"
    np.save(stem, np.ascontiguousarray(data))
    return f"{stem.name}.npy"


def read_results(path: Path) -> Any:
    return pd.read_csv(path, low_memory=False).fillna({"settings": "", "reason": ""})
