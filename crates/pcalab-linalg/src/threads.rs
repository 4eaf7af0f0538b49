//! How many threads a piece of work deserves.

/// The multiplications that repay the waking of one thread.
const WORK_A_THREAD: f64 = if cfg!(test) { 32.0 } else { (1 << 21) as f64 };

/// How many of the `available` threads are worth waking for so many `multiplications`.
pub fn threads_worth(multiplications: f64, available: impl FnOnce() -> usize) -> usize {
    match (multiplications / WORK_A_THREAD) as usize {
        0 | 1 => 1,
        worthwhile => worthwhile.min(available()),
    }
}

/// Runs `work` on one of the pool's threads, if it is to be shared among several `threads`. From outside
/// the pool, each piece that it shared would have to wake two threads in turn.
pub(crate) fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    if threads > 1 { rayon::scope(|_| work()) } else { work() }
}
