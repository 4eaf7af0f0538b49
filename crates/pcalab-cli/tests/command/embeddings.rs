//! Parquet in and out, and folders of its parts.

use std::fs;

use crate::{Desk, assert_near};

const VECTORS: &[u8] =
    include_bytes!("../../../pcalab-data/tests/fixtures/parquet/vectors.parquet");
const VARIANCES: [f64; 3] = [72.0 / 7.0, 32.0 / 7.0, 8.0 / 7.0];

impl Desk {
    fn with_vectors_in(self, name: &str) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, VECTORS).unwrap();
        self
    }

    #[track_caller]
    fn refuses_with(&self, line: &str, words: &str) {
        let refusal = self.run(line, 1).1;
        assert!(refusal.contains(words), "{line}: {refusal}");
    }
}

#[test]
fn vectors_go_to_scores_and_back_through_parquet() {
    let desk = Desk::new().with_vectors_in("v.parquet");
    let fit = desk.json("fit v.parquet --dtype f64 --model m.json --scores s.parquet", 0);
    assert_near(&fit["explained_variance"], &VARIANCES);
    desk.run("reconstruct m.json s.parquet --out back.parquet", 0);
    assert_near(&desk.json("fit back.parquet", 0)["explained_variance"], &VARIANCES);
    let scores = desk.run("transform m.json back.parquet", 0).0;
    assert!(scores.starts_with("name,page,PC1,PC2,PC3\nd0,5,"), "{scores}");
}

#[test]
fn a_model_of_a_text_with_a_stated_layout_takes_binary_files() {
    let desk = Desk::new().with_vectors_in("v.parquet");
    desk.write("t.txt", "title\n1;2;4\n3;1;5\n0;7;2\n9;9;1\n");
    desk.run("fit t.txt --skip 1 --separator ; --encoding latin1 --model m.json --scores s.npy", 0);
    assert_eq!(desk.run("transform m.json v.parquet", 0).0.lines().count(), 9);
    assert_eq!(desk.run("transform m.json s.npy", 0).0.lines().count(), 5);
    desk.refuses_with("fit v.parquet --skip 1", "it has no lines to skip");
    desk.refuses_with("fit s.npy --labels x1", "has no labels such as `x1`");
}

#[test]
fn a_folder_is_read_or_told_from_one_of_parts() {
    let desk = Desk::new().with_vectors_in("d/y=1/a.parquet").with_vectors_in("d/y=2/000000_0");
    assert_eq!(desk.json("fit d", 0)["n_samples"], 16);
    desk.write("d/y=2/cut.parquet", "PAR1 and no more");
    desk.refuses_with("fit d", "cut.parquet`: it is not a whole Parquet file");

    fs::create_dir(desk.0.path().join("e")).unwrap();
    desk.refuses_with("fit e", "it is a folder with no data in it");
    desk.write("e/a.csv", "1,2\n");
    desk.refuses_with("fit e", "it is a folder of `a.csv`");
    desk.write("e/_delta_log", "");
    desk.refuses_with("fit e", "it is a Delta Lake table");
}

#[test]
fn no_output_goes_into_an_input_folder_or_over_a_file_of_the_input() {
    let desk = Desk::new().with_vectors_in("d/y=1/a.parquet").with_vectors_in("blob");
    desk.refuses_with("fit d --scores d/s.parquet", "inside the input folder");
    desk.refuses_with("fit d/ --model d/y=1/../y=1/m.json", "inside the input folder");
    desk.refuses_with("fit d --scores d/y=1/a.parquet", "also an input");
    desk.run("fit d --scores d.parquet", 0);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../blob", desk.0.path().join("d/b.parquet")).unwrap();
        desk.refuses_with("fit d --scores blob", "also an input");
    }

    for name in ["x.bed", "x.bim", "x.fam"] {
        desk.write(name, "kept");
    }
    desk.refuses_with("fit x.bed --scores x.fam", "also an input");
    desk.refuses_with("fit x.bed --model x.bim", "also an input");
}
