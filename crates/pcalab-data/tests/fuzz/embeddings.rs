//! Damaged Parquet and safetensors files.

use std::panic::catch_unwind;

use pcalab_data::{Missing, ReadOptions, Table};
use pcalab_linalg::random::Random;

use super::{damage, exercise};

const PARQUET: [&[u8]; 3] = [
    include_bytes!("../fixtures/parquet/vectors.parquet"),
    include_bytes!("../fixtures/parquet/halves.parquet"),
    include_bytes!("../fixtures/parquet/times.parquet"),
];
const HEADER: &str = r#"{"b":{"dtype":"U8","shape":[3],"data_offsets":[0,3]},"w":{"dtype":"BF16","shape":[3,2],"data_offsets":[3,15]}}"#;

fn safetensors(header: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header, &[63; 15]].concat()
}

/// Changes a few bytes where they are, since any shift would lose a file's footer or its pages.
fn overwrite(bytes: &mut [u8], below: &mut impl FnMut(usize) -> usize) {
    for _ in 0..=below(3) {
        let start = below(bytes.len());
        let new = match below(4) {
            0 => vec![bytes[start] ^ 1 << below(8)],
            // The largest 32-bit count, as Thrift writes it.
            1 => vec![0xfe, 0xff, 0xff, 0xff, 0x0f],
            _ => vec![below(256) as u8],
        };
        bytes[start..].iter_mut().zip(new).for_each(|(byte, new)| *byte = new);
    }
}

#[test]
fn no_damage_to_embeddings_causes_a_panic() {
    let count = std::env::var("FUZZ_CASES").map_or(3000, |count| count.parse().unwrap());
    let mut readable = 0;
    for case in 0..count {
        let mut random = Random::new(case);
        let below = &mut |end: usize| ((random.uniform() * end as f64) as usize).min(end - 1);
        let bytes = match below(PARQUET.len() + 2) {
            0 => {
                let mut header = HEADER.into();
                damage(&mut header, below);
                safetensors(&header)
            }
            1 => {
                let mut bytes = safetensors(HEADER.as_bytes());
                damage(&mut bytes, below);
                bytes
            }
            sample => {
                let mut bytes = PARQUET[sample - 2].to_vec();
                overwrite(&mut bytes, below);
                bytes
            }
        };
        let options = ReadOptions {
            transpose: below(4) == 0,
            codes: if below(4) == 0 { vec!["-2".into()] } else { vec![] },
            categorical: if below(8) == 0 { vec!["1".into()] } else { vec![] },
            missing: [Missing::Refuse, Missing::Keep, Missing::Drop, Missing::Mean][below(4)],
            weights: if below(8) == 0 { Some("2".into()) } else { None },
            memory: Some(10_000_000),
            ..ReadOptions::default()
        };
        let outcome = catch_unwind(|| exercise(&bytes, &options));
        readable += u64::from(outcome.unwrap_or_else(|_| panic!("case {case}, {options:?}")));
    }
    assert!(readable > count / 10, "only {readable} got past the first checks");
}

#[test]
fn a_page_that_declares_gigabytes_is_refused() {
    let mut bytes = PARQUET[0].to_vec();
    // After the mark come the first page's type and its unpacked size, each with the tag of a number.
    assert_eq!((bytes[4], bytes[6]), (0x15, 0x15));
    bytes[7..12].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff, 0x0f]);
    let refusal = Table::parse("", &bytes, &ReadOptions::default()).unwrap_err().to_string();
    assert!(refusal.contains("unpacks to over 500 times"), "{refusal}");
}
