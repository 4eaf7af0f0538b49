//! Whether the spectrum is that of noise of one size in every direction. It takes two tests to say so.

use pcalab::text;
use pcalab_linalg::dense::{center_columns, product};

use super::{Case, Diagnosis, DiagnosisKind, finding};

/// With fewer cells, the tests would miss an ordinary fall in the variances.
const LEAST_CELLS: usize = 1000;
/// The same goes for fewer rows in the sample, which very wide data leaves.
const LEAST_SAMPLE: usize = 10;

pub(super) fn check(case: &Case<'_>) -> Option<Diagnosis> {
    let model = case.model;
    let (rows, columns) = (model.n_samples(), model.n_features() - model.constant_columns().len());
    if rows < 40 || columns < 2 || rows * columns < LEAST_CELLS {
        return None;
    }
    // The largest variance of noise follows the Tracy-Widom law (Johnstone, 2001), which passes 3.27 one time in 1,000.
    let (n, d) = ((rows - 1) as f64, columns as f64);
    let edge = n.sqrt() + d.sqrt();
    let most = (edge * edge + 3.27 * edge * (n.sqrt().recip() + d.sqrt().recip()).cbrt()) / (n * d);
    let share = model.explained_variance_ratio()[0];
    if share > most {
        return None;
    }
    // John's statistic sees a gradual fall: n·d·(d·tr S²/(tr S)² − 1)/2 is χ² on d(d + 1)/2 − 1 degrees,
    // and the cube root of that is nearly normal. Noise passes 2.33 one time in 100.
    let (mut sample, _) = case.some(((1 << 20) / columns).max(300));
    if sample.nrows() < LEAST_SAMPLE {
        return None;
    }
    center_columns(sample.as_mut());
    let tall = if sample.nrows() < sample.ncols() { sample.transpose() } else { sample.as_ref() };
    let spread = d * product(tall.transpose(), tall).squared_norm_l2()
        / sample.squared_norm_l2().powi(2)
        - 1.0;
    let freedom = d * (d + 1.0) / 2.0 - 1.0;
    let (root, variance) =
        (((sample.nrows() - 1) as f64 * d * spread / 2.0 / freedom).cbrt(), 2.0 / (9.0 * freedom));
    (root < 1.0 - variance + 2.33 * variance.sqrt()).then(|| {
        let [share, most] = [share, most].map(|share| text::significant(100.0 * share, 3));
        finding(DiagnosisKind::NoStructure, format!("PC1 has {share}% of the variance, where unrelated columns give up to {most}%, so these rows cannot tell the components from those of chance"))
    })
}
