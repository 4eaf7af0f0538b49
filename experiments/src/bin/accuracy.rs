//! How wrong is each component, by backend, spectral decay and precision?

use pcalab::text::error;
use pcalab_eval::results::Rows;
use pcalab_experiments::{Experiment, Result};
use pcalab_report::Plot;

const K: usize = 20;
/// Each with its σ₁/σ₈₀.
const DECAYS: [(&str, f64); 3] =
    [("slow decay", 10.0), ("fast decay", 1e12), ("steep decay", 1e28)];

fn main() -> std::process::ExitCode {
    Experiment::main("accuracy", "Accuracy by component", run)
}

fn run(page: &mut Experiment) -> Result {
    let (rows, seeds) = page.size((2000, 3), (200, 1));
    let mut spec = format!(
        r#"
        backends = ["auto", "covariance", "svd", "randomized", "krylov"]
        dtype = ["f64", "f32"]
        k = {K}
        by_component = true
        seeds = {seeds}
        repeats = 1
        "#
    );
    for (name, condition) in DECAYS {
        spec += &format!(
            "\n[[data]]\nname = \"{name}\"\ngenerator = \"spectrum\"\nshape = \"{rows}x80\"\ncondition = {condition:e}\n"
        );
    }
    let results = page.sweep(&spec, &|_| Ok(vec![]))?;
    let all = results.rows();
    let last = |decay: &str, dtype: &str, backend: &str| {
        all.with("data", decay).with("dtype", dtype).with("backend", backend).with("component", K)
    };
    let [slow, fast, steep] = DECAYS.map(|(name, _)| name);
    let [by_slow, by_fast, by_steep] =
        [slow, fast, steep].map(|decay| last(decay, "f64", "svd").median("reference_variance"));
    page.say(&format!(
        "Each backend, at its default settings, finds {K} components of {} data with a planted geometric spectrum. The \
         variance of PC{K} is {by_slow:.2} of PC1's under slow decay, {} under fast and {} under steep. Errors are from the \
         planted answer, so in `f32` they include the rounding of the data.",
        all.text("shape").replace('x', " × "),
        error(by_fast),
        error(by_steep)
    ));

    let plot = |y: &str| Plot::new("component", y).panels(&["dtype", "data"]);
    let value =
        |decay, dtype, backend| error(last(decay, dtype, backend).median("component_error"));
    let finding = format!(
        "Forming the covariance costs the small components their digits. Under steep decay in `f64`, `covariance` has a relative \
         error of {} in the variance of PC{K}, against {} for `svd` and {} for `auto`. In `f32`, fast decay is enough: {} against {} and {}.",
        value(steep, "f64", "covariance"),
        value(steep, "f64", "svd"),
        value(steep, "f64", "auto"),
        value(fast, "f32", "covariance"),
        value(fast, "f32", "svd"),
        value(fast, "f32", "auto"),
    );
    page.figure(
        "variances",
        "Error in each variance",
        plot("component_error").figure(&results)?,
        &finding,
    )?;
    page.say("An error of exactly 1 is a variance that the backend reported as zero, being under its rounding floor.");

    let sine = |backend| error(last(slow, "f64", backend).median("component_sine"));
    let finding = format!(
        "Slow decay is what hurts `randomized`, and the axes more than the variances. In `f64` its PC{K} is off by a sine of {} while \
         the variance is within {}. `krylov`, which runs until its residuals are small, has a sine of {}.",
        sine("randomized"),
        value(slow, "f64", "randomized"),
        sine("krylov")
    );
    page.figure("axes", "Error in each axis", plot("component_sine").figure(&results)?, &finding)?;
    page.say(
        "A variance too small for the precision to tell from zero fixes no single axis. Its angle is taken to the span of all \
         such axes, so the lines for steep decay in `f32` drop at the end.",
    );

    page.say(&format!("## Components that meet the tolerance\n\nOut of {K}, on every seed. A variance may be given as zero only if rounding the data would move it by over 1%."));
    let right = |rows: &Rows<'_>| {
        let is_right = |component: &&Rows<'_>| component.most("component_excess") <= 1.0;
        rows.groups(&["component"]).iter().filter(is_right).count().to_string()
    };
    let row = |rows: &Rows<'_>| {
        let problems = ["f64", "f32"]
            .into_iter()
            .flat_map(|dtype| rows.with("dtype", dtype).groups(&["data"]));
        [rows.text("backend").into()].into_iter().chain(problems.map(|rows| right(&rows))).collect()
    };
    let headings =
        ["backend", "f64, slow", "f64, fast", "f64, steep", "f32, slow", "f32, fast", "f32, steep"];
    page.table(&headings, all.groups(&["backend"]).iter().map(row));
    Ok(())
}
