//! Labels from a side table.

use pcalab_data::{Missing, ReadOptions, Table};
use tempfile::NamedTempFile;

use crate::{assert_streams, fixture, label, label_names};

const NAMED: &str = "who,a,b\np,1,5\nq,4,2\nr,2,7\ns,3,1\n";
const BARE: &str = "1.5,5\n4,2\n2,7\n3,1\n";

fn beside(side: &str, options: ReadOptions) -> (NamedTempFile, ReadOptions) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, side).unwrap();
    let labels_from = Some(file.path().into());
    (file, ReadOptions { labels_from, ..options })
}

fn read_with(data: &str, side: &str, options: ReadOptions) -> Result<Table, String> {
    let (_file, options) = beside(side, options);
    Table::parse("data", data.as_bytes(), &options).map_err(|error| error.to_string())
}

fn read(data: &str, side: &str) -> Result<Table, String> {
    read_with(data, side, ReadOptions::default())
}

#[test]
fn rows_are_matched_by_id_in_any_order_and_any_dialect() {
    for side in [
        "id,kind\ns,Y\nz,Z\nq,X\np,X\nr,Y\n",
        "\u{feff}kind;who\r\nY;s\r\nX;q\r\nX;p\r\nY;r\r\n;\r\n",
        "\"kind\"\n\"s\"\t\"Y\"\n\"q\"\t\"X\"\n\"p\"\t\"X\"\n\"r\"\t\"Y\"\n",
        "#IID  kind\ns  Y\nq  X\np  X\nr  Y\n",
        ",kind\ns,Y\nq,X\np,X\nr,Y\n",
    ] {
        let table = read(NAMED, side).unwrap();
        assert_eq!(label_names(&table), ["who", "kind"], "{side}");
        assert_eq!(label(&table, "kind"), "X,X,Y,Y", "{side}");
        assert!(table.notes.last().unwrap().text.ends_with("matched by `who`"));
    }
    assert_eq!(label(&read(NAMED, "s Y\nq X\np X\nr Y\n").unwrap(), "label2"), "X,X,Y,Y");
}

#[test]
fn ids_that_match_in_part_never_fall_back_on_position() {
    for (side, cause) in [
        ("id,kind\ns,Y\nq,X\nP,X\nr,Y\n", "no row for the sample `p`"),
        ("who,kind\nP,Y\nQ,X\nR,X\nS,Y\n", "matches `who` in 0 of 4"),
        ("id,kind\ns-1,Y\nq-1,X\np-1,X\nr-1,Y\n", "matches `who` in 0 of 4"),
        ("id,kind\ns,Y\nq,X\np,X\nr,Y\nq,Y\n", "more than one row for the sample `q`"),
        ("id,next\np,q\nq,r\nr,s\ns,p\n", "in two ways"),
    ] {
        let fault = read(NAMED, side).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}

#[test]
fn rows_with_no_ids_are_matched_by_position() {
    for (side, name, cells) in [
        ("X\nX\nY\nY\n", "label", "X,X,Y,Y"),
        ("kind\nX\nX\nY\nY\n", "kind", "X,X,Y,Y"),
        (
            "Cluster 1\nCluster 2\nCluster 1\nCluster 3",
            "label",
            "Cluster 1,Cluster 2,Cluster 1,Cluster 3",
        ),
        ("3\n1\n2\n4\n", "label", "3,1,2,4"),
        ("kind,age\nX,3\n,\nY\nY,1\n", "age", "3,,,1"),
    ] {
        for data in [NAMED, BARE] {
            assert_eq!(label(&read(data, side).unwrap(), name), cells, "{side}");
        }
    }
}

#[test]
fn one_row_too_many_or_too_few_is_not_taken_for_a_header_or_its_lack() {
    for (side, cause) in [
        ("X\nX\nY\nY\nY\n", "5 rows and no header, but the data has 4"),
        ("kind\nX\nX\nX\n", "3 rows below its header"),
        ("age\n3\n1\n2\n", "3 rows below its header"),
        ("kind,town\nX,a\nY,b\nZ,c\n", "3 rows below its header"),
    ] {
        let fault = read(BARE, side).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}

#[test]
fn dropped_and_empty_rows_keep_their_places() {
    let data = "a,b\n1,5\nNA,NA\n2,NA\n3,1\n7,4\n";
    let side = "n\n5\n4\n3\n2\n1\n";
    let with = |missing| ReadOptions { missing, ..ReadOptions::default() };
    assert_eq!(label(&read_with(data, side, with(Missing::Drop)).unwrap(), "n"), "5,2,1");
    let table = read_with(data, side, with(Missing::Mean)).unwrap();
    let mut written = Vec::new();
    let mut sink = |output: pcalab_data::Output<'_>| {
        written.extend(output.labels[0].cells.clone());
        Ok(())
    };
    table.write_results(0..4, &table.column_names(), table.source(), &mut sink).unwrap();
    assert_eq!(written, ["5", "4", "3", "2", "1"]);
}

#[test]
fn a_target_may_be_one_of_its_columns_unless_the_data_has_it_too() {
    let asking = |name: &str| ReadOptions { label: Some(name.into()), ..ReadOptions::default() };
    let side = "y,a\n1,7\n0,7\n0,8\n1,9\n";
    let table = read_with(NAMED, side, asking("y")).unwrap();
    assert_eq!(table.label().unwrap().cells, ["1", "0", "0", "1"]);
    assert!(read_with(NAMED, side, asking("a")).unwrap_err().contains("also has a column `a`"));
    assert!(read_with(NAMED, side, asking("z")).unwrap_err().contains("`y`, `a`"));
    let turned = ReadOptions { transpose: true, ..asking("y") };
    let table = read_with(NAMED, "id,y\nb,1\na,0\n", turned).unwrap();
    assert_eq!(table.label().unwrap().cells, ["0", "1"]);
}

#[test]
fn a_stream_gets_the_same_labels() {
    let rows: String = (0..12).rev().map(|cell| format!("cell{cell},{}\n", cell / 5)).collect();
    let (_file, options) = beside(&format!("cell,batch\n{rows}"), ReadOptions::default());
    for name in ["current.h5ad", "tenx"] {
        let table = Table::read(fixture(name), &options).unwrap();
        assert_eq!(label(&table, "batch"), "0,0,0,0,0,1,1,1,1,1,2,2");
        let stream = assert_streams(&fixture(name), &options, 1600);
        assert!(stream.notes().last().unwrap().text.contains("`batch`"));
    }
}
