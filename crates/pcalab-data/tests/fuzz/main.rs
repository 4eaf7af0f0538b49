//! Damaged files give a table or an error, and never a panic. `just fuzz` searches longer.

mod cells;
mod embeddings;
mod genotypes;
mod tables;

use std::io::Write;
use std::panic::catch_unwind;

use pcalab::{Model, Summary};
use pcalab_data::{Missing, ReadOptions, Table};
use pcalab_linalg::random::Random;

const TEXTS: [&str; 7] = [
    "Title\r\n\r\nid,name,a,b\r\n1,\"x\r\ny\",1.5,-2\r\n2,z,NA,\"4,000.25\"\r\n3,w,0.5,6\r\nSource: us\r\n",
    "\u{feff};a;b\nx;1,5;(2)\ny;−3;7 %\n;;\nTotal;1;2\n",
    "# a b\n 1e3  2\n 3    4\n",
    "2001\t2002\t2003\n.1\t.5\t.2\n.4\t.2\t.9\n",
    "%%MatrixMarket matrix coordinate real general\n% c\n3 2 3\n1 1 1.5\n3 2 -2\n1 1 4\n",
    "%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n",
    "%%MatrixMarket matrix coordinate pattern skew-symmetric\n3 3 2\n2 1\n3 1\n",
];
const MODELS: [&[u8]; 5] = [
    include_bytes!("../../../pcalab/tests/fixtures/model-v1.json"),
    include_bytes!("../../../pcalab/tests/fixtures/kernel-v1.json"),
    include_bytes!("../../../pcalab/tests/fixtures/robust-v1.json"),
    include_bytes!("../../../pcalab/tests/fixtures/robust-rows-v1.json"),
    include_bytes!("../../../pcalab/tests/fixtures/summaries/v1.json"),
];
const TOKENS: [&str; 24] = [
    "\"",
    ",",
    ";",
    "\n",
    "\r",
    " ",
    "\t",
    "0",
    "1",
    "-",
    "e",
    ".",
    "é",
    "\0",
    "[",
    "]",
    "(",
    "[]",
    "null",
    "1e308",
    "99999",
    "4294967296",
    "18446744073709551615",
    "NaN",
];

fn npy(description: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{description}', 'fortran_order': False, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

fn sparse_parts() -> Vec<Vec<u8>> {
    vec![
        npy("|S3", "()", b"csr"),
        npy("|u1", "(2,)", &[2, 3]),
        npy("|i1", "(3,)", &[5, 6, 7]),
        npy("|i1", "(3,)", &[0, 2, 1]),
        npy("|i1", "(3,)", &[0, 2, 3]),
    ]
}

/// Damage to the archive itself would seldom get past its checksums, so the parts are damaged first.
fn npz(parts: &[Vec<u8>]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, part) in ["format", "shape", "data", "indices", "indptr"].iter().zip(parts) {
        archive.start_file(format!("{name}.npy"), stored).unwrap();
        archive.write_all(part).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn damage(bytes: &mut Vec<u8>, below: &mut impl FnMut(usize) -> usize) {
    for _ in 0..=below(4) {
        let start = below(bytes.len() + 1);
        let end = bytes.len().min(start + [0, 1, 1, 4, 30][below(5)]);
        let mut new = match below(5) {
            0 => vec![],
            1 => vec![below(256) as u8],
            2 => bytes[start..end].repeat(2),
            _ => TOKENS[below(TOKENS.len())].into(),
        };
        // Keeping the length keeps a binary format's offsets right.
        if below(2) == 0 {
            new.resize(end - start, b'0');
        }
        bytes.splice(start..end, new);
    }
}

/// Whether anything could read `bytes`.
fn exercise(bytes: &[u8], options: &ReadOptions) -> bool {
    if let Ok(model) = Model::from_bytes(bytes, "") {
        let rows = pcalab::Mat::from_fn(5, model.n_features(), |i, j| (i * j) as f64);
        let scores = model.transform(&rows).and_then(|scores| model.inverse_transform(&scores));
        drop((
            scores,
            model.split(&rows),
            model.log_likelihood(&rows),
            model.covariance(),
            model.denoise(&rows),
        ));
        return true;
    }
    if let Ok(summary) = Summary::from_bytes(bytes) {
        return pcalab::Pca::new().fit_summary(&pcalab::backends::Auto, &summary).is_ok();
    }
    let Ok(table) = Table::parse("", bytes, options) else { return false };
    let (rows, columns) = table.source().shape();
    assert_eq!(table.column_names().len(), columns);
    assert!(table.labels.iter().all(|label| label.cells.len() == rows));
    assert!(table.weights.as_ref().is_none_or(|weights| weights.len() == rows));
    true
}

#[test]
fn no_damage_causes_a_panic() {
    let count = std::env::var("FUZZ_CASES").map_or(10_000, |count| count.parse().unwrap());
    let arrays = [npy("<f4", "(2, 2)", &[63; 16]), npy(">i2", "(3, 2)", &[1; 12])];
    let samples: Vec<&[u8]> = TEXTS
        .map(str::as_bytes)
        .into_iter()
        .chain(MODELS)
        .chain(arrays.iter().map(Vec::as_slice))
        .collect();
    let mut readable = 0;
    for case in 0..count {
        let mut random = Random::new(case);
        let below = &mut |end: usize| ((random.uniform() * end as f64) as usize).min(end - 1);
        let bytes = match samples.get(below(samples.len() + 1)) {
            Some(sample) => {
                let mut bytes = sample.to_vec();
                damage(&mut bytes, below);
                bytes
            }
            None => {
                let mut parts = sparse_parts();
                damage(&mut parts[below(5)], below);
                npz(&parts)
            }
        };
        let options = ReadOptions {
            transpose: below(4) == 0,
            codes: if below(4) == 0 { vec!["-2".into()] } else { vec![] },
            exclude: if below(6) == 0 { vec!["1".into()] } else { vec![] },
            missing: [Missing::Refuse, Missing::Keep, Missing::Drop, Missing::Mean][below(4)],
            weights: if below(5) == 0 { Some("2".into()) } else { None },
            memory: Some(10_000_000),
            ..ReadOptions::default()
        };
        let outcome = catch_unwind(|| exercise(&bytes, &options));
        readable += u64::from(
            outcome
                .unwrap_or_else(|_| panic!("case {case}, {options:?}: {}", bytes.escape_ascii())),
        );
    }
    assert!(readable > count / 10, "only {readable} got past the first checks");
}
