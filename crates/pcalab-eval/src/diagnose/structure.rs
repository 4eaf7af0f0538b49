//! Whether the spectrum is that of noise of one size in every direction. It takes two tests to say so.

use pcalab::{Mat, Result, text};
use pcalab_linalg::dense::{center_columns, product};
use pcalab_linalg::statistics::chi_squared_to_normal;

use super::{Case, Diagnosis, DiagnosisKind};

/// With fewer rows or cells, the tests would miss an ordinary fall in the variances.
const FEWEST_ROWS: usize = 40;
const FEWEST_CELLS: usize = 1000;
/// The second test takes about this many cells, in at least `SAMPLED_ROWS` rows if there are so many.
const SAMPLED_CELLS: usize = 1 << 20;
const SAMPLED_ROWS: usize = 300;
/// Very wide data leaves room for few rows, and with fewer than these the second test says nothing.
const FEWEST_SAMPLED_ROWS: usize = 10;
/// The Tracy-Widom law passes this one time in 1,000.
const TRACY_WIDOM_QUANTILE: f64 = 3.27;
/// A standard normal variable passes this one time in 100.
const NORMAL_QUANTILE: f64 = 2.33;

pub(super) fn check(case: &Case<'_>) -> Result<Option<Diagnosis>> {
    let model = case.model;
    let rows = model.n_samples();
    let columns = model.n_features() - model.constant_columns().len();
    if rows < FEWEST_ROWS || columns < 2 || rows * columns < FEWEST_CELLS {
        return Ok(None);
    }
    let share = model.explained_variance_ratio()[0];
    let most = largest_share_of_noise(rows, columns);
    if share > most {
        return Ok(None);
    }
    let picks = case.picks((SAMPLED_CELLS / columns).max(SAMPLED_ROWS));
    if picks.len() < FEWEST_SAMPLED_ROWS || !is_spherical(case.encoded_rows(&picks)?, columns) {
        return Ok(None);
    }
    let evidence = format!(
        "PC1 has {}% of the variance, where unrelated columns give up to {}%, so these rows \
         cannot tell the components from those of chance",
        text::significant(100.0 * share, 3),
        text::significant(100.0 * most, 3)
    );
    Ok(Some(Diagnosis::new(DiagnosisKind::NoStructure, evidence)))
}

/// The largest variance of noise follows the Tracy-Widom law (Johnstone, 2001).
fn largest_share_of_noise(rows: usize, columns: usize) -> f64 {
    let n = (rows - 1) as f64;
    let d = columns as f64;
    let edge = n.sqrt() + d.sqrt();
    let width = edge * (n.sqrt().recip() + d.sqrt().recip()).cbrt();
    (edge * edge + TRACY_WIDOM_QUANTILE * width) / (n * d)
}

/// John's test, which sees a gradual fall in the variances of so many `columns` that vary. For noise
/// with the covariance S, n·d·(d·tr S²/(tr S)² − 1)/2 is χ² on d(d + 1)/2 − 1 degrees of freedom.
fn is_spherical(mut sample: Mat<f64>, columns: usize) -> bool {
    let n = (sample.nrows() - 1) as f64;
    let d = columns as f64;
    center_columns(sample.as_mut());
    let tall = if sample.nrows() < sample.ncols() { sample.transpose() } else { sample.as_ref() };
    let trace_of_square = product(tall.transpose(), tall).squared_norm_l2();
    let statistic = n * d * (d * trace_of_square / sample.squared_norm_l2().powi(2) - 1.0) / 2.0;
    chi_squared_to_normal(statistic, d * (d + 1.0) / 2.0 - 1.0) < NORMAL_QUANTILE
}
