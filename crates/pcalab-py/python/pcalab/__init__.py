"""Fast, checked principal component analysis with scikit-learn's interface.

>>> from pcalab import PCA
>>> PCA(1).fit([[13, 21], [7, 21], [13, 19], [7, 19]]).explained_variance_ratio_.round(6)
array([0.9])
"""

import importlib
from typing import TYPE_CHECKING

# threadpool_limits reaches only the libraries that it knows of when it is called.
from . import _threads  # noqa: F401
from ._core import __version__

__all__ = [
    "PCA",
    "PPCA",
    "Advice",
    "Choices",
    "Comparison",
    "Diagnosis",
    "Evaluation",
    "GateVerdict",
    "Generated",
    "Grading",
    "IncrementalPCA",
    "KernelPCA",
    "MixedPCA",
    "RegressVerdict",
    "Report",
    "RobustPCA",
    "Solver",
    "Sweep",
    "Table",
    "TruncatedSVD",
    "Whitening",
    "__version__",
    "advise",
    "choose",
    "compare",
    "compare_embeddings",
    "evaluate",
    "gate",
    "generate",
    "grade",
    "load",
    "merge",
    "read",
    "regress",
    "sweep",
]

# Pickles name these modules, so they must keep their names.
_MODULES = {
    "PCA": "_classical",
    "IncrementalPCA": "_incremental",
    "KernelPCA": "_kernel",
    "RobustPCA": "_robust",
    "PPCA": "_ppca",
    "MixedPCA": "_mixed",
    "Diagnosis": "_diagnosis",
    "compare_embeddings": "_embeddings",
    "Whitening": "_options",
    "Report": "_report",
    "Choices": "_study",
    "choose": "_study",
    "Evaluation": "_study",
    "evaluate": "_study",
    "Advice": "_advise",
    "advise": "_advise",
    "Comparison": "_compare",
    "compare": "_compare",
    "Generated": "_generate",
    "generate": "_generate",
    "Solver": "_outside",
    "Grading": "_grade",
    "grade": "_grade",
    "load": "_load",
    "TruncatedSVD": "_truncated",
    "Table": "_table",
    "read": "_read",
    "Sweep": "_sweep",
    "sweep": "_sweep",
    "merge": "_sweep",
    "GateVerdict": "_regressions",
    "gate": "_regressions",
    "RegressVerdict": "_regressions",
    "regress": "_regressions",
}

if TYPE_CHECKING:
    from ._advise import Advice, advise
    from ._classical import PCA
    from ._compare import Comparison, compare
    from ._diagnosis import Diagnosis
    from ._embeddings import compare_embeddings
    from ._generate import Generated, generate
    from ._grade import Grading, grade
    from ._incremental import IncrementalPCA
    from ._kernel import KernelPCA
    from ._load import load
    from ._mixed import MixedPCA
    from ._options import Whitening
    from ._outside import Solver
    from ._ppca import PPCA
    from ._read import read
    from ._regressions import GateVerdict, RegressVerdict, gate, regress
    from ._report import Report
    from ._robust import RobustPCA
    from ._study import Choices, Evaluation, choose, evaluate
    from ._sweep import Sweep, merge, sweep
    from ._table import Table
    from ._truncated import TruncatedSVD
else:
    # scikit-learn takes a second to import, and the command has no use for it.
    def __getattr__(name: str) -> object:
        if name in ("scanpy", "testing"):
            return importlib.import_module(f".{name}", __name__)
        if name not in _MODULES:
            raise AttributeError(f"module 'pcalab' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
