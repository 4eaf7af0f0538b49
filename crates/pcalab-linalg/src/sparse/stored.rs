//! The stored lines under a block, as the passes read them.

use std::ops::Range;

use super::lines::{Indices, Lines, Values};
use crate::precision::Scalar;

/// The places that a search along a line skips at once, which is a cache line of indices.
const STRIDE: usize = if cfg!(test) { 2 } else { 16 };

/// The first and the end of some rows, or of some columns.
pub type Span = (u32, u32);

/// The compressed lines under a block, which are its rows or its columns.
#[derive(Clone, Copy)]
pub struct StoredLines<'a> {
    pub(super) lines: &'a Lines<'a>,
    /// The lines in the block, and the indices in it.
    pub(super) window: [Span; 2],
    pub are_rows: bool,
    /// Whether the indices ascend, so that a part of a line can be found.
    pub is_sorted: bool,
}

impl<'a> StoredLines<'a> {
    pub fn count(self) -> usize {
        (self.window[0].1 - self.window[0].0) as usize
    }

    /// The cells of a line that are in the block.
    pub fn length(self) -> usize {
        (self.window[1].1 - self.window[1].0) as usize
    }

    /// What the indices of [`read`](Self::read) count from.
    #[inline(always)]
    pub fn first_index(self) -> usize {
        self.window[1].0 as usize
    }

    /// The places of the entries of a `line` that lie among these of its `cells`.
    #[inline(always)]
    pub fn places(self, line: usize, cells: Range<usize>) -> Range<usize> {
        let whole = self.lines.places(self.window[0].0 as usize + line);
        let mut places = whole.clone();
        let first = self.first_index() + cells.start;
        let end = self.first_index() + cells.end;
        if first > 0 {
            places.start = self.first_from(places.clone(), first);
        }
        if end < self.lines.length {
            places.end = self.first_from(whole, end);
        }
        places
    }

    /// The first of the `places` of a whole line with an index of at least `bound`. Each step of a
    /// search waits for memory, so it first looks where evenly spread entries would put that.
    #[inline]
    fn first_from(self, places: Range<usize>, bound: usize) -> usize {
        let Lines { indices, length, .. } = self.lines;
        let guess = places.start + (places.len() as f64 * bound as f64 / *length as f64) as usize;
        let near = guess.saturating_sub(2 * STRIDE)..guess + 2 * STRIDE;
        let is_near = places.start <= near.start
            && near.end < places.end
            && (indices.get(near.start) < bound) & (indices.get(near.end) >= bound);
        indices.first_from(if is_near { near } else { places }, bound)
    }

    /// Takes from some `places` of a line those that come before a `cell`. It touches no memory that
    /// reading them will not.
    #[inline(always)]
    pub fn take_before(self, places: &mut Range<usize>, cell: usize) -> Range<usize> {
        let indices = &self.lines.indices;
        let bound = self.first_index() + cell;
        let mut near = places.start;
        while near + STRIDE < places.end && indices.get(near + STRIDE) < bound {
            near += STRIDE;
        }
        let end = indices.first_from(near..places.end.min(near + STRIDE), bound);
        std::mem::replace(&mut places.start, end)..end
    }

    /// The indices and the values at some `places`: where they lie, or else in the buffers.
    #[inline(always)]
    pub fn read<'s, W: Scalar>(
        self,
        places: Range<usize>,
        (indices, values): &'s mut (Vec<u32>, Vec<W>),
    ) -> (&'s [u32], &'s [W])
    where
        'a: 's,
    {
        (
            self.lines.indices.narrow(places.clone(), indices),
            self.lines.values.typed(places, values),
        )
    }

    /// Appends the entries of a `line`, with indices that count from the start of the block.
    #[inline(always)]
    pub(super) fn append<T: Scalar>(
        self,
        line: usize,
        indices: &mut Vec<u32>,
        values: &mut Vec<T>,
    ) {
        let places = self.places(line, 0..self.length());
        let first = self.window[1].0;
        match &self.lines.indices {
            Indices::Narrow(all) => indices.extend(all[places.clone()].iter().map(|at| at - first)),
            Indices::Wide(all) => {
                indices.extend(all[places.clone()].iter().map(|&at| at as u32 - first))
            }
        }
        match &self.lines.values {
            Values::F32(all) => values.extend(all[places].iter().map(|&x| T::from_f64(x.into()))),
            Values::F64(all) => values.extend(all[places].iter().map(|&x| T::from_f64(x))),
        }
    }

    /// Where the index and the value at a `place` lie.
    #[inline(always)]
    pub fn origins(self, place: usize) -> [Origin; 2] {
        let of_index = match &self.lines.indices {
            Indices::Narrow(indices) => Origin::new(indices, place),
            Indices::Wide(indices) => Origin::new(indices, place),
        };
        let of_value = match &self.lines.values {
            Values::F32(values) => Origin::new(values, place),
            Values::F64(values) => Origin::new(values, place),
        };
        [of_index, of_value]
    }

    #[inline]
    pub(super) fn entries(
        self,
        line: usize,
    ) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone + 'a {
        self.places(line, 0..self.length()).map(move |place| {
            let (index, value) = self.lines.entry(place);
            (index - self.first_index(), value)
        })
    }
}

/// Where an element of an array lies, for asking for the memory after it.
#[derive(Clone, Copy)]
pub struct Origin {
    pub address: usize,
    pub bytes_an_entry: usize,
}

impl Origin {
    #[inline(always)]
    fn new<T>(array: &[T], place: usize) -> Self {
        Self { address: array.as_ptr().wrapping_add(place).addr(), bytes_an_entry: size_of::<T>() }
    }
}
