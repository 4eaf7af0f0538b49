//! Rousseeuw's silhouette.

use pcalab::{Mat, MatRef};
use pcalab_linalg::pairwise::sum_of_differences;
use pcalab_linalg::random::Random;

/// The most rows that are scored.
const MOST: usize = 1000;

/// Distances among some rows, by which any clustering of them can be scored.
pub struct Silhouette {
    rows: Vec<usize>,
    distances: Mat<f64>,
}

impl Silhouette {
    pub fn among(features: MatRef<'_, f64>) -> Self {
        let rows = Random::new(0).subset(features.nrows(), MOST);
        let points = Mat::from_fn(features.ncols(), rows.len(), |j, i| features[(rows[i], j)]);
        let squares = sum_of_differences(points.as_ref(), points.as_ref(), |x| x * x);
        Self {
            distances: Mat::from_fn(rows.len(), rows.len(), |i, j| squares[(i, j)].sqrt()),
            rows,
        }
    }

    /// The mean of (b − a)/max(a, b), where a row's mean distance is a to the others in its own cluster
    /// and b to the nearest other cluster. A row with no such a or b counts as 0.
    pub fn of(&self, clusters: &[usize]) -> f64 {
        let clusters: Vec<usize> = self.rows.iter().map(|&row| clusters[row]).collect();
        let mut sizes = vec![0.0; clusters.iter().max().map_or(0, |last| last + 1)];
        for &cluster in &clusters {
            sizes[cluster] += 1.0;
        }
        let width = |(row, &own): (usize, &usize)| {
            let mut sums = vec![0.0; sizes.len()];
            for (distance, &cluster) in self.distances.col(row).iter().zip(&clusters) {
                sums[cluster] += distance;
            }
            let others = (0..sizes.len())
                .filter(|&other| other != own)
                .map(|other| sums[other] / sizes[other]);
            let within = sums[own] / (sizes[own] - 1.0);
            let between = others.fold(f64::NAN, f64::min);
            let width = (between - within) / within.max(between);
            if width.is_finite() { width } else { 0.0 }
        };
        clusters.iter().enumerate().map(width).sum::<f64>() / clusters.len() as f64
    }
}

#[test]
fn it_matches_a_worked_example() {
    let line =
        Silhouette::among(MatRef::from_column_major_slice(&[0.0, 1.0, 4.0, 6.0, 20.0], 5, 1));
    let expected = (4.0 / 5.0 + 3.0 / 4.0 + 1.5 / 3.5 + 3.5 / 5.5) / 5.0;
    assert!((line.of(&[0, 0, 1, 1, 3]) - expected).abs() < 1e-15);
    assert_eq!(line.of(&[1; 5]), 0.0);
}
