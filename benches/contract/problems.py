"""What a seed stands for: one matrix, and the forms of it that have exactly the same answer."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from scipy import sparse

from .matrices import RECIPES, Shape, as_bytes, thinned, with_late_stray

Kind = Literal["bytes", "floats", "sparse"]

# The seeds take these in turn.
KINDS: list[Kind] = ["bytes", "floats", "sparse", "floats"]
# The ranges of the short side and of the long one, in which `auto` takes each kind's own path.
SIDES = {
    "bytes": ((64, 260), (600, 4000)),
    "floats": ((280, 440), (5000, 8000)),
    "sparse": ((100, 500), (1000, 4000)),
}
INTEGERS = [np.uint8, np.int8, np.int16, np.uint16, np.int32, np.int64]
# The powers of two by which data is scaled lie within this.
OCTAVES = 20


@dataclass(frozen=True)
class Problem:
    kind: Kind
    recipe: str
    matrix: Any
    center: bool
    standardize: bool
    weights: Any

    def __str__(self) -> str:
        options = f"center={self.center} standardize={self.standardize}"
        weighted = "" if self.weights is None else " weighted"
        return "{} {} × {}, {}, {}{}".format(
            self.kind, *self.matrix.shape, self.recipe, options, weighted
        )


@dataclass(frozen=True)
class Form:
    """A problem's rows and columns in another order, with other signs, units, type and layout."""

    data: Any
    weights: Any
    # Where each column came from, and its sign.
    columns: Any
    signs: Any
    # The factor on every variance.
    gain: float

    def __str__(self) -> str:
        if sparse.issparse(self.data):
            return f"{self.data.dtype} {self.data.format}"
        return f"{self.data.dtype} {'F' if self.data.flags.f_contiguous else 'C'}"

    def restored(self, axes: Any) -> Any:
        """Axes of this form, as rows, in the problem's own columns."""
        return (axes * self.signs)[:, np.argsort(self.columns)]


def draw_problem(seed: int, random: Generator) -> Problem:
    kind = KINDS[seed % len(KINDS)]
    recipe = RECIPES[seed // len(KINDS) % len(RECIPES)]
    shape = draw_shape(kind, random)
    matrix = recipe(random, shape)
    if kind == "bytes":
        matrix = as_bytes(random, matrix)
        if random.random() < 0.2:
            matrix = with_late_stray(random, matrix)
    elif random.random() < 0.6:
        matrix = matrix.astype(np.float32).astype(float)
    if kind == "sparse":
        matrix = thinned(random, matrix)
    center, standardize = random.random() < 0.8, random.random() < 0.25
    weights = draw_weights(shape[0], random) if random.random() < 0.15 else None
    return Problem(kind, recipe.__name__, matrix, center, standardize, weights)


def draw_shape(kind: Kind, random: Generator) -> Shape:
    short, long = (int(random.integers(*sides)) for sides in SIDES[kind])
    return (long, short) if random.random() < 0.7 else (short, long)


def draw_weights(count: int, random: Generator) -> Any:
    """Small whole numbers with zeros among them, or ones that span orders of magnitude."""
    if random.random() < 0.5:
        return random.integers(4, size=count).astype(float)
    return random.lognormal(0, 2, count)


def exact_types(problem: Problem) -> list[Any]:
    """The element types that hold the matrix as it is."""
    wanted = [np.float64, np.float32, *(INTEGERS if problem.kind == "bytes" else [])]
    with np.errstate(invalid="ignore"):
        return [each for each in wanted if (problem.matrix.astype(each) == problem.matrix).all()]


def draw_form(problem: Problem, dtype: Any, random: Generator) -> Form:
    height, width = problem.matrix.shape
    # Some matrices are hard only in the order that they have.
    rows = random.permutation(height) if random.random() < 0.4 else np.arange(height)
    columns = random.permutation(width)
    data = problem.matrix.astype(dtype, copy=False)[rows].take(columns, axis=1)
    signs, unit = np.ones(width), 1.0
    # Bytes would not stay bytes.
    if problem.kind != "bytes":
        signs = random.choice([-1.0, 1.0], width)
        units = 2.0 ** random.integers(-OCTAVES, OCTAVES, width if problem.standardize else 1)
        data *= (signs * units).astype(dtype)
        unit = 1.0 if problem.standardize else units[0]
    weights = None if problem.weights is None else problem.weights[rows]
    return Form(laid_out(data, problem.kind, random), weights, columns, signs, unit**2)


def laid_out(data: Any, kind: Kind, random: Generator) -> Any:
    by_columns = random.random() < 0.5
    if kind == "sparse":
        return sparse.csc_array(data) if by_columns else sparse.csr_array(data)
    return np.asfortranarray(data) if by_columns else np.ascontiguousarray(data)


def draw_options(problem: Problem, form: Form, random: Generator) -> dict[str, Any]:
    """The parameters of one fit. Most ask for few components, as the quick paths need."""
    short = min(problem.matrix.shape)
    most = short // (10 if random.random() < 0.8 else 3)
    tolerances = (1e-3, 1e-5) if form.data.dtype == np.float32 else (1e-4, 1e-6, 1e-10)
    return {
        "n_components": int(random.integers(1, most + 1)),
        "tol": 0.0 if random.random() < 0.6 else float(random.choice(tolerances)),
        "n_jobs": int(random.choice([1, 1, 2, 3])),
        "random_state": int(random.integers(1000)),
    }
