//! Single-cell files, Matrix Market arrays and side tables.

use std::path::Path;

use crate::Desk;

impl Desk {
    /// With one of the readers' own single-cell fixtures.
    fn with_cells(self, name: &str) -> Self {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../pcalab-data/tests/fixtures");
        std::fs::copy(fixtures.join("cells").join(name), self.0.path().join(name)).unwrap();
        self
    }
}

#[test]
fn a_model_of_an_h5ad_file_gives_the_same_cells_in_10xs_file_the_same_scores() {
    let desk = Desk::new().with_cells("0.7.h5ad").with_cells("v3.h5").with_cells("current.h5ad");
    desk.run("fit 0.7.h5ad -k 2 --dtype f64 --model m.json --scores a.csv --report r.html", 0);
    desk.run("transform m.json v3.h5 --out b.csv", 0);
    let (fitted, applied) = (desk.read("a.csv"), desk.read("b.csv"));
    assert!(fitted.starts_with("obs_names,kind,PC1,PC2\ncell0,T,"), "{fitted}");
    assert!(applied.starts_with("barcode,PC1,PC2\ncell0,"), "{applied}");
    let last = |line: &str| line.rsplit(',').next().unwrap().parse::<f64>().unwrap();
    for (one, other) in fitted.lines().zip(applied.lines()).skip(1) {
        assert!((last(one) - last(other)).abs() < 1e-12, "{one} {other}");
    }
    let refusal = desk.run("transform m.json current.h5ad --part raw --out c.csv", 1).1;
    assert!(refusal.contains("lacks 2 of the model's 5 columns: `A`, `A-1`"), "{refusal}");
}

#[test]
fn a_matrix_market_array_is_dense_to_every_backend() {
    let desk = Desk::new();
    let banner = "%%MatrixMarket matrix array real general\n4 2\n";
    desk.write("gap.mtx", &format!("{banner}1\nNaN\n3\n8\n0\n0\n1\n3\n"));
    assert_eq!(desk.json("fit gap.mtx --missing mean", 0)["mean"][0], 4.0);
    desk.write("whole.mtx", &format!("{banner}1\n4\n3\n8\n0\n0\n1\n3\n"));
    desk.run("fit whole.mtx -k 1 --backend kernel", 0);
}

#[test]
fn a_side_table_names_and_colours_the_rows_of_an_array() {
    let desk = Desk::new().with_cells("csr.npz");
    let rows: String = (0..12).map(|row| format!("n{row},{}\n", row % 2)).collect();
    desk.write("side.csv", &format!("name,batch\n{rows}"));
    desk.run(
        "fit csr.npz -k 1 --labels-from side.csv --color batch --scores s.csv --report r.html",
        0,
    );
    assert!(desk.read("s.csv").starts_with("name,batch,PC1\nn0,0,"));
}

#[test]
fn no_other_layer_stands_in_for_the_models_own() {
    let desk = Desk::new().with_cells("0.7.h5ad").with_cells("current.h5ad").with_cells("v3.h5");
    desk.run("fit current.h5ad --part csc -k 2 --model m.json", 0);
    let refusal = desk.run("transform m.json 0.7.h5ad", 1).1;
    assert!(refusal.contains("no matrix `csc`") && refusal.contains("--part X"), "{refusal}");
    desk.run("transform m.json 0.7.h5ad --part X", 0);
    desk.run("transform m.json v3.h5", 0);
}
