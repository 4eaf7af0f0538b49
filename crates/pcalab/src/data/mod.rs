//! The data as a backend sees it.

mod entries;
mod gram;
mod moments;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use entries::{check_finite, check_gaps, check_no_infinity, first_not_finite};
pub use gram::Gram;
pub(crate) use moments::Moments;
use pcalab_linalg::{Shifted, r_factor_of};
use serde::{Deserialize, Serialize};

use crate::{Access, Description, Error, Mat, MatRef, Precision, Result, Source, Stream, Summary};

/// What is done to the columns before they are decomposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// Subtract each column's mean.
    pub center: bool,
    /// Divide each column by its standard deviation, or without centring its root mean square.
    pub standardize: bool,
    /// Variances divide by n − `ddof`.
    pub ddof: usize,
    /// How many of the last columns are [indicators](crate::Pca::mixed) of categories.
    pub indicators: usize,
}

impl Preprocessing {
    /// What standardising divides a column by, given its `mean` and `deviation` over some `rows`. It
    /// has `later` columns after it.
    pub(crate) fn scale(self, later: usize, (mean, deviation): (f64, f64), rows: usize) -> f64 {
        match later < self.indicators && deviation > 0.0 {
            // With a share p of the rows, an indicator is left with the variance 1 − p.
            true => {
                (mean.abs() * rows as f64 / rows.saturating_sub(self.ddof).max(1) as f64).sqrt()
            }
            false => deviation,
        }
    }
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self { center: true, standardize: false, ddof: 1, indicators: 0 }
    }
}

/// What all views of the data in one fit share.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    moments: OnceLock<Moments>,
    passes: AtomicUsize,
    iterations: AtomicUsize,
}

impl Ledger {
    /// For data whose moments were found in some earlier `passes`.
    pub fn knowing(moments: Moments, passes: usize) -> Self {
        Self { moments: moments.into(), passes: passes.into(), iterations: 0.into() }
    }
}

/// The n × d matrix A: the user's data, centred, and scaled so that the largest standard deviation
/// of a column is about 1.
///
/// A is not stored. Each method is one pass over the data, and the first is preceded by a pass that
/// finds the means and checks every entry, except that [`gram`](Self::gram) does both at once.
///
/// For data that is not in memory, A may instead be any matrix with the same AᵀA.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    source: Source<'a>,
    /// Where the rows are, if `source` has none.
    stream: Option<&'a dyn Stream>,
    /// What is known of the rows, if they are not those of `source`.
    summary: Option<&'a Summary>,
    preprocessing: Preprocessing,
    precision: Precision,
    transposed: bool,
    /// Sums take in one block of dense rows in so many.
    every: usize,
    /// The backend at work, if it declared that it makes no copy.
    no_copy: Option<&'static str>,
    ledger: &'a Ledger,
}

impl<'a> Data<'a> {
    pub(crate) fn new(
        source: Source<'a>,
        preprocessing: Preprocessing,
        ledger: &'a Ledger,
    ) -> Self {
        Self {
            source,
            stream: None,
            summary: None,
            preprocessing,
            precision: source.precision(),
            transposed: false,
            every: 1,
            no_copy: None,
            ledger,
        }
    }

    pub(crate) fn streamed(
        stream: &'a dyn Stream,
        summary: &'a Summary,
        preprocessing: Preprocessing,
        ledger: &'a Ledger,
    ) -> Self {
        let no_rows = Source::F64(MatRef::from_row_major_slice(&[], 0, stream.columns()));
        Self {
            stream: Some(stream),
            ..Self::new(no_rows, preprocessing, ledger).standing_for(summary)
        }
    }

    /// The same matrix, in place of the rows behind `summary`.
    pub(crate) fn standing_for(self, summary: &'a Summary) -> Self {
        Self { summary: Some(summary), precision: summary.precision, ..self }
    }

    pub(crate) fn is_summarized(self) -> bool {
        self.summary.is_some()
    }

    /// Whether A is a stream or a sketch, so that only its leading components are within reach.
    pub(crate) fn is_partial(self) -> bool {
        self.stream.is_some() || self.summary.is_some_and(|summary| summary.is_cut)
    }

    /// n.
    pub(crate) fn samples(self) -> usize {
        self.summary.map_or(self.source.shape().0, |summary| summary.count)
    }

    /// The part of the [`total`](Self::total) that a sketch has left out of A.
    pub(crate) fn dropped(self) -> Result<f64> {
        if self.stream.is_some() || !self.summary.is_some_and(|summary| summary.is_cut) {
            return Ok(0.0);
        }
        Ok((self.total()? - self.in_f64().pass()?.column_sums().squares.iter().sum::<f64>())
            .max(0.0))
    }

    /// ‖A − A·V·Vᵀ‖² for the orthonormal columns V of `axes`, with nothing cancelled.
    pub(crate) fn squares_outside(self, axes: MatRef<'_, f64>) -> Result<f64> {
        self.fold(|matrix| matrix.squares_outside(axes), |a, b| a + b)
    }

    pub(crate) fn with_access(self, backend: Description) -> Self {
        Self { no_copy: (backend.access != Access::Dense).then_some(backend.name), ..self }
    }

    /// Rows and columns.
    pub fn shape(self) -> (usize, usize) {
        let (rows, columns) = self.source.shape();
        // A stream cannot be transposed, so it passes for tall, as if rows of zeros followed it.
        let rows = if self.stream.is_some() { self.samples().max(columns) } else { rows };
        if self.transposed { (columns, rows) } else { (rows, columns) }
    }

    /// The user's data as it was given, for a backend that works on rows and not on A.
    pub fn source(self) -> Source<'a> {
        self.source
    }

    /// What was asked to be done to its columns.
    pub fn preprocessing(self) -> Preprocessing {
        self.preprocessing
    }

    /// Whether the columns' means were subtracted.
    pub fn is_centered(self) -> bool {
        self.preprocessing.center
    }

    /// The most components that can have any variance, and at least 1.
    pub fn largest_rank(self) -> usize {
        (self.samples() - usize::from(self.preprocessing.center))
            .min(self.shape().0.min(self.shape().1))
            .max(1)
    }

    /// The precision in which products are formed. Long sums are always kept in `f64`.
    pub fn precision(self) -> Precision {
        self.precision
    }

    /// The same matrix, with products formed in `f64`.
    pub fn in_f64(self) -> Self {
        Self { precision: Precision::F64, ..self }
    }

    /// The same matrix, with only one block of rows in `every` in its sums.
    pub(crate) fn sampled(self, every: usize) -> Self {
        Self { every, ..self }
    }

    /// Aᵀ.
    pub fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// The sum of the squares of A's entries, which is the sum of all eigenvalues of AᵀA.
    pub fn total(self) -> Result<f64> {
        Ok(self.moments()?.total)
    }

    /// What A's entries are multiplied by to give those of the centred (and standardised) data.
    pub fn unit(self) -> Result<f64> {
        Ok(self.moments()?.unit)
    }

    /// AᵀA.
    pub fn gram(self) -> Result<Gram> {
        if self.stream.is_some() && !self.transposed {
            let mut lower = Mat::zeros(self.shape().1, self.shape().1);
            self.fold(|block| gram::add_lower(&mut lower, &block.to_matrix()), |(), ()| ())?;
            return Ok(Gram::of_lower(lower));
        }
        if self.transposed || self.ledger.moments.get().is_some() {
            let with_squares = |matrix: Shifted<'_>| {
                let (gram, sums) = matrix.gram();
                (gram, Mat::from_fn(sums.squares.len(), 1, |j, _| sums.squares[j]))
            };
            let (matrix, squares) = self.fold(with_squares, |a, b| (a.0 + b.0, a.1 + b.1))?;
            return Ok(Gram::new(matrix, squares.col_as_slice(0), self.precision));
        }
        let (moments, gram) = Moments::with_gram(self)?;
        self.ledger.moments.get_or_init(|| moments);
        Ok(gram)
    }

    /// AᵀA·`vectors`, without forming AᵀA.
    pub fn gram_times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        self.fold(|matrix| matrix.gram_times(vectors), |a, b| a + b)
    }

    /// A·`vectors`.
    pub fn times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.pass()?.times(vectors))
    }

    /// The square triangle R in A = QR, or with `vectors` in A·`vectors` = QR.
    pub fn triangle(self, vectors: Option<MatRef<'_, f64>>) -> Result<Mat<f64>> {
        self.fold(|matrix| matrix.r_factor(vectors), |a, b| r_factor_of(&[a, b]))
    }

    /// The entry of A at each row and column, for a backend with [`Access::Dense`] to copy.
    pub fn entries(self) -> Result<impl Fn(usize, usize) -> f64 + 'a> {
        if let Some(backend) = self.no_copy {
            return Err(Error::Backend {
                backend,
                reason: "it copies the data without declaring dense access".into(),
            });
        }
        let matrix = self.pass()?;
        Ok(move |row, column| matrix.get(row, column))
    }

    pub(crate) fn passes(self) -> usize {
        self.ledger.passes.load(Ordering::Relaxed)
    }

    pub(crate) fn iterations(self) -> Option<usize> {
        Some(self.ledger.iterations.load(Ordering::Relaxed)).filter(|&count| count > 0)
    }

    pub(crate) fn moments(self) -> Result<&'a Moments> {
        if let Some(moments) = self.ledger.moments.get() {
            return Ok(moments);
        }
        let moments = Moments::of(self)?;
        Ok(self.ledger.moments.get_or_init(|| moments))
    }

    /// Records passes that a backend made over the [`source`](Self::source) by itself.
    pub fn count_passes(self, passes: usize) {
        self.ledger.passes.fetch_add(passes, Ordering::Relaxed);
    }

    /// Records steps of an iterative method.
    pub fn count_iterations(self, iterations: usize) {
        self.ledger.iterations.fetch_add(iterations, Ordering::Relaxed);
    }

    /// One pass, which merges what `work` makes of each block.
    fn fold<T>(
        self,
        mut work: impl FnMut(Shifted<'_>) -> T,
        merge: impl Fn(T, T) -> T,
    ) -> Result<T> {
        let Some(stream) = self.stream.filter(|_| !self.transposed) else {
            return self.pass().map(work);
        };
        let (frame, mut merged, mut count) = (&self.moments()?.frame, None, 0);
        self.count_passes(1);
        stream.for_each(&mut |rows| {
            let part = work(Shifted::new(rows, frame, Precision::F64));
            count += rows.shape().0;
            merged = Some(match merged.take() {
                Some(earlier) => merge(earlier, part),
                None => part,
            });
            Ok(())
        })?;
        merged.filter(|_| count == self.samples()).ok_or_else(|| {
            Error::invalid(
                "the number of rows",
                count,
                format!("{} in every pass; do not change the data meanwhile", self.samples()),
            )
        })
    }

    fn pass(self) -> Result<Shifted<'a>> {
        if self.stream.is_some() {
            let reason = "only products with AᵀA can be formed from a stream".into();
            return Err(Error::Unsuited { backend: self.no_copy.unwrap_or("auto"), reason });
        }
        let matrix =
            Shifted::new(self.source, &self.moments()?.frame, self.precision).sampled(self.every);
        self.count_passes(usize::from(self.every == 1));
        Ok(if self.transposed { matrix.transposed() } else { matrix })
    }
}
