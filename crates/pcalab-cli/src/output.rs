//! Results go to standard output; progress, notes and errors go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Result;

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

pub fn print_json(value: &serde_json::Value) -> io::Result<()> {
    print(&format_args!("{value}\n"))
}

/// Refuses, before any work is done, outputs that have nowhere to go or would replace an input or
/// each other.
pub fn check_outputs<'a>(
    inputs: &[&Path],
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken = Vec::new();
    for output in outputs {
        let name = output.file_name().filter(|name| *name != "-" && !output.is_dir());
        let name = name.ok_or_else(|| {
            format!("{} cannot be an output file; give it a file's name", output.display())
        })?;
        let directory =
            output.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        let place =
            directory.canonicalize().map_err(pcalab::Error::io("write", output))?.join(name);
        // Opening a named pipe to compare it would block.
        let is_input = |input: &&Path| {
            input.is_file()
                && place.is_file()
                && same_file::is_same_file(input, &place).unwrap_or(false)
        };
        if inputs.iter().any(is_input) || taken.contains(&place) {
            return Err(format!(
                "{} is also an input or another output; choose another name",
                output.display()
            )
            .into());
        }
        taken.push(place);
    }
    Ok(())
}
