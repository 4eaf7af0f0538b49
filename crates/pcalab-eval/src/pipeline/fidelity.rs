//! How faithful an embedding is, by measures that need no axes and so suit any method.

use pcalab::{Error, Mat, MatRef, Precision, Result, Source, Stored};
use pcalab_linalg::dense::{center_columns, fill};
use pcalab_linalg::pairwise::squared_distances;
use pcalab_linalg::random::Random;
use pcalab_linalg::{ColumnTransform, Shifted, power_of_two_near};
use rayon::prelude::*;
use serde::Serialize;

use super::{picked, separable};

/// The most rows that are scored.
const MOST: usize = 2000;
const NEIGHBOURS: usize = 10;

/// Each measure is 1 at best.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Fidelity {
    /// Whether a row's ten nearest neighbours in the embedding are truly near it (Venna and Kaski, 2001).
    pub trustworthiness: f64,
    /// The correlation between the two distances of each pair of rows.
    pub distances: f64,
    /// The share of held-out rows whose class linear discriminants can tell from the embedding.
    pub accuracy: Option<f64>,
}

/// The distances among some `rows`, in a unit that keeps their squares in range.
fn distances(source: Source<'_>, rows: &[usize]) -> Result<Mat<f64>> {
    let picked = (rows.len() < source.shape().0).then(|| source.pick(rows));
    let source = picked.as_ref().map_or(source, Stored::source);
    let (count, columns) = source.shape();
    // Distances are the same from any origin, and one among dense rows keeps their digits.
    let origin = |j: usize| if source.density().is_some() { 0.0 } else { source.get(0, j) };
    let mut transform =
        ColumnTransform::new((0..columns).map(origin).collect(), vec![1.0; columns]);
    let sums = Shifted::new(source, &transform, Precision::F64).column_sums().magnitudes;
    if !sums.iter().all(|sum| sum.is_finite()) {
        let name = "an entry of the embedding or the data";
        return Err(Error::invalid(name, "NaN or infinite", "a number"));
    }
    transform.scale.fill(power_of_two_near(sums.into_iter().fold(0.0, f64::max)).recip());
    let squares = squared_distances(source, &transform);
    Ok(fill(count, count, |i, j| squares[(i, j)].sqrt()))
}

/// The other rows, nearest first.
fn by_distance(distances: MatRef<'_, f64>, row: usize) -> Vec<usize> {
    let mut others: Vec<usize> = (0..distances.nrows()).filter(|&other| other != row).collect();
    others.sort_by(|&a, &b| distances[(a, row)].total_cmp(&distances[(b, row)]));
    others
}

impl Fidelity {
    /// The fidelity of `embedding` to `truth`, which holds the same rows as they should lie. It looks at
    /// up to 2,000 of them.
    pub fn of(embedding: Source<'_>, truth: Source<'_>, classes: Option<&[usize]>) -> Result<Self> {
        let count = truth.shape().0;
        for other in [embedding.shape().0, classes.map_or(count, <[_]>::len)] {
            if other != count {
                return Err(Error::invalid("the number of rows", other, count));
            }
        }
        if count <= 2 * NEIGHBOURS {
            return Err(Error::invalid(
                "the number of rows",
                count,
                format!("over {}", 2 * NEIGHBOURS),
            ));
        }
        let rows = Random::new(0).subset(count, MOST);
        let embedded = distances(embedding, &rows)?;
        let real = distances(truth, &rows)?;
        Ok(Self {
            trustworthiness: trustworthiness(embedded.as_ref(), real.as_ref()),
            distances: correlation(embedded.as_ref(), real.as_ref()),
            accuracy: classes.map(|classes| accuracy(embedding, &rows, classes)).transpose()?,
        })
    }
}

/// Each of a row's neighbours in the embedding is charged by how far down it is in the real order.
fn trustworthiness(embedded: MatRef<'_, f64>, real: MatRef<'_, f64>) -> f64 {
    let count = real.nrows();
    let charge_of = |row: usize| -> usize {
        let mut real_ranks = vec![0; count];
        for (place, other) in by_distance(real, row).into_iter().enumerate() {
            real_ranks[other] = place + 1;
        }
        let neighbours = &by_distance(embedded, row)[..NEIGHBOURS];
        neighbours.iter().map(|&neighbour| real_ranks[neighbour].saturating_sub(NEIGHBOURS)).sum()
    };
    let charge: usize = (0..count).into_par_iter().map(charge_of).sum();
    1.0 - 2.0 * charge as f64 / (count * NEIGHBOURS * (2 * count - 3 * NEIGHBOURS - 1)) as f64
}

/// Pearson's correlation between two matrices of distances, over all pairs of rows.
fn correlation(embedded: MatRef<'_, f64>, real: MatRef<'_, f64>) -> f64 {
    let pairs: Vec<(usize, usize)> =
        (0..real.nrows()).flat_map(|j| (0..j).map(move |i| (i, j))).collect();
    let mut both = Mat::from_fn(pairs.len(), 2, |pair, side| [embedded, real][side][pairs[pair]]);
    center_columns(both.as_mut());
    let lengths = both.col(0).norm_l2() * both.col(1).norm_l2();
    (both.col(0).transpose() * both.col(1)) / lengths.max(f64::MIN_POSITIVE)
}

/// The share of these `rows` whose class linear discriminants tell from the `embedding`.
fn accuracy(embedding: Source<'_>, rows: &[usize], classes: &[usize]) -> Result<f64> {
    let features = Mat::from_fn(rows.len(), embedding.shape().1, |i, j| embedding.get(rows[i], j));
    let is_right = separable(&features, &picked(classes, rows))?;
    Ok(is_right.iter().filter(|&&is_right| is_right).count() as f64 / rows.len() as f64)
}
