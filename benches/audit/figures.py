"""The audit's two figures."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common.lab import Lab, section
from common.page import save_figure
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from .entries import LIBRARIES
from .verdicts import EYE, NONE, RIGHT, WRONG, miss

COLOURS = {RIGHT: "#5aa7d6", EYE: "#d3e8f5", WRONG: "#f2b84b", NONE: "#f0f0f0"}


def grades(defaults: Any, best: Any, path: Path) -> None:
    problems = list(defaults["data"].unique())
    libraries = [name for name, _ in LIBRARIES.values()]
    figure = Figure(figsize=(12, 1.8 + 0.36 * len(problems)), layout="constrained")
    panels = {"By default": defaults, "At the best setting": best}
    for axes, (title, rows) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        for _, row in rows.iterrows():
            x, y = libraries.index(row["library"]), problems.index(row["data"])
            colour = COLOURS[row["verdict"]]
            axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white"))
            if row["verdict"] in (EYE, WRONG):
                axes.text(x, y, "\n".join(miss(row)), ha="center", va="center", size=8)
        axes.set(title=title, xlim=(-0.5, len(libraries) - 0.5), ylim=(len(problems) - 0.5, -0.5))
        axes.set_xticks(range(len(libraries)), libraries, size=9, rotation=30, ha="left")
        axes.set_yticks(range(len(problems)), problems)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
    figure.legend(
        handles=[Patch(color=colour, label=grade) for grade, colour in COLOURS.items()],
        title="A cell gives the errors of the worst axis and the worst variance.",
        loc="outside lower center",
        ncols=len(COLOURS),
        frameon=False,
    )
    save_figure(figure, path)


def profile(rows: Any, grade: str, title: str, path: Path, lab: Lab) -> None:
    """pcalab draws it, from a table in which `ok` means that an answer earns this `grade`."""
    status = np.where(rows["verdict"] <= grade, "ok", "inaccurate")
    table = rows.assign(backend=rows["library"], status=status)
    columns = ["format_version", "trial", "data", "backend", "status", "seconds"]
    figure = {"kind": "profile", "name": path.stem, "series": "backend", "title": title}
    with tempfile.TemporaryDirectory() as scratch:
        saved, spec = Path(scratch, "table.csv"), Path(scratch, "figure.toml")
        table[columns].to_csv(saved, index=False)
        spec.write_text(section("[[figures]]", figure | {"width": "200mm", "height": "110mm"}))
        lab.run("plot", saved, "--spec", spec, "--quiet")
        shutil.copy(Path(scratch, path.name), path)
