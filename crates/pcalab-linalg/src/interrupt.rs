//! Stopping work that is under way.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    static WATCHED: OnceCell<Interrupt> = const { OnceCell::new() };
}

/// A signal to give up, for the threads that watch it.
///
/// Once it is raised, such a thread unwinds at its next block of rows or matrix product, with an
/// `Interrupt` as the payload and no message. A factorisation that has started runs to its end.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Has the current thread watch it for good, unless that already watches another. Call this in a
    /// thread pool's start handler.
    pub fn watch(&self) {
        WATCHED.with(|watched| watched.set(self.clone()).ok());
    }

    /// Stops the threads that watch it.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Unwinds if the current thread watches one that has been raised. A loop that waits should call it.
    pub fn check() {
        checkpoint();
    }
}

pub(crate) fn checkpoint() {
    WATCHED.with(|watched| {
        if let Some(raised) = watched.get().filter(|interrupt| interrupt.0.load(Relaxed)) {
            std::panic::resume_unwind(Box::new(raised.clone()));
        }
    });
}
