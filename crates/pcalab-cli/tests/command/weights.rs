//! `--weights` against repeated rows, and `--no-center` against a plain SVD.

use pcalab::Mat;
use serde_json::json;

use super::*;

/// Enough rows to be read in blocks under `IN_BLOCKS`.
const TALL: usize = 120_000;
const IN_BLOCKS: &str = "--memory 1MB";

/// The columns `a`, `b` and `c` of a row.
fn cells(row: usize) -> [usize; 3] {
    [row * row % 101 + 50, row * 7 % 31 + row * row % 101 / 3, row % 13]
}

fn weight(row: usize) -> usize {
    row * 5 % 7 % 4
}

/// `weighted.csv`, whose second column is `w`, and `repeated.csv`, which has each row that many times.
/// With `gaps`, some cells of `b` are missing. The last column holds one of three words.
fn desk(rows: usize, gaps: bool) -> Desk {
    let mut weighted = String::from("a,w,b,c,kind\n");
    let mut repeated = String::from("a,b,c,kind\n");
    for row in 0..rows {
        let [a, b, c] = cells(row);
        let b = if gaps && row % 11 == 3 { String::new() } else { b.to_string() };
        let kind = ["x", "y", "z"][row * row % 5 % 3];
        weighted += &format!("{a},{},{b},{c},{kind}\n", weight(row));
        repeated += &format!("{a},{b},{c},{kind}\n").repeat(weight(row));
    }
    let desk = Desk::new();
    desk.write("weighted.csv", &weighted);
    desk.write("repeated.csv", &repeated);
    desk
}

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

/// Asserts that two fits have the same means, ratios and first axis.
#[track_caller]
fn assert_alike(found: &Value, expected: &Value) {
    for key in ["mean", "explained_variance_ratio"] {
        assert_near(&found[key], &numbers(&expected[key]));
    }
    let axes =
        numbers(&found["components"][0]).into_iter().zip(numbers(&expected["components"][0]));
    let cosine: f64 = axes.map(|(found, expected)| found * expected).sum();
    assert!(1.0 - cosine < 1e-12, "{cosine}");
}

#[test]
fn whole_weights_give_the_fit_of_repeated_rows() {
    for (gaps, flags) in [
        (false, "-k 2"),
        (false, "-k 2 --standardize --backend svd"),
        (false, "-k 2 --no-center --backend krylov"),
        (true, "-k 2 --missing drop"),
        (true, "-k 2 --missing mean --standardize"),
        (true, "-k 2 --missing mean --categorical kind"),
    ] {
        let desk = desk(60, gaps);
        let found = desk.json(&format!("fit weighted.csv --weights w {flags}"), 0);
        let expected = desk.json(&format!("fit repeated.csv {flags}"), 0);
        assert_eq!(found["feature_names"], expected["feature_names"]);
        assert_alike(&found, &expected);
    }
}

#[test]
fn a_file_in_blocks_is_weighted_alike() {
    let desk = desk(TALL, true);
    for flags in ["--missing mean", "--missing drop --no-center"] {
        let found = desk.json(&format!("fit weighted.csv --weights 2 {flags} {IN_BLOCKS}"), 0);
        assert_alike(&found, &desk.json(&format!("fit repeated.csv {flags}"), 0));
    }
}

#[test]
fn arrays_and_sparse_files_are_weighted_and_transformed_with_their_weights_still_in() {
    let desk = desk(60, false);
    let expected = desk.json("fit repeated.csv -k 2 --model plain.json", 0);
    let scores = desk.json("transform plain.json weighted.csv", 0);
    let entry = |row: usize, column: usize| {
        let [a, b, c] = cells(row);
        [a, weight(row), b, c][column] as f64
    };
    desk.save("rows.npy", &Mat::from_fn(60, 4, entry));
    desk.save("columns.npy", &Mat::from_fn(4, 60, |i, j| entry(j, i)));
    desk.save("unweighted.npy", &Mat::from_fn(60, 3, |i, j| cells(i)[j] as f64));
    let mut market = String::from("%%MatrixMarket matrix array real general\n60 4\n");
    for cell in 0..240 {
        market += &format!("{}\n", entry(cell % 60, cell / 60));
    }
    desk.write("rows.mtx", &market);

    for file in ["weighted.csv", "rows.npy", "columns.npy --transpose", "rows.mtx"] {
        let found = desk.json(&format!("fit {file} --weights 2 -k 2 --model m.json"), 0);
        assert_alike(&found, &expected);
        for new in [file, &format!("{file} --weights 2"), "unweighted.npy"] {
            let transformed = desk.json(&format!("transform m.json {new}"), 0);
            assert_near(&transformed["rows"][5], &numbers(&scores["rows"][5]));
        }
    }
}

#[test]
fn without_centring_the_fit_is_a_plain_svd_whole_and_in_blocks() {
    let desk = desk(TALL, false);
    let data = Mat::from_fn(TALL, 3, |i, j| cells(i)[j] as f64);
    let singular_values = data.singular_values().unwrap();
    let variances: Vec<f64> =
        singular_values.iter().map(|value| value * value / (TALL - 1) as f64).collect();
    for flags in ["-k 3", IN_BLOCKS] {
        let found = desk.json(&format!("fit weighted.csv --exclude w --no-center {flags}"), 0);
        assert_eq!(found["mean"], json!([0.0, 0.0, 0.0]));
        assert_near(&found["explained_variance"], &variances);
    }
}

#[test]
fn rows_of_no_weight_take_no_part_in_the_limits_the_diagnoses_or_the_report() {
    let mut kept = String::from("a,b,c\n");
    let mut masked = String::from("a,b,c,w\n");
    for row in 0..200 {
        let [a, b, c] = cells(row);
        kept += &format!("{a},{b},{c}\n");
        masked += &format!("{a},{b},{c},3\n");
        if row % 40 == 0 {
            masked += "9000,-9000,9000,0\n";
        }
    }
    let desk = Desk::new();
    desk.write("kept.csv", &kept);
    desk.write("masked.csv", &masked);
    let expected = desk.json("fit kept.csv -k 1 --model kept.json --report kept.html", 0);
    let found = desk.json("fit masked.csv --weights w -k 1 --model m.json --report m.html", 0);
    assert_eq!(found["diagnoses"], expected["diagnoses"]);
    let cutoffs = |file: &str| {
        let model = pcalab::Model::load(desk.0.path().join(file)).unwrap();
        let limits = model.limits().unwrap();
        [limits.score_cutoff, limits.orthogonal_cutoff]
    };
    assert_near(&json!(cutoffs("m.json")), &cutoffs("kept.json"));
    let marks = |page: &str| desk.read(page).matches("<circle").count();
    assert_eq!(marks("m.html"), marks("kept.html"));
}

#[test]
fn compare_and_advise_see_the_weights() {
    let desk = desk(60, false);
    let compared = desk.json("compare weighted.csv --weights w --backends svd,kernel", 0);
    let statuses: Vec<&Value> =
        compared["results"].as_array().unwrap().iter().map(|row| &row["status"]).collect();
    assert_eq!(statuses, ["ok", "skipped"]);

    // The column `b` varies widely only in the rows of no weight.
    let mut text = String::from("a,b,w\n,0,1\n");
    for row in 0..TALL {
        let is_weighted = row % 2 == 0;
        let b = if is_weighted { row % 3 } else { row % 1009 };
        text += &format!("{},{b},{}\n", row % 1013, u8::from(is_weighted));
    }
    desk.write("tall.csv", &text);
    for flags in ["-k 2", IN_BLOCKS] {
        let advice = desk.json(&format!("advise tall.csv --weights w --missing mean {flags}"), 0);
        // The variances are about 1013²/12 and 2/3, and without the weights they would be alike.
        assert!(advice["variance_range"].as_f64().unwrap() > 1e4, "{advice}");
    }
}

#[test]
fn what_weights_rule_out_is_said_or_refused() {
    let desk = desk(60, false);
    let (_, notes) = desk.run("fit weighted.csv --weights w --report r.html", 0);
    let note = "unequal weights, so there are no limits on outliers";
    assert!(notes.contains(note) && desk.read("r.html").contains(note));
    let scree = desk.json("choose weighted.csv --weights w", 0);
    let expected = desk.json("fit weighted.csv --weights w", 0);
    assert_near(&scree["variances"], &numbers(&expected["explained_variance"]));

    desk.write("negative.csv", "a,w,b\n1,1,2\n3,-2,5\n4,1,1\n");
    let refusals = [
        ("fit weighted.csv --weights w --outliers o.csv", 1, "without --weights"),
        ("fit weighted.csv --weights w --target kind", 1, "rows that count equally"),
        ("fit weighted.csv --weights w --backend kernel", 1, "cannot weight the rows"),
        ("fit weighted.csv --weights w --missing ppca", 1, "cannot weight the rows"),
        ("fit weighted.csv --weights kind", 1, "line 2, column 5 (`kind`)"),
        ("fit weighted.csv --weights w:b", 1, "one column"),
        ("fit negative.csv --weights w", 1, "row 2, column `w` is -2"),
        ("evaluate weighted.csv --weights w", 2, "--weights"),
        ("advise --rows 9 --cols 3 --weights w", 2, "--weights"),
        ("fit weighted.csv --no-center --categorical kind", 2, "--no-center"),
    ];
    for (line, status, message) in refusals {
        let (_, error) = desk.run(line, status);
        assert!(error.contains(message), "{line}: {error}");
    }
}
