//! What does a kernel buy on circles and in denoising, and what do landmarks cost in accuracy?

use pcalab::backends::{Auto, ExactKernel};
use pcalab::text::{self, error};
use pcalab::{Backend, Mat, Pca};
use pcalab_data::{Generator, Recipe};
use pcalab_eval::results::{Results, Rows, VERSION, cells, median};
use pcalab_eval::sweep::{Measures, TrialFit};
use pcalab_experiments::{Experiment, Result};
use pcalab_linalg::random::Random;
use pcalab_report::Plot;
use pcalab_report::figure::{Axis, Figure, Panel, Scale, Series, Style};
use serde_json::json;

const CLUSTERS: usize = 11;
const TEST_ROWS: usize = 33 * CLUSTERS;
const COUNTS: [usize; 3] = [1, 5, 9];
/// Mika and others' Table 1: σ, and linear PCA's error over kernel PCA's for each of `COUNTS`.
const PUBLISHED: [(f64, [f64; 3]); 3] =
    [(0.05, [2058.0, 310.0, 92.0]), (0.2, [0.99, 2.11, 6.32]), (0.8, [1.23, 1.80, 2.39])];

fn main() -> std::process::ExitCode {
    Experiment::main("kernel", "Kernel PCA", run)
}

fn measures(&TrialFit { trial, truth, model, .. }: &TrialFit<'_>) -> pcalab::Result<Measures> {
    let bound = model.kernel_map().and_then(|map| map.error_bound);
    let mut measures = Measures::from_iter(bound.map(|bound| {
        ("value_bound", bound / model.explained_variance()[model.n_components() - 1])
    }));
    if let Some(Recipe { generator: Generator::Clusters { .. }, noise, columns, .. }) =
        trial.recipe()
        && let Some(centres) = truth.and_then(|truth| truth.clean.as_ref())
    {
        let centres = centres.subrows(0, TEST_ROWS);
        let noisy = centres + Random::new(!trial.seed).matrix(TEST_ROWS, *columns) * *noise;
        let error = |rebuilt: Mat<f64>| (rebuilt - centres).squared_norm_l2() / TEST_ROWS as f64;
        measures.push(("denoising_error", error(model.denoise(&noisy)?)));
        measures.push((
            "error_from_scores",
            error(model.inverse_transform(&model.transform(&noisy)?)?),
        ));
    }
    Ok(measures)
}

fn run(page: &mut Experiment) -> Result {
    let (seeds, rows, each, landmarks) =
        page.size((5, 1500, 100, "10, 20, 40, 80, 160, 320, 640"), (1, 150, 33, "10, 20, 40"));
    let mut spec = format!(
        r#"
        seeds = {seeds}
        repeats = 1

        [[data]]
        generator = "circles"
        shape = "{}x2"
        inner = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
        noise = 0.03
        k = 5
        backends = [{{ name = "auto", k = 2 }}, "kernel"]
        "#,
        page.size(400, 100)
    );
    for (noise, _) in PUBLISHED {
        spec += &format!(
            "\n[[data]]\ngenerator = \"clusters\"\nclusters = {CLUSTERS}\nshape = \"{}x10\"\nnoise = {noise}\nk = {COUNTS:?}\n\
             backends = [\"auto\", {{ name = \"kernel\", gamma = {} }}]\n",
            each * CLUSTERS,
            text::significant(1.0 / (20.0 * noise * noise), 6)
        );
    }
    let problems = [
        format!("generator = \"swiss-roll\"\nshape = \"{rows}x3\""),
        format!(
            "name = \"normal, d = 20\"\ngenerator = \"spectrum\"\ncondition = 3\nshape = \"{rows}x20\""
        ),
        format!("sample = \"{}\"", page.size("digits", "iris")),
    ];
    for problem in problems {
        spec += &format!(
            "\n[[data]]\n{problem}\nk = 5\nbackends = [{{ name = \"kernel-nystrom\", landmarks = [{landmarks}], tolerance = 1e-12 }}]\n"
        );
    }
    let results = page.sweep(&spec, &measures)?;
    page.say("Every kernel here is the RBF kernel, with its width from the median distance unless it is said otherwise.");
    circles(page, &results)?;
    denoising(page, &results)?;
    nystrom(page, &results)
}

/// Each point's ring, and two of its scores under each backend.
fn circle_scores() -> Result<Results> {
    let problem = Recipe { noise: 0.03, ..Recipe::new(300, 2, Generator::Circles { inner: None }) }
        .generate(0)?;
    let mut table = Results::default();
    for (backend, count) in [(&Auto as &dyn Backend, 2), (&ExactKernel::default(), 3)] {
        let (_, scores): (_, Mat<f64>) =
            Pca::new().components(count).fit_transform(backend, &problem.data)?;
        for (score, radius) in scores.row_iter().zip(&problem.truth.positions) {
            let name = backend.describe().name;
            table.push(cells(&json!({ "format_version": VERSION, "backend": name, "radius": radius, "first": score[0], "last": score[count - 1] })));
        }
    }
    Ok(table)
}

fn circles(page: &mut Experiment, results: &Results) -> Result {
    let scores = page.side_table("circles.csv", circle_scores)?;
    let ring = |(index, rows): (usize, &Rows<'_>)| {
        let points = rows.iter().filter_map(|row| row.number("first").zip(row.number("last")));
        Series::new(
            &format!("radius {}", rows.median("radius")),
            Style::other(index).unjoined(),
            points,
        )
    };
    let panel = |(backend, title): (&str, &str)| {
        let rings = scores.rows().with("backend", backend).groups(&["radius"]);
        Panel {
            arrows: vec![],
            title: title.into(),
            series: rings.iter().enumerate().map(ring).collect(),
            tiles: vec![],
        }
    };
    let panels =
        [("auto", "classical PCA, PC2 against PC1"), ("kernel", "kernel PCA, PC3 against PC1")]
            .map(panel)
            .into();
    let figure = Figure {
        x: Axis::new("score on PC1", Scale::Linear),
        y: Axis::new("score on PC2 or PC3", Scale::Linear),
        panels,
        ..Figure::default()
    };
    let ranges: Vec<String> = (scores.rows().with("backend", "kernel").groups(&["radius"]).iter())
        .map(|ring| format!("from {:.2} to {:.2}", ring.least("last"), ring.most("last")))
        .collect();
    let finding = format!(
        "Classical PCA can only turn the circles. Under the kernel, PC3 tells them apart: it runs {} on the outer and {} on the inner.",
        ranges[0], ranges[1]
    );
    page.figure("circles", "Two circles", figure, &finding)?;
    page.say("The points are in [circles.csv](circles.csv).");

    let plot = Plot {
        x_label: Some("radius of the inner circle, over the outer's".into()),
        ..Plot::new("inner", "position_correlation")
    }
    .only("data", &["circles"])
    .panels(&[]);
    let rows = plot.rows(results)?;
    let at = |inner: f64| {
        rows.with("backend", "kernel").with("inner", inner).median("position_correlation")
    };
    let finding = format!(
        "At the default width, one kernel component follows the radius. The best of five has a correlation of {:.2} \
         at an inner radius of 0.3, {:.2} at 0.5 and {:.2} at 0.8. No classical component passes {:.2}.",
        at(0.3),
        at(0.5),
        at(0.8),
        rows.with("backend", "auto").most("position_correlation")
    );
    page.figure(
        "separation",
        "Separation against the inner radius",
        plot.figure(results)?,
        &finding,
    )
}

fn denoising(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot {
        y_label: Some("mean squared distance to the true centre".into()),
        series: Some(vec!["backend".into()]),
        ..Plot::new("k", "denoising_error")
    }
    .only("data", &["clusters"])
    .panels(&["noise"]);
    let rows = plot.rows(results)?;
    // Linear PCA's error over kernel PCA's on each seed, ascending.
    let ratios = |noise: f64, count: usize, column: &str| {
        let ratio = |seed: &Rows<'_>| {
            seed.with("backend", "auto").median("denoising_error")
                / seed.with("backend", "kernel").median(column)
        };
        let mut ratios: Vec<f64> = rows
            .with("noise", noise)
            .with("k", count)
            .groups(&["seed"])
            .iter()
            .map(ratio)
            .collect();
        ratios.sort_by(f64::total_cmp);
        ratios
    };
    let cases = || {
        PUBLISHED.iter().flat_map(|&(noise, theirs)| {
            COUNTS.into_iter().zip(theirs).map(move |(count, theirs)| (noise, count, theirs))
        })
    };
    let middle = |noise, count| median(&ratios(noise, count, "denoising_error"));
    let is_near = |&(noise, count, theirs): &(f64, usize, f64)| {
        (0.5..=2.0).contains(&(middle(noise, count) / theirs))
    };
    let show = |ratio: f64| text::significant(ratio, 3);
    let differences: Vec<String> = cases()
        .filter(|case| !is_near(case))
        .map(|(noise, count, theirs)| {
            format!(
                "at σ = {noise} and k = {count} it is {} against {theirs}",
                show(middle(noise, count))
            )
        })
        .collect();
    let finding = format!(
        "Kernel PCA denoises better than linear PCA in {} of the 9 cases. The ratio of their errors is within a factor of two of the paper's in {}{}.",
        cases().filter(|&(noise, count, _)| middle(noise, count) > 1.0).count(),
        cases().filter(is_near).count(),
        if differences.is_empty() {
            String::new()
        } else {
            format!("; {}", text::list(&differences))
        }
    );
    page.figure("denoising", "Denoising eleven Gaussians", plot.figure(results)?, &finding)?;
    page.say(&format!(
        "After Table 1 of Mika, Schölkopf and others (NIPS 1998): {CLUSTERS} Gaussians in 10 dimensions with centres uniform in [−1, 1], {} training and \
         {TEST_ROWS} test points, and γ = 1/(20σ²). The table has linear PCA's error over kernel PCA's. The paper's is one draw. `Model::denoise` starts each \
         pre-image from the noisy point. The last column is for `reconstruct`, which has only the scores to go on.",
        rows.text("rows")
    ));
    let line = |(noise, count, theirs): (f64, usize, f64)| {
        let ours = ratios(noise, count, "denoising_error");
        vec![
            noise.to_string(),
            count.to_string(),
            show(middle(noise, count)),
            format!("{} to {}", show(ours[0]), show(ours[ours.len() - 1])),
            theirs.to_string(),
            show(median(&ratios(noise, count, "error_from_scores"))),
        ]
    };
    page.table(
        &["σ", "k", "median ratio", "range over seeds", "the paper's", "from scores alone"],
        cases().map(line),
    );
    Ok(())
}

fn nystrom(page: &mut Experiment, results: &Results) -> Result {
    let plot = Plot {
        x_label: Some("most landmarks".into()),
        x_scale: Some(Scale::Log),
        ..Plot::new("set.landmarks", "value_error")
    }
    .only("backend", &["kernel-nystrom"]);
    let mut figure = plot.figure(results)?;
    let rows = plot.rows(results)?;
    let mut clauses = Vec::new();
    let most = rows.most("set.landmarks");
    for (panel, rows) in figure.panels.iter_mut().zip(rows.groups(&["data"])) {
        panel.guide(
            "its own bound",
            rows.groups(&["set.landmarks"])
                .iter()
                .map(|rows| (rows.median("set.landmarks"), rows.median("value_bound"))),
        );
        let last = rows.with("set.landmarks", most);
        clauses.push(format!(
            "{} (bound {}) on \"{}\"",
            error(last.median("value_error")),
            error(last.median("value_bound")),
            rows.text("data")
        ));
    }
    let finding = format!(
        "Landmarks work best on data of few dimensions, and the model's own bound is cautious. With up to {most}, the worst error in five variances is {}.",
        text::list(&clauses)
    );
    page.figure("landmarks", "Nyström error against landmarks", figure, &finding)
}
