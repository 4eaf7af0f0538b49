//! Reading an array that does not fit in memory, with no change to its entries.

use std::sync::Arc;

use pcalab::Elements;
use rayon::prelude::*;

use super::array::Array;
use crate::block::Slab;
use crate::error::Step;
use crate::layout::Layout;
use crate::matrix::{Matrix, Storage};

/// A smaller slab would be quick to read again from the cache, but too quick to share among threads.
const LEAST_BYTES: usize = 8 << 20;
const MOST_BYTES: usize = 96 << 20;
/// With so many rows for each column, the work on a slab outweighs that on its d × d results.
const ROWS_A_COLUMN: usize = 32;
/// What a thread reads at a time. It is still in that thread's cache as it is searched for gaps.
const PIECE_BYTES: usize = 256 << 10;

/// Reads one slab after another into the same buffer.
pub struct Slabs {
    /// That of the whole array.
    whole: Layout,
    height: usize,
    /// Words and not bytes, so that floats are aligned.
    words: Arc<Vec<u64>>,
}

impl Slabs {
    /// For an array with this `whole` layout, and a limit of `memory` bytes.
    pub fn new(whole: Layout, memory: usize) -> Self {
        let (rows, columns) = whole.shape;
        let row_bytes = columns * whole.element.bytes();
        let wanted = row_bytes.saturating_mul(ROWS_A_COLUMN * columns);
        let bytes = wanted.min(memory / 2).clamp(LEAST_BYTES, MOST_BYTES);
        // Slabs of one height leave no short one at the end.
        let count = rows.div_ceil((bytes / row_bytes).max(1));
        Self { whole, height: rows.div_ceil(count), words: Arc::default() }
    }

    /// The slab from the row `top` on. There is none past the end, or if it has a gap.
    pub fn read(&mut self, array: &Array, top: usize) -> Step<Option<Slab>> {
        let Layout { element, shape: (rows, columns), column_major, .. } = self.whole;
        let height = self.height.min(rows - top);
        if height == 0 {
            return Ok(None);
        }
        let layout = Layout { shape: (height, columns), ..self.whole.clone() };
        if self.words.is_empty() {
            self.words = Arc::new(pcalab_linalg::zeros(layout.bytes().div_ceil(size_of::<u64>())));
        }
        // The last slab has been let go by now, so this copies nothing.
        let words = Arc::make_mut(&mut self.words);
        let bytes = &mut bytemuck::cast_slice_mut::<u64, u8>(words)[..layout.bytes()];

        let size = element.bytes();
        let piece_cells = if column_major { height } else { PIECE_BYTES / size };
        let read_piece = |(index, piece): (usize, &mut [u8])| -> Step<bool> {
            let first =
                if column_major { index * rows + top } else { top * columns + index * piece_cells };
            array.read_into(first, piece)?;
            Ok(Elements::row_major(piece, element, (1, piece.len() / size)).source().has_gaps())
        };
        let pieces = bytes.par_chunks_mut(piece_cells * size).enumerate();
        let has_gaps = pieces.map(read_piece).try_reduce(|| false, |a, b| Ok(a || b))?;
        if has_gaps {
            return Ok(None);
        }
        let weights = layout.weights_in(bytes);
        let shape = layout.analysed_shape();
        let storage = Storage::Slab { words: Arc::clone(&self.words), layout };
        Ok(Some(Slab::unlabelled(Matrix::new(storage, shape), weights)))
    }
}
