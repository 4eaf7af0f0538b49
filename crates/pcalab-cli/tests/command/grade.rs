//! `pcalab grade`, on answers as other programs save them.

use super::*;

/// Its axes are (2, 3, 6)/7, (3, −6, 2)/7 and (6, 2, −3)/7, with the variances 588, 784/3 and 196/3.
const TURNED: &str =
    "who,sepal length,b,1990\np,118,99,119\nq,94,77,89\nr,94,119,117\ns,94,105,75\n";
/// The axes as R saves them, in another order of the columns.
const ROTATION: &str = r#""","PC1","PC2","PC3"
"b",0.428571,-0.857143,0.285714
"X1990",0.857143,0.285714,-0.428571
"sepal.length",0.285714,0.428571,0.857143
"#;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("turned.csv", TURNED);
    desk
}

/// The exit status must be `status`.
#[track_caller]
fn grade(desk: &Desk, flag: &str, answer: &str, status: i32) -> (String, String) {
    desk.write("answer", answer);
    desk.run(&format!("grade turned.csv --{flag} answer"), status)
}

#[test]
fn axes_are_read_either_way_round_and_matched_by_name() {
    let desk = desk();
    let (text, _) = grade(&desk, "components", ROTATION, 0);
    assert!(
        text.starts_with("Right: PC1 to PC3 are right.") && text.contains("6 decimals in the axes")
    );
    grade(&desk, "components", "2,3,6\n-3,6,-2\n", 0);
    grade(&desk, "components", "2 3\n3 -6\n6 2\n", 0);
    grade(&desk, "components", ",0,1,2\n0,0.2,0.3,0.6\n", 0);
    grade(&desk, "components", "1990,b,sepal length\n0.6,0.3,0.2\n", 0);
    let (_, error) = grade(&desk, "components", &ROTATION.replace("\"b\"", "\"c\""), 1);
    assert!(error.contains("it has `c`, and lacks the column `b`"), "{error}");
}

#[test]
fn a_square_answer_is_tried_both_ways_unless_its_names_settle_it() {
    let desk = desk();
    let rows = "0.2857,0.4286,0.8571\n0.4286,-0.8571,0.2857\n-0.8571,-0.2857,0.4286\n";
    let columns = "0.2857,0.4286,-0.8571\n0.4286,-0.8571,-0.2857\n0.8571,0.2857,0.4286\n";
    assert!(grade(&desk, "components", rows, 0).0.contains("one component a row"));
    assert!(grade(&desk, "components", columns, 0).0.contains("one component a column"));
    grade(&desk, "components", &format!("PC1,PC2,PC3\n{columns}"), 0);
    grade(&desk, "components", &format!("PC1,PC2,PC3\n{rows}"), 3);
}

#[test]
fn scores_are_read_as_plink_and_seurat_save_them() {
    let desk = desk();
    let plink2 = "#FID\tIID\tPC1\tPC2\n7\ts\t-0.5\t-0.5\nY1\tp\t0.5\t0.5\n8\tq\t-0.5\t0.5\n8\tr\t0.5\t-0.5\n";
    let plink1 = "1 1 0.5 0.5\n1 2 -0.5 0.5\n2 1 0.5 -0.5\n2 2 -0.5 -0.5\n";
    let seurat = "\"\",\"PC_1\",\"PC_2\"\n\"p\",21,-14\n\"r\",21,14\n\"q\",-21,-14\n\"s\",-21,14\n";
    desk.write("unnamed.csv", "118,99,119\n94,77,89\n94,119,117\n94,105,75\n");
    desk.write("plink.eigenvec", plink1);
    desk.run("grade unnamed.csv --scores plink.eigenvec", 0);
    let resaved = "\"\",\"FID\",\"IID\",\"PC2\",\"PC1\"\n1,7,q,.5,-.5\n2,7,p,.5,.5\n3,8,r,-.5,.5\n4,9,s,-.5,-.5\n";
    for answer in [seurat, resaved, plink2] {
        grade(&desk, "scores", answer, 0);
    }
    // These are the eigenvalues of XXᵀ, with one more than is needed.
    desk.write("eigenval", "1764\n784\n196\n");
    assert_eq!(
        desk.json("grade turned.csv --scores answer --variances eigenval", 0)["status"],
        "ok"
    );
    let (_, error) = grade(&desk, "scores", &seurat.replace("\"r\"", "\"z\""), 1);
    assert!(error.contains("it has `z`, and lacks the row `r`"), "{error}");
}

#[test]
fn a_wrong_answer_exits_with_3_and_says_why() {
    let desk = desk();
    desk.write("axes.csv", ROTATION);
    desk.write("variances.csv", "441,196,49\n");
    let line = "grade turned.csv --components axes.csv --variances variances.csv";
    let found = desk.json(line, 3);
    assert_eq!(found["status"], "inaccurate");
    assert_eq!(found["causes"][0], "its variances have the divisor n, not n − 1");
    assert_eq!(found["components"][2]["right"], false);
    assert_eq!(
        found["components"][0]["value_error"].as_f64().map(|e| (e * 1e6).round()),
        Some(250e3)
    );
    let (text, _) = desk.run("grade turned.csv --components axes.csv --standardize", 3);
    assert!(text.contains("the answer for data that is not standardised"), "{text}");
    let (text, _) = grade(&desk, "components", "0.3,0.4,0.9\n", 3);
    assert!(text.starts_with("Undecided: PC1 is saved with too few digits"), "{text}");
}

#[test]
fn the_scores_of_a_fit_pass_under_the_same_options() {
    let desk = Desk::new();
    desk.write("mixed.csv", "a,b,kind,w\n1,5,x,1\n2,,y,2\n4,1,x,1\n8,3,z,3\n3,9,y,1\n7,2,z,2\n");
    desk.write(
        "cells.mtx",
        "%%MatrixMarket matrix coordinate real general\n3 5 5\n1 1 4\n2 2 1\n3 3 7\n1 4 2\n2 5 3\n",
    );
    for data in [
        "mixed.csv --missing mean --categorical kind --weights w",
        "mixed.csv --missing drop --no-center --standardize",
        "mixed.csv --missing mean --dtype f32",
        "cells.mtx --transpose",
    ] {
        desk.run(&format!("fit {data} -k 2 --scores scores.csv"), 0);
        let found = desk.json(&format!("grade {data} --scores scores.csv"), 0);
        assert_eq!(found["components"].as_array().unwrap().len(), 2, "{data}");
    }
    desk.run("grade cells.mtx --transpose --no-center --scores scores.csv -k 1", 3);
}

#[test]
fn an_answer_that_cannot_be_graded_is_refused() {
    let desk = desk();
    let refusals = [
        ("0.5,0.5,-0.5,-0.5\n", "the transposed data, or it holds scores"),
        ("0.1,0.2\n0.3,0.4\n", "it is 2 × 2, but the data is 4 × 3"),
        ("0.1,NA,0.3\n0.3,0.4,0.2\n", "save the answer again"),
        ("", "it is empty"),
    ];
    for (answer, message) in refusals {
        let (_, error) = grade(&desk, "components", answer, 1);
        assert!(error.contains(message), "{error}");
    }
    desk.write("axes.csv", ROTATION);
    desk.write("two.csv", "588\n261.333\n");
    let line = "grade turned.csv --components axes.csv --variances two.csv";
    assert!(desk.run(line, 1).1.contains("at most 2"));
    desk.run(&format!("{line} -k 2"), 0);
    desk.run("grade turned.csv", 2);
    desk.run("grade turned.csv --components axes.csv --scores axes.csv", 2);
}

#[test]
fn variances_follow_their_names_and_rows_may_be_numbered() {
    let desk = desk();
    desk.write("axes.csv", ROTATION);
    let line = "grade turned.csv --components axes.csv --variances variances";
    for (variances, status) in [
        ("PC3,PC1,PC2\n65.3333,588,261.333\n", 0),
        ("PC3,PC2,PC1\n588,261.333,65.3333\n", 3),
        ("\"x\"\n\"1\" 588\n\"2\" 261.333\n\"3\" 65.3333\n", 0),
        ("0\n588.0\n261.333\n65.3333\n", 0),
        ("0,588\n1,261.333\n2,65.3333\n", 0),
    ] {
        desk.write("variances", variances);
        desk.run(line, status);
    }
    desk.write("variances", "\"x\"\n\"1\" 588\n");
    desk.run(&format!("{line} -k 1"), 0);
    grade(&desk, "scores", "1 2.1 1.4\n2 -2.1 1.4\n3 2.1 -1.4\n4 -2.1 -1.4\n", 0);
}

#[test]
fn coarse_axes_do_not_hide_in_a_tie_and_an_invented_variance_is_named() {
    let desk = Desk::new();
    desk.write("round.csv", "1,0,0\n-1,0,0\n0,1,0\n0,-1,0\n");
    desk.write("leaning.csv", "2,1,0\n0,2,0\n");
    assert_eq!(desk.json("grade round.csv --components leaning.csv", 3)["status"], "undecided");
    desk.write("square.csv", "2,1,0\n-1,2,0\n");
    desk.run("grade round.csv --components square.csv", 0);

    desk.write("all.csv", "1,0,0\n0,1,0\n0,0,1\n");
    desk.write("variances.csv", "0.666667\n0.666667\n0.1\n");
    let found = desk.json("grade round.csv --components all.csv --variances variances.csv", 3);
    assert_eq!(found["causes"][0], "it gives PC3 a variance where the data has none");
}
