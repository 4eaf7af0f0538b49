//! Chosen singular values and vectors: given values, clusters, a gap, and coherence.

use pcalab::{Error, Result};
use serde::Deserialize;

use super::range::{HUGE, share, within};

/// The least singular value other than 0. Its square is far from underflow.
const TINY: f64 = 1e-100;

/// What more is asked of a planted spectrum. The clusters are formed first, and then the gap.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Planting {
    /// The singular values σ of the data, in any order, in place of a named spectrum. The variances
    /// are σ²/(n − 1).
    pub singular_values: Option<Vec<f64>>,
    /// Gathers the singular values in runs of this many, each at the first of its run.
    pub cluster_size: Option<usize>,
    /// The share by which a whole run falls, in equal steps. By default 0, which makes exact repeats.
    pub cluster_width: Option<f64>,
    /// σⱼ/σⱼ₊₁ − 1, for j = `gap_after`. All the later values are multiplied by one factor.
    pub gap: Option<f64>,
    /// The component, from 1, that the gap follows.
    pub gap_after: Option<usize>,
    /// The share of each leading singular vector's squared length that lies in one cell, which is
    /// then that row's or column's leverage. With 0 the vectors are random.
    ///
    /// Up to d/2 axes lead, and up to (n − 1)/2 left vectors. Those have mean zero, so the share of
    /// number j, from 0, is less by a factor of 1 − 1/(n − j).
    pub coherence: f64,
}

impl Planting {
    /// Its keys in a spec.
    pub const KEYS: [&str; 6] =
        ["singular_values", "cluster_size", "cluster_width", "gap", "gap_after", "coherence"];

    pub(super) fn check(&self) -> Result<()> {
        if let Some(values) = &self.singular_values {
            for &value in values.iter().filter(|&&value| value != 0.0) {
                within("a singular value other than 0", value, TINY, HUGE)?;
            }
            if values.iter().all(|&value| value == 0.0) {
                let allowed = "a list with a positive number in it";
                return Err(Error::invalid("singular_values", "empty or all 0", allowed));
            }
        }
        within("gap", self.gap.unwrap_or(0.0), 0.0, HUGE)?;
        share("cluster_width", self.cluster_width.unwrap_or(0.0))?;
        share("coherence", self.coherence)?;
        let lacks = |key: &str, other: &str| {
            Err(Error::invalid(key, "left out", format!("given along with `{other}`")))
        };
        match self {
            Self { gap: Some(_), gap_after: None, .. } => lacks("gap_after", "gap"),
            Self { gap: None, gap_after: Some(_), .. } => lacks("gap", "gap_after"),
            Self { cluster_size: None, cluster_width: Some(_), .. } => {
                lacks("cluster_size", "cluster_width")
            }
            Self { cluster_size: Some(0), .. } => {
                Err(Error::invalid("cluster_size", 0, "at least 1"))
            }
            _ => Ok(()),
        }
    }

    /// The variances that any given singular values stand for, in data of so many `rows`.
    pub(super) fn given_variances(&self, rows: usize) -> Option<Vec<f64>> {
        let values = self.singular_values.as_ref()?;
        Some(values.iter().map(|value| value * value / (rows - 1) as f64).collect())
    }

    /// `variances` with the clusters and the gap, descending.
    pub(super) fn reshaped(&self, mut variances: Vec<f64>) -> Result<Vec<f64>> {
        variances.sort_by(|a, b| b.total_cmp(a));
        if let Some(size) = self.cluster_size {
            gather(&mut variances, size, self.cluster_width.unwrap_or(0.0));
        }
        if let Some((gap, after)) = self.gap.zip(self.gap_after) {
            open_gap(&mut variances, after, gap)?;
        }
        Ok(variances)
    }
}

/// Moves each run of `size` descending `variances` to its first, to within a relative `width` in σ.
fn gather(variances: &mut [f64], size: usize, width: f64) {
    let step = width / (size - 1).max(1) as f64;
    for run in variances.chunks_mut(size) {
        let first = run[0];
        for (place, variance) in run.iter_mut().enumerate() {
            *variance = first * (1.0 - step * place as f64).powi(2);
        }
    }
    // A wide cluster may reach below the start of the next.
    variances.sort_by(|a, b| b.total_cmp(a));
}

/// Scales the descending `variances` that come `after` so many, so that σ falls there by 1 + `gap`.
fn open_gap(variances: &mut [f64], after: usize, gap: f64) -> Result<()> {
    let rank = variances.partition_point(|&variance| variance > 0.0);
    if !(1..rank).contains(&after) {
        let allowed = format!("at least 1 and under the rank, which is {rank}");
        return Err(Error::invalid("gap_after", after, allowed));
    }
    let wanted = variances[after - 1] / (1.0 + gap).powi(2);
    let present = variances[after];
    for variance in &mut variances[after..] {
        *variance = wanted * (*variance / present);
    }
    Ok(())
}
