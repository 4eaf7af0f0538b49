//! What all the views of the data in one fit share.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use pcalab_linalg::ByteRange;

use super::moments::Moments;
use super::survey::WeightedRows;
use crate::rows::Census;
use crate::{Mat, Operator, Precision, Preprocessing, Result, Samples, Stored, Stream};

/// Where the entries of the data come from.
pub(crate) enum Supply<'a> {
    /// The rows themselves. Their moments are found by the first pass that is asked for.
    Memory { samples: Samples<'a>, roots: Option<Vec<f64>>, moments: OnceLock<Moments> },
    /// A short, centred matrix with the rows' scatter, or if it `is_cut` with the leading part of that.
    Factor { factor: Stored, is_cut: bool, moments: Moments },
    /// So many `rows`, with any whose weight is zero, read again in each pass. If their moments are not
    /// known yet, the first pass that is asked for finds them.
    Stream { stream: &'a dyn Stream, rows: usize, moments: OnceLock<Moments>, blocks: SparseBlocks },
    /// Products with the rows.
    Operator { operator: &'a dyn Operator, moments: Moments },
}

/// How the sparse blocks of a stream are taken, if it has any.
#[derive(Clone, Copy)]
pub(crate) struct SparseBlocks {
    /// The share of the cells that are stored, if they are known to be sparse.
    pub density: Option<f64>,
    /// The most entries that are joined before their AᵀA is formed.
    pub pile_entries: usize,
}

/// What is known of whether the entries are bytes.
#[derive(Default)]
pub(super) struct ByteEvidence {
    pub of_sample: OnceLock<Option<ByteRange>>,
    /// A pass has met an entry that the sample did not foretell.
    pub is_refuted: AtomicBool,
}

/// The leading eigenpairs of AAᵀ. The axes are the rows' scores, scaled to a length of 1 and with the model's signs.
#[derive(Clone, Debug)]
pub(crate) struct RowAxes {
    pub values: Vec<f64>,
    pub axes: Mat<f64>,
}

/// The data of one fit, with the counts of the work that was done on it.
pub(crate) struct SharedData<'a> {
    pub(super) supply: Supply<'a>,
    pub(super) census: Census,
    pub(super) preprocessing: Preprocessing,
    /// The precision of the entries as they were given.
    pub(super) precision: Precision,
    pub(super) bytes: ByteEvidence,
    /// Those that the latest method found on its way to the axes of wide data.
    pub(super) row_axes: Mutex<Option<RowAxes>>,
    passes: AtomicUsize,
    products: AtomicUsize,
    iterations: AtomicUsize,
    has_iterated: AtomicBool,
}

impl<'a> SharedData<'a> {
    /// Data that has been read in so many `passes` already.
    pub fn new(
        supply: Supply<'a>,
        census: Census,
        preprocessing: Preprocessing,
        precision: Precision,
        passes: usize,
    ) -> Self {
        Self {
            supply,
            census,
            preprocessing,
            precision,
            bytes: ByteEvidence::default(),
            row_axes: Mutex::default(),
            passes: passes.into(),
            products: 0.into(),
            iterations: 0.into(),
            has_iterated: false.into(),
        }
    }

    /// Rows in memory. Only their weights are read yet.
    pub fn of_samples(samples: Samples<'a>, preprocessing: Preprocessing) -> Result<Self> {
        let census = Census::of(samples)?;
        let roots = census.roots(samples);
        let supply = Supply::Memory { samples, roots, moments: OnceLock::new() };
        Ok(Self::new(supply, census, preprocessing, samples.rows.precision(), 0))
    }

    /// Rows in memory whose columns have been measured already, in one pass.
    pub fn of_measured(
        samples: Samples<'a>,
        moments: Moments,
        preprocessing: Preprocessing,
    ) -> Result<Self> {
        let census = Census::of(samples)?;
        let supply =
            Supply::Memory { samples, roots: census.roots(samples), moments: moments.into() };
        Ok(Self::new(supply, census, preprocessing, samples.rows.precision(), 1))
    }

    /// Some of the data's rows, at least one of them with a weight. No variance is too small in these,
    /// since the other rows may raise it.
    pub fn of_block(samples: Samples<'a>, preprocessing: Preprocessing) -> Result<Self> {
        let census = Census::of(samples)?;
        let roots = census.roots(samples);
        let rows = WeightedRows {
            source: samples.rows,
            roots: roots.as_deref(),
            census,
            preprocessing,
            precision: Precision::F64,
            count_pass: &|| (),
        };
        let moments = Moments::of_block(rows)?.into();
        let supply = Supply::Memory { samples, roots, moments };
        Ok(Self::new(supply, census, preprocessing, samples.rows.precision(), 1))
    }

    pub fn passes(&self) -> usize {
        self.passes.load(Ordering::Relaxed)
    }

    pub fn iterations(&self) -> Option<usize> {
        let has_iterated = self.has_iterated.load(Ordering::Relaxed);
        has_iterated.then(|| self.iterations.load(Ordering::Relaxed))
    }

    pub(super) fn products(&self) -> usize {
        self.products.load(Ordering::Relaxed)
    }

    pub(super) fn count_passes(&self, passes: usize) {
        // A pass over a summary does not read the rows again.
        if !matches!(self.supply, Supply::Factor { .. }) {
            self.count_readings(passes);
        }
    }

    pub(super) fn count_readings(&self, passes: usize) {
        self.passes.fetch_add(passes, Ordering::Relaxed);
    }

    pub(super) fn count_products(&self, products: usize) {
        self.products.fetch_add(products, Ordering::Relaxed);
    }

    pub(super) fn count_iterations(&self, iterations: usize) {
        self.has_iterated.store(true, Ordering::Relaxed);
        self.iterations.fetch_add(iterations, Ordering::Relaxed);
    }
}
