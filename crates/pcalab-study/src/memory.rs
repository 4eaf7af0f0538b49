//! The memory that is left for a fit once a file has been read.

use pcalab::{Error, Pca, Result};

/// `memory`, or less if the system's limits now leave less. Even a mapped file counts against a limit
/// on the address space.
pub fn still_allowed(memory: Option<u64>) -> Option<u64> {
    memory.into_iter().chain(pcalab_eval::allowed_memory()).min()
}

/// Runs `work` in the memory that so many bytes `held` leave it. A refusal counts those bytes too.
pub fn beside<T>(held: usize, mut pca: Pca, work: impl FnOnce(Pca) -> Result<T>) -> Result<T> {
    let whole_limit = pca.memory.map_or(f64::INFINITY, |bytes| bytes as f64);
    pca.memory = still_allowed(pca.memory.map(|bytes| bytes.saturating_sub(held as u64)));
    work(pca).map_err(|error| match error {
        Error::Memory { backend, needed, limit } => Error::Memory {
            backend,
            needed: needed + held as f64,
            limit: whole_limit.min(limit + held as f64),
        },
        other => other,
    })
}
