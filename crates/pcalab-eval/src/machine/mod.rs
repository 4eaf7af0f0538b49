//! The machine that the measurements are taken on: its processor, the memory that this process may
//! take, and the memory that it does take.

mod allocator;
mod allowance;

use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

pub use self::allocator::CountingAllocator;
pub(crate) use self::allocator::with_peak;
pub use self::allowance::{
    affordable_threads, allowed_memory, available_memory, spare_address_space,
};

/// The machine and the program.
#[derive(Clone, Debug, Serialize)]
pub struct Machine {
    /// The processor's name.
    pub cpu: String,
    /// The threads in use.
    pub threads: usize,
    /// pcalab's version.
    pub version: &'static str,
}

impl Machine {
    /// This machine, with the current thread pool.
    pub fn current() -> Self {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let cpu = system.ok().and_then(|system| Some(system.cpus().first()?.brand().trim().into()));
        Self {
            cpu: cpu.unwrap_or_else(|| std::env::consts::ARCH.into()),
            threads: rayon::current_num_threads(),
            version: env!("CARGO_PKG_VERSION"),
        }
    }
}
