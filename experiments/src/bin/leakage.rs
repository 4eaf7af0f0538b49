//! What does it do to a held-out score if PCA sees the held-out rows?

use pcalab::{Mat, Model, Pca, Source, backends::Auto, text};
use pcalab_data::Sample;
use pcalab_eval::pipeline::{Classes, Fold, Learner, Task};
use pcalab_eval::results::Results;
use pcalab_experiments::{Experiment, Result, mean, record};
use pcalab_linalg::random::Random;
use pcalab_report::Plot;
use pcalab_report::figure::Scale;
use serde_json::json;

const WAYS: [&str; 3] = ["inside each fold", "before the split", "again on the test rows"];
/// The k that the findings quote.
const K: usize = 10;

fn main() -> std::process::ExitCode {
    Experiment::main("leakage", "Leaks between training and test rows", run)
}

/// 64 rows in eight classes, whose means differ by `signal` times the noise.
fn wide(columns: usize, signal: f64, seed: u64) -> (Mat<f64>, Vec<usize>) {
    let mut random = Random::new(seed);
    let classes = Vec::from_iter((0..64).map(|row| row % 8));
    let means = random.matrix(8, columns) * signal;
    (Mat::from_fn(64, columns, |i, j| means[(classes[i], j)] + random.sample()), classes)
}

/// The accuracy over five folds, for each of the `WAYS`.
fn accuracies(source: Source<'_>, classes: &[usize], k: usize, seed: u64) -> Result<[f64; 3]> {
    let fit = |rows: Source<'_>| Pca::new().components(k).whiten(true).fit_source(&Auto, rows);
    let everything = fit(source)?;
    let mut right = [0; 3];
    for Fold { training, held_out } in Fold::stratified(classes, 5, seed)? {
        let known = Vec::from_iter(training.iter().map(|&row| classes[row]));
        let test = source.pick(&held_out);
        let training = source.pick(&training);
        let learn = |model: &Model| {
            Learner::fit(
                model.transform_source(training.source())?.as_ref(),
                Task::Classify(&known),
            )
        };
        let own = fit(training.source())?;
        let refitted = fit(test.source())?;
        let honest = learn(&own)?;
        let leaky = learn(&everything)?;
        for (right, (learner, model)) in
            right.iter_mut().zip([(&honest, &own), (&leaky, &everything), (&honest, &refitted)])
        {
            let found = learner.predict(model.transform_source(test.source())?.as_ref());
            *right +=
                held_out.iter().zip(found).filter(|&(&row, found)| classes[row] == found).count();
        }
    }
    Ok(right.map(|right| right as f64 / classes.len() as f64))
}

fn table(counts: &[usize], (digit_rows, columns): (usize, usize), seeds: u64) -> Result<Results> {
    let digits = Sample::by_name("digits")?.read(&Default::default())?;
    let mut results = Results::default();
    let labels = Classes::new(&digits.labels[0].cells[..digit_rows])?.of_rows;
    for seed in 0..seeds {
        let [signal, noise] = [0.2, 0.0].map(|signal| wide(columns, signal, seed));
        let problems = [
            ("digits", digits.source().rows(0..digit_rows), &labels),
            ("wide, with signal", Source::F64(signal.0.as_ref()), &signal.1),
            ("wide, only noise", Source::F64(noise.0.as_ref()), &noise.1),
        ];
        for ((name, source, classes), &k) in
            problems.iter().flat_map(|problem| counts.iter().map(move |k| (problem, k)))
        {
            for (way, accuracy) in WAYS.iter().zip(accuracies(*source, classes, k, seed)?) {
                results.push(record(
                    json!({ "data": name, "k": k, "fitted": way, "seed": seed }),
                    json!({ "accuracy": accuracy }),
                ));
            }
        }
    }
    Ok(results)
}

fn run(page: &mut Experiment) -> Result {
    let (counts, sizes, seeds) =
        page.size((&[2, 4, 6, 8, K][..], (1797, 2000), 10), (&[K][..], (100, 100), 1));
    let results = page
        .own_table(&format!("k {counts:?}, sizes {sizes:?}, {seeds} seeds"), || {
            table(counts, sizes, seeds)
        })?;
    page.say(&format!(
        "Logistic regression on whitened scores is cross-validated in five stratified folds, from {}. The wide data is 64 × {}, in eight \
         classes whose means differ by a fifth of the noise, or not at all. `pcalab evaluate` fits inside each fold.",
        text::count(seeds as usize, "seed"),
        sizes.1
    ));
    let quoted = results.rows().with("k", K);
    let at = |data: &str, way: usize| {
        100.0 * mean(&quoted.with("data", data).with("fitted", WAYS[way]), "accuracy")
    };
    let change =
        |data: &str, way: usize| format!("from {:.1}% to {:.1}%", at(data, 0), at(data, way));
    let findings = [
        format!(
            "At k = {K}, fitting PCA before the split takes the mean accuracy {} on digits, {} on wide data with signal, and {} on wide noise. \
             PCA never sees the classes, so it cannot invent a signal; but where rows are few, it can flatter one.",
            change("digits", 1),
            change("wide, with signal", 1),
            change("wide, only noise", 1)
        ),
        format!(
            "A second fit has other axes and signs, so the learner is asked about features that it never saw. At k = {K} that takes the accuracy {} on digits.",
            change("digits", 2)
        ),
    ];
    let titles =
        [("before", "PCA fitted before the split"), ("again", "PCA fitted again on the test rows")];
    for (way, ((name, title), finding)) in (1..).zip(titles.into_iter().zip(findings)) {
        let plot = Plot {
            y_scale: Some(Scale::Linear),
            ..Plot::new("k", "accuracy")
                .only("fitted", &[WAYS[0], WAYS[way]])
                .series(&["fitted"])
                .panels(&["data"])
        };
        page.figure(name, title, plot.figure(&results)?, &finding)?;
    }
    Ok(())
}
