"""From a model file to an estimator."""

import warnings
from os import PathLike

from ._classical import PCA
from ._core import Model
from ._kernel import KernelPCA
from ._mixed import MixedPCA
from ._options import Whiten, Whitening
from ._ppca import PPCA
from ._robust import RobustPCA


def load(path: str | PathLike[str]) -> PCA | PPCA | MixedPCA | KernelPCA | RobustPCA:
    """The fitted estimator in a file from `save`, `pcalab fit --model` or Rust's `Model::save`.

    The file holds no code, so it is safe to open. It lacks the attributes that describe each
    training row: X_fit_, low_rank_, sparse_ and outliers_.
    """
    model = Model.load(path)
    if model.missing_codes:
        warnings.warn(
            f"the model's file had {', '.join(model.missing_codes)} for a missing value, and only "
            "the command knows that; replace it in any rows given here",
            stacklevel=2,
        )
    count, backend = model.attribute("n_components_"), model.attribute("backend_")
    estimator: PCA | PPCA | MixedPCA | KernelPCA | RobustPCA
    whiten: Whiten = model.whitening is not None
    if model.whitening and any(model.whitening):
        whiten = Whitening(*model.whitening)
    if model.categories:
        estimator = MixedPCA(count, categorical=list(dict(model.categories)), whiten=whiten)
    elif model.kernel:
        kernel, degree, coef0, neighbors = model.kernel
        gamma = model.attribute("gamma_")
        estimator = KernelPCA(
            count, kernel=kernel, gamma=gamma, degree=degree, coef0=coef0, eigen_solver=backend
        )
        estimator.n_neighbors = neighbors or estimator.n_neighbors
    elif model.family == "robust":
        is_cells = model.attribute("corrupt_share_") is not None
        estimator = RobustPCA(count, corruption="cells" if is_cells else "rows", whiten=whiten)
    else:
        estimator = (PPCA if backend == "ppca" else PCA)(count, whiten=whiten)
    estimator.standardize = model.attribute("scale_") is not None
    return estimator._adopt(model)
