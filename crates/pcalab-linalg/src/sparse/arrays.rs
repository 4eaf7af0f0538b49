//! Sorting entries into compressed lines.

use crate::pages;
use crate::precision::Scalar;

/// Compressed lines, in arrays of their own.
pub struct Arrays<T> {
    pub(super) starts: Vec<usize>,
    pub(super) indices: Vec<u32>,
    pub(super) values: Vec<T>,
}

impl<T: Scalar> Arrays<T> {
    /// A counting sort of `entries`, which are (line, index, value), into `count` lines. It keeps
    /// their order within a line.
    pub fn new(count: usize, entries: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        entries.clone().for_each(|(line, ..)| starts[line + 1] += 1);
        for line in 0..count {
            starts[line + 1] += starts[line];
        }
        let mut next = starts.clone();
        let mut indices = pages::zeros(starts[count]);
        let mut values = pages::zeros(starts[count]);
        entries.for_each(|(line, index, value)| {
            indices[next[line]] = index as u32;
            values[next[line]] = T::from_f64(value);
            next[line] += 1;
        });
        Self { starts, indices, values }
    }

    /// The indices and the values of a line.
    #[inline(always)]
    pub fn slices(&self, line: usize) -> (&[u32], &[T]) {
        let places = self.starts[line]..self.starts[line + 1];
        (&self.indices[places.clone()], &self.values[places])
    }

    /// Each index in a line, and its value.
    #[inline(always)]
    pub fn line(&self, line: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let (indices, values) = self.slices(line);
        indices.iter().zip(values).map(|(&index, &value)| (index as usize, value.into()))
    }

    /// The lines from the `first` on, as `count` lines across. Their indices ascend, and count from that one.
    pub fn transposed(&self, first: usize, count: usize) -> Self {
        let across =
            |line: usize| self.line(line).map(move |(index, value)| (index, line - first, value));
        Self::new(count, (first..self.starts.len() - 1).flat_map(across))
    }

    /// The same lines with ascending indices, and with the values of a repeated index added up.
    pub(super) fn tidied(mut self) -> Self {
        let mut entries = Vec::new();
        let mut kept = 0;
        for line in 0..self.starts.len() - 1 {
            let places = self.starts[line]..self.starts[line + 1];
            let is_tidy = self.indices[places.clone()].is_sorted_by(|a, b| a < b);
            if is_tidy && kept == places.start {
                kept = places.end;
                continue;
            }
            entries.clear();
            entries.extend(self.line(line));
            entries.sort_by_key(|entry| entry.0);
            self.starts[line] = kept;
            for repeats in entries.chunk_by(|a, b| a.0 == b.0) {
                self.indices[kept] = repeats[0].0 as u32;
                self.values[kept] = T::from_f64(repeats.iter().map(|entry| entry.1).sum());
                kept += 1;
            }
        }
        self.starts.pop();
        self.starts.push(kept);
        self.indices.truncate(kept);
        self.values.truncate(kept);
        self
    }
}
