//! What a backend is asked for.

use crate::data::SharedData;
use crate::options::count_for_share;
use crate::{Components, Data, Family, Job, Pca, Rates, Result, Tolerance};

/// The pairs past the k-th that the [shrinkage](crate::Model::shrinkage) of the k-th needs.
pub(super) const SPARE_PAIRS: usize = 4;

/// What a backend is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The number of pairs, from 1 to min(n, d), or to n under a kernel. With a `share`, it is a first guess.
    pub count: usize,
    /// The share of the total variance that the pairs must exceed, if k was given that way.
    pub share: Option<f64>,
    /// The accuracy wanted.
    pub tolerance: Tolerance,
    /// The seed for any random numbers.
    pub seed: u64,
    /// The bytes that may be used beyond the data.
    pub memory: f64,
    /// The speed of the machine, for a backend that has a choice to make.
    pub rates: Rates,
    /// The options that the fields above came from, for a backend that fits other rows on the way.
    pub options: Pca,
}

impl Request {
    /// Checks the `options` against the data. It gives the matrix and the request for a backend of this `family`.
    pub(crate) fn pose<'a>(
        options: &Pca,
        shared: &'a SharedData<'a>,
        family: Family,
    ) -> Result<(Data<'a>, Self)> {
        let data = Data::new(shared);
        let shape = (data.sample_count(), data.shape().1);
        let density = Job::density_of(data.density());
        let mut job = options.job_of(shape, data.entry_precision(), density, family)?;
        data.census().check_spread(options.preprocessing.ddof)?;
        if let Some(seconds_a_cell) = data.stream_seconds_a_cell() {
            job = job.streamed(seconds_a_cell);
        }
        let request = Self {
            count: job.components,
            share: options.share(),
            tolerance: job.tolerance,
            seed: options.seed,
            memory: job.memory,
            rates: job.rates,
            options: *options,
        };
        Ok((if options.in_f64 { data.in_f64() } else { data }, request))
    }

    /// The same request for exactly `count` pairs, with no rules to run.
    pub fn with_count(&self, count: usize) -> Self {
        let options = Pca { components: Components::Count(count), scree: None, ..self.options };
        Self { count, share: None, options, ..*self }
    }

    /// The size of this request on `data`.
    pub fn job(&self, data: Data<'_>) -> Job {
        let (rows, columns) = data.shape();
        // A stream is never transposed, so a wide one costs as much as a square one.
        let rows = if data.stream_seconds_a_cell().is_some() { rows.max(columns) } else { rows };
        Job {
            density: Job::density_of(data.density()),
            holds_bytes: data.holds_bytes(),
            holds_codes: data.holds_codes(),
            tolerance: self.tolerance,
            memory: self.memory,
            rates: self.rates,
            ..Job::new((rows, columns), self.count, data.precision())
        }
    }

    /// How many of the leading eigenvalues `values` answer the request, or `None` if more are needed.
    pub fn needed(&self, values: &[f64], data: Data<'_>) -> Result<Option<usize>> {
        let total = if self.share.is_some() { data.total()? } else { 0.0 };
        Ok(self.needed_of(values, total, data.largest_rank()))
    }

    /// [`needed`](Self::needed) for a matrix whose eigenvalues add up to `total`.
    pub(crate) fn needed_of(
        &self,
        values: &[f64],
        total: f64,
        largest_rank: usize,
    ) -> Option<usize> {
        let Some(share) = self.share else {
            return (values.len() >= self.count).then_some(self.count);
        };
        count_for_share(values, total, largest_rank, share, self.tolerance.precision)
    }

    /// The pairs to compute when all of them come at little more than the price of a few.
    pub fn count_for_direct_method(&self, data: Data<'_>) -> usize {
        if self.share.is_some() { data.largest_rank() } else { self.count }
    }

    /// Those, and for wide data a few more, by which the shrinkage of the last components is judged.
    pub(crate) fn count_with_spares(&self, data: Data<'_>) -> usize {
        let count = self.count_for_direct_method(data);
        let spares = if data.is_better_transposed() { SPARE_PAIRS } else { 0 };
        (count + spares).min(data.largest_rank()).max(count)
    }
}
