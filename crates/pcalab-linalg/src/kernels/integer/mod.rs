//! Products of small integers, which processors form several times faster than those of floats.
//!
//! A block of rows becomes [`Digits`], by an exact [`copy`] or by [`round`]ing. Their cross
//! [`product`] is exact in 32-bit sums.

mod copy;
mod instructions;
mod product;
mod round;
mod words;

pub use self::instructions::Multiplier;
use self::words::Words;

/// The words in each column of a full block.
const DEPTH: usize = if cfg!(test) { 8 } else { 128 };
/// The lines from one panel to the next. It is odd, which spreads the panels over the cache's sets.
const STRIDE: usize = DEPTH + 1;

/// A block of rows in panels one cache line wide. Each 32-bit word holds the digits of two or four rows.
pub struct Digits {
    multiplier: Multiplier,
    lines: Vec<Words>,
    /// The words in use in each column.
    depth: usize,
    /// What a digit of 1 is worth in each column.
    steps: Vec<f64>,
}

impl Digits {
    pub fn new(multiplier: Multiplier, columns: usize) -> Self {
        let panels = columns.div_ceil(Words::COUNT);
        let lines = vec![Words::splat(0); panels * STRIDE];
        Self { multiplier, lines, depth: 0, steps: vec![1.0; panels * Words::COUNT] }
    }

    /// The rows of a full block.
    pub fn height(multiplier: Multiplier) -> usize {
        DEPTH * multiplier.digits_a_word()
    }
}
