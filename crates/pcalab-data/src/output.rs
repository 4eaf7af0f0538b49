//! Writing numbers, as delimited text, `.npy` or Parquet.

use std::collections::HashSet;
use std::io::{self, BufWriter, Seek, Write};
use std::ops::Range;
use std::path::Path;

use pcalab::{Format, Precision, Source, Stored, write_atomically};
use rayon::prelude::*;

use crate::description::as_text;
use crate::error::{Error, Result};
use crate::formats::{npy, parquet};
use crate::table::{Label, Table};

/// The cells that a thread turns into text or bytes at a time.
const SHARE_CELLS: usize = 1 << 14;
/// The shares whose text is held at a time.
const SHARES_AT_A_TIME: usize = 64;

/// What a table of numbers can be saved as.
pub const TABLE_FORMATS: [Format; 4] = [Format::Csv, Format::Tsv, Format::Npy, Format::Parquet];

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

impl Output<'_> {
    /// Writes it as [`save_blocks`] does.
    pub fn save(&self, path: &Path) -> Result<()> {
        save_blocks(path, |sink| Ok(sink(*self)?))
    }

    /// The names of all its columns. A label that has the name of a column of numbers gives way,
    /// so that the numbers can be found by name when the file is read back.
    fn header(&self) -> Vec<String> {
        let numeric: HashSet<&str> = self.names.iter().map(|name| name.trim()).collect();
        let mut header: Vec<String> = self.labels.iter().map(|label| label.name.clone()).collect();
        for place in 0..header.len() {
            let mut name = header[place].clone();
            while numeric.contains(name.trim()) || header[..place].contains(&name) {
                name += "_label";
            }
            header[place] = name;
        }
        header.extend_from_slice(self.names);
        header
    }

    fn text(&self, rows: Range<usize>, separator: u8) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        let mut quoting = csv::WriterBuilder::new();
        quoting.delimiter(separator).buffer_capacity(256);
        for row in rows {
            if !self.labels.is_empty() {
                // An empty last field leaves the separator before the numbers, which need no quotes.
                let mut writer = quoting.from_writer(&mut text);
                for label in self.labels {
                    writer.write_field(&*as_text(&label.cells[row]))?;
                }
                writer.write_field("")?;
                writer.flush()?;
            }
            for column in 0..self.names.len() {
                write_number(&mut text, self.values.get(row, column), self.values.precision())?;
                text.push(if column + 1 < self.names.len() { separator } else { b'\n' });
            }
        }
        Ok(text)
    }
}

/// Writes the fewest digits that read back to the same bits.
fn write_number(text: &mut Vec<u8>, value: f64, precision: Precision) -> io::Result<()> {
    // In this range neither takes an exponent, and serde_json is several times quicker.
    let is_plain = (1e-4..1e12).contains(&value.abs());
    match precision {
        Precision::F32 if is_plain => Ok(serde_json::to_writer(text, &(value as f32))?),
        Precision::F64 if is_plain => Ok(serde_json::to_writer(text, &value)?),
        Precision::F32 => write!(text, "{:?}", value as f32),
        Precision::F64 => write!(text, "{value:?}"),
    }
}

/// Writes the entries of `values` row after row, as the N bytes that `bytes` makes of each.
fn write_entries<const N: usize>(
    out: &mut impl Write,
    values: Source<'_>,
    bytes: impl Fn(f64) -> [u8; N] + Sync,
) -> io::Result<()> {
    let (rows, columns) = values.shape();
    let cells = rows * columns;
    let mut held = vec![[0; N]; cells.min(SHARE_CELLS * SHARES_AT_A_TIME)];
    for first in (0..cells).step_by(SHARE_CELLS * SHARES_AT_A_TIME) {
        held.truncate(cells - first);
        held.par_chunks_mut(SHARE_CELLS).enumerate().for_each(|(index, share)| {
            let start = first + index * SHARE_CELLS;
            let (mut row, mut column) = (start / columns, start % columns);
            for entry in share {
                *entry = bytes(values.get(row, column));
                (row, column) = if column + 1 < columns { (row, column + 1) } else { (row + 1, 0) };
            }
        });
        out.write_all(held.as_flattened())?;
    }
    Ok(())
}

impl Table {
    /// Hands `sink` the `results` for some of its `rows`, with their labels. Each
    /// [empty row](crate::Missing) among them gets NaN, in its own place.
    pub fn write_results(
        &self,
        rows: Range<usize>,
        names: &[String],
        results: Source<'_>,
        sink: Sink<'_>,
    ) -> io::Result<()> {
        let write_run = |run: Range<usize>, sink: Sink<'_>| {
            let part = |label: &Label| Label {
                name: label.name.clone(),
                cells: label.cells[run.clone()].into(),
            };
            let labels: Vec<Label> = self.labels.iter().map(part).collect();
            let values = results.rows(run.start - rows.start..run.end - rows.start);
            sink(Output { labels: &labels, names, values })
        };
        let is_last = rows.end == self.source().shape().0;
        let mut done = rows.start;
        for (place, cells) in self.numbering.empty_rows(rows.start) {
            if place >= rows.end && !is_last {
                break;
            }
            write_run(done..place, sink)?;
            done = place;
            let own = |(label, cell): (&Label, &String)| Label {
                name: label.name.clone(),
                cells: vec![cell.clone()],
            };
            let labels: Vec<Label> = self.labels.iter().zip(cells).map(own).collect();
            let missing = Stored::from_fn(results.precision(), (1, names.len()), |_, _| f64::NAN);
            sink(Output { labels: &labels, names, values: missing.source() })?;
        }
        write_run(done..rows.end, sink)
    }
}

/// Writes the blocks that `produce` gives as CSV. Numbers have the fewest digits that read back to the same bits.
pub fn write_csv(out: &mut dyn Write, produce: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<()> {
    write_text(out, b',', produce)
}

fn write_text(
    out: &mut dyn Write,
    separator: u8,
    produce: impl FnOnce(Sink<'_>) -> Result<()>,
) -> Result<()> {
    let mut has_header = false;
    produce(&mut |block| {
        if !has_header {
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(vec![]);
            writer.write_record(block.header().iter().map(|name| as_text(name).into_owned()))?;
            out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)?;
            has_header = true;
        }
        let rows = block.values.shape().0;
        let height = SHARE_CELLS.div_ceil(block.names.len());
        let firsts: Vec<usize> = (0..rows).step_by(height).collect();
        for firsts in firsts.chunks(SHARES_AT_A_TIME) {
            let texts: Vec<_> = firsts
                .par_iter()
                .map(|&first| block.text(first..rows.min(first + height), separator))
                .collect();
            for text in texts {
                out.write_all(&text?)?;
            }
        }
        Ok(())
    })?;
    Ok(out.flush()?)
}

/// The header needs the number of rows, so the numbers wait in a temporary file.
fn write_npy(out: &mut dyn Write, produce: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<()> {
    let mut entries = BufWriter::new(tempfile::tempfile()?);
    let mut shape = (0, 0);
    let mut precision = Precision::F64;
    produce(&mut |Output { values, .. }| {
        let (rows, columns) = values.shape();
        shape = (shape.0 + rows, columns);
        precision = values.precision();
        match precision {
            Precision::F32 => {
                write_entries(&mut entries, values, |cell| (cell as f32).to_ne_bytes())
            }
            Precision::F64 => write_entries(&mut entries, values, f64::to_ne_bytes),
        }
    })?;
    let mut entries = entries.into_inner().map_err(io::Error::from)?;
    entries.rewind()?;
    Ok(npy::write(shape, precision, entries, out)?)
}

fn write_parquet(out: &mut dyn Write, produce: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<()> {
    let mut writer = None;
    produce(&mut |block| {
        let writer = match &mut writer {
            Some(writer) => writer,
            None => {
                let (labels, precision) = (block.labels.len(), block.values.precision());
                writer.insert(parquet::Writer::new(&block.header(), labels, precision)?)
            }
        };
        writer.write(block.labels, block.values, out)
    })?;
    Ok(writer.map_or(Ok(()), |writer| writer.finish(out))?)
}

/// Writes the blocks that `produce` gives to a file, whole or not at all. It has whichever of the
/// [`TABLE_FORMATS`] its name promises, and by default is CSV. An `.npy` file gets the numbers alone.
pub fn save_blocks(path: &Path, produce: impl FnOnce(Sink<'_>) -> Result<()>) -> Result<()> {
    let format = Format::promised_by(path, &TABLE_FORMATS)?;
    // A failure to produce the blocks must also abandon the draft, but is no fault of this file.
    let mut failure_to_produce = None;
    let saved = write_atomically(path, |out| {
        let written = match format {
            Some(Format::Npy) => write_npy(out, produce),
            Some(Format::Parquet) => write_parquet(out, produce),
            Some(Format::Tsv) => write_text(out, b'\t', produce),
            _ => write_csv(out, produce),
        };
        match written {
            Ok(()) => Ok(()),
            Err(Error::Output(cause)) => Err(cause),
            Err(other) => {
                failure_to_produce = Some(other);
                Err(io::ErrorKind::Other.into())
            }
        }
    });
    match failure_to_produce {
        Some(error) => Err(error),
        None => Ok(saved?),
    }
}
