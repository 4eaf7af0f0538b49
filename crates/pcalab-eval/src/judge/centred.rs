//! The judge's own view of the centred data. It shares no kernel with the backends, and carries
//! each entry in twice the precision of `f64`.

use std::ops::Range;

use pcalab::faer::ColRef;
use pcalab::{Mat, MatRef, Preprocessing, Source};
use pcalab_linalg::compensated::{self, two_sum};
use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::{MatMut, power_of_two_near};
use rayon::prelude::*;

/// Entries in a block of rows.
const BLOCK: usize = 1 << 19;

/// The matrix A with AᵀA = C/`unit`², for the covariance (or correlation) C; or Aᵀ.
#[derive(Clone, Debug)]
pub(crate) struct Centred<'a> {
    source: Source<'a>,
    columns: Vec<Column>,
    /// The length of each column of A, had it not been centred.
    sizes: Vec<f64>,
    transposed: bool,
    unit: f64,
}

/// x ↦ (x − mean)·scale, with the mean as an unevaluated sum.
#[derive(Clone, Copy, Debug)]
struct Column {
    mean: (f64, f64),
    scale: f64,
}

impl Column {
    fn difference(&self, x: f64) -> (f64, f64) {
        let (high, low) = two_sum(x, -self.mean.0);
        two_sum(high, low - self.mean.1)
    }

    /// The column's mean, and its root sum of squares about that as `scale`.
    fn measure(entries: &[f64], center: bool) -> Self {
        let mut column = Self { mean: (if center { entries[0] } else { 0.0 }, 0.0), scale: 0.0 };
        // The second round finds what the first one's division rounded away.
        for _ in 0..if center { 2 } else { 0 } {
            let drift = sum(entries.iter().map(|&x| column.difference(x))) / entries.len() as f64;
            column.mean = two_sum(column.mean.0, column.mean.1 + drift);
        }
        let differences = || entries.iter().map(|&x| column.difference(x).0);
        let size = power_of_two_near(differences().fold(0.0, |size, x| x.abs().max(size)));
        let scale = sum(differences().map(|x| ((x / size).powi(2), 0.0))).sqrt() * size;
        Self { scale, ..column }
    }
}

fn sum(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (high, low) = terms.fold((0.0, 0.0), |(high, low), term| {
        let (high, lost) = two_sum(high, term.0);
        (high, low + (lost + term.1))
    });
    high + low
}

impl<'a> Centred<'a> {
    /// `source` must be finite, with more rows than `preprocessing.ddof`.
    pub fn new(source: Source<'a>, preprocessing: Preprocessing) -> Self {
        let (rows, width) = source.shape();
        let measure = |j| {
            let entries: Vec<f64> = (0..rows).map(|i| source.get(i, j)).collect();
            Column::measure(&entries, preprocessing.center)
        };
        let mut columns: Vec<Column> = (0..width).into_par_iter().map(measure).collect();
        let widest = power_of_two_near(columns.iter().fold(0.0, |size, c| c.scale.max(size)));
        let mut sizes = vec![0.0; width];
        for (column, size) in columns.iter_mut().zip(&mut sizes) {
            let length = column.scale;
            if length > 0.0 {
                column.scale = (if preprocessing.standardize { length } else { widest }).recip();
                let offset = column.mean.0 * column.scale * (rows as f64).sqrt();
                *size = offset.hypot(length * column.scale);
            }
        }
        let unit = if preprocessing.standardize {
            1.0
        } else {
            widest / ((rows - preprocessing.ddof) as f64).sqrt()
        };
        Self { source, columns, sizes, transposed: false, unit }
    }

    pub fn shape(&self) -> (usize, usize) {
        let (rows, columns) = self.source.shape();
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
        axis.iter()
            .zip(&self.sizes)
            .map(|(weight, size)| (weight * size).powi(2))
            .sum::<f64>()
            .sqrt()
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
            let low = self.block(rows.clone(), |(high, low), scale| {
                high.mul_add(scale, -(high * scale)) + low * scale
            });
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
        self.block(rows, |(high, _), scale| high * scale)
    }

    fn block(&self, rows: Range<usize>, part: impl Fn((f64, f64), f64) -> f64) -> Mat<f64> {
        Mat::from_fn(rows.len(), self.shape().1, |i, j| {
            let (row, j) = if self.transposed { (j, rows.start + i) } else { (rows.start + i, j) };
            let column = &self.columns[j];
            part(column.difference(self.source.get(row, j)), column.scale)
        })
    }
}
