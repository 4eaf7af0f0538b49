"""Reading files, and the words in which Python's users are told what to do."""

import pickle
import re

import numpy as np
import pandas as pd
import pcalab
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pcalab import PCA, PPCA, IncrementalPCA, KernelPCA, MixedPCA, RobustPCA, TruncatedSVD, _core
from pcalab._table import ReadOptions
from scipy import sparse
from sklearn.base import clone

NAN = np.nan
PEOPLE = "name,a,b,kind,w\nAda,1,2,x,1\nBo,-9,4,y,2\nCy,3,9,x,1\nDi,8,5,y,3\n"


@pytest.fixture
def people(tmp_path):
    (tmp_path / "people.csv").write_text(PEOPLE)
    return tmp_path / "people.csv"


@pytest.mark.parametrize(
    ("options", "names", "second_row"),
    [
        ({}, "a b w", [-9, 4, 2]),
        ({"columns": ["b", 2]}, "b a", [4, -9]),
        ({"columns": "a:b"}, "a b", [-9, 4]),
        ({"exclude": "a,w"}, "b", [4]),
        ({"weights": "w", "categorical": "kind"}, "a b kind=x kind=y", [-9, 4, 0, 1]),
        ({"target": "w", "na": -9, "missing": "drop"}, "a b", [3, 9]),
        ({"na": [-9], "missing": "mean"}, "a b w", [4, 4, 2]),
        ({"na": -9, "missing": "mean", "weights": "w"}, "a b", [28 / 5, 4]),
        ({"na": "-9", "missing": "keep"}, "a b w", [NAN, 4, 2]),
    ],
)
def test_the_options_choose_and_treat_the_columns(people, options, names, second_row):
    table = pcalab.read(people, **options)
    assert table.names == names.split()
    assert_allclose(np.asarray(table)[1], second_row)


def test_a_table_has_its_labels_weights_and_notes(people):
    table = pcalab.read(people, weights="w", na=-9, missing="drop", dtype="f32")
    assert (table.shape, np.asarray(table).dtype) == ((3, 2), np.float32)
    assert list(table.labels["name"]) == list(table.to_frame().name) == ["Ada", "Cy", "Di"]
    assert list(table.weights) == [1, 1, 3]
    assert "left out 1 of 4 rows for their missing values" in table.notes


def test_the_layout_of_a_file_can_be_given(tmp_path):
    (tmp_path / "a.csv").write_text("1;2;3\n1,5;2,5;4\n7;8;9\n")
    table = pcalab.read(tmp_path / "a.csv", header=False, decimal="comma", transpose=True)
    assert_array_equal(table, [[1, 1.5, 7], [2, 2.5, 8], [3, 4, 9]])
    np.savez(tmp_path / "a.npz", train=np.eye(3), test=np.eye(2))
    assert pcalab.read(tmp_path / "a.npz", part="test").shape == (2, 2)


@pytest.mark.parametrize(
    "estimator",
    [PCA(2), IncrementalPCA(2), TruncatedSVD(), KernelPCA(2), PPCA(2), RobustPCA(2), MixedPCA(2)],
    ids=repr,
)
def test_every_estimator_takes_a_table_as_it_takes_a_frame(X, tmp_path, estimator):
    frame = pd.DataFrame(X[:, :5]).add_prefix("c")
    frame.to_csv(tmp_path / "a.csv", index=False)
    table = pcalab.read(tmp_path / "a.csv")
    plain = clone(estimator).fit(frame)
    assert_allclose(estimator.fit_transform(table), plain.transform(frame), atol=1e-7)
    assert_allclose(plain.transform(table), estimator.transform(frame), atol=1e-7)
    assert_allclose(estimator.denoise(table), plain.denoise(frame), atol=1e-7)
    assert estimator.report(table).html == plain.report(frame).html


@pytest.mark.parametrize("estimator", [PCA(2), TruncatedSVD(), KernelPCA(2)], ids=repr)
def test_a_sparse_file_stays_sparse(X, tmp_path, estimator):
    X[X < 5.2] = 0
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(X))
    table = pcalab.read(tmp_path / "a.npz")
    assert_array_equal(table.values.toarray(), X)
    assert_allclose(estimator.fit_transform(table), estimator.fit_transform(X), atol=1e-6)


@pytest.mark.parametrize("estimator", [PCA(1), IncrementalPCA(1)], ids=repr)
def test_a_fit_uses_the_tables_weights_unless_it_is_given_others(people, estimator):
    table = pcalab.read(people, weights="w")
    for given, used in [(None, [1, 2, 1, 3]), (table.weights, [1, 2, 1, 3]), ([1] * 4, None)]:
        estimator.fit(table, sample_weight=given)
        assert_allclose(estimator.mean_, np.average(table.values, axis=0, weights=used))
    with pytest.raises(ValueError, match="cannot weight"):
        KernelPCA(1).fit(table)


def test_a_comparison_and_advice_take_a_files_weights(people):
    found = pcalab.compare(people, 1, backends=["svd", "kernel"], weights="w")
    assert [row["status"] for row in found] == ["ok", "skipped"]
    assert "cannot weight the rows" in repr(pcalab.advise(people, 1, weights="w"))


def test_new_rows_are_read_like_the_training_rows(people, tmp_path):
    table = pcalab.read(people, categorical="kind", exclude="w", na=-9, missing="mean")
    pca = PCA(2).fit(table)
    (tmp_path / "new.csv").write_text("kind,b,a\ny,4,-9\n")
    new = pcalab.read(tmp_path / "new.csv", like=pca)
    assert_allclose(pca.transform(new), pca.transform(table)[1:2])
    with pytest.raises(ValueError, match="like=estimator"):
        pca.transform(pcalab.read(tmp_path / "new.csv", categorical="kind"))


def test_a_code_of_zero_is_not_found_among_the_indicators(people):
    mixed = MixedPCA(2).fit(pcalab.read(people, categorical="kind", na=0))
    frame = pd.read_csv(people).drop(columns="name")
    assert_allclose(mixed.transform(frame), MixedPCA(2).fit_transform(frame), atol=1e-8)


@pytest.mark.parametrize("call", [pcalab.read, pcalab.compare, pcalab.advise])
def test_a_remedy_is_a_keyword_argument_that_works(X, tmp_path, call):
    X[3, 1] = NAN
    pd.DataFrame(X[:, :4]).add_prefix("c").to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=r"line 5.*`c1`.*missing='drop'") as caught:
        call(tmp_path / "a.csv")
    assert "--" not in str(caught.value)
    assert "left out 1 of 200 rows" in repr(call(tmp_path / "a.csv", missing="drop"))


def test_the_reasons_of_a_comparison_and_of_advice_are_in_pythons_terms(X):
    rows = sparse.csr_array(np.where(X > 5.2, X, 0))
    assert "use the backend 'auto'" in pcalab.compare(rows, 2, backends=["nalgebra"])[0]["reason"]
    assert "use the backend 'auto'" in repr(pcalab.advise(rows, 2))


def test_a_constant_column_and_a_low_rank_are_cautions(X):
    frame = pd.DataFrame(X[:, :3], columns=list("abc")).assign(b=7.0)
    pca = PCA().fit(frame)
    assert pca.notes_[-2] == "nothing varies in `b`" and "rank is 2" in pca.notes_[-1]
    assert "nothing varies in" in pca.report(frame).html


def test_bad_options_are_refused(people, X):
    with pytest.raises(TypeError, match="no option 'colums'"):
        pcalab.read(people, colums="a")
    with pytest.raises(ValueError, match="missing is 'fill'"):
        pcalab.read(people, missing="fill")
    with pytest.raises(ValueError, match="X is not the path"):
        pcalab.compare(X, missing="drop")
    with pytest.raises(FileNotFoundError):
        pcalab.read(people.with_name("absent.csv"))


def test_every_option_of_the_library_has_its_type_and_its_words():
    keywords = _core.Reading.keywords()
    assert {*keywords, "target"} == set(ReadOptions.__annotations__)
    assert all(re.search(rf"\b{keyword}\b[\w, ]* : ", pcalab.read.__doc__) for keyword in keywords)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": -1}, "skip is -1, but must be a whole number"),
        ({"skip": [1, 2]}, "must be one value, and not a list"),
        ({"separator": "::"}, "separator is '::', but must be tab, space, or one character"),
        ({"encoding": "morse"}, "encoding is 'morse', but must be an encoding"),
        ({"transpose": 2}, "transpose is 2, but must be true or false"),
    ],
)
def test_a_bad_value_is_refused_with_what_it_must_be(people, options, message):
    with pytest.raises(ValueError, match=message):
        pcalab.read(people, **options)


@pytest.mark.parametrize("estimator", [PCA(1), IncrementalPCA(1), TruncatedSVD(1)], ids=repr)
def test_a_model_keeps_the_layout_of_its_file(tmp_path, estimator):
    (tmp_path / "a.txt").write_bytes("1 2\ngene:Zoë:Bo:Cy\na:1:2:6\nb:4:0:3\n".encode("cp1252"))
    layout = {"skip": 1, "separator": ":", "encoding": "cp1252", "transpose": True}
    estimator = pickle.loads(pickle.dumps(estimator.fit(pcalab.read(tmp_path / "a.txt", **layout))))
    (tmp_path / "plain.csv").write_text("b,a\n4,1\n0,2\n3,6\n")
    for name in ["a.txt", "plain.csv"]:
        assert_array_equal(pcalab.read(tmp_path / name, like=estimator), [[1, 4], [2, 0], [6, 3]])


def test_a_kept_sheet_is_used_wherever_there_is_one_of_its_name(tmp_path):
    def workbook(name, **sheets):
        with pd.ExcelWriter(tmp_path / name) as writer:
            for sheet, cells in sheets.items():
                frame = pd.DataFrame({"a": cells, "b": [2, 1, 5]})
                frame.to_excel(writer, sheet_name=sheet, index=False)
        return tmp_path / name

    own = workbook("own.xlsx", raw=[9, 5, 7], clean=[1, 4, 2])
    pca = PCA(1).fit(pcalab.read(own, part="clean"))
    assert pcalab.read(own, like=pca).values[0, 0] == 1
    assert pcalab.read(own, like=pca, part="raw").values[0, 0] == 9
    assert pcalab.read(workbook("other.xlsx", only=[3, 8, 1]), like=pca).values[0, 0] == 3
    with pytest.raises(ValueError, match="oops"):
        pcalab.read(workbook("typo.xlsx", raw=[9, 5, 7], clean=[1, "oops", 2]), like=pca)


def test_a_table_says_what_it_took_and_what_it_set_aside(people):
    assert repr(pcalab.read(people, categorical="kind")).splitlines()[1:3] == [
        "Taken as data: 4 samples in 3 columns, `a` to `w`, and the categories of `kind`.",
        "Set aside as labels: `name`.",
    ]


@pytest.mark.parametrize(
    "call",
    [
        *(kind(1).fit for kind in (PCA, IncrementalPCA, TruncatedSVD, KernelPCA, PPCA, RobustPCA)),
        lambda X: MixedPCA(1).fit(
            pd.DataFrame(X).assign(kind=["x", "y"] * 100).rename(columns=str)
        ),
        IncrementalPCA(1).partial_fit,
        RobustPCA(corruption="cells").fit,
        pcalab.advise,
        pcalab.choose,
        pcalab.compare,
        pcalab.evaluate,
    ],
)
def test_an_empty_column_is_named_and_no_row_is_blamed(X, call):
    X[:, 7] = NAN
    X[0, 2] = NAN
    with pytest.raises(ValueError, match="column '?7'? has no values"):
        call(X)


def test_the_docstring_names_every_solver():
    for name, _ in _core.CLASSICAL_BACKENDS:
        assert f'"{name}"' in PCA.__doc__


@pytest.mark.parametrize("method", ["denoise", "diagnose", "fit_limits", "outliers", "report"])
def test_a_model_with_no_components_refuses_what_needs_them(X, method):
    with pytest.raises(ValueError, match="n_components is 0"):
        getattr(PCA(0).fit(X), method)(X)


@pytest.mark.parametrize(
    ("estimator", "weights"),
    [(PCA(1), [9, 1, 1, 1, 1]), (pcalab.IncrementalPCA(1), None), (pcalab.TruncatedSVD(1), None)],
)
def test_a_fit_of_a_tables_values_keeps_its_codes_and_means(estimator, weights, tmp_path):
    (tmp_path / "old.csv").write_text("a,b\n1,2\n2,1\n3,5\n-9,4\n6,3\n")
    (tmp_path / "new.csv").write_text("a,b\n-9,3\n100,3\n")
    estimator.fit(pcalab.read(tmp_path / "old.csv", na=-9, missing="mean"), sample_weight=weights)
    mean = np.average([1, 2, 3, 6], weights=weights and [9, 1, 1, 1])
    expected = estimator.transform(pd.DataFrame({"a": [mean, 100], "b": [3, 3]}))
    for options in [{"like": estimator}, {"na": -9, "missing": "mean"}]:
        new = pcalab.read(tmp_path / "new.csv", **options)
        assert_allclose(estimator.transform(new), expected, atol=1e-12)
    if hasattr(estimator, "partial_fit"):
        assert_allclose(estimator.partial_fit(new).mean_[0], (6 * mean + 100) / 7)


def test_new_rows_are_never_filled_with_their_own_means(tmp_path):
    pca = PCA(1).fit(pd.DataFrame({"a": [1, 2, 6], "b": [2, 1, 6]}))
    (tmp_path / "new.csv").write_text("a,b\n,3\n100,3\n")
    with pytest.raises(ValueError, match="like=estimator"):
        pca.transform(pcalab.read(tmp_path / "new.csv", missing="mean"))
    scores = pca.transform(pcalab.read(tmp_path / "new.csv", like=pca, missing="mean"))
    assert_allclose(scores[0], 0, atol=1e-12)
