//! A sweep that is run again from its manifest, or in shards that are then merged.

use super::*;

const SPEC: &str = r#"
backends = ["svd", "krylov"]
tolerance = [1e-4, 1e-8]
k = 2
seeds = 3
threads = 1
repeats = 1

[[data]]
generator = "spectrum"
shape = "40x12"

[[data]]
file = "data.csv"
by_component = true
"#;

impl Desk {
    fn with_spec() -> Self {
        let desk = Self::new();
        desk.write("s.toml", SPEC);
        desk
    }

    fn with_shards() -> Self {
        let desk = Self::with_spec();
        desk.run("sweep s.toml --shard 1/2", 0);
        desk.run("sweep s.toml --shard 2/2", 0);
        desk
    }

    /// Changes the manifest in a `folder`, as if its sweep had been run elsewhere.
    fn edit_manifest(&self, folder: &str, change: impl Fn(&mut Value)) {
        let name = format!("{folder}/manifest.json");
        let mut manifest = serde_json::from_str(&self.read(&name)).unwrap();
        change(&mut manifest);
        self.write(&name, &manifest.to_string());
    }

    #[track_caller]
    fn assert_tells(&self, line: &str, status: i32, message: &str) {
        let (_, stderr) = self.run(line, status);
        assert!(stderr.contains(message), "{line}: {stderr}");
    }
}

#[test]
fn a_manifest_gives_the_same_results_without_the_spec() {
    let desk = Desk::with_spec();
    desk.run("sweep s.toml", 0);
    std::fs::remove_file(desk.0.path().join("s.toml")).unwrap();
    desk.assert_tells("sweep s/manifest.json --out again", 0, "are those of the manifest");
    assert_eq!(desk.results("again").without_costs(), desk.results("s").without_costs());

    desk.edit_manifest("s", |manifest| {
        manifest["cpu"] = "an abacus".into();
        manifest["libraries"]["faer"] = "0.0.1".into();
    });
    let (_, notes) = desk.run("sweep s/manifest.json --out third", 0);
    assert!(notes.contains("was an abacus") && notes.contains("faer was 0.0.1"), "{notes}");

    let first = desk.read("s/results.csv");
    desk.assert_tells("sweep s/manifest.json", 1, "--out");
    desk.assert_tells("sweep s/manifest.json --out s --fresh", 1, "choose another");
    assert_eq!(desk.read("s/results.csv"), first);
}

#[test]
fn a_rerun_takes_only_the_file_that_was_measured() {
    let desk = Desk::with_spec();
    desk.run("sweep s.toml", 0);
    desk.write("data.csv", &TABLE.replace("13", "14"));
    desk.assert_tells("sweep s/manifest.json --out again", 1, "has another checksum");
    std::fs::remove_file(desk.0.path().join("data.csv")).unwrap();
    desk.assert_tells("sweep s/manifest.json --out again", 1, "--data");
    assert!(!desk.0.path().join("again").exists());

    std::fs::create_dir(desk.0.path().join("moved")).unwrap();
    desk.write("moved/data.csv", TABLE);
    desk.run("sweep s/manifest.json --out again --data moved", 0);
    assert_eq!(desk.results("again").without_costs(), desk.results("s").without_costs());
}

#[test]
fn merged_shards_are_the_whole_sweep() {
    let desk = Desk::with_shards();
    let [first, second] = ["s-1-of-2", "s-2-of-2"].map(|folder| desk.results(folder));
    for shard in [&first, &second] {
        let generated = shard.rows().with("data", "spectrum");
        assert!(generated.groups(&["seed"]).iter().all(|problem| problem.len() == 4));
    }
    assert!(first.rows().with("data", "data.csv").is_empty());

    desk.edit_manifest("s-2-of-2", |manifest| manifest["cpu"] = "an <abacus>".into());
    let merged = desk.json("merge s-2-of-2 s-1-of-2 --out all", 0);
    assert!(merged["trials"] == 24 && merged["missing"] == serde_json::json!([]), "{merged}");
    desk.run("sweep s.toml", 0);
    let cells = |folder| {
        let results = desk.results(folder).without_costs();
        let sorted = |row: &pcalab_eval::results::Row<'_>| {
            row.cells().into_iter().collect::<std::collections::BTreeMap<_, _>>()
        };
        results.rows().iter().map(sorted).collect::<Vec<_>>()
    };
    assert_eq!(cells("all"), cells("s"));
    assert_eq!(desk.json("gate s all", 0)["trials"], 24);
    desk.run("plot all", 0);
    let page = desk.read("all/report.html");
    assert!(page.contains("an &lt;abacus&gt;") && page.contains("shard 1/2"));
    desk.assert_tells("sweep s.toml --out all", 1, "an <abacus>");
    assert_eq!(desk.json("sweep all/manifest.json --out again", 0)["trials"], 24);
}

#[test]
fn a_merge_tells_of_missing_and_repeated_trials() {
    let desk = Desk::with_shards();
    desk.run("sweep s-1-of-2/manifest.json --out twin", 0);
    let merged = desk.json("merge s-1-of-2 twin --out all", 0);
    let count = |key: &str| merged[key].as_array().unwrap().len();
    assert_eq!((count("missing"), count("repeated")), (16, 8));
    assert_eq!(desk.results("all"), desk.results("s-1-of-2"));
    desk.assert_tells("merge s-1-of-2 twin --out all", 0, "no folder has 16 trials");

    assert_eq!(desk.json("merge all s-2-of-2 --out more", 0)["trials"], 24);
    desk.assert_tells("sweep s.toml --out all", 0, "carrying on from 8 finished trials");
}

#[test]
fn a_merge_refuses_what_does_not_belong_together() {
    let desk = Desk::with_shards();
    desk.write("other.toml", &SPEC.replace("repeats = 1", "repeats = 2"));
    desk.run("sweep other.toml --shard 1/2 --out other", 0);
    desk.assert_tells("merge s-2-of-2 other --out all", 1, "differ in `repeats`");
    desk.write("data.csv", &TABLE.replace("13", "14"));
    desk.run("sweep s.toml --out changed", 0);
    desk.assert_tells("merge s-2-of-2 changed --out all", 1, "data.csv");
    desk.assert_tells("merge s-2-of-2 absent --out all", 1, "absent");
    assert!(!desk.0.path().join("all").exists());

    let kept = desk.read("other/results.csv");
    desk.assert_tells("merge s-1-of-2 s-2-of-2 --out other", 1, "choose another");
    assert_eq!(desk.read("other/results.csv"), kept);

    desk.assert_tells("sweep s.toml --shard 1/5", 1, "4 problems");
    desk.assert_tells("sweep s.toml --shard 0/2", 2, "such as 2/4");
    desk.assert_tells("sweep s.toml --shard 2/2 --out s-1-of-2", 1, "shard 1/2");
}

#[cfg(unix)]
#[test]
fn only_a_file_of_solvers_names_a_program_and_its_source_is_held_to() {
    let desk = Desk::new();
    let script = "touch ran; echo '{\"error\": \"none\"}' > \"$1/result.json\"";
    desk.write("mine.sh", script);
    desk.write("solvers.toml", "[mine]\ncommand = ['sh', 'mine.sh']");
    desk.write("s.toml", &SPEC.replace("\"krylov\"", "'mine'").replace("by_component", "center"));
    desk.run("sweep s.toml --shard 1/2 --solvers solvers.toml", 0);
    std::fs::remove_file(desk.0.path().join("ran")).unwrap();

    desk.assert_tells("sweep s-1-of-2/manifest.json --out again", 1, "ran `mine`");
    assert_eq!(desk.json("merge s-1-of-2 --out all", 0)["missing"].as_array().unwrap().len(), 16);
    assert!(desk.read("all/report.html").contains("sh mine.sh"));
    assert!(!desk.0.path().join("ran").exists());

    desk.write("mine.sh", &format!("{script}\n"));
    let rerun = desk.json("sweep s-1-of-2/manifest.json --out again --solvers solvers.toml", 0);
    assert_eq!(
        rerun["differences"],
        serde_json::json!(["the source of the solver `mine` has changed"])
    );
    desk.assert_tells("merge s-1-of-2 again --out both", 1, "the solver `mine` is not the same");
}

#[test]
fn a_version_1_manifest_runs_again() {
    let desk = Desk::new();
    desk.write("manifest.json", include_str!("../fixtures/sweep-v1/manifest.json"));
    let rerun = desk.json("sweep manifest.json --out again", 0);
    assert_eq!(rerun["trials"], 9);
    assert!(rerun["differences"].to_string().contains("the commit was baa5037"), "{rerun}");
}
