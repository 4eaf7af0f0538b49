//! Fits the constants of the cost model to timings of this machine.
//!
//! Each step is timed alone over random sizes. The constants are then moved to minimise the squared
//! error in the logarithm of the time, under the library's own formulas.

#![forbid(unsafe_code)]

mod fit;
mod timing;
mod trial;

use std::process::ExitCode;

use clap::Parser;
use pcalab::{Rates, StepConstants, text};
use pcalab_eval::Calibration;
use pcalab_linalg::random::Random;
use pcalab_report::Align::{Left, Right};
use pcalab_report::TextTable;

use crate::fit::{Timing, refit, typical_error};
use crate::trial::{Step, Trial};

/// How strongly a constant is held to its present value. Doubling it counts as much as an error of
/// about 7% in one timing, which settles only the constants that the timings say little about.
const INERTIA: f64 = 0.1;

/// Times each step of the cost model, and prints the constants that fit those times best.
#[derive(Parser)]
struct Arguments {
    /// Time a few small sizes at the built-in rates, which only shows that the program works
    #[arg(long)]
    quick: bool,
    /// The seed for the sizes
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// How much is timed.
struct Effort {
    trials_a_step: usize,
    /// No trial is expected to take longer.
    most_seconds: f64,
}

const FULL: Effort = Effort { trials_a_step: 120, most_seconds: 0.3 };
const QUICK: Effort = Effort { trials_a_step: 8, most_seconds: 0.003 };

fn measure(effort: &Effort, rates: Rates, seed: u64) -> pcalab::Result<Vec<Timing>> {
    let mut random = Random::new(seed);
    let mut timings = Vec::new();
    // The steps take turns, so that a spell of load on the machine does not fall on one of them.
    for round in 1..=effort.trials_a_step {
        eprint!("\rround {round} of {}", effort.trials_a_step);
        for step in Step::ALL {
            let trial = Trial::draw(step, rates, effort.most_seconds, &mut random);
            timings.push(Timing { trial, seconds: timing::seconds(&trial, &mut random)? });
        }
    }
    eprintln!();
    Ok(timings)
}

fn table_of_constants(mut present: StepConstants, mut refitted: StepConstants) -> TextTable {
    let mut rows = Vec::new();
    for ((name, old), (_, new)) in present.named().into_iter().zip(refitted.named()) {
        rows.push(vec![name.into(), text::significant(*old, 3), text::significant(*new, 3)]);
    }
    TextTable { columns: vec![("constant", Left), ("present", Right), ("refitted", Right)], rows }
}

fn table_of_errors(
    timings: &[Timing],
    present: &StepConstants,
    refitted: &StepConstants,
) -> TextTable {
    let row = |name: String, timings: &[Timing]| {
        let error = |constants| text::percent(typical_error(timings, constants));
        vec![name, error(present), error(refitted)]
    };
    let mut rows = Vec::new();
    for step in Step::ALL {
        let own: Vec<Timing> =
            timings.iter().copied().filter(|timing| timing.trial.step == step).collect();
        rows.push(row(format!("{step:?}"), &own));
    }
    rows.push(row("all".into(), timings));
    let columns = vec![("step", Left), ("present error", Right), ("refitted error", Right)];
    TextTable { columns, rows }
}

fn run(arguments: &Arguments) -> pcalab::Result<()> {
    let timings = if arguments.quick {
        let rates = Rates { reads_in_place: pcalab_linalg::reads_in_place(), ..Rates::default() };
        measure(&QUICK, rates, arguments.seed)?
    } else {
        // With this machine's own rates, its speed does not end up in the constants.
        measure(&FULL, Calibration::measure()?.rates, arguments.seed)?
    };
    let present = StepConstants::BUILT_IN;
    let refitted = refit(&timings, present, INERTIA);
    println!("{}", table_of_constants(present, refitted));
    print!("{}", table_of_errors(&timings, &present, &refitted));
    Ok(())
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
