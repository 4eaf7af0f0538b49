//! Damaged tables in the layouts that programs write, read with whatever a user may state.

use std::panic::catch_unwind;

use pcalab_data::{Missing, ReadOptions};
use pcalab_linalg::random::Random;

use super::{damage, exercise};

const LAYOUTS: [&str; 12] = [
    "# featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\ng\t1;1\t5;9\t7;12\t+;+\t5\t3\t4\nh\t2\t1\t9\t-\t8\t0\t6\n",
    "N_unmapped\t9\t8\ng\t1\t2\nh\t5\t3\n__no_feature\t70\t90\n",
    "FID IID PAT MAT SEX PHENOTYPE a_A b_C\n0 1 0 0 1 -9 0 2\n0 2 0 0 2 -9 NA 1\n",
    "CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\ta\tb\n1\tg\t0\t5\tA\tC\t0\t1\n1\th\t0\t9\tG\tT\t2\t1\n",
    "#1.2\n2\t2\nName\tDescription\ta\tb\ng\tna\t1\t2\nh\tna\t4\t3\n",
    "#1.3\n2\t2\t1\t1\nid\tsymbol\ta\tb\ndose\tna\t0\t5\ng\tG\t1\t2\nh\tH\t4\t3\n",
    "!Series_title\t\"t\"\n\n!Sample_characteristics_ch1\t\"k: x\"\t\"k: y\"\n!series_matrix_table_begin\n\"ID_REF\"\t\"a\"\t\"b\"\n\"g\"\t1\t2\n\"h\"\t4\t3\n!series_matrix_table_end\n",
    "3 3\n\" 1.5 2 3\n# 0.5 1 7\ng 4 4 1\n",
    ",a,a,b,b\nyear,1,2,1,2\nsite,,,,\ng,1.5,2,3,4\nh,5,1,2,0\n",
    "name,a,b,c\ngroup,x,x,y\ng,1,2,4\nh,7,,3\nsick,true,false,true\n",
    "nm,a,b\n1,-999,2\n2,-999,5\n3,1,1\n4,2,7\n5,1,3\n6,3,3\n7,2,8\n8,1,0\n",
    "\"a\" \"b\" \"c\"\n\"g\" \"5\\\" x\" 1.0D+00 2\n\"h\" \"y\" 3 1\n",
];

#[test]
fn no_damage_to_a_layout_causes_a_panic() {
    let count = std::env::var("FUZZ_CASES").map_or(10_000, |count| count.parse().unwrap());
    let mut readable = 0;
    for case in 0..count {
        let mut random = Random::new(case);
        let below = &mut |end: usize| ((random.uniform() * end as f64) as usize).min(end - 1);
        let mut bytes = LAYOUTS[below(LAYOUTS.len())].as_bytes().to_vec();
        damage(&mut bytes, below);
        let mut some =
            |items: &[&str]| items.get(below(6 * items.len())).map(|item| item.to_string());
        let options = ReadOptions {
            labels: Vec::from_iter(some(&["g", "a", "1", "none", "group"])),
            categorical: Vec::from_iter(some(&["group", "2"])),
            columns: Vec::from_iter(some(&["1:3", "g"])),
            label: some(&["dose", "g", "1"]),
            weights: some(&["h", "2"]),
            expected: some(&["g", "a"]).map(|name| vec![name]),
            encoding: some(&["latin1", "utf-16le"]),
            separator: some(&[" ", "\t"]).and_then(|mark| mark.chars().next()),
            skip: (below(6) == 0).then(|| below(4)),
            header: [None, None, None, Some(true), Some(false)][below(5)],
            transpose: below(2) == 0,
            only_given_codes: below(6) == 0,
            missing: [Missing::Refuse, Missing::Keep, Missing::Drop][below(3)],
            memory: Some(10_000_000),
            ..ReadOptions::default()
        };
        let outcome = catch_unwind(|| exercise(&bytes, &options));
        let failure = |_| panic!("case {case}, {options:?}: {}", bytes.escape_ascii());
        readable += u64::from(outcome.unwrap_or_else(failure));
    }
    assert!(readable > count / 20, "only {readable} got past the first checks");
}
