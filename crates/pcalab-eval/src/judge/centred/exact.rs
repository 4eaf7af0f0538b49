//! Sums of products that lose nothing to cancellation, at five operations a term.
//!
//! Each sum starts from a bias far above all its partial sums. A step then changes it by under a
//! factor of two, so the change is known exactly (Sterbenz), and a fused multiplication gives the part
//! of the term that was left out. A sum errs by ε times itself, and by ε² times the bias for each term.

use pcalab::MatRef;
use pcalab_linalg::vectorized;
use rayon::prelude::*;

use super::double::Double;

/// The vectors that are multiplied at once.
pub const LANES: usize = 16;
/// The bias over the bound on the terms. Partial sums of twice that bound stay within a quarter of it.
const HEADROOM: f64 = 8.0;

pub type Lanes = [f64; LANES];

/// One row of a panel, on cache lines of its own.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Factors(pub Lanes);

/// Up to [`LANES`] vectors, side by side.
pub struct Panel {
    pub rows: Vec<Factors>,
    bias: Lanes,
}

/// The products of one row of a matrix with a panel, so far.
#[derive(Clone, Copy)]
pub struct Sums {
    biased: Lanes,
    left_out: Lanes,
}

impl Panel {
    /// Cuts `vectors` into panels, for a matrix whose entries in column j are at most `bound`(j).
    pub fn all_of(vectors: MatRef<'_, f64>, bound: impl Fn(usize) -> f64 + Sync) -> Vec<Self> {
        let panel = |vectors: MatRef<'_, f64>| {
            let mut panel = Self { rows: Vec::with_capacity(vectors.nrows()), bias: [0.0; LANES] };
            for (j, row) in vectors.row_iter().enumerate() {
                let mut factors = [0.0; LANES];
                let reach = HEADROOM * bound(j);
                for (lane, &factor) in row.iter().enumerate() {
                    factors[lane] = factor;
                    panel.bias[lane] += reach * factor.abs();
                }
                panel.rows.push(Factors(factors));
            }
            panel
        };
        vectors.par_col_chunks(LANES).map(panel).collect()
    }

    /// Sums of no terms.
    pub fn start(&self) -> Sums {
        Sums { biased: self.bias, left_out: [0.0; LANES] }
    }

    /// Two parts that add up to the `sums`.
    pub fn parts(&self, sums: &Sums) -> [Lanes; 2] {
        [std::array::from_fn(|lane| sums.biased[lane] - self.bias[lane]), sums.left_out]
    }

    /// The `sums`, rounded.
    pub fn finish(&self, sums: &Sums) -> Lanes {
        let [most, rest] = self.parts(sums);
        std::array::from_fn(|lane| most[lane] + rest[lane])
    }
}

impl Sums {
    /// Adds the product of each entry with its factors.
    pub fn add<'a>(&mut self, terms: impl Iterator<Item = (Double, &'a Factors)>) {
        vectorized(
            #[inline(always)]
            || {
                let Self { mut biased, mut left_out } = *self;
                for ((high, low), Factors(factors)) in terms {
                    for lane in 0..LANES {
                        let factor = factors[lane];
                        let next = high.mul_add(factor, biased[lane]);
                        let missed = high.mul_add(factor, biased[lane] - next);
                        left_out[lane] += low.mul_add(factor, missed);
                        biased[lane] = next;
                    }
                }
                *self = Self { biased, left_out };
            },
        );
    }
}
