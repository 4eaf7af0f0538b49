//! The `pcalab` command: arguments and printing.

#![forbid(unsafe_code)]

mod commands;
mod failure;
mod guard;
mod input_flags;
mod options;
mod output;
mod wording;

use std::ffi::OsString;
use std::process;

use clap::Parser;
use pcalab_eval::CountingAllocator;
use pcalab_study::Product;

use crate::commands::{
    advise, apply, backends, calibrate, choose, compare, evaluate, fit, gate, grade, merge, plot,
    regress, sweep,
};

/// Find out which way of computing PCA is right for your data, and use it.
#[derive(Parser)]
#[command(name = "pcalab", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 done, 1 bad input or failure, 2 bad usage, 3 not converged, wrong answer or gate failed."
)]
enum Command {
    /// Time and grade every backend on your data, and recommend one
    Compare(compare::Arguments),
    /// Judge axes or scores that another program saved
    Grade(grade::Arguments),
    /// Name the right backend for a file or a shape, without running them
    Advise(advise::Arguments),
    /// Compute principal components
    Fit(Box<fit::Arguments>),
    /// Set the rules for the number of components side by side
    Choose(choose::Arguments),
    /// Cross-validate a learner with and without PCA
    Evaluate(evaluate::Arguments),
    /// Project rows onto a saved model's components
    Transform(apply::ApplicationToRows),
    /// Rebuild rows from their own scores, which takes out the noise
    Denoise(apply::ApplicationToRows),
    /// Turn scores back into rows
    #[command(mut_arg("file", |file| file.value_name("SCORES")))]
    Reconstruct(apply::Application),
    /// Measure this machine, for `advise` and `auto`
    Calibrate(calibrate::Arguments),
    /// List the backends and their settings
    Backends(backends::Arguments),
    /// Measure a grid of data, backends and settings, and draw the results
    Sweep(sweep::Arguments),
    /// Join the results of a sweep's shards, or of its runs on several machines
    Merge(merge::Arguments),
    /// Draw a sweep's figures and page again from its table
    Plot(plot::Arguments),
    /// Check a sweep's errors, passes, iterations and memory against a baseline
    Gate(gate::Arguments),
    /// Check that a new version of a solver is no slower and no less accurate than an old one
    Regress(regress::Arguments),
}

/// The last resort, where an estimate has proved too low.
fn out_of_memory() -> ! {
    let remedy = "raise the limit on memory, give a lower --memory, or ask for fewer components";
    output::tell("error", &format_args!("the system refused more memory; {remedy}"));
    process::exit(output::FAILED.into())
}

/// Runs the command line `arguments`, the program's name first, and returns the exit status.
///
/// It is the whole of a process: it starts rayon's global pool, and exits on bad usage, on `--help`, or
/// when memory runs out.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    pcalab_eval::spare_address_space();
    CountingAllocator::on_failure(out_of_memory);
    let outcome = match Command::parse_from(arguments) {
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Grade(arguments) => grade::run(&arguments),
        Command::Advise(arguments) => advise::run(&arguments),
        Command::Calibrate(arguments) => calibrate::run(&arguments),
        Command::Fit(arguments) => fit::run(&arguments),
        Command::Choose(arguments) => choose::run(&arguments),
        Command::Evaluate(arguments) => evaluate::run(&arguments),
        Command::Transform(arguments) => apply::to_rows(&arguments, Product::Scores),
        Command::Denoise(arguments) => apply::to_rows(&arguments, Product::Denoised),
        Command::Reconstruct(arguments) => apply::reconstruct(&arguments),
        Command::Backends(arguments) => backends::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Plot(arguments) => plot::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Gate(arguments) => gate::run(&arguments),
        Command::Regress(arguments) => regress::run(&arguments),
    };
    match outcome {
        Ok(status) => status,
        Err(failure) if failure.is_closed_pipe() => output::DONE,
        Err(failure) => {
            output::tell("error", &failure);
            output::FAILED
        }
    }
}
