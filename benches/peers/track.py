"""Runs contenders on one problem through `pcalab sweep`, and has NumPy check their answers."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from common.lab import ADAPTERS, Lab, Table, save, section, words

from .contenders import Contender
from .judge import Judge
from .limits import least_work
from .problems import Problem, Shape

CORES = len(os.sched_getaffinity(0))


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
        self.files = {shape: save(self.data[shape], folder / size(shape)) for shape in shapes}
        self.judges = {shape: Judge(problem, self.data[shape]) for shape in shapes}

    def run(self, starts: Sequence[Start], time_limit: float) -> list[Table]:
        """A row for each of the `starts`. Those on the same data are made in the order given."""
        self.write_solvers(starts)
        tables = []
        for shape, file in self.files.items():
            backends = [
                self.backend(start, ticket)
                for ticket, start in enumerate(starts)
                if self.problem.shape_of(start.variant) == shape
            ]
            options = {"k": min(self.problem.k, shape[1]), "repeats": 1, "time_limit": time_limit}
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
                "RACE_ANSWERS": str(self.folder.absolute()),
                "SKLEARN_ASSUME_FINITE": "1",
            }
            entrant = {"python": f"{Path(__file__).with_name('entrant.py')}:run", "env": variables}
            sections[start.solver] = section(f"[{start.solver}]", adapter | entrant)
        self.lab.solvers.write_text("\n".join(sections.values()))

    def backend(self, start: Start, ticket: int) -> Table:
        table: Table = {"name": start.solver, "threads": start.contender.threads, "ticket": ticket}
        table["by_columns"] = start.variant == "fortran"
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
            "dtype": result["dtype"],
            "k": result["k"],
            "round": start.round,
            "library": contender.library,
            "settings": words(dict(contender.settings)),
            "threads": contender.threads,
        }
        kept = self.folder / f"{result.name}.npz"
        if np.isnan(result["seconds"]):
            kept.unlink(missing_ok=True)
            return row | {"status": result["status"], "reason": result["reason"]}
        with np.load(kept) as archive:
            answer = dict(archive)
        kept.unlink()
        grade = self.judges[shape].grade(answer)
        row["status"] = "ok" if grade.excess <= 1 else "inaccurate"
        row |= {"seconds": result["seconds"], "peak_bytes": result["peak_bytes"]} | grade._asdict()
        if self.problem.kind not in ("transform", "robust"):
            row["sweep_status"] = result["status"]
        if contender.library == "pcalab":
            row |= least_work(self.problem, self.data[shape][: self.problem.transformed], answer)
        return row


def size(shape: Shape) -> str:
    return "{}x{}".format(*shape)
