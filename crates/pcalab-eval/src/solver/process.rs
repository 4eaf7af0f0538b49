//! A solver's process, which is watched while it runs and ends with all its children.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::time::{Duration, Instant};

use pcalab::{Interrupt, text};

use super::reply::in_a_line;
use super::tree::ProcessTree;
use crate::machine::available_memory;

/// What one run may print.
const MOST_OUTPUT_BYTES: u64 = 50_000_000;
/// The end of the output that is searched for the cause of a failure.
const LAST_BYTES: u64 = 2000;
/// The lines of it that are quoted. R ends with one that tells nothing.
const LAST_LINES: usize = 3;
/// A process is looked at after each such share of its time so far, within the two bounds that follow.
const LOOKS: u32 = 50;
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// How numerical libraries are told their number of threads.
const THREAD_VARIABLES: [&str; 7] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "JULIA_NUM_THREADS",
    "RAYON_NUM_THREADS",
];

/// How a program is started.
pub(super) struct Launch {
    /// The program, as it was written.
    pub name: String,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The working folder.
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Launch {
    /// The command, as yet with no arguments.
    pub fn command(&self, threads: usize) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder);
        command.envs(THREAD_VARIABLES.map(|name| (name, threads.to_string())));
        command.envs(&self.variables);
        command
    }
}

pub(super) struct Process {
    child: Child,
    tree: ProcessTree,
    /// All that it prints. A file never blocks its writer, as a full pipe would.
    log: File,
    peak_bytes: Option<u64>,
    memory_limit: u64,
}

impl Process {
    /// Starts the program called `name`, with its output going to the file `log`.
    pub fn start(mut command: Command, name: &str, log: &Path) -> Result<Self, String> {
        let memory_limit = available_memory().unwrap_or(u64::MAX);
        let mut spawn = || {
            let log = File::options().read(true).append(true).create(true).open(log)?;
            command.stdout(log.try_clone()?).stderr(log.try_clone()?);
            let (child, tree) = ProcessTree::spawn(&mut command)?;
            Ok(Self { child, tree, log, peak_bytes: None, memory_limit })
        };
        spawn().map_err(|error: std::io::Error| format!("`{name}` could not be started: {error}"))
    }

    /// Its standard input, which must be a pipe.
    pub fn input(&mut self) -> &mut ChildStdin {
        self.child.stdin.as_mut().expect("it was started with a pipe")
    }

    /// The most memory that it and its children were seen to hold.
    pub fn peak_bytes(&self) -> Option<u64> {
        self.peak_bytes
    }

    /// Stops it from running, and forgets what it has printed.
    pub fn pause(&self) {
        self.tree.pause();
        self.log.set_len(0).ok();
    }

    pub fn resume(&self) {
        self.tree.resume();
    }

    /// Waits for it to end with no error.
    pub fn wait_for_success(&mut self, time_limit: f64) -> Result<(), String> {
        match self.watch(&|| false, time_limit)? {
            Some(status) if !status.success() => Err(self.cause_of_death(status)),
            _ => Ok(()),
        }
    }

    /// Waits until something `is_ready`. The process must not end first.
    pub fn wait_until(
        &mut self,
        is_ready: &dyn Fn() -> bool,
        time_limit: f64,
    ) -> Result<(), String> {
        match self.watch(is_ready, time_limit)? {
            Some(status) => Err(self.cause_of_death(status)),
            None => Ok(()),
        }
    }

    /// Waits until something `is_ready` or the process ends. It is an error if that passes a limit first.
    fn watch(
        &mut self,
        is_ready: &dyn Fn() -> bool,
        time_limit: f64,
    ) -> Result<Option<ExitStatus>, String> {
        let start = Instant::now();
        while !is_ready() {
            Interrupt::check();
            self.peak_bytes = self.peak_bytes.max(self.tree.peak_bytes());
            if let Some(status) = self.child.try_wait().map_err(|error| error.to_string())? {
                return Ok(Some(status));
            }
            if start.elapsed().as_secs_f64() > time_limit {
                return Err(format!(
                    "it was stopped at the time limit of {}",
                    text::seconds(time_limit)
                ));
            }
            if self.printed_bytes() > MOST_OUTPUT_BYTES {
                let most = text::bytes(MOST_OUTPUT_BYTES);
                return Err(format!("it was stopped after printing over {most}"));
            }
            if self.peak_bytes > Some(self.memory_limit) {
                let free = text::bytes(self.memory_limit);
                return Err(format!(
                    "it was stopped after taking the {free} of memory that was free"
                ));
            }
            std::thread::sleep((start.elapsed() / LOOKS).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
        Ok(None)
    }

    fn printed_bytes(&self) -> u64 {
        self.log.metadata().map_or(0, |about| about.len())
    }

    fn cause_of_death(&mut self, status: ExitStatus) -> String {
        let ending = match status.code() {
            Some(0) => "it ended with no answer".into(),
            Some(code) => format!("it exited with status {code}"),
            None => format!("it was killed by {}", status.to_string().replace(':', "")),
        };
        match self.last_words() {
            Ok(words) if !words.is_empty() => format!("{ending}: {words}"),
            _ => ending,
        }
    }

    fn last_words(&mut self) -> std::io::Result<String> {
        let mut bytes = Vec::new();
        let from = self.printed_bytes().saturating_sub(LAST_BYTES);
        self.log.seek(SeekFrom::Start(from))?;
        (&self.log).take(LAST_BYTES).read_to_end(&mut bytes)?;
        let output = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        Ok(in_a_line(&lines[lines.len().saturating_sub(LAST_LINES)..].join(" ")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree.kill();
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
