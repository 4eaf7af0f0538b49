//! The data as a backend sees it.

mod exact;
mod first_reading;
mod genotypes;
mod gram;
mod merger;
mod moments;
mod products;
mod rounded;
mod shared;
mod streamed;
mod survey;

pub(crate) use first_reading::FirstReading;
pub(crate) use genotypes::measure_genotypes;
pub use gram::Gram;
pub(crate) use merger::Merger;
use moments::Correction;
pub(crate) use moments::{ColumnStatistics, Moments};
use pcalab_linalg::{ColumnSums, Shifted, r_factor_of};
pub(crate) use products::{OperatorPass, check_transpose, estimate_columns, measure_columns};
pub(crate) use rounded::RoundedGram;
pub(crate) use shared::{RowAxes, SharedData, SparseBlocks, Supply};
use streamed::StreamPass;
use survey::WeightedRows;

use crate::encode::Scaling;
use crate::rows::{Census, check_finite};
use crate::{
    Alternative, Error, Mat, MatRef, Precision, Preprocessing, Remedy, Result, Samples, Source,
    Stream, Tolerance,
};

/// The n × d matrix A: the user's data, centred, and scaled so that the largest standard deviation
/// of a column is about 1. With weights, each row is also multiplied by the root of its own.
///
/// A is not stored. Each operator is one pass over the data, and the first is preceded by a pass that
/// finds the means and checks every entry, except that [`gram`](Self::gram) does both at once.
///
/// Every operator works on every kind of [`Input`](crate::Input). For a summary, A is a short matrix
/// with the same AᵀA. The [transpose](Self::transposed) of a stream takes two passes for a product with
/// its Gram matrix, and as much memory as the data for that matrix or for its R factor.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    shared: &'a SharedData<'a>,
    precision: Precision,
    transposed: bool,
    /// Sums take in one block of dense rows in so many.
    every: usize,
    /// The name of the backend at work, for messages.
    backend: &'static str,
    may_copy: bool,
}

/// The means to make one pass over A.
enum Pass<'a> {
    /// It is already transposed, if A is.
    Held(Shifted<'a>),
    Stream(StreamPass<'a>),
    Operator(OperatorPass<'a>),
}

impl<'a> Data<'a> {
    /// Products are in `f64`, unless they are of an `f32` operator, of an `f32` stream that is still
    /// unread, or of `f32` rows in memory whose weights are within the range of that type.
    pub(crate) fn new(shared: &'a SharedData<'a>) -> Self {
        let precision = match &shared.supply {
            Supply::Memory { roots, .. } => {
                let is_too_light = |&root: &f64| root > 0.0 && root < Precision::F32.epsilon();
                let needs_f64 = roots.iter().flatten().any(is_too_light);
                if needs_f64 { Precision::F64 } else { shared.precision }
            }
            Supply::Stream { moments, .. } if moments.get().is_none() => shared.precision,
            Supply::Operator { .. } => shared.precision,
            _ => Precision::F64,
        };
        Self { shared, precision, transposed: false, every: 1, backend: "auto", may_copy: true }
    }

    /// The same matrix in the hands of a `backend`, which may or may not have declared that it copies it.
    pub(crate) fn lent_to(self, backend: &'static str, may_copy: bool) -> Self {
        Self { backend, may_copy, ..self }
    }

    /// The same matrix, with products formed in `f64`. An operator keeps its own precision.
    pub fn in_f64(self) -> Self {
        if self.is_operator() { self } else { Self { precision: Precision::F64, ..self } }
    }

    /// The same matrix, with only one block of rows in `every` in its sums.
    pub(crate) fn sampled(self, every: usize) -> Self {
        Self { every, ..self }
    }

    /// Aᵀ.
    pub fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// The rows and columns of A.
    pub fn shape(self) -> (usize, usize) {
        let (rows, columns) = match &self.shared.supply {
            Supply::Memory { samples, .. } => samples.rows.shape(),
            Supply::Factor { factor, .. } => factor.source().shape(),
            Supply::Stream { stream, rows, .. } => (*rows, stream.columns()),
            Supply::Operator { operator, .. } => operator.shape(),
        };
        if self.transposed { (columns, rows) } else { (rows, columns) }
    }

    /// Whether it is better to work on Aᵀ: A is wide, and is not a stream, which comes by rows.
    pub fn is_better_transposed(self) -> bool {
        let (rows, columns) = self.shape();
        rows < columns && self.stream_seconds_a_cell().is_none()
    }

    /// A, or Aᵀ if [that is better](Self::is_better_transposed).
    pub fn tall(self) -> Self {
        if self.is_better_transposed() { self.transposed() } else { self }
    }

    /// The user's rows and weights as they were given, with their entries unchecked. It is an error if
    /// they are not in memory.
    pub fn samples(self) -> Result<Samples<'a>> {
        match &self.shared.supply {
            Supply::Memory { samples, .. } => Ok(*samples),
            _ => Err(self.refusal("it needs all the rows in memory")),
        }
    }

    /// The user's rows as they were given, for a backend that works on those and not on A. It is an
    /// error if they are not in memory, have weights, or hold a NaN or an infinity.
    pub fn rows(self) -> Result<Source<'a>> {
        let rows = self.rows_with_missing_values()?;
        let were_checked = matches!(&self.shared.supply, Supply::Memory { moments, .. } if moments.get().is_some());
        if !were_checked {
            check_finite(rows)?;
        }
        Ok(rows)
    }

    /// [`rows`](Self::rows) with their entries unchecked, for a backend that takes NaN for a missing value.
    pub fn rows_with_missing_values(self) -> Result<Source<'a>> {
        if self.has_weights() {
            return Err(self.refusal("it cannot weight the rows"));
        }
        Ok(self.samples()?.rows)
    }

    /// Whether some rows count for more than others.
    pub fn has_weights(self) -> bool {
        self.census().is_uneven()
            || matches!(self.shared.supply, Supply::Memory { roots: Some(_), .. })
    }

    /// What was asked to be done to the columns.
    pub fn preprocessing(self) -> Preprocessing {
        self.shared.preprocessing
    }

    /// Whether the columns' means were subtracted.
    pub fn is_centered(self) -> bool {
        self.preprocessing().center
    }

    /// n, the number of samples, without any whose weight is zero.
    pub fn sample_count(self) -> usize {
        self.shared.census.count
    }

    /// What sums of squares are divided by to give variances: n − ddof, or less with unequal weights.
    pub fn divisor(self) -> f64 {
        self.shared.census.divisor(self.preprocessing().ddof)
    }

    /// The most components that can have any variance, and at least 1.
    pub fn largest_rank(self) -> usize {
        let (rows, columns) = self.shape();
        let freedom = self.sample_count() - usize::from(self.is_centered());
        freedom.min(rows).min(columns).max(1)
    }

    /// The precision in which products are formed. Long sums are always kept in `f64`.
    pub fn precision(self) -> Precision {
        self.precision
    }

    /// The sum of the squares of A's entries, which is the sum of all eigenvalues of AᵀA. It is NaN for
    /// a large [`Operator`](crate::Operator).
    pub fn total(self) -> Result<f64> {
        Ok(self.moments()?.total)
    }

    /// What A's entries are multiplied by to give those of the centred (and standardised) data.
    pub fn unit(self) -> Result<f64> {
        Ok(self.moments()?.unit)
    }

    /// AᵀA·`vectors`, without forming AᵀA.
    pub fn gram_times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.count_products(2 * vectors.ncols());
        match self.pass()? {
            Pass::Held(matrix) => Ok(matrix.gram_times(vectors)),
            Pass::Stream(stream) if !self.transposed => stream.gram_times(vectors),
            pass => {
                let image = self.product(pass, vectors)?;
                let transposed = self.transposed();
                transposed.product(transposed.pass()?, image.as_ref())
            }
        }
    }

    /// A·`vectors`.
    pub fn times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.count_products(vectors.ncols());
        self.product(self.pass()?, vectors)
    }

    /// The square R factor in A = QR, or with `vectors` in A·`vectors` = QR.
    pub fn triangle(self, vectors: Option<MatRef<'_, f64>>) -> Result<Mat<f64>> {
        self.count_products(vectors.map_or(self.shape().1, |vectors| vectors.ncols()));
        match self.pass()? {
            Pass::Held(matrix) => Ok(matrix.r_factor(vectors)),
            Pass::Stream(stream) if !self.transposed => stream.r_factor(vectors),
            pass => {
                let image = match vectors {
                    Some(vectors) => self.product(pass, vectors)?,
                    None => self.product(pass, self.identity().as_ref())?,
                };
                Ok(r_factor_of(&[image]))
            }
        }
    }

    /// The entry of A at each row and column, for a backend with [dense access](crate::Access::Dense) to copy.
    pub fn entries(self) -> Result<impl Fn(usize, usize) -> f64 + 'a> {
        if !self.may_copy {
            let reason = "it copies the data without declaring dense access".into();
            return Err(Error::Backend { backend: self.backend, reason });
        }
        match self.pass()? {
            Pass::Held(matrix) => Ok(move |row, column| matrix.get(row, column)),
            _ => Err(self.refusal("it needs all the rows in memory")),
        }
    }

    /// Records passes that a backend made over the [`rows`](Self::rows) by itself.
    pub fn count_passes(self, passes: usize) {
        self.shared.count_passes(passes);
    }

    /// Records steps of an iterative method.
    pub fn count_iterations(self, iterations: usize) {
        self.shared.count_iterations(iterations);
    }
}

/// What the library's own stages need to know of the data.
impl<'a> Data<'a> {
    pub(crate) fn passes(self) -> usize {
        self.shared.passes()
    }

    pub(crate) fn products(self) -> usize {
        self.shared.products()
    }

    /// Records products of A or Aᵀ with a vector, unless they are over a sample.
    fn count_products(self, products: usize) {
        if self.every == 1 {
            self.shared.count_products(products);
        }
    }

    /// Records one more reading of the user's rows, even if A is only their summary.
    pub(crate) fn count_reading(self) {
        self.shared.count_readings(1);
    }

    /// Keeps the pairs of AAᵀ that a method has found, if A's rows are the samples themselves.
    pub(crate) fn record_row_axes(self, found: RowAxes) {
        let is_of_samples = self.is_in_memory() && !self.transposed && !self.has_weights();
        if let Ok(mut kept) = self.shared.row_axes.lock() {
            *kept = (is_of_samples && found.values.is_sorted_by(|a, b| a >= b)).then_some(found);
        }
    }

    pub(crate) fn take_row_axes(self) -> Option<RowAxes> {
        self.shared.row_axes.lock().ok()?.take()
    }

    pub(crate) fn iterations(self) -> Option<usize> {
        self.shared.iterations()
    }

    pub(crate) fn census(self) -> Census {
        self.shared.census
    }

    /// The weight of the rows whose rounding can add to the scatter. A row that outweighs all the others
    /// carries the mean with it, so its own rounding adds nothing.
    pub(crate) fn rounded_mass(self) -> f64 {
        let census = self.census();
        if self.is_centered() && census.is_uneven() {
            census.divisor(1)
        } else {
            census.count as f64
        }
    }

    /// The precision of the entries as they were given.
    pub(crate) fn entry_precision(self) -> Precision {
        self.shared.precision
    }

    /// The share of the entries that are stored, if the data is sparse.
    pub(crate) fn density(self) -> Option<f64> {
        match &self.shared.supply {
            Supply::Memory { samples, .. } => samples.rows.density(),
            Supply::Stream { blocks, .. } => blocks.density,
            _ => None,
        }
    }

    /// The time that it takes to read a cell, if the data is a stream.
    pub(crate) fn stream_seconds_a_cell(self) -> Option<f64> {
        match self.shared.supply {
            Supply::Stream { stream, .. } => Some(stream.seconds_a_cell()),
            _ => None,
        }
    }

    /// Whether the passes over its [tall](Self::tall) form read two-bit codes as they are.
    pub(crate) fn holds_codes(self) -> bool {
        let Ok(Samples { rows, .. }) = self.samples() else { return false };
        rows.shape().0 < rows.shape().1 && rows.transposed().coded_row(0).is_some()
    }

    pub(crate) fn is_in_memory(self) -> bool {
        matches!(self.shared.supply, Supply::Memory { .. })
    }

    pub(crate) fn is_operator(self) -> bool {
        matches!(self.shared.supply, Supply::Operator { .. })
    }

    /// Whether its whole spectrum is within reach: all of A is held, or one quick pass gives the smaller
    /// of AᵀA and AAᵀ.
    pub(crate) fn has_whole_spectrum(self) -> bool {
        match &self.shared.supply {
            Supply::Memory { .. } => true,
            Supply::Factor { is_cut, .. } => !is_cut,
            Supply::Stream { stream, rows, blocks, .. } => {
                blocks.density.is_some() && stream.columns() <= *rows
            }
            Supply::Operator { .. } => false,
        }
    }

    pub(crate) fn moments(self) -> Result<&'a Moments> {
        match &self.shared.supply {
            Supply::Memory { samples, roots, moments } => {
                if let Some(known) = moments.get() {
                    return Ok(known);
                }
                let count_pass = || self.count_passes(1);
                let found =
                    Moments::of(self.weighted_rows(samples.rows, roots.as_deref(), &count_pass))?;
                Ok(moments.get_or_init(|| found))
            }
            Supply::Stream { stream, rows, moments, .. } => {
                if let Some(known) = moments.get() {
                    return Ok(known);
                }
                let found = self.first_reading(*stream, *rows).moments()?;
                Ok(moments.get_or_init(|| found))
            }
            Supply::Factor { moments, .. } | Supply::Operator { moments, .. } => Ok(moments),
        }
    }

    /// The shift and scale of each column, as a model keeps them.
    pub(crate) fn scaling(self) -> Result<Scaling> {
        let moments = self.moments()?;
        let deviation = if moments.is_measured() { moments.deviation.clone() } else { Vec::new() };
        Ok(Scaling { preprocessing: self.preprocessing(), mean: moments.mean.clone(), deviation })
    }

    /// The part of the [`total`](Self::total) that a sketch has left out of A.
    pub(crate) fn dropped(self) -> Result<f64> {
        if let Supply::Factor { is_cut: true, .. } = self.shared.supply
            && let Pass::Held(matrix) = self.pass()?
        {
            let held: f64 = matrix.column_sums().squares.iter().sum();
            return Ok((self.total()? - held).max(0.0));
        }
        Ok(0.0)
    }

    /// The error in any singular value of A that centring may cause. Only an operator has one, since
    /// its means are subtracted after each product and not before.
    pub(crate) fn centring_error(self) -> f64 {
        let Supply::Operator { operator, moments } = &self.shared.supply else { return 0.0 };
        let means =
            OperatorPass { operator: *operator, transform: &moments.transform }.scaled_means();
        let size = means.norm_l2() * (self.sample_count() as f64).sqrt();
        Tolerance::STABLE * self.precision.epsilon() * size
    }

    /// ‖A − A·V·Vᵀ‖² for the orthonormal columns V of `axes`, with nothing cancelled. An operator cannot give it.
    pub(crate) fn squares_outside(self, axes: MatRef<'_, f64>) -> Result<Option<f64>> {
        match self.pass()? {
            Pass::Held(matrix) => Ok(Some(matrix.squares_outside(axes))),
            Pass::Stream(stream) => stream.squares_outside(axes).map(Some),
            Pass::Operator(_) => Ok(None),
        }
    }

    /// Finds the moments in a `pass` that forms the products of the columns, unless they are known
    /// already or A is transposed.
    fn first_pass<T>(
        self,
        pass: impl Fn(Shifted<'_>) -> (T, ColumnSums),
    ) -> Result<Option<(T, Correction)>> {
        let Supply::Memory { samples, roots, moments } = &self.shared.supply else {
            return Ok(None);
        };
        if moments.get().is_some() || self.transposed {
            return Ok(None);
        }
        let count_pass = || self.count_passes(1);
        let rows = self.weighted_rows(samples.rows, roots.as_deref(), &count_pass);
        let (found, products, correction) = Moments::with_products(rows, pass)?;
        moments.get_or_init(|| found);
        Ok(Some((products, correction)))
    }

    /// Starts a pass, and counts it unless it is over a sample.
    fn pass(self) -> Result<Pass<'a>> {
        let transform = &self.moments()?.transform;
        self.count_passes(usize::from(self.every == 1));
        let held = |source: Source<'a>, roots: Option<&'a [f64]>| {
            let matrix = Shifted::new(source, transform, self.precision);
            let matrix = matrix.weighted(roots).sampled(self.every);
            Pass::Held(if self.transposed { matrix.transposed() } else { matrix })
        };
        Ok(match &self.shared.supply {
            Supply::Memory { samples, roots, .. } => held(samples.rows, roots.as_deref()),
            Supply::Factor { factor, .. } => held(factor.source(), None),
            &Supply::Stream { stream, rows, blocks, .. } => {
                Pass::Stream(StreamPass { stream, rows, blocks, census: self.census(), transform })
            }
            &Supply::Operator { operator, .. } => {
                Pass::Operator(OperatorPass { operator, transform })
            }
        })
    }

    /// Starts the first pass over a `stream` of so many `rows`, and counts it.
    fn first_reading(self, stream: &dyn Stream, rows: usize) -> FirstReading<'_> {
        self.count_passes(1);
        FirstReading { stream, rows, preprocessing: self.preprocessing() }
    }

    /// A·`vectors`, by this `pass`.
    fn product(self, pass: Pass<'_>, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        match pass {
            Pass::Held(matrix) => Ok(matrix.times(vectors)),
            Pass::Stream(stream) if self.transposed => stream.transposed_times(vectors),
            Pass::Stream(stream) => stream.times(vectors),
            Pass::Operator(operator) if self.transposed => operator.transposed_times(vectors),
            Pass::Operator(operator) => operator.times(vectors),
        }
    }

    fn identity(self) -> Mat<f64> {
        let columns = self.shape().1;
        Mat::identity(columns, columns)
    }

    fn weighted_rows<'r>(
        self,
        source: Source<'r>,
        roots: Option<&'r [f64]>,
        count_pass: &'r dyn Fn(),
    ) -> WeightedRows<'r> {
        WeightedRows {
            source,
            roots,
            census: self.census(),
            preprocessing: self.preprocessing(),
            precision: self.precision,
            count_pass,
        }
    }

    fn refusal(self, reason: &str) -> Error {
        Error::unsuited(self.backend, reason, [Remedy::Use(Alternative::Auto)])
    }
}
