//! The data as a backend sees it.

mod entries;
mod moments;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use entries::{check_finite, check_gaps, first_not_finite};
pub(crate) use moments::Moments;
use pcalab_linalg::Shifted;
use serde::{Deserialize, Serialize};

use crate::{Access, Description, Error, Mat, MatRef, Precision, Result, Source};

/// What is done to the columns before they are decomposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preprocessing {
    /// Subtract each column's mean.
    pub center: bool,
    /// Divide each column by its standard deviation, or without centring its root mean square.
    pub standardize: bool,
    /// Variances divide by n − `ddof`.
    pub ddof: usize,
}

impl Default for Preprocessing {
    fn default() -> Self {
        Self { center: true, standardize: false, ddof: 1 }
    }
}

/// What all views of the data in one fit share.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    moments: OnceLock<Moments>,
    passes: AtomicUsize,
    iterations: AtomicUsize,
}

/// The n × d matrix A: the user's data, centred, and scaled so that the largest standard deviation
/// of a column is about 1.
///
/// A is not stored. Each method is one pass over the data, and the first is preceded by a pass that
/// finds the means and checks every entry, except that [`gram`](Self::gram) does both at once.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    source: Source<'a>,
    preprocessing: Preprocessing,
    precision: Precision,
    transposed: bool,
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
            preprocessing,
            precision: source.precision(),
            transposed: false,
            no_copy: None,
            ledger,
        }
    }

    pub(crate) fn with_access(self, backend: Description) -> Self {
        Self { no_copy: (backend.access != Access::Dense).then_some(backend.name), ..self }
    }

    /// Rows and columns.
    pub fn shape(self) -> (usize, usize) {
        let (rows, columns) = self.source.shape();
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
        let (rows, columns) = self.source.shape();
        (rows - usize::from(self.preprocessing.center)).clamp(1, columns)
    }

    /// The precision in which products are formed. Long sums are always kept in `f64`.
    pub fn precision(self) -> Precision {
        self.precision
    }

    /// The same matrix, with products formed in `f64`.
    pub fn in_f64(self) -> Self {
        Self { precision: Precision::F64, ..self }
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
    pub fn gram(self) -> Result<Mat<f64>> {
        if self.transposed || self.ledger.moments.get().is_some() {
            return Ok(self.pass()?.gram().0);
        }
        let (moments, gram) = Moments::with_gram(self)?;
        self.ledger.moments.get_or_init(|| moments);
        Ok(gram)
    }

    /// AᵀA·`vectors`, without forming AᵀA.
    pub fn gram_times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.pass()?.gram_times(vectors))
    }

    /// A·`vectors`.
    pub fn times(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.pass()?.times(vectors))
    }

    /// The square triangle R in A = QR, or with `vectors` in A·`vectors` = QR.
    pub fn triangle(self, vectors: Option<MatRef<'_, f64>>) -> Result<Mat<f64>> {
        Ok(self.pass()?.triangle(vectors))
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

    fn pass(self) -> Result<Shifted<'a>> {
        let matrix = Shifted::new(self.source, &self.moments()?.frame, self.precision);
        self.count_passes(1);
        Ok(if self.transposed { matrix.transposed() } else { matrix })
    }
}
