//! AᵀA, and how far rounding has moved it.

use rayon::prelude::*;

use super::{Data, Pass, Supply};
use crate::rows::Piled;
use crate::{Mat, Precision, Result, Tolerance};

/// The entries whose update repays the waking of a thread.
const ENTRIES_A_THREAD: usize = 1 << 16;

/// The product AᵀA.
#[derive(Clone, Debug)]
pub struct Gram {
    /// Its entries.
    pub matrix: Mat<f64>,
    /// The error in any of its eigenvalues, as a share of the largest. That is [`Tolerance::rounding`]
    /// for the precision of its products, which is `f64` if they were exact.
    pub rounding: f64,
    /// The precision of its products.
    pub(crate) precision: Precision,
    /// The largest relative error on its diagonal. The other entries are summed in the same way, so
    /// this estimates the error that `rounding` bounds.
    pub(crate) seen: f64,
}

impl Data<'_> {
    /// AᵀA.
    pub fn gram(self) -> Result<Gram> {
        if let Some(gram) = self.exact_gram()? {
            return Ok(gram);
        }
        self.count_products(self.shape().1);
        if let Some((mut matrix, correction)) = self.first_pass(|rows| rows.gram())? {
            update(&mut matrix, |sum, i, j| correction.of_product(sum, i, j));
            let squares = correction.squares.iter().enumerate();
            let squares: Vec<f64> =
                squares.map(|(j, &sum)| correction.of_product(sum, j, j)).collect();
            return Ok(Gram::new(matrix, &squares, self.precision));
        }
        if let Supply::Stream { stream, rows, moments, blocks } = &self.shared.supply
            && moments.get().is_none()
            && !self.transposed
        {
            let piled = Piled { stream: *stream, entries: blocks.pile_entries };
            let (found, gram) = self.first_reading(&piled, *rows).with_gram(self.precision)?;
            moments.get_or_init(|| found);
            return Ok(gram);
        }
        match self.pass()? {
            Pass::Held(matrix) => {
                let (gram, sums) = matrix.gram();
                Ok(Gram::new(gram, &sums.squares, self.precision))
            }
            Pass::Stream(stream) if !self.transposed => stream.gram(),
            pass => {
                let entries = self.product(pass, self.identity().as_ref())?;
                Ok(Gram::of_lower(entries.transpose() * &entries))
            }
        }
    }
}

impl Gram {
    /// From its lower triangle, as summed in `f64`.
    pub(super) fn of_lower(mut matrix: Mat<f64>) -> Self {
        for j in 0..matrix.ncols() {
            for i in 0..j {
                matrix[(i, j)] = matrix[(j, i)];
            }
        }
        Self::exact(matrix)
    }

    /// One that is as exact as `f64` allows, so that there is no better diagonal to hold it to.
    pub(super) fn exact(matrix: Mat<f64>) -> Self {
        let precision = Precision::F64;
        Self {
            matrix,
            rounding: Tolerance::rounding(precision),
            precision,
            seen: precision.epsilon(),
        }
    }

    /// `squares` is the diagonal, as summed in `f64`.
    pub(super) fn new(matrix: Mat<f64>, squares: &[f64], precision: Precision) -> Self {
        let error =
            |j: usize| (matrix[(j, j)] - squares[j]).abs() / squares[j].max(f64::MIN_POSITIVE);
        let seen = (0..squares.len()).map(error).fold(0.0, f64::max);
        let rounding = Tolerance::rounding(precision);
        Self { matrix, rounding, precision, seen: seen.min(rounding) }
    }
}

/// Replaces each entry of a square `matrix` with `new`(entry, row, column).
pub(super) fn update(matrix: &mut Mat<f64>, new: impl Fn(f64, usize, usize) -> f64 + Sync) {
    let least_columns = ENTRIES_A_THREAD.div_ceil(matrix.nrows());
    matrix.par_col_iter_mut().enumerate().with_min_len(least_columns).for_each(|(j, column)| {
        let entries =
            column.try_as_col_major_mut().expect("it is stored by columns").as_slice_mut();
        for (i, entry) in entries.iter_mut().enumerate() {
            *entry = new(*entry, i, j);
        }
    });
}
