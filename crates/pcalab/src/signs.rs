//! The sign of a component: its entry of largest magnitude is positive.

use pcalab_linalg::faer::{ColMut, ColRef};

use crate::{MatMut, Precision};

/// Gives each column of `axes` its sign.
pub(crate) fn orient(axes: MatMut<'_, f64>, precision: Precision) {
    for axis in axes.col_iter_mut() {
        if points_backwards(axis.as_ref(), precision) {
            negate(axis);
        }
    }
}

/// Whether the entry of largest magnitude is negative. Among entries that only rounding could tell
/// apart, the first decides.
pub(crate) fn points_backwards(vector: ColRef<'_, f64>, precision: Precision) -> bool {
    let near_tie = match precision {
        Precision::F32 => 1e-4,
        Precision::F64 => 1e-6,
    };
    let threshold = (1.0 - near_tie) * vector.norm_max();
    vector.iter().find(|entry| entry.abs() >= threshold).is_some_and(|&entry| entry < 0.0)
}

pub(crate) fn negate(vector: ColMut<'_, f64>) {
    for entry in vector.iter_mut() {
        // Subtracting from zero leaves no −0 behind.
        *entry = 0.0 - *entry;
    }
}
