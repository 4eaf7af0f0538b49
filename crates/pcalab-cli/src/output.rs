//! Results go to standard output; progress, notes and errors go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pcalab::Note;
use pcalab_data::{Dataset, ReadMessage, Table};
use serde::Serialize;

use crate::wording::Flags;

/// The time between two frames of a line of progress.
const FRAME: Duration = Duration::from_millis(200);
/// A log hears of no step before this.
const FIRST_LOGGED_SECOND: u64 = 5;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Printing {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Print no progress or notes
    #[arg(long, short)]
    quiet: bool,
}

impl Printing {
    /// Prints a note of the command's own, unless it is to be quiet.
    pub fn note(&self, note: impl Display) {
        if !self.quiet {
            tell("note", &note);
        }
    }

    /// Prints notes on a fit.
    pub fn fitting_notes(&self, notes: &[Note]) {
        for note in notes {
            self.note(note.worded(&Flags));
        }
    }

    /// Prints notes on a file.
    pub fn reading_notes(&self, notes: &[ReadMessage]) {
        for note in notes {
            self.note(note.worded(&Flags));
        }
    }

    /// Prints the notes on a file that were not yet known when it was opened.
    pub fn later_reading_notes(&self, data: &Dataset) {
        let mut notes = data.notes();
        notes.retain(|note| !data.table().notes.contains(note));
        self.reading_notes(&notes);
    }

    /// Prints a result as `json` if that was asked for, and otherwise as `text`.
    pub fn result(&self, json: &impl Serialize, text: &dyn Display) -> io::Result<()> {
        if self.json { print_json(json) } else { print(text) }
    }

    /// Prints the [result](Self::result) of a check, and gives the exit status for whether it `passed`.
    pub fn verdict(
        &self,
        passed: bool,
        json: &impl Serialize,
        text: &dyn Display,
    ) -> io::Result<u8> {
        // A closed pipe must not pass a check that failed.
        match self.result(json, text) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(if passed { DONE } else { FELL_SHORT }),
        }
    }

    /// A line that shows the current step and the time so far, and clears itself when dropped.
    pub fn progress(&self, step: &'static str) -> ProgressBar {
        if self.quiet {
            return ProgressBar::hidden();
        }
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new_spinner()
            .with_style(style)
            .with_message(step)
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(FRAME);
        bar
    }

    /// The progress of a long task, which is announced at once by its `heading`.
    pub fn steps(&self, heading: String) -> Steps<'_> {
        let bar = self.progress("starting");
        if bar.is_hidden() {
            self.note(&heading);
        }
        Steps { printing: self, bar, next_line: AtomicU64::new(FIRST_LOGGED_SECOND) }
    }
}

/// A live line in a terminal. A log cannot show one, and gets a line each time that the wait has doubled.
pub struct Steps<'a> {
    printing: &'a Printing,
    bar: ProgressBar,
    /// The second from which a step is worth a line in a log.
    next_line: AtomicU64,
}

impl Steps<'_> {
    pub fn begin(&self, step: String) {
        let second = self.bar.elapsed().as_secs();
        if self.bar.is_hidden() && second >= self.next_line.load(Relaxed) {
            self.next_line.store(2 * second, Relaxed);
            self.printing.note(format!("after {second} s, {step}"));
        }
        self.bar.set_message(step);
    }
}

/// The exit status for success.
pub const DONE: u8 = 0;
/// The exit status for bad input, or a failure.
pub const FAILED: u8 = 1;
/// The exit status for a result that fell short.
pub const FELL_SHORT: u8 = 3;

/// Writes a line to standard error. If that is closed, there is nobody left to tell.
pub fn tell(kind: &str, message: &dyn Display) {
    writeln!(io::stderr(), "{kind}: {message}").ok();
}

pub fn print(text: &dyn Display) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    write!(out, "{text}")?;
    out.flush()
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Notes on a file, in the command's terms.
pub fn worded(notes: &[ReadMessage]) -> Vec<String> {
    notes.iter().map(|note| note.worded(&Flags)).collect()
}

/// What a page calls the data. A page gets passed around, and the folders above a file are private.
pub fn public_name(file: Option<&Path>, table: &Table) -> String {
    match file.and_then(Path::file_name) {
        Some(name) if name != "-" => name.to_string_lossy().into(),
        _ => table.name.clone(),
    }
}
