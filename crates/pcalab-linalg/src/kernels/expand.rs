//! Turning two-bit codes straight into the lines of a block.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::lanes::Lanes;
use super::panels::PanelsMut;
use crate::source::FOUR;

/// The 32-bit words in a line.
const WORDS: usize = 16;

/// Sets a `row` of the `block` to the `values` that its `codes` stand for, with zeros after them.
#[inline(always)]
pub fn expand<S: Simd, W: Lanes>(
    simd: S,
    block: &mut PanelsMut<'_, W>,
    row: usize,
    codes: &[u8],
    values: [W; 4],
) {
    // Each word of a line looks at one bit of the codes: the low one of its lane's code, or the high one.
    let low_bits: [u32; WORDS] = std::array::from_fn(|word| 1 << (2 * (word * W::LINE / WORDS)));
    let high_bits = low_bits.map(|bit| bit << 1);
    let values = values.map(|value| W::line(|_| value));
    let line_of = {
        #[inline(always)]
        |codes: u32| {
            let codes = simd.splat_u32s(codes);
            let mut line = values[0];
            for (index, vector) in
                cast_slice_mut::<W, S::u32s>(line.as_mut()).iter_mut().enumerate()
            {
                let low = cast_slice::<u32, S::u32s>(&low_bits)[index];
                let high = cast_slice::<u32, S::u32s>(&high_bits)[index];
                let is_low = simd.equal_u32s(simd.and_u32s(codes, low), low);
                let is_high = simd.equal_u32s(simd.and_u32s(codes, high), high);
                let value = |code: usize| cast_slice::<W, S::u32s>(values[code].as_ref())[index];
                let first_two = simd.select_u32s(is_low, value(1), value(0));
                let last_two = simd.select_u32s(is_low, value(3), value(2));
                *vector = simd.select_u32s(is_high, last_two, first_two);
            }
            line
        }
    };
    let word_of = {
        #[inline(always)]
        |bytes: &[u8]| {
            let mut word = [0; 4];
            word[..bytes.len()].copy_from_slice(bytes);
            u32::from_le_bytes(word)
        }
    };

    let bytes_a_line = W::LINE / FOUR;
    let (whole, filled) = (block.columns / W::LINE, block.columns % W::LINE);
    let (codes, last_codes) = codes[..block.columns.div_ceil(FOUR)].split_at(whole * bytes_a_line);
    for (panel, bytes) in codes.chunks_exact(bytes_a_line).enumerate() {
        block.lines[panel * block.stride + row] = line_of(word_of(bytes));
    }
    if filled > 0 {
        let word = last_codes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let line = line_of(word);
        block.lines[whole * block.stride + row] =
            W::line(|lane| if lane < filled { line.as_ref()[lane] } else { W::zeroed() });
    }
}
