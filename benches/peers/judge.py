"""Holds every answer to the bounds on residuals and variances, with none of pcalab's code."""

from typing import Any, NamedTuple

import numpy as np
from problems import Problem, low_rank
from sklearn.metrics.pairwise import rbf_kernel

# The multiples of ε in the tolerance's bounds on a residual and on a variance.
SQUARING = 64
STABLE = 16
# The relative error allowed in a low-rank part.
RECOVERED = 1e-6


class Grade(NamedTuple):
    # The largest ‖Cv − λv‖/λ₁, or the relative error of a low-rank part or of scores.
    error: float
    # The largest error as a multiple of its bound.
    excess: float


def answer(problem: Problem, result: Any) -> Any:
    """What is graded of a contender's result, as plain arrays."""
    if problem.kind == "transform":
        return result[0].mean_, result[0].components_, result[1]
    if problem.kind == "kernel":
        return result.eigenvectors_.T, result.eigenvalues_
    if problem.kind == "robust":
        return getattr(result, "low_rank_", result)
    return result if isinstance(result, tuple) else (result.components_, result.explained_variance_)


class Judge:
    def __init__(self, problem: Problem, data: Any) -> None:
        self.problem, self.epsilon = problem, float(np.finfo(data.dtype).eps)
        self.tolerance = 1e-4 if data.dtype == np.float32 else 1e-8
        self.data = data.astype(float, copy=False)
        if problem.kind == "kernel":
            self.data = rbf_kernel(self.data)
        self.mean = np.ones(self.data.shape[0]) @ self.data / self.data.shape[0]
        if problem.kind in ("dense", "stable"):
            self.data, self.mean = self.data - self.mean, 0 * self.mean
        self.least_values: Any = 0

    def grade(self, found: Any) -> Grade:
        if self.problem.kind == "robust":
            truth = low_rank(self.problem.shape)
            error = float(np.linalg.norm(found - truth) / np.linalg.norm(truth))
            return Grade(error, error / RECOVERED)
        if self.problem.kind == "transform":
            truth = (self.data - found[0]) @ found[1].T.astype(float)
            error = float(np.abs(found[2] - truth).max() / np.abs(truth).max())
            return Grade(error, error / self.tolerance)
        return self.grade_pairs(found[0].T.astype(float), found[1].astype(float))

    def grade_pairs(self, axes: Any, values: Any) -> Grade:
        # Ritz values are never too large, so the best so far show up a component that was passed over.
        basis = np.linalg.qr(axes)[0]
        if self.problem.kind == "kernel":
            ritz = np.linalg.eigvalsh(basis.T @ self.times(basis))[::-1]
        else:
            ritz = np.linalg.svd(self.scores(basis), compute_uv=False) ** 2
        truth = self.least_values = np.maximum(self.least_values, ritz)
        residuals = np.linalg.norm(self.times(axes) - axes * values, axis=0)
        relative = self.tolerance * truth
        floor = (SQUARING / 2 * self.epsilon) ** 2 * truth[0]
        rounding = STABLE * self.epsilon * np.sqrt(truth[0] * truth) + floor
        excess = np.maximum(
            residuals / (relative + SQUARING * self.epsilon * truth[0]),
            np.abs(values - truth) / (relative + rounding),
        )
        return Grade(float(residuals.max() / truth[0]), float(excess.max()))

    def scores(self, axes: Any) -> Any:
        return (self.data @ axes - self.mean @ axes) / np.sqrt(self.data.shape[0] - 1)

    def times(self, axes: Any) -> Any:
        """The covariance, or the centred kernel matrix, times `axes`."""
        if self.problem.kind == "kernel":
            images = self.data @ (axes - axes.mean(0))
            return images - images.mean(0)
        return self.data.T @ self.scores(axes) / np.sqrt(self.data.shape[0] - 1)
