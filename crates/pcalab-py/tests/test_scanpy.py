"""The stand-in for `scanpy.pp.pca`, against scanpy's own."""

import tracemalloc

import numpy as np
import pcalab
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

pytestmark = pytest.mark.filterwarnings("ignore:.*use_highly_variable:FutureWarning")
sc = pytest.importorskip("scanpy")

GENES = np.arange(70)


def cells(form=np.asarray):
    """120 × 70, with distinct variances and about half of the entries zero."""
    random = np.random.default_rng(0)
    X = random.poisson(0.8, (120, 70)) * 0.95**GENES
    adata = sc.AnnData(form(X), layers={"root": form(np.sqrt(X))})
    adata.var["highly_variable"] = GENES % 5 > 0
    adata.var["even"] = GENES % 2 == 0
    return adata


def assert_near(ours, theirs):
    """To the tolerance of a fit, over the smallest gap between the variances."""
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_allclose(ours, theirs, rtol=0, atol=1e-5 * np.abs(theirs).max())


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_array])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_comps": 5, "mask_var": None},
        {"mask_var": "even", "dtype": "float64"},
        {"n_comps": 5, "mask_var": GENES < 20, "layer": "root", "key_added": "mine"},
        {"n_comps": 5, "use_highly_variable": False},
        {"n_comps": 5, "zero_center": False, "svd_solver": "arpack"},
    ],
)
def test_the_slots_are_scanpys(form, options):
    theirs = sc.pp.pca(cells(form), copy=True, **options)
    ours = cells(form)
    assert pcalab.scanpy.pca(ours, **options) is None
    for slot in ("obsm", "varm"):
        [(key, expected)] = getattr(theirs, slot).items()
        assert_near(getattr(ours, slot)[key], expected)
        assert getattr(ours, slot)[key].flags.writeable
    [(key, expected)] = theirs.uns.items()
    assert ours.uns[key].keys() == expected.keys()
    np.testing.assert_equal(ours.uns[key]["params"], expected["params"])
    assert_near(ours.uns[key]["variance"], expected["variance"])
    assert_near(ours.uns[key]["variance_ratio"], expected["variance_ratio"])


def test_an_array_gives_its_scores_and_perhaps_more():
    X = cells().X
    with sklearn.config_context(transform_output="pandas"):
        found = pcalab.scanpy.pca(X, 3, return_info=True)
    for ours, theirs in zip(found, sc.pp.pca(X, 3, return_info=True), strict=True):
        assert_near(ours, theirs)
    assert_array_equal(pcalab.scanpy.pca(X, 3, rng=np.random.default_rng(1)), found[0])


def test_a_copy_and_a_view_leave_the_original_alone():
    adata = cells(sparse.csr_matrix)
    expected = sc.pp.pca(adata[:50].copy(), 3, copy=True).obsm["X_pca"]
    assert_near(pcalab.scanpy.pca(adata[:50], 3, copy=True).obsm["X_pca"], expected)
    view = adata[:50]
    with pytest.warns(UserWarning, match="view"):
        pcalab.scanpy.pca(view, 3)
    assert_near(view.obsm["X_pca"], expected)
    assert not (adata.obsm or adata.varm or adata.uns)


def test_an_entry_of_obsm_takes_no_mask_and_has_its_axes_in_uns():
    adata = cells()
    adata.obsm["latent"] = adata.X[:, :9]
    pcalab.scanpy.pca(adata, obsm="latent")
    scores, axes, *_ = sc.pp.pca(adata.X[:, :9], return_info=True)
    assert_near(adata.obsm["X_pca"], scores)
    assert_near(adata.uns["pca"]["components"], axes.T)
    assert not adata.varm


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_the_results_are_saved_and_a_backed_file_gives_the_same(form, tmp_path):
    adata = pcalab.scanpy.pca(cells(form), 4, copy=True)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = sc.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert backed.uns["pca"]["params"] == adata.uns["pca"]["params"]
    pcalab.scanpy.pca(backed, 4, chunked=True, chunk_size=50, key_added="again")
    assert_near(backed.obsm["again"], adata.obsm["X_pca"])
    backed.file.close()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_x_is_not_copied(form):
    adata = sc.AnnData(form(np.random.default_rng(0).random((5000, 200), dtype=np.float32)))
    tracemalloc.start()
    pcalab.scanpy.pca(adata, 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5000 * 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layer": "counts"}, "layer is 'counts', but must be one of 'root'"),
        ({"mask_var": "odd"}, "'odd' of var, but there is none"),
        ({"mask_var": GENES}, "True or False for each of the 70 genes"),
        ({"mask_var": GENES < 0}, "leaves out every gene"),
        ({"mask_var": None, "use_highly_variable": True}, "not both"),
        ({"n_comps": 60}, "n_comps is 60, but must be a whole number from 1 to 56"),
    ],
)
def test_a_refusal_leaves_no_results(options, message):
    adata = cells()
    with pytest.raises(ValueError, match=message):
        pcalab.scanpy.pca(adata, **options)
    assert not (adata.obsm or adata.varm or adata.uns)
