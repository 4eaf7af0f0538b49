//! Takes a block of results out of its panels.

use faer::MatMut;
use pulp::{Arch, Simd, WithSimd};

use super::lanes::Lanes;
use super::panels::Panels;
use super::partial::{self, WIDEST};
use crate::precision::Scalar;

/// Writes `block` + `intercept` in each row into `out`. Returns whether all of that is finite once
/// rounded. The intercept is padded with zeros to whole lines.
pub fn unpack<W: Lanes, T: Scalar>(
    arch: Arch,
    block: &Panels<W>,
    intercept: &[f64],
    out: MatMut<'_, T>,
) -> bool {
    arch.dispatch(Unpack { block, intercept, out })
}

struct Unpack<'a, W, T> {
    block: &'a Panels<W>,
    intercept: &'a [f64],
    out: MatMut<'a, T>,
}

impl<W: Lanes, T: Scalar> WithSimd for Unpack<'_, W, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> bool {
        // Zero times a number is zero unless it is not finite, and then the NaN stays in the sum.
        let mut faults = [T::zeroed(); WIDEST];
        for panel in 0..self.block.panel_count() {
            let columns = panel * W::LINE..self.out.ncols().min((panel + 1) * W::LINE);
            let out = self.out.as_mut().get_mut(.., columns);
            let intercept = &self.intercept[panel * W::LINE..][..W::LINE];
            let mut terms = [0.0; WIDEST];
            terms[..W::LINE].copy_from_slice(intercept);
            for (row, line) in out.row_iter_mut().zip(self.block.panel(panel)) {
                let mut rounded = [T::zeroed(); WIDEST];
                for lane in 0..W::LINE {
                    rounded[lane] = T::from_f64(line.as_ref()[lane].into() + terms[lane]);
                    faults[lane] = faults[lane] + T::zeroed() * rounded[lane];
                }
                if row.col_stride() == 1 {
                    let row = row.try_as_row_major_mut().expect("its stride is 1").as_slice_mut();
                    partial::store(simd, row, &rounded, W::LINE);
                } else {
                    row.iter_mut().zip(rounded).for_each(|(entry, value)| *entry = value);
                }
            }
        }
        faults.iter().all(|&fault| fault.into() == 0.0)
    }
}
