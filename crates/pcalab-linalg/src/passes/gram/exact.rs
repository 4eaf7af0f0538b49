//! XᵀX with no rounding at all, for entries that would fit in a byte: pixels, counts, genotypes, ratings.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use faer::Mat;
use pulp::Arch;

use super::{Block, sum_blocks, symmetric};
use crate::column_transform::ColumnTransform;
use crate::kernels::Core;
use crate::kernels::integer::{Digits, Multiplier};
use crate::kernels::lanes::Lanes;
use crate::kernels::strips::Strip;
use crate::passes::Shifted;
use crate::passes::walk::{Tile, Walk};
use crate::precision::Precision;
use crate::source::Source;

/// The most rows whose entries suggest a [`ByteRange`], and the most columns.
const SAMPLED_ROWS: usize = 8;
const SAMPLED_COLUMNS: usize = 1024;

/// The whole numbers that a byte can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteRange {
    /// From 0 to 255.
    Unsigned,
    /// From −128 to 127.
    Signed,
}

/// Sums over the rows of a matrix X. They are whole numbers, and exact for up to 10¹¹ rows.
#[derive(Clone, Debug, PartialEq)]
pub struct ExactSums {
    /// XᵀX.
    pub products: Mat<f64>,
    /// The sum of each column.
    pub columns: Vec<f64>,
}

impl ByteRange {
    /// The range that holds a sample of the entries of a dense `source`, if either does.
    pub fn of_sample(source: Source<'_>) -> Option<Self> {
        let spread = |total: usize, most: usize| (0..total).step_by(total.div_ceil(most).max(1));
        let (rows, columns) = source.shape();
        let holds_sample = |range: &Self| {
            spread(rows, SAMPLED_ROWS)
                .all(|i| spread(columns, SAMPLED_COLUMNS).all(|j| range.holds(source.get(i, j))))
        };
        let is_dense = source.density().is_none();
        [Self::Unsigned, Self::Signed].into_iter().find(|range| is_dense && holds_sample(range))
    }

    /// The sums over the rows of `source`, or `None` on meeting an entry outside this range.
    pub fn sums(self, source: Source<'_>) -> Option<ExactSums> {
        self.sums_by(source, Arch::new(), Multiplier::of_bytes(Arch::new()))
    }

    pub(super) fn sums_by(
        self,
        source: Source<'_>,
        arch: Arch,
        multiplier: Multiplier,
    ) -> Option<ExactSums> {
        let identity = ColumnTransform::identity(source.shape().1);
        // An integer that `f32` would round is out of range either way.
        let precision = match source {
            Source::Decoded(entries) if entries.holds_integers() => Precision::F32,
            _ => source.precision(),
        };
        let matrix = Shifted { arch, precision, ..Shifted::new(source, &identity, precision) };
        match matrix.precision {
            Precision::F32 => sums::<f32>(&matrix, multiplier, self.lowest()),
            Precision::F64 => sums::<f64>(&matrix, multiplier, self.lowest()),
        }
    }

    fn lowest(self) -> f64 {
        match self {
            Self::Unsigned => 0.0,
            Self::Signed => -128.0,
        }
    }

    fn holds(self, entry: f64) -> bool {
        entry.fract() == 0.0 && (0.0..=255.0).contains(&(entry - self.lowest()))
    }
}

fn sums<W: Lanes>(matrix: &Shifted<'_>, multiplier: Multiplier, lowest: f64) -> Option<ExactSums> {
    let (rows, columns) = matrix.shape();
    let walk = Walk::<W>::by_tiles(*matrix);
    let all_fit = AtomicBool::new(true);
    let new_block = || Bytes {
        walk: &walk,
        tile: walk.new_tile(),
        lowest,
        digits: Digits::new(multiplier, columns),
        sums: vec![0.0; columns],
        all_fit: &all_fit,
    };
    let (lower, digit_sums) = sum_blocks(matrix, Digits::height(multiplier), new_block)?;

    // With x = q + lowest, the kernel has summed qᵢ·(qⱼ − bias) for each xᵢ·xⱼ.
    let sums: Vec<f64> = digit_sums.iter().map(|sum| sum + lowest * rows as f64).collect();
    let of_row = multiplier.bias() + lowest;
    let product = |i: usize, j: usize| lower.get(i, j) + of_row * digit_sums[i] + lowest * sums[j];
    Some(ExactSums { products: symmetric(columns, product), columns: sums })
}

struct Bytes<'a, W> {
    walk: &'a Walk<'a, W>,
    tile: Tile<W>,
    lowest: f64,
    digits: Digits,
    /// Of each column's digits.
    sums: Vec<f64>,
    /// It is cleared by the first thread to meet another entry, so that all of them stop.
    all_fit: &'a AtomicBool,
}

impl<W: Lanes> Block for Bytes<'_, W> {
    type Totals = Vec<f64>;
    const STRIP_WIDTH: usize = Digits::STRIP_WIDTH;

    fn load(&mut self, core: &mut Core, rows: Range<usize>) -> bool {
        self.walk.pack_each(&mut self.tile, rows, |tile, corner| {
            if !self.digits.copy(core.arch, (tile, corner), self.lowest, &mut self.sums) {
                self.all_fit.store(false, Ordering::Relaxed);
            }
        });
        self.all_fit.load(Ordering::Relaxed)
    }

    fn add_lower(&self, core: &mut Core, strip: &mut Strip<'_>) {
        self.digits.add_lower(core, strip);
    }

    fn into_totals(self) -> Vec<f64> {
        self.sums
    }

    fn merge(sums: Vec<f64>, others: Vec<f64>) -> Vec<f64> {
        sums.iter().zip(others).map(|(sum, other)| sum + other).collect()
    }
}
