//! Damaged single-cell files and side tables.

use std::io::Read;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use pcalab_data::{Dataset, Error, Missing, Need, ReadOptions};
use pcalab_linalg::random::Random;

use super::damage;

/// Each HDF5 file, with the parts to ask for.
const FILES: [(&str, &[Option<&str>]); 7] = [
    ("current.h5ad", &[None, Some("raw"), Some("csc"), Some("gap"), Some("X_two")]),
    ("0.7.h5ad", &[None]),
    ("0.6.h5ad", &[None, Some("raw"), Some("X_two")]),
    ("v3.h5", &[None]),
    ("v2.h5", &[None]),
    ("cells.loom", &[None]),
    ("plain.h5", &[None]),
];
const SIDE: &str = "id,kind\ncell0,a\ncell1,\"b,c\"\ncell2,\ncell3,4\ncell4,a\ncell5,a\ncell6,a\n\
                    cell7,a\ncell8,a\ncell9,a\ncell11,a\ncell10,a\n";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/cells").join(name)
}

/// Changes some `bytes` in place. An HDF5 file is mostly zeros, so the changes fall near those that are not.
fn overwrite(bytes: &mut [u8], below: &mut dyn FnMut(usize) -> usize) {
    let used: Vec<usize> = (0..bytes.len()).filter(|&place| bytes[place] != 0).collect();
    for _ in 0..=below(6) {
        let place = (used[below(used.len())] + below(2) * below(8)).min(bytes.len() - 1);
        let old = bytes[place];
        bytes[place] =
            [0, 255, old.wrapping_add(1), old ^ 1 << below(8), below(256) as u8][below(5)];
    }
}

/// Whether a pass over the file at `path` gets to its end.
fn is_readable(path: &Path, options: &ReadOptions) -> bool {
    let Ok(data) = Dataset::open(path, options, Need::Passes) else { return false };
    let pass = data.for_each_table(|table| {
        let (rows, columns) = table.source().shape();
        assert_eq!(table.column_names().len(), columns);
        assert!(table.labels.iter().all(|label| label.cells.len() == rows));
        assert!(table.weights.as_ref().is_none_or(|weights| weights.len() == rows));
        Ok::<(), Error>(())
    });
    pass.is_ok()
}

/// Tries many cases. For each, `write` puts damaged files in a folder, and gives the path to read.
fn search(write: impl Fn(&Path, &mut ReadOptions, &mut dyn FnMut(usize) -> usize) -> PathBuf) {
    let count = std::env::var("FUZZ_CASES").map_or(10_000, |count| count.parse().unwrap()) / 10;
    let folder = tempfile::tempdir().unwrap();
    let mut readable = 0;
    for case in 0..count {
        let mut random = Random::new(case);
        let below = &mut |end: usize| ((random.uniform() * end as f64) as usize).min(end - 1);
        let mut options = ReadOptions {
            transpose: below(6) == 0,
            exclude: if below(4) == 0 { vec!["1".into()] } else { vec![] },
            missing: [Missing::Refuse, Missing::Keep, Missing::Drop][below(3)],
            weights: if below(5) == 0 { Some("2".into()) } else { None },
            // The smaller has the file streamed.
            memory: Some([1500, 10_000_000][below(2)]),
            ..ReadOptions::default()
        };
        let path = write(folder.path(), &mut options, below);
        let outcome = catch_unwind(|| is_readable(&path, &options));
        readable += u64::from(outcome.unwrap_or_else(|_| panic!("case {case}, {options:?}")));
    }
    assert!(readable > count / 20, "only {readable} got past the first checks");
}

#[test]
fn no_damage_to_an_hdf5_file_causes_a_panic() {
    search(|folder, options, below| {
        let (name, parts) = FILES[below(FILES.len())];
        options.part = parts[below(parts.len())].map(String::from);
        let mut bytes = std::fs::read(fixture(name)).unwrap();
        overwrite(&mut bytes, below);
        std::fs::write(folder.join(name), bytes).unwrap();
        folder.join(name)
    });
}

#[test]
fn no_damage_to_a_10x_folder_or_its_side_table_causes_a_panic() {
    let mut files = vec![("side.csv", SIDE.as_bytes().to_vec())];
    for name in ["matrix.mtx", "features.tsv", "barcodes.tsv"] {
        let packed = std::fs::File::open(fixture(&format!("tenx/{name}.gz"))).unwrap();
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
        files.push((name, bytes));
    }
    search(|folder, options, mut below| {
        let mut files = files.clone();
        let damaged = below(files.len());
        damage(&mut files[damaged].1, &mut below);
        for (name, bytes) in files {
            std::fs::write(folder.join(name), bytes).unwrap();
        }
        options.labels_from = (damaged == 0).then(|| folder.join("side.csv"));
        folder.into()
    });
}
