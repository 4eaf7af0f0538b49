//! Other libraries' methods, by way of `experiments/outside/methods.py`.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use pcalab::{Mat, text};
use pcalab_eval::results::Results;
use pcalab_experiments::{Experiment, Result, record};
use pcalab_report::Plot;
use pcalab_report::figure::Scale;
use serde_json::{Value, json};

use crate::problems::Problem;

/// The variable that names an interpreter with those libraries.
pub const PYTHON: &str = "PCALAB_OUTSIDE_PYTHON";

pub fn table(python: &OsStr, problems: &[Problem]) -> Result<Results> {
    let rows = |problem: &Problem| {
        problem.data.row_iter().map(|row| row.iter().copied().collect::<Value>()).collect::<Value>()
    };
    let input = tempfile::NamedTempFile::new()?;
    std::fs::write(input.path(), problems.iter().map(rows).collect::<Value>().to_string())?;
    let output = Command::new(python)
        .arg("experiments/outside/methods.py")
        .arg(input.path())
        .stderr(Stdio::inherit())
        .output()?;
    if !output.status.success() {
        return Err("the outside methods failed".into());
    }
    let answer = serde_json::from_slice::<Value>(&output.stdout)?;
    let mut results = Results::default();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    for (problem, found) in problems.iter().zip(list(&answer["embeddings"])) {
        for method in list(&found) {
            let name = method["method"].as_str().unwrap_or("");
            let points = serde_json::from_value::<Vec<[f64; 2]>>(method["embedding"].clone())?;
            let scores = Mat::from_fn(points.len(), 2, |i, j| points[i][j]);
            let mut cells = crate::judged(
                problem,
                (name, name),
                &scores,
                method["seconds"].as_f64().unwrap_or(f64::NAN),
            )?;
            cells.push(("library".into(), method["library"].as_str().unwrap_or("").into()));
            results.push(cells);
        }
    }
    for step in list(&answer["linear_autoencoder"]) {
        results.push(record(
            json!({ "data": "digits", "method": "linear autoencoder", "steps": step[0] }),
            json!({ "sine": step[1] }),
        ));
    }
    Ok(results)
}

pub fn autoencoder(page: &mut Experiment, table: &Results) -> Result {
    let plot = Plot {
        y_label: Some("sine of the largest angle to PCA's span".into()),
        y_scale: Some(Scale::Log),
        ..Plot::new("steps", "sine").only("data", &["digits"])
    };
    let rows = plot.rows(table)?;
    let at = |steps: f64| {
        format!("{} after {steps}", text::error(rows.with("steps", steps).median("sine")))
    };
    let finding = format!(
        "An autoencoder with no nonlinearity can do no better than PCA, and converges to its span. With five hidden units on the digits, the sine \
         of the angle between them is {} steps of L-BFGS, and {}.",
        at(rows.least("steps")),
        at(rows.most("steps"))
    );
    page.figure(
        "linear-autoencoder",
        "A linear autoencoder finds PCA's span",
        plot.figure(table)?,
        &finding,
    )
}
