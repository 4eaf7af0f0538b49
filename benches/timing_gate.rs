//! Is one build of `pcalab` slower than another?
//!
//! The builds take turns at one sweep, so each round gives each trial a ratio of two times that met
//! much the same load. A trial is slower if a sign test puts the median of its ratios above the margin.
//! That test assumes nothing of the noise but that rounds are independent.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;
use pcalab::text;
use pcalab_eval::results::{Results, median};
use pcalab_eval::sweep::RESULTS;
use pcalab_report::Align::{Left, Right};
use pcalab_report::TextTable;
use statrs::distribution::{Binomial, DiscreteCDF};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The most chance of a false alarm in any trial.
const LEVEL: f64 = 0.05;
/// A ratio that is let pass, since the mere placing of code can move a time this far.
const MARGIN: f64 = 1.05;

/// Times two builds of pcalab in turns. Exits with 3 if the new one is slower.
#[derive(Parser)]
struct Arguments {
    /// The program to compare with
    old: PathBuf,
    /// The program to judge
    new: PathBuf,
    /// The sweep to time
    #[arg(long, default_value = "benches/timing.toml")]
    spec: PathBuf,
    /// How often each program runs it
    #[arg(long, default_value_t = 30)]
    rounds: usize,
}

/// Each trial's name and time.
fn sweep(program: &Path, spec: &Path) -> Result<Vec<(String, f64)>> {
    let folder = tempfile::tempdir()?;
    let name = program.display();
    let output = (Command::new(program).arg("sweep").arg(spec).arg("--out").arg(folder.path()))
        .output()
        .map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{name} cannot run {}: {}", spec.display(), said.trim()).into());
    }
    let results = Results::read(&folder.path().join(RESULTS))?;
    let time = |row: &pcalab_eval::results::Row<'_>| match row.number("seconds") {
        Some(seconds) => Ok((row.text("trial").into(), seconds)),
        None => {
            Err(format!("{name} has no time for {}: {}", row.text("trial"), row.text("reason")))
        }
    };
    Ok(results.rows().iter().map(time).collect::<std::result::Result<_, _>>()?)
}

/// The greatest j such that, with a chance of at most `level`, the true median is under the jth least of
/// `rounds` ratios. With too few rounds there is none.
fn bounding_rank(rounds: usize, level: f64) -> Option<usize> {
    let under_median = Binomial::new(0.5, rounds as u64).ok()?;
    (1..=rounds).take_while(|&rank| under_median.cdf(rank as u64 - 1) <= level).last()
}

/// Whether the new build passes.
fn judge(Arguments { old, new, spec, rounds }: &Arguments) -> Result<bool> {
    // These runs are not timed: they bring both programs into memory.
    let trials = sweep(new, spec)?;
    let others = sweep(old, spec)?;
    if !trials.iter().map(|trial| &trial.0).eq(others.iter().map(|trial| &trial.0)) {
        return Err("the two programs run different trials; name each backend in the spec".into());
    }
    let rank = bounding_rank(*rounds, LEVEL / trials.len() as f64)
        .ok_or("so few rounds could never show a slowdown; raise --rounds")?;
    let mut pairs = vec![Vec::new(); trials.len()];
    for round in 0..*rounds {
        // Going first in turn cancels a steady drift.
        let mut order = [old, new];
        order.rotate_left(round % 2);
        let mut times = [sweep(order[0], spec)?, sweep(order[1], spec)?];
        times.rotate_left(round % 2);
        for (trial, pairs) in pairs.iter_mut().enumerate() {
            pairs.push((times[0][trial].1, times[1][trial].1));
        }
    }

    let mut rows = Vec::new();
    let mut slower = 0;
    for ((name, _), pairs) in trials.into_iter().zip(pairs) {
        let sorted = |value: fn(&(f64, f64)) -> f64| {
            let mut values: Vec<f64> = pairs.iter().map(value).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let ratios = sorted(|(old, new)| new / old);
        let low = ratios[rank - 1];
        let high = ratios[rounds - rank];
        let verdict = match (low > MARGIN, high < MARGIN.recip()) {
            (true, _) => "slower",
            (_, true) => "faster",
            _ => "",
        };
        slower += usize::from(low > MARGIN);
        rows.push(vec![
            name,
            text::seconds(median(&sorted(|pair| pair.0))),
            format!("{:.2}", median(&ratios)),
            format!("{low:.2} to {high:.2}"),
            verdict.into(),
        ]);
    }
    let columns = vec![
        ("trial", Left),
        ("old time", Right),
        ("new ÷ old", Right),
        ("bounds", Right),
        ("verdict", Left),
    ];
    println!(
        "## Timing gate {}\n\nOver {rounds} rounds, {slower} of {} had a lower bound above {MARGIN}.\n\n{}",
        if slower == 0 { "passed" } else { "failed" },
        text::count(rows.len(), "trial"),
        TextTable { columns, rows }.markdown()
    );
    Ok(slower == 0)
}

fn main() -> ExitCode {
    match judge(&Arguments::parse()) {
        Ok(passed) => if passed { 0 } else { 3 }.into(),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_rank_is_that_of_the_binomial_tail() {
    // Of 1024 outcomes of 10 rounds, 1 has no ratio under the median, 11 at most one, and 56 at most two.
    let ranks = [0.9, 1.1, 11.1, 55.9, 56.1].map(|outcomes| bounding_rank(10, outcomes / 1024.0));
    assert_eq!(ranks, [None, Some(1), Some(2), Some(2), Some(3)]);
}
