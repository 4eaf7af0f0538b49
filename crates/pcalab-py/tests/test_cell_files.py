"""`pcalab.read` against anndata's and scanpy's own reading."""

from pathlib import Path

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

anndata = pytest.importorskip("anndata")
scanpy = pytest.importorskip("scanpy")

FIXTURES = Path(__file__).parents[2] / "pcalab-data/tests/fixtures/cells"
COUNTS = np.random.default_rng(0).poisson(0.3, (3000, 200))


def assert_same(path, data, **options):
    table = pcalab.read(path, **options)
    dense = [x.toarray() if sparse.issparse(x) else x for x in (table.values, data.X)]
    assert_array_equal(*dense)
    assert list(table.names) == list(data.var_names)
    return table


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize(("dtype", "compression"), [("f4", None), ("i8", "gzip"), ("u2", "lzf")])
def test_what_anndata_writes(tmp_path, form, dtype, compression):
    obs = pd.DataFrame({"kind": ["T", "B", "NK"] * 1000}, index=[f"c{i}" for i in range(3000)])
    data = anndata.AnnData(form(COUNTS.astype(dtype)), obs=obs)
    data.write_h5ad(tmp_path / "a.h5ad", compression=compression)
    table = assert_same(tmp_path / "a.h5ad", data)
    assert list(table.labels["obs_names"]) == list(obs.index)
    assert list(table.labels["kind"]) == list(obs.kind)


@pytest.mark.filterwarnings("ignore")
def test_10x_files_are_read_as_scanpy_reads_them():
    assert_same(FIXTURES / "tenx", scanpy.read_10x_mtx(FIXTURES / "tenx"))
    for name in ["v2.h5", "v3.h5"]:
        data = scanpy.read_10x_h5(FIXTURES / name)
        data.var_names_make_unique()
        assert_same(FIXTURES / name, data)
