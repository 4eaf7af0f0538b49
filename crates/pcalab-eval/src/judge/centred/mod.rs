//! The judge's own view of the centred data. It shares no kernel with the backends, and carries
//! each entry in twice the precision of `f64`.

mod dense;
mod double;
mod exact;
mod sparse;
mod spread;
mod tally;
mod tile;

use std::ops::Range;
use std::sync::Arc;

use pcalab::faer::ColRef;
use pcalab::{Encoder, Mat, MatRef, Result, Samples, Source, Stored};
use pcalab_linalg::dense::product;
use pcalab_linalg::{power_of_two_near, vectorized};

use self::double::{Double, Doubles};
use self::exact::{LANES, Lanes, Panel};
use self::sparse::SparseProduct;
use self::tally::Spread;
use self::tile::GROUP;
use super::weights::RowWeights;

/// The fewest rows whose exact scores are worth a Gram matrix of their own.
const SCORED_ROWS: usize = 128;

/// The matrix A with AᵀA = C/`unit`², for the covariance (or correlation) C; or Aᵀ. Each of its rows is
/// multiplied by the root of that row's weight.
#[derive(Clone, Debug)]
pub(crate) struct Centred<'a> {
    given: Samples<'a>,
    /// The rows with their missing values filled, if they had any.
    filled: Option<Arc<Stored>>,
    weights: Arc<RowWeights>,
    columns: Arc<Columns>,
    transposed: bool,
    unit: f64,
}

/// Each column of A holds (x − mean)·scale for each of the data's entries x.
#[derive(Debug, Default)]
struct Columns {
    mean_high: Vec<f64>,
    mean_low: Vec<f64>,
    scale: Vec<f64>,
    length: Vec<f64>,
    /// Their lengths, had they not been centred.
    size: Vec<f64>,
    /// Whether each is [full](Spread::is_full).
    is_full: Vec<bool>,
    /// Those that are.
    full: Vec<usize>,
}

impl Columns {
    fn push(&mut self, Spread { mean, length, is_full }: Spread, scale: f64, total_weight: f64) {
        if is_full {
            self.full.push(self.scale.len());
        }
        let offset = mean.0 * scale * total_weight.sqrt();
        self.mean_high.push(mean.0);
        self.mean_low.push(mean.1);
        self.scale.push(scale);
        self.length.push(length * scale);
        self.size.push(offset.hypot(length * scale));
        self.is_full.push(is_full);
    }

    /// Lets a group start at any column.
    fn pad(&mut self) {
        for numbers in [&mut self.mean_high, &mut self.mean_low, &mut self.scale] {
            numbers.extend([0.0; GROUP]);
        }
    }

    #[inline(always)]
    fn mean(&self, j: usize) -> Double {
        (self.mean_high[j], self.mean_low[j])
    }
}

impl<'a> Centred<'a> {
    /// The `encoder` of the `given` samples fills their missing values, and says how much a genotype or an
    /// indicator of a category counts. The means and the other scales are found here afresh.
    pub fn new(given: Samples<'a>, encoder: &Encoder) -> Result<Self> {
        let preprocessing = encoder.preprocessing();
        let filled = encoder.fill(given.rows)?.map(Arc::new);
        let source = filled.as_deref().map_or(given.rows, Stored::source);
        let width = source.shape().1;
        let weights = Arc::new(RowWeights::of(given));
        let measured = spread::of_columns(source, &weights, preprocessing.center);

        let root_of_divisor = weights.divisor(preprocessing.ddof).sqrt();
        let widest =
            power_of_two_near(measured.iter().fold(0.0, |size, column| column.length.max(size)));
        let mut columns = Columns::default();
        for (j, spread) in measured.into_iter().enumerate() {
            let scale = if spread.length == 0.0 {
                0.0
            } else if preprocessing.scales_by_mean(j, width) {
                (encoder.deviations()[j] * root_of_divisor).recip()
            } else if preprocessing.standardize {
                spread.length.recip()
            } else {
                widest.recip()
            };
            columns.push(spread, scale, weights.total());
        }
        columns.pad();
        let unit = if preprocessing.standardize { 1.0 } else { widest / root_of_divisor };
        Ok(Self { given, filled, weights, columns: Arc::new(columns), transposed: false, unit })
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
        let terms = axis.iter().zip(&self.columns.size).map(|(entry, size)| entry * size);
        terms.map(|term| term * term).sum::<f64>().sqrt()
    }

    /// YᵀY for Y = A·`basis`, however much cancels in Y. Entry (i, j) errs by about ε·‖yᵢ‖·‖yⱼ‖. A must
    /// not be transposed.
    pub fn exact_gram(&self, basis: MatRef<'_, f64>) -> Mat<f64> {
        assert!(!self.transposed);
        let count = basis.ncols();
        let gram_of = |scores: &(dyn Fn(Range<usize>) -> Vec<Lanes> + Sync)| {
            let height = SCORED_ROWS.max(count);
            sum_over_rows(0..self.shape().0, height, &|rows| gram_of_scores(&scores(rows), count))
        };
        if let Source::Sparse(samples) = self.samples().rows {
            let product = SparseProduct::new(self, samples, basis);
            return gram_of(&|rows| product.scores(rows));
        }
        let panels = Panel::all_of(basis, |j| self.columns.length[j]);
        gram_of(&|rows| self.dense_scores(rows, &panels))
    }

    /// A·`vectors`.
    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        match self.samples().rows {
            Source::Sparse(samples) => SparseProduct::new(self, samples, vectors).to_matrix(),
            _ => self.dense_times(0..self.shape().0, 0..vectors.nrows(), vectors),
        }
    }

    /// AᵀA·`vectors`.
    pub fn gram_times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        if self.samples().rows.density().is_some() {
            return self.transposed().times(self.times(vectors).as_ref());
        }
        self.dense_gram_times(vectors)
    }
}

/// The sum of a `term` for each run of at most `height` of the `rows`. The terms are added in pairs, in
/// an order that does not depend on the threads.
fn sum_over_rows(
    rows: Range<usize>,
    height: usize,
    term: &(dyn Fn(Range<usize>) -> Mat<f64> + Sync),
) -> Mat<f64> {
    if rows.len() <= height {
        return term(rows);
    }
    let middle = rows.start.midpoint(rows.end);
    let (mut sum, second) = rayon::join(
        || sum_over_rows(rows.start..middle, height, term),
        || sum_over_rows(middle..rows.end, height, term),
    );
    sum += second;
    sum
}

/// YᵀY for `count` columns of `scores`. The variances come from the diagonal, so its sums are compensated.
fn gram_of_scores(scores: &[Lanes], count: usize) -> Mat<f64> {
    let panels = count.div_ceil(LANES);
    let padded =
        MatRef::from_row_major_slice(scores.as_flattened(), scores.len() / panels, panels * LANES);
    let matrix = padded.subcols(0, count);
    let mut gram = product(matrix.transpose(), matrix);
    for (panel, columns) in tile::runs(0..count, LANES).enumerate() {
        let mut squares = Doubles::<LANES>::ZERO;
        vectorized(
            #[inline(always)]
            || {
                for row in scores.chunks_exact(panels) {
                    for (lane, score) in row[panel].iter().enumerate() {
                        squares.add(lane, (score * score, 0.0));
                    }
                }
            },
        );
        for (lane, j) in columns.enumerate() {
            gram[(j, j)] = squares.rounded(lane);
        }
    }
    gram
}
