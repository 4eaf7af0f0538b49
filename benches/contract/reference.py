"""The true answer, by NumPy's SVD in f64, and how far another is from it."""

from typing import Any, NamedTuple

import numpy as np
from common.bounds import SQUARING, Bounds

from .problems import Problem

# Whatever the bounds allow, a component that the data fixes is within a degree and a percent.
VISIBLE_SINE = np.sin(np.radians(1))
VISIBLE_SHARE = 0.01


class Answer(NamedTuple):
    # As rows.
    axes: Any
    variances: Any
    noise: float


class Reference:
    def __init__(self, problem: Problem) -> None:
        rows, given = prepared(problem)
        # LAPACK's errors add up on equal entries, to about 30·ε·σ₁. Along the first axes the columns are graded,
        # so a second SVD finds the small values too.
        first = right_svd(rows)[1]
        roots, turn = right_svd(rows @ first.T)
        self.values, self.axes = roots**2, turn @ first
        # Rounding each entry by ε of itself moves no singular value by more than ε times this.
        self.mass = float(np.linalg.norm(given))

    def answer(self, count: int) -> Answer:
        return Answer(self.axes[:count], self.values[:count], self.values[count:].mean())

    def excesses(self, answer: Answer, dtype: Any, tolerance: float) -> dict[str, float]:
        """The largest error of each kind, as a multiple of its bound for data of this type."""
        bounds = Bounds.of(dtype, tolerance)
        count, largest = len(answer.variances), self.values[0]
        truth = self.answer(count)
        # In wide data, all that is outside the true axes is one more direction, with no variance.
        inside = answer.axes @ self.axes.T
        outside = np.linalg.norm(answer.axes - inside @ self.axes, axis=1)
        parts, values = np.column_stack([inside, outside]), np.append(self.values, 0)

        residuals = np.linalg.norm(parts * (values - answer.variances[:, None]), axis=1)
        overlaps = answer.axes @ answer.axes.T - np.eye(count)
        # The noise is the total less what was kept, so it may gather the errors of every variance.
        noise_bound = bounds.variance(self.values, largest).sum() / (len(self.values) - count)
        shares = {
            "variance": (answer.variances - truth.variances) / self.variance_bounds(count, bounds),
            "axis": leans(parts) / self.sine_bounds(count, values, bounds, dtype),
            "residual": residuals / bounds.residual(truth.variances, largest),
            "orthogonality": overlaps / (bounds.tolerance + SQUARING * bounds.epsilon),
            "noise": (answer.noise - truth.noise) / noise_bound,
        }
        worst = {name: np.abs(each).max() for name, each in shares.items()}
        return {name: float(np.nan_to_num(each, nan=np.inf)) for name, each in worst.items()}

    def variance_bounds(self, count: int, bounds: Bounds) -> Any:
        values = self.values[:count]
        allowed = bounds.variance(values, values[0])
        is_fixed = 2 * bounds.epsilon * self.mass < VISIBLE_SHARE * np.sqrt(values)
        return np.where(is_fixed, np.minimum(allowed, VISIBLE_SHARE * values), allowed)

    def sine_bounds(self, count: int, values: Any, bounds: Bounds, dtype: Any) -> Any:
        """For each of the first `count` axes, towards each of the `values`."""
        own, largest = values[:count, None], values[0]
        default = Bounds.of(dtype).tolerance
        in_f64 = Bounds.of(np.float64, min(bounds.tolerance, default))
        ties = in_f64.variance(np.maximum(own, values), largest) / VISIBLE_SINE
        is_apart = np.abs(own - values) > ties
        # The tolerance goes by the gap to the nearest value, or to the nearest past those that are tied.
        by_gap = bounds.sine(own, values, largest)
        allowed = np.maximum(by_gap, np.where(is_apart, by_gap, 0).max(axis=1, keepdims=True))
        gaps = np.abs(np.sqrt(own) - np.sqrt(values))
        is_fixed = is_apart & (bounds.epsilon * self.mass < VISIBLE_SINE * gaps)
        return np.where(is_fixed, np.minimum(allowed, VISIBLE_SINE), allowed)


def right_svd(rows: Any) -> tuple[Any, Any]:
    """The singular values and the axes. Those of tall data are those of its R."""
    short = np.linalg.qr(rows, "r") if len(rows) > rows.shape[1] else rows
    return np.linalg.svd(short, full_matrices=False)[1:]


def prepared(problem: Problem) -> tuple[Any, Any]:
    """The rows A for which AᵀA is the covariance, and the same with their means left in."""
    weights = np.ones(len(problem.matrix)) if problem.weights is None else problem.weights
    rows = given = problem.matrix[weights > 0]
    weights = weights[weights > 0] / weights.sum()
    if problem.center:
        # The first row makes a constant column exactly zero, and the second mean mends the first.
        rows = rows - rows[0]
        for _ in range(2):
            rows -= weights @ rows
    roots = np.sqrt(weights / (1 - weights @ weights))[:, None]
    rows, given = roots * rows, roots * given
    if not problem.standardize:
        return rows, given
    deviations = np.linalg.norm(rows, axis=0)
    deviations[deviations == 0] = np.inf
    return rows / deviations, given / deviations


def leans(parts: Any) -> Any:
    """At (i, j), the sine by which axis i leans towards true axis j and all those beyond it."""
    squares = parts**2
    before, after = squares.cumsum(1), squares[:, ::-1].cumsum(1)[:, ::-1]
    return np.sqrt(np.tril(before, -1) + np.triu(after, 1))
