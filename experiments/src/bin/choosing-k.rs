//! How often does each rule find a planted rank?

use pcalab::{Effort, Mat, Pca, Rule, text};
use pcalab_eval::results::{Results, Rows};
use pcalab_experiments::{Experiment, Result, mean, record};
use pcalab_linalg::random::Random;
use pcalab_report::Plot;
use pcalab_report::figure::Scale;
use serde_json::json;

const RANK: usize = 5;
const NOISE: [f64; 6] = [0.125, 0.25, 0.5, 1.0, 2.0, 4.0];

fn main() -> std::process::ExitCode {
    Experiment::main("choosing-k", "Choosing k", run)
}

/// The signal has a variance of 1 in the average column. The columns' noise spans a factor of `spread`.
fn draw((rows, columns): (usize, usize), noise: f64, spread: f64, seed: u64) -> Mat<f64> {
    let mut random = Random::new(seed);
    let axes = random.orthonormal(columns, RANK);
    let sizes = |j: usize| (RANK - j) as f64 * columns as f64 / 15.0;
    let signal = random.matrix(rows, RANK)
        * Mat::from_fn(RANK, columns, |j, i| sizes(j).sqrt() * axes[(i, j)]);
    let deviation = |j: usize| noise * spread.powf(j as f64 / (columns - 1) as f64 - 0.5);
    Mat::from_fn(rows, columns, |i, j| signal[(i, j)] + deviation(j) * random.sample())
}

fn table(shapes: &[(usize, usize)], draws: u64) -> Result<Results> {
    let mut results = Results::default();
    for (&shape, (kind, spread)) in [("equal", 1.0), ("unequal", 4.0)]
        .iter()
        .flat_map(|&kind| shapes.iter().map(move |shape| (shape, kind)))
    {
        for noise in NOISE {
            let fit = |seed| {
                Pca::new()
                    .components(1)
                    .scree(Effort::Full)
                    .seed(seed)
                    .fit(&draw(shape, noise, spread, seed))
            };
            let models = (0..draws).map(fit).collect::<pcalab::Result<Vec<_>>>()?;
            for place in 0..=Rule::ALL.len() {
                let picks = || {
                    models.iter().filter_map(|model| model.scree()).map(|scree| &scree.picks[place])
                };
                // A rule that gives no k wants more than it looks at.
                let share = |order| {
                    picks().filter(|pick| pick.k.unwrap_or(usize::MAX).cmp(&RANK) == order).count()
                        as f64
                        / draws as f64
                };
                let [under, right, over] = [-1, 0, 1].map(|side: i32| share(side.cmp(&0)));
                let rule = picks().next().map(|pick| &pick.rule);
                let factors = json!({ "columns_noise": kind, "data": format!("{} × {}", shape.0, shape.1), "noise": noise, "rule": rule });
                results
                    .push(record(factors, json!({ "right": right, "under": under, "over": over })));
            }
        }
    }
    Ok(results)
}

fn ranking(rows: &Rows<'_>) -> String {
    let mut rules = rows.groups(&["rule"]);
    rules.sort_by(|a, b| mean(b, "right").total_cmp(&mean(a, "right")));
    let each =
        |rule: &Rows<'_>| format!("`{}` in {:.0}%", rule.text("rule"), 100.0 * mean(rule, "right"));
    text::list(&rules.iter().map(each).collect::<Vec<_>>())
}

fn run(page: &mut Experiment) -> Result {
    let (shapes, draws) =
        page.size((vec![(200, 20), (1000, 100), (60, 300)], 20), (vec![(40, 10)], 2));
    let results =
        page.own_table(&format!("shapes {shapes:?}, {draws} draws"), || table(&shapes, draws))?;
    page.say(&format!(
        "The data is normal: {RANK} components with variances in the ratio 5 : 4 : 3 : 2 : 1, which give the average column a variance of 1, \
         plus noise. Each point is {draws} draws. At the highest noise the weakest components are buried, and no rule could find them."
    ));
    for (kind, title) in [
        ("equal", "Noise of one size"),
        ("unequal", "Noise that differs fourfold among the columns"),
    ] {
        let plot = Plot {
            x_label: Some("standard deviation of the noise".into()),
            y_label: Some("share of draws with the right k".into()),
            y_scale: Some(Scale::Linear),
            ..Plot::new("noise", "right")
                .only("columns_noise", &[kind])
                .series(&["rule"])
                .panels(&["data"])
        };
        let rows = plot.rows(&results)?;
        let finding = format!(
            "With {kind} noise, the planted rank is found by {} of the draws.",
            ranking(&rows)
        );
        page.figure(kind, title, plot.figure(&results)?, &finding)?;
        let row = |rule: &Rows<'_>| {
            let shares =
                ["under", "right", "over"].map(|side| format!("{:.0}%", 100.0 * mean(rule, side)));
            [rule.text("rule").to_string()].into_iter().chain(shares).collect()
        };
        page.table(
            &["rule", "too few", "right", "too many"],
            rows.groups(&["rule"]).iter().map(row),
        );
    }
    Ok(())
}
