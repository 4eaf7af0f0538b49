//! A judge for data too large or too sparse for a reference in higher precision.
//!
//! It forms each model's residuals in `f64`. The variances are held to the SVD of the data along the
//! model's axes, which is never too large; so the largest that any model reaches stands for the truth.

use pcalab::{Model, Precision, Source, Tolerance};
use pcalab_linalg::dense::{orthogonality_loss, residual_norms};
use pcalab_linalg::factor::eigen_by_svd;
use pcalab_linalg::{ColumnTransform, Shifted};

use crate::Result;

/// The worst error of each of `models` of `source`, as a multiple of its bound in the tolerance.
pub fn excesses(source: Source<'_>, models: &[&Model]) -> Result<Vec<f64>> {
    let (rows, columns) = source.shape();
    let tolerance = Tolerance::new(None, source.precision());
    let sums =
        Shifted::new(source, &ColumnTransform::identity(columns), Precision::F64).column_sums();
    let means = sums.values.iter().map(|sum| sum / rows as f64).collect();
    let centring = ColumnTransform::new(means, vec![((rows - 1) as f64).sqrt().recip(); columns]);
    let centred = Shifted::new(source, &centring, Precision::F64);

    let mut truth = vec![0.0; models[0].n_components()];
    let mut evidence = Vec::new();
    for model in models {
        let axes = model.components().ok_or("a classical model has axes")?.transpose();
        let along = eigen_by_svd(centred.r_factor(Some(axes)).as_ref(), 0)?.values;
        for (truth, value) in truth.iter_mut().zip(along) {
            *truth = value.max(*truth);
        }
        let residuals = residual_norms(centred.gram_times(axes), axes, model.explained_variance());
        evidence.push((model.explained_variance(), residuals, orthogonality_loss(axes)));
    }
    let excess = |(values, residuals, loss): (&[f64], Vec<f64>, f64)| {
        let of_pair = |j: usize| {
            let size = values[j].max(truth[j]).max(f64::MIN_POSITIVE);
            (residuals[j] / tolerance.residual_bound(size, truth[0]))
                .max((values[j] - truth[j]).abs() / tolerance.value_bound(size, truth[0]))
        };
        (0..values.len()).map(of_pair).fold(loss / tolerance.residual_bound(1.0, 1.0), f64::max)
    };
    Ok(evidence.into_iter().map(excess).collect())
}
