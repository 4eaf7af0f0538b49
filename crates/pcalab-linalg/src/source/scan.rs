//! Reading all of a source in bulk, at the speed of memory.

use faer::MatMut;

use super::{Decoded, Elements, Real, Source};
use crate::simd::vectorized;

/// The entries that are looked at together, which stay in the first-level cache.
const TILE_CELLS: usize = if cfg!(test) { 24 } else { 2048 };

impl<'a> Source<'a> {
    /// Writes every entry into `out`. That runs in vectors if both have the same memory order.
    ///
    /// # Panics
    /// If their shapes differ.
    pub fn copy_into<T: Real>(self, mut out: MatMut<'_, T>) {
        assert_eq!(self.shape(), out.shape());
        let Self::Sparse(matrix) = self else {
            return self.dense().expect("it is not sparse").copy_into(out);
        };
        out.fill(T::zeroed());
        matrix.entries().for_each(|(i, j, value)| out[(i, j)] = T::from_f64(value));
    }

    /// Whether any entry is NaN.
    pub fn has_gaps(&self) -> bool {
        self.has_special(f64::is_nan)
    }

    /// Whether any entry is infinite.
    pub fn has_infinities(&self) -> bool {
        self.has_special(f64::is_infinite)
    }

    /// Whether no entry is NaN or infinite.
    pub fn is_finite(&self) -> bool {
        !self.has_special(|entry| !entry.is_finite())
    }

    /// Whether any entry `is_sought`, which no finite one is. A sparse matrix was checked as it was made.
    fn has_special(self, is_sought: impl Fn(f64) -> bool) -> bool {
        let Some(matrix) = self.dense().filter(Decoded::can_have_gaps) else { return false };
        let matrix = if matrix.has_contiguous_rows() { matrix } else { matrix.transposed() };
        let (rows, columns) = matrix.shape();
        let width = columns.clamp(1, TILE_CELLS);
        let height = TILE_CELLS / width;
        let mut buffer = vec![0.0; height.min(rows) * width];
        for top in (0..rows).step_by(height) {
            let block = matrix.rows(top..rows.min(top + height)).transposed();
            for left in (0..columns).step_by(width) {
                let tile = block.rows(left..columns.min(left + width)).transposed();
                let (down, across) = tile.shape();
                let cells = &mut buffer[..down * across];
                tile.copy_into(MatMut::from_row_major_slice_mut(cells, down, across));
                let is_found = vectorized(
                    #[inline(always)]
                    || cells.iter().fold(false, |found, &cell| found | is_sought(cell)),
                );
                if is_found {
                    return true;
                }
            }
        }
        false
    }

    /// Its entries in the one form that serves every element type, unless it is sparse.
    pub(super) fn dense(self) -> Option<Decoded<'a>> {
        match self {
            Self::F32(matrix) => Some(Decoded::of_elements(Elements::of_floats(matrix))),
            Self::F64(matrix) => Some(Decoded::of_elements(Elements::of_floats(matrix))),
            Self::Decoded(matrix) => Some(matrix),
            Self::Sparse(_) => None,
        }
    }
}
