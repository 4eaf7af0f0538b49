//! Robust and kernel PCA from the command line.

use serde_json::json;

use super::*;

/// 40 labelled rows of rank one: cell (i, j) is (i + 10)·(j + 5), unless `special` says otherwise.
fn rank_one(special: impl Fn(usize, usize) -> Option<&'static str>) -> String {
    let header = (0..20).fold("who".to_string(), |line, j| format!("{line},c{j}"));
    let cell =
        |i: usize, j: usize| special(i, j).map_or(((i + 10) * (j + 5)).to_string(), String::from);
    (0..40).fold(header, |text, i| {
        (0..20).fold(format!("{text}\nr{i}"), |line, j| format!("{line},{}", cell(i, j)))
    })
}

fn number(csv: &str, row: usize, column: usize) -> f64 {
    csv.lines().nth(row + 1).unwrap().split(',').nth(column + 1).unwrap().parse().unwrap()
}

#[test]
fn robust_writes_both_parts_and_fills_gaps() {
    let desk = Desk::new();
    desk.write(
        "m.csv",
        &rank_one(|i, j| {
            [((3, 4), "-9999"), ((8, 2), "NA")]
                .iter()
                .find(|(at, _)| *at == (i, j))
                .map(|(_, cell)| *cell)
        }),
    );
    let fitted =
        desk.json("fit m.csv --backend robust --model m.json --low-rank l.csv --sparse s.csv", 0);
    assert_eq!(
        json!(["method", "rank", "corrupt_share"].map(|key| &fitted["split"][key])),
        json!(["exact", 1, 1.0 / 799.0])
    );
    let (low, sparse) = (desk.read("l.csv"), desk.read("s.csv"));
    assert!(low.starts_with("who,c0,c1,") && number(&sparse, 8, 2) == 0.0);
    assert!(
        [number(&low, 3, 4) - 117.0, number(&low, 8, 2) - 126.0, number(&sparse, 3, 4) + 10116.0]
            .iter()
            .all(|error| error.abs() < 1e-4)
    );
    desk.run("transform m.json m.csv --sparse again.csv", 0);
    assert_eq!(desk.read("again.csv"), sparse);
    assert!(desk.run("fit m.csv", 1).1.contains("1 value is missing"));
    assert!(desk.run("fit data.csv --sparse s.csv", 1).1.contains("needs the backend `robust`"));
}

#[test]
fn robust_rows_lists_its_outliers() {
    let desk = Desk::new();
    desk.write("m.csv", &rank_one(|i, j| (i % 15 == 2 && j == 4).then_some("-9876")));
    let fitted = desk.json("fit m.csv --backend robust-rows -k 1 --outliers o.csv", 0);
    assert_eq!(fitted["outliers"]["rows"], json!([3, 18, 33]));
    let listed = desk.read("o.csv");
    assert!(listed.starts_with("who,score_distance,orthogonal_distance,outlier\n"));
    assert_eq!([1, 2].map(|row| number(&listed, row, 2)), [0.0, 1.0]);
}

#[test]
fn robust_auto_chooses_by_the_shape_unless_a_setting_chooses() {
    let desk = Desk::new();
    desk.write("m.csv", &rank_one(|i, j| ((i, j) == (3, 4)).then_some("-9999")));
    let fit = "fit m.csv --backend robust-auto -k 1";
    for (flags, backend) in [
        ("--sparse s.csv", "robust"),
        ("--exclude c19 --outliers o.csv --sparse s.csv", "robust-rows"),
        ("--level 0.99", "robust-rows"),
    ] {
        assert_eq!(desk.json(&format!("{fit} {flags}"), 0)["backend"], backend);
    }
    // The cell is 10,116 too low, and the projection of its row takes up a little of that.
    assert!(number(&desk.read("s.csv"), 3, 4) < -9000.0);
    assert!(desk.run(&format!("{fit} --exclude c19 --set rank=1"), 1).1.contains("too narrow"));
    assert!(desk.run(&format!("{fit} --set rank=1,level=0.99"), 1).1.contains("corrupt cells"));
    assert!(desk.run(&format!("{fit} --outliers o.csv"), 1).1.contains("not `robust`"));
}

#[test]
fn denoise_projects_rows_onto_the_components() {
    let desk = Desk::new();
    desk.run("fit data.csv -k 1 --model m.json", 0);
    // The first component is the column `a`, so the others are left at their means.
    let denoised = desk.json("denoise m.json data.csv", 0);
    assert_eq!(denoised["columns"], json!(["a", "b", "c"]));
    assert_near(&denoised["rows"][1], &[7.0, 20.0, 30.0]);

    desk.run("fit data.csv --backend kernel -k 2 --model m.json", 0);
    let model = pcalab::Model::load(desk.0.path().join("m.json")).unwrap();
    let expected = model.denoise(&[[7.0, 22.0, 29.0]]).unwrap();
    let expected: Vec<f64> = expected.row(0).iter().copied().collect();
    assert_near(&desk.json("denoise m.json data.csv", 0)["rows"][1], &expected);
}

#[test]
fn the_default_kernel_separates_concentric_circles() {
    let desk = Desk::new();
    let point = |i: i32| {
        let (radius, angle) =
            ([0.3, 1.0][i as usize % 2] + 0.05 * f64::from(i * i).sin(), f64::from(i));
        format!("{},{}\n", radius * angle.cos(), radius * angle.sin())
    };
    desk.write(
        "rings.csv",
        &(0..300).map(point).fold("x,y\n".to_string(), |text, row| text + &row),
    );
    for backend in ["kernel", "kernel-nystrom"] {
        let fitted = desk.json(
            &format!("fit rings.csv --backend {backend} -k 3 --model m.json --scores s.csv"),
            0,
        );
        assert!(fitted["components"].is_null() && fitted["kernel"]["kind"] == "rbf");
        let third: Vec<f64> = (0..300).map(|row| number(&desk.read("s.csv"), row, 1)).collect();
        assert!(third.windows(2).all(|pair| pair[0] * pair[1] < 0.0));
        assert_eq!(desk.json("reconstruct m.json s.csv", 0)["columns"], json!(["x", "y"]));
    }
}

#[test]
fn compare_keeps_the_families_apart() {
    let desk = Desk::new().with_flat_data();
    let line =
        "compare flat.csv -k 2 --backends kernel-nystrom,robust-rows,svd,kernel --set landmarks=20";
    let compared = desk.json(line, 0);
    let column = |key: &str| {
        compared["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row[key].clone())
            .collect::<Value>()
    };
    assert_eq!(column("family"), json!(["kernel", "robust", "classical", "kernel"]));
    assert_eq!(column("status"), json!(["inaccurate", "ok", "ok", "ok"]));
    assert!(
        compared["recommended"] == "svd"
            && column("flagged_rows")[1].is_u64()
            && column("value_error")[1].is_null()
    );
    let printed = desk.run(line, 0).0;
    assert!(
        ["Classical PCA", "Kernel PCA", "Robust PCA"].iter().all(|title| printed.contains(title))
    );
    assert_eq!(
        desk.json("compare data.csv -k 5 --backends kernel --out o", 0)["recommended"],
        "kernel"
    );
}

#[test]
fn digits_are_not_low_rank_plus_sparse() {
    let desk = Desk::new();
    desk.write("digits.csv", include_str!("../../../pcalab-data/samples/digits.csv"));
    let warning = desk.run("fit digits.csv --columns 1:64 --backend robust", 3).1;
    assert!(warning.contains("the data is not low rank plus sparse"), "{warning}");
}
