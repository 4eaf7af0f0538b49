"""Runs contenders on one problem through `pcalab sweep`, and has NumPy check their answers."""

import os
import subprocess
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from common.lab import ADAPTERS, Lab, Table, save, section, words
from scipy import sparse

from .contenders import Contender
from .judge import Judge
from .limits import least_work
from .problems import Problem, Shape
from .processor import processor

CORES = len(os.sched_getaffinity(0))
# A sweep copies its data and finds its own reference, which takes longer than the race. So beyond this
# many cells it gets only the first rows, and its verdict is not used.
LIGHT = 10**7
# The seconds after which a sweep stops an entrant. One that is merely slow has stopped itself by then.
STUCK = 300.0
DTYPES = {"float64": "f64", "float32": "f32", "uint8": "u8"}


@dataclass(frozen=True)
class Start:
    """One timing."""

    contender: Contender
    variant: str
    # The round of the final, from 1; or 0 for a heat.
    round: int = 0

    @property
    def solver(self) -> str:
        """A process is set to its threads as it starts, so each count gets a solver of its own."""
        return f"{self.contender.solver}-{self.contender.threads}"


class Track:
    """A problem's data, as files in a `folder` and as the judge has it."""

    def __init__(self, problem: Problem, variants: Sequence[str], folder: Path, command: str):
        self.problem, self.folder = problem, folder
        self.lab = Lab(command, folder / "solvers.toml")
        shapes = dict.fromkeys(map(problem.shape_of, variants))
        self.data = {shape: problem.make(shape) for shape in shapes}
        self.judges = {shape: Judge(problem, self.data[shape]) for shape in shapes}
        self.sources = {variant: self.write_source(variant) for variant in variants}
        self.is_light = problem.shape[0] * problem.shape[1] <= LIGHT
        shown = None if self.is_light else problem.k + 1
        self.files = {
            shape: save(self.data[shape][:shown], folder / size(shape)) for shape in shapes
        }

    def write_source(self, variant: str) -> str:
        """Saves the data as the entrants get it, in its own type and layout, and names the file."""
        data, by_columns = self.data[self.problem.shape_of(variant)], variant == "fortran"
        if sparse.issparse(data):
            sparse.save_npz(self.folder / variant, data.tocsc() if by_columns else data, False)
            return f"{variant}.npz"
        np.save(self.folder / variant, np.asfortranarray(data) if by_columns else data)
        return f"{variant}.npy"

    def run(self, starts: Sequence[Start], time_limit: float) -> list[Table]:
        """A row for each of the `starts`. Those on the same data are made in the order given."""
        self.write_solvers(starts)
        tables = []
        for shape, file in self.files.items():
            backends = [
                self.backend(start, ticket) | {"limit": time_limit}
                for ticket, start in enumerate(starts)
                if self.problem.shape_of(start.variant) == shape
            ]
            options = {"k": min(self.problem.k, shape[1]), "repeats": 1, "time_limit": STUCK}
            if backends:
                tables.append({"file": file, **options, "backends": backends})
        results = self.lab.sweep(tables, self.folder, "--fresh", "--quiet").set_index("set.ticket")
        # pcalab is graded last, since a peer may find a component that it passed over.
        order = sorted(results.index, key=lambda each: starts[each].contender.library == "pcalab")
        rows = {ticket: self.row(starts[ticket], results.loc[ticket]) for ticket in order}
        return [rows[ticket] for ticket in range(len(starts))]

    def write_solvers(self, starts: Sequence[Start]) -> None:
        adapters = tomllib.loads((ADAPTERS / "solvers.toml").read_text())
        sections = {}
        for start in starts:
            adapter = adapters[start.contender.solver]
            variables = {
                "RACE_ADAPTER": str(ADAPTERS / adapter["python"]),
                "RACE_FOLDER": str(self.folder.absolute()),
                "SKLEARN_ASSUME_FINITE": "1",
            }
            if start.contender.solver == "mkl":
                variables["LD_PRELOAD"] = str(self.any_vendor)
            entrant = {"python": f"{Path(__file__).with_name('entrant.py')}:run", "env": variables}
            sections[start.solver] = section(f"[{start.solver}]", adapter | entrant)
        self.lab.solvers.write_text("\n".join(sections.values()))

    @cached_property
    def any_vendor(self) -> Path:
        """A library that gives MKL its best kernels on any maker's processor."""
        source, library = Path(__file__).with_name("any_vendor.c"), self.folder / "any_vendor.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        return library.absolute()

    def backend(self, start: Start, ticket: int) -> Table:
        table: Table = {"name": start.solver, "threads": start.contender.threads, "ticket": ticket}
        table["source"] = self.sources[start.variant]
        if self.problem.kind == "transform":
            table["transformed"] = self.timed_shape(start)[0]
        if self.problem.kind == "kernel":
            table["gamma"] = 1 / self.timed_shape(start)[1]
        return table | dict(start.contender.settings)

    def timed_shape(self, start: Start) -> Shape:
        rows, columns = self.problem.shape_of(start.variant)
        return self.problem.transformed or rows, columns

    def row(self, start: Start, result: Any) -> Table:
        """The sweep's `result`, with NumPy's word on whether the answer is right."""
        contender, shape = start.contender, self.problem.shape_of(start.variant)
        row: Table = {
            "problem": self.problem.name,
            "title": self.problem.title.format("{:,} × {:,}".format(*self.timed_shape(start))),
            "variant": start.variant,
            "shape": size(self.timed_shape(start)),
            "dtype": DTYPES[self.data[shape].dtype.name],
            "k": result["k"],
            "round": start.round,
            "library": contender.library,
            "settings": words(dict(contender.settings)),
            "threads": contender.threads,
            "processor": processor(),
        }
        kept = self.folder / f"{result.name}.npz"
        if np.isnan(result["seconds"]):
            kept.unlink(missing_ok=True)
            # That signal is how a stopwatch ends a call.
            reason = (
                "it was stopped as too slow" if "SIGALRM" in result["reason"] else result["reason"]
            )
            return row | {"status": result["status"], "reason": reason}
        with np.load(kept) as archive:
            answer = dict(archive)
        kept.unlink()
        grade = self.judges[shape].grade(answer)
        row["status"] = "ok" if grade.excess <= 1 else "inaccurate"
        row |= {"seconds": result["seconds"], "peak_bytes": result["peak_bytes"]} | grade._asdict()
        if self.is_light and self.problem.kind not in ("transform", "robust"):
            row["sweep_status"] = result["status"]
        if contender.library == "pcalab":
            row |= least_work(self.problem, self.data[shape], answer)
        return row


def size(shape: Shape) -> str:
    return "{}x{}".format(*shape)
