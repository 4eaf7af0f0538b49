//! Results go to standard output; progress, notes and errors go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pcalab::MatRef;
use serde::{Serialize, Serializer};

pub use crate::guard::check_outputs;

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
    pub fn notes(&self, notes: impl IntoIterator<Item = impl Display>) {
        notes.into_iter().filter(|_| !self.quiet).for_each(|note| tell("note", &note));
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
        bar.enable_steady_tick(Duration::from_millis(200));
        bar
    }
}

/// The exit status for success.
pub const DONE: u8 = 0;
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

/// A matrix, as a list of its rows. It is written as it is read, with no copy.
pub struct JsonRows<'a>(pub MatRef<'a, f64>);

impl Serialize for JsonRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.row_iter().map(|row| Vec::from_iter(row.iter().copied())))
    }
}
