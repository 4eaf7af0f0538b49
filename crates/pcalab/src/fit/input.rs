//! The kinds of input, and how each is made ready for passes.

use std::sync::OnceLock;

use crate::data::{
    FirstReading, Moments, SharedData, Supply, check_transpose, estimate_columns, measure_columns,
};
use crate::options::DEFAULT_COMPONENTS;
use crate::rows::Census;
use crate::{
    Alternative, Backend, Components, Error, Job, Operator, Parameter, Pca, Remedy, Result,
    Samples, Source, Stream, Summary,
};

/// The most products that are spent on the variances of an operator's columns, when nothing needs them.
const CHEAP_TO_MEASURE: usize = 1000;

/// The data of a fit. A backend's [`Abilities`](crate::Abilities) say which kinds it takes.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// Rows in memory, dense or sparse and of any element type, with or without weights.
    Memory(Samples<'a>),
    /// Rows that come a block at a time.
    Stream(&'a dyn Stream),
    /// All that classical PCA needs to know of some rows.
    Summary(&'a Summary),
    /// A matrix that is known only by its products.
    Operator(&'a dyn Operator),
}

impl<'a> From<Samples<'a>> for Input<'a> {
    fn from(samples: Samples<'a>) -> Self {
        Self::Memory(samples)
    }
}

impl<'a> From<Source<'a>> for Input<'a> {
    fn from(rows: Source<'a>) -> Self {
        Self::Memory(rows.into())
    }
}

impl<'a> Input<'a> {
    /// Refuses what the `options` and the `backend` rule out, as far as that can be told without reading.
    pub(super) fn check(self, options: &Pca, backend: &dyn Backend) -> Result<()> {
        let about = backend.describe();
        let abilities = backend.abilities();
        let use_auto = Remedy::Use(Alternative::Auto);
        match self {
            Self::Memory(samples) => {
                let census = Census::of(samples)?;
                if samples.weights.is_some() && census.count == 0 && samples.rows.shape().0 > 0 {
                    return Err(Error::invalid("every weight", "zero", "above 0 for some rows"));
                }
                let shape = (census.count, samples.rows.shape().1);
                let density = Job::density_of(samples.rows.density());
                options.job_of(shape, samples.rows.precision(), density, about.family)?;
                if !abilities.weights && census.roots(samples).is_some() {
                    return Err(Error::unsuited(
                        about.name,
                        "it cannot weight the rows",
                        [use_auto],
                    ));
                }
            }
            Self::Stream(_) | Self::Summary(_) if !abilities.streams => {
                let remedies = [Remedy::Raise(Parameter::Memory), use_auto];
                return Err(Error::unsuited(
                    about.name,
                    "it needs all the rows in memory",
                    remedies,
                ));
            }
            Self::Operator(_) if !abilities.operators => {
                let reason =
                    "it needs the entries of the data, and an operator gives only products";
                return Err(Error::unsuited(about.name, reason, [use_auto]));
            }
            Self::Stream(stream) => options.check(stream.columns(), about.family)?,
            Self::Summary(summary) => {
                options.job_of(summary.shape(), summary.precision, 1.0, about.family)?;
            }
            Self::Operator(operator) => {
                options.job_of(operator.shape(), operator.precision(), 1.0, about.family)?;
            }
        }
        if !options.preprocessing.center && !abilities.uncentred {
            let remedy = Remedy::Use(Alternative::Auto);
            return Err(Error::unsuited(about.name, "it always centres the columns", [remedy]));
        }
        Ok(())
    }

    /// The input in a form that passes can be made over. A stream is read for that, and an operator probed.
    pub(super) fn share(self, options: &Pca, backend: &dyn Backend) -> Result<SharedData<'a>> {
        match self {
            Self::Memory(samples) => SharedData::of_samples(samples, options.preprocessing),
            Self::Stream(stream) => share_stream(stream, options, backend),
            Self::Summary(summary) => share_summary(summary, options, backend),
            Self::Operator(operator) => share_operator(operator, options),
        }
    }
}

impl Pca {
    /// The empty sketch that a `backend` of [one pass](Backend::sketch_rank) needs rows of so many `columns`
    /// to go into. Any other backend needs none.
    pub fn sketch_for(&self, backend: &dyn Backend, columns: usize) -> Result<Option<Summary>> {
        let count = match self.components {
            Components::Count(count) => count,
            _ => DEFAULT_COMPONENTS,
        };
        let Some(rank) = backend.sketch_rank(count) else { return Ok(None) };
        if !matches!(self.components, Components::Default | Components::Count(_)) {
            let reason = "it must know k before it has seen the data";
            let remedy = Remedy::Give(Parameter::Components);
            return Err(Error::unsuited(backend.describe().name, reason, [remedy]));
        }
        Ok(Some(Summary::sketch(columns, rank, self.preprocessing.standardize)))
    }
}

/// The job for the rows behind a `summary`, if the `backend` can take them under these `options`.
fn job_for(summary: &Summary, options: &Pca, backend: &dyn Backend) -> Result<Job> {
    let about = backend.describe();
    if summary.census.is_uneven() && !backend.abilities().weights {
        let remedy = Remedy::Use(Alternative::Auto);
        return Err(Error::unsuited(about.name, "it cannot weight the rows", [remedy]));
    }
    let job = options.job_of(summary.shape(), summary.precision, 1.0, about.family)?;
    summary.census.check_spread(options.preprocessing.ddof)?;
    Ok(job)
}

fn share_summary<'a>(
    summary: &Summary,
    options: &Pca,
    backend: &dyn Backend,
) -> Result<SharedData<'a>> {
    let job = job_for(summary, options, backend)?;
    let moments =
        Moments::from_statistics(&summary.columns, summary.census, options.preprocessing)?;
    Ok(summary.share(moments, options.preprocessing, job.components))
}

/// A stream is summarised in one pass if that fits in memory, and is otherwise read again for each pass.
fn share_stream<'a>(
    stream: &'a dyn Stream,
    options: &Pca,
    backend: &dyn Backend,
) -> Result<SharedData<'a>> {
    let name = backend.describe().name;
    let columns = stream.columns();
    if let Some(mut sketch) = options.sketch_for(backend, columns)? {
        sketch.add_stream(stream)?;
        return share_summary(&sketch, options, backend);
    }
    if let Some(shared) = share_unread(stream, options, backend)? {
        return Ok(shared);
    }
    let summary_fits = Summary::bytes(columns) <= options.memory_limit();
    if summary_fits && (columns <= Summary::WIDEST || !stream.can_repeat()) {
        let mut summary = Summary::new(columns);
        summary.add_stream(stream)?;
        return share_summary(&summary, options, backend);
    }
    if !stream.can_repeat() {
        let reason = format!(
            "{columns} columns are too many for an exact answer from one pass in the memory allowed"
        );
        let remedies = [
            Remedy::Raise(Parameter::Memory),
            Remedy::Other("give a file that can be read again".into()),
            Remedy::Use(Alternative::Incremental),
        ];
        return Err(Error::unsuited(name, reason, remedies));
    }
    // A sketch of rank zero keeps only the moments.
    let mut outline = Summary::sketch(columns, 0, false);
    let rows = outline.add_stream(stream)?;
    job_for(&outline, options, backend)?;
    let moments =
        Moments::from_statistics(&outline.columns, outline.census, options.preprocessing)?;
    let supply = Supply::Stream { stream, rows, moments: moments.into() };
    Ok(SharedData::new(supply, outline.census, options.preprocessing, outline.precision, 1))
}

/// A stream that can be fitted as rows in memory are, with no summary. A summary takes twice the arithmetic
/// of AᵀA, so this suits a backend that tries that matrix first, and may read the stream again.
fn share_unread<'a>(
    stream: &'a dyn Stream,
    options: &Pca,
    backend: &dyn Backend,
) -> Result<Option<SharedData<'a>>> {
    let Some((rows, precision)) = stream.known_rows() else { return Ok(None) };
    let columns = stream.columns();
    let is_suited = backend.abilities().delegates
        && stream.can_repeat()
        && !options.runs_rules()
        && columns <= rows.min(Summary::WIDEST)
        && FirstReading::bytes(columns) <= options.memory_limit();
    if !is_suited {
        return Ok(None);
    }
    options.job_of((rows, columns), precision, 1.0, backend.describe().family)?;
    let supply = Supply::Stream { stream, rows, moments: OnceLock::new() };
    Ok(Some(SharedData::new(supply, Census::even(rows), options.preprocessing, precision, 0)))
}

fn share_operator<'a>(operator: &'a dyn Operator, options: &Pca) -> Result<SharedData<'a>> {
    check_transpose(operator)?;
    let (rows, columns) = operator.shape();
    let census = Census::even(rows);
    let preprocessing = options.preprocessing;
    let needs_variances =
        preprocessing.standardize || options.share().is_some() || options.runs_rules();
    let moments = if needs_variances || rows.min(columns) <= CHEAP_TO_MEASURE {
        Moments::from_statistics(&measure_columns(operator)?, census, preprocessing)?
    } else {
        Moments::from_statistics(&estimate_columns(operator)?, census, preprocessing)?.estimated()
    };
    Ok(SharedData::new(
        Supply::Operator { operator, moments },
        census,
        preprocessing,
        operator.precision(),
        1,
    ))
}
