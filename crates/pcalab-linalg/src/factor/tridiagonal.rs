//! A few eigenpairs of a symmetric tridiagonal matrix T, in time proportional to its order.
//!
//! The values come from counting: T − xI has as many negative pivots as T has eigenvalues under x
//! (Sylvester), so none can be missed. Each vector then comes from inverse iteration.

use faer::{Mat, MatMut};
use rayon::prelude::*;

use crate::dense::{orthonormalize, sweep};
use crate::random::Random;
use crate::simd::vectorized;
use crate::threads::threads_worth;

/// Values sought together, as the lanes of a vector.
pub const LANES: usize = 8;
/// Points tried at once in each value's interval, which hides the latency of a division.
const CUTS: usize = 3;
/// Inverse iteration has nothing left to gain after so many steps.
const MOST_STEPS: usize = 4;
/// The multiplications that take as long, for each row, as finding one value or improving one vector.
const WORK_A_VALUE: f64 = 800.0;
const WORK_A_VECTOR: f64 = 300.0;

/// T over a power of two, such that its eigenvalues lie between −1 and 1.
pub struct Tridiagonal {
    diagonal: Vec<f64>,
    /// Entry i joins rows i − 1 and i. The first and the last are zero.
    beside: Vec<f64>,
    unit: f64,
}

impl Tridiagonal {
    pub fn new(order: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let mut diagonal: Vec<f64> = (0..order).map(|i| entry(i, i)).collect();
        let mut beside: Vec<f64> =
            (0..=order).map(|i| if i % order == 0 { 0.0 } else { entry(i, i - 1) }).collect();
        let reach = |i: usize| diagonal[i].abs() + beside[i].abs() + beside[i + 1].abs();
        let unit =
            2.0 * crate::precision::power_of_two_near((0..order).map(reach).fold(0.0, f64::max));
        diagonal.iter_mut().chain(&mut beside).for_each(|entry| *entry /= unit);
        Self { diagonal, beside, unit }
    }

    /// So many of the largest `values`, descending, and the vectors of the first `count`.
    pub fn leading_pairs(&self, values: usize, count: usize) -> (Vec<f64>, Mat<f64>) {
        let groups = self.groups_of_values(values);
        let mut vectors = Mat::zeros(self.diagonal.len(), count);
        for step in 0..MOST_STEPS {
            let improve = |(index, vectors): (usize, MatMut<'_, f64>)| {
                let start = (step == 0).then(|| Random::new(index as u64));
                vectorized(
                    #[inline(always)]
                    || self.improve(groups[index], vectors, start),
                );
            };
            if self.is_shared(count, WORK_A_VECTOR) {
                vectors.par_col_chunks_mut(LANES).enumerate().for_each(improve);
            } else {
                for (index, first) in (0..count).step_by(LANES).enumerate() {
                    improve((index, vectors.subcols_mut(first, LANES.min(count - first))));
                }
            }
            // Close values give nearly the same vector, unless each is kept clear of those before.
            // Whatever cancels then magnifies the error, which the next step removes.
            if sweep(vectors.as_mut(), 0) {
                break;
            }
            orthonormalize(vectors.as_mut(), 0);
        }
        (groups.as_flattened()[..values].iter().map(|value| value * self.unit).collect(), vectors)
    }

    /// Whether threads are worth waking for `count` pairs, each with so much `work` for a row.
    fn is_shared(&self, count: usize, work: f64) -> bool {
        threads_worth(work * (self.diagonal.len() * count) as f64, rayon::current_num_threads) > 1
    }

    /// At least `count` of the largest eigenvalues, over the unit.
    fn groups_of_values(&self, count: usize) -> Vec<[f64; LANES]> {
        let group = |index: usize| {
            vectorized(
                #[inline(always)]
                || self.values_from(index * LANES),
            )
        };
        let indices = 0..count.div_ceil(LANES);
        if self.is_shared(count, WORK_A_VALUE) {
            indices.into_par_iter().map(group).collect()
        } else {
            indices.map(group).collect()
        }
    }

    /// The eigenvalues with `first`, `first` + 1, … others above them.
    #[inline(always)]
    fn values_from(&self, first: usize) -> [f64; LANES] {
        let (mut low, mut width) = ([-1.0; LANES], 2.0);
        while width > f64::EPSILON / 8.0 {
            width /= (CUTS + 1) as f64;
            let points: [f64; CUTS * LANES] =
                std::array::from_fn(|i| low[i % LANES] + width * (i / LANES + 1) as f64);
            let (mut pivots, mut above) = ([1.0; CUTS * LANES], [0.0; CUTS * LANES]);
            for (entry, beside) in self.diagonal.iter().zip(&self.beside) {
                // A pivot of zero makes the next −∞, and the one after that right again.
                let square = (beside * beside).max(f64::MIN_POSITIVE);
                for i in 0..CUTS * LANES {
                    pivots[i] = (entry - points[i]) - square / pivots[i];
                    above[i] += if pivots[i] >= 0.0 { 1.0 } else { 0.0 };
                }
            }
            for i in 0..CUTS * LANES {
                if above[i] > (first + i % LANES) as f64 {
                    low[i % LANES] = points[i];
                }
            }
        }
        low
    }

    /// Takes a step of inverse iteration on `vectors`, or two from a random `start`.
    #[inline(always)]
    fn improve(&self, values: [f64; LANES], mut vectors: MatMut<'_, f64>, start: Option<Random>) {
        let factors = self.factor(values);
        let mut guesses = vec![[0.0; LANES]; vectors.nrows()];
        if let Some(mut random) = start {
            guesses.as_flattened_mut().fill_with(|| random.uniform() - 0.5);
            solve(&factors, &mut guesses);
        } else {
            for (lane, vector) in vectors.as_ref().col_iter().enumerate() {
                guesses.iter_mut().zip(vector.iter()).for_each(|(row, &entry)| row[lane] = entry);
            }
        }
        solve(&factors, &mut guesses);
        for (lane, vector) in vectors.as_mut().col_iter_mut().enumerate() {
            vector.iter_mut().zip(&guesses).for_each(|(entry, row)| *entry = row[lane]);
        }
    }

    /// Gaussian elimination with row exchanges, on T less each of `shifts`.
    #[inline(always)]
    fn factor(&self, shifts: [f64; LANES]) -> Vec<Step> {
        // The row still to be eliminated has two entries.
        let (mut head, mut tail) = (shifts.map(|x| self.diagonal[0] - x), [self.beside[1]; LANES]);
        let mut steps = vec![Step::default(); self.diagonal.len()];
        for (i, step) in steps.iter_mut().enumerate() {
            let at = |entries: &[f64], index: usize| entries.get(index).copied().unwrap_or(0.0);
            let (under, next, far) =
                (self.beside[i + 1], at(&self.diagonal, i + 1), at(&self.beside, i + 2));
            for lane in 0..LANES {
                let (ours, theirs) =
                    ([head[lane], tail[lane], 0.0], [under, next - shifts[lane], far]);
                let exchanged = under.abs() > head[lane].abs();
                let (top, other) = if exchanged { (theirs, ours) } else { (ours, theirs) };
                // The shift is an eigenvalue, so a pivot may vanish; rounding is no worse than this.
                let inverse = top[0].abs().max(f64::EPSILON / 8.0).copysign(top[0]).recip();
                let multiple = other[0] * inverse;
                (head[lane], tail[lane]) =
                    (other[1] - multiple * top[1], other[2] - multiple * top[2]);
                (step.inverse[lane], step.near[lane], step.far[lane]) = (inverse, top[1], top[2]);
                (step.multiple[lane], step.exchanged[lane]) = (multiple, f64::from(exchanged));
            }
        }
        steps
    }
}

/// One row of U in PLU, with its pivot inverted, and what was done to the row under it.
#[derive(Clone, Copy, Default)]
struct Step {
    inverse: [f64; LANES],
    near: [f64; LANES],
    far: [f64; LANES],
    multiple: [f64; LANES],
    exchanged: [f64; LANES],
}

#[inline(always)]
fn solve(steps: &[Step], right: &mut [[f64; LANES]]) {
    let mut carried = right[0];
    for (i, step) in steps.iter().enumerate() {
        let next = right.get(i + 1).copied().unwrap_or_default();
        for lane in 0..LANES {
            let (top, other) = match step.exchanged[lane] > 0.0 {
                true => (next[lane], carried[lane]),
                false => (carried[lane], next[lane]),
            };
            (right[i][lane], carried[lane]) = (top, other - step.multiple[lane] * top);
        }
    }
    let (mut near, mut far) = ([0.0; LANES], [0.0; LANES]);
    for (step, row) in steps.iter().zip(right).rev() {
        for lane in 0..LANES {
            let known = step.near[lane] * near[lane] + step.far[lane] * far[lane];
            row[lane] = (row[lane] - known) * step.inverse[lane];
        }
        (near, far) = (*row, near);
    }
}
