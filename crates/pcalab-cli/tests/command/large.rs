//! Files past the memory limit, and files with gaps.

use std::fs::File;

use super::*;

const ROWS: usize = 150_000;

/// `large.csv`: a few megabytes, so that it is read in several pieces. Some labels hold line breaks.
fn desk(change: impl Fn(usize, String) -> String) -> Desk {
    let row = |i: usize| {
        change(
            i,
            format!(
                "\"row{}{i}\",{},{},{}\r\n",
                if i % 50_000 > 20_000 { "\r\n" } else { " " },
                i * i % 1009,
                i * 7 % 101,
                i % 13
            ),
        )
    };
    let desk = Desk::new();
    desk.write(
        "large.csv",
        &(0..ROWS).map(row).fold(String::from("who,a,b,c\r\n"), |text, row| text + &row),
    );
    desk
}

fn variances(fitted: &Value) -> Vec<f64> {
    serde_json::from_value(fitted["explained_variance"].clone()).unwrap()
}

#[test]
fn a_file_or_a_pipe_past_the_limit_gives_the_same_model_and_scores() {
    let gap = |i: usize, row: String| if i % 999 == 5 { format!("x,-1,3,{i}\r\n") } else { row };
    for (desk, flags) in [
        (desk(|_, row| row), "-k 2"),
        (desk(gap), "--na -1 --missing mean"),
        (desk(gap), "--na -1 --missing drop"),
    ] {
        let whole =
            desk.json(&format!("fit large.csv {flags} --scores whole.csv --model m.json"), 0);
        let line = format!("fit - {flags} --memory 1MB --scores streamed.csv --json");
        let piped = desk
            .command(&line)
            .stdin(File::open(desk.0.path().join("large.csv")).unwrap())
            .output()
            .unwrap();
        let streamed: Value = serde_json::from_slice(&piped.stdout).unwrap();
        assert_near(&streamed["explained_variance"], &variances(&whole));
        assert_eq!(
            (&streamed["n_samples"], &streamed["diagnoses"]),
            (&whole["n_samples"], &whole["diagnoses"])
        );
        let scores = desk.read("whole.csv");
        assert_eq!(desk.read("streamed.csv").lines().count(), scores.lines().count());
        // The model knows what was done about gaps.
        assert!(desk.run("transform m.json large.csv --memory 1MB", 0).0 == scores);
    }
}

#[test]
fn a_late_fault_is_named_by_its_line_and_leaves_no_output() {
    let faults = [
        ("x,1,oops,2\r\n", "line 219999, column 3 (`b`)"),
        ("x,,,2\r\n", "2 values are missing, the first at line 219999"),
    ];
    for (row, message) in faults {
        let desk = desk(|i, usual| if i == 140_000 { row.into() } else { usual });
        desk.run("fit data.csv --model m.json", 0);
        for line in [
            "fit large.csv --scores out.csv",
            "fit large.csv --memory 1MB",
            "transform m.json large.csv --memory 1MB --out out.csv",
        ] {
            let (_, stderr) = desk.run(line, 1);
            assert!(
                stderr.contains(message) && !desk.0.path().join("out.csv").exists(),
                "{stderr}"
            );
        }
    }
}

#[test]
fn an_npy_file_streams_in_either_orientation() {
    let desk = desk(|_, row| row);
    let expected = variances(&desk.json("fit large.csv --scores scores.npy", 0));
    assert_near(&desk.json("fit scores.npy --memory 1MB", 0)["explained_variance"], &expected);
    assert_eq!(desk.json("fit scores.npy --transpose --columns 1:50 -k 2", 0)["n_samples"], 3);
}

#[test]
fn gaps_are_dropped_or_filled_after_the_columns_are_chosen() {
    let desk = Desk::new();
    desk.write("gaps.csv", "a,b,c\n1,2,\n3,?,\n5,10,\n-999.0,6,1\n");
    let fit = |flags: &str| {
        desk.json(&format!("fit gaps.csv --exclude c --na -999 --model m.json {flags}"), 0)
    };
    assert_near(&fit("--missing drop --scores s.csv")["mean"], &[3.0, 6.0]);
    assert!(desk.read("s.csv").starts_with("row,PC1\n1,") && desk.read("s.csv").contains("\n3,"));
    assert_eq!(fit("--missing mean")["n_samples"], 4);
    desk.write("new.csv", "b,a\n6,-999\n");
    assert_eq!(desk.run("transform m.json new.csv", 0).0, "PC1,PC2\n0.0,0.0\n");
    for gaps in [",-999", "NA,?"] {
        desk.write("new.csv", &format!("b,a\n{gaps}\n"));
        assert_eq!(desk.run("transform m.json new.csv", 0).0, "PC1,PC2\nNaN,NaN\n");
    }
}

#[test]
fn a_transposed_table_keeps_its_names() {
    let desk = Desk::new();
    desk.write("turned.csv", "gene,p,q,r,s\na,13,7,13,7\nb,22,22,18,18\nc,0,1,2,9\n");
    let fitted = desk.json("fit turned.csv --transpose --exclude c --scores s.csv", 0);
    assert_eq!(fitted["feature_names"], serde_json::json!(["a", "b"]));
    assert!(desk.read("s.csv").starts_with("sample,PC1,PC2\np,3.0,2.0\n"));
    desk.write("turned.csv", "entrez,p,q,r\n7157,0,1,2\n672,0,5,3\n1956,2,2,9\n");
    assert_eq!(desk.json("fit turned.csv --transpose", 0)["feature_names"][0], "7157");
}
