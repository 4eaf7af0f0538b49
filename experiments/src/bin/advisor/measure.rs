//! Predicts each backend on each problem, and then runs and judges it.

use pcalab::{Job, Pca, Rates, backends};
use pcalab_eval::advice::{Advice, Advisor, Candidate, Shape};
use pcalab_eval::results::{Results, VERSION, cells};
use pcalab_eval::{Assessment, Calibration, Judge, Status, TimedFit, timed_fit};
use pcalab_experiments::Result;
use pcalab_experiments::random_problem::Problem;
use pcalab_linalg::random::Random;
use serde_json::json;

pub const BACKENDS: [&str; 5] = ["auto", "covariance", "svd", "krylov", "randomized"];
/// The memory limit, which is fixed so that the table does not depend on what is free.
const MEMORY: u64 = 8_000_000_000;
/// A backend is left out if it is expected to take this many times as long as `auto`, and over 50 ms.
pub const HOPELESS: f64 = 5.0;

/// How the problems are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    pub seed: u64,
    pub problems: usize,
    /// The most dense entries.
    pub cells: f64,
    /// A problem is drawn again if its SVD or `auto` is expected to take longer.
    pub seconds: f64,
    /// Each backend's time is the least of up to so many fits, which take turns.
    pub rounds: usize,
}

/// scikit-learn's `svd_solver="auto"`, as of its version 1.9, in our backends' names.
fn shape_rule(Problem { rows, columns, components, density, .. }: Problem) -> &'static str {
    match () {
        () if density < 1.0 => "krylov",
        () if columns <= 1000 && rows >= 10 * columns => "covariance",
        () if rows.max(columns) > 500 && (components as f64) < 0.8 * rows.min(columns) as f64 => {
            "randomized"
        }
        () => "svd",
    }
}

fn of<'a>(advice: &'a Advice, name: &str) -> &'a Candidate {
    advice.candidates.iter().find(|each| each.backend == name).expect("it is in the registry")
}

pub fn table(draw: Draw) -> Result<Results> {
    let mut random = Random::new(draw.seed);
    let mut results = Results::default();
    let mut number = 0;
    let rates = Calibration::measure()?.rates;
    while number < draw.problems {
        let problem @ Problem { rows, columns, components, precision, density, .. } =
            Problem::draw(&mut random, draw.cells);
        let advisor = Advisor::new(Pca::new().components(components).memory(MEMORY));
        let by_shape = advisor.for_shape(Shape { rows, columns, precision, density })?;
        let judging = Job { density, ..Job::new((rows, columns), components, precision) }
            .gram_times(components);
        if of(&by_shape, "auto").seconds.max(judging.seconds) > draw.seconds {
            continue;
        }
        number += 1;

        eprintln!(
            "advisor: problem {number} of {}: {rows} × {columns}, k = {components}",
            draw.problems
        );
        for row in measure(problem, &advisor, &by_shape, rates, draw.rounds)? {
            results.push(
                [cells(&json!({ "format_version": VERSION, "problem": number })), cells(&row)]
                    .concat(),
            );
        }
    }
    Ok(results)
}

fn measure(
    problem: Problem,
    advisor: &Advisor,
    by_shape: &Advice,
    rates: Rates,
    rounds: usize,
) -> Result<Vec<serde_json::Value>> {
    let data = problem.generate()?;
    let source = data.source();
    let rule = shape_rule(problem);
    let by_pilot = advisor.for_data(source)?;
    let mut pca = advisor.pca;
    pca.rates = rates;
    let calibrated = Advisor::new(pca).for_data(source)?;
    let limit = (HOPELESS * of(&by_pilot, "auto").seconds).max(0.05);
    let is_run = |name: &&str| *name == rule || of(&by_pilot, name).seconds <= limit;
    let names: Vec<&str> = BACKENDS.into_iter().filter(is_run).collect();
    let fit = |name: &str| timed_fit(&advisor.pca, &*backends::by_name(name)?, source);
    let mut fits: Vec<TimedFit> =
        names.iter().map(|name| fit(name)).collect::<pcalab::Result<_>>()?;
    for round in 1..rounds {
        let automatic = fits[0].cost.seconds;
        // More rounds go to the quick fits, and to those that may be the best.
        let is_worth = |seconds: f64| {
            seconds * (round as f64) < 0.1 || (round < 3 && seconds < 1.5 * automatic)
        };
        for (name, best) in
            names.iter().zip(&mut fits).filter(|(_, best)| is_worth(best.cost.seconds))
        {
            let again = fit(name)?.cost;
            best.cost.seconds = best.cost.seconds.min(again.seconds);
            best.cost.peak_bytes = best.cost.peak_bytes.min(again.peak_bytes);
        }
    }
    let judge = Judge::new(source, &advisor.pca, None)?;
    let assessments: Vec<Assessment> =
        fits.iter().map(|fit| judge.assess(&fit.model)).collect::<pcalab::Result<_>>()?;
    let row = |((name, fit), assessment): ((&&str, &TimedFit), Assessment)| {
        json!({
            "rows": problem.rows,
            "columns": problem.columns,
            "k": problem.components,
            "dtype": problem.precision,
            "density": problem.density,
            "spectrum": format!("{:.3?}", problem.spectrum),
            "variance_range": by_pilot.variance_range,
            "advised": by_pilot.recommended,
            "advised_by_shape": by_shape.recommended,
            "shape_rule": rule,
            "backend": name,
            "ran": fit.model.run().backend,
            "status": if assessment.is_right() { Status::Ok } else { Status::Inaccurate },
            "predicted_status": of(&by_pilot, name).status,
            "excess": assessment.excess(),
            "passes": fit.model.run().passes,
            "predicted_passes": of(&by_pilot, name).passes,
            "seconds": fit.cost.seconds,
            "predicted_seconds": of(&by_pilot, name).seconds,
            "predicted_seconds_by_shape": of(by_shape, name).seconds,
            "predicted_seconds_calibrated": of(&calibrated, name).seconds,
            "peak_bytes": fit.cost.peak_bytes,
            "predicted_bytes": of(&by_pilot, name).peak_bytes,
            "predicted_bytes_by_shape": of(by_shape, name).peak_bytes,
        })
    };
    Ok(names.iter().zip(&fits).zip(assessments).map(row).collect())
}
