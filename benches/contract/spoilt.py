"""Shows that the check can fail, on answers that are each wrong in one way."""

from collections.abc import Iterator

import numpy as np
from common.bounds import Bounds

from .matrices import planted
from .problems import Problem
from .reference import Answer, Reference

COUNT = 5


def spoilt_answers(reference: Reference, tolerance: float) -> Iterator[tuple[str, str, Answer]]:
    """What is wrong with each, the measure that must show it, and the answer."""
    right = reference.answer(COUNT)
    axes, values = reference.axes, reference.values
    longer = right.variances * (1 + 2 * tolerance)
    yield "variances out by twice the tolerance", "variance", right._replace(variances=longer)
    for name, measure, other, angle in [
        ("an axis turned towards the next", "axis", COUNT, 20 * tolerance),
        ("an axis turned towards the last", "residual", -1, 3 * tolerance),
    ]:
        turned = np.cos(angle) * axes[COUNT - 1] + np.sin(angle) * axes[other]
        yield name, measure, right._replace(axes=np.vstack([axes[: COUNT - 1], turned]))
    kept = [*range(COUNT - 1), COUNT]
    yield "a component passed over", "variance", Answer(axes[kept], values[kept], right.noise)
    yield "an axis given twice", "orthogonality", right._replace(axes=axes[[0, *range(COUNT - 1)]])
    yield (
        "a wrong noise variance",
        "noise",
        right._replace(noise=right.noise * (1 + 20 * tolerance)),
    )
    yield "a NaN", "residual", right._replace(axes=right.axes * np.nan)


def faults_of_the_check() -> list[str]:
    """It has none if it passes the true answer and catches each spoilt one, in both precisions."""
    matrix = planted(np.random.default_rng(0), (200, 20), 0.85 ** np.arange(20))
    reference = Reference(Problem("floats", "planted", matrix, True, False, None))
    faults = []
    for dtype in np.float32, np.float64:
        if max(reference.excesses(reference.answer(COUNT), dtype, 0).values()) > 1:
            faults.append(f"it fails the true answer in {dtype.__name__}")
        for name, measure, answer in spoilt_answers(reference, Bounds.of(dtype).tolerance):
            if reference.excesses(answer, dtype, 0)[measure] <= 1:
                faults.append(f"it passes {name} in {dtype.__name__}")
    return faults
