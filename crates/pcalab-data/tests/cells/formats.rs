//! The files of anndata, 10x, loom and SciPy.

use pcalab::{Precision, Stream};
use pcalab_data::{Dataset, Missing, Need, ReadOptions, Table};

use crate::{
    assert_streams, count, counts, fixture, is_sparse, label, label_names, refusal, rows_of, words,
};

const ALL: [usize; 5] = [0, 1, 2, 3, 4];
const CELLS: &str = "cell0,cell1,cell2,cell3,cell4,cell5,cell6,cell7,cell8,cell9,cell10,cell11";
const KINDS: &str = "T,B,NK,T,B,NK,T,B,NK,T,B,";
/// Each named matrix of all the counts, with whether it is sparse.
const NAMED: [(&str, Option<&str>, bool); 10] = [
    ("current.h5ad", None, true),
    ("current.h5ad", Some("csc"), true),
    ("current.h5ad", Some("layers/dense"), false),
    ("0.7.h5ad", None, true),
    ("0.6.h5ad", None, false),
    ("0.6.h5ad", Some("raw"), true),
    ("v3.h5", None, true),
    ("v2.h5", None, true),
    ("tenx", None, true),
    ("cells.loom", None, false),
];

fn part(name: Option<&str>) -> ReadOptions {
    ReadOptions { part: name.map(String::from), ..ReadOptions::default() }
}

#[track_caller]
fn read(name: &str, options: &ReadOptions) -> Table {
    Table::read(fixture(name), options).unwrap()
}

#[test]
fn every_format_gives_a_row_for_each_cell_and_unique_names_for_the_genes() {
    for (name, matrix, sparse) in NAMED {
        let table = read(name, &part(matrix));
        assert_eq!(rows_of(&table), counts(&ALL), "{name} {matrix:?}");
        assert_eq!(table.column_names(), ["A", "B", "A-1", "C", "D"], "{name}");
        assert_eq!(table.labels[0].cells.join(","), CELLS, "{name}");
        assert_eq!(is_sparse(&table), sparse, "{name}");
        if name.ends_with(".h5ad") {
            assert_eq!(label(&table, "kind"), KINDS, "{name}");
        }
    }
    for name in ["csr.npz", "coords.npz", "plain.h5"] {
        assert_eq!(rows_of(&read(name, &part(None))), counts(&ALL), "{name}");
    }
}

#[test]
fn genes_are_chosen_by_name_and_a_model_finds_its_own_in_any_order() {
    for (name, matrix, _) in NAMED {
        let expected = ReadOptions { expected: Some(words("D,A,A-1")), ..part(matrix) };
        assert_eq!(rows_of(&read(name, &expected)), counts(&[4, 0, 2]), "{name} {matrix:?}");
        let weighted =
            ReadOptions { weights: Some("C".into()), exclude: words("A"), ..part(matrix) };
        let table = read(name, &weighted);
        assert_eq!(rows_of(&table), counts(&[1, 2, 4]), "{name} {matrix:?}");
        assert_eq!(table.weights.unwrap(), counts(&[3]).concat());
        let lacking = ReadOptions { expected: Some(words("A,Y,Z")), ..part(matrix) };
        let fault = refusal(fixture(name), &lacking);
        assert!(fault.contains("lacks 2 of the model's 3 columns: `Y`, `Z`"), "{fault}");
    }
}

#[test]
fn transposing_makes_the_genes_the_samples() {
    for (name, matrix, _) in NAMED {
        let table = read(name, &ReadOptions { transpose: true, ..part(matrix) });
        assert_eq!(table.column_names().join(","), CELLS, "{name}");
        assert_eq!(rows_of(&table)[3], counts(&[3]).concat(), "{name} {matrix:?}");
        assert_eq!(table.labels[0].cells[3], "C");
    }
}

#[test]
fn raw_has_its_own_genes_and_an_embedding_has_none() {
    let raw = read("current.h5ad", &part(Some("raw")));
    assert_eq!((rows_of(&raw), raw.column_names()), (counts(&[4, 3, 1]), words("D,C,B")));
    for name in ["current.h5ad", "0.6.h5ad"] {
        let table = read(name, &part(Some("X_two")));
        assert_eq!((rows_of(&table), table.header()), (counts(&[0, 1]), None));
        assert_eq!(label(&table, "kind"), KINDS);
    }
    let fault = refusal(fixture("current.h5ad"), &part(Some("spliced")));
    assert!(fault.contains("`X`, `raw`, `csc`, `dense`, `gap`, `X_two`"), "{fault}");
}

#[test]
fn numbers_in_obs_are_labels_or_weights_only_if_they_are_asked_for() {
    let usual = read("current.h5ad", &part(None));
    assert_eq!(label_names(&usual), ["obs_names", "kind", "note", "kept"]);
    assert_eq!(label(&usual, "note"), ",a,b,c,d,e,f,g,h,i,j,é");
    assert!(
        label(&usual, "kept").starts_with(",True,") && label(&usual, "kept").ends_with("False")
    );
    assert_eq!(usual.source().precision(), Precision::F32);
    for matrix in ["X", "csc", "dense", "X_two"] {
        let options = ReadOptions {
            label: Some("age".into()),
            weights: Some("depth".into()),
            exclude: words("note,kept"),
            ..part(Some(matrix))
        };
        let table = read("current.h5ad", &options);
        assert_eq!(label_names(&table), ["obs_names", "kind", "age"]);
        assert_eq!(table.label().unwrap().cells[..3], ["", "0", "1"]);
        assert_eq!(table.weights.as_ref().unwrap()[..3], [0.5, 1.0, 1.5]);
        assert_eq!(table.source().get(1, 0), count(1, 0));
    }
    let with_gap = ReadOptions { weights: Some("age".into()), ..part(None) };
    let fault = refusal(fixture("current.h5ad"), &with_gap);
    assert!(fault.contains("row 1, column `age` (the row labelled `cell0`) is missing"), "{fault}");
    let unknown = ReadOptions { label: Some("type".into()), ..part(None) };
    assert!(refusal(fixture("current.h5ad"), &unknown).contains("`kind`, `depth`"));
}

#[test]
fn a_gap_in_a_dense_layer_is_treated_as_in_any_table() {
    let fault = refusal(fixture("current.h5ad"), &part(Some("gap")));
    assert!(fault.contains("1 value is missing, at row 8, column `B`"), "{fault}");
    let dropping =
        ReadOptions { missing: Missing::Drop, weights: Some("depth".into()), ..part(Some("gap")) };
    let table = read("current.h5ad", &dropping);
    assert_eq!(label(&table, "obs_names"), CELLS.replace("cell7,", ""));
    assert_eq!(table.weights.unwrap()[6..8], [3.5, 4.5]);
    assert_streams(&fixture("current.h5ad"), &dropping, 1000);
}

#[test]
fn other_features_than_genes_are_left_out_with_a_note() {
    for name in ["v3.h5", "tenx"] {
        let note = read(name, &part(None)).notes[0].to_string();
        assert!(note.contains("(`Antibody Capture`) were left out: 1"), "{note}");
        let asked = read(name, &ReadOptions { columns: words("CD3"), ..part(None) });
        assert_eq!((asked.source().get(11, 0), asked.notes.len()), (11.0, 0));
    }
}

#[test]
fn what_is_stored_by_cells_streams_with_its_labels() {
    for (name, matrix, sparse) in NAMED.into_iter().filter(|named| named.1 != Some("csc")) {
        let stream = assert_streams(&fixture(name), &part(matrix), 1000);
        assert_eq!(stream.known_rows().map(|known| known.0), Some(12));
        let mut slabs = 0;
        let mut visit = |rows: pcalab::Source<'_>| {
            assert_eq!(rows.density().is_some(), sparse);
            slabs += 1;
            Ok(())
        };
        stream.for_each(&mut visit).unwrap();
        assert!(slabs > 1, "{name}");
        let chosen =
            ReadOptions { columns: words("D,A"), weights: Some("B".into()), ..part(matrix) };
        assert_streams(&fixture(name), &chosen, 1000);
    }
    assert_streams(&fixture("csr.npz"), &part(None), 800);
}

#[test]
fn compressed_columns_that_do_not_fit_are_refused_with_a_remedy() {
    let options = ReadOptions { memory: Some(1000), ..part(Some("csc")) };
    let fault = Dataset::open(fixture("current.h5ad"), &options, Need::Passes).err().unwrap();
    assert!(fault.to_string().contains("save it as CSR"), "{fault}");
}

#[test]
fn nothing_is_read_from_outside_the_file_or_beyond_its_size() {
    for (path, cause) in [("link", "no array"), ("storage", "external"), ("huge", "unpacks to")] {
        let fault = refusal(fixture("plain.h5"), &part(Some(&format!("away/{path}"))));
        assert!(fault.to_lowercase().contains(cause), "{fault}");
    }
}

#[test]
fn a_folder_may_hold_several_samples_under_their_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let add = |sample: &str, name: &str| {
        let to = folder.path().join(format!("{sample}_{name}.gz"));
        std::fs::copy(fixture(&format!("tenx/{name}.gz")), to).unwrap();
    };
    add("GSM1", "matrix.mtx");
    add("GSM1", "features.tsv");
    assert!(refusal(&folder, &part(None)).contains("no file `GSM1_barcodes.tsv`"));
    add("GSM1", "barcodes.tsv");
    assert_eq!(rows_of(&Table::read(&folder, &part(None)).unwrap()), counts(&ALL));
    add("GSM2", "matrix.mtx");
    add("GSM2", "barcodes.tsv");
    assert!(refusal(&folder, &part(None)).contains("the samples `GSM1`, `GSM2`"));
    let genes = folder.path().join("GSM2_genes.tsv");
    std::fs::write(&genes, "1\tP\r\n2\tQ\r\n3\tP\r\n4\tP-1\r\n5\n6\tR\r\n").unwrap();
    let table = Table::read(&folder, &part(Some("GSM2"))).unwrap();
    assert_eq!(table.column_names(), ["P", "Q", "P-2", "P-1", "5", "R"]);
    std::fs::write(&genes, "1\tP\n").unwrap();
    assert!(refusal(&folder, &part(Some("GSM2"))).contains("1 lines, but the matrix has 6 rows"));
}
