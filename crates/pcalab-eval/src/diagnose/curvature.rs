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

use super::{Case, Diagnosis, DiagnosisKind, finding};

const ROWS: std::ops::RangeInclusive<usize> = 100..=1200;
/// The components in which distances are measured.
const COMPONENTS: usize = 30;
/// Sizes of neighbourhood. Noise hides a curve in the small ones, and its folds do in the large. One of
/// over a tenth of the rows is not used, since it would take plain clusters for a curve.
const NEIGHBOURS: [usize; 5] = [6, 12, 24, 48, 96];

/// The estimate at each size, for `points` that all differ.
fn local_dimensions(points: MatRef<'_, f64>) -> Vec<f64> {
    let sizes = || NEIGHBOURS.into_iter().filter(|size| 10 * size <= points.ncols());
    let near = nearest(points, points, sizes().max().unwrap_or(0) + 1);
    sizes()
        .map(|size| {
            // The nearest point is left out with the point itself, so that a near copy counts for nothing.
            let ratios = near
                .iter()
                .flat_map(|near| near[2..size].iter().map(|other| (near[size].1 / other.1).ln()));
            let expected = (2..size)
                .flat_map(|place| place..size)
                .map(|step| (step as f64).recip())
                .sum::<f64>();
            expected * near.len() as f64 / ratios.sum::<f64>()
        })
        .collect()
}

/// d × m: the scores of the `rows` that differ.
fn points(rows: &Mat<f64>) -> Result<Mat<f64>> {
    let (mut seen, bits) =
        (HashSet::new(), |i: usize| Vec::from_iter(rows.row(i).iter().map(|cell| cell.to_bits())));
    let distinct: Vec<usize> = (0..rows.nrows()).filter(|&i| seen.insert(bits(i))).collect();
    let scores = Pca::new()
        .components(COMPONENTS.min(rows.ncols()))
        .tolerance(1e-2)
        .fit_transform(&Auto, rows)?
        .1;
    Ok(Mat::from_fn(scores.ncols(), distinct.len(), |j, i| scores[(distinct[i], j)]))
}

pub(super) fn check(case: &Case<'_>) -> Result<Option<Diagnosis>> {
    if case.sample.is_sparse() {
        return Ok(None);
    }
    let (mut rows, _) = case.some(*ROWS.end());
    let mut random = Random::new(1);
    if !ROWS.contains(&rows.nrows()) || rows.ncols() < 2 {
        return Ok(None);
    }
    let scores = points(&rows)?;
    let (count, lengths) = (scores.ncols(), column_norms(scores.transpose()));
    // A uniform box, with its edges, comes to about 0.87. The ratio's standard error is about 0.6/√n.
    let (most, own) =
        ((1.0 - 2.8 / (count as f64).sqrt()).min(0.8), local_dimensions(scores.as_ref()));
    let normal = local_dimensions(
        Mat::from_fn(lengths.len(), count, |j, _| lengths[j] * random.sample()).as_ref(),
    );
    let is_low = |twin: &[f64], size: usize| {
        twin.get(size).is_some_and(|twin| own[size] > 0.0 && own[size] < most * twin)
    };
    let low: Vec<usize> =
        (0..own.len()).filter(|&size| ROWS.contains(&count) && is_low(&normal, size)).collect();
    if low.is_empty() {
        return Ok(None);
    }
    // Skewed or rounded columns lower the estimate too, but they still do once each is shuffled.
    for j in 0..rows.ncols() {
        let shuffled: Vec<f64> =
            random.shuffled(rows.nrows()).into_iter().map(|i| rows[(i, j)]).collect();
        rows.col_as_slice_mut(j).copy_from_slice(&shuffled);
    }
    let unrelated = local_dimensions(points(&rows)?.as_ref());
    let clearest = low
        .into_iter()
        .filter(|&size| is_low(&unrelated, size))
        .min_by(|&a, &b| (own[a] / normal[a]).total_cmp(&(own[b] / normal[b])));
    Ok(clearest.map(|size| {
        let (own, normal) = (own[size], normal[size]);
        finding(DiagnosisKind::Curved, format!("close up the data has {own:.1} dimensions, where normal data with the same variances has {normal:.1}, so it is not flat"))
    }))
}
