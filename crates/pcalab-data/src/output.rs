//! Writing numbers, as CSV or `.npy`.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::path::Path;

use pcalab::{Precision, Source, write_atomically};
use rayon::prelude::*;

use crate::formats::npy;
use crate::{Label, Result};

/// The cells that a thread turns into text at a time.
const SHARE_CELLS: usize = 1 << 14;

/// Numbers to be written.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// Columns of text that go first.
    pub labels: &'a [Label],
    /// A name for each column of `values`.
    pub names: &'a [String],
    /// The numbers.
    pub values: Source<'a>,
}

/// Takes the blocks of one table, which all have the same columns, in order.
pub type Sink<'a> = &'a mut dyn FnMut(Output<'_>) -> io::Result<()>;

/// `text` as a cell that no spreadsheet will run: what could start a formula gets a `'` before it.
pub fn as_text(text: &str) -> Cow<'_, str> {
    let formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if formula { format!("'{text}").into() } else { text.into() }
}

impl Output<'_> {
    /// Writes it as [`save_blocks`] does.
    pub fn save(&self, path: &Path) -> Result<()> {
        save_blocks(path, |sink| sink(*self))
    }

    fn csv(&self, rows: Range<usize>, with_header: bool) -> io::Result<Vec<u8>> {
        let (mut writer, mut number) = (csv::Writer::from_writer(Vec::new()), String::new());
        if with_header {
            let names = self.labels.iter().map(|label| &label.name).chain(self.names);
            writer.write_record(names.map(|name| as_text(name).into_owned()))?;
        }
        for row in rows {
            for label in self.labels {
                writer.write_field(&*as_text(&label.cells[row]))?;
            }
            for value in (0..self.names.len()).map(|column| self.values.get(row, column)) {
                number.clear();
                match self.values.precision() {
                    Precision::F32 => write!(number, "{:?}", value as f32),
                    Precision::F64 => write!(number, "{value:?}"),
                }
                .map_err(io::Error::other)?;
                writer.write_field(&number)?;
            }
            writer.write_record(None::<&str>)?;
        }
        writer.into_inner().map_err(|error| error.into_error())
    }
}

/// Writes the blocks that `produce` gives as CSV. Numbers have the fewest digits that read back to the same bits.
pub fn write_csv(
    out: &mut dyn Write,
    produce: impl FnOnce(Sink<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut is_first = true;
    produce(&mut |block| {
        if std::mem::take(&mut is_first) {
            out.write_all(&block.csv(0..0, true)?)?;
        }
        let (rows, height) = (block.values.shape().0, SHARE_CELLS.div_ceil(block.names.len()));
        let firsts: Vec<usize> = (0..rows).step_by(height).collect();
        firsts.chunks(64).try_for_each(|firsts| {
            let texts: Vec<_> = firsts
                .par_iter()
                .map(|&first| block.csv(first..rows.min(first + height), false))
                .collect();
            texts.into_iter().try_for_each(|text| out.write_all(&text?))
        })
    })?;
    out.flush()
}

/// The header needs the number of rows, so the numbers wait in a temporary file.
fn write_npy(
    out: &mut dyn Write,
    produce: impl FnOnce(Sink<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let (mut entries, mut shape, mut precision) =
        (BufWriter::new(tempfile::tempfile()?), (0, 0), Precision::F64);
    produce(&mut |Output { values, .. }| {
        let (rows, columns) = values.shape();
        (shape, precision) = ((shape.0 + rows, columns), values.precision());
        (0..rows).flat_map(|i| (0..columns).map(move |j| values.get(i, j))).try_for_each(|value| {
            match precision {
                Precision::F32 => entries.write_all(&(value as f32).to_ne_bytes()),
                Precision::F64 => entries.write_all(&value.to_ne_bytes()),
            }
        })
    })?;
    let mut entries = entries.into_inner()?;
    entries.rewind()?;
    npy::write(shape, precision, entries, out)
}

/// Writes the blocks that `produce` gives to a file, whole or not at all: the numbers alone if its name
/// ends in `.npy`, and otherwise CSV.
pub fn save_blocks(path: &Path, produce: impl FnOnce(Sink<'_>) -> io::Result<()>) -> Result<()> {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ["gz", "xlsx", "parquet", "npz", "mtx"].iter().any(|other| ending == *other) {
        return Err(
            pcalab::Error::invalid("the output", path.display(), "a CSV or an .npy file").into()
        );
    }
    Ok(write_atomically(path, |out| {
        if ending == "npy" { write_npy(out, produce) } else { write_csv(out, produce) }
    })?)
}
