//! Outputs that could lose data, or mislead by their names.

use std::fs;

use super::*;

impl Desk {
    fn files(&self) -> Vec<String> {
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names: Vec<String> = fs::read_dir(&self.0).unwrap().flatten().map(name).collect();
        names.sort();
        names
    }

    /// Standard error of a shell `script`, in which `$0` is the command. It must end with `status`.
    #[cfg(unix)]
    #[track_caller]
    pub fn shell(&self, script: &str, status: i32) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_pcalab")]);
        let output = shell.current_dir(&self.0).env("PCALAB_CACHE", "cache").output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}: {stderr}");
        stderr
    }
}

#[cfg(unix)]
#[test]
fn an_input_is_never_written_by_any_route() {
    let desk = Desk::new();
    desk.shell("$0 fit data.csv --model m && ln data.csv hard.csv && ln -s data.csv soft.csv", 0);
    for script in [
        "$0 fit - --scores data.csv < data.csv",
        "$0 fit /dev/stdin --imputed hard.csv < data.csv",
        "$0 fit data.csv --outliers soft.csv",
        "$0 transform m - --out soft.csv < hard.csv",
        "$0 transform m data.csv --out m",
        "$0 fit data.csv --scores /dev/fd/3 3>> data.csv",
        "$0 transform m data.csv >> data.csv",
        "$0 choose - < data.csv >> data.csv",
        "$0 advise data.csv >> data.csv",
        "$0 evaluate data.csv >> hard.csv",
        "$0 compare data.csv >> soft.csv",
        "$0 gate data.csv data.csv >> data.csv",
        "$0 plot data.csv >> data.csv",
    ] {
        assert!(desk.shell(script, 1).contains("also an input"), "{script}");
        assert_eq!(desk.read("data.csv"), TABLE, "{script}");
    }
}

#[cfg(unix)]
#[test]
fn a_stream_is_appended_to_and_never_replaced() {
    let desk = Desk::new();
    let printed = desk.run("fit data.csv --scores s.csv", 0).0;
    let scores = desk.read("s.csv");
    desk.shell("ln -s /dev/stdout link", 0);
    for (redirected, expected) in [
        ("/dev/stdout >> log", format!("before\n{scores}{printed}")),
        ("link >> log", format!("before\n{scores}{printed}")),
        ("/dev/stdout > log", format!("{scores}{printed}")),
        ("/dev/stderr 2>> log", format!("before\n{scores}")),
        ("/dev/fd/3 3>> log", format!("before\n{scores}")),
    ] {
        desk.write("log", "before\n");
        desk.shell(&format!("$0 fit data.csv -q --scores {redirected}"), 0);
        assert_eq!(desk.read("log"), expected, "{redirected}");
    }
    desk.write("log", "before\n");
    desk.shell("ln -s absent first && ln -s absent second", 0);
    for outputs in ["log >> log", "/dev/fd/3 --model log 3>> log", "first --model second"] {
        let stderr = desk.shell(&format!("$0 fit data.csv --scores {outputs}"), 1);
        assert!(stderr.contains("another output") && desk.read("log") == "before\n", "{outputs}");
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_file_is_refused_before_anything_is_written() {
    let desk = Desk::new();
    desk.shell("echo kept > locked && chmod 444 locked", 0);
    for flag in ["--model", "--report", "--outliers"] {
        let stderr = desk.run(&format!("fit data.csv --scores s.csv {flag} locked"), 1).1;
        assert!(stderr.contains("cannot write locked: it is read-only"), "{stderr}");
    }
    assert_eq!(desk.read("locked"), "kept\n");
    assert_eq!(desk.files(), ["data.csv", "locked"]);
    // Any other file keeps its mode, and a new one follows the umask.
    let script = "chmod 600 locked; umask 022; $0 fit data.csv --model locked --scores new";
    desk.shell(&format!("{script}; ls -l locked new | cut -c1-10 > modes"), 0);
    assert_eq!(desk.read("modes"), "-rw-------\n-rw-r--r--\n");
}

#[test]
fn a_name_gets_the_format_that_it_promises_or_is_refused() {
    let desk = Desk::new();
    for (line, remedy) in [
        ("fit data.csv --scores s.csv --report x.pdf", ".html"),
        ("fit data.csv --report x.svg", ".html"),
        ("choose data.csv --out x.PNG", ".svg"),
        ("fit data.csv --model x.pkl", ".json"),
        ("fit data.csv --model x.csv", ".json"),
        ("fit data.csv --model m --scores x.json", ".csv or .tsv or .npy"),
        ("fit data.csv --imputed x.csv.zst", ".csv"),
        ("transform m data.csv --out x.xls", ".csv"),
    ] {
        assert!(desk.run(line, 1).1.contains(&format!("end its name in {remedy}")), "{line}");
        assert_eq!(desk.files(), ["data.csv"], "{line}");
    }
    assert!(desk.run("compare data.csv --out x.html", 1).1.contains("it is a folder"));
    desk.run("fit data.csv --scores s.tsv --imputed rows.v2 --model m.bin --report r.HTM", 0);
    assert!(desk.read("s.tsv").starts_with("who\tPC1\tPC2\tPC3\np\t"));
    assert!(desk.read("rows.v2").starts_with("who,a,b,c\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_during_a_write_leaves_the_old_file_and_nothing_else() {
    use std::io::Write;
    use std::process::Stdio;

    let desk = Desk::new();
    desk.run("fit data.csv --model m --scores s.csv", 0);
    let scores = desk.read("s.csv");
    let mut command = desk.command("transform m - -q --memory 1MB --threads 1 --out s.csv");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // This is more than it reads before it starts to write, and the input then stays open.
    let rows = format!("{},1,2,3\n", "x".repeat(1000)).repeat(20_000);
    let mut input = child.stdin.take().unwrap();
    write!(input, "who,a,b,c\n{rows}").unwrap();
    // No program can catch this signal, so none can fare worse.
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(desk.files(), ["data.csv", "m", "s.csv"]);
    assert_eq!(desk.read("s.csv"), scores);
}

#[test]
fn a_label_gives_way_to_a_column_of_numbers_with_its_name() {
    let desk = Desk::new();
    desk.write("data.csv", &TABLE.replace("who", "PC1"));
    desk.run("fit data.csv --model m --scores s.csv", 0);
    assert!(desk.read("s.csv").starts_with("PC1_label,PC1,PC2,PC3\np,"));
    assert_near(&desk.json("reconstruct m s.csv", 0)["rows"][1], &[7.0, 22.0, 29.0]);

    desk.write("s.csv", "a,a_label,PC1,PC2,PC3\nx,y,0,0,0\n");
    assert!(desk.run("reconstruct m s.csv", 0).0.starts_with("a_label,a_label_label,a,b,c\nx,y,"));
    desk.write("data.csv", &TABLE.replace("who", "outlier"));
    desk.run("fit data.csv --outliers o.csv", 0);
    assert!(desk.read("o.csv").starts_with("outlier_label,score_distance,"));
}
