//! An array in a file, of which any part can be read, by several threads at once.

use std::ops::Range;

use bytemuck::Pod;
use pcalab::{ElementType, Elements, MatMut, Real};
use rayon::prelude::*;

use crate::error::Step;

/// What a thread reads at a time. It is still in that thread's cache as it is converted.
const PIECE_BYTES: usize = 512 << 10;

/// An array of numbers. One of a single dimension is a column.
pub trait Stored: Send + Sync {
    fn shape(&self) -> (usize, usize);

    fn element(&self) -> ElementType;

    /// The shape of the parts that are unpacked whole.
    fn tile(&self) -> (usize, usize) {
        (1, 1)
    }

    /// The entries where `rows` cross `columns`, row after row and in this machine's byte order.
    fn bytes(&self, rows: Range<usize>, columns: Range<usize>) -> Step<Vec<u8>>;
}

/// `width` results for each of some `lines`, which threads `fill` a piece at a time. A line takes
/// `line_bytes` in the file. Pieces end at multiples of `tile`, so that no tile is unpacked twice.
pub fn in_pieces<T: Pod + Send>(
    lines: Range<usize>,
    width: usize,
    (line_bytes, tile): (usize, usize),
    fill: impl Fn(Range<usize>, &mut [T]) -> Step<()> + Sync,
) -> Step<Vec<T>> {
    let step = (PIECE_BYTES / line_bytes / tile).max(1) * tile;
    let mut results = pcalab_linalg::zeros(lines.len() * width);
    let mut pieces = Vec::new();
    let mut rest = &mut results[..];
    let mut first = lines.start;
    while first < lines.end {
        let end = lines.end.min((first + 1).next_multiple_of(step));
        let (piece, after) = rest.split_at_mut((end - first) * width);
        pieces.push((first..end, piece));
        (first, rest) = (end, after);
    }
    pieces.into_par_iter().try_for_each(|(lines, piece)| fill(lines, piece))?;
    Ok(results)
}

/// Writes the numbers that `bytes` hold to `out`.
fn decode<T: Real>(bytes: &[u8], element: ElementType, out: &mut [T]) {
    let count = out.len();
    let entries = Elements::row_major(bytes, element, (1, count)).source();
    entries.copy_into(MatMut::from_row_major_slice_mut(out, 1, count));
}

impl dyn Stored {
    pub fn len(&self) -> usize {
        self.shape().0
    }

    /// The numbers at these `places` in a column.
    pub fn numbers<T: Real>(&self, places: Range<usize>) -> Step<Vec<T>> {
        self.converted(places, |bytes, out| decode(bytes, self.element(), out))
    }

    /// The same for indices. One that is negative or a fraction becomes too large for any matrix.
    pub fn indices(&self, places: Range<usize>) -> Step<Vec<u32>> {
        self.converted(places, |bytes, out: &mut [u32]| {
            if self.element() == ElementType::I32 {
                for (index, &bytes) in out.iter_mut().zip(bytes.as_chunks().0) {
                    *index = i32::from_ne_bytes(bytes).max(-1).cast_unsigned();
                }
                return;
            }
            let mut numbers = vec![0.0; out.len()];
            decode(bytes, self.element(), &mut numbers);
            for (index, number) in out.iter_mut().zip(numbers) {
                *index = if f64::from(number as u32) == number { number as u32 } else { u32::MAX };
            }
        })
    }

    fn converted<T: Pod + Send>(
        &self,
        places: Range<usize>,
        convert: impl Fn(&[u8], &mut [T]) + Sync,
    ) -> Step<Vec<T>> {
        in_pieces(places, 1, (self.element().bytes(), self.tile().0), |places, out| {
            self.bytes(places, 0..1).map(|bytes| convert(&bytes, out))
        })
    }
}
