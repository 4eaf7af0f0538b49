//! PCA without one of its rows, with no new fit.
//!
//! Along the eigenvectors of the scatter matrix diag(ℓ), let the row be z. Without it the matrix is
//! diag(ℓ) − c·zzᵀ, where c is n/(n − 1) if the mean moves too. The eigenvalues μ of that are the
//! roots of Σ c·zⱼ²/(ℓⱼ − μ) = 1, one just below each ℓⱼ (Bunch, Nielsen and Sorensen, 1978). The row's
//! squared score on such a component is 1/Σ zⱼ²/(ℓⱼ − μ)².

use std::ops::Range;

use pcalab_linalg::vectorized;

/// Eigenvalues are merged if their distances from the cut are within this factor. That leaves an
/// error of the second order, about half a per cent of the correction.
const BIN_RATIO: f64 = 1.3;
/// The relative gap that is kept between the last eigenvalue of the model and those left out.
const LEAST_GAP: f64 = 1e-9;
/// Stands for a squared score of zero, so that each root is apart from its eigenvalue.
const LEAST_MASS: f64 = 1e-40;
/// The least distance between a root and its eigenvalue that is searched.
const LEAST_OFFSET: f64 = 1e-80;
/// Enough to find that distance to six digits.
const BISECTIONS: usize = 28;

/// What leaving a row out multiplies its T² and its Q by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Growth {
    pub t_squared: f64,
    pub residual: f64,
}

/// The eigenvalues of a scatter matrix, cut into those that a model keeps and the rest.
pub(super) struct Downdate {
    /// Descending, in a unit that keeps the last of the model's far from underflow and overflow.
    values: Vec<f64>,
    /// Runs of values that count as one. Only a row's mass on either side of the cut matters, so the
    /// runs widen away from it, and a few dozen serve for any number of values.
    bins: Vec<Range<usize>>,
    kept_bins: usize,
    rows: f64,
    /// The factor c, by which the mean's own move adds to the downdate.
    recentring: f64,
}

/// An eigenvalue, with a row's squared score on it.
#[derive(Clone, Copy)]
pub(crate) struct Pole {
    pub value: f64,
    pub mass: f64,
}

impl Pole {
    pub fn new(value: f64, mass: f64) -> Self {
        Self { value, mass: mass.max(LEAST_MASS) }
    }
}

impl Downdate {
    /// Both lists are descending, and `kept` is not empty.
    pub fn new(kept: &[f64], rest: &[f64], rows: f64, is_centred: bool) -> Self {
        let last = kept[kept.len() - 1];
        let rest = rest.iter().map(|value| value.clamp(0.0, last * (1.0 - LEAST_GAP)));
        let values: Vec<f64> = kept.iter().copied().chain(rest).collect();
        let cut = (last + values.get(kept.len()).unwrap_or(&0.0)) / 2.0;
        let bin_of = |value: f64| (value > cut, (value - cut).abs().log(BIN_RATIO).floor());
        let mut bins: Vec<Range<usize>> = Vec::new();
        for run in values.chunk_by(|&a, &b| bin_of(a) == bin_of(b)) {
            let start = bins.last().map_or(0, |bin| bin.end);
            bins.push(start..start + run.len());
        }
        let kept_bins = bins.partition_point(|bin| bin.start < kept.len());
        let recentring = if is_centred { rows / (rows - 1.0) } else { 1.0 };
        Self { values, bins, kept_bins, rows, recentring }
    }

    /// For a row whose squared score on the `j`th eigenvector is `mass(j)`.
    pub fn growth(&self, mass: impl Fn(usize) -> f64) -> Growth {
        let pole = |bin: &Range<usize>| {
            let mass = |j: usize| mass(j).max(LEAST_MASS);
            let total: f64 = bin.clone().map(mass).sum();
            let moment: f64 = bin.clone().map(|j| mass(j) * self.values[j]).sum();
            Pole { value: moment / total, mass: total }
        };
        let poles: Vec<Pole> = self.bins.iter().map(pole).collect();
        let roots = held_out_poles(&poles, self.recentring);
        let along = |poles: &[Pole]| -> f64 {
            poles[..self.kept_bins].iter().map(|pole| pole.mass / pole.value.max(0.0)).sum()
        };
        let outside =
            |poles: &[Pole]| -> f64 { poles[self.kept_bins..].iter().map(|pole| pole.mass).sum() };
        let divisors = (self.rows - 2.0) / (self.rows - 1.0);
        Growth {
            t_squared: divisors * along(&roots) / along(&poles),
            residual: outside(&roots) / outside(&poles),
        }
    }
}

/// The eigenvalue that each of `poles` falls to, with the row's squared score on it. `recentring` is c.
///
/// Each μ is found as an offset from the nearer end of its interval, so that ℓ − μ loses no digits.
/// All the offsets are bisected together, in their logarithms, so that the divisions run in vectors.
pub(crate) fn held_out_poles(poles: &[Pole], recentring: f64) -> Vec<Pole> {
    let count = poles.len();
    let total_mass: f64 = poles.iter().map(|pole| pole.mass).sum();
    let reach = |j: usize| match poles.get(j + 1) {
        Some(next) => (poles[j].value - next.value) / 2.0,
        None => recentring * total_mass,
    };
    let mut origins: Vec<f64> = poles.iter().map(|pole| pole.value).collect();
    let mut directions = vec![-1.0; count];
    let mut least = vec![LEAST_OFFSET; count];
    let mut most: Vec<f64> = (0..count).map(reach).collect();
    let mut offsets: Vec<f64> = most.iter().map(|reach| -reach).collect();
    let mut sums = vec![0.0; count];

    // A root that lies under the middle of its interval is sought upwards from the next pole.
    secular_sums(poles, &origins, &offsets, &mut sums);
    for j in (0..count - 1).filter(|&j| recentring * sums[j] > 1.0) {
        origins[j] = poles[j + 1].value;
        directions[j] = 1.0;
    }
    for step in 0..=BISECTIONS {
        for j in 0..count {
            offsets[j] = directions[j] * (least[j] * most[j]).sqrt();
        }
        if step == BISECTIONS {
            break;
        }
        secular_sums(poles, &origins, &offsets, &mut sums);
        for j in 0..count {
            let is_above_root = recentring * sums[j] > 1.0;
            let is_short = is_above_root == (directions[j] < 0.0);
            least[j] = if is_short { offsets[j].abs() } else { least[j] };
            most[j] = if is_short { most[j] } else { offsets[j].abs() };
        }
    }
    let root = |(&origin, &offset): (&f64, &f64)| {
        let term = |pole: &Pole| pole.mass / (pole.value - origin - offset).powi(2);
        Pole { value: origin + offset, mass: poles.iter().map(term).sum::<f64>().recip() }
    };
    origins.iter().zip(&offsets).map(root).collect()
}

/// Sets `sums` to Σ zⱼ²/(ℓⱼ − μ) over the `poles`, for each μ that is one of `origins` plus its offset.
fn secular_sums(poles: &[Pole], origins: &[f64], offsets: &[f64], sums: &mut [f64]) {
    sums.fill(0.0);
    vectorized(
        #[inline(always)]
        || {
            for pole in poles {
                for ((sum, origin), offset) in sums.iter_mut().zip(origins).zip(offsets) {
                    *sum += pole.mass / (pole.value - origin - offset);
                }
            }
        },
    );
}
