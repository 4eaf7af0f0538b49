//! The entries of an array, where they lie in a file.

use std::fs::File;

use pcalab::{ElementType, Elements, MatMut};

use crate::error::Step;
use crate::origin::{read_at, unreadable};

/// A file, and an array that has been found to fit in it.
pub struct Array {
    pub file: File,
    /// The type of its entries, or the fault if they are no numbers.
    pub element: Step<ElementType>,
    /// The bytes in each entry.
    pub size: usize,
    /// Whether they are in the other order than this machine's.
    pub is_swapped: bool,
    pub shape: Vec<usize>,
    pub column_major: bool,
    /// Where the entries begin in the file. They need not be aligned.
    pub start: u64,
}

impl Array {
    /// The type of its entries, which must be numbers.
    pub fn element(&self) -> Step<ElementType> {
        self.element.clone()
    }

    /// Fills `bytes` with the entries from the `first` on. Several threads may do so at once.
    pub fn read_into(&self, first: usize, bytes: &mut [u8]) -> Step<()> {
        read_at(&self.file, bytes, self.start + (first * self.size) as u64).map_err(unreadable)
    }

    /// The bytes of `count` entries, from the `first`.
    pub fn bytes(&self, first: usize, count: usize) -> Step<Vec<u8>> {
        let mut bytes = vec![0; count * self.size];
        self.read_into(first, &mut bytes).map(|()| bytes)
    }

    /// The numbers in `count` entries, from the `first`.
    pub fn numbers(&self, first: usize, count: usize) -> Step<Vec<f64>> {
        let element = self.element()?;
        let mut bytes = self.bytes(first, count)?;
        if self.is_swapped {
            bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
        }
        let mut numbers = vec![0.0; count];
        let entries = Elements::row_major(&bytes, element, (1, count)).source();
        entries.copy_into(MatMut::from_row_major_slice_mut(&mut numbers, 1, count));
        Ok(numbers)
    }
}
