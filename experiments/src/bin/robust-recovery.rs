//! Does `robust` recover what Candès, Li, Ma and Wright (JACM 58(3), 2011) say that pursuit recovers?

use pcalab::text::{self, error};
use pcalab_eval::results::{Results, Rows};
use pcalab_experiments::{Experiment, Result};
use pcalab_report::Plot;
use pcalab_report::figure::{Series, Style};

const SHARES: [f64; 2] = [0.05, 0.1];
/// The paper's Table I: n, and for each share of corrupt cells the error in L and the number of SVDs.
const PUBLISHED: [(usize, [(f64, usize); 2]); 4] = [
    (500, [(1.1e-6, 16), (1.2e-6, 17)]),
    (1000, [(1.2e-6, 16), (2.4e-6, 16)]),
    (2000, [(1.2e-6, 16), (2.4e-6, 16)]),
    (3000, [(2.3e-6, 15), (2.5e-6, 16)]),
];
/// The paper's test of success in its Figure 1.
const SUCCESS: f64 = 1e-3;

fn main() -> std::process::ExitCode {
    Experiment::main("robust-recovery", "Exact recovery by robust PCA", run)
}

fn run(page: &mut Experiment) -> Result {
    let data = |name: &str, side: usize| {
        format!(
            "\n[[data]]\nname = \"{name}\"\ngenerator = \"low-rank\"\nshape = \"{side}x{side}\"\ncorruption = 1\n"
        )
    };
    let mut spec = String::from(
        "backends = \"robust\"\ntolerance = 1e-7\nk = 1\nrepeats = 1\ntime_limit = 3600\n",
    );
    for (side, _) in &PUBLISHED[..page.size(4, 1)] {
        spec += &(data("table", *side)
            + &format!("rank = {}\ncorrupt_cells = {SHARES:?}\n", side / 20));
    }
    let (side, percent, trials) =
        if page.follows_paper() { (400, 2, 10) } else { page.size((400, 5, 3), (60, 15, 1)) };
    let steps =
        || (percent..=page.size(if page.follows_paper() { 50 } else { 40 }, 45)).step_by(percent);
    let ranks: Vec<usize> = steps().map(|percent| side * percent / 100).collect();
    let shares: Vec<f64> = steps().map(|percent| percent as f64 / 100.0).collect();
    spec += &(data("phase", side)
        + &format!("rank = {ranks:?}\ncorrupt_cells = {shares:?}\nseeds = {trials}\n"));
    let results = page.sweep(&spec, &|fitted| {
        Ok(vec![("doubted", f64::from(fitted.model.run().shortfall.is_some()))])
    })?;
    page.say(
        "The problems are those of Candès, Li, Ma and Wright (JACM 58(3), 2011): M = L + S is n × n, L = XYᵀ with entries of X and Y \
         drawn from N(0, 1/n), S is ±1 on a random support, and λ = 1/√n. `robust` runs with a tolerance of 1e-7, and is told neither the rank nor \
         that the data has no noise.",
    );
    table(page, &results)?;
    phase(page, &results)
}

fn table(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot {
        y_label: Some("relative error in L, Frobenius norm".into()),
        ..Plot::new("rows", "recovery_error")
    }
    .only("data", &["table"]);
    let mut figure = plot.figure(results)?;
    let rows = plot.rows(results)?;
    let published = |share: usize| {
        PUBLISHED
            .iter()
            .map(move |(side, pair)| (*side, pair[share]))
            .filter(|(side, _)| !rows.with("rows", side).is_empty())
    };
    for (share, panel) in figure.panels.iter_mut().enumerate() {
        panel.title = format!("{}% of cells corrupt", 100.0 * SHARES[share]);
        panel.series.push(Series::new(
            "the paper",
            Style::other(2),
            published(share).map(|(side, (error, _))| (side as f64, error)),
        ));
    }
    let exact =
        rows.such_that(|row| row.has("low_rank", row.text("rank")) && row.has("misflagged", "0"));
    let finding = format!(
        "The rank and the support are exact in {} of the {} rows, as they are in all of the paper's. The error in L is from {} to {}, against the \
         paper's 1.1e-6 to 2.5e-6, after {} to {} steps against its 15 to 17.",
        exact.len(),
        rows.len(),
        error(rows.least("recovery_error")),
        error(rows.most("recovery_error")),
        rows.least("iterations"),
        rows.most("iterations")
    );
    page.figure("table-1", "The paper's Table I", figure, &finding)?;
    let line = |share: usize, (side, (their_error, their_steps)): (usize, (f64, usize))| {
        let ours = rows.with("rows", side).with("corrupt_cells", SHARES[share]);
        let [rank, found, wrong, steps] = ["rank", "low_rank", "misflagged", "iterations"]
            .map(|column| ours.text(column).to_string());
        let [errors, seconds] =
            [error(ours.median("recovery_error")), text::seconds(ours.median("seconds"))];
        vec![
            format!("{}%", 100.0 * SHARES[share]),
            side.to_string(),
            rank,
            found,
            wrong,
            errors,
            error(their_error),
            steps,
            their_steps.to_string(),
            seconds,
        ]
    };
    let headings = [
        "corrupt",
        "n",
        "rank",
        "rank found",
        "cells misjudged",
        "error in L",
        "the paper's",
        "steps",
        "the paper's SVDs",
        "time",
    ];
    page.table(
        &headings,
        (0..SHARES.len()).flat_map(|share| published(share).map(move |row| line(share, row))),
    );
    page.say(
        "The two differ in method, so the errors and steps are not like for like. The paper stops when ‖M − L − S‖ is 1e-7 of ‖M‖, which \
         is mostly S here; `robust` stops at 1e-7 of the smaller ‖L‖, and then refits each row. Its step is one warm-started subspace \
         iteration, not a converged partial SVD. The paper prints a rank of 250 in one row for n = 3000; its rule r = 0.05n is used here.",
    );
    Ok(())
}

fn phase(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot { x_label: Some("rank/n".into()), ..Plot::new("rank", "corrupt_cells") }
        .only("data", &["phase"]);
    let successes =
        |cell: &Rows<'_>| cell.numbers("recovery_error").partition_point(|&error| error <= SUCCESS);
    let mut figure = plot.map(results, |cell| {
        let share = successes(cell) as f64 / cell.len() as f64;
        (
            Style::backend("robust").colour.faded(0.92 * (1.0 - share)),
            format!("{:2} of {} recovered", successes(cell), cell.len()),
            String::new(),
        )
    })?;
    let rows = plot.rows(results)?;
    let side = rows.median("rows");
    let ranks = rows.groups(&["rank"]);
    figure.x.categories =
        ranks.iter().map(|rows| (rows.median("rank") / side).to_string()).collect();
    let reach = |rows: &Rows<'_>| {
        let cells = rows.groups(&["corrupt_cells"]);
        let last = cells.iter().take_while(|cell| successes(cell) == cell.len()).last()?;
        Some(format!("{:.0}% at rank {}", 100.0 * last.median("corrupt_cells"), rows.text("rank")))
    };
    let reaches: Vec<String> =
        ranks.iter().map_while(reach).step_by(ranks.len().div_ceil(8)).collect();
    let finding = format!(
        "Recovery is all or nothing, as in the paper's Figure 1. At n = {side}, every trial recovers L to {SUCCESS:e} with corrupt cells up to {}.",
        if reaches.is_empty() { "none of the shares tried".into() } else { text::list(&reaches) }
    );
    page.figure("phase-transition", "The phase transition", figure, &finding)?;
    let lost =
        rows.such_that(|row| row.number("recovery_error").is_none_or(|error| error > SUCCESS));
    page.say(&format!(
        "`robust` turns to its mixture method where pursuit finds no exact split, and so recovers more than pursuit alone does. Of the {} trials \
         that did not recover L, {} were refused or said that their split cannot be trusted. The paper has 10 trials a cell; \
         `just report robust-recovery --paper` runs 10 on a grid of 25 × 25, up to 0.5 on both axes.",
        lost.len(),
        lost.such_that(|row| row.number("doubted") != Some(0.0)).len()
    ));
    Ok(())
}
