//! Angles to a tie that runs on past the last axis of an iterative reference.
//!
//! The tied axes that the reference lacks cannot be named, but the covariance C tells them apart. For the
//! tied variance λ, I − C/λ removes every one of them, and keeps the share 1 − μ/λ of an axis of variance
//! μ < λ. So it leaves nothing of a right axis, and of a wrong one at most the sine of its angle.

use pcalab::{Mat, MatRef};

use super::Judge;
use super::vectors::without;

impl Judge<'_> {
    /// Takes from `vectors` what lies along the tied axes that the reference lacks, if it lacks any.
    pub(super) fn remove_unlisted_ties(&self, vectors: &mut Mat<f64>) {
        let (Some(side), Some(preparation)) = (self.open_tie, &self.preparation) else { return };
        // It is a multiple of C, and its product with a tied axis shows which.
        let times = |vectors: MatRef<'_, f64>| {
            preparation.gram_times(side, vectors).expect("the judge has prepared these rows before")
        };
        let listed = self.reference.axes.as_ref();
        let tied_value = times(listed.subcols(self.components() - 1, 1)).norm_l2();
        let unlisted = without(listed, vectors.clone());
        // The product leaves rounding along the larger components.
        let images = without(listed, times(unlisted.as_ref()));
        *vectors -= images / tied_value;
    }
}
