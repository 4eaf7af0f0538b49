"""Signs that PCA is the wrong tool."""

from typing import NamedTuple


class Diagnosis(NamedTuple):
    """An assumption of PCA that the data breaks: what shows it, in which columns, what to try."""

    kind: str
    evidence: str
    columns: list[str]
    next_step: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.evidence}. Try {self.next_step}."
