//! Takes a block of results out of its panels.

use faer::MatMut;
use pulp::Arch;

use super::panels::Panels;
use super::vectorized;
use crate::real::{Lanes, Real};

/// Writes `block` + `intercept` in each row into `out`, in the order of its memory. Returns whether
/// all of that is finite once rounded.
pub fn unpack<W: Lanes, T: Real>(
    arch: Arch,
    block: &Panels<W>,
    intercept: &[f64],
    mut out: MatMut<'_, T>,
) -> bool {
    vectorized(
        arch,
        #[inline(always)]
        || {
            let mut is_finite = true;
            let mut store = |entry: &mut T, value: W, intercept: f64| {
                *entry = T::from_f64(value.into() + intercept);
                is_finite &= (*entry).into().is_finite();
            };
            let (lines, stride) = (block.as_ref().lines, block.as_ref().stride);
            if out.col_stride() == 1 {
                for (i, row) in out.as_mut().row_iter_mut().enumerate() {
                    let row = row.try_as_row_major_mut().expect("its stride is 1").as_slice_mut();
                    for (panel, (entries, intercept)) in
                        row.chunks_mut(W::LINE).zip(intercept.chunks(W::LINE)).enumerate()
                    {
                        let line = lines[panel * stride + i].as_ref();
                        for ((entry, &value), &intercept) in
                            entries.iter_mut().zip(line).zip(intercept)
                        {
                            store(entry, value, intercept);
                        }
                    }
                }
            } else {
                for (j, column) in out.as_mut().col_iter_mut().enumerate() {
                    for (entry, line) in column.iter_mut().zip(block.panel(j / W::LINE)) {
                        store(entry, line.as_ref()[j % W::LINE], intercept[j]);
                    }
                }
            }
            is_finite
        },
    )
}
