//! Keeping a pool's threads awake between short pieces of work.
//!
//! An idle thread of rayon's falls asleep within microseconds, and takes tens of them to wake. A watcher
//! is a job that goes on looking for other jobs. It holds no work of its own, so no result depends on it.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A watcher ends so long after the last call for it, which bounds the time that it can waste.
const PATIENCE: Duration = Duration::from_micros(300);

thread_local! {
    static IS_WATCHING: Cell<bool> = const { Cell::new(false) };
}

/// The calls so far. Each watcher holds a reference to them, and so is counted.
#[derive(Default)]
pub struct Vigil(Arc<AtomicUsize>);

impl Vigil {
    /// Keeps so many `threads` of the caller's pool awake for a little longer, counting the caller.
    pub fn keep(&self, threads: usize) {
        let Some(caller) = rayon::current_thread_index() else { return };
        self.0.fetch_add(1, Relaxed);
        for _ in Arc::strong_count(&self.0)..threads {
            let calls = Arc::clone(&self.0);
            rayon::spawn(move || {
                if rayon::current_thread_index() != Some(caller) && !IS_WATCHING.replace(true) {
                    watch(&calls);
                    IS_WATCHING.set(false);
                }
            });
        }
    }
}

fn watch(calls: &AtomicUsize) {
    let (mut seen, mut since) = (calls.load(Relaxed), Instant::now());
    while since.elapsed() < PATIENCE {
        if rayon::yield_now() == Some(rayon::Yield::Idle) {
            // Where threads outnumber cores, the one with the work may be waiting for this core.
            std::thread::yield_now();
        }
        if calls.load(Relaxed) != seen {
            (seen, since) = (calls.load(Relaxed), Instant::now());
        }
    }
}
