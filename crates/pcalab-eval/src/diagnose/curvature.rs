//! Whether the data has fewer dimensions close up than it has overall.
//!
//! The rows within a distance r of any row grow in number as r to the power of the local dimension
//! (Levina and Bickel, NIPS 2004). Small variances and few rows also lower that estimate, so it is
//! held against that of normal data with the same variances, and not against d or k.

use std::collections::HashSet;

use pcalab::{Mat, MatRef, Pca, Result};
use pcalab_linalg::pairwise::nearest;
use pcalab_linalg::random::Gaussian;

use super::{Case, Diagnosis, Kind, finding};

const ROWS: std::ops::RangeInclusive<usize> = 100..=1200;
/// The components in which distances are measured.
const COMPONENTS: usize = 30;
/// Sizes of neighbourhood. Noise hides a curve in the small ones, and its folds do in the large. One of
/// over a sixteenth of the rows is not used, since it would take plain clusters for a curve.
const NEIGHBOURS: [usize; 4] = [6, 12, 24, 48];

/// The estimate at each size, for `points` that all differ.
fn local_dimensions(points: MatRef<'_, f64>) -> [f64; 4] {
    let near = nearest(points, points, NEIGHBOURS[3] + 1);
    NEIGHBOURS.map(|size| {
        // The nearest point is left out with the point itself, so that a near copy counts for nothing.
        let ratios = near
            .iter()
            .flat_map(|near| near[2..size].iter().map(|other| (near[size].1 / other.1).ln()));
        let expected =
            (2..size).flat_map(|place| place..size).map(|step| (step as f64).recip()).sum::<f64>();
        expected * near.len() as f64 / ratios.sum::<f64>()
    })
}

pub(super) fn check(case: &Case<'_>) -> Result<Option<Diagnosis>> {
    let ((rows, _), mut seen) = (case.some(*ROWS.end()), HashSet::new());
    let distinct: Vec<usize> = (0..rows.nrows())
        .filter(|&i| seen.insert(Vec::from_iter(rows.row(i).iter().map(|cell| cell.to_bits()))))
        .collect();
    if !ROWS.contains(&distinct.len()) || rows.ncols() < 2 {
        return Ok(None);
    }
    let model = Pca::new().components(COMPONENTS.min(rows.ncols())).tolerance(1e-2).fit(&rows)?;
    let (scores, variances, mut random) =
        (model.transform(&rows)?, model.explained_variance(), Gaussian::new(1));
    let shape = (variances.len(), distinct.len());
    let own =
        local_dimensions(Mat::from_fn(shape.0, shape.1, |j, i| scores[(distinct[i], j)]).as_ref());
    let normal = local_dimensions(
        Mat::from_fn(shape.0, shape.1, |j, _| variances[j].sqrt() * random.sample()).as_ref(),
    );
    let (own, normal) = own
        .into_iter()
        .zip(normal)
        .take(NEIGHBOURS.iter().filter(|&&size| 16 * size <= distinct.len()).count())
        .min_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1)))
        .unwrap_or_default();
    // A uniform box, with its edges, comes to about 0.87. The ratio's standard error is about 0.6/√n.
    let most = (1.0 - 2.8 / (distinct.len() as f64).sqrt()).min(0.8);
    Ok((own > 0.0 && own < most * normal).then(|| {
        finding(Kind::Curved, format!("close up the data has {own:.1} dimensions, where normal data with the same variances has {normal:.1}, so it is not flat"))
    }))
}
