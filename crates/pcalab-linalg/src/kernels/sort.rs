//! Sorts many short lists at once.

use crate::simd::vectorized;

/// Sorts each lane of `rows`, by insertion with no branches. A lane with a NaN comes out arbitrary.
pub fn sort_lanes<const LANES: usize>(rows: &mut [[f64; LANES]]) {
    vectorized(
        #[inline(always)]
        || {
            for sorted in 1..rows.len() {
                let mut next = rows[sorted];
                for held in &mut rows[..sorted] {
                    for (low, high) in held.iter_mut().zip(&mut next) {
                        (*low, *high) = if *low > *high { (*high, *low) } else { (*low, *high) };
                    }
                }
                rows[sorted] = next;
            }
        },
    );
}
