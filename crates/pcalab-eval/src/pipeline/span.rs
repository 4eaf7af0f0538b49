//! Wide rows as a few numbers each, with all their lengths and angles kept.
//!
//! No learner here can tell rows from the same rows rotated. So m rows of any width can be given to it
//! as m coordinates each, which are the rows of the triangular factor of their Gram matrix. A row's
//! coordinates then depend on no row that comes after it.

use pcalab::{Encoder, Mat, Precision, Source};
use pcalab_linalg::pairwise::points_with_products;
use pcalab_linalg::statistics::median;
use pcalab_linalg::{ColumnTransform, Shifted, r_factor_of};

/// The Gram matrix serves if a typical row has this share of its length outside the span of those before it.
const LEAST_OWN_SHARE: f64 = 1e-4;

/// Whether it pays to take so many `rows` with so many `columns` within their span.
pub(super) fn is_wide(rows: usize, columns: usize) -> bool {
    columns > 2 * rows
}

/// The coordinates of finite `rows`, once the `encoder` has centred and scaled them, in this `order`.
/// Each of its columns is then divided by `unit`.
pub(super) fn coordinates(
    rows: Source<'_>,
    order: &[usize],
    encoder: &Encoder,
    unit: f64,
) -> Mat<f64> {
    let scale = encoder.multipliers().iter().map(|multiplier| multiplier / unit).collect();
    let transform = ColumnTransform::new(encoder.mean().into(), scale);
    let points = Shifted::new(rows, &transform, Precision::F64).transposed();
    let count = order.len();
    let gram = points.gram().0;
    let found = points_with_products(Mat::from_fn(count, count, |i, j| gram[(order[i], order[j])]));
    // The share of a row of zeros is infinite, and `min` makes it 1.
    let own_share = |i: usize| (found[(i, i)] / gram[(order[i], order[i])].sqrt()).min(1.0);
    let mut shares: Vec<f64> = (0..count).map(own_share).collect();
    if median(&mut shares) >= LEAST_OWN_SHARE || rows.density().is_some() {
        return found;
    }
    // A few columns dwarf the rest, and squaring has lost those.
    let factor = points.r_factor(None);
    let reordered = Mat::from_fn(count, count, |i, j| factor[(i, order[j])]);
    r_factor_of(&[reordered]).transpose().to_owned()
}

#[cfg(test)]
mod tests {
    use pcalab::Pca;
    use pcalab_linalg::dense::product;
    use pcalab_linalg::random::Random;

    use super::super::{Learner, encoded};
    use super::*;

    #[test]
    fn coordinates_keep_the_distances_in_small_columns_beside_a_huge_one() {
        for huge in [1.0, 1e9] {
            let mut rows = Random::new(0).matrix(12, 50);
            for i in 0..12 {
                rows[(i, 0)] = huge * (i % 2) as f64;
            }
            let source = Source::F64(rows.as_ref());
            let order = Vec::from_iter((0..12).rev());
            let found = coordinates(source, &order, &Pca::new().encoder(source).unwrap(), 2.0);
            for (a, b) in (0..12).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let plain = (rows.row(order[a]) - rows.row(order[b])).norm_l2() / 2.0;
                let quick = (found.row(a) - found.row(b)).norm_l2();
                assert!((quick - plain).abs() <= 50.0 * f64::EPSILON * rows.norm_l2());
            }
        }
    }

    #[test]
    fn discriminants_score_coordinates_as_they_do_the_columns() {
        let rows = Random::new(0).matrix(15, 80);
        let source = Source::F64(rows.as_ref());
        let classes = Vec::from_iter((0..12).map(|row| row % 3));
        let encoder = Pca::new().standardize(true).encoder(source.rows(0..12)).unwrap();
        let scores = |features: Mat<f64>| {
            let learner =
                Learner::discriminant_among(features.subrows(0, 12), &classes, 80).unwrap();
            product(features.as_ref(), learner.weights())
        };
        let plain = scores(encoded(&encoder, source).unwrap());
        let quick = scores(coordinates(source, &Vec::from_iter(0..15), &encoder, 1.0));
        // A row that the others span is given a coordinate of its own, of about √ε.
        assert!((&quick - &plain).norm_l2() <= f64::EPSILON.sqrt() * plain.norm_l2());
    }
}
