//! Damaged sets of PLINK's three files.

use pcalab_data::{ReadOptions, Table};
use pcalab_linalg::random::Random;

use crate::damage;

const FILES: [(&str, &[u8]); 3] = [
    ("set.bed", b"\x6c\x1b\x01\xdc\x03\xe7\x02\x6b\x01"),
    ("set.bim", b"1\trs1\t0\t5\tA\tG\nchr2\t.\t0\t9\tC\tT\nX\trs3\t0\t2\t0\tT\n"),
    ("set.fam", b"a 1 0 0 1 -9\na 2 0 0 2 -9\nb 3 0 0 1 1\nb 4 0 0 1 2\nc 5 0 0 0 -9\n"),
];

#[test]
fn no_damage_to_genotypes_causes_a_panic() {
    // Each case writes three files, so there are fewer than of the others.
    let count = std::env::var("FUZZ_CASES").map_or(10_000, |count| count.parse().unwrap()) / 10;
    let folder = tempfile::tempdir().unwrap();
    let for_a_model = ReadOptions {
        expected: Some(vec!["2:9".into(), "rs1".into(), "rs7".into()]),
        alleles: Some([["T", "C"], ["T", "C"], ["A", "G"]].into_iter().collect()),
        ..ReadOptions::default()
    };
    let mut readable = 0;
    for case in 0..count {
        let mut random = Random::new(case);
        let below = &mut |end: usize| ((random.uniform() * end as f64) as usize).min(end - 1);
        let damaged = below(FILES.len());
        for (place, (name, bytes)) in FILES.into_iter().enumerate() {
            let mut bytes = bytes.to_vec();
            if place == damaged {
                damage(&mut bytes, below);
            }
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        for options in [&ReadOptions::default(), &for_a_model] {
            let Ok(table) = Table::read(folder.path().join(FILES[0].0), options) else { continue };
            let (rows, columns) = table.source().shape();
            assert_eq!(table.column_names().len(), columns, "case {case}");
            assert!(table.labels.iter().all(|label| label.cells.len() == rows), "case {case}");
            let fitted = table
                .options_of_fit(pcalab::Pca::new())
                .fit_source(&pcalab::backends::Auto, table.source());
            drop(fitted.and_then(|model| model.transform_source::<f64>(table.source())));
            readable += 1;
        }
    }
    assert!(readable > count / 10, "only {readable} got past the first checks");
}
