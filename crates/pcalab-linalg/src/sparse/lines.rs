//! Compressed rows or columns.

use std::ops::Range;

use rayon::prelude::*;

use crate::pages;
use crate::precision::Scalar;

/// The stored entries of each row, or of each column, by ascending index.
#[derive(Clone, Debug)]
pub(super) struct Lines {
    starts: Vec<usize>,
    indices: Vec<u32>,
    pub values: Vec<f64>,
}

/// The starts of some lines and of the next, and their indices and values.
type Band<'a> = (&'a [usize], &'a mut [u32], &'a mut [f64]);

impl Lines {
    /// A counting sort of `entries`, which are (line, index, value). It keeps their order within a line.
    pub fn sorted(
        count: usize,
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
    ) -> Self {
        let mut starts = vec![0; count + 1];
        entries.clone().for_each(|(line, ..)| starts[line + 1] += 1);
        (0..count).for_each(|line| starts[line + 1] += starts[line]);
        let (mut next, mut indices, mut values) =
            (starts.clone(), vec![0; starts[count]], vec![0.0; starts[count]]);
        entries.for_each(|(line, index, value)| {
            (indices[next[line]], values[next[line]]) = (index as u32, value);
            next[line] += 1;
        });
        Self { starts, indices, values }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn line(&self, line: usize) -> (&[u32], &[f64]) {
        let range = self.starts[line]..self.starts[line + 1];
        (&self.indices[range.clone()], &self.values[range])
    }

    pub fn entries(&self, line: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let (indices, values) = self.line(line);
        indices.iter().map(|&index| index as usize).zip(values.iter().copied())
    }

    /// A sorted copy of compressed lines of `length`, if no index is repeated or outside them and every
    /// value is finite.
    pub fn copied<I: Copy + Sync + TryInto<u32>, T: Scalar>(
        starts: Vec<usize>,
        (given_indices, given_values): (&[I], &[T]),
        length: usize,
    ) -> Option<Self> {
        let mut lines = Self::blank(starts);

        let copy = |(starts, indices, values): Band<'_>| {
            let (first, mut is_sound) = (starts[0], true);
            for (index, &given) in indices.iter_mut().zip(&given_indices[first..]) {
                *index = given.try_into().unwrap_or(u32::MAX);
                is_sound &= (*index as usize) < length;
            }
            for (value, &given) in values.iter_mut().zip(&given_values[first..]) {
                *value = given.into();
                is_sound &= value.is_finite();
            }
            let mut entries = Vec::new();
            for range in starts.windows(2).map(|ends| ends[0] - first..ends[1] - first) {
                let (indices, values) = (&mut indices[range.clone()], &mut values[range]);
                if !indices.is_sorted_by(|a, b| a < b) {
                    entries.clear();
                    entries.extend(indices.iter().copied().zip(values.iter().copied()));
                    entries.sort_unstable_by_key(|entry| entry.0);
                    for (at, &entry) in entries.iter().enumerate() {
                        (indices[at], values[at]) = entry;
                    }
                    is_sound &= indices.is_sorted_by(|a, b| a < b);
                }
            }
            is_sound
        };
        lines
            .bands(rayon::current_num_threads())
            .into_par_iter()
            .all(|(_, band)| copy(band))
            .then_some(lines)
    }

    fn blank(starts: Vec<usize>) -> Self {
        let entries = starts[starts.len() - 1];
        Self { starts, indices: pages::zeros(entries), values: pages::zeros(entries) }
    }

    /// Cuts the lines into up to `count` runs.
    fn bands(&mut self, count: usize) -> Vec<(Range<usize>, Band<'_>)> {
        let (total, starts) = (self.count(), &self.starts);
        let (size, mut indices, mut values) =
            (total.div_ceil(count.max(1)).max(1), &mut self.indices[..], &mut self.values[..]);
        let band = |first: usize| {
            let end = total.min(first + size);
            let entries = ..starts[end] - starts[first];
            let parts = indices.split_off_mut(entries).zip(values.split_off_mut(entries));
            let (indices, values) = parts.expect("the starts cover the entries");
            (first..end, (&starts[first..=end], indices, values))
        };
        (0..total).step_by(size).map(band).collect()
    }

    /// The same entries as `count` lines across. The indices must ascend.
    pub fn transposed(&self, count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        self.indices.iter().for_each(|&index| starts[index as usize + 1] += 1);
        (0..count).for_each(|line| starts[line + 1] += starts[line]);
        let mut across = Self::blank(starts);
        // Each thread writes its own lines, and looks for their entries in every line of these.
        across.bands(rayon::current_num_threads()).into_par_iter().for_each(
            |(band, (starts, indices, values))| {
                let mut next: Vec<usize> = starts.iter().map(|start| start - starts[0]).collect();
                for line in 0..self.count() {
                    let (theirs, numbers) = self.line(line);
                    let first = theirs.partition_point(|&index| (index as usize) < band.start);
                    let entries =
                        theirs[first..].iter().map(|&index| index as usize).zip(&numbers[first..]);
                    for (index, &value) in entries.take_while(|entry| entry.0 < band.end) {
                        let place = &mut next[index - band.start];
                        (indices[*place], values[*place]) = (line as u32, value);
                        *place += 1;
                    }
                }
            },
        );
        across
    }

    /// Whether no line of `length` is over half full without being whole.
    pub fn is_tidy(&self, length: usize) -> bool {
        self.starts
            .windows(2)
            .map(|ends| ends[1] - ends[0])
            .all(|count| 2 * count <= length || count == length)
    }

    /// The same lines of `length`, with repeats added up, and with every entry of those over half full.
    pub fn tidied(&self, length: usize) -> Self {
        let (mut starts, mut indices, mut values) = (
            vec![0],
            Vec::with_capacity(self.indices.len()),
            Vec::with_capacity(self.values.len()),
        );
        let mut entries: Vec<(usize, f64)> = Vec::new();
        for line in 0..self.count() {
            entries.clear();
            entries.extend(self.entries(line));
            if !entries.is_sorted_by_key(|entry| entry.0) {
                entries.sort_by_key(|entry| entry.0);
            }
            let summed = entries
                .chunk_by(|a, b| a.0 == b.0)
                .map(|run| (run[0].0, run.iter().map(|entry| entry.1).sum::<f64>()));
            if 2 * entries.len() > length {
                let first = values.len();
                indices.extend(0..length as u32);
                values.resize(first + length, 0.0);
                summed.for_each(|(index, value)| values[first + index] = value);
            } else {
                for (index, value) in summed {
                    indices.push(index as u32);
                    values.push(value);
                }
            }
            starts.push(values.len());
        }
        Self { starts, indices, values }
    }
}
