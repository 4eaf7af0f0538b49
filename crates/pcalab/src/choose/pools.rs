//! Many columns of noise, drawn at once.
//!
//! A column of noise in r dimensions adds s·uuᵀ to the Gram matrix, where s is its sum of squares and u a
//! random direction. The sum over many is close to a Wishart matrix with the same trace, and that has only
//! r² entries to draw. With m = (Σs)²/Σs², the two agree in every second moment if it has
//! ((r + 2)·m − 2)/r degrees of freedom.
//!
//! They differ in the third cumulant of the spectrum, by δ/r for δ = Σs³ − (Σs²)²/Σs. That moves an edge
//! of the spectrum by δ/S, where S is Σs² over all the noise. The edge itself varies by r^(−2/3)·√(S/r) from
//! draw to draw, and a pool ends before it would be moved by more than a small share of that.

/// That share.
const LARGEST_MOVE: f64 = 0.02;
/// With fewer degrees of freedom, it would matter that they are rounded.
const LEAST_FREEDOM: usize = 100;

/// Columns that are drawn as one Wishart matrix.
pub(super) struct Pool {
    pub trace: f64,
    pub freedom: usize,
}

/// The columns of the noise.
pub(super) struct Columns {
    /// The sums of squares of those that are drawn one by one.
    pub single: Vec<f64>,
    pub pools: Vec<Pool>,
}

impl Columns {
    /// Columns in `rank` dimensions, with these sums of `squares`.
    pub fn new(squares: &[f64], rank: usize) -> Self {
        let mut single = squares.to_vec();
        let mut pools = Vec::new();
        if squares.len() < 4 * rank.max(LEAST_FREEDOM) {
            return Self { single, pools };
        }
        // The largest may each have an eigenvalue of their own, so they stay as they are.
        single.sort_unstable_by(|a, b| b.total_cmp(a));
        let smaller = single.split_off(2 * rank);
        let order = rank as f64;
        let second: f64 = smaller.iter().map(|size| size * size).sum();
        let allowed = LARGEST_MOVE * second * (second / order).sqrt() * order.powf(-2.0 / 3.0);
        let mut rest = &smaller[..];
        while !rest.is_empty() {
            let (count, [trace, second]) = longest_run(rest, allowed);
            let freedom = ((order + 2.0) * trace * (trace / second) - 2.0) / order;
            if freedom.is_finite() && freedom > rank.max(LEAST_FREEDOM) as f64 {
                pools.push(Pool { trace, freedom: freedom.round() as usize });
            } else {
                single.extend(&rest[..count]);
            }
            rest = &rest[count..];
        }
        Self { single, pools }
    }

    /// The columns of the matrix that a draw takes.
    pub fn width(&self, rank: usize) -> usize {
        self.single.len() + self.pools.len() * rank
    }
}

/// How many of the first `sizes` keep δ within what is `allowed`, with their sum and that of their squares.
fn longest_run(sizes: &[f64], allowed: f64) -> (usize, [f64; 2]) {
    let mut sums = [0.0; 3];
    for (count, size) in sizes.iter().enumerate() {
        let next = [sums[0] + size, sums[1] + size.powi(2), sums[2] + size.powi(3)];
        if count > 0 && next[2] - next[1] * next[1] / next[0] > allowed {
            return (count, [sums[0], sums[1]]);
        }
        sums = next;
    }
    (sizes.len(), [sums[0], sums[1]])
}
