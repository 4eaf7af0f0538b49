//! Where does whitening help k-means, and where does it hurt?

use std::collections::HashMap;

use pcalab::backends::Auto;
use pcalab::{Pca, Whitening};
use pcalab_data::Sample;
use pcalab_eval::pipeline::{Classes, Pipeline, Task};
use pcalab_eval::results::Results;
use pcalab_experiments::{Experiment, Result, record};
use pcalab_report::Plot;
use pcalab_report::figure::Scale;
use serde_json::json;

const RIDGE: f64 = 1.0;

fn main() -> std::process::ExitCode {
    Experiment::main("whitening", "Whitening before k-means", run)
}

/// Hubert and Arabie's adjusted Rand index: 1 for the same grouping, and 0 on average for a random one.
fn adjusted_rand(one: &[usize], other: &[usize]) -> f64 {
    let pairs = |key: &dyn Fn(usize) -> (usize, usize)| {
        let mut sizes = HashMap::new();
        for row in 0..one.len() {
            *sizes.entry(key(row)).or_insert(0usize) += 1;
        }
        sizes.values().map(|size| size * (size - 1) / 2).sum::<usize>() as f64
    };
    let first = pairs(&|row| (one[row], 0));
    let second = pairs(&|row| (0, other[row]));
    let expected = first * second / pairs(&|_| (0, 0));
    (pairs(&|row| (one[row], other[row])) - expected) / (first.midpoint(second) - expected)
}

fn table(samples: &[&str]) -> Result<Results> {
    let mut results = Results::default();
    let ridged = Whitening { ridge: RIDGE, ..Whitening::default() };
    for &name in samples {
        let table = Sample::by_name(name)?.read(&Default::default())?;
        let classes = Classes::new(&table.labels[0].cells)?;
        let columns = table.source().shape().1;
        for k in (1..=columns)
            .filter(|k| columns < 20 || [1, 2, 3, 5, 10, 15, 20, 30, 40, 50, 60].contains(k))
        {
            for (scores, whitening) in [
                ("plain", None),
                ("whitened", Some(Whitening::default())),
                ("whitened with a ridge", Some(ridged)),
            ] {
                let mut pca = Pca::new().standardize(name != "digits").components(k);
                pca.whitening = whitening;
                let fitted = Pipeline { pca, backend: &Auto }
                    .fit(table.source(), Task::Cluster(Some(classes.names.len())))?;
                let index = adjusted_rand(&fitted.predict(table.source())?, &classes.of_rows);
                results.push(record(
                    json!({ "data": name, "k": k, "scores": scores }),
                    json!({ "adjusted_rand": index }),
                ));
            }
        }
    }
    Ok(results)
}

fn run(page: &mut Experiment) -> Result {
    let samples = page.size(&["penguins", "wine", "iris", "digits"][..], &["penguins", "wine"]);
    let results = page.own_table(&format!("{samples:?}"), || table(samples))?;
    page.say(&format!(
        "k-means, the best of ten starts, looks for as many clusters as there are known classes. All but the digits are standardised first. \
         The ridge is {RIDGE}. The adjusted Rand index is 1 where the clusters are the classes, and 0 for a random grouping."
    ));
    let all = results.rows();
    let at = |data: &str, k: usize, scores: &str| {
        all.with("data", data).with("k", k).with("scores", scores).median("adjusted_rand")
    };
    let change = |rows: &pcalab_eval::results::Rows<'_>| {
        rows.with("scores", "whitened").median("adjusted_rand")
            - rows.with("scores", "plain").median("adjusted_rand")
    };
    let changes: Vec<f64> = all.groups(&["data", "k"]).iter().map(change).collect();
    let finding = format!(
        "Whitening gives a small component as much say as a large one. That helps if it holds the classes: on penguins at k = 3 the index goes from \
         {:.2} to {:.2}. It hurts if it is noise: on wine at k = 13, from {:.2} to {:.2}, or with the ridge to {:.2}. Of {} settings, it gains over 0.02 in {} and loses that much in {}.",
        at("penguins", 3, "plain"),
        at("penguins", 3, "whitened"),
        at("wine", 13, "plain"),
        at("wine", 13, "whitened"),
        at("wine", 13, "whitened with a ridge"),
        changes.len(),
        changes.iter().filter(|&&change| change > 0.02).count(),
        changes.iter().filter(|&&change| change < -0.02).count(),
    );
    let plot = Plot {
        y_label: Some("adjusted Rand index".into()),
        y_scale: Some(Scale::Linear),
        ..Plot::new("k", "adjusted_rand").series(&["scores"]).panels(&["data"])
    };
    page.figure("clusters", "Clusters against the known classes", plot.figure(&results)?, &finding)
}
