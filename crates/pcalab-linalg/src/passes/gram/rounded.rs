//! AᵀA from entries rounded to 16 bits, with random probes that measure what the rounding did.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::{Block, sum_blocks, symmetric};
use crate::dense::add_product;
use crate::kernels::Core;
use crate::kernels::integer::{Digits, Multiplier};
use crate::kernels::lanes::Lanes;
use crate::kernels::panels::Panels;
use crate::kernels::products;
use crate::kernels::strips::Strip;
use crate::passes::Shifted;
use crate::passes::walk::{Tile, Walk};
use crate::precision::Precision;
use crate::random::Random;

/// AᵀA + Δ, for an error Δ that is known by its product with some standard normal probes Ω.
///
/// Δ does not depend on Ω. So for any x that does not either, ‖ΩᵀΔx‖² is ‖Δx‖² times a χ² variable
/// with 16 degrees of freedom. That is under 1 with a probability of 6·10⁻⁸, and otherwise ‖ΩᵀΔx‖
/// bounds ‖Δx‖. It is usually four times as large.
#[derive(Clone, Debug)]
pub struct RoundedGram {
    /// AᵀA + Δ.
    pub matrix: Mat<f64>,
    /// Ω.
    pub probes: Mat<f64>,
    /// ΔΩ. The probes see A in `f32`, so this leaves out that rounding of its entries.
    pub errors: Mat<f64>,
}

impl RoundedGram {
    /// The columns of Ω, which fill one cache line.
    pub const PROBES: usize = f32::LINE;
}

impl Shifted<'_> {
    /// AᵀA to about four digits, in under half the time of `f64`. The entries of A must be finite, and
    /// its columns' standard deviations at most about 1. `seed` draws the probes.
    pub fn rounded_gram(&self, seed: u64) -> RoundedGram {
        self.rounded_gram_by(Multiplier::of_pairs(self.arch), seed)
    }

    pub(super) fn rounded_gram_by(&self, multiplier: Multiplier, seed: u64) -> RoundedGram {
        let columns = self.shape().1;
        let mut random = Random::new(seed);
        let probes = Mat::from_fn(columns, RoundedGram::PROBES, |_, _| {
            Precision::F32.round(random.sample())
        });
        let (lower, images) = match self.precision {
            Precision::F32 => sums::<f32>(self, multiplier, probes.as_ref()),
            Precision::F64 => sums::<f64>(self, multiplier, probes.as_ref()),
        };
        let matrix = symmetric(columns, |i, j| lower.get(i, j));
        let mut errors = Mat::from_fn(columns, probes.ncols(), |i, j| -images.get(j, i));
        add_product(errors.as_mut(), 1.0, matrix.as_ref(), probes.as_ref());
        RoundedGram { matrix, probes, errors }
    }
}

/// The lower triangle of AᵀA + Δ, and ΩᵀAᵀA.
fn sums<W: Lanes>(
    matrix: &Shifted<'_>,
    multiplier: Multiplier,
    probes: MatRef<'_, f64>,
) -> (Panels<f64>, Panels<f64>) {
    let (columns, count) = probes.shape();
    let height = Digits::height(multiplier);
    let walk = Walk::<W>::by_tiles(*matrix);
    let probes = Panels::from_matrix(probes);
    let new_block = || Rounded {
        walk: &walk,
        tile: walk.new_tile(),
        probes: &probes,
        entries: Panels::zeros(height, columns),
        image: Panels::zeros(height, count),
        digits: Digits::new(multiplier, columns),
        images: Panels::accumulator::<f32>(count, columns),
    };
    sum_blocks(matrix, height, new_block).expect("any rows can be rounded")
}

struct Rounded<'a, W> {
    walk: &'a Walk<'a, W>,
    tile: Tile<W>,
    probes: &'a Panels<f32>,
    /// The block B.
    entries: Panels<f32>,
    /// BΩ.
    image: Panels<f32>,
    digits: Digits,
    /// The sum of (BΩ)ᵀB.
    images: Panels<f64>,
}

impl<W: Lanes> Block for Rounded<'_, W> {
    type Totals = Panels<f64>;
    const STRIP_WIDTH: usize = Digits::STRIP_WIDTH;

    fn load(&mut self, core: &mut Core, rows: Range<usize>) -> bool {
        let Self { entries, image, .. } = self;
        entries.set_rows(rows.len());
        self.walk.pack_each(&mut self.tile, rows, |tile, corner| {
            entries.narrow(core.arch, tile, corner)
        });
        self.digits.round(core.arch, entries);

        image.set_rows(entries.rows());
        image.clear();
        products::add_product(core, image.as_mut(), entries.as_ref(), self.probes.as_ref());
        products::add_cross_product(core, self.images.as_mut(), image.as_ref(), entries.as_ref());
        true
    }

    fn add_lower(&self, core: &mut Core, strip: &mut Strip<'_>) {
        self.digits.add_lower(core, strip);
    }

    fn into_totals(self) -> Panels<f64> {
        self.images
    }

    fn merge(images: Panels<f64>, others: Panels<f64>) -> Panels<f64> {
        images.plus(others)
    }
}
