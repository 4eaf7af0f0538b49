//! Whether to hold the data, stream it or spread it over machines.

use pcalab::{Access, Backend, Cost, Family, Job, Precision, Summary};
use serde::Serialize;

use crate::text;

/// One pass that takes longer than this is worth spreading over machines.
const LONG_SECONDS: f64 = 3600.0;
/// The bytes a second that a good disk gives.
const DISK: f64 = 1e9;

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

fn data_bytes(job: &Job) -> f64 {
    let each =
        if job.density < 1.0 { 24.0 * job.density } else { job.tolerance.precision.bytes() as f64 };
    each * job.rows as f64 * job.columns as f64
}

/// Whether one pass can sum up a stream exactly.
fn is_summarized(job: &Job) -> bool {
    job.columns <= Summary::WIDEST && Summary::bytes(job.columns) <= job.memory
}

/// A stream is computed in `f64`, and cannot be transposed.
fn streamed(job: &Job) -> Job {
    Job { rows: job.long_side(), precision: Precision::F64, ..*job }
}

/// The pass that makes a summary, whose blocks are first scanned for their means.
fn summarizing(job: &Job) -> Cost {
    let seconds = (streamed(job).moments() + streamed(job).triangle()).seconds;
    Cost { seconds, passes: 1.0, bytes: Summary::bytes(job.columns), ..streamed(job).triangle() }
}

impl Placement {
    /// As with a file, the data is held only if it takes under half of the memory.
    pub(super) fn of(job: &Job) -> Self {
        if data_bytes(job) <= job.memory / 2.0 {
            Self::Memory
        } else if is_summarized(job)
            && summarizing(job).seconds + data_bytes(job) / DISK > LONG_SECONDS
        {
            Self::Dask
        } else {
            Self::Stream
        }
    }

    /// The cost of a fit on this machine, and the least memory that it can do with.
    pub(super) fn cost(self, backend: &dyn Backend, job: &Job) -> (Cost, f64) {
        let about = backend.describe();
        if self == Self::Memory
            || about.access != Access::Passes
            || about.family != Family::Classical
        {
            (backend.cost(job), backend.least_memory(job))
        } else if is_summarized(job) {
            let small = backend.cost(&Job { rows: 2 * job.columns, density: 1.0, ..streamed(job) });
            (summarizing(job).then(Cost { passes: 0.0, ..small }), summarizing(job).bytes)
        } else {
            (backend.cost(&streamed(job)), backend.least_memory(&streamed(job)))
        }
    }

    pub(super) fn note(self, job: &Job) -> Option<String> {
        let size = text::bytes(data_bytes(job) as u64);
        let reading = text::seconds(data_bytes(job) / DISK);
        let how = match self {
            Self::Memory => return None,
            Self::Dask => {
                "Go to Dask: on one machine a single pass would take over an hour, and `pcalab.dask.PCA` shares it among workers with the same answer"
            }
            Self::Stream if job.density < 1.0 => {
                "Stream it in batches through `IncrementalPCA`, since a sparse file is read whole"
            }
            Self::Stream if is_summarized(job) => {
                "Stream it: `pcalab fit` reads it once, a block at a time, and the answer is exact"
            }
            Self::Stream => {
                "Stream it: `pcalab fit` reads the file again for each pass, since it is too wide to sum up in one, or for Dask"
            }
        };
        Some(format!(
            "The data takes {size}, over half of the {} of memory. {how}. The times leave out reading it, which is {reading} a pass at 1 GB/s.",
            text::bytes(job.memory as u64)
        ))
    }
}
