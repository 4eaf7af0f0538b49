//! Outside solvers as commands. They are shell scripts that copy a known answer, so nothing need be installed.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::Desk;

const RIGHT: &str = r#"printf '1,0,0\n0,-1,0\n' > "$1/components.csv"
printf '10.285714285714286\n4.571428571428571\n' > "$1/variances.csv""#;
const SPEC: &str = "k = 2\nrepeats = 1\n[[data]]\nfile = 'data.csv'\n";

/// A desk whose `solvers.toml` names each of the `scripts`.
fn desk_with(scripts: &[(&str, &str)]) -> Desk {
    let desk = Desk::new();
    let mut listing = String::new();
    for (name, script) in scripts {
        desk.write(&format!("{name}.sh"), script);
        listing += &format!("[{name}]\ncommand = ['sh', '{name}.sh']\n");
    }
    desk.write("solvers.toml", &listing);
    desk
}

fn row<'a>(found: &'a Value, name: &str) -> &'a Value {
    found["results"].as_array().unwrap().iter().find(|row| row["backend"] == name).unwrap()
}

fn reporting(account: &str) -> String {
    format!("{RIGHT}\necho '{account}' > \"$1/result.json\"")
}

#[test]
fn a_command_gets_the_request_and_is_timed_by_its_own_account() {
    let account = r#"{"seconds": [0.25], "passes": 3, "products": 12.0}"#;
    let script = format!("{}\ncp \"$1/request.json\" .\ncp \"$1/data.npy\" .", reporting(account));
    let desk = desk_with(&[("mine", &script), ("silent", RIGHT)]);
    let options = "-k 2 --seed 7 --tol 1e-6 --threads 1 --set mine.steps=4 --set mine.way=qr";
    let found =
        desk.json(&format!("compare data.csv --backends svd --solvers solvers.toml {options}"), 0);

    let mine = row(&found, "mine");
    assert_eq!((&mine["status"], &mine["seconds"]), (&"ok".into(), &0.25.into()));
    assert_eq!((&mine["passes"], &mine["products"]), (&3.into(), &12.into()));
    assert!((mine["condition_k"].as_f64().unwrap() - 1.5).abs() < 1e-12);
    assert!((mine["gap_k"].as_f64().unwrap() - 0.5).abs() < 1e-12);
    assert!(row(&found, "silent")["reason"].as_str().unwrap().contains("includes starting"));
    let request: Value = serde_json::from_str(&desk.read("request.json")).unwrap();
    let told = ["k", "tol", "seed", "threads", "settings"].map(|key| request[key].to_string());
    assert_eq!(told, ["2", "1e-6", "7", "1", r#"{"steps":4,"way":"qr"}"#]);
    super::assert_near(&desk.json("fit data.npy -k 1", 0)["explained_variance"], &[72.0 / 7.0]);
}

#[test]
fn each_way_of_failing_is_a_row_and_the_run_goes_on() {
    let with = |file: &str, content: &str| format!("{RIGHT}\nprintf '{content}' > \"$1/{file}\"");
    let cases = [
        ("crashes", "echo no such library >&2; exit 9".into(), "status 9: no such library"),
        ("dies", "kill -s KILL $$".into(), "killed by signal 9"),
        ("hangs", "sleep 600".into(), "stopped at the time limit"),
        ("babbles", "yes".into(), "stopped a"),
        ("idles", "true".into(), "wrote no components"),
        ("narrow", with("components.csv", "1,0\\n0,1\\n"), "2 × 2 components"),
        ("short", with("variances.csv", "10.5\\n"), "1 × 1 variances"),
        ("nan", with("variances.csv", "10.5\\nnan\\n3.5\\n"), "variances.csv"),
        ("garbled", with("result.json", "{"), "result.json cannot be read"),
        ("backwards", with("result.json", r#"{"seconds": -1}"#), "`seconds` as -1"),
        ("owns_up", with("result.json", r#"{"error": "no convergence"}"#), "no convergence"),
        ("vandal", "echo x > \"$1/data.npy\"".into(), "wrote no components"),
    ];
    let intact = format!("test $(wc -c < \"$1/data.npy\") -gt 192 || exit 1\n{RIGHT}");
    let mut scripts: Vec<_> =
        cases.iter().map(|(name, script, _)| (*name, String::as_str(script))).collect();
    scripts.push(("last", &intact));
    let line = "compare data.csv -k 2 --backends last --solvers solvers.toml --time-limit 2";
    let found = desk_with(&scripts).json(line, 0);
    for (name, _, cause) in &cases {
        let row = row(&found, name);
        assert!(
            row["status"] == "failed" && row["reason"].as_str().unwrap().contains(cause),
            "{row}"
        );
    }
    assert_eq!(found["recommended"], "last");
}

/// Waits for a `condition` that must soon hold.
#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let holds = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(holds);
}

#[test]
#[cfg(target_os = "linux")]
fn no_process_or_copy_of_the_data_outlives_the_time_limit_or_pcalab_itself() {
    let script = "sleep 600 &\necho $! > child\necho \"$1\" > draft; mv draft folder\nwait";
    for is_killed in [false, true] {
        let desk = desk_with(&[("parent", script)]);
        let limit = if is_killed { 600 } else { 1 };
        let line = format!(
            "compare data.csv -q --backends parent --solvers solvers.toml --time-limit {limit}"
        );
        let mut pcalab = desk.command(&line).stdout(std::process::Stdio::null()).spawn().unwrap();
        eventually(|| desk.0.path().join("folder").exists());
        if is_killed {
            pcalab.kill().unwrap();
        }
        pcalab.wait().unwrap();
        // A process that has died has no command line, even before it is reaped.
        let command_line = format!("/proc/{}/cmdline", desk.read("child").trim());
        eventually(|| std::fs::read(&command_line).unwrap_or_default().is_empty());
        eventually(|| !Path::new(desk.read("folder").trim()).parent().unwrap().exists());
    }
}

#[test]
fn a_sweep_records_each_solver_and_will_not_mix_two_versions_of_it() {
    let desk = desk_with(&[("mine", &reporting(r#"{"seconds": 1, "versions": {"lib": "2.1"}}"#))]);
    desk.write("study.toml", &format!("backends = [{{ name = 'mine', steps = [1, 2] }}]\n{SPEC}"));
    assert!(desk.run("sweep study.toml", 1).1.contains("file of solvers"));
    assert_eq!(desk.json("sweep study.toml --solvers solvers.toml", 0)["statuses"]["ok"], 2);
    let manifest: Value = serde_json::from_str(&desk.read("study/manifest.json")).unwrap();
    let mine = &manifest["solvers"]["mine"];
    assert_eq!(mine["command"].to_string(), r#"["sh","mine.sh"]"#);
    assert_eq!(mine["sources"]["mine.sh"].as_str().unwrap().len(), 64);
    assert_eq!(mine["versions"]["lib"], "2.1");
    desk.run("plot study", 0);

    desk.write("mine.sh", &RIGHT.replace("4.57", "4.58"));
    assert!(
        desk.run("sweep study.toml --solvers solvers.toml", 1).1.contains("`mine` has changed")
    );
    desk.run("sweep study.toml --solvers solvers.toml --out now", 0);
    desk.run("gate study study", 0);
    assert!(desk.run("gate study now", 3).0.contains("inaccurate"));
}

#[test]
fn a_faulty_file_of_solvers_is_refused_with_its_place() {
    let desk = Desk::new();
    let cases = [
        ("", "names no solver"),
        ("python = 'mine.py:solve'", "[python]"),
        ("[a]\ncommand = 'Rscript a.R'", "[a]"),
        ("[a]\ncommand = []", "one of `python` and `command`"),
        ("[a]\npython = 'mine.py'", "mine.py:solve"),
        ("[a]\npython = 'a:b'\nfamly = 'robust'", "unknown field `famly`"),
        ("[svd]\npython = 'a:b'", "another name"),
        ("format_version = 2", "reads only 1"),
    ];
    for (listing, message) in cases {
        desk.write("solvers.toml", listing);
        let (_, stderr) = desk.run("compare data.csv --solvers solvers.toml", 1);
        assert!(stderr.contains("solvers.toml") && stderr.contains(message), "{stderr}");
    }
}

#[test]
fn a_spent_budget_drops_repeats_and_all_backends_but_the_quickest() {
    let desk = Desk::new();
    let found = desk.json("compare data.csv --backends svd,covariance,krylov --budget 0", 0);
    let rows = found["results"].as_array().unwrap();
    let (skipped, run): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["status"] == "skipped");
    assert_eq!((run.len(), &run[0]["runs"]), (1, &1.into()));
    assert!(skipped.iter().all(|row| row["reason"].as_str().unwrap().contains("budget")));
    let (_, log) = desk.run("compare data.csv --backends svd", 0);
    assert!(log.contains("comparing 1 backend on 8 × 3"), "{log}");
}
