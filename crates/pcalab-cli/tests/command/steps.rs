//! `--row-total`, `--log` and `--most-variable`, against the same command on a file that was prepared by hand.

use pcalab_eval::results::Results;
use serde_json::json;

use super::*;

const STEPS: &str = "--row-total 100 --log --most-variable 8";
const ROWS: usize = 90;
const COLUMNS: usize = 14;

fn count(i: usize, j: usize) -> f64 {
    let draw = (i * i * (j + 3) + 7 * i * j + 11 * j * j + i) % 23;
    (draw.saturating_sub(8) * if j % 3 == i % 3 { 1 + j } else { 1 }) as f64
}

/// A table of these `columns`, after a column of classes.
fn table(columns: &[usize], cell: impl Fn(usize, usize) -> f64) -> String {
    let header: String = columns.iter().map(|j| format!(",g{j}")).collect();
    let cells = |i: usize| columns.iter().map(|&j| format!(",{}", cell(i, j))).collect::<String>();
    let rows: String =
        (0..ROWS).map(|i| format!("{}{}\n", ["x", "y", "z"][i % 3], cells(i))).collect();
    format!("kind{header}\n{rows}")
}

/// `counts.csv`, its model, and `prepared.csv` with the columns that the model chose.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("counts.csv", &table(&Vec::from_iter(0..COLUMNS), count));
    let (_, notes) = desk.run(&format!("fit counts.csv -k 3 {STEPS} --model model.json"), 0);
    assert!(notes.contains("chose the 8 most variable of 14 columns"), "{notes}");
    let model: Value = serde_json::from_str(&desk.read("model.json")).unwrap();
    let chosen: Vec<usize> =
        serde_json::from_value(model["model"]["steps"]["chosen"].clone()).unwrap();
    let total = |i: usize| (0..COLUMNS).map(|j| count(i, j)).sum::<f64>();
    desk.write("prepared.csv", &table(&chosen, |i, j| (100.0 * count(i, j) / total(i)).ln_1p()));
    desk
}

/// Asserts that two tables have the same words, and nearly the same numbers.
#[track_caller]
fn assert_same_table(found: &str, expected: &str) {
    let [found, expected] = [found, expected].map(|text| Vec::from_iter(text.split([',', '\n'])));
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        match (found.parse::<f64>(), expected.parse::<f64>()) {
            (Ok(a), Ok(b)) => assert!((a - b).abs() <= 1e-8 * (1.0 + b.abs()), "{a} is not {b}"),
            _ => assert_eq!(found, expected),
        }
    }
}

#[test]
fn a_fit_and_its_model_give_what_prepared_rows_give() {
    let desk = desk();
    let outputs = "-k 3 --scores scores.csv --outliers outliers.csv --report report.html";
    let expected = desk.json(&format!("fit prepared.csv {outputs}"), 0);
    let [scores, outliers] = ["scores.csv", "outliers.csv"].map(|name| desk.read(name));
    let found = desk.json(&format!("fit counts.csv {STEPS} {outputs}"), 0);
    assert_eq!(found["feature_names"], expected["feature_names"]);
    assert_eq!(found["diagnoses"], expected["diagnoses"]);
    assert_same_table(&desk.read("scores.csv"), &scores);
    assert_same_table(&desk.read("outliers.csv"), &outliers);
    assert_same_table(&desk.run("transform model.json counts.csv", 0).0, &scores);

    // New rows are matched by name, and all their columns count towards the total.
    desk.write("reversed.csv", &table(&Vec::from_iter((0..COLUMNS).rev()), count));
    assert_same_table(&desk.run("transform model.json reversed.csv", 0).0, &scores);
    desk.run("transform model.json prepared.csv", 1);
    let (rebuilt, _) = desk.run("reconstruct model.json scores.csv", 0);
    assert_eq!(rebuilt.lines().next(), desk.read("prepared.csv").lines().next());
}

#[test]
fn the_other_commands_see_the_prepared_rows() {
    let desk = desk();
    let both = |command: &str, flags: &str| {
        let expected = desk.json(&format!("{command} prepared.csv {flags}"), 0);
        (desk.json(&format!("{command} counts.csv {flags} {STEPS}"), 0), expected)
    };
    let numbers = |list: &Value| -> Vec<f64> { serde_json::from_value(list.clone()).unwrap() };
    let (found, expected) = both("choose", "--seed 0");
    assert_near(&found["variances"], &numbers(&expected["variances"]));
    let (found, expected) = both("compare", "-k 3 --backends svd,krylov");
    let last = |comparison: &Value| json!([comparison["components"][2]["reference_variance"]]);
    assert_near(&last(&found), &numbers(&last(&expected)));
    let (found, expected) = both("advise", "-k 3");
    assert_eq!(found["basis"], expected["basis"]);
    let (found, _) = both("evaluate", "-k 3 --target kind");
    assert_eq!(found["results"][0]["k"], 8);

    desk.run("fit prepared.csv -k 3 --scores scores.csv", 0);
    desk.run(&format!("grade counts.csv --scores scores.csv {STEPS}"), 0);
    desk.run("grade counts.csv --scores scores.csv", 3);
}

#[test]
fn a_spec_takes_the_steps_as_keys() {
    let desk = desk();
    let steps = "row_total = 100\nlog = true\nmost_variable = [8, 5]";
    desk.write(
        "spec.toml",
        &format!(
            "backends = [\"svd\"]\nk = 3\nrepeats = 1\n[[data]]\nfile = \"counts.csv\"\n{steps}\n"
        ),
    );
    desk.run("sweep spec.toml --out swept", 0);
    let results = Results::read(&desk.0.path().join("swept/results.csv")).unwrap();
    let column = |name: &str| Vec::from_iter(results.rows().iter().map(|row| row.text(name)));
    assert_eq!(column("columns"), ["8", "5"]);
    assert_eq!(column("most_variable"), ["8", "5"]);
    assert_eq!(column("status"), ["ok", "ok"]);
}

#[test]
fn values_and_options_that_the_steps_cannot_take_are_refused() {
    let desk = Desk::new();
    desk.write("negative.csv", &TABLE.replace("r,13", "r,-13"));
    let failures = [
        ("fit negative.csv --row-total 10", 1, "needs values of at least 0"),
        ("fit negative.csv --log", 1, "needs values above -1"),
        ("fit data.csv --row-total 0", 1, "--row-total is 0"),
        ("fit data.csv --most-variable 2 -k 3", 1, "from 1 to 2"),
        ("fit data.csv --log --categorical who", 2, "cannot be used with"),
    ];
    for (line, status, message) in failures {
        let (_, stderr) = desk.run(line, status);
        assert!(stderr.contains(message), "{line}: {stderr}");
    }
}
