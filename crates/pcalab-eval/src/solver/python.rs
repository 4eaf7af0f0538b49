//! A solver written in Python. One interpreter serves all its runs, since imports can take seconds.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};

use super::process::{Launch, Process};
use super::reply::ACCOUNT;
use super::scratch::Scratch;
use super::{Program, Usage};

/// The source of the Python module that calls a function or an estimator on a run's folder.
pub const PYTHON_HOST: &str = include_str!("host.py");

/// The seconds, beyond the time limit, in which the interpreter must start and load the data.
const STARTING_SECONDS: f64 = 30.0;
/// The file that the host makes as it calls the solver.
const STARTED: &str = "started";

pub(super) struct Python {
    launch: Launch,
    idle: Mutex<Option<Host>>,
}

/// A running interpreter, which reads the name of each run's folder from its input.
struct Host {
    process: Process,
    /// Libraries read their number of threads only once.
    threads: usize,
    _scratch: Scratch,
}

impl Python {
    pub fn new(launch: Launch) -> Self {
        Self { launch, idle: Mutex::new(None) }
    }

    fn start(&self, threads: usize) -> Result<Host, String> {
        let scratch = Scratch::new().map_err(|error| error.to_string())?;
        let script = scratch.path().join("pcalab_host.py");
        std::fs::write(&script, PYTHON_HOST).map_err(|error| error.to_string())?;
        let mut command = self.launch.command(threads);
        // Cached bytecode can outlive an edit that is made within the same second.
        command.arg("-B").arg(script).args(&self.launch.arguments).stdin(Stdio::piped());
        let log = scratch.path().join("output.log");
        let process = Process::start(command, &self.launch.name, &log)?;
        Ok(Host { process, threads, _scratch: scratch })
    }
}

impl Program for Python {
    fn run(&self, folder: &Path, threads: usize, time_limit: f64) -> Result<Usage, String> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut host = match idle.take() {
            Some(host) if host.threads == threads => host,
            _ => self.start(threads)?,
        };
        let process = &mut host.process;
        process.resume();
        let line = serde_json::to_string(folder).map_err(|error| error.to_string())?;
        // If the host has died, waiting for it tells why.
        writeln!(process.input(), "{line}").ok();

        let is_done = || folder.join(ACCOUNT).exists();
        let has_started = || is_done() || folder.join(STARTED).exists();
        let started = process.wait_until(&has_started, time_limit + STARTING_SECONDS);
        started.map_err(|reason| format!("while it was being loaded, {reason}"))?;
        process.wait_until(&is_done, time_limit)?;
        // Idle BLAS threads spin, which would slow whatever is timed next.
        process.pause();
        *idle = Some(host);
        Ok(Usage::default())
    }

    fn introduce(&self, folder: &Path) {
        self.run(folder, rayon::current_num_threads(), 0.0).ok();
    }

    fn stop(&self) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}
