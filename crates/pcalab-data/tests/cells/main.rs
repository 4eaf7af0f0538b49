//! Single-cell files and side tables. `fixtures/cells/make.py` wrote the files.

mod formats;
mod market;
mod side;

use std::path::{Path, PathBuf};

use pcalab::Source;
use pcalab_data::{Dataset, Error, Need, ReadOptions, Table};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/cells").join(name)
}

/// What every fixture holds for a cell and a gene.
fn count(cell: usize, gene: usize) -> f64 {
    if (cell + gene).is_multiple_of(3) {
        0.0
    } else {
        ((cell * (gene + 2) + gene * gene) % 7) as f64
    }
}

/// The counts of these `genes`, for all 12 cells.
fn counts(genes: &[usize]) -> Vec<Vec<f64>> {
    (0..12).map(|cell| genes.iter().map(|&gene| count(cell, gene)).collect()).collect()
}

fn rows_of(table: &Table) -> Vec<Vec<f64>> {
    let source = table.source();
    let (rows, columns) = source.shape();
    (0..rows).map(|i| (0..columns).map(|j| source.get(i, j)).collect()).collect()
}

fn is_sparse(table: &Table) -> bool {
    matches!(table.source(), Source::Sparse(_))
}

fn words(text: &str) -> Vec<String> {
    text.split(',').map(String::from).collect()
}

/// The cells of the label with this `name`, with commas between.
#[track_caller]
fn label(table: &Table, name: &str) -> String {
    table.labels.iter().find(|label| label.name == name).expect(name).cells.join(",")
}

fn label_names(table: &Table) -> Vec<&str> {
    table.labels.iter().map(|label| label.name.as_str()).collect()
}

#[track_caller]
fn refusal(path: impl AsRef<Path>, options: &ReadOptions) -> String {
    Table::read(path, options).expect_err("it is refused").to_string()
}

/// All that one pass over a stream gives.
#[derive(Debug, Default, PartialEq)]
struct Gathered {
    rows: Vec<Vec<f64>>,
    labels: Vec<Vec<String>>,
    weights: Vec<f64>,
}

impl Gathered {
    fn of(data: &Dataset) -> Result<Self, Error> {
        let mut all = Self::default();
        data.for_each_table(|table| {
            let rows = rows_of(table);
            let labels = |row: usize| table.labels.iter().map(|it| it.cells[row].clone()).collect();
            all.labels.extend((0..rows.len()).map(labels));
            all.rows.extend(rows);
            all.weights.extend(table.weights.iter().flatten());
            Ok::<(), Error>(())
        })?;
        Ok(all)
    }
}

/// Checks that within so much `memory` a file is streamed, and gives in each pass what it gives whole.
#[track_caller]
fn assert_streams(path: &Path, options: &ReadOptions, memory: u64) -> Dataset {
    let whole = Gathered::of(&Dataset::open(path, options, Need::Whole).unwrap()).unwrap();
    let limited = ReadOptions { memory: Some(memory), ..options.clone() };
    let stream = Dataset::open(path, &limited, Need::Passes).unwrap();
    assert!(!stream.is_whole(), "{path:?}");
    for _ in 0..2 {
        assert_eq!(Gathered::of(&stream).unwrap(), whole, "{path:?}");
    }
    stream
}
