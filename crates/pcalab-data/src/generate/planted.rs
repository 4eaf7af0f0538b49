//! Generated data whose principal components are known.

use pcalab::Mat;
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::random::Random;
use serde::Deserialize;

/// How standard deviations fall from 1 to 1/κ, after the spectra in LAPACK's tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spectrum {
    /// 1, then all 1/κ.
    OneLarge,
    /// All 1, then one 1/κ.
    OneSmall,
    /// By equal factors.
    Geometric,
    /// By equal steps.
    Linear,
    /// As a power of the component's number, like much real data: steeply, then ever more slowly.
    Power,
    /// At random between the two ends, with uniform logarithms. The draw depends only on the count.
    LogUniform,
}

impl Spectrum {
    /// Every shape.
    pub const ALL: [Self; 6] = [
        Self::OneLarge,
        Self::OneSmall,
        Self::Geometric,
        Self::Linear,
        Self::Power,
        Self::LogUniform,
    ];

    /// `count` descending variances, the last of them 1/κ² of the first, for κ = `condition`.
    pub fn variances(self, count: usize, condition: f64) -> Vec<f64> {
        let mut random = Random::new(count as u64);
        let mut deviation = |index: usize| {
            let along = index as f64 / (count - 1).max(1) as f64;
            match self {
                Self::OneLarge => condition.powf(-along.ceil()),
                Self::OneSmall => condition.powf(-along.floor()),
                Self::Linear => (1.0 - along) + along / condition,
                Self::Power => condition.powf(-((index + 1) as f64).log(count.max(2) as f64)),
                Self::LogUniform if along.fract() > 0.0 => condition.powf(-random.uniform()),
                Self::Geometric | Self::LogUniform => condition.powf(-along),
            }
        };
        let mut variances: Vec<f64> = (0..count).map(|index| deviation(index).powi(2)).collect();
        variances.sort_by(|a, b| b.total_cmp(a));
        variances
    }
}

/// X = √(n − 1)·U·Λ^½·Vᵀ, with U and V random and orthonormal, and U's columns of mean zero.
///
/// The answer is exact up to the rounding of X's entries.
#[derive(Clone, Debug)]
pub struct Planted {
    /// n × d.
    pub data: Mat<f64>,
    /// Λ, descending. The remaining variances are zero.
    pub variances: Vec<f64>,
    /// V: one column for each variance.
    pub axes: Mat<f64>,
}

impl Planted {
    /// Plants from 1 to min(n − 1, d) `variances`, which must not be negative.
    pub fn new(rows: usize, columns: usize, variances: &[f64], seed: u64) -> pcalab::Result<Self> {
        Self::coherent((rows, columns), variances, 0.0, seed)
    }

    /// As [`new`](Self::new), with U and V of this [`coherence`](super::Planting::coherence).
    pub(super) fn coherent(
        (rows, columns): (usize, usize),
        variances: &[f64],
        coherence: f64,
        seed: u64,
    ) -> pcalab::Result<Self> {
        let rank = variances.len();
        let most = rows.saturating_sub(1).min(columns);
        if !(1..=most).contains(&rank) {
            return Err(pcalab::Error::invalid(
                "the number of variances",
                rank,
                format!("from 1 to {most}"),
            ));
        }
        if let Some(bad) =
            variances.iter().find(|variance| !(0.0..f64::INFINITY).contains(*variance))
        {
            return Err(pcalab::Error::invalid("a variance", bad, "finite and not negative"));
        }
        let mut variances = variances.to_vec();
        variances.sort_by(|a, b| b.total_cmp(a));

        let mut random = Random::new(seed);
        let mut left = random.matrix(rows, rank + 1);
        left.col_mut(0).fill(1.0);
        let mut axes = random.matrix(columns, rank);
        if coherence > 0.0 {
            concentrate(&mut left, 1, coherence, &mut random);
            concentrate(&mut axes, 0, coherence, &mut random);
        }
        orthonormalize(left.as_mut(), 0);
        orthonormalize(axes.as_mut(), 0);
        let size = |j: usize| ((rows - 1) as f64).sqrt() * variances[j].sqrt();
        let right = Mat::from_fn(rank, columns, |j, i| size(j) * axes[(i, j)]);
        Ok(Self { data: product(left.subcols(1, rank), right.as_ref()), variances, axes })
    }
}

/// Puts this `share` of the squared length of each leading vector into one cell. The first `fixed`
/// of the random `vectors` are left alone, and the leading ones are made orthogonal to them.
///
/// Vector j becomes √share·eⱼ + √(1 − share)·qⱼ, for coordinate vectors e and random vectors q that
/// are all orthonormal. That takes two dimensions for each, which limits how many can lead.
fn concentrate(vectors: &mut Mat<f64>, fixed: usize, share: f64, random: &mut Random) {
    let (length, count) = vectors.shape();
    let leading = (count - fixed).min((length - fixed) / 2);
    let cells = random.shuffled(length);
    let mut basis = Mat::zeros(length, fixed + 2 * leading);
    basis.subcols_mut(0, fixed).copy_from(vectors.subcols(0, fixed));
    for j in 0..leading {
        basis[(cells[j], fixed + j)] = 1.0;
    }
    basis.subcols_mut(fixed + leading, leading).copy_from(vectors.subcols(fixed, leading));
    orthonormalize(basis.as_mut(), 0);

    let (in_cell, spread) = (share.sqrt(), (1.0 - share).sqrt());
    for j in fixed..fixed + leading {
        for i in 0..length {
            vectors[(i, j)] = in_cell * basis[(i, j)] + spread * basis[(i, j + leading)];
        }
    }
}
