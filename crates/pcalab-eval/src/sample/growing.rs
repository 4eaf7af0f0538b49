//! The rows of a sample that is being taken from a stream.

use pcalab::{Mat, Precision, Source, Sparse, Stored};
use rayon::prelude::*;

/// The columns that are copied together, so that rows in either order are read from the cache.
const STRIP: usize = 32;

/// Rows that can be replaced one at a time. They are sparse if the first block was.
pub(super) enum GrowingRows {
    Dense(Mat<f64>),
    Sparse { rows: Vec<Vec<(usize, f64)>>, columns: usize, precision: Precision },
}

impl GrowingRows {
    /// None yet, of up to `size` that are like those of a `block`.
    pub fn like(block: Source<'_>, size: usize) -> Self {
        let columns = block.shape().1;
        match block.density() {
            Some(_) => Self::Sparse { rows: Vec::new(), columns, precision: block.precision() },
            None => {
                let mut rows = Mat::with_capacity(size, columns);
                rows.resize_with(0, columns, |_, _| 0.0);
                Self::Dense(rows)
            }
        }
    }

    /// Grows to `count` rows, and copies each (place, row) that is `new` from a `block`.
    pub fn copy(&mut self, count: usize, block: Source<'_>, new: &[(usize, usize)]) {
        match self {
            Self::Dense(rows) => {
                rows.resize_with(count, block.shape().1, |_, _| 0.0);
                rows.par_col_chunks_mut(STRIP).enumerate().for_each(|(index, mut strip)| {
                    for &(place, row) in new {
                        for j in 0..strip.ncols() {
                            strip[(place, j)] = block.get(row, index * STRIP + j);
                        }
                    }
                });
            }
            Self::Sparse { rows, .. } => {
                rows.resize(count, Vec::new());
                for &(place, row) in new {
                    let Source::Sparse(matrix) = block.rows(row..row + 1) else {
                        unreachable!("a file is sparse in all its blocks or in none")
                    };
                    rows[place] = matrix.entries().map(|(_, j, value)| (j, value)).collect();
                }
            }
        }
    }

    pub fn finish(self) -> Stored {
        match self {
            Self::Dense(rows) => Stored::F64(rows),
            Self::Sparse { rows, columns, precision } => {
                let of_row = |i: usize| rows[i].iter().map(move |&(j, value)| (i, j, value));
                let entries = (0..rows.len()).flat_map(of_row);
                let matrix = Sparse::from_entries((rows.len(), columns), entries, precision);
                Stored::Sparse(matrix.expect("the entries were checked"))
            }
        }
    }
}
