"""pyrpca's principal component pursuit, with the usual weight 1/√max(n, d)."""

from typing import Any

import pyrpca


def pursuit(X: Any, k: int, solver_tol: float = 1e-7) -> Any:
    """The low-rank part. It finds the rank itself, so k is not used."""
    weight = max(X.shape) ** -0.5
    return pyrpca.rpca_pcp_ialm(X, weight, tol=solver_tol, verbose=False)[0]
