//! How near does the error of a randomized sketch come to the bounds of Halko, Martinsson and Tropp?

use std::f64::consts::E;

use pcalab::Mat;
use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::{Measures, TrialFit};
use pcalab_experiments::{Experiment, Result, mean, power_law};
use pcalab_linalg::factor::spectral_norm;
use pcalab_report::Plot;
use pcalab_report::figure::{Figure, Scale};

/// The rank whose best error the bounds are stated against.
const K: usize = 10;
/// The oversampling at which power steps are compared.
const USUAL: usize = 5;

fn main() -> std::process::ExitCode {
    Experiment::main("randomized-bounds", "The bounds of Halko, Martinsson and Tropp", run)
}

/// The norms of E = A − AVVᵀ and their bounds, each over the least that rank `K` allows.
fn errors(&TrialFit { model, source, truth, trial }: &TrialFit<'_>) -> pcalab::Result<Measures> {
    let (rows, columns) = source.shape();
    let kept = model.inverse_transform(&model.transform_source::<f64>(source)?)?;
    let error = Mat::from_fn(rows, columns, |i, j| {
        (source.get(i, j) - kept[(i, j)]) / ((rows - 1) as f64).sqrt()
    });
    let tail = truth.map_or(&[][..], |truth| &truth.variances[K..]);
    let k = K as f64;
    let p = (model.n_components() - K) as f64;
    let power = 2.0 * trial.setting("iterations").and_then(|q| q.parse().ok()).unwrap_or(0.0) + 1.0;
    let spread = tail.iter().map(|variance| (variance / tail[0]).powf(power)).sum::<f64>().sqrt();
    Ok(vec![
        ("frobenius_ratio", error.norm_l2() / tail.iter().sum::<f64>().sqrt()),
        ("frobenius_bound", (1.0 + k / (p - 1.0)).sqrt()),
        ("spectral_ratio", spectral_norm(error.as_ref())? / tail[0].sqrt()),
        (
            "spectral_bound",
            (1.0 + (k / (p - 1.0)).sqrt() + E * (k + p).sqrt() / p * spread).powf(power.recip()),
        ),
    ])
}

fn run(page: &mut Experiment) -> Result {
    let (shape, seeds) = page.size(((600, 300), 15), ((120, 60), 2));
    let widths = [2, USUAL, 10, 20, 40].map(|p| K + p);
    let mut spec = format!(
        r#"
        backends = [
        {{ name = "range-finder", iterations = [0, 1, 2, 4] }},
        {{ name = "randomized", iterations = [0, 1, 2, 4], oversampling = 0 }},
        ]
        k = {widths:?}
        seeds = {seeds}
        repeats = 1
        "#
    );
    spec.extend(
        [("σ = 1/√j", 0.5), ("σ = 1/j²", 2.0)].map(|(name, decay)| power_law(name, shape, decay)),
    );
    let results = page.sweep(&spec, &errors)?;
    let all = results.rows();
    page.say(&format!(
        "A is {} with planted singular values σⱼ, V has k + p orthonormal columns for k = {K}, and E = A − AVVᵀ. With \
         tail = √(Σ σⱼ²) over j > k, the bounds on the mean over Gaussian sketches are\n\n\
         - ‖E‖_F ≤ √(1 + k/(p − 1))·tail (SIAM Review 53(2), 2011, Theorem 10.5), and\n\
         - ‖E‖₂ ≤ (1 + √(k/(p − 1)))·σₖ₊₁ + e·√(k + p)/p·tail (Theorem 10.6).\n\n\
         For q power steps, the second is applied to the σⱼ raised to the power 2q + 1, and that root is taken. `range-finder` is the \
         method that the theorems are about, and is here only to test them. pcalab's `randomized` multiplies by the data once more, so \
         the same bounds hold for it. Errors are over the best of rank k, which k + p columns can beat.",
        all.text("shape").replace('x', " × ")
    ));

    let plain = all.with("set.iterations", 0);
    for (norm, name, label) in [
        ("frobenius", "Frobenius", "‖E‖ in the Frobenius norm, over the tail"),
        ("spectral", "Spectral", "‖E‖₂/σₖ₊₁"),
    ] {
        let plot = Plot {
            x_label: Some("oversampling, p".into()),
            ..Plot::new("k", &format!("{norm}_ratio"))
        }
        .only("set.iterations", &[0]);
        let mut figure = with_bound(plot, &results, norm, label)?;
        for point in figure
            .panels
            .iter_mut()
            .flat_map(|panel| &mut panel.series)
            .flat_map(|series| &mut series.points)
        {
            for place in [&mut point.x, &mut point.left, &mut point.right] {
                *place -= K as f64;
            }
        }
        let finding = format!(
            "With no power steps, the range finder's mean error is {} of its bound, and that of `randomized` {}.",
            share_of_bound(&plain.with("backend", "range-finder"), norm),
            share_of_bound(&plain.with("backend", "randomized"), norm)
        );
        page.figure(norm, &format!("{name} error against oversampling"), figure, &finding)?;
    }

    let plot = Plot {
        x_label: Some("power steps, q".into()),
        ..Plot::new("set.iterations", "spectral_ratio")
    }
    .only("k", &[K + USUAL]);
    let slow = plot.rows(&results)?.with("data", all.text("data")).with("backend", "range-finder");
    let at = |q: usize, column: &str| mean(&slow.with("set.iterations", q), column);
    let finding = format!(
        "Power steps bring the bound and the error down together. For {}, the range finder's mean ‖E‖₂/σₖ₊₁ falls from {:.2} to {:.2} in two \
         steps, and its bound from {:.1} to {:.2}. Over every p and q, the mean error of either method is {} of the bound.",
        all.text("data"),
        at(0, "spectral_ratio"),
        at(2, "spectral_ratio"),
        at(0, "spectral_bound"),
        at(2, "spectral_bound"),
        share_of_bound(&all, "spectral")
    );
    page.figure(
        "power-steps",
        &format!("Spectral error against power steps, for p = {USUAL}"),
        with_bound(plot, &results, "spectral", "‖E‖₂/σₖ₊₁")?,
        &finding,
    )
}

fn with_bound(plot: Plot, results: &Results, norm: &str, label: &str) -> Result<Figure> {
    let plot = Plot { y_label: Some(label.into()), y_scale: Some(Scale::Log), ..plot };
    let mut figure = plot.figure(results)?;
    let rows = plot.rows(results)?;
    for (panel, rows) in figure.panels.iter_mut().zip(rows.groups(&["data"])) {
        let steps = rows.groups(&[&plot.x]);
        panel.guide(
            "bound on the mean",
            steps.iter().map(|rows| (rows.median(&plot.x), rows.median(&format!("{norm}_bound")))),
        );
    }
    Ok(figure)
}

/// The range, over the settings in `rows`, of the mean error as a share of its bound.
fn share_of_bound(rows: &Rows<'_>, norm: &str) -> String {
    let settings = rows.groups(&["data", "k", "backend", "set.iterations"]);
    let shares = || {
        settings.iter().map(|rows| {
            mean(rows, &format!("{norm}_ratio")) / rows.median(&format!("{norm}_bound"))
        })
    };
    format!(
        "from {:.2} to {:.2}",
        shares().fold(f64::NAN, f64::min),
        shares().fold(f64::NAN, f64::max)
    )
}
