//! The judge's own view of the centred data. It shares no kernel with the backends, and carries
//! each entry in twice the precision of `f64`.

use std::ops::Range;
use std::sync::Arc;

use pcalab::faer::ColRef;
use pcalab::{Encoder, Mat, MatRef, Result, Samples, Stored};
use pcalab_linalg::compensated::{self, two_sum};
use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::{MatMut, power_of_two_near};
use rayon::prelude::*;

use super::weights::RowWeights;

/// Entries in a block of rows.
const BLOCK: usize = 1 << 19;

/// A number as the unevaluated sum of two, the second within the rounding of the first.
type Double = (f64, f64);

/// The matrix A with AᵀA = C/`unit`², for the covariance (or correlation) C; or Aᵀ. Each of its rows is
/// multiplied by the root of that row's weight.
#[derive(Clone, Debug)]
pub(crate) struct Centred<'a> {
    given: Samples<'a>,
    /// The rows with their missing values filled, if they had any.
    filled: Option<Arc<Stored>>,
    weights: RowWeights,
    columns: Vec<CentredColumn>,
    transposed: bool,
    unit: f64,
}

/// A column of A holds (x − mean)·scale for each of the data's entries x.
#[derive(Clone, Copy, Debug)]
struct CentredColumn {
    mean: Double,
    scale: f64,
    /// Its length, had it not been centred.
    size: f64,
}

/// A column of the data, before it is scaled.
struct ColumnSpread {
    mean: Double,
    /// The root of the weighted sum of squares about the mean.
    length: f64,
}

impl ColumnSpread {
    fn of(entries: &[f64], weights: &RowWeights, center: bool) -> Self {
        let rows = 0..entries.len();
        let mut mean = (0.0, 0.0);
        if center {
            // Starting from an entry leaves a constant column with differences of exactly zero.
            mean.0 = entries[weights.heaviest()];
            // The second round finds what the first one's division rounded away.
            for _ in 0..2 {
                let terms =
                    rows.clone().map(|i| scaled(difference(entries[i], mean), weights.get(i)));
                mean = two_sum(mean.0, mean.1 + sum(terms) / weights.total());
            }
        }
        let weighted = |i: usize| scaled(difference(entries[i], mean), weights.get(i).sqrt()).0;
        let size = power_of_two_near(rows.clone().fold(0.0, |size, i| weighted(i).abs().max(size)));
        let squares = sum(rows.map(|i| ((weighted(i) / size).powi(2), 0.0)));
        Self { mean, length: squares.sqrt() * size }
    }
}

fn difference(entry: f64, mean: Double) -> Double {
    let (high, low) = two_sum(entry, -mean.0);
    two_sum(high, low - mean.1)
}

/// A `factor` of zero leaves a row out, whatever it holds.
fn scaled((high, low): Double, factor: f64) -> Double {
    if factor == 0.0 {
        return (0.0, 0.0);
    }
    let rounded = high * factor;
    (rounded, high.mul_add(factor, -rounded) + low * factor)
}

fn sum(terms: impl Iterator<Item = Double>) -> f64 {
    let mut total = 0.0;
    let mut correction = 0.0;
    for (high, low) in terms {
        let (rounded, lost) = two_sum(total, high);
        total = rounded;
        correction += lost + low;
    }
    total + correction
}

impl<'a> Centred<'a> {
    /// The `encoder` of the `given` samples fills their missing values, and says how much an indicator of
    /// a category counts. The means and the other scales are found here afresh.
    pub fn new(given: Samples<'a>, encoder: &Encoder) -> Result<Self> {
        let preprocessing = encoder.preprocessing();
        let filled = encoder.fill(given.rows)?.map(Arc::new);
        let source = filled.as_deref().map_or(given.rows, Stored::source);
        let (rows, width) = source.shape();
        let weights = RowWeights::of(given);
        let measure = |j| {
            let entries: Vec<f64> = (0..rows).map(|i| source.get(i, j)).collect();
            ColumnSpread::of(&entries, &weights, preprocessing.center)
        };
        let measured: Vec<ColumnSpread> = (0..width).into_par_iter().map(measure).collect();

        let root_of_divisor = weights.divisor(preprocessing.ddof).sqrt();
        let widest =
            power_of_two_near(measured.iter().fold(0.0, |size, column| column.length.max(size)));
        let mut columns = Vec::new();
        for (j, ColumnSpread { mean, length }) in measured.into_iter().enumerate() {
            let scale = if length == 0.0 {
                0.0
            } else if j + preprocessing.indicators >= width {
                (encoder.deviations()[j] * root_of_divisor).recip()
            } else if preprocessing.standardize {
                length.recip()
            } else {
                widest.recip()
            };
            let offset = mean.0 * scale * weights.total().sqrt();
            columns.push(CentredColumn { mean, scale, size: offset.hypot(length * scale) });
        }
        let unit = if preprocessing.standardize { 1.0 } else { widest / root_of_divisor };
        Ok(Self { given, filled, weights, columns, transposed: false, unit })
    }

    /// The rows that are centred, with no missing values, and their weights.
    pub fn samples(&self) -> Samples<'_> {
        let rows = self.filled.as_deref().map_or(self.given.rows, Stored::source);
        Samples { rows, weights: self.given.weights }
    }

    /// The number of equal rows that its weighted ones are worth.
    pub fn effective_rows(&self) -> f64 {
        self.weights.effective_rows()
    }

    pub fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.given.rows.shape();
        if self.transposed { (columns, rows) } else { (rows, columns) }
    }

    pub fn transposed(&self) -> Self {
        Self { transposed: !self.transposed, ..self.clone() }
    }

    /// The variance that an eigenvalue of AᵀA stands for.
    pub fn variance(&self, value: f64) -> f64 {
        value * self.unit * self.unit
    }

    /// The eigenvalue of AᵀA that stands for `variance`.
    pub fn value(&self, variance: f64) -> f64 {
        variance / self.unit / self.unit
    }

    /// The length of E·`axis`, for an E whose entries are as large as the data's own, with random signs.
    pub fn size_along(&self, axis: ColRef<'_, f64>) -> f64 {
        let terms = axis.iter().zip(&self.columns).map(|(entry, column)| entry * column.size);
        terms.map(|term| term * term).sum::<f64>().sqrt()
    }

    /// YᵀY for Y = A·`basis`, or for Y = A.
    pub fn gram(&self, basis: Option<MatRef<'_, f64>>) -> Mat<f64> {
        let order = basis.map_or(self.shape().1, |basis| basis.ncols());
        self.sum_over_blocks(order, |mut sum, rows| {
            let block = self.high(rows);
            let block = basis.map(|basis| product(block.as_ref(), basis)).unwrap_or(block);
            add_product(sum.as_mut(), 1.0, block.transpose(), block.as_ref());
        })
    }

    /// YᵀY for Y = A·`basis`, right to the last bit or two however much cancels in Y.
    pub fn exact_gram(&self, basis: MatRef<'_, f64>) -> Mat<f64> {
        self.sum_over_blocks(basis.ncols(), |mut sum, rows| {
            let low = self.block(rows.clone(), |(_, low)| low);
            let scores = compensated::product(self.high(rows).as_ref(), low.as_ref(), basis);
            let nothing = Mat::zeros(scores.ncols(), scores.nrows());
            sum += compensated::product(scores.transpose(), nothing.as_ref(), scores.as_ref());
        })
    }

    /// A·`vectors`.
    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut result = Mat::zeros(self.shape().0, vectors.ncols());
        for rows in self.blocks() {
            let part = result.subrows_mut(rows.start, rows.len());
            add_product(part, 1.0, self.high(rows).as_ref(), vectors);
        }
        result
    }

    /// AᵀA·`vectors`.
    pub fn gram_times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut result = Mat::zeros(vectors.nrows(), vectors.ncols());
        for block in self.blocks().map(|rows| self.high(rows)) {
            let scores = product(block.as_ref(), vectors);
            add_product(result.as_mut(), 1.0, block.transpose(), scores.as_ref());
        }
        result
    }

    /// A square matrix that `add` adds each block's term to, with the rounding of the sum made good.
    fn sum_over_blocks(
        &self,
        order: usize,
        add: impl Fn(MatMut<'_, f64>, Range<usize>),
    ) -> Mat<f64> {
        let mut total = Mat::zeros(order, order);
        let mut carry = Mat::zeros(order, order);
        for rows in self.blocks() {
            add(carry.as_mut(), rows);
            for j in 0..order {
                for (total, carry) in
                    total.col_as_slice_mut(j).iter_mut().zip(carry.col_as_slice_mut(j))
                {
                    (*total, *carry) = two_sum(*total, *carry);
                }
            }
        }
        total
    }

    fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (rows, columns) = self.shape();
        let height = (BLOCK / columns).clamp(64, 512);
        (0..rows).step_by(height).map(move |first| first..rows.min(first + height))
    }

    /// Rows of A, rounded to `f64`.
    fn high(&self, rows: Range<usize>) -> Mat<f64> {
        self.block(rows, |(high, _)| high)
    }

    /// One `part` of each entry in some `rows` of A.
    fn block(&self, rows: Range<usize>, part: impl Fn(Double) -> f64) -> Mat<f64> {
        let Samples { rows: source, weights } = self.samples();
        Mat::from_fn(rows.len(), self.shape().1, |i, j| {
            let (row, j) = if self.transposed { (j, rows.start + i) } else { (rows.start + i, j) };
            let column = &self.columns[j];
            let mut entry = difference(source.get(row, j), column.mean);
            if weights.is_some() {
                // Rounding the root changes only that row's weight, and so no variance by more than ε.
                entry = scaled(entry, self.weights.get(row).sqrt());
            }
            part(scaled(entry, column.scale))
        })
    }
}
