//! Aᵀ(AQ) for long rows and a few vectors, with no packing.
//!
//! Where rows are contiguous, Y = AQ is made of dot products and AᵀY of multiples of the rows. Where
//! columns are, it is the other way round. Q, Y and the sum are each laid out for their own product.

use std::ops::Range;

use faer::{Mat, MatRef};

use crate::Shifted;
use crate::kernels::panels::Panels;
use crate::real::Lanes;
use crate::walk::Walk;

impl Shifted<'_> {
    /// `None` if packing is quicker, or is the only way to read the source.
    pub(super) fn gram_times_in_place<W: Lanes>(
        &self,
        vectors: MatRef<'_, f64>,
    ) -> Option<Mat<f64>> {
        let ((columns, count), by_rows) = (vectors.shape(), self.source.has_contiguous_rows());
        let walk = Walk::<W>::by_runs(*self).filter(|_| (1..=W::LINE).contains(&count))?;
        let vectors = Panels::<W>::from_matrix(if by_rows { vectors.transpose() } else { vectors });
        // `count` vectors, as rows if they lie `along` the runs.
        let shape =
            |length: usize, along: bool| if along { (count, length) } else { (length, count) };
        let zeros = |(rows, columns)| Panels::accumulator::<W>(rows, columns);
        let summarize = |rows: Range<usize>| {
            let mut sum = zeros(shape(columns, by_rows));
            let (mut image, mut rounded) =
                (zeros(shape(walk.height, !by_rows)), Panels::zeros(0, 0));
            walk.for_each_in_place(rows.clone(), 2, |core, runs, place| {
                let left = place.columns.start;
                if (place.sweep, left) == (1, 0) {
                    let height = walk.height.min(rows.end - place.top);
                    rounded = Panels::rounded(&image, shape(height, !by_rows));
                    image.clear();
                }
                match (place.sweep, by_rows) {
                    (0, true) => {
                        runs.add_dots(core, image.as_mut(), vectors.as_ref().columns_from(left))
                    }
                    (_, true) => runs.add_multiples(core, sum.columns_from(left), rounded.as_ref()),
                    (0, false) => runs.add_multiples(
                        core,
                        image.as_mut(),
                        vectors.some_rows(place.columns.clone()),
                    ),
                    (_, false) => runs.add_dots(core, sum.rows_from(left), rounded.as_ref()),
                }
            });
            sum
        };
        let sum = walk.reduce(self.threads(4 * count), count, summarize, Panels::plus);
        Some(Mat::from_fn(
            columns,
            count,
            |i, j| if by_rows { sum.get(j, i) } else { sum.get(i, j) },
        ))
    }
}
