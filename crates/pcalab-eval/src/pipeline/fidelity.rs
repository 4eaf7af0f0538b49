//! How faithful an embedding is, by measures that need no axes and so suit any method.

use pcalab::{Error, Mat, MatRef, Result, Source};
use pcalab_linalg::dense::center_columns;
use pcalab_linalg::pairwise::sum_of_differences;
use pcalab_linalg::random::Random;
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

/// The distances among some `rows`, in units of the largest entry.
fn distances(source: Source<'_>, rows: &[usize]) -> Result<Mat<f64>> {
    let mut points = Mat::from_fn(rows.len(), source.shape().1, |i, j| source.get(rows[i], j));
    if !points.is_all_finite() {
        return Err(Error::invalid(
            "an entry of the embedding or the data",
            "NaN or infinite",
            "a number",
        ));
    }
    center_columns(points.as_mut());
    let points = &points / points.norm_max().max(f64::MIN_POSITIVE);
    let squares = sum_of_differences(points.transpose(), points.transpose(), |x| x * x);
    Ok(Mat::from_fn(rows.len(), rows.len(), |i, j| squares[(i, j)].sqrt()))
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
    let mut charge = 0;
    for row in 0..count {
        let mut real_ranks = vec![0; count];
        for (place, other) in by_distance(real, row).into_iter().enumerate() {
            real_ranks[other] = place + 1;
        }
        for &neighbour in &by_distance(embedded, row)[..NEIGHBOURS] {
            charge += real_ranks[neighbour].saturating_sub(NEIGHBOURS);
        }
    }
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
