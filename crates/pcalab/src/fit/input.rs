//! The kinds of input, and how each is made ready for passes.

use std::sync::OnceLock;

use crate::data::{
    FirstReading, Moments, SharedData, SparseBlocks, Supply, check_transpose, estimate_columns,
    measure_columns,
};
use crate::options::DEFAULT_COMPONENTS;
use crate::rows::Census;
use crate::{
    Alternative, Backend, Components, Error, Job, Operator, Parameter, Pca, Precision, Remedy,
    Result, Samples, Source, Sparse, Stream, Summary,
};

/// The most products that are spent on the variances of an operator's columns, when nothing needs them.
const CHEAP_TO_MEASURE: usize = 1000;
/// Up to so many columns, a summary of sparse blocks is quicker than reading them twice.
const NARROW: usize = 100;
/// Sparse blocks are joined until they have so many entries for each cell of AᵀA, within the bounds
/// that follow, or until they take half of the memory that the matrix leaves.
const PILED_ENTRIES_A_CELL: f64 = 8.0;
const LEAST_PILED_ENTRIES: f64 = 1e6;
const MOST_PILED_ENTRIES: f64 = 6e7;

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
/// So is a sparse one that can be, since a summary would visit all its zeros.
fn share_stream<'a>(
    stream: &'a dyn Stream,
    options: &Pca,
    backend: &dyn Backend,
) -> Result<SharedData<'a>> {
    let name = backend.describe().name;
    let columns = stream.columns();
    if let Some(sketch) = options.sketch_for(backend, columns)? {
        return share_summary(&Reading::of(stream, |_| sketch.clone())?.summary, options, backend);
    }
    if let Some(shared) = share_unread(stream, options, backend)? {
        return Ok(shared);
    }
    let summary_fits = Summary::bytes(columns) <= options.memory_limit();
    if !summary_fits && !stream.can_repeat() {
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
    let start = |is_sparse: bool| {
        let widest = if is_sparse { NARROW } else { Summary::WIDEST };
        let is_summarized = summary_fits && (columns <= widest || !stream.can_repeat());
        // A sketch of rank zero keeps only the moments.
        if is_summarized { Summary::new(columns) } else { Summary::sketch(columns, 0, false) }
    };
    let Reading { summary: outline, rows, density } = Reading::of(stream, start)?;
    if !outline.is_sketch() {
        return share_summary(&outline, options, backend);
    }
    job_for(&outline, options, backend)?;
    let moments =
        Moments::from_statistics(&outline.columns, outline.census, options.preprocessing)?;
    let blocks = sparse_blocks(density, columns, options);
    let supply = Supply::Stream { stream, rows, moments: moments.into(), blocks };
    Ok(SharedData::new(supply, outline.census, options.preprocessing, outline.precision, 1))
}

/// What one reading of a stream found.
struct Reading {
    summary: Summary,
    /// With those whose weight is zero.
    rows: usize,
    /// The share of the cells that are stored, if every block was sparse.
    density: Option<f64>,
}

impl Reading {
    /// The blocks go into the summary that `start` gives, once it is told whether the first is sparse.
    fn of(stream: &dyn Stream, start: impl Fn(bool) -> Summary) -> Result<Self> {
        let mut summary = None;
        let mut rows = 0;
        let mut stored_rows = Some(0.0);
        stream.for_each_weighted(&mut |block| {
            let (count, density) = (block.rows.shape().0, block.rows.density());
            let summary = summary.get_or_insert_with(|| start(density.is_some()));
            summary.add_samples(block).map_err(|error| error.after_rows(rows))?;
            rows += count;
            stored_rows =
                stored_rows.zip(density).map(|(sum, density)| sum + density * count as f64);
            Ok(())
        })?;
        let density = stored_rows.map(|stored| stored / rows as f64);
        Ok(Self { summary: summary.unwrap_or_else(|| start(false)), rows, density })
    }
}

fn sparse_blocks(density: Option<f64>, columns: usize, options: &Pca) -> SparseBlocks {
    let spare = options.memory_limit() - FirstReading::bytes(columns);
    let affordable = spare / 2.0 / Sparse::bytes((0, 0), 1.0, Precision::F64);
    let wanted = PILED_ENTRIES_A_CELL * (columns as f64).powi(2);
    let wanted = wanted.clamp(LEAST_PILED_ENTRIES, MOST_PILED_ENTRIES);
    SparseBlocks { density, pile_entries: wanted.min(affordable) as usize }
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
    let blocks = sparse_blocks(stream.density(), columns, options);
    let supply = Supply::Stream { stream, rows, moments: OnceLock::new(), blocks };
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
