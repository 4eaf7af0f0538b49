//! Whether the data has fewer dimensions close up than it has overall.
//!
//! The rows within a distance r of any row grow in number as r to the power of the local dimension
//! (Levina and Bickel, NIPS 2004). Small variances and few rows also lower that estimate, so it is
//! held against that of normal data with the same variances, and not against d or k.

use std::collections::HashSet;

use pcalab::backends::Auto;
use pcalab::{Mat, MatRef, Pca, Result};
use pcalab_linalg::dense::column_norms;
use pcalab_linalg::pairwise::nearest;
use pcalab_linalg::random::Random;

use super::{Case, Diagnosis, DiagnosisKind};

const FEWEST_ROWS: usize = 100;
const MOST_ROWS: usize = 1200;
/// The components in which distances are measured.
const COMPONENTS: usize = 30;
/// Sizes of neighbourhood. Noise hides a curve in the small ones, and its folds do in the large. One of
/// over a tenth of the rows is not used, since it would take plain clusters for a curve.
const NEIGHBOURS: [usize; 5] = [6, 12, 24, 48, 96];
/// A curve has under this share of the dimensions of normal data. A uniform box, whose edges lower the
/// estimate, comes to about 0.87.
const CURVED_RATIO: f64 = 0.8;
/// The ratio must also be under 1 by this much over √n. Its standard error is about 0.6/√n.
const CHANCE_MARGIN: f64 = 2.8;

pub(super) fn check(case: &Case<'_>) -> Result<Option<Diagnosis>> {
    if case.sample.is_sparse() {
        return Ok(None);
    }
    let picks = case.picks(MOST_ROWS);
    if picks.len() < FEWEST_ROWS || case.names.len() < 2 {
        return Ok(None);
    }
    let mut rows = case.encoded_rows(&picks)?;
    let points = distinct_scores(&rows)?;
    let count = points.ncols();
    if count < FEWEST_ROWS {
        return Ok(None);
    }
    let mut random = Random::new(1);
    let lengths = column_norms(points.transpose());
    let normal_points = Mat::from_fn(lengths.len(), count, |j, _| lengths[j] * random.sample());
    let own = local_dimensions(points.as_ref());
    let normal = local_dimensions(normal_points.as_ref());

    let most = (1.0 - CHANCE_MARGIN / (count as f64).sqrt()).min(CURVED_RATIO);
    let is_under = |others: &[f64], size: usize| {
        others.get(size).is_some_and(|other| own[size] > 0.0 && own[size] < most * other)
    };
    let mut low: Vec<usize> = (0..own.len()).filter(|&size| is_under(&normal, size)).collect();
    if low.is_empty() {
        return Ok(None);
    }
    // Skewed or rounded columns lower the estimate too, but they still do once each is shuffled.
    shuffle_columns(&mut rows, &mut random);
    let unrelated = local_dimensions(distinct_scores(&rows)?.as_ref());
    low.retain(|&size| is_under(&unrelated, size));

    let ratio = |size: usize| own[size] / normal[size];
    let Some(clearest) = low.into_iter().min_by(|&a, &b| ratio(a).total_cmp(&ratio(b))) else {
        return Ok(None);
    };
    let evidence = format!(
        "close up the data has {:.1} dimensions, where normal data with the same variances has \
         {:.1}, so it is not flat",
        own[clearest], normal[clearest]
    );
    Ok(Some(Diagnosis::new(DiagnosisKind::Curved, evidence)))
}

/// The estimate at each size of neighbourhood, for `points` (one a column) that all differ.
fn local_dimensions(points: MatRef<'_, f64>) -> Vec<f64> {
    let sizes: Vec<usize> =
        NEIGHBOURS.into_iter().filter(|size| 10 * size <= points.ncols()).collect();
    let neighbours = nearest(points, points, sizes.last().unwrap_or(&0) + 1);
    let estimate = |size: usize| {
        // The nearest point is left out with the point itself, so that a near copy counts for nothing.
        let mut log_ratios = 0.0;
        for near in &neighbours {
            for inner in &near[2..size] {
                log_ratios += (near[size].1 / inner.1).ln();
            }
        }
        let steps = (2..size).flat_map(|place| place..size);
        let in_one_dimension: f64 = steps.map(|step| (step as f64).recip()).sum();
        in_one_dimension * neighbours.len() as f64 / log_ratios
    };
    sizes.into_iter().map(estimate).collect()
}

/// The leading scores of the `rows` that differ, one row's to a column.
fn distinct_scores(rows: &Mat<f64>) -> Result<Mat<f64>> {
    let bits = |i: usize| -> Vec<u64> { rows.row(i).iter().map(|cell| cell.to_bits()).collect() };
    let mut seen = HashSet::new();
    let distinct: Vec<usize> = (0..rows.nrows()).filter(|&i| seen.insert(bits(i))).collect();
    let pca = Pca::new().components(COMPONENTS.min(rows.ncols())).tolerance(1e-2);
    let (_, scores) = pca.fit_transform(&Auto, rows)?;
    Ok(Mat::from_fn(scores.ncols(), distinct.len(), |j, i| scores[(distinct[i], j)]))
}

fn shuffle_columns(rows: &mut Mat<f64>, random: &mut Random) {
    for j in 0..rows.ncols() {
        let order = random.shuffled(rows.nrows());
        let shuffled: Vec<f64> = order.into_iter().map(|i| rows[(i, j)]).collect();
        rows.col_as_slice_mut(j).copy_from_slice(&shuffled);
    }
}
