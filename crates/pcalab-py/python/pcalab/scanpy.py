"""A stand-in for `scanpy.pp.pca`. It imports neither scanpy nor anndata."""

import sys
from enum import Enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

from . import _options
from ._classical import PCA
from ._truncated import TruncatedSVD

__all__ = ["pca"]

_Mask: TypeAlias = NDArray[np.bool_]

_USUAL_COMPONENTS = 50
_HIGHLY_VARIABLE = "highly_variable"
# The rows that are read at a time from a backed file.
_USUAL_CHUNK = 6000
# scanpy's names for solvers, where they are not scikit-learn's.
_SOLVERS = {None: "auto", "lobpcg": "krylov", "tsqr": "svd"}


class _Default(Enum):
    MASK = _HIGHLY_VARIABLE


def pca(
    data: Any,
    n_comps: int | None = None,
    *,
    layer: str | None = None,
    obsm: str | None = None,
    zero_center: bool = True,
    svd_solver: str | None = None,
    chunked: bool = False,
    chunk_size: int | None = None,
    random_state: _options.RandomState = 0,
    rng: _options.RandomState = None,
    return_info: bool = False,
    mask_var: ArrayLike | str | _Default | None = _Default.MASK,
    use_highly_variable: bool | None = None,
    dtype: DTypeLike = "float32",
    key_added: str | None = None,
    copy: bool = False,
) -> Any:
    """Principal component analysis of an AnnData, with the results where scanpy looks for them.

    It sets obsm["X_pca"] to the n × k scores, varm["PCs"] to the d × k axes, and uns["pca"] to the
    params, the variance and the variance_ratio. Genes outside the mask have zeros in the axes.

    Parameters
    ----------
    data : AnnData, or an array or sparse matrix of n × d
        Sparse data stays sparse, and only a mask makes a copy. Of a backed file or a Dask array,
        the genes in the mask are read into memory.
    n_comps : int or None
        k. None means min(50, n − 1, d − 1).
    layer, obsm : str or None
        The entry of layers or of obsm to use in place of X. An entry of obsm has no genes, so it
        takes no mask, and its axes go to uns["pca"]["components"].
    zero_center : bool
        If False, the result is that of `TruncatedSVD`.
    svd_solver : str or None
        As for `PCA`. None means "auto".
    chunked : bool
        Accepted, with no effect: the result is always that of all the rows at once.
    chunk_size : int or None
        How many rows are read at a time from a backed file.
    random_state, rng : int, RandomState, Generator or None
        Two names for the seed.
    return_info : bool
        For an array, whether to return more than its scores.
    mask_var : boolean array of d, str or None
        The genes to use, or the column of var that marks them. By default that is
        "highly_variable", if there is such a column. None means all genes.
    use_highly_variable : bool or None
        True means mask_var="highly_variable", and False means mask_var=None.
    dtype : dtype
        That of the scores.
    key_added : str or None
        One key to use in obsm, varm and uns, in place of the three above.
    copy : bool
        Whether to leave the AnnData as it is, and return a copy with the results.

    Returns
    -------
    For an AnnData, None or the copy. For an array, the scores; or with return_info, the scores, the
    k × d axes, their shares of the variance, and their variances.

    Examples
    --------
    >>> pca(np.array([[13, 21], [7, 21], [13, 19], [7, 19]])).ravel()
    array([ 3., -3.,  3., -3.], dtype=float32)
    """
    adata = data if _is_anndata(data) else None
    X = _matrix(data, layer, obsm)
    genes = adata.var if adata is not None and obsm is None else {}
    wanted = _wanted_mask(mask_var, use_highly_variable, genes)
    if obsm is not None and wanted is not None:
        raise ValueError("a mask chooses among genes, and an entry of obsm has none")
    mask = None if wanted is None else _checked_mask(wanted, genes, X.shape[1])
    X = _in_memory(X, mask, chunk_size or _USUAL_CHUNK)

    if n_comps is None:
        n_comps = max(1, min(_USUAL_COMPONENTS, min(X.shape) - 1))
    count = _options.whole("n_comps", n_comps, 1, min(X.shape))
    seed = random_state if rng is None else rng
    fitted = _estimator(count, zero_center, _SOLVERS.get(svd_solver) or str(svd_solver), seed)
    scores = fitted.fit_transform(X).astype(dtype, copy=False)
    # The estimator's own arrays are read-only.
    axes = fitted.components_.copy()
    variance = fitted.explained_variance_.copy()
    ratio = fitted.explained_variance_ratio_.copy()
    if adata is None:
        return (scores, axes, ratio, variance) if return_info else scores

    params = {
        "zero_center": zero_center,
        "use_highly_variable": isinstance(wanted, str) and wanted == _HIGHLY_VARIABLE,
        "mask_var": wanted if isinstance(wanted, str) else mask,
        **{name: key for name, key in [("layer", layer), ("obsm", obsm)] if key is not None},
    }
    about = {"params": params, "variance": variance, "variance_ratio": ratio}
    target = adata.copy() if copy else adata
    target.obsm[key_added or "X_pca"] = scores
    if obsm is None:
        target.varm[key_added or "PCs"] = _for_all_genes(axes.T, mask)
    else:
        about["components"] = axes.T
    target.uns[key_added or "pca"] = about
    return target if copy else None


def _is_anndata(data: object) -> bool:
    """Nothing is an AnnData until anndata has been imported."""
    return isinstance(data, getattr(sys.modules.get("anndata"), "AnnData", ()))


def _matrix(data: Any, layer: str | None, obsm: str | None) -> Any:
    """The n × d matrix that is asked for, wherever it is held."""
    if layer is not None and obsm is not None:
        raise ValueError("give either layer or obsm, and not both")
    if not _is_anndata(data):
        if layer is not None or obsm is not None:
            raise ValueError("layer and obsm are parts of an AnnData, and data is not one")
        X = data if sparse.issparse(data) or hasattr(data, "compute") else np.asanyarray(data)
    elif layer is not None:
        X = data.layers[_options.choice("layer", layer, data.layers.keys())]
    elif obsm is not None:
        X = data.obsm[_options.choice("obsm", obsm, data.obsm.keys())]
    elif (X := data.X) is None:
        raise ValueError("the AnnData has no X; give a layer")
    if len(X.shape) != 2:
        raise ValueError(f"the data has the shape {X.shape}, but must have two dimensions")
    return X


def _wanted_mask(mask_var: Any, use_highly_variable: bool | None, genes: Any) -> Any:
    """A mask, the name of one among the columns of `genes`, or None."""
    if mask_var is not _Default.MASK:
        if use_highly_variable is not None:
            raise ValueError("give either mask_var or use_highly_variable, and not both")
        return mask_var
    if use_highly_variable is None:
        use_highly_variable = _HIGHLY_VARIABLE in genes
    return _HIGHLY_VARIABLE if use_highly_variable else None


def _checked_mask(wanted: Any, genes: Any, width: int) -> _Mask:
    if isinstance(wanted, str) and wanted not in genes:
        raise ValueError(f"the mask is to be the column {wanted!r} of var, but there is none")
    mask = np.array(genes[wanted] if isinstance(wanted, str) else wanted)
    if mask.dtype != bool or mask.shape != (width,):
        raise ValueError(
            f"the mask holds {mask.dtype} in the shape {mask.shape}, but must have True or False "
            f"for each of the {width} genes"
        )
    if not mask.any():
        raise ValueError("the mask leaves out every gene")
    return mask


def _in_memory(X: Any, mask: _Mask | None, chunk: int) -> Any:
    """The columns of X that are in the `mask`, as an array or one of SciPy's sparse matrices."""
    if isinstance(X, np.ndarray) or sparse.issparse(X) or hasattr(X, "iloc"):
        return _columns(X, mask)
    if hasattr(X, "compute"):
        return _columns(X, mask).compute()
    if getattr(X, "format", None) == "csc":
        return X[:, slice(None) if mask is None else mask]
    blocks = [_columns(X[first : first + chunk], mask) for first in range(0, X.shape[0], chunk)]
    return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)


def _columns(X: Any, mask: _Mask | None) -> Any:
    if mask is None or mask.all():
        return X
    if isinstance(X, np.ndarray):
        # Indexing would gather a column at a time, which is several times slower.
        return X.compress(mask, axis=1)
    is_unindexed = sparse.issparse(X) and X.format not in ("csr", "csc")
    return (X.tocsr() if is_unindexed else X)[:, mask]


def _estimator(
    count: int, zero_center: bool, solver: str, seed: _options.RandomState
) -> PCA | TruncatedSVD:
    estimator: PCA | TruncatedSVD
    if _options.flag("zero_center", zero_center):
        estimator = PCA(count, svd_solver=solver, random_state=seed)
    else:
        estimator = TruncatedSVD(count, algorithm=solver, random_state=seed)
    # scikit-learn may have been told to give data frames.
    estimator.set_output(transform="default")
    return estimator


def _for_all_genes(axes: NDArray[Any], mask: _Mask | None) -> NDArray[Any]:
    if mask is None:
        return axes
    padded = np.zeros((len(mask), axes.shape[1]))
    padded[mask] = axes
    return padded
