"""Parquet files that pyarrow and pandas wrote, and results that they read."""

import datetime
import decimal
import subprocess
import sys

import numpy as np
import pandas as pd
import pcalab
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

# Every type holds these exactly.
X = np.random.default_rng(0).integers(0, 100, size=(50, 6)).astype(float)
NAMES = [f"d{row}" for row in range(len(X))]
ENTRIES = [f"embedding[{entry}]" for entry in range(6)]
FRAME = pd.DataFrame(X + 0.5, columns=list("abcdef"))


def run(*words):
    line = [sys.executable, "-m", "pcalab", *words]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def vectors(rows=X, kind=np.float32):
    return pa.array(list(rows.astype(kind)))


@pytest.fixture
def write(tmp_path):
    def write(columns, name="a.parquet", **how):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, **how)
        return path

    return write


@pytest.mark.parametrize("kind", ["f2", "f4", "f8", "i1", "u1", "u4", "i8", "u8"])
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"use_dictionary": False, "row_group_size": 7, "compression": "zstd"},
        {"use_dictionary": False, "data_page_version": "2.0", "use_compliant_nested_type": False},
        {"use_dictionary": False, "compression": "none", "max_rows_per_page": 3},
    ],
)
def test_lists_of_every_type_are_vectors(write, kind, how):
    element = pa.from_numpy_dtype(np.dtype(kind))
    for lists in (pa.list_(element), pa.large_list(element), pa.list_(element, 6)):
        columns = {"page": range(50), "embedding": vectors(X, kind).cast(lists), "name": NAMES}
        table = pcalab.read(write(columns, **how))
        assert_array_equal(table.values, X)
        assert table.values.dtype == (np.float32 if kind in ("f2", "f4") else np.float64)
        assert list(table.names) == ENTRIES
        assert list(table.labels) == ["page", "name"]
        assert list(table.labels["name"]) == NAMES


def test_several_lists_need_a_choice(write):
    path = write({"title": vectors(X[:, :3]), "body": vectors(), "name": NAMES})
    with pytest.raises(ValueError, match="several columns of vectors: `title`, `body`"):
        pcalab.read(path)
    assert_array_equal(pcalab.read(path, columns="body").values, X)
    assert_array_equal(pcalab.read(path, columns=2).values, X)
    assert_array_equal(pcalab.read(path, exclude="title").values, X)
    assert_array_equal(pcalab.read(path, exclude=["title", "body[0]"]).values, X[:, 1:])
    assert_array_equal(pcalab.read(path, columns="body[1]:body[3]").values, X[:, 1:4])
    assert_array_equal(pcalab.read(path, columns=["body", "title"]).values, np.c_[X, X[:, :3]])


def test_tokens_tags_and_images_are_not_vectors(write):
    others = {
        "tokens": [list(range(row % 5 + 1)) for row in range(50)],
        "tags": [["a", "b"]] * 50,
        "image": [{"bytes": b"\xff\xd8", "width": row} for row in range(50)],
    }
    for data in ({"embedding": vectors()}, dict(zip("abcdef", X.T, strict=True))):
        table = pcalab.read(write(others | data))
        assert_array_equal(table.values, X)
        assert list(table.labels) == ["image.bytes", "image.width"]
        assert "columns of lists left out: `tokens`, `tags`" in table.notes
        with pytest.raises(ValueError, match="`tags` does not hold single values"):
            pcalab.read(write(others | data), categorical="tags")


def test_a_short_list_among_measurements_is_asked_about(write):
    path = write({**FRAME, "place": vectors(X[:, :2])})
    with pytest.raises(ValueError, match="may be the lists in `place`, or `a`, `b`"):
        pcalab.read(path)
    assert_array_equal(pcalab.read(path, exclude="place").values, FRAME)


@pytest.mark.parametrize("row", [1, 44])
def test_a_list_of_another_length_is_named_by_its_row(write, row):
    lists = X.tolist()
    # Together they have as many entries as they should.
    lists[row + 1].append(lists[row].pop())
    with pytest.raises(ValueError, match=f"row {row + 1}, column `embedding` has a length of 5"):
        pcalab.read(write({"embedding": lists}, row_group_size=20))


def test_null_lists_and_null_entries_are_missing_values(write):
    lists = X.tolist()
    lists[0], lists[9], lists[30][2] = None, [], None
    path = write({"name": NAMES, "embedding": pa.array(lists, pa.list_(pa.float32()))})
    with pytest.raises(ValueError, match="13 values are missing, the first at row 1, column"):
        pcalab.read(path)
    table = pcalab.read(path, missing="drop")
    assert_array_equal(table.values, np.delete(X, [0, 9, 30], axis=0))
    assert list(table.labels["name"]) == list(np.delete(NAMES, [0, 9, 30]))


def test_vectors_go_with_weights_codes_and_transposing(write):
    path = write({"name": NAMES, "count": X[:, 0] + 1, "embedding": vectors()})
    table = pcalab.read(path, weights="count")
    assert_array_equal(table.weights, X[:, 0] + 1)
    assert_array_equal(table.values, X)
    coded = pcalab.read(path, na=X[3, 3], missing="keep").values
    assert_array_equal(np.isnan(coded), X[3, 3] == X)
    turned = pcalab.read(path, transpose=True)
    assert_array_equal(turned.values, X.T)
    assert list(turned.names) == NAMES


def test_a_model_takes_vectors_from_either_format(write, tmp_path):
    lists, array = write({"name": NAMES, "embedding": vectors()}), tmp_path / "a.npy"
    np.save(array, X.astype("f4"))
    for fitted, new in [(lists, array), (array, lists)]:
        model = pcalab.PCA(2).fit(pcalab.read(fitted))
        assert_array_equal(pcalab.read(new, like=model).values, X)

    model = pcalab.PCA(2).fit(pcalab.read(lists))
    longer = write({"embedding": vectors(np.c_[X, X])}, "longer.parquet")
    with pytest.raises(ValueError, match="have 12 entries, but the model takes 6"):
        pcalab.read(longer, like=model)
    chosen = pcalab.read(longer, like=model, columns="embedding[0]:embedding[5]")
    assert_array_equal(chosen.values, X)


def test_parts_are_one_table_in_their_natural_order(write, tmp_path):
    for part in range(12):
        rows = slice(4 * part, 4 * part + 4 if part < 11 else None)
        columns = {"name": NAMES[rows], "embedding": vectors(X[rows], "f4" if part else "i8")}
        write(dict(reversed(columns.items())) if part % 2 else columns, f"d/part-{part}.parquet")
    write({"other": pa.array([], pa.int8())}, "d/part-12.parquet")
    for name in ["_SUCCESS", "_metadata", ".part-0.parquet.crc", "README.md"]:
        (tmp_path / "d" / name).write_text("x")
    table = pcalab.read(tmp_path / "d")
    assert_array_equal(table.values, X)
    assert list(table.labels["name"]) == NAMES

    write({"name": NAMES, "vector": vectors()}, "d/part-13.parquet")
    with pytest.raises(ValueError, match=r"`part-13.parquet`: it lacks .* `embedding`"):
        pcalab.read(tmp_path / "d")


def test_the_keys_of_partitions_are_labels(tmp_path):
    frame = FRAME.assign(year=[9] * 20 + [10] * 30, site=["a/b"] * 10 + ["c d"] * 30 + [None] * 10)
    frame.to_parquet(tmp_path / "d", partition_cols=["year", "site"])
    table = pcalab.read(tmp_path / "d")
    found = pd.DataFrame(table.values).assign(year=table.labels["year"], site=table.labels["site"])
    expected = frame.astype({"year": str}).fillna("")
    assert sorted(found.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    assert list(found.year) == ["9"] * 20 + ["10"] * 30


NO_AMOUNTS = {
    "months": pd.period_range("2020-01", periods=50, freq="M"),
    "quarters": pd.period_range("1968Q3", periods=50, freq="Q"),
    "days": pd.period_range("2020-02-20", periods=50, freq="D"),
    "spans": pd.to_timedelta(np.arange(50) * 40_000 - 5, unit="s"),
    "times": pd.date_range("2024-01-01 06:30", periods=50, freq="7h", unit="ns"),
    "dates": [datetime.date(2024, 1, 1 + row % 28) for row in range(50)],
    "classes": pd.Categorical(np.arange(50) % 3 * 1000),
}


@pytest.mark.parametrize("name", NO_AMOUNTS)
def test_times_and_categories_are_labels_as_in_their_csv(write, tmp_path, name):
    frame = FRAME.assign(**{name: NO_AMOUNTS[name]})
    frame.to_parquet(tmp_path / "b.parquet")
    frame.to_csv(tmp_path / "b.csv")
    table = pcalab.read(tmp_path / "b.parquet")
    assert_array_equal(table.values, FRAME)
    assert list(table.labels[name]) == list(pd.read_csv(tmp_path / "b.csv", dtype=str)[name])
    # Other writers leave Arrow's schema alone to say what a column is.
    bare = pa.Table.from_pandas(frame).replace_schema_metadata()
    assert_array_equal(pcalab.read(write(bare)).values, FRAME)


def test_decimals_truth_values_and_text_can_be_numbers(write):
    columns = {
        "price": [decimal.Decimal("-1.25"), decimal.Decimal("0.10"), None],
        "sold": [True, False, True],
        "size": ["1.5", "unknown", "3"],
    }
    with pytest.raises(ValueError, match="`unknown` is not a number, at row 2, column `size`"):
        pcalab.read(write(columns), columns="price:size")
    table = pcalab.read(write(columns), columns="price:size", na="unknown", missing="keep")
    assert_array_equal(table.values, [[-1.25, 1, 1.5], [0.1, 0, np.nan], [np.nan, 1, 3]])


@pytest.mark.parametrize(
    "options", [{"na": ["unknown", "NA"]}, {"no_default_na": True, "na": "unknown"}]
)
def test_words_for_a_missing_value_act_as_in_csv(tmp_path, options):
    frame = FRAME.assign(region=["NA", "EU", "unknown", "AS", None] * 10)
    frame["a"] = ["unknown", *frame.a.astype(str)[1:]]
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False)
    ours, text = (
        pcalab.read(tmp_path / name, categorical="region", missing="drop", **options)
        for name in ("a.parquet", "a.csv")
    )
    assert list(ours.names) == list(text.names)
    assert ("region=NA" in list(ours.names)) == ("no_default_na" in options)
    assert_array_equal(ours.values, text.values)


@pytest.mark.parametrize("kind", ["f4", "f8"])
def test_results_are_written_as_parquet_and_read_back(write, tmp_path, kind):
    lists = [*X.tolist(), None]
    element = pa.from_numpy_dtype(np.dtype(kind))
    data = write({"PC1": [*NAMES, "=é"], "embedding": pa.array(lists, pa.list_(element))})
    model, scores, back = (tmp_path / name for name in ("m.json", "s.parquet", "b.parquet"))
    run("fit", data, "-k", "6", "--missing", "mean", "--model", model, "--scores", scores)
    written = pq.read_table(scores)
    assert written.schema.types == [pa.string()] + [element] * 6
    assert written["PC1_label"].to_pylist() == [*NAMES, "=é"]
    assert written["PC1"].null_count == 1

    run("reconstruct", model, scores, "--out", back)
    rebuilt = pd.read_parquet(back)[ENTRIES].to_numpy()
    assert_allclose(rebuilt[:50], X, atol=100 * 36 * np.finfo(kind).eps)
    assert np.isnan(rebuilt[50]).all()


@pytest.mark.parametrize("kind", ["f2", "f4"])
def test_split_bytes_are_read(write, kind):
    split = {"use_dictionary": False, "use_byte_stream_split": True}
    assert_array_equal(pcalab.read(write({"v": vectors(X, kind)}, **split)).values, X)


@pytest.mark.parametrize(
    "options", [{}, {"labels": "b"}, {"transpose": True, "labels": "sample_id"}, {"target": "c"}]
)
def test_ids_counters_and_stated_labels_are_as_in_csv(tmp_path, options):
    frame = FRAME.assign(sample_id=np.arange(50) * 7 % 50, n=range(1, 51), who=NAMES)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False)
    ours, text = (pcalab.read(tmp_path / name, **options) for name in ("a.parquet", "a.csv"))
    pd.testing.assert_frame_equal(ours.to_frame(), text.to_frame())


def test_a_code_of_nines_is_asked_about_as_in_csv(write):
    path = write(dict(FRAME.assign(b=[-999.0] * 3 + list(FRAME.b[3:]))))
    with pytest.raises(ValueError, match="-999 recurs"):
        pcalab.read(path)
    assert len(pcalab.read(path, na=-999, missing="drop")) == 47


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(1000, 1050, name="sid"), pd.RangeIndex(148, 0, -3)]
)
def test_an_index_that_is_a_range_names_the_rows(tmp_path, index):
    FRAME.set_axis(index).to_parquet(tmp_path / "a.parquet", row_group_size=20)
    side = pd.DataFrame({"sid": index, "place": NAMES}).iloc[::-1]
    side.to_csv(tmp_path / "side.csv", index=False)
    scores = tmp_path / "scores.csv"
    run("fit", tmp_path / "a.parquet", "--labels-from", tmp_path / "side.csv", "--scores", scores)
    found = pd.read_csv(scores)
    assert_array_equal(found.iloc[:, 0], index)
    assert list(found["place"]) == NAMES
