"""From a model file to an estimator."""

from os import PathLike

from ._classical import PCA
from ._core import Model
from ._kernel import KernelPCA
from ._mixed import MixedPCA
from ._options import Whiten, Whitening
from ._ppca import PPCA
from ._robust import RobustPCA
from ._types import Steps


def load(path: str | PathLike[str]) -> PCA | PPCA | MixedPCA | KernelPCA | RobustPCA:
    """The fitted estimator in a file from `save`, `pcalab fit --model` or Rust's `Model::save`.

    The file holds no code, so it is safe to open. It lacks the attributes that describe each
    training row: X_fit_, low_rank_, sparse_ and outliers_.

    Missing values in new rows are treated as in the model's own file, with its `--na` codes. Where
    `--missing drop` would leave a row out, its scores are NaN, so that the others keep their places.
    """
    model = Model.load(path)
    estimator = _unfitted(model)
    estimator.standardize = model.attribute("scale_") is not None
    if not model.is_centred:
        estimator.set_params(center=False)
    if any(model.steps):
        estimator.set_params(**Steps(*model.steps)._asdict())
    return estimator._adopt(model)


def _unfitted(model: Model) -> PCA | PPCA | MixedPCA | KernelPCA | RobustPCA:
    """An estimator that fits such a `model`."""
    count = model.attribute("n_components_")
    whiten: Whiten = model.whitening is not None
    if model.whitening and any(model.whitening):
        whiten = Whitening(*model.whitening)

    if model.categories:
        categorical = [name for name, _ in model.categories]
        return MixedPCA(count, categorical=categorical, missing=model.filling, whiten=whiten)
    if model.kernel:
        kernel, degree, coef0, neighbors = model.kernel
        estimator = KernelPCA(
            count,
            kernel=kernel,
            gamma=model.attribute("gamma_"),
            degree=degree,
            coef0=coef0,
            eigen_solver="auto" if model.attribute("error_bound_") is None else "nystrom",
        )
        if neighbors is not None:
            estimator.set_params(n_neighbors=neighbors)
        if model.alpha is not None:
            estimator.set_params(fit_inverse_transform=True, alpha=model.alpha)
        return estimator
    if model.family == "robust":
        splits_cells = model.attribute("corrupt_share_") is not None
        return RobustPCA(count, corruption="cells" if splits_cells else "rows", whiten=whiten)
    if model.filling == "ppca":
        return PPCA(count, whiten=whiten)
    return PCA(count, whiten=whiten)
