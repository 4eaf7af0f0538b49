"""Holds every answer to the bounds on residuals and variances, with none of pcalab's code."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from .problems import Problem, low_rank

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


class Judge:
    def __init__(self, problem: Problem, data: Any) -> None:
        self.problem, self.epsilon = problem, float(np.finfo(data.dtype).eps)
        self.tolerance = 1e-4 if data.dtype == np.float32 else 1e-8
        self.data = data.astype(float, copy=False)
        self.grades: dict[int, Grade] = {}
        if problem.kind == "kernel":
            self.data = rbf_kernel(self.data)
        self.mean = np.ones(self.data.shape[0]) @ self.data / self.data.shape[0]
        if problem.kind in ("dense", "stable"):
            self.data, self.mean = self.data - self.mean, 0 * self.mean
        self.least_values: Any = 0

    def grade(self, answer: Mapping[str, Any]) -> Grade:
        """`answer` holds the arrays that an entrant kept. One that was seen before is not graded again."""
        fingerprint = hash(tuple(array.tobytes() for array in answer.values()))
        if fingerprint not in self.grades:
            self.grades[fingerprint] = self.grade_anew(answer)
        return self.grades[fingerprint]

    def grade_anew(self, answer: Mapping[str, Any]) -> Grade:
        if self.problem.kind == "robust":
            truth = low_rank(self.data.shape)
            error = float(np.linalg.norm(answer["low_rank"] - truth) / np.linalg.norm(truth))
            return Grade(error, error / RECOVERED)
        if self.problem.kind == "transform":
            rows = self.data[: self.problem.transformed]
            truth = (rows - answer["mean"]) @ answer["components"].T.astype(float)
            error = float(np.abs(answer["scores"] - truth).max() / np.abs(truth).max())
            return Grade(error, error / self.tolerance)
        if self.problem.kind == "kernel":
            lengths = np.linalg.norm(answer["scores"], axis=0)
            return self.grade_pairs(answer["scores"] / lengths, lengths**2)
        return self.grade_pairs(answer["components"].T.astype(float), answer["variances"])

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
