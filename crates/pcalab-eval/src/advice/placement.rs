//! Whether to hold the data, stream it or spread it over machines.

use pcalab::{Access, Backend, Cost, Job, Rates, Sparse, Summary, text};
use pcalab_data::SPARSE_READING_BYTES;
use serde::Serialize;

/// One pass that takes longer than this is worth spreading over machines.
const LONG_SECONDS: f64 = 3600.0;

/// Where the data is during a fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Placement {
    /// All in memory.
    Memory,
    /// Read a block at a time.
    Stream,
    /// Spread over a Dask cluster.
    Dask,
}

fn cells(job: &Job) -> f64 {
    job.rows as f64 * job.columns as f64
}

/// The memory that the data takes when it is all held.
pub(super) fn data_bytes(job: &Job) -> f64 {
    if job.density < 1.0 {
        return Sparse::bytes(
            (job.rows, job.columns),
            job.density * cells(job),
            job.tolerance.precision,
        );
    }
    job.tolerance.precision.bytes() as f64 * cells(job)
}

/// The time to read the data once: as its file does, if that is known, and otherwise from a good disk.
fn reading_seconds(job: &Job) -> f64 {
    if job.rates.seconds_a_cell > 0.0 {
        job.rates.seconds_a_cell * cells(job)
    } else {
        data_bytes(job) / Rates::DISK
    }
}

/// The job with its reading left out.
pub(super) fn held(job: &Job) -> Job {
    Job { rates: Rates { seconds_a_cell: 0.0, ..job.rates }, ..*job }
}

/// Whether the rates of `job` were measured, and are not the built-in ones.
pub(super) fn is_calibrated(job: &Job) -> bool {
    held(job).rates != Rates::default()
}

/// The `work` on some rows, done in a single reading of them.
fn read_once(job: &Job, work: Cost) -> Cost {
    Cost { seconds: work.seconds + reading_seconds(job), passes: 1.0, ..work }
}

/// Whether one pass sums up a stream exactly. A sparse one is quicker without a summary.
fn is_summarized(job: &Job) -> bool {
    job.density >= 1.0
        && job.columns <= Summary::WIDEST
        && Summary::bytes(job.columns) <= job.memory
}

/// The pass that makes a summary, whose blocks are first scanned for their means.
fn summarizing(job: &Job) -> Cost {
    let blocks = job.streamed(0.0);
    let work = blocks.moments() + blocks.triangle();
    read_once(job, Cost { bytes: Summary::bytes(job.columns), ..work })
}

impl Placement {
    /// As with a file, data is held only if it takes under half of the memory.
    pub(super) fn of(job: &Job) -> Self {
        if data_bytes(job) <= job.memory / 2.0 {
            Self::Memory
        } else if is_summarized(job) && summarizing(job).seconds > LONG_SECONDS {
            Self::Dask
        } else {
            Self::Stream
        }
    }

    /// The cost of a fit on this machine, with any reading of a stream, and the least memory that it
    /// can do with beyond the data.
    pub(super) fn cost(self, backend: &dyn Backend, job: &Job) -> (Cost, f64) {
        let in_memory = held(job);
        if self == Self::Memory || !backend.abilities().streams {
            (backend.cost(&in_memory), backend.least_memory(&in_memory))
        } else if backend.describe().access == Access::OnePass {
            (read_once(job, backend.cost(&in_memory)), backend.least_memory(&in_memory))
        } else if is_summarized(job) {
            let small = Job { rows: 2 * job.columns, density: 1.0, ..job.streamed(0.0) };
            let summary = summarizing(job);
            (summary.then(Cost { passes: 0.0, ..backend.cost(&small) }), summary.bytes)
        } else {
            let streamed = job.streamed(reading_seconds(job) / cells(job));
            (backend.cost(&streamed), backend.least_memory(&streamed))
        }
    }

    /// What to know of the data's size, and what to do about it if some backend `serves`.
    pub(super) fn note(self, job: &Job, serves: bool) -> Option<String> {
        let size = text::bytes(data_bytes(job) as u64);
        let is_sparse = job.density < 1.0;
        if self == Self::Memory {
            if !is_sparse {
                return None;
            }
            let parts = job.density * cells(job) + job.rows as f64 + job.columns as f64;
            let reading = text::bytes((SPARSE_READING_BYTES * parts) as u64);
            return Some(format!(
                "The data takes {size}, and up to {reading} while it is read from a file."
            ));
        }
        let how = if !serves {
            "It is too wide to be streamed exactly in that memory; `incremental`, or `IncrementalPCA` on batches, gives an approximate answer if it fits"
        } else if self == Self::Dask {
            "Go to Dask: on one machine a single pass would take over an hour, and `pcalab.dask.PCA` shares it among workers with the same answer"
        } else if is_sparse {
            "Stream it: `pcalab fit` reads a file of compressed rows (CSR) a block at a time, and the answer is exact"
        } else if is_summarized(job) {
            "Stream it: `pcalab fit` reads it once, a block at a time, and the answer is exact"
        } else {
            "Stream it: `pcalab fit` reads the file again for each pass. It is too wide to be summed up in one, so Dask cannot help"
        };
        Some(format!(
            "The data takes {size}, too much to hold in {}. {how}. The times include {} of reading for each pass of a stream.",
            text::bytes(job.memory as u64),
            text::seconds(reading_seconds(job))
        ))
    }
}
