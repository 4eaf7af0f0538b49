//! 10x's folder: a Matrix Market file with one cell a column, and the lists of its features and barcodes.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::annotated::{Axis, Field};
use super::{choose_array, market};
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::origin::{Bytes, Origin, unreadable};

const MATRIX: &str = "matrix.mtx";
/// The one type of feature that is analysed by default.
const GENES: &str = "Gene Expression";
/// No barcode or feature takes nearly so long a line.
const LONGEST_LINE: usize = 1 << 10;

/// What comes before `matrix.mtx` in the names of a folder's files. GEO puts the sample's name there.
fn prefixes(folder: &Path) -> Vec<String> {
    let prefix = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        Some(name.strip_suffix(".gz").unwrap_or(&name).strip_suffix(MATRIX)?.to_string())
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut prefixes: Vec<String> = entries.filter_map(prefix).collect();
    prefixes.sort();
    prefixes.dedup();
    prefixes
}

pub fn is_its_folder(folder: &Path) -> bool {
    !prefixes(folder).is_empty()
}

pub fn open(folder: &Path, options: &ReadOptions) -> Step<Opened> {
    let prefixes = prefixes(folder);
    let samples: Vec<&str> =
        prefixes.iter().map(|prefix| prefix.trim_end_matches(['_', '-', '.'])).collect();
    let sample = choose_array(&samples, |_| Ok(true), "sample", options)?;
    let prefix = &prefixes[samples.iter().position(|&other| other == sample).unwrap_or_default()];
    let find = |names: &[&str]| {
        let spellings = |name| ["", ".gz"].map(|end| folder.join(format!("{prefix}{name}{end}")));
        names.iter().flat_map(spellings).find(|path| path.is_file()).ok_or_else(|| {
            ReadMessage::new(
                format!("it has no file {}", quoted(&format!("{prefix}{}", names[0]))),
                [ReadRemedy::other("add it"), ReadRemedy::other("give the matrix's own path")],
            )
        })
    };
    let (features, barcodes) = (find(&["features.tsv", "genes.tsv"])?, find(&["barcodes.tsv"])?);
    let axes = |(rows, columns)| {
        let [ids, symbols, types] = read_list(features, rows, "rows")?;
        let [barcodes] = read_list(barcodes, columns, "columns")?;
        let barcodes = Axis { names: Some(Field::of_text("barcode", barcodes)), ..Axis::default() };
        Ok((features_axis(ids, symbols, types), barcodes))
    };
    let turned = ReadOptions { transpose: !options.transpose, ..options.clone() };
    market::open_with_axes(bytes_of(&find(&[MATRIX])?)?, axes, &turned)
}

/// Features are known by their `symbols`, or failing those by their `ids`. Old files leave the `types` empty.
pub fn features_axis(ids: Vec<String>, symbols: Vec<String>, types: Vec<String>) -> Axis {
    let name =
        |(symbol, id): (String, &String)| if symbol.is_empty() { id.clone() } else { symbol };
    let names = symbols.into_iter().zip(&ids).map(name).collect();
    let genes: Vec<usize> = (0..types.len()).filter(|&place| types[place] == GENES).collect();
    let mut others: Vec<&String> = types.iter().filter(|kind| *kind != GENES).collect();
    let count = others.len();
    others.sort();
    others.dedup();
    let note = ReadMessage::new(
        format!(
            "features that are not gene expression ({}) were left out: {count}",
            listed(&others)
        ),
        [ReadRemedy::ChooseColumns],
    );
    let usual = (count > 0 && !genes.is_empty()).then_some((genes, note));
    let mut fields = vec![Field::of_text("gene_ids", ids)];
    if usual.is_some() {
        fields.push(Field::of_text("feature_types", types));
    }
    Axis { names: Some(Field::of_text("gene", names)), fields, usual }
}

fn bytes_of(path: &Path) -> Step<Bytes> {
    Ok(Origin::open(path).map_err(unreadable)?.content()?.bytes)
}

/// The first `N` columns of a list, which must have a line for each of the matrix's `count` `sides`.
fn read_list<const N: usize>(path: PathBuf, count: usize, sides: &str) -> Step<[Vec<String>; N]> {
    let name = quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let in_list =
        |fault: ReadMessage| ReadMessage::new(format!("{name}: {}", fault.text), fault.remedies);
    let bytes = bytes_of(&path).map_err(in_list)?.take(((count + 1) * LONGEST_LINE) as u64);
    let mut columns = [const { Vec::new() }; N];
    for line in BufReader::new(bytes).lines() {
        let line = line.map_err(unreadable).map_err(in_list)?;
        if line.trim().is_empty() {
            continue;
        }
        let mut cells = line.trim_start_matches('\u{feff}').split('\t');
        for column in &mut columns {
            column.push(cells.next().unwrap_or_default().trim().to_string());
        }
        if columns[0].len() > count {
            break;
        }
    }
    let found = columns[0].len();
    if found == count {
        return Ok(columns);
    }
    let found = if found > count { format!("over {count}") } else { found.to_string() };
    Err(ReadMessage::new(
        format!("{name} has {found} lines, but the matrix has {count} {sides}"),
        [ReadRemedy::other("use the three files of one sample, with no header in the lists")],
    ))
}
