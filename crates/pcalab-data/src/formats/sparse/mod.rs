//! What the sparse formats share. Each gives runs of lines. If those are the samples, they can come a
//! slab at a time; otherwise the matrix is held whole.

mod compressed;
mod run;

use std::ops::Range;

use pcalab::{Precision, Real, Sparse, SparseError};

pub use self::compressed::open_compressed;
use self::run::LEFT_OUT;
pub use self::run::Run;
use super::annotated::{Axes, Chosen, oriented, slab_bytes};
use crate::block::{Block, Blocks, Numbers, Opened, Slab};
use crate::error::Step;
use crate::matrix::{Matrix, Storage};
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::{Missing, ReadOptions};
use crate::rows::RowName;

/// The most memory that reading a sparse file takes, for each entry, row and column.
pub const SPARSE_READING_BYTES: f64 = 40.0;
/// What an entry takes beyond its index and value while coordinates are sorted: its line, and a copy
/// of its value.
pub const SORTING_BYTES: usize = size_of::<u32>() + size_of::<f64>();

/// The lines of a file's matrix, from first to last.
pub trait Lines: Send + 'static {
    /// At least one more line. There are up to `most_lines`, with about `most_entries` at most.
    fn next<T: Real>(&mut self, most_lines: usize, most_entries: usize) -> Step<Run<T>>;
}

/// What a file says of its matrix before any entry is read.
pub struct Outline {
    pub shape: (usize, usize),
    /// Whether its lines are its rows.
    pub by_rows: bool,
    /// No fewer than it has.
    pub entries: usize,
    pub precision: Precision,
    /// Whether some lines can be read without the rest.
    pub is_in_order: bool,
    /// The memory that reading an entry takes, beyond its index and value.
    pub spare_bytes: usize,
    pub seconds_an_entry: f64,
}

/// Refuses a `shape` whose rows and columns alone would take too much memory.
pub fn check_sides((rows, columns): (usize, usize), options: &ReadOptions) -> Step<()> {
    let bytes = SPARSE_READING_BYTES * (rows as f64 + columns as f64);
    options.check_room(bytes as usize, &format!("its {rows} × {columns} matrix"))?;
    let is_too_large = rows.max(columns) >= LEFT_OUT as usize;
    if is_too_large { Err(SparseError::TooLarge.to_string().into()) } else { Ok(()) }
}

/// The fault of an entry at this `row` and `column`, from 0, which lie outside the file's `shape`.
pub fn outside((row, column): (usize, usize), shape: (usize, usize)) -> ReadMessage {
    let place = format!("row {}, column {}", row + 1, column + 1);
    ReadMessage::new(
        format!("it has an entry at {place}, outside its {} × {} matrix", shape.0, shape.1),
        [ReadRemedy::other("save it again")],
    )
}

fn no_gaps() -> ReadMessage {
    ReadMessage::new(
        "a sparse file cannot have missing values, since what it leaves out is zero",
        [ReadRemedy::other("save it as a dense one")],
    )
}

/// Opens a matrix whose sides have been [checked](check_sides).
pub fn open(
    outline: Outline,
    lines: impl Lines,
    axes: Axes,
    options: &ReadOptions,
) -> Step<Opened> {
    if !options.codes.is_empty() {
        return Err(no_gaps());
    }
    if let Some(name) = options.categorical.first() {
        let text = format!("a sparse matrix holds no categories, so `{name}` cannot be one");
        return Err(ReadMessage::new(text, [ReadRemedy::NotCategorical]));
    }
    let chosen = Chosen::of(outline.shape, axes, options)?;
    let shape = oriented(outline.shape, options);
    let analysed = chosen.selection.analysed();
    let new_columns = (!analysed.iter().copied().eq(0..shape.1)).then(|| {
        let mut new = vec![LEFT_OUT; shape.1];
        analysed.iter().zip(0..).for_each(|(&column, place)| new[column] = place);
        new
    });
    let (columns, precision) = (chosen.columns.clone(), outline.precision);
    let options = options.clone();
    let rows = SparseRows { lines, outline, shape, chosen, new_columns, options, done: 0 };
    Ok(Opened { columns, categorical: 0, numbers: Numbers::Blocks(Box::new(rows), precision) })
}

struct SparseRows<L> {
    lines: L,
    outline: Outline,
    /// With one sample a row.
    shape: (usize, usize),
    chosen: Chosen,
    /// Where each column goes, unless all stay.
    new_columns: Option<Vec<u32>>,
    options: ReadOptions,
    /// The samples that have been read.
    done: usize,
}

impl<L: Lines> SparseRows<L> {
    fn lines_are_samples(&self) -> bool {
        self.outline.by_rows != self.options.transpose
    }

    fn precision(&self) -> Precision {
        self.options.precision.unwrap_or(self.outline.precision)
    }

    /// The memory that is taken by each entry and by each sample as they are read.
    fn bytes_each(&self) -> (usize, usize) {
        let held = size_of::<u32>() + self.precision().bytes();
        let is_copied = self.new_columns.is_some() && !self.lines_are_samples();
        let spare = self.outline.spare_bytes.max(if is_copied { held } else { 0 });
        (held + spare, size_of::<u64>() + self.chosen.samples.bytes_each())
    }

    fn slab(&mut self, most_lines: usize, most_entries: usize) -> Step<Slab> {
        match self.precision() {
            Precision::F32 => self.slab_in::<f32>(most_lines, most_entries),
            Precision::F64 => self.slab_in::<f64>(most_lines, most_entries),
        }
    }

    fn slab_in<T: Real>(&mut self, most_lines: usize, most_entries: usize) -> Step<Slab> {
        let mut run = self.lines.next::<T>(most_lines, most_entries)?;
        let by_samples = self.lines_are_samples();
        let length = if by_samples { self.shape.1 } else { self.shape.0 };
        if let Some((line, index)) = run.first_outside(length) {
            let line = self.done + line;
            let place = if self.outline.by_rows { (line, index) } else { (index, line) };
            return Err(outside(place, self.outline.shape));
        }
        let rows = self.done..self.done + if by_samples { run.count() } else { length };
        self.done = rows.end;

        let Chosen { selection, samples, .. } = &self.chosen;
        let weights = match selection.weights {
            Some(column) if by_samples => Some(run.across(column)),
            Some(column) => Some(run.along(column, length)),
            None => samples.weights(rows.clone())?,
        };
        if let Some(new) = &self.new_columns {
            let analysed = selection.analysed();
            run = if by_samples { run.with_indices(new) } else { run.with_lines(analysed) };
        }
        let shape = (rows.len(), selection.analysed().len());
        let sparse =
            Sparse::from_arrays(shape, by_samples, (run.pointers, run.indices, run.values))
                .map_err(|error| self.explain(error, &rows))?;
        let matrix = Matrix::new(Storage::Sparse(sparse), shape);
        Ok(Slab { matrix, weights, labels: samples.labels(rows)? })
    }

    /// An `error` in a slab of these `rows`, in the file's terms.
    fn explain(&self, error: SparseError, rows: &Range<usize>) -> ReadMessage {
        let SparseError::NotFinite { row, column, value } = error else {
            return error.to_string().into();
        };
        if value.is_nan() && matches!(self.options.missing, Missing::Drop | Missing::Mean) {
            return no_gaps();
        }
        let Chosen { selection, columns, .. } = &self.chosen;
        let name = columns.name(column + usize::from(selection.weights.is_some()));
        let cell = RowName::at(rows.start + row).cell(&name);
        format!("{cell} is {value}; fill it in or remove the row").into()
    }
}

impl<L: Lines> Blocks for SparseRows<L> {
    /// Every row comes in a slab.
    fn next(&mut self) -> Step<Option<Block>> {
        Ok(None)
    }

    fn only_slab(&mut self, room: usize) -> Step<Option<Slab>> {
        let Outline { shape: (rows, columns), entries, by_rows, .. } = self.outline;
        let (each_entry, each_sample) = self.bytes_each();
        let total = |each| entries.saturating_mul(each).saturating_add(self.shape.0 * each_sample);
        let bytes = total(each_entry);
        if !(self.outline.is_in_order && self.lines_are_samples()) {
            let thing = format!(
                "its {rows} × {columns} matrix with {entries} entries is not stored sample by \
                 sample, so it must be held whole, which"
            );
            self.options.check_room(bytes, &thing).map_err(|mut fault| {
                fault.remedies[0] = ReadRemedy::other("save it as CSR, with one sample a row");
                fault
            })?;
        } else if total(each_entry - self.outline.spare_bytes) > room || bytes > self.options.room()
        {
            return Ok(None);
        }
        self.slab(if by_rows { rows } else { columns }, usize::MAX).map(Some)
    }

    fn rows_in_slabs(&self) -> Option<usize> {
        Some(self.shape.0)
    }

    fn next_slab(&mut self) -> Step<Option<Slab>> {
        let left = self.shape.0 - self.done;
        if left == 0 {
            return Ok(None);
        }
        let bytes = slab_bytes(&self.options);
        let (each_entry, each_sample) = self.bytes_each();
        self.slab((bytes / each_sample).clamp(1, left), bytes / each_entry).map(Some)
    }

    fn skip_labels(&mut self) {
        self.chosen.samples.is_labelled = false;
    }

    fn weights_apart(&self) -> Option<String> {
        self.chosen.samples.weights_name()
    }

    fn density(&self) -> Option<f64> {
        Some(self.outline.entries as f64 / (self.shape.0 as f64 * self.shape.1 as f64))
    }

    fn seconds_a_cell(&self) -> f64 {
        let cells = self.shape.0 as f64 * self.chosen.selection.analysed().len() as f64;
        self.outline.seconds_an_entry * self.outline.entries as f64 / cells
    }

    fn label(&self) -> Option<String> {
        self.chosen.samples.label.clone()
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.chosen.samples.notes.clone()
    }
}
