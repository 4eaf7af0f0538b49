//! Checking the arrays of a sparse matrix, in one reading.

use std::ops::Range;

use rayon::prelude::*;

use super::SparseError;
use super::lines::{Indices, Lines, Values};
use crate::precision::Scalar;
use crate::simd::vectorized;
use crate::threads::threads_worth;

/// The multiplications that take as long as checking an entry.
const WORK_AN_ENTRY: f64 = 32.0;
/// A thread counts the entries at each index only if it has this many for each, on average.
const ENTRIES_A_COUNT: usize = if cfg!(test) { 1 } else { 8 };

pub fn size((rows, columns): (usize, usize)) -> Result<(), SparseError> {
    if rows.max(columns) > u32::MAX as usize { Err(SparseError::TooLarge) } else { Ok(()) }
}

/// Checks the `starts` of `count` lines, whose arrays have so many `places`.
pub fn pointers(starts: &Indices<'_>, count: usize, places: usize) -> Result<(), SparseError> {
    let are_sound = starts.len().checked_sub(1) == Some(count)
        && starts.get(0) == 0
        && (0..=count).map(|line| starts.get(line)).is_sorted()
        && starts.get(count) <= places;
    if are_sound { Ok(()) } else { Err(SparseError::Pointers) }
}

/// Names the first (row, column, value) that is outside the matrix or not finite.
pub fn entries(
    (rows, columns): (usize, usize),
    mut entries: impl Iterator<Item = (usize, usize, f64)>,
) -> Result<(), SparseError> {
    entries.try_for_each(|(row, column, value)| {
        if row >= rows || column >= columns {
            // The message adds 1 to each.
            let [row, column] = [row, column].map(|index| index.min(usize::MAX - 1));
            Err(SparseError::Outside { row, column })
        } else if value.is_finite() {
            Ok(())
        } else {
            Err(SparseError::NotFinite { row, column, value })
        }
    })
}

/// A negative index reads as a large one. If the `error` blames such an entry, this names it rightly.
pub fn with_sign<I: Copy + TryInto<usize>>(
    error: SparseError,
    by_rows: bool,
    pointers: &[I],
    indices: &[I],
) -> SparseError {
    let SparseError::Outside { row, column } = error else { return error };
    let line = if by_rows { row } else { column };
    // The pointers have been checked by now.
    let start = |line: usize| pointers[line].try_into().unwrap_or(0);
    let is_negative = |&index: &I| index.try_into().is_err();
    let has_negative = indices[start(line)..start(line + 1)].iter().any(is_negative);
    if has_negative { SparseError::NegativeIndex { line, by_rows } } else { error }
}

/// What checking some lines has shown of where their entries lie.
#[derive(Clone, Debug)]
pub struct Pattern {
    /// Whether the indices ascend in every line.
    pub is_sorted: bool,
    /// The starts that the lines across these would have.
    pub starts_across: Vec<usize>,
}

impl Pattern {
    /// `None` if a value is not finite, or if an index is outside its line or repeated in it.
    pub fn of(lines: &Lines<'_>) -> Option<Self> {
        let count = lines.count();
        let entries = lines.entry_count();
        let affordable = entries / ENTRIES_A_COUNT / lines.length.max(1);
        let threads = threads_worth(WORK_AN_ENTRY * entries as f64, rayon::current_num_threads);
        let parts = threads.min(affordable).max(1);
        let tally =
            |part: usize| Tally::of(lines, count * part / parts..count * (part + 1) / parts);
        let tallies: Vec<Tally> = if parts == 1 {
            vec![tally(0)?]
        } else {
            (0..parts).into_par_iter().map(tally).collect::<Option<_>>()?
        };

        let mut starts_across = vec![0; lines.length + 1];
        for index in 0..lines.length {
            let count: usize = tallies.iter().map(|tally| tally.counts[index] as usize).sum();
            starts_across[index + 1] = starts_across[index] + count;
        }
        Some(Self { is_sorted: tallies.iter().all(|tally| tally.is_sorted), starts_across })
    }
}

/// The same for some of the lines.
struct Tally {
    is_sorted: bool,
    /// The entries at each index.
    counts: Vec<u32>,
}

impl Tally {
    fn of(lines: &Lines<'_>, range: Range<usize>) -> Option<Self> {
        match (&lines.indices, &lines.values) {
            (Indices::Narrow(at), Values::F32(values)) => Self::of_arrays(lines, range, at, values),
            (Indices::Narrow(at), Values::F64(values)) => Self::of_arrays(lines, range, at, values),
            (Indices::Wide(at), Values::F32(values)) => Self::of_arrays(lines, range, at, values),
            (Indices::Wide(at), Values::F64(values)) => Self::of_arrays(lines, range, at, values),
        }
    }

    fn of_arrays<I: Copy + Ord + TryInto<usize>, T: Scalar>(
        lines: &Lines<'_>,
        range: Range<usize>,
        indices: &[I],
        values: &[T],
    ) -> Option<Self> {
        let mut counts = vec![0u32; lines.length];
        // The last unsorted line in which each index was seen, counting from 1.
        let mut seen_in = vec![0u32; lines.length];
        let mut is_sorted = true;
        vectorized(
            #[inline(always)]
            || {
                for line in range {
                    let indices = &indices[lines.places(line)];
                    if !all(values[lines.places(line)].iter(), |&x| x.into().is_finite()) {
                        return None;
                    }
                    for &index in indices {
                        let count = counts.get_mut(index.try_into().ok()?)?;
                        *count = count.wrapping_add(1);
                    }
                    let later = indices.get(1..).unwrap_or_default();
                    if all(indices.iter().zip(later), |(a, b)| a < b) {
                        continue;
                    }
                    is_sorted = false;
                    let number = line as u32 + 1;
                    for &index in indices {
                        let seen = &mut seen_in[index.try_into().ok()?];
                        if std::mem::replace(seen, number) == number {
                            return None;
                        }
                    }
                }
                Some(())
            },
        )?;
        Some(Self { is_sorted, counts })
    }
}

/// [`Iterator::all`] with no early exit, so that it runs in vectors.
#[inline(always)]
fn all<T>(items: impl Iterator<Item = T>, holds: impl Fn(T) -> bool) -> bool {
    let mut all_hold = true;
    for item in items {
        all_hold &= holds(item);
    }
    all_hold
}
