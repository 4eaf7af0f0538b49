//! Taking entries as digits, if that is what they are.

use bytemuck::cast;
use pulp::{Arch, Simd, WithSimd};

use super::words::{Words, rounder};
use super::{Digits, STRIDE};
use crate::kernels::lanes::Lanes;
use crate::kernels::panels::Panels;
use crate::precision::Precision;

impl Digits {
    /// Takes in a `tile` whose first entry is at `corner`, as the digits x − `lowest`, and adds each
    /// column of those to `sums`. Tiles come from the top down, and start on a whole word. It returns
    /// whether all the digits were whole numbers from 0 to 255.
    pub fn copy<W: Lanes>(
        &mut self,
        arch: Arch,
        (tile, corner): (&Panels<W>, (usize, usize)),
        lowest: f64,
        sums: &mut [f64],
    ) -> bool {
        self.depth = (corner.0 + tile.rows()).div_ceil(self.multiplier.digits_a_word());
        arch.dispatch(Copying { digits: self, tile, corner, lowest, sums })
    }
}

struct Copying<'a, W> {
    digits: &'a mut Digits,
    tile: &'a Panels<W>,
    corner: (usize, usize),
    lowest: f64,
    sums: &'a mut [f64],
}

impl<W: Lanes> WithSimd for Copying<'_, W> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let Self { digits, tile, corner: (top, left), lowest, sums } = self;
        let per_word = digits.multiplier.digits_a_word();
        let digit_bits = Words::splat(u32::BITS / per_word as u32);
        let digit_of_zero = Words::of_number::<W>(rounder::<W>());
        let towards_digits = Words::of_number::<W>(lowest - rounder::<W>());
        let towards_entries = Words::of_number::<W>(rounder::<W>() - lowest);
        let lowest_byte = match W::PRECISION {
            Precision::F32 => Words::splat(255),
            Precision::F64 => cast([255u64; 8]),
        };

        let mut faults = Words::splat(0);
        for panel in 0..tile.panel_count() {
            let column = left + panel * W::LINE;
            let lines = &mut digits.lines[column / Words::COUNT * STRIDE + top / per_word..];
            let mut totals = Words::splat(0);
            for (rows, line) in tile.panel(panel).chunks(per_word).zip(lines) {
                let mut words = Words::splat(0);
                for &row in rows {
                    let entries: Words = cast(row);
                    let digit = entries.minus::<W, S>(simd, towards_digits).and(simd, lowest_byte);
                    // Only an entry that its digit gives back leaves no bit set here.
                    let restored =
                        digit.or(simd, digit_of_zero).minus::<W, S>(simd, towards_entries);
                    faults = faults.or(simd, restored.minus::<W, S>(simd, entries));
                    totals = totals.plus(simd, digit);
                    words = words.shifted_up(simd, digit_bits).or(simd, digit);
                }
                let lanes = &mut line.0[column % Words::COUNT..][..W::LINE];
                lanes.copy_from_slice(&one_a_lane::<W>(words)[..W::LINE]);
            }
            for (sum, total) in sums[column..].iter_mut().zip(one_a_lane::<W>(totals)).take(W::LINE)
            {
                *sum += f64::from(total);
            }
        }
        faults.0 == [0; Words::COUNT]
    }
}

/// The low word of each lane of type `W`, side by side.
#[inline(always)]
fn one_a_lane<W: Lanes>(words: Words) -> [u32; Words::COUNT] {
    if W::PRECISION == Precision::F32 {
        return words.0;
    }
    let wide: [u64; 8] = cast(words);
    let mut narrow = [0; Words::COUNT];
    for lane in 0..wide.len() {
        narrow[lane] = wide[lane] as u32;
    }
    narrow
}
