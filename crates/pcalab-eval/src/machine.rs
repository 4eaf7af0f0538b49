//! What the measurements were taken on.

use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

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
