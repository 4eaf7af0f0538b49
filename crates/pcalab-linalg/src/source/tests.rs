use faer::{Mat, MatMut, MatRef};

use super::*;
use crate::random::Random;
use crate::simd::instruction_sets;

const SHAPES: [(usize, usize); 6] = [(0, 3), (1, 1), (5, 1), (1, 70), (7, 9), (33, 131)];

fn assert_same(found: f64, expected: f64) {
    assert!(found == expected || (found.is_nan() && expected.is_nan()), "{found} ≠ {expected}");
}

/// Checks every way to read a `source`, and a block inside it, against the `expected` numbers.
fn check_reads(source: Source<'_>, expected: MatRef<'_, f64>) {
    let (rows, columns) = expected.shape();
    for (top, left) in [(0, 0), (rows / 3, columns / 2)] {
        let block = source.rows(top..rows).columns(left..columns);
        let expected = expected.get(top.., left..);
        check_block(block, expected);
        check_block(block.transposed(), expected.transpose());
    }
}

fn check_block(block: Source<'_>, expected: MatRef<'_, f64>) {
    let (rows, columns) = expected.shape();
    let mut by_columns = Mat::<f64>::zeros(rows, columns);
    block.copy_into(by_columns.as_mut());
    let mut by_rows = vec![0f32; rows * columns];
    block.copy_into(MatMut::from_row_major_slice_mut(&mut by_rows, rows, columns));
    for i in 0..rows {
        for j in 0..columns {
            assert_same(block.get(i, j), expected[(i, j)]);
            assert_same(by_columns[(i, j)], expected[(i, j)]);
            assert_same(by_rows[i * columns + j].into(), Precision::F32.round(expected[(i, j)]));
        }
    }
    assert_eq!(block.has_gaps(), expected.has_nan());
    assert_eq!(block.is_finite(), expected.is_all_finite());
}

/// Checks matrices whose entries are made from random bits, in both orders and with odd strides.
fn check_element<T: Element + Copy>(entry: fn(i64) -> T, number: fn(T) -> f64) {
    let mut random = Random::new(0);
    for (rows, columns) in SHAPES {
        let entries = Mat::from_fn(rows, columns, |_, _| entry((random.uniform() * 9e15) as i64));
        let numbers = Mat::from_fn(rows, columns, |i, j| number(entries[(i, j)]));
        let by_rows: Vec<T> = entries.row_iter().flat_map(|row| row.iter().copied()).collect();
        check_reads(entries.as_ref().into(), numbers.as_ref());
        check_reads(MatRef::from_row_major_slice(&by_rows, rows, columns).into(), numbers.as_ref());
        check_reads(entries.reverse_rows().into(), numbers.reverse_rows());
        assert_eq!(Source::from(entries.as_ref()).precision(), T::Float::PRECISION);
    }
}

#[test]
fn each_element_type_reads_as_its_number() {
    check_element(|bits| bits % 3 == 0, f64::from);
    check_element(|bits| bits as u8, f64::from);
    check_element(|bits| bits as i8, f64::from);
    check_element(|bits| bits as u16, f64::from);
    check_element(|bits| bits as i16, f64::from);
    check_element(|bits| bits as u32, f64::from);
    check_element(|bits| bits as i32, f64::from);
    check_element(|bits| (bits as u64) << 11, |entry| entry as f64);
    check_element(|bits| bits << 11, |entry| entry as f64);
    check_element(|bits| f32::from_bits(bits as u32), f64::from);
    check_element(|bits| f64::from_bits((bits as u64) << 12), f64::from);
    #[cfg(feature = "half")]
    {
        check_element(|bits| half::f16::from_bits(bits as u16), f64::from);
        check_element(|bits| half::bf16::from_bits(bits as u16), f64::from);
    }
}

/// The value of a 16-bit float with so many bits of `fraction`, by the definition in IEEE 754.
fn value_of(bits: u16, fraction_bits: i32) -> f64 {
    let top = (1 << (15 - fraction_bits)) - 1;
    let exponent = i32::from(bits >> fraction_bits) & top;
    let fraction = f64::from(bits % (1 << fraction_bits)) / 2f64.powi(fraction_bits);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(1 - top / 2),
        _ if exponent < top => (1.0 + fraction) * 2f64.powi(exponent - top / 2),
        _ if fraction == 0.0 => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

#[test]
fn every_two_byte_entry_is_decoded_exactly_in_every_instruction_set() {
    let all: Vec<u16> = (0..=u16::MAX).collect();
    // One byte more makes the entries unaligned.
    let bytes = [&[0], bytemuck::cast_slice::<u16, u8>(&all)].concat();
    let check = |element: ElementType, expected: fn(u16) -> f64| {
        let matrix = Elements::row_major(&bytes[1..], element, (1, all.len()));
        for arch in instruction_sets() {
            let mut single = vec![0f32; all.len()];
            let mut double = vec![0f64; all.len()];
            let width = all.len();
            matrix.decode_for(
                arch,
                (0, 0),
                MatMut::from_row_major_slice_mut(&mut single, 1, width),
            );
            matrix.decode_for(
                arch,
                (0, 0),
                MatMut::from_row_major_slice_mut(&mut double, 1, width),
            );
            for &bits in &all {
                assert_same(single[usize::from(bits)].into(), expected(bits));
                assert_same(double[usize::from(bits)], expected(bits));
            }
        }
    };
    check(ElementType::F16, |bits| value_of(bits, 10));
    check(ElementType::Bf16, |bits| value_of(bits, 7));
    check(ElementType::U16, f64::from);
    check(ElementType::I16, |bits| (bits as i16).into());
}

#[test]
fn floats_are_decoded_only_if_they_are_unaligned_or_counted_otherwise() {
    let numbers = [1.5f32, -2.0, 0.0];
    let bytes: &[u8] = bytemuck::cast_slice(&numbers);
    let aligned = Elements::row_major(&bytes[..8], ElementType::F32, (1, 2));
    assert!(matches!(aligned.source(), Source::F32(_)));
    let widened = aligned.counted_as(Precision::F64).source();
    assert_eq!((widened.precision(), widened.get(0, 1)), (Precision::F64, -2.0));
    let unaligned = Elements::row_major(&bytes[1..9], ElementType::F32, (1, 2));
    assert!(matches!(unaligned.source(), Source::Decoded(_)));
}

#[test]
fn two_bit_codes_read_as_their_values_in_both_orders() {
    let mut random = Random::new(0);
    for values in [[2.0, f64::NAN, 1.0, 0.0], [-1.0, 0.1, 7.0, 0.0]] {
        for (rows, columns) in SHAPES {
            let codes = Mat::from_fn(rows, columns, |_, _| (4.0 * random.uniform()) as u8);
            let numbers = Mat::from_fn(rows, columns, |i, j| values[usize::from(codes[(i, j)])]);
            let width = columns.div_ceil(4);
            let mut bytes = vec![0; rows * width];
            for i in 0..rows {
                for j in 0..columns {
                    bytes[i * width + j / 4] |= codes[(i, j)] << (j % 4 * 2);
                }
            }
            let by_rows = TwoBits::row_major(&bytes, (rows, columns), values).unwrap();
            check_reads(Source::decoded(&by_rows), numbers.as_ref());
            let by_columns = TwoBits::column_major(&bytes, (columns, rows), values).unwrap();
            check_reads(Source::decoded(&by_columns), numbers.transpose());
            assert!(TwoBits::row_major(&bytes, (rows + 1, columns), values).is_none());
        }
    }
}
