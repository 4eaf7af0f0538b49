//! `sweep` and `plot`.

use std::process::Stdio;

use pcalab_eval::results::Results;
use pcalab_eval::sweep::Manifest;

use super::*;

const GRID: &str = r#"
backends = ["svd", { name = "randomized", iterations = [0, 7] }]
dtype = ["f64", "f32"]
k = 2
seeds = 2

[[data]]
generator = "spectrum"
shape = ["60x30", "30x60"]

[[data]]
file = "data.csv"
"#;

impl Desk {
    pub fn results(&self, folder: &str) -> Results {
        Results::read(&self.0.path().join(folder).join("results.csv")).unwrap()
    }
}

#[test]
fn a_spec_is_the_product_of_its_lists() {
    let desk = Desk::new();
    desk.write("grid.toml", GRID);
    assert_eq!(desk.json("sweep grid.toml", 0)["trials"], 3 * 2 * 2 * 3);
    let results = desk.results("grid");
    let rows = results.rows();
    assert_eq!(rows.groups(&["data", "shape", "dtype", "seed", "set.iterations"]).len(), 36);
    assert_eq!(rows.with("backend", "svd").with("status", "ok").len(), 12);
    let error = |steps| rows.with("shape", "60x30").with("set.iterations", steps);
    assert!(error(0).least("subspace_error") > 100.0 * error(7).most("subspace_error"));

    let manifest = Manifest::read(&desk.0.path().join("grid/manifest.json")).unwrap();
    assert_eq!((manifest.spec.as_str(), manifest.seeds.len()), (GRID, 2));
    assert!(manifest.files.contains_key("data.csv") && manifest.libraries.contains_key("faer"));
    assert!(manifest.compiler.starts_with("rustc 1."));
    assert!(desk.read("grid/report.html").contains("<svg"));
}

#[test]
fn generated_data_has_its_known_answer() {
    let desk = Desk::new();
    let spec = r#"
        repeats = 1
        [[data]]
        generator = "low-rank"
        shape = "120x100"
        rank = 3
        corrupt_cells = 0.05
        k = 3
        backends = ["auto", "robust"]
        [[data]]
        generator = "circles"
        shape = "200x2"
        k = 2
        backends = ["auto", { name = "kernel", k = 3 }]
    "#;
    desk.write("known.toml", spec);
    desk.run("sweep known.toml", 0);
    let results = desk.results("known");
    let of = |backend: &str, column: &str| results.rows().with("backend", backend).most(column);
    assert!(of("robust", "recovery_error") < 1e-6 && of("auto", "recovery_error") > 1.0);
    assert_eq!(of("robust", "misflagged"), 0.0);
    assert!(of("kernel", "position_correlation") > 0.9 && of("auto", "position_correlation") < 0.3);
}

#[test]
fn a_robust_fit_that_misses_the_planted_signal_is_inaccurate() {
    let desk = Desk::new();
    let spec = r#"
        repeats = 1
        [[data]]
        generator = "low-rank"
        shape = "80x80"
        rank = 8
        corrupt_cells = [0.02, 0.45]
        backends = "robust"
        [[data]]
        generator = "spectrum"
        shape = "400x12"
        k = 3
        noise = 0.05
        corrupt_rows = [0.1, 0.7]
        backends = "robust-rows"
    "#;
    desk.write("planted.toml", spec);
    desk.run("sweep planted.toml", 0);
    let results = desk.results("planted");
    let rows = results.rows();
    let ends: Vec<_> = rows.iter().map(|row| row.text("status")).collect();
    assert_eq!(ends, ["ok", "inaccurate", "ok", "inaccurate"]);
    assert!(rows[1].text("reason").starts_with("it misses the planted signal"));
}

#[test]
fn a_failure_is_a_row() {
    let desk = Desk::new();
    desk.write("gap.csv", &TABLE.replace("q,7", "q,"));
    let data = "[[data]]\nfile = ['gap.csv', 'data.csv']";
    desk.write("s.toml", &format!("backends = 'svd'\nk = [3, 4]\n{data}"));
    desk.run("sweep s.toml", 0);
    let results = desk.results("s");
    let ends: Vec<_> = results.rows().iter().map(|row| row.text("status")).collect();
    assert_eq!(ends, ["failed", "failed", "ok", "failed"]);
    assert!(results.rows()[0].text("reason").contains("line 3, column 2"));
    assert!(results.rows()[3].text("reason").contains("from 1 to 3"));
}

#[test]
fn a_killed_sweep_carries_on_to_the_same_table() {
    let desk = Desk::new();
    desk.write("grid.toml", &GRID.replace("seeds = 2", "seeds = 40"));
    let mut child = desk.command("sweep grid.toml").stderr(Stdio::null()).spawn().unwrap();
    while !desk.0.path().join("grid/results.csv").exists() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let begun = desk.results("grid");

    desk.run("sweep grid.toml", 0);
    desk.run("sweep grid.toml --out whole", 0);
    let (resumed, whole) = (desk.results("grid"), desk.results("whole"));
    assert_eq!(resumed.without_costs(), whole.without_costs());
    // A time that is the same to the nanosecond was not measured again.
    assert_eq!(resumed.rows().text("seconds"), begun.rows().text("seconds"));
}

#[test]
fn it_does_not_mix_or_drop_earlier_results() {
    let desk = Desk::new();
    desk.write("grid.toml", GRID);
    desk.run("sweep grid.toml", 0);
    let before = desk.read("grid/results.csv");
    desk.write("grid.toml", &GRID.replace("k = 2", "k = 1"));
    assert!(desk.run("sweep grid.toml", 1).1.contains("the spec lacks their trial"));
    desk.write("grid.toml", GRID);
    desk.write("data.csv", &TABLE.replace("13", "14"));
    assert!(desk.run("sweep grid.toml", 1).1.contains("data.csv has changed"));
    assert_eq!(desk.read("grid/results.csv"), before);
    desk.run("sweep grid.toml --fresh", 0);
    assert_ne!(desk.read("grid/results.csv"), before);
}

#[test]
fn a_bad_spec_is_refused_before_anything_is_written() {
    let desk = Desk::new();
    let mistakes = [
        ("k = 2", "k = 2 3", "line 4"),
        ("k = 2", "k = 0", "k is 0"),
        ("k = 2", "k = []", "one or more"),
        ("k = 2", "repeats = [1, 5]", "not a list"),
        ("k = 2", "format_version = 2", "reads only 1"),
        ("seeds = 2", "seed = 2", "no key `seed`"),
        ("seeds = 2", "seeds = 90000", "over the limit of 100000"),
        ("\"svd\"", "\"qr\"", "choose from auto"),
        ("iterations", "steps", "no setting `steps`"),
        ("\"spectrum\"", "\"spectra\"", "expected one of `spectrum`"),
        ("\"60x30\"", "\"60\"", "such as \"2000x50\""),
        ("data.csv", "absent.csv", "no such file"),
        (
            "data.csv\"",
            "data.csv\"\n[[figures]]\nname = '../x'\nx = 'k'\ny = 'k'",
            "letters, digits",
        ),
    ];
    for (right, wrong, message) in mistakes {
        desk.write("bad.toml", &GRID.replace(right, wrong));
        let (_, stderr) = desk.run("sweep bad.toml", 1);
        assert!(stderr.contains(message) && !desk.0.path().join("bad").exists(), "{stderr}");
    }
}

#[test]
fn figures_come_from_the_table_alone_and_keep_names_as_text() {
    let desk = Desk::new();
    let named = GRID.replace("file =", "name = '=<script>'\nfile =");
    desk.write("grid.toml", &named);
    desk.run("sweep grid.toml", 0);
    desk.write("copy.csv", &desk.read("grid/results.csv"));
    std::fs::remove_file(desk.0.path().join("data.csv")).unwrap();
    desk.run("plot copy.csv --out again", 0);
    let figure = "value_error-by-seconds.svg";
    assert_eq!(desk.read(&format!("again/{figure}")), desk.read(&format!("grid/{figure}")));
    let page = desk.read("grid/report.html");
    assert!(page.contains("=&lt;script&gt;") && !page.contains("<script"));
    assert!(desk.read("copy.csv").contains(",'=<script>,"));
}

#[test]
fn a_version_1_sweep_runs_draws_and_gates() {
    let desk = Desk::new();
    desk.write("s.toml", include_str!("../fixtures/sweep-v1/spec.toml"));
    desk.write("results.csv", include_str!("../fixtures/sweep-v1/results.csv"));
    desk.write("manifest.json", include_str!("../fixtures/sweep-v1/manifest.json"));
    assert_eq!(desk.json("plot results.csv", 0)["trials"], 9);
    assert!(desk.read("report.html").contains("Version 1") && desk.read("own.svg").contains("svd"));
    assert_eq!(desk.json("gate results.csv results.csv", 0)["trials"], 9);

    desk.run("sweep s.toml", 0);
    let names = |folder| {
        let results = desk.results(folder);
        results.rows().iter().map(|row| row.text("trial").to_string()).collect::<Vec<_>>()
    };
    assert_eq!(names("s"), names("."));
}

#[test]
fn a_list_of_singular_values_is_one_value_and_each_generator_is_graded() {
    let desk = Desk::new();
    let spec = r#"
        backends = "krylov"
        k = 2
        repeats = 1
        [[data]]
        generator = "spectrum"
        shape = "40x12"
        singular_values = [3, 2.5, 1]
        [[data]]
        generator = "spectrum"
        shape = "40x12"
        singular_values = [[9, 8, 7, 6, 5, 4, 3, 2, 1], [9, 8, 7, 6, 5, 4, 3, 1.5, 1]]
        coherence = 0.9
        [[data]]
        generator = "counts"
        shape = "300x200"
        density = 0.1
        [[data]]
        generator = "genotypes"
        shape = "90x600"
        fst = [0.01, 0.3]
    "#;
    desk.write("s.toml", spec);
    assert_eq!(desk.json("sweep s.toml", 0)["statuses"]["ok"], 6);
    let results = desk.results("s");
    let rows = results.rows();
    assert_eq!(rows[0].text("singular_values"), "[3, 2.5, 1]");
    assert!(rows[1].text("singular_values").starts_with("[9, 8, …, 1] (9 values, "));
    let sine = |fst| rows.with("fst", fst).most("planted_sine");
    assert!(sine(0.3) < sine(0.01));
}
