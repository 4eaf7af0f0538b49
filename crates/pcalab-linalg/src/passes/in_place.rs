//! Aᵀ(AQ) for long rows and a few vectors, with no packing.
//!
//! Where rows are contiguous, Y = AQ is made of dot products and AᵀY of multiples of the rows. Where
//! columns are, it is the other way round. Q, Y and the sum are each laid out for their own product.

use std::ops::Range;

use faer::{Mat, MatRef};

use super::Shifted;
use super::walk::Walk;
use crate::kernels::lanes::Lanes;
use crate::kernels::panels::Panels;

/// Aᵀ·(A·`vectors`), or `None` if packing is quicker or is the only way to read the source.
pub fn gram_times<W: Lanes>(matrix: &Shifted<'_>, vectors: MatRef<'_, f64>) -> Option<Mat<f64>> {
    let (columns, count) = vectors.shape();
    if !(1..=W::LINE).contains(&count) {
        return None;
    }
    let walk = Walk::<W>::by_runs(*matrix)?;
    let by_rows = matrix.source.has_contiguous_rows();
    let vectors = Panels::<W>::from_matrix(if by_rows { vectors.transpose() } else { vectors });
    let sum_shape = if by_rows { (count, columns) } else { (columns, count) };
    let image_shape = |height: usize| if by_rows { (height, count) } else { (count, height) };
    let zeros = |(rows, columns)| Panels::accumulator::<W>(rows, columns);
    let summarize = |rows: Range<usize>| {
        let mut sum = zeros(sum_shape);
        // The first sweep over a block sums Y in `f64`. The second reads it in the working precision.
        let mut image = zeros(image_shape(walk.height));
        let mut rounded = Panels::zeros(0, 0);
        walk.for_each_in_place(rows.clone(), 2, |core, runs, place| {
            let left = place.columns.start;
            if place.sweep == 0 {
                if by_rows {
                    runs.add_dots(core, image.as_mut(), vectors.as_ref().columns_from(left));
                } else {
                    let vectors = vectors.some_rows(place.columns.clone());
                    runs.add_multiples(core, image.as_mut(), vectors);
                }
                return;
            }
            if left == 0 {
                let height = walk.height.min(rows.end - place.top);
                rounded = Panels::rounded(&image, image_shape(height));
                image.clear();
            }
            if by_rows {
                runs.add_multiples(core, sum.columns_from(left), rounded.as_ref());
            } else {
                runs.add_dots(core, sum.rows_from(left), rounded.as_ref());
            }
        });
        sum
    };
    let sum = walk.reduce(matrix.threads(4 * count), count, summarize, Panels::plus);
    Some(Mat::from_fn(columns, count, |i, j| if by_rows { sum.get(j, i) } else { sum.get(i, j) }))
}
