//! Fitting rows that are never all in memory.

use crate::data::{Ledger, Moments};
use crate::{
    Alternative, Backend, Components, Data, Error, Model, Parameter, Pca, Rates, Remedy, Result,
    Source, Summary,
};

/// Rows that come a block at a time.
pub trait Stream: Sync {
    /// d.
    fn columns(&self) -> usize;

    /// Whether [`for_each`](Self::for_each) can be called more than once.
    fn can_repeat(&self) -> bool;

    /// About how long it takes to read a cell, which decides how much arithmetic a pass is worth.
    /// By default, that of an `f64` from a good disk.
    fn seconds_a_cell(&self) -> f64 {
        size_of::<f64>() as f64 / Rates::DISK
    }

    /// Hands `visit` every block, in the same order each time.
    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()>;
}

impl Pca {
    /// Fits the rows behind `summary`, with a backend that needs no copy of them.
    pub fn fit_summary(&self, backend: &dyn Backend, summary: &Summary) -> Result<Model> {
        check_access(backend)?;
        let job =
            self.job_of(summary.shape(), summary.precision, 1.0, backend.describe().family)?;
        let rows = summary.rows(self.preprocessing.center, job.components);
        let ledger =
            Ledger::knowing(Moments::of_summary(summary, self.preprocessing)?.in_place(), 1);
        let data = Data::new(rows.source(), self.preprocessing, &ledger).standing_for(summary);
        let mut model = self.fit_data(backend, data, job)?;
        model.run.passes = 1;
        Ok(model)
    }

    /// Fits a `stream` in the memory allowed. That takes one pass where a [`Summary`] fits, or where the
    /// backend makes only one; and otherwise several, each of which reads the whole stream, and
    /// [`Auto`](crate::backends::Auto) counts that reading in its choice.
    pub fn fit_stream(&self, backend: &dyn Backend, stream: &dyn Stream) -> Result<Model> {
        check_access(backend)?;
        if self.impute.is_some() {
            let reason = "filling gaps takes all the rows in memory";
            return Err(Error::unsuited(
                backend.describe().name,
                reason,
                [Remedy::Raise(Parameter::Memory)],
            ));
        }
        let columns = stream.columns();
        let summarize = |mut summary: Summary| {
            let mut add = |rows: Source<'_>| {
                summary.add_source(rows).map_err(|error| error.after_rows(summary.count))
            };
            stream.for_each(&mut add).map(|()| summary)
        };
        if let Some(empty) = backend.summary(columns, self) {
            return self.fit_summary(backend, &summarize(empty?)?);
        }
        let fits = Summary::bytes(columns) <= self.memory_limit();
        if fits && (columns <= Summary::WIDEST || !stream.can_repeat()) {
            return self.fit_summary(backend, &summarize(Summary::new(columns))?);
        } else if !stream.can_repeat() {
            let reason = format!(
                "{columns} columns are too many for an exact answer from one pass in the memory allowed"
            );
            let remedies = [
                Remedy::Raise(Parameter::Memory),
                Remedy::Other("give a file that can be read again".into()),
                Remedy::Use(Alternative::Incremental),
            ];
            return Err(Error::unsuited(backend.describe().name, reason, remedies));
        }
        let summary = summarize(Summary::sketch(columns, 0, false))?;
        let job =
            self.job_of(summary.shape(), summary.precision, 1.0, backend.describe().family)?;
        let job = job.streamed(stream.seconds_a_cell());
        let ledger = Ledger::knowing(Moments::of_summary(&summary, self.preprocessing)?, 1);
        self.fit_data(backend, Data::streamed(stream, &summary, self.preprocessing, &ledger), job)
    }

    /// k, where a sketch must be sized before the rows are counted.
    pub(crate) fn count_for_sketch(&self, backend: &'static str) -> Result<usize> {
        match self.components {
            Components::Default => Ok(10),
            Components::Count(count) => Ok(count),
            _ => Err(Error::Unsuited {
                backend,
                reason: crate::Message::new(
                    "it must know k before it has seen the data",
                    [Remedy::Give(Parameter::Components)],
                ),
            }),
        }
    }
}

fn check_access(backend: &dyn Backend) -> Result<()> {
    let about = backend.describe();
    let reason = "it needs all the rows in memory";
    about.can_stream().then_some(()).ok_or(Error::unsuited(
        about.name,
        reason,
        [Remedy::Raise(Parameter::Memory), Remedy::Use(Alternative::Auto)],
    ))
}
