//! The split of any rows by the plane of a low-rank part.

use pcalab_linalg::dense::add_product;
use pcalab_linalg::large_zeros;
use rayon::prelude::*;

use super::row_fit::{self, Repair};
use super::subspace::{Parts, Subspace};
use crate::{Error, Mat, Result, Source, Stored};

/// The cells that are worth handing to another thread.
const CELLS_A_TASK: usize = 1 << 15;

/// Fits of some rows.
pub(crate) struct Repairs<'a> {
    subspace: &'a Subspace,
    source: Source<'a>,
    rows: Vec<Repair>,
}

impl Subspace {
    /// Fits each row of `source`, in which NaN is a missing cell.
    pub(crate) fn repair<'a>(&'a self, source: Source<'a>) -> Result<Repairs<'a>> {
        self.repair_from(source, None)
    }

    /// [`repair`](Self::repair), with perhaps a good guess at each row's coordinates.
    pub(super) fn repair_from<'a>(
        &'a self,
        source: Source<'a>,
        guesses: Option<&Mat<f64>>,
    ) -> Result<Repairs<'a>> {
        let repair = |row: usize| {
            let cells: Vec<f64> = (0..self.scale.len())
                .map(|j| (source.get(row, j) - self.shift[j]) * self.scale[j])
                .collect();
            let guess = guesses.map(|guesses| guesses.subrows(row, 1).transpose().to_owned());
            row_fit::repair(self, &cells, guess)
                .ok_or(Error::Overflow { row, precision: source.precision() })
        };
        let rows: Vec<_> = (0..source.shape().0).into_par_iter().map(repair).collect();
        Ok(Repairs { subspace: self, source, rows: rows.into_iter().collect::<Result<_>>()? })
    }
}

impl Repairs<'_> {
    /// The m × r coordinates of the fitted rows in the plane.
    pub(super) fn coordinates(&self) -> Mat<f64> {
        Mat::from_fn(self.rows.len(), self.subspace.rank(), |i, j| self.rows[i].coordinates[(j, 0)])
    }

    /// The fitted rows, in the data's units.
    pub fn low_rank(&self) -> Mat<f64> {
        let Subspace { basis, shift, scale, .. } = self.subspace;
        let unscaled = Mat::from_fn(basis.nrows(), basis.ncols(), |i, j| basis[(i, j)] / scale[j]);
        // The shift goes in last, so that each cell is rounded at its size only once.
        let mut fitted = large_zeros(self.rows.len(), shift.len());
        add_product(fitted.as_mut(), 1.0, self.coordinates().as_ref(), unscaled.as_ref());
        let columns = fitted
            .par_col_iter_mut()
            .zip(shift)
            .with_min_len(CELLS_A_TASK / self.rows.len().max(1));
        columns.for_each(|(column, shift)| column.iter_mut().for_each(|cell| *cell += shift));
        fitted
    }

    pub fn parts(&self) -> Parts {
        let zeros = || large_zeros::<f64>(self.rows.len(), self.subspace.shift.len());
        let (low_rank, mut sparse) = rayon::join(|| self.low_rank(), zeros);
        for (i, row) in self.rows.iter().enumerate() {
            for &j in &row.corrupt {
                sparse[(i, j)] = self.source.get(i, j) - low_rank[(i, j)];
            }
        }
        let [low_rank, sparse] =
            [low_rank, sparse].map(|part| Stored::rounded(part, self.source.precision()));
        Parts { low_rank, sparse }
    }
}
