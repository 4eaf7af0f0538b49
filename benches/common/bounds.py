"""The tolerance of docs/conventions.md, written again with none of pcalab's code."""

from typing import Any, NamedTuple

import numpy as np

# The multiples of ε in the bounds on a residual and on a variance.
SQUARING = 64
STABLE = 16


class Bounds(NamedTuple):
    """Each takes the true variances λ, and the `largest` of all."""

    tolerance: float
    epsilon: float

    @classmethod
    def of(cls, dtype: Any, tolerance: float = 0.0) -> "Bounds":
        """For data of this type. Integers are held to the bounds of f64, and 0 means the default."""
        precision, default = (np.float32, 1e-4) if dtype == np.float32 else (np.float64, 1e-8)
        return cls(tolerance or default, float(np.finfo(precision).eps))

    def residual(self, values: Any, largest: float) -> Any:
        """On ‖Cv − λv‖."""
        return self.tolerance * values + SQUARING * self.epsilon * largest

    def variance(self, values: Any, largest: float) -> Any:
        """On the error in λ."""
        floor = (SQUARING / 2 * self.epsilon) ** 2 * largest
        return self.perturbation(values, largest) * np.sqrt(values) + floor

    def sine(self, values: Any, neighbours: Any, largest: float) -> Any:
        """On the lean of an axis towards those of a neighbour and of all beyond it."""
        gaps = np.abs(np.sqrt(values) - np.sqrt(neighbours))
        with np.errstate(divide="ignore"):
            return self.perturbation(np.maximum(values, neighbours), largest) / gaps

    def perturbation(self, values: Any, largest: float) -> Any:
        """The change in the data that is allowed for."""
        return self.tolerance * np.sqrt(values) + STABLE * self.epsilon * np.sqrt(largest)
