//! How does the error grow with the condition number and with the distance from the origin?

use pcalab::Precision::{self, F32, F64};
use pcalab::text::error;
use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::{Measures, TrialFit};
use pcalab_experiments::{Experiment, Result, all_ok, power_law, times};
use pcalab_report::Plot;
use pcalab_report::figure::Panel;

/// κ of the data that is moved from the origin. Its σ₁ is 1.
const MILD: f64 = 10.0;

fn main() -> std::process::ExitCode {
    Experiment::main("stability", "Stability", run)
}

/// The judge leaves out a variance that rounding could account for, and here that is the point.
fn last_error(fitted: &TrialFit<'_>) -> pcalab::Result<Measures> {
    let found = fitted.model.explained_variance();
    let planted = fitted.truth.map_or(&[][..], |truth| &truth.variances);
    let last = found.len() - 1;
    Ok(vec![("last_error", (found[last] / planted[last] - 1.0).abs())])
}

fn run(page: &mut Experiment) -> Result {
    let (step, seeds, many_seeds) = page.size((1, 5, 30), (3, 1, 3));
    let powers = |last: i32| {
        (0..=last).step_by(step).map(|power| format!("1e{power}")).collect::<Vec<_>>().join(", ")
    };
    let to_15 = powers(15);
    let to_6 = powers(6);
    let spec = format!(
        r#"
        backends = ["auto", "covariance", "svd", "randomized", "krylov", "textbook"]
        k = 20
        seeds = {seeds}
        repeats = 1

        [[data]]
        name = "tall"
        generator = "spectrum"
        shape = "500x20"
        condition = [{to_15}]
        dtype = ["f64", "f32"]

        [[data]]
        name = "wide"
        generator = "spectrum"
        shape = "21x500"
        condition = [{to_15}]
        backends = ["auto", "covariance", "svd", "randomized", "krylov"]

        [[data]]
        name = "shifted"
        generator = "spectrum"
        shape = "500x20"
        condition = {MILD}
        offset = [{to_15}]

        [[data]]
        name = "shifted"
        generator = "spectrum"
        shape = "500x20"
        condition = {MILD}
        offset = [{to_6}]
        dtype = "f32"
        {}
        backends = ["covariance", "svd", "randomized", "krylov"]
        k = 10
        seeds = {many_seeds}
        "#,
        power_law("power law", (1000, 300), 0.5).trim_end()
    );
    let results = page.sweep(&spec, &last_error)?;
    page.say(
        "The data is 500 × 20 with a planted geometric spectrum, and all 20 components are asked for. κ is σ₁/σ₂₀, and ε is the \
         machine epsilon. `textbook` is not one of pcalab's backends: it forms XᵀX − n·μμᵀ in the data's precision.",
    );
    by_condition(page, &results)?;
    by_offset(page, &results)?;

    let conditioned = |plot: Plot| plot.only("data", &["tall", "wide"]).only("dtype", &["f64"]);
    let plot = conditioned(Plot::new("condition", "orthogonality_loss"));
    let finding = format!(
        "The axes stay orthonormal however ill-conditioned the data is. The worst loss in `f64` is {} on tall data, and {} on its \
         21 × 500 counterpart, where the axes are recovered from the other side's vectors and orthonormalised again.",
        error(plot.rows(&results)?.with("data", "tall").most("orthogonality_loss")),
        error(plot.rows(&results)?.with("data", "wide").most("orthogonality_loss")),
    );
    page.figure(
        "orthogonality",
        "Loss of orthogonality",
        plot.figure(&results)?.with_level("ε", f64::EPSILON).with_level("64ε", 64.0 * f64::EPSILON),
        &finding,
    )?;

    let mut figure =
        Plot::new("seed", "subspace_error").only("data", &["power law"]).figure(&results)?;
    for series in figure.panels[0].series.iter_mut() {
        series.style = series.style.unjoined();
    }
    let spread = |backend: &str| {
        let rows = results.rows().with("data", "power law").with("backend", backend);
        let least = rows.least("subspace_error");
        let most = rows.most("subspace_error");
        format!("from {} to {} ({})", error(least), error(most), times(most / least))
    };
    let finding = format!(
        "The seed moves the error far less than the method does. On 1000 × 300 data with variances 1/j and k = 10, the sine for \
         `randomized` runs {}, for `krylov` {}, and for `svd` {}. Each seed draws new data and a new start.",
        spread("randomized"),
        spread("krylov"),
        spread("svd")
    );
    page.figure("seeds", "Spread over seeds", figure, &finding)
}

/// Draws ε·(`scale`·x)^`power`, as far as it stays under `top`.
fn theory(
    panel: &mut Panel,
    name: &str,
    precision: Precision,
    (scale, power): (f64, f64),
    top: f64,
) {
    let [first, last] = panel.span();
    let epsilon = precision.epsilon();
    let ends = [first, last.min((top / epsilon).powf(power.recip()) / scale)];
    panel.guide(name, ends.map(|x| (x, epsilon * (scale * x).powf(power))));
}

/// The last value of `column` before any trial misses the tolerance.
fn holds_to(rows: &Rows<'_>, column: &str) -> String {
    let steps = rows.groups(&[column]);
    let held = steps.iter().take_while(|rows| all_ok(rows)).last();
    held.map_or("none".into(), |rows| format!("{:e}", rows.median(column)))
}

fn limits(page: &mut Experiment, rows: &Rows<'_>, column: &str) {
    page.say(&format!("The largest {column} up to which every trial meets the [tolerance](../../docs/conventions.md#the-tolerance):"));
    let row = |rows: &Rows<'_>| {
        let [double, single] =
            ["f64", "f32"].map(|dtype| holds_to(&rows.with("dtype", dtype), column));
        vec![rows.text("backend").into(), double, single]
    };
    page.table(&["backend", "f64", "f32"], rows.groups(&["backend"]).iter().map(row));
}

fn by_condition(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot {
        y_label: Some("relative error in the smallest variance".into()),
        ..Plot::new("condition", "last_error")
    }
    .only("data", &["tall"]);
    let mut figure = plot.figure(results)?;
    let rows = plot.rows(results)?;
    for (panel, precision) in figure.panels.iter_mut().zip([F64, F32]) {
        theory(panel, "εκ", precision, (1.0, 1.0), 100.0);
        theory(panel, "εκ²", precision, (1.0, 2.0), 100.0);
    }
    let at = |backend: &str| {
        error(
            rows.with("dtype", "f64")
                .with("condition", 1e6)
                .with("backend", backend)
                .median("last_error"),
        )
    };
    let finding = format!(
        "The error of `covariance` grows as εκ², and that of `svd` as εκ. At κ = 1e6 in `f64`, the smallest variance is off by {} \
         and by {}. `auto` changes method in time, and is off by {}.",
        at("covariance"),
        at("svd"),
        at("auto")
    );
    page.figure("condition", "Error against the condition number", figure, &finding)?;
    page.say(
        "An error of exactly 1 is a variance reported as zero. Rounding the planted data to its precision already moves the answer \
         by up to εκ, so no method can do much better. With k = d, `randomized` and `krylov` span the whole space and end in an SVD within it.",
    );
    limits(page, &rows, "condition");
    Ok(())
}

fn by_offset(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot {
        x_label: Some("offset μ added to every cell, in units of σ₁".into()),
        ..Plot::new("offset", "value_error")
    }
    .only("data", &["shifted"]);
    let mut figure = plot.figure(results)?;
    let rows = plot.rows(results)?;
    for (panel, precision) in figure.panels.iter_mut().zip([F64, F32]) {
        theory(
            panel,
            "ε(μ/σ₂₀)²",
            precision,
            (MILD, 2.0),
            rows.with("dtype", precision).most("value_error"),
        );
    }
    let double = rows.with("dtype", "f64");
    let is_ours = |row: pcalab_eval::results::Row<'_>| !row.has("backend", "textbook");
    let finding = format!(
        "Subtract the mean before multiplying. At an offset of 1e6 in `f64`, the textbook formula has a relative error of {}. Over all \
         offsets up to {:e}, the worst for any pcalab backend is {}.",
        error(double.with("offset", 1e6).with("backend", "textbook").median("value_error")),
        double.most("offset"),
        error(double.such_that(is_ours).most("value_error"))
    );
    page.figure("offset", "Error against the distance from the origin", figure, &finding)?;
    page.say(&format!("Here κ = {MILD}, and the error is from the exact answer for the shifted data as it was stored. The largest offsets leave each cell so few bits that sums of products become exact."));
    limits(page, &rows, "offset");
    Ok(())
}
