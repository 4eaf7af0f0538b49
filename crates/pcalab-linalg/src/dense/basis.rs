//! A tall matrix that is turned in place, and gives back the memory of the columns that it drops.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::products::{LINE, product, product_threads};

/// The rows that are turned at a time.
const BAND: usize = if cfg!(test) { 8 } else { 384 };

/// Room for some long vectors.
pub struct Basis {
    /// The columns, one after another. Each starts on a cache line.
    storage: Vec<f64>,
    /// The index of the first entry.
    start: usize,
    rows: usize,
    columns: usize,
}

impl Basis {
    /// Zeros. A large one takes memory only as its columns are written.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let storage = crate::pages::zeros::<f64>(rows.next_multiple_of(LINE) * columns + LINE);
        let start = (storage.as_ptr().addr() / size_of::<f64>()).wrapping_neg() % LINE;
        Self { storage, start, rows, columns }
    }

    /// All of its columns.
    pub fn as_ref(&self) -> MatRef<'_, f64> {
        let height = self.rows.next_multiple_of(LINE);
        let entries = &self.storage[self.start..][..height * self.columns];
        MatRef::from_column_major_slice(entries, height, self.columns).subrows(0, self.rows)
    }

    /// All of its columns, to be written.
    pub fn as_mut(&mut self) -> MatMut<'_, f64> {
        let height = self.rows.next_multiple_of(LINE);
        let entries = &mut self.storage[self.start..][..height * self.columns];
        MatMut::from_column_major_slice_mut(entries, height, self.columns).subrows_mut(0, self.rows)
    }

    /// Overwrites the first columns with V·`weights`, where V is as many columns as `weights` has rows.
    pub fn combine(&mut self, weights: MatRef<'_, f64>) {
        let (rows, (inner, count)) = (self.rows, weights.shape());
        let turn = |mut part: MatMut<'_, f64>| {
            for top in (0..part.nrows()).step_by(BAND) {
                let height = BAND.min(part.nrows() - top);
                let band = part.as_mut().subrows_mut(top, height);
                let turned = product(band.as_ref().subcols(0, inner), weights);
                band.subcols_mut(0, count).copy_from(turned);
            }
        };
        match product_threads((rows, inner, count), rayon::current_num_threads) {
            1 => turn(self.as_mut()),
            threads => {
                let height = rows.div_ceil(threads).next_multiple_of(LINE);
                self.as_mut().par_row_chunks_mut(height).for_each(turn);
            }
        }
    }

    /// The first `count` columns. The others are freed before those are copied.
    pub fn into_leading(mut self, count: usize) -> Mat<f64> {
        self.columns = count;
        self.storage.truncate(self.start + self.rows.next_multiple_of(LINE) * count);
        self.storage.shrink_to_fit();
        self.as_ref().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn combining_in_place_agrees_with_the_product() {
        let mut random = Random::new(0);
        for (rows, inner, count) in [(1, 1, 1), (5, 4, 0), (43, 7, 3), (64, 6, 6)] {
            let (vectors, weights) = (random.matrix(rows, inner), random.matrix(inner, count));
            let mut basis = Basis::zeros(rows, inner + 2);
            basis.as_mut().subcols_mut(0, inner).copy_from(&vectors);
            basis.combine(weights.as_ref());
            let limit = inner as f64 * f64::EPSILON * vectors.norm_l2() * weights.norm_l2();
            assert!((basis.into_leading(count) - &vectors * &weights).norm_max() <= limit);
        }
    }
}
