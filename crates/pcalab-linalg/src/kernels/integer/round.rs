//! Rounding a block to 16-bit fixed point.

use bytemuck::cast;
use pulp::{Arch, Simd, WithSimd};

use super::words::{Words, rounder};
use super::{Digits, STRIDE};
use crate::kernels::panels::Panels;

/// The greatest length of a column of digits, before they are rounded. Rounding 256 of them adds at
/// most 8, and 46,008² < 2³¹. So by Cauchy and Schwarz no sum of products overflows.
const LONGEST_COLUMN: f32 = 46_000.0;
const LARGEST_DIGIT: f32 = i16::MAX as f32;
/// No digit is worth less than this, so an entry whose square underflows is rounded to zero.
const LEAST_STEP: f32 = 1e-18;

impl Digits {
    /// Rounds a `block`, giving each column the finest step with which nothing can overflow.
    pub fn round(&mut self, arch: Arch, block: &Panels<f32>) {
        assert_eq!(self.multiplier.digits_a_word(), 2);
        self.depth = block.rows().div_ceil(2);
        arch.dispatch(Rounding { digits: self, block });
    }
}

struct Rounding<'a> {
    digits: &'a mut Digits,
    block: &'a Panels<f32>,
}

impl WithSimd for Rounding<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { digits, block } = self;
        let rounder = Words::of_number::<f32>(rounder::<f32>());
        let panels = digits.lines.chunks_mut(STRIDE).zip(digits.steps.chunks_mut(Words::COUNT));
        for (panel, (lines, steps)) in panels.enumerate() {
            let (pairs, _) = block.padded_panel(panel).as_chunks::<2>();
            let per_unit = digits_per_unit(simd, pairs);
            for (step, per_unit) in steps.iter_mut().zip(per_unit) {
                *step = f64::from(per_unit).recip();
            }
            let per_unit: Words = cast(per_unit);
            for (line, &pair) in lines.iter_mut().zip(pairs) {
                let [first, second]: [Words; 2] = cast(pair);
                let low = first.times_f32(simd, per_unit).plus_f32(simd, rounder);
                let high = second.times_f32(simd, per_unit).plus_f32(simd, rounder);
                let low = low.and(simd, Words::splat(0xffff));
                *line = high.shifted_up(simd, Words::splat(16)).or(simd, low);
            }
        }
    }
}

/// The reciprocal of each column's step, for a panel's rows in `pairs`.
#[inline(always)]
fn digits_per_unit<S: Simd>(simd: S, pairs: &[[[f32; Words::COUNT]; 2]]) -> [f32; Words::COUNT] {
    let mut sum = Words::splat(0);
    let mut largest = Words::splat(0);
    for &pair in pairs {
        let [first, second]: [Words; 2] = cast(pair);
        let first = first.times_f32(simd, first);
        let second = second.times_f32(simd, second);
        sum = sum.plus_f32(simd, first.plus_f32(simd, second));
        largest = largest.max_f32(simd, first.max_f32(simd, second));
    }
    let sum: [f32; Words::COUNT] = cast(sum);
    let largest: [f32; Words::COUNT] = cast(largest);
    let mut per_unit = [0.0; Words::COUNT];
    for lane in 0..Words::COUNT {
        let step = (sum[lane].sqrt() / LONGEST_COLUMN).max(largest[lane].sqrt() / LARGEST_DIGIT);
        per_unit[lane] = step.max(LEAST_STEP).recip();
    }
    per_unit
}
