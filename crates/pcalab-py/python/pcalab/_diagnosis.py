"""Signs that PCA is the wrong tool."""

from typing import NamedTuple

_NEXT_STEPS = {
    "one-column": "standardize=True",
    "outlying-rows": "RobustPCA(corruption='rows'), or 'cells' if only scattered cells are wrong",
    "curved": "KernelPCA(2, kernel='isomap'), or KernelPCA(5, kernel='rbf', gamma='median')",
    "categorical": "MixedPCA, with those columns as categorical",
    "no-structure": "the columns as they are",
    "blind-to-target": "a larger n_components; evaluate(X, y) tries that and linear discriminants",
}


class Diagnosis(NamedTuple):
    """An assumption of PCA that the data breaks, what shows it, and any columns at fault."""

    kind: str
    evidence: str
    columns: list[str]

    @property
    def next_step(self) -> str:
        """What to try."""
        return _NEXT_STEPS[self.kind]

    def __str__(self) -> str:
        return f"{self.kind}: {self.evidence}. Try {self.next_step}."
