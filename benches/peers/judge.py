"""Holds every answer to the bounds on residuals and variances, with none of pcalab's code."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from common.bounds import Bounds
from scipy.sparse import issparse
from sklearn.metrics.pairwise import rbf_kernel

from .problems import Problem, low_rank

# The relative error allowed in a low-rank part.
RECOVERED = 1e-6
# The covariance of tall data with up to so many columns is formed once, from a block of rows at a time.
WIDEST, BLOCK = 3000, 4000


class Grade(NamedTuple):
    # The largest ‖Cv − λv‖/λ₁, or the relative error of a low-rank part or of scores.
    error: float
    # The largest error as a multiple of its bound.
    excess: float


class Judge:
    def __init__(self, problem: Problem, data: Any) -> None:
        self.problem, self.bounds = problem, Bounds.of(data.dtype)
        self.grades: dict[int, Grade] = {}
        self.least_values: Any = 0
        rows, columns = data.shape
        # The matrix whose eigenpairs are sought, if it is formed. It would lose what "stable" asks for.
        self.square = None
        if problem.kind == "kernel":
            self.square = rbf_kernel(data)
        elif problem.kind in ("dense", "sparse") and columns <= min(rows, WIDEST):
            self.square = covariance(data)
        else:
            self.data = data.astype(float, copy=False)
            self.mean = np.ones(rows) @ self.data / rows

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
            axes = answer["components"].T.astype(float)
            truth = self.data[: self.problem.transformed] @ axes - answer["mean"] @ axes
            error = float(np.abs(answer["scores"] - truth).max() / np.abs(truth).max())
            return Grade(error, error / self.bounds.tolerance)
        if self.problem.kind == "kernel":
            lengths = np.linalg.norm(answer["scores"], axis=0)
            return self.grade_pairs(answer["scores"] / lengths, lengths**2)
        return self.grade_pairs(answer["components"].T.astype(float), answer["variances"])

    def grade_pairs(self, axes: Any, values: Any) -> Grade:
        # Ritz values are never too large, so the best so far show up a component that was passed over.
        basis = np.linalg.qr(axes)[0]
        if self.square is None:
            ritz = np.linalg.svd(self.scores(basis), compute_uv=False) ** 2
        else:
            ritz = np.linalg.eigvalsh(basis.T @ self.times(basis))[::-1]
        truth = self.least_values = np.maximum(self.least_values, ritz)
        residuals = np.linalg.norm(self.times(axes) - axes * values, axis=0)
        excess = np.maximum(
            residuals / self.bounds.residual(truth, truth[0]),
            np.abs(values - truth) / self.bounds.variance(truth, truth[0]),
        )
        return Grade(float(residuals.max() / truth[0]), float(excess.max()))

    def scores(self, axes: Any) -> Any:
        return (self.data @ axes - self.mean @ axes) / np.sqrt(self.data.shape[0] - 1)

    def times(self, axes: Any) -> Any:
        """The covariance, or the centred kernel matrix, times `axes`."""
        if self.square is None:
            scores = self.scores(axes) / np.sqrt(self.data.shape[0] - 1)
            return self.data.T @ scores - np.outer(self.mean, scores.sum(0))
        if self.problem.kind == "kernel":
            images = self.square @ (axes - axes.mean(0))
            return images - images.mean(0)
        return self.square @ axes


def covariance(data: Any) -> Any:
    rows, columns = data.shape
    blocks = range(0, rows, BLOCK)
    mean = sum(data[start : start + BLOCK].astype(float).sum(axis=0) for start in blocks) / rows
    total = np.zeros((columns, columns))
    for start in blocks:
        block = data[start : start + BLOCK]
        centred = (block.toarray() if issparse(block) else block) - mean
        total += centred.T @ centred
    return total / (rows - 1)
