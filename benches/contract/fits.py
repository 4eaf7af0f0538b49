"""Fits each form of one seed's matrix with `auto`, and grades it."""

from typing import Any, NamedTuple

import numpy as np
from common.lab import words
from pcalab import PCA

from .problems import Form, Problem, draw_form, draw_options, draw_problem, exact_types
from .reference import Answer, Reference

FORMS, FITS_OF_A_FORM = 4, 3

INTEGERS, FIXED_POINT = "in exact integers", "in 16-bit fixed point"
SPARSE_KRYLOV, SPARSE_GRAM = "sparse, by krylov", "sparse, by covariance"
FELL_BACK, OTHER = "moved on from fixed point", "another path"
# Those that the check is for. It fails if no fit took one of them.
PATHS = [INTEGERS, FIXED_POINT, FELL_BACK, SPARSE_KRYLOV, SPARSE_GRAM]


class Fit(NamedTuple):
    seed: int
    description: str
    path: str
    # The largest error of each kind, as a multiple of its bound.
    excesses: dict[str, float]

    @property
    def misses(self) -> dict[str, float]:
        return {name: excess for name, excess in self.excesses.items() if excess > 1}


def fits_of(seed: int) -> list[Fit]:
    random = np.random.default_rng(seed)
    problem = draw_problem(seed, random)
    reference, types = Reference(problem), exact_types(problem)
    # Rounding to bytes can leave a matrix constant, and then it has no axes to grade.
    if reference.values[0] == 0:
        return []
    fits = []
    for _ in range(FORMS):
        form = draw_form(problem, types[random.integers(len(types))], random)
        for _ in range(FITS_OF_A_FORM):
            options = draw_options(problem, form, random)
            description = f"{problem}, {form}, {words(options)}"
            fits.append(Fit(seed, description, *graded(problem, form, options, reference)))
    return fits


def graded(
    problem: Problem, form: Form, options: dict[str, Any], reference: Reference
) -> tuple[str, dict[str, float]]:
    model = PCA(center=problem.center, standardize=problem.standardize, **options)
    try:
        model.fit(form.data, sample_weight=form.weights)
    except (ValueError, RuntimeError) as error:
        return OTHER, {repr(error): np.inf}
    answer = Answer(
        form.restored(model.components_),
        model.explained_variance_.astype(float) / form.gain,
        float(model.noise_variance_) / form.gain,
    )
    return path_of(model, problem), reference.excesses(answer, form.data.dtype, options["tol"])


def path_of(model: PCA, problem: Problem) -> str:
    if problem.kind == "sparse":
        return {"krylov": SPARSE_KRYLOV, "covariance": SPARSE_GRAM}.get(model.backend_, OTHER)
    if any("moved on from" in note and FIXED_POINT in note for note in model.notes_):
        return FELL_BACK
    choice = model.choice_ or ""
    if INTEGERS in choice:
        return INTEGERS
    # The rest of the sentence names the runner-up.
    return FIXED_POINT if FIXED_POINT in choice.partition(" was ")[0] else OTHER
