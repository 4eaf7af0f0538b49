//! Rows that are never all in memory.

use super::Samples;
use crate::{Precision, Rates, Result, Source};

/// Rows that come a block at a time.
pub trait Stream: Sync {
    /// d, the number of columns in every block.
    fn columns(&self) -> usize;

    /// Whether [`for_each`](Self::for_each) can be called more than once.
    fn can_repeat(&self) -> bool;

    /// n and the precision of the entries, if they are known before any reading and the rows have no
    /// weights. [`Auto`](crate::backends::Auto) can then fit a stream that repeats almost as quickly as rows
    /// in memory, with no [`Summary`](crate::Summary).
    fn known_rows(&self) -> Option<(usize, Precision)> {
        None
    }

    /// About the share of the cells that are stored, if the blocks are sparse and that is known before
    /// any reading. It lets [`Auto`](crate::backends::Auto) price its methods by those entries.
    fn density(&self) -> Option<f64> {
        None
    }

    /// About how long it takes to read a cell, stored or not, which decides how much arithmetic a pass is
    /// worth. By default each stored one is an `f64` from a good disk.
    fn seconds_a_cell(&self) -> f64 {
        self.density().unwrap_or(1.0) * size_of::<f64>() as f64 / Rates::DISK
    }

    /// Hands `visit` every block, in the same order each time.
    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()>;

    /// Hands `visit` every block with its rows' weights. A fit reads the stream through this, so a
    /// stream that has weights, or that wraps another stream, must implement it.
    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        self.for_each(&mut |rows| visit(rows.into()))
    }
}
