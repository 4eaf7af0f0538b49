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
/// From this density on, ending every run at once is quicker than counting the terms of each.
const DENSITY_TO_END_TOGETHER: f64 = if cfg!(test) { 1.0 / 3.0 } else { 0.05 };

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

    #[inline(always)]
    fn move_to(&mut self, totals: &mut [f64]) {
        self.add_to(totals);
        *self = Self::zero();
    }
}

/// Some entries of a sparse line.
#[derive(Clone, Copy)]
pub struct Entries<'a, W> {
    pub indices: &'a [u32],
    pub values: &'a [W],
    /// What the indices count from.
    pub first: usize,
    /// The stored indices and values that will be wanted soon. The processor does not fetch them
    /// in time by itself.
    pub ahead: [Origin; 2],
}

/// Asks for the memory at each of the `origins`, and moves them on by so many `entries`.
#[inline(always)]
fn fetch(origins: &mut [Origin; 2], entries: usize) {
    for Origin { address, bytes_an_entry } in origins {
        prefetch::<true>(*address);
        *address = address.wrapping_add(entries * *bytes_an_entry);
    }
}

impl<W: Lanes> Entries<'_, W> {
    /// Asks at once for as many of the entries ahead as there are here. A gather does so as it goes.
    #[inline(always)]
    pub fn fetch_ahead(mut self) {
        for _ in 0..self.indices.len().min(RUN).div_ceil(f64::LINE) {
            fetch(&mut self.ahead, f64::LINE);
        }
    }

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
    let mut ahead = entries.ahead;
    let mut totals = Totals::default();
    for (indices, values) in entries.indices.chunks(RUN).zip(entries.values.chunks(RUN)) {
        let mut sums = [Line::zero(); CHAINS];
        let (indices, last_indices) = indices.as_chunks::<CHAINS>();
        let (values, last_values) = values.as_chunks::<CHAINS>();
        for (indices, values) in indices.iter().zip(values) {
            fetch(&mut ahead, CHAINS);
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

/// `sums`\[index\] += value·`line` for each of the `entries`, whose indices all differ.
#[inline(always)]
fn scatter<S: Simd, W: Lanes>(
    simd: S,
    entries: Entries<'_, W>,
    line: Line<W>,
    sums: &mut [Line<W>],
) {
    let place = |index: u32| index as usize - entries.first;
    let (indices, last_indices) = entries.indices.as_chunks::<CHAINS>();
    let (values, last_values) = entries.values.as_chunks::<CHAINS>();
    for (&indices, values) in indices.iter().zip(values) {
        // Reading several before writing any lets their fetches overlap.
        let mut updated = [Line::zero(); CHAINS];
        for chain in 0..CHAINS {
            updated[chain] = sums[place(indices[chain])];
            updated[chain].add(simd, values[chain], &line);
        }
        for chain in 0..CHAINS {
            sums[place(indices[chain])] = updated[chain];
        }
    }
    for (&index, &value) in last_indices.iter().zip(last_values) {
        sums[place(index)].add(simd, value, &line);
    }
}

/// A line of sums for each index. Each takes in at most a [`RUN`] of terms and then joins its total,
/// so rounding does not grow with the number of terms, however they are spread over the indices.
pub struct Sums<W: Lanes> {
    runs: Vec<Line<W>>,
    progress: Progress,
    totals: Vec<f64>,
}

/// How far the runs have come, in counts that wrap around at the end of one.
enum Progress {
    /// They all end together, since a scatter adds at most one term to each.
    Together(u8),
    /// Each has its own count, since most get too few terms to repay ending them all.
    Apart(Vec<u8>),
}

/// Counts one more term, and returns whether that ends the run.
#[inline(always)]
fn ends_run(count: &mut u8) -> bool {
    *count = count.wrapping_add(((1 << u8::BITS) / RUN) as u8);
    *count == 0
}

impl<W: Lanes> Sums<W> {
    /// Sums for sparse lines of this `length` and `density`.
    pub fn zeros(length: usize, density: f64) -> Self {
        let progress = if density >= DENSITY_TO_END_TOGETHER {
            Progress::Together(0)
        } else {
            Progress::Apart(vec![0; length])
        };
        Self { runs: vec![Line::zero(); length], progress, totals: vec![0.0; length * W::LINE] }
    }

    /// Adds value·`line` to the sums at the index of each of the `entries`. No index may be repeated.
    #[inline(always)]
    pub fn scatter<S: Simd>(&mut self, simd: S, entries: Entries<'_, W>, line: Line<W>) {
        let runs = &mut self.runs[..];
        match &mut self.progress {
            Progress::Together(count) => {
                scatter(simd, entries, line, runs);
                if ends_run(count) {
                    for (run, totals) in runs.iter_mut().zip(self.totals.chunks_exact_mut(W::LINE))
                    {
                        run.move_to(totals);
                    }
                }
            }
            Progress::Apart(counts) => {
                let counts = &mut counts[..runs.len()];
                for (index, value) in entries.iter() {
                    runs[index].add(simd, value, &line);
                    if ends_run(&mut counts[index]) {
                        std::hint::cold_path();
                        runs[index].move_to(&mut self.totals[index * W::LINE..]);
                    }
                }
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
        self.totals.fill(0.0);
    }
}
