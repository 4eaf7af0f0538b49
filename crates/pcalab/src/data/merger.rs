//! The statistics of two groups of rows together (Chan, Golub and LeVeque's update).

use pcalab_linalg::compensated::two_sum;

use super::moments::ColumnStatistics;
use crate::rows::Census;

/// Two groups of rows as one. Its scatter is that within each group, plus that between their means:
/// `our_scale`²·ours + `their_scale`²·theirs + `between`·`between`ᵀ.
pub(crate) struct Merger {
    pub census: Census,
    pub columns: ColumnStatistics,
    /// Each group's scatter was formed under its own mean weight. These bring it to the common one.
    pub our_scale: f64,
    pub their_scale: f64,
    /// The difference of the means, weighted for the sizes of the groups.
    pub between: Vec<f64>,
}

impl Merger {
    /// Neither group may be empty.
    pub fn of(
        (our_census, ours): (Census, &ColumnStatistics),
        (their_census, theirs): (Census, &ColumnStatistics),
    ) -> Self {
        let census = our_census.merged(their_census);
        let our_share = our_census.mass_in(census) / census.count as f64;
        let their_share = their_census.mass_in(census) / census.count as f64;
        let our_scale = (our_census.mean_weight / census.mean_weight).sqrt();
        let their_scale = (their_census.mean_weight / census.mean_weight).sqrt();

        let means = ours.mean.iter().zip(&theirs.mean);
        let differences: Vec<f64> = means.map(|(a, b)| (b.0 - a.0) + (b.1 - a.1)).collect();
        let weight = (our_census.mass_in(census) * their_share).sqrt();
        let between: Vec<f64> = differences.iter().map(|difference| weight * difference).collect();
        // The step is taken from the heavier group's mean, so that a far, light group rounds nothing away.
        let (heavier, step) =
            if our_share >= their_share { (ours, their_share) } else { (theirs, -our_share) };
        let mean = |j: usize| two_sum(heavier.mean[j].0, heavier.mean[j].1 + step * differences[j]);
        let norm = |j: usize| {
            let within = (our_scale * ours.norms[j]).hypot(their_scale * theirs.norms[j]);
            within.hypot(between[j])
        };
        let width = differences.len();
        let columns = ColumnStatistics {
            mean: (0..width).map(mean).collect(),
            norms: (0..width).map(norm).collect(),
        };
        Self { census, columns, our_scale, their_scale, between }
    }
}
