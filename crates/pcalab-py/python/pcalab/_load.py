"""From a model file to an estimator."""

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

    Missing values in new rows are treated as in the model's own file, with its `--na` codes. Where
    `--missing drop` would leave a row out, its scores are NaN, so that the others keep their places.
    """
    model = Model.load(path)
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
        if model.alpha is not None:
            estimator.set_params(fit_inverse_transform=True, alpha=model.alpha)
    elif model.family == "robust":
        is_cells = model.attribute("corrupt_share_") is not None
        estimator = RobustPCA(count, corruption="cells" if is_cells else "rows", whiten=whiten)
    else:
        estimator = (PPCA if backend == "ppca" else PCA)(count, whiten=whiten)
    estimator.standardize = model.attribute("scale_") is not None
    return estimator._adopt(model)
