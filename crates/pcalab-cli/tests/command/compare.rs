//! `compare`, and the files that it writes.

use pcalab_eval::{ComponentRow, ResultRow, Status};

use super::*;

#[test]
fn with_no_file_it_runs_on_a_sample() {
    let (stdout, stderr) = Desk::new().run("compare --backends svd", 0);
    assert!(stdout.contains("digits: 1797 × 64") && stdout.contains("PC1 to PC10 are right"));
    assert!(stdout.contains("Use `svd`") && stderr.contains("CC BY 4.0"));
}

#[test]
fn a_wrong_backend_is_a_row_and_not_a_failure() {
    let desk = Desk::new().with_flat_data();
    let compared =
        desk.json("compare flat.csv --backends randomized,svd --set randomized.iterations=0", 0);
    let rows: Vec<ResultRow> = serde_json::from_value(compared["results"].clone()).unwrap();
    assert_eq!(
        (rows[0].status, rows[1].status, &compared["recommended"]),
        (Status::Inaccurate, Status::Ok, &"svd".into())
    );
    assert!(rows[0].subspace_error > Some(0.1) && rows[0].reason.contains("off by up to"));
    // svd holds at least its 120 × 120 triangle.
    assert!(rows[1].peak_bytes >= Some(120 * 120 * 8));
}

#[test]
#[cfg(unix)]
fn the_files_stand_alone_and_keep_a_name_as_text() {
    let desk = Desk::new();
    desk.write("=<script>.csv", &TABLE.replace("who", "<b>"));
    desk.run("compare =<script>.csv --backends auto,svd --out new/place", 0);
    let page = desk.read("new/place/report.html");
    assert!(page.contains("=&lt;script&gt;.csv") && page.matches("<svg").count() == 4);
    assert!(["<script", "<b>", "src=", "href="].iter().all(|outside| !page.contains(outside)));
    assert!(desk.read("new/place/results.csv").contains(",'=<script>.csv,"));
    assert_eq!(desk.read("new/place/components.csv").lines().count(), 1 + 2 * 3);
}

#[test]
fn the_page_survives_data_with_nothing_to_draw() {
    let desk = Desk::new();
    desk.write("still.csv", "a,b\n1,2\n1,2\n");
    desk.run("compare still.csv --backends auto --out a", 0);
    desk.run("compare data.csv --time-limit 0 --out b", 0);
    assert!(
        desk.read("a/report.html").contains("PC1 is right")
            && desk.read("b/report.html").contains("No classical backend")
    );
}

#[test]
fn version_1_results_open() {
    let mut results = csv::Reader::from_reader(&include_bytes!("../fixtures/results-v1.csv")[..]);
    let rows: Vec<ResultRow> = results.deserialize().collect::<Result<_, _>>().unwrap();
    let summary: Vec<_> =
        rows.iter().map(|row| (row.backend.as_str(), row.status, row.passes)).collect();
    assert_eq!(summary, [("auto", Status::Ok, Some(1)), ("nalgebra", Status::Skipped, None)]);

    let mut components =
        csv::Reader::from_reader(&include_bytes!("../fixtures/components-v1.csv")[..]);
    let rows: Vec<ComponentRow> = components.deserialize().collect::<Result<_, _>>().unwrap();
    assert_eq!(
        rows.iter().map(|row| (row.component, row.right)).collect::<Vec<_>>(),
        [(1, true), (2, true)]
    );
}
