//! The command, run as a user runs it.

mod advise;
mod cells;
mod compare;
mod embeddings;
mod families;
mod figures;
mod fit;
mod gate;
mod genotypes;
mod grade;
mod input_options;
mod large;
#[cfg(target_os = "linux")]
mod memory;
mod outputs;
mod rows;
#[cfg(unix)]
mod solvers;
mod steps;
mod sweep;
mod sweep_inputs;
mod sweep_parts;
mod tables;
mod using;
mod weights;
mod wrong_tool;

use std::process::{Command, Output};

use serde_json::Value;

/// Variances 72/7, 32/7 and 8/7 along the columns, about the means 10, 20 and 30.
const TABLE: &str = "who,a,b,c\np,13,22,31\nq,7,22,29\nr,13,18,29\ns,7,18,31\nt,13,22,31\nu,7,22,29\nv,13,18,29\nw,7,18,31\n";

/// A directory to work in, holding `data.csv`.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("data.csv", TABLE);
        desk
    }

    fn write(&self, name: &str, content: &str) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pcalab"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command.env("PCALAB_CACHE", "cache");
        command
    }

    /// Standard output and standard error of a run that must end with `status`.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> (String, String) {
        let Output { status: found, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(found.code(), Some(status), "{line}: {stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    fn json(&self, line: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"), status).0).unwrap()
    }

    /// `flat.csv`: 200 × 120 pseudo-random digits, whose spectrum is nearly flat.
    fn with_flat_data(self) -> Self {
        let mut state = 1u64;
        let mut digit = |_| {
            state = state * 48271 % 2147483647;
            (state % 10).to_string()
        };
        let rows: String = (0..200)
            .map(|_| (0..120).map(&mut digit).collect::<Vec<_>>().join(",") + "\n")
            .collect();
        self.write("flat.csv", &rows);
        self
    }
}

#[track_caller]
fn assert_near(found: &Value, expected: &[f64]) {
    let found: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-8 * b.abs());
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn backends_lists_the_registry_with_its_settings() {
    let listed = Desk::new().json("backends", 0);
    assert_eq!(listed["backends"].as_array().unwrap().len(), pcalab::backends::registry().len());
    assert!(Desk::new().run("backends", 0).0.contains("randomized.iterations=7"));
    assert!(listed["specialists"].as_array().unwrap().contains(&"robust-auto".into()));
}

#[test]
fn bad_input_exits_with_1_and_bad_usage_with_2() {
    let desk = Desk::new();
    desk.write("gap.csv", &TABLE.replace("q,7", "q,"));
    let failures = [
        ("fit absent.csv", 1, "cannot read absent.csv"),
        ("fit gap.csv", 1, "line 3, column 2"),
        ("compare data.csv -k 4", 1, "from 1 to 3"),
        ("fit data.csv --backend qr", 1, "choose from auto, covariance"),
        ("fit data.csv --set iterations=3", 1, "no setting `iterations` for auto"),
        ("transform data.csv data.csv", 1, "not a usable pcalab model"),
        ("fit data.csv --scores ./data.csv", 1, "also an input"),
        ("fit data.csv --scores m --model m", 1, "another output"),
        ("fit data.csv --model nowhere/m.json", 1, "cannot write nowhere"),
        ("compare data.csv --time-limit nan", 1, "time limit"),
        ("fit data.csv -k 2 --variance 0.9", 2, "cannot be used with"),
        ("fit data.csv --threads 0", 2, "--threads"),
    ];
    for (line, status, message) in failures {
        let (stdout, stderr) = desk.run(line, status);
        assert!(stdout.is_empty() && stderr.contains(message), "{line}: {stderr}");
    }
    assert_eq!(desk.read("data.csv"), TABLE);
}
