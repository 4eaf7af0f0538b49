//! CSR and CSC as three arrays in a file, under the names that SciPy, anndata and 10x all give them.

use pcalab::Real;

use super::{Lines, Outline, Run};
use crate::block::Opened;
use crate::error::Step;
use crate::formats::annotated::{Axes, Stored};
use crate::formats::damaged;
use crate::options::ReadOptions;

struct Compressed {
    pointers: Vec<u64>,
    indices: Box<dyn Stored>,
    values: Box<dyn Stored>,
    /// The lines that have been read.
    done: usize,
}

/// Opens compressed rows or, if not `by_rows`, compressed columns, given a way to find each `array`.
pub fn open_compressed(
    shape: (usize, usize),
    by_rows: bool,
    mut array: impl FnMut(&str) -> Step<Box<dyn Stored>>,
    axes: impl FnOnce() -> Step<Axes>,
    options: &ReadOptions,
) -> Step<Opened> {
    let (values, indices, pointers) = (array("data")?, array("indices")?, array("indptr")?);
    let entries = values.len();
    super::check_sides(shape, options)?;
    if values.shape() != (entries, 1) || indices.shape() != (entries, 1) {
        return Err(damaged("sparse", "its indices do not fit its data"));
    }
    let count = if by_rows { shape.0 } else { shape.1 };
    if pointers.shape() != (count + 1, 1) {
        return Err(damaged("sparse", "its indptr does not fit its shape"));
    }
    let pointers = pointers.numbers::<f64>(0..count + 1)?;
    if !pointers.is_sorted() || pointers[0] != 0.0 || pointers[count] != entries as f64 {
        return Err(damaged("sparse", "its indptr does not fit its data"));
    }
    let pointers = pointers.into_iter().map(|pointer| pointer as u64).collect();
    let stored_bytes = values.element().bytes() + indices.element().bytes();
    let outline = Outline {
        shape,
        by_rows,
        entries,
        precision: values.element().precision(),
        is_in_order: true,
        spare_bytes: 0,
        seconds_an_entry: stored_bytes as f64 / pcalab::Rates::DISK,
    };
    super::open(outline, Compressed { pointers, indices, values, done: 0 }, axes()?, options)
}

impl Lines for Compressed {
    fn next<T: Real>(&mut self, most_lines: usize, most_entries: usize) -> Step<Run<T>> {
        let pointers = &self.pointers[self.done..=self.done + most_lines];
        let start = pointers[0];
        let count = pointers[1..].partition_point(|end| end - start <= most_entries as u64).max(1);
        self.done += count;
        let places = start as usize..pointers[count] as usize;
        Ok(Run {
            pointers: pointers[..=count].iter().map(|pointer| pointer - start).collect(),
            indices: self.indices.indices(places.clone())?,
            values: self.values.numbers(places)?,
        })
    }
}
