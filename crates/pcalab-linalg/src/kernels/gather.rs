//! The two products of a sparse line with a cache line of vectors: a gather and a scatter.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use pulp::Simd;

use super::lanes::Lanes;
use super::lookahead::prefetch;
use crate::sparse::Origin;

/// Terms that are added in the working precision before they join a total in `f64`. A byte counts them.
pub const RUN: usize = if cfg!(test) { 8 } else { 256 };
/// The running sums in a gather, which hide the latency of an addition.
const CHAINS: usize = 4;
/// How many entries ahead a gather asks for memory. The processor does not do so by itself in time.
const LOOKAHEAD: usize = 512;

/// One entry of each vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Line<W: Lanes>(pub W::Line);

/// A [`Line`] in `f64`. Lanes beyond those of the working precision are not used.
pub type Totals = [f64; f32::LINE];

impl<W: Lanes> Line<W> {
    #[inline(always)]
    pub fn zero() -> Self {
        Self(Zeroable::zeroed())
    }

    #[inline(always)]
    pub fn rounded(mut lane: impl FnMut(usize) -> f64) -> Self {
        Self(W::line(
            #[inline(always)]
            |index| W::from_f64(lane(index)),
        ))
    }

    /// `self += factor`·`other`.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, factor: W, other: &Self) {
        let factor = W::splat(simd, factor);
        let sums = cast_slice_mut::<W, W::Vector<S>>(self.0.as_mut());
        for (sum, &term) in sums.iter_mut().zip(cast_slice(other.0.as_ref())) {
            *sum = W::mul_add(simd, factor, term, *sum);
        }
    }

    #[inline(always)]
    fn add_to(&self, totals: &mut [f64]) {
        for (total, &term) in totals[..W::LINE].iter_mut().zip(self.0.as_ref()) {
            *total += term.into();
        }
    }
}

/// Some entries of a sparse line.
#[derive(Clone, Copy)]
pub struct Entries<'a, W> {
    pub indices: &'a [u32],
    pub values: &'a [W],
    /// What the indices count from.
    pub first: usize,
    /// Where the stored indices and values that they came from lie.
    pub origins: [Origin; 2],
}

/// Moves each of the `origins` on by so many `entries`, and asks for the memory there.
#[inline(always)]
fn fetch_after(origins: &mut [Origin; 2], entries: usize) {
    for Origin { address, bytes_an_entry } in origins {
        *address = address.wrapping_add(entries * *bytes_an_entry);
        prefetch::<true>(*address);
    }
}

impl<W: Lanes> Entries<'_, W> {
    /// Each index, counted from zero, and its value.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = (usize, W)> {
        let entries = self.indices.iter().zip(self.values);
        entries.map(move |(&index, &value)| (index as usize - self.first, value))
    }
}

/// Σ value·`lines`\[index\] over the `entries`.
#[inline(always)]
pub fn gather<S: Simd, W: Lanes>(simd: S, entries: Entries<'_, W>, lines: &[Line<W>]) -> Totals {
    let line = |index: u32| &lines[index as usize - entries.first];
    let mut ahead = entries.origins;
    fetch_after(&mut ahead, LOOKAHEAD);
    let mut totals = Totals::default();
    for (indices, values) in entries.indices.chunks(RUN).zip(entries.values.chunks(RUN)) {
        let mut sums = [Line::zero(); CHAINS];
        let (indices, last_indices) = indices.as_chunks::<CHAINS>();
        let (values, last_values) = values.as_chunks::<CHAINS>();
        for (indices, values) in indices.iter().zip(values) {
            fetch_after(&mut ahead, CHAINS);
            for chain in 0..CHAINS {
                sums[chain].add(simd, values[chain], line(indices[chain]));
            }
        }
        let [mut sum, others @ ..] = sums;
        for (&index, &value) in last_indices.iter().zip(last_values) {
            sum.add(simd, value, line(index));
        }
        for other in &others {
            sum.add(simd, W::from_f64(1.0), other);
        }
        sum.add_to(&mut totals);
    }
    totals
}

/// A line of sums for each index. Each takes in a [`RUN`] of terms and then joins its total, so
/// rounding does not grow with the number of terms, however they are spread over the indices.
pub struct Sums<W: Lanes> {
    runs: Vec<Line<W>>,
    /// How far each run has come. It wraps around at the end.
    progress: Vec<u8>,
    totals: Vec<f64>,
}

impl<W: Lanes> Sums<W> {
    pub fn zeros(length: usize) -> Self {
        Self {
            runs: vec![Line::zero(); length],
            progress: vec![0; length],
            totals: vec![0.0; length * W::LINE],
        }
    }

    /// Adds value·`line` to the sums at the index of each of the `entries`.
    #[inline(always)]
    pub fn scatter<S: Simd>(&mut self, simd: S, entries: Entries<'_, W>, line: Line<W>) {
        const STEP: u8 = ((1 << u8::BITS) / RUN) as u8;
        let runs = &mut self.runs[..];
        let progress = &mut self.progress[..runs.len()];
        for (index, value) in entries.iter() {
            runs[index].add(simd, value, &line);
            progress[index] = progress[index].wrapping_add(STEP);
            if progress[index] == 0 {
                std::hint::cold_path();
                runs[index].add_to(&mut self.totals[index * W::LINE..]);
                runs[index] = Line::zero();
            }
        }
    }

    /// Adds `terms` to the sums at an `index`.
    #[inline(always)]
    pub fn add(&mut self, index: usize, terms: &Totals) {
        for (total, term) in self.totals[index * W::LINE..][..W::LINE].iter_mut().zip(terms) {
            *total += term;
        }
    }

    /// Adds the sums at an `index` to `totals`.
    #[inline(always)]
    pub fn add_to(&self, index: usize, totals: &mut Totals) {
        self.runs[index].add_to(totals);
        for (total, term) in totals.iter_mut().zip(&self.totals[index * W::LINE..][..W::LINE]) {
            *total += term;
        }
    }

    pub fn clear(&mut self) {
        self.runs.fill(Line::zero());
        self.progress.fill(0);
        self.totals.fill(0.0);
    }
}
