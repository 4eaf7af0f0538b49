//! Multiplies the samples in a packed tile by the square roots of their weights.

use pulp::Arch;

use super::lanes::Lanes;
use super::panels::Panels;
use crate::simd::vectorized_for;

/// `entry`·`root`. A sample of no weight gives zero, even if its entry has overflowed.
#[inline(always)]
pub fn weigh(entry: f64, root: f64) -> f64 {
    if root == 0.0 { 0.0 } else { entry * root }
}

/// Multiplies each row of `tile` by its entry of `roots`.
pub fn weigh_rows<W: Lanes>(arch: Arch, tile: &mut Panels<W>, roots: &[f64]) {
    vectorized_for(
        arch,
        #[inline(always)]
        || {
            for panel in 0..tile.panel_count() {
                for (line, &root) in tile.panel_mut(panel).iter_mut().zip(roots) {
                    *line = W::line(|lane| W::from_f64(weigh(line.as_ref()[lane].into(), root)));
                }
            }
        },
    );
}

/// Multiplies each column of `tile` by its entry of `roots`, of which there is one for each.
pub fn weigh_columns<W: Lanes>(arch: Arch, tile: &mut Panels<W>, roots: &[f64]) {
    vectorized_for(
        arch,
        #[inline(always)]
        || {
            for (panel, roots) in roots.chunks(W::LINE).enumerate() {
                let mut padded = [0.0; f32::LINE];
                padded[..roots.len()].copy_from_slice(roots);
                for line in tile.panel_mut(panel) {
                    *line = W::line(|lane| {
                        W::from_f64(weigh(line.as_ref()[lane].into(), padded[lane]))
                    });
                }
            }
        },
    );
}
