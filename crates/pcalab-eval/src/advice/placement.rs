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
pub(super) fn is_summarized(job: &Job) -> bool {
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
    /// As with a file, dense data is held only if it takes under half of the memory.
    pub(super) fn of(job: &Job) -> Self {
        if data_bytes(job) <= job.memory / if job.density < 1.0 { 1.0 } else { 2.0 } {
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

    /// What to do, if the `winner` makes so many passes.
    pub(super) fn note(self, job: &Job, winner: Option<f64>) -> Option<String> {
        let how = match (self, winner) {
            (Self::Memory, _) => return None,
            (_, None) => {
                "It is too wide to be streamed exactly in that memory; `incremental`, or `IncrementalPCA` on batches, gives an approximate answer if it fits"
            }
            (Self::Dask, _) => {
                "Go to Dask: on one machine a single pass would take over an hour, and `pcalab.dask.PCA` shares it among workers with the same answer"
            }
            _ if job.density < 1.0 => {
                "Stream it in batches through `IncrementalPCA`, which sums it up exactly and picks the backend itself"
            }
            _ if is_summarized(job) => {
                "Stream it: `pcalab fit` reads it once, a block at a time, and the answer is exact"
            }
            _ => {
                "Stream it: `pcalab fit` reads the file again for each pass. It is too wide to be summed up in one, so Dask cannot help"
            }
        };
        let reading = winner.map(|passes| {
            format!(
                " Reading it adds {} to the time, at 1 GB/s.",
                text::seconds(passes * data_bytes(job) / DISK)
            )
        });
        let [size, memory] = [data_bytes(job), job.memory].map(|bytes| text::bytes(bytes as u64));
        Some(format!(
            "The data takes {size}, too much to hold in {memory}. {how}.{}",
            reading.unwrap_or_default()
        ))
    }
}
