//! Some neighbouring lines of a sparse matrix, compressed. A *line* is a row of CSR, or a column of CSC.

use std::ops::Range;

use pcalab::Scalar;

/// The new index of an entry that is left out.
pub const LEFT_OUT: u32 = u32::MAX;

pub struct Run<T> {
    /// Where each line starts among the entries, and then where the last ends.
    pub pointers: Vec<u64>,
    pub indices: Vec<u32>,
    pub values: Vec<T>,
}

impl<T: Scalar> Run<T> {
    /// `count` lines, from the line, the index and the value of each entry, in any order.
    pub fn of_coordinates(count: usize, lines: &[u32], indices: Vec<u32>, values: Vec<T>) -> Self {
        let mut pointers = vec![0; count + 1];
        for &line in lines {
            pointers[line as usize + 1] += 1;
        }
        for line in 0..count {
            pointers[line + 1] += pointers[line];
        }
        if lines.is_sorted() {
            return Self { pointers, indices, values };
        }
        let indices = in_order_of(lines, &pointers, indices);
        let values = in_order_of(lines, &pointers, values);
        Self { pointers, indices, values }
    }

    pub fn count(&self) -> usize {
        self.pointers.len() - 1
    }

    fn places(&self, line: usize) -> Range<usize> {
        self.pointers[line] as usize..self.pointers[line + 1] as usize
    }

    fn entries(&self, line: usize) -> impl Iterator<Item = (usize, f64)> {
        self.places(line).map(|place| (self.indices[place] as usize, self.values[place].into()))
    }

    /// The line and the index of the first entry that lies past the `length` of a line.
    pub fn first_outside(&self, length: usize) -> Option<(usize, usize)> {
        // Unlike a search, this runs in vectors.
        if (self.indices.iter().fold(0, |largest, &index| index.max(largest)) as usize) < length {
            return None;
        }
        let place = self.indices.iter().position(|&index| index as usize >= length)?;
        let line = self.pointers.partition_point(|&start| start <= place as u64) - 1;
        Some((line, self.indices[place] as usize))
    }

    /// All the numbers of a `line` of this `length`.
    pub fn along(&self, line: usize, length: usize) -> Vec<f64> {
        let mut numbers = vec![0.0; length];
        for (index, value) in self.entries(line) {
            numbers[index] += value;
        }
        numbers
    }

    /// The number at this `index` in each line.
    pub fn across(&self, index: usize) -> Vec<f64> {
        let of_line = |line| self.entries(line).filter(|entry| entry.0 == index);
        (0..self.count()).map(|line| of_line(line).fold(0.0, |sum, entry| sum + entry.1)).collect()
    }

    /// Just these `lines`, in their order.
    pub fn with_lines(self, lines: &[usize]) -> Self {
        let entries = lines.iter().map(|&line| self.places(line).len()).sum();
        let mut kept = Self {
            pointers: vec![0],
            indices: Vec::with_capacity(entries),
            values: Vec::with_capacity(entries),
        };
        for &line in lines {
            kept.indices.extend_from_slice(&self.indices[self.places(line)]);
            kept.values.extend_from_slice(&self.values[self.places(line)]);
            kept.pointers.push(kept.indices.len() as u64);
        }
        kept
    }

    /// With each index i changed to `new`\[i\], and without the entries that are then [`LEFT_OUT`].
    pub fn with_indices(mut self, new: &[u32]) -> Self {
        let mut kept = 0;
        let mut start = 0;
        for end in &mut self.pointers[1..] {
            for place in start..*end as usize {
                let index = new[self.indices[place] as usize];
                self.indices[kept] = index;
                self.values[kept] = self.values[place];
                kept += usize::from(index != LEFT_OUT);
            }
            start = std::mem::replace(end, kept as u64) as usize;
        }
        self.indices.truncate(kept);
        self.indices.shrink_to_fit();
        self.values.truncate(kept);
        self.values.shrink_to_fit();
        self
    }
}

/// The `items`, sorted stably by their `lines`, which have these `pointers`.
fn in_order_of<I: Copy>(lines: &[u32], pointers: &[u64], items: Vec<I>) -> Vec<I> {
    let mut next = pointers.to_vec();
    let mut sorted = items.clone();
    for (&line, item) in lines.iter().zip(items) {
        sorted[next[line as usize] as usize] = item;
        next[line as usize] += 1;
    }
    sorted
}
