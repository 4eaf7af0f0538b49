//! How many axes a reference needs.

use pcalab::{Pca, Tolerance};

use crate::judge::centred::Centred;
use crate::judge::weights::counted_rows;

/// What a start must find.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// The components that are graded.
    pub graded: usize,
    /// The axes that are refined: those, and some to spare.
    pub refined: usize,
    /// The most components that the data can have.
    most: usize,
    tolerance: Tolerance,
}

impl Wanted {
    pub fn new(data: &Centred<'_>, pca: &Pca, graded: usize) -> Self {
        let most = counted_rows(data.samples()).min(data.shape().1);
        let tolerance = Tolerance::new(pca.tolerance, data.samples().rows.precision());
        Self { graded, refined: (2 * graded + 8).min(most), most, tolerance }
    }

    /// One past the last of the descending `values` that is tied with the last graded one. There is no
    /// such end if that is tied with zero.
    pub fn end_of_ties(&self, values: &[f64]) -> Option<usize> {
        let last = values[self.graded - 1];
        let least = last - self.tolerance.tie(last.max(0.0), values[0].max(0.0));
        (least > 0.0).then(|| values.partition_point(|&other| other >= least))
    }

    /// Whether such a tie may go on past the end of `values`, because they are only the refined ones.
    pub fn cuts_a_tie(&self, values: &[f64]) -> bool {
        let is_cut = values.len() == self.refined && self.refined < self.most;
        is_cut && self.end_of_ties(values) == Some(self.refined)
    }
}
