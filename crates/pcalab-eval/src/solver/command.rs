//! A solver that is any command. Each run is a new process.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use super::process::{Launch, Process};
use super::{Program, Usage};

pub(super) struct Command(pub Launch);

impl Program for Command {
    fn run(&self, folder: &Path, threads: usize, time_limit: f64) -> Result<Usage, String> {
        let mut command = self.0.command(threads);
        command.args(&self.0.arguments).arg(folder).stdin(Stdio::null());
        let start = Instant::now();
        let mut process = Process::start(command, &self.0.name, &folder.join("output.log"))?;
        process.wait_for_success(time_limit)?;
        Ok(Usage { seconds: start.elapsed().as_secs_f64(), peak_bytes: process.peak_bytes() })
    }
}
