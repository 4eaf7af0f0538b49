//! Peak heap use, counted at the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static ON_FAILURE: OnceLock<fn() -> !> = OnceLock::new();

/// The system allocator, with a count of live bytes. Comparisons report memory only in a program
/// that installs it, and they count all of its threads.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: pcalab_eval::CountingAllocator = pcalab_eval::CountingAllocator;
/// ```
#[derive(Clone, Copy, Debug)]
pub struct CountingAllocator;

impl CountingAllocator {
    /// Has `exit` end the program when the system refuses memory, where Rust would abort it. It must
    /// neither allocate nor unwind.
    pub fn on_failure(exit: fn() -> !) {
        ON_FAILURE.get_or_init(|| exit);
    }
}

fn counted(pointer: *mut u8, freed: usize, taken: usize) -> *mut u8 {
    if !pointer.is_null() {
        let change = taken.wrapping_sub(freed);
        PEAK.fetch_max(LIVE.fetch_add(change, Relaxed).wrapping_add(change), Relaxed);
    } else if let Some(exit) = ON_FAILURE.get() {
        exit();
    }
    pointer
}

// SAFETY: each method passes its arguments to `System` unchanged and returns its result.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller meets the same contract.
        counted(unsafe { System.alloc(layout) }, 0, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller meets the same contract.
        counted(unsafe { System.alloc_zeroed(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller meets the same contract, and `pointer` came from `System`.
        counted(unsafe { System.realloc(pointer, layout, size) }, layout.size(), size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller meets the same contract, and `pointer` came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The result of `work`, and the most heap that it held at once, if the allocator is installed.
pub(crate) fn with_peak<T>(work: impl FnOnce() -> T) -> (T, Option<u64>) {
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let result = work();
    let peak = PEAK.load(Relaxed);
    if peak == 0 {
        // Nothing was ever counted, so another allocator is in use.
        return (result, None);
    }
    (result, Some(peak.saturating_sub(before) as u64))
}
