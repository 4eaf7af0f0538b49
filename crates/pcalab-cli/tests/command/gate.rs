//! `gate`, on tables as they can arrive. `pcalab-eval`'s tests plant faults in backends.

use super::*;

const BASELINE: &str =
    "format_version,trial,dtype,threads,status,seconds,peak_bytes,passes,iterations,value_error,low_rank
1,a|b,f64,1,ok,1.0,1000000,2,5,1e-12,30
1,other,f32,1,inaccurate,1.0,1000,1,0,0.01,
";

fn desk(old: &str, new: &str) -> Desk {
    assert!(BASELINE.contains(old));
    let desk = Desk::new();
    desk.write("old.csv", BASELINE);
    desk.write("new.csv", &BASELINE.replacen(old, new, 1));
    desk
}

#[test]
fn a_regression_exits_with_3_and_names_its_measure() {
    let regressions = [
        ("1e-12", "5e-12", "value_error"),
        ("1e-12", "", "value_error"),
        ("0.01", "0.03", "value_error"),
        ("2,5", "3,5", "passes"),
        ("2,5", "2,6", "iterations"),
        (",30", ",31", "low_rank"),
        (",30", ",29", "low_rank"),
        ("1000000", "1200000", "peak_bytes"),
        (",ok,", ",not-converged,", "status"),
        ("a|b", "renamed", "status"),
    ];
    for (old, new, measure) in regressions {
        let verdict = desk(old, new).json("gate old.csv new.csv", 3);
        let found: Vec<_> = verdict["regressions"].as_array().unwrap().iter().collect();
        assert!(found.len() == 1 && found[0]["measure"] == measure, "{verdict}");
    }
    let (summary, _) = desk("2,5", "3,5").run("gate old.csv new.csv", 3);
    assert!(
        summary.starts_with("## Gate failed") && summary.contains("| a\\|b | passes | 2 | 3 |")
    );
}

#[test]
fn time_rounding_and_gains_pass() {
    for (old, new) in [("1.0", "99.0"), ("1e-12", "3e-12"), ("2,5", "1,4"), ("inaccurate", "ok")] {
        assert!(desk(old, new).run("gate old.csv new.csv", 0).0.starts_with("## Gate passed"));
    }
}

#[test]
fn a_table_that_cannot_be_judged_is_an_error_and_not_a_pass() {
    let faults = [
        ("1e-12", "NaN", "the `value_error` of `a|b` is `NaN`"),
        ("trial", "name", "has no `trial`"),
        ("\n1,", "\n2,", "needs a newer pcalab"),
        (",1e-12", "", "fields"),
        (BASELINE, TABLE, "`format_version`"),
        (BASELINE, "format_version,trial\n", "no measurements"),
    ];
    for (old, new, message) in faults {
        let (_, stderr) = desk(old, new).run("gate new.csv old.csv", 1);
        assert!(stderr.contains("new.csv") && stderr.contains(message), "{stderr}");
    }
}

#[test]
fn a_large_error_may_not_grow_by_the_factor_that_rounding_may() {
    let desk = Desk::new();
    let table = |sine: f64| {
        format!("format_version,trial,status,passes,subspace_error\n1,a,inaccurate,2,{sine}\n")
    };
    desk.write("old.csv", &table(0.3));
    for (sine, status) in [(0.305, 0), (0.35, 3), (1.0, 3)] {
        desk.write("new.csv", &table(sine));
        desk.run("gate old.csv new.csv", status);
    }
}

#[test]
fn results_from_another_data_file_are_refused() {
    let desk = Desk::new();
    desk.write(
        "s.toml",
        "backends = 'svd'\nthreads = 1\n[[data]]\nname = 'mine'\nfile = 'data.csv'",
    );
    desk.run("sweep s.toml --out old", 0);
    let table = desk.read("old/results.csv");
    desk.write("kept.csv", &table);
    desk.run("gate kept.csv old", 0);
    desk.write("data.csv", &TABLE.replace("13", "14"));
    desk.run("sweep s.toml --out new", 0);
    assert!(desk.run("gate kept.csv new", 1).1.contains("the file behind `mine`"));

    // A table without checksums has them in its manifest, if that is still beside it.
    let unsummed = table.replace("data_sha256", "other");
    desk.write("old/results.csv", &unsummed);
    assert!(desk.run("gate old new", 1).1.contains("the file behind `mine`"));
    desk.write("kept.csv", &unsummed);
    assert!(desk.run("gate kept.csv new", 0).0.contains("the baseline has no checksum"));
}
