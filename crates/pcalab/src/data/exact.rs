//! AᵀA of data whose entries would fit in a byte, from sums that are exact.
//!
//! The data is centred after it is multiplied, which would cancel in floating point. Here all but a
//! fraction of the mean is taken out in whole numbers first.

use std::sync::atomic::Ordering;

use pcalab_linalg::dense::column_means;
use pcalab_linalg::{ByteRange, ExactSums};

use super::gram::update;
use super::{ColumnStatistics, Data, Gram, Moments, Supply};
use crate::{Mat, Result, Source};

/// With a shorter side than this, reading the data takes longer than multiplying it in floats.
const LEAST_ORDER: usize = 48;

impl<'a> Data<'a> {
    /// Whether the Gram matrix of the [tall](Self::tall) form is expected to come from exact sums.
    pub(crate) fn holds_bytes(self) -> bool {
        self.bytes().is_some()
    }

    /// AᵀA, if it can come from exact sums.
    pub(crate) fn exact_gram(self) -> Result<Option<Gram>> {
        let Some((rows, range)) = self.bytes() else { return Ok(None) };
        // Square data is not wide, but its transpose mixes the columns' scales all the same.
        let mixes_scales = self.transposed && self.preprocessing().standardize;
        if self.every > 1 || self.is_better_transposed() || mixes_scales {
            return Ok(None);
        }
        self.count_passes(1);
        let Some(sums) = range.sums(if self.transposed { rows.transposed() } else { rows }) else {
            self.shared.bytes.is_refuted.store(true, Ordering::Relaxed);
            return Ok(None);
        };
        self.count_products(self.shape().1);
        let matrix = if self.transposed { self.of_samples(sums)? } else { self.of_columns(sums)? };
        Ok(Some(Gram::exact(matrix)))
    }

    /// The rows, and the range that their entries seem to lie in.
    fn bytes(self) -> Option<(Source<'a>, ByteRange)> {
        let Supply::Memory { samples, roots: None, .. } = &self.shared.supply else { return None };
        let (rows, columns) = samples.rows.shape();
        // The products of wide data are summed across the columns, so those must share one scale.
        let mixes_scales = rows < columns && self.preprocessing().standardize;
        let evidence = &self.shared.bytes;
        if rows.min(columns) < LEAST_ORDER
            || mixes_scales
            || evidence.is_refuted.load(Ordering::Relaxed)
        {
            return None;
        }
        let range = *evidence.of_sample.get_or_init(|| ByteRange::of_sample(samples.rows));
        Some((samples.rows, range?))
    }

    /// AᵀA from the `sums` over the samples, which give the moments too.
    fn of_columns(self, sums: ExactSums) -> Result<Mat<f64>> {
        let ExactSums { products: mut matrix, columns: sums } = sums;
        let count = self.sample_count() as f64;
        // A mean is whole + rest / count. The variance of whole numbers is at least the square of that
        // fraction, so subtracting it costs one bit at most.
        let whole: Vec<f64> = sums.iter().map(|sum| (sum / count).round()).collect();
        let rest: Vec<f64> =
            sums.iter().zip(&whole).map(|(sum, whole)| sum - count * whole).collect();
        let scatter = |product: f64, i: usize, j: usize| {
            let about_whole = product - whole[i] * sums[j] - whole[j] * rest[i];
            about_whole - rest[i] * rest[j] / count
        };

        if let Supply::Memory { moments, .. } = &self.shared.supply
            && moments.get().is_none()
        {
            let statistics = ColumnStatistics {
                mean: whole.iter().zip(&rest).map(|(&whole, rest)| (whole, rest / count)).collect(),
                norms: (0..sums.len()).map(|j| scatter(matrix[(j, j)], j, j).sqrt()).collect(),
            };
            let found = Moments::from_statistics(&statistics, self.census(), self.preprocessing())?;
            moments.get_or_init(|| found);
        }
        let scale = &self.moments()?.transform.scale;
        let is_centered = self.is_centered();
        update(&mut matrix, |product, i, j| {
            let product = if is_centered { scatter(product, i, j) } else { product };
            product * (scale[i] * scale[j])
        });
        Ok(matrix)
    }

    /// The products of the samples with each other, from the `sums` over the columns.
    fn of_samples(self, sums: ExactSums) -> Result<Mat<f64>> {
        let mut matrix = sums.products;
        if self.is_centered() {
            let whole: Vec<f64> = double_centring(&matrix).into_iter().map(f64::round).collect();
            update(&mut matrix, |product, i, j| product - (whole[i] + whole[j]));
            let rest = double_centring(&matrix);
            update(&mut matrix, |product, i, j| product - (rest[i] + rest[j]));
        }
        let scale = self.unit()?.powi(-2);
        update(&mut matrix, |product, _, _| product * scale);
        Ok(matrix)
    }
}

/// The a for which Sᵢⱼ − aᵢ − aⱼ has rows and columns that add up to zero. If S holds the products of
/// some samples, that holds the products of the centred ones.
fn double_centring(matrix: &Mat<f64>) -> Vec<f64> {
    let means = column_means(matrix.as_ref());
    let overall = means.iter().sum::<f64>() / means.len() as f64;
    means.into_iter().map(|mean| mean - overall / 2.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::SharedData;
    use crate::{Precision, Preprocessing, Tolerance};

    #[test]
    fn both_gram_matrices_of_square_bytes_are_right_whether_or_not_they_are_standardised() {
        let entry = |i: usize, j: usize| ((i * i + 3 * i * j) % (2 + 4 * j)) as f64;
        let bytes = Mat::from_fn(LEAST_ORDER, LEAST_ORDER, entry);
        let identity = Mat::<f64>::identity(LEAST_ORDER, LEAST_ORDER);
        for standardize in [false, true] {
            let preprocessing = Preprocessing { standardize, ..Preprocessing::default() };
            let shared =
                SharedData::of_samples(Source::F64(bytes.as_ref()).into(), preprocessing).unwrap();
            for data in [Data::new(&shared), Data::new(&shared).transposed()] {
                assert!(data.holds_bytes());
                let error =
                    data.gram().unwrap().matrix - data.gram_times(identity.as_ref()).unwrap();
                assert!(
                    error.norm_max() <= Tolerance::rounding(Precision::F64) * data.total().unwrap()
                );
            }
        }
    }
}
