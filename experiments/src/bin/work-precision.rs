//! How much accuracy does each further pass, or second, buy?

use pcalab::text;
use pcalab_eval::results::Rows;
use pcalab_experiments::{Experiment, Result, power_law};
use pcalab_report::Plot;
use pcalab_report::figure::Scale;

/// The sine at which the methods' costs are compared.
const TARGET: f64 = 1e-6;
const DECAYS: [(&str, f64); 2] = [("fast decay", 1.0), ("slow decay", 0.15)];

fn main() -> std::process::ExitCode {
    Experiment::main("work-precision", "Work against precision", run)
}

fn run(page: &mut Experiment) -> Result {
    let (shape, seeds, repeats) = page.size(((8000, 1200), 3, 3), ((400, 200), 1, 1));
    let mut spec = format!(
        r#"
        backends = [
        "covariance",
        "svd",
        {{ name = "randomized", iterations = [0, 1, 2, 4, 7, 11, 16, 24, 32, 48, 64, 96] }},
        {{ name = "krylov", iterations = [2, 3, 4, 6, 8, 10, 12, 14, 17, 20, 24, 28], tolerance = 1e-14 }},
        ]
        k = 10
        seeds = {seeds}
        repeats = {repeats}
        "#
    );
    spec.extend(DECAYS.map(|(name, decay)| power_law(name, shape, decay)));
    let results = page.sweep(&spec, &|_| Ok(vec![]))?;
    let all = results.rows();
    let [(fast, steep), (slow, flat)] = DECAYS;
    page.say(&format!(
        "Each backend finds 10 components of {} data of rank {}, whose σⱼ is j^−{steep} under fast decay and j^−{flat} under slow. \
         `randomized` and `krylov` are stopped after more and more iterations, and `krylov`'s tolerance is 1e-14 so that it does not stop first. \
         A cost below is that of the fewest iterations tried that reach a sine of {TARGET:e} on every seed.",
        all.text("shape").replace('x', " × "),
        all.text("rank")
    ));
    let cost = |decay: &str, backend: &str, column: &str, show: fn(f64) -> String| {
        let budgets = all.with("data", decay).with("backend", backend).groups(&["set.iterations"]);
        let enough = budgets.iter().find(|rows: &&Rows<'_>| rows.most("subspace_error") <= TARGET);
        enough.map_or_else(
            || format!("over {}", show(budgets[budgets.len() - 1].median(column))),
            |rows| show(rows.median(column)),
        )
    };
    let figure = |x: &str| {
        Plot { x_scale: Some(Scale::Log), ..Plot::new(x, "subspace_error") }.figure(&results)
    };

    let passes = |decay, backend| cost(decay, backend, "passes", |passes| passes.to_string());
    let finding = format!(
        "Block Krylov gains most where the spectrum is flat. To reach {TARGET:e} under slow decay, `krylov` takes {} passes and \
         `randomized` {}; under fast decay, {} and {}.",
        passes(slow, "krylov"),
        passes(slow, "randomized"),
        passes(fast, "krylov"),
        passes(fast, "randomized")
    );
    page.figure("passes", "Error against passes over the data", figure("passes")?, &finding)?;

    let seconds = |decay, backend| cost(decay, backend, "seconds", text::seconds);
    let [under_fast, under_slow] = [fast, slow].map(|decay| {
        text::list(
            &["krylov", "randomized", "covariance", "svd"]
                .map(|backend| format!("`{backend}` {}", seconds(decay, backend))),
        )
    });
    let finding = format!(
        "A direct method gives every digit at once, so an iterative one pays only to the left of it. To reach {TARGET:e} under fast decay \
         takes {under_fast}. Under slow decay it takes {under_slow}."
    );
    page.figure("time", "Error against time", figure("seconds")?, &finding)
}
