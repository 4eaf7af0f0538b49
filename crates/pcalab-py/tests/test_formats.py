"""The command, on files that other programs really wrote."""

import gzip
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import io, sparse

X = np.random.default_rng(0).poisson(0.7, size=(40, 4)).astype(float)
EXPECTED = np.linalg.eigvalsh(np.cov(X.T))[::-1]
FRAME = pd.DataFrame(X, columns=list("abcd")).assign(
    id=range(100, 140), who="@x,\n y", day=pd.date_range("2024-01-01", periods=40)
)


def fit(path, *flags):
    line = [sys.executable, "-m", "pcalab", "fit", path, "--json", *flags]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["our survey"]}).to_excel(book, sheet_name="cover", index=False)
        FRAME.to_excel(book, sheet_name="data", startrow=2, startcol=1)


WRITERS = {
    "a.csv.gz": FRAME.to_csv,
    "a.xlsx": workbook,
    "commas.xlsx": lambda path: FRAME.assign(a=[f"{a:.0f},5" for a in FRAME.a]).to_excel(path),
    "a.parquet": lambda path: (
        FRAME.assign(zip="12139", span=FRAME.day - FRAME.day[0])
        .set_index(FRAME.id.rename("subject") ** 2)
        .to_parquet(path, compression="brotli")
    ),
    "zstd.parquet": lambda path: FRAME.astype({"a": "u8", "b": "Int8", "c": "f2"}).to_parquet(
        path, compression="zstd", row_group_size=7
    ),
    "half.npy": lambda path: np.save(path, np.asfortranarray(X, ">f2")),
    "dense.npz": lambda path: np.savez_compressed(path, x=X.astype("u1"), y=np.arange(40)),
    "csr.npz": lambda path: sparse.save_npz(path, sparse.csr_array(X)),
    "csc.npz": lambda path: sparse.save_npz(path, sparse.csc_matrix(X.astype(int))),
    "coo.npz": lambda path: sparse.save_npz(path, sparse.coo_array(X), compressed=False),
    "sparse.mtx": lambda path: io.mmwrite(path, sparse.coo_array(X)),
    "dense.mtx": lambda path: io.mmwrite(path, X),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_answer_and_refuses_a_part_of_itself(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    done = fit(path)
    assert done.returncode == 0, done.stderr
    assert_allclose(json.loads(done.stdout)["explained_variance"], EXPECTED, rtol=1e-8)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    done = fit(path)
    assert done.returncode == 1 and name in done.stderr and "panicked" not in done.stderr


def test_a_symmetric_matrix_is_mirrored(tmp_path):
    io.mmwrite(tmp_path / "a.mtx", sparse.coo_array(X.T @ X), symmetry="symmetric")
    assert_allclose(json.loads(fit(tmp_path / "a.mtx").stdout)["mean"], (X.T @ X).mean(axis=0))


def test_labels_and_dates_reach_the_scores(tmp_path):
    workbook(tmp_path / "a.xlsx")
    assert (
        "read the sheet `data`" in fit(tmp_path / "a.xlsx", "--scores", tmp_path / "s.csv").stderr
    )
    first = pd.read_csv(tmp_path / "s.csv").iloc[0]
    assert (first.id, first.who[:3], first.day) == (100, "'@x", "2024-01-01")


def test_a_null_in_parquet_is_a_gap(tmp_path):
    FRAME.assign(b=FRAME.b.where(FRAME.index != 30)).to_parquet(tmp_path / "a.parquet")
    assert "1 value is missing, at row 31, column `b`" in fit(tmp_path / "a.parquet").stderr
    fit(tmp_path / "a.parquet", "--missing", "drop", "--scores", tmp_path / "s.csv")
    assert list(pd.read_csv(tmp_path / "s.csv").id) == [*range(100, 130), *range(131, 140)]


def test_one_of_several_arrays_must_be_chosen(tmp_path):
    np.savez(tmp_path / "a.npz", train=X, test=X[:5])
    assert "choose one with --part" in fit(tmp_path / "a.npz").stderr
    assert json.loads(fit(tmp_path / "a.npz", "--part", "test").stdout)["n_samples"] == 5


def test_bombs_and_impossible_sizes_are_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1,2\n" + b"\n" * 10_000_000) * 100)
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(150_000_000))
    header = "%%MatrixMarket matrix coordinate real general\n"
    (tmp_path / "a.mtx").write_text(header + "4000000000 4000000000 1\n1 1 1\n")
    for name, message in [
        ("a.gz", "unpacks to"),
        ("a.npz", "unpacks to"),
        ("a.mtx", "memory limit"),
    ]:
        assert message in fit(tmp_path / name, "--memory", "1GB").stderr
