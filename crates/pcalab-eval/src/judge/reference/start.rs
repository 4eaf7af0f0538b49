//! Chooses how to find a subspace that holds the leading axes.

use pcalab::{Pca, Result};

use super::iterative::Search;
use super::wanted::Wanted;
use super::{Reference, direct};
use crate::judge::centred::Centred;

/// The direct start is the more independent, so it may take this many times as long as the other.
const PREFERENCE: f64 = 2.0;
/// It may take this time in any case.
const BRIEF_SECONDS: f64 = 0.05;
/// It may take this time where the iterative start has not served.
const PATIENT_SECONDS: f64 = 30.0;

/// The direct start if the cost model expects it to be cheap, and otherwise the iterative one.
pub(super) fn find(data: &Centred<'_>, pca: &Pca, wanted: Wanted) -> Result<Reference> {
    let search = Search::new(data.samples(), pca, wanted);
    let seconds = BRIEF_SECONDS.max(PREFERENCE * search.seconds());
    if let Some(reference) = direct::within(data, pca, wanted, seconds)? {
        return Ok(reference);
    }
    let (reference, has_converged) = search.run()?;
    // Grading a tied axis takes all the axes that it is tied with.
    if has_converged && !wanted.cuts_a_tie(&reference.variances) {
        return Ok(reference);
    }
    Ok(direct::within(data, pca, wanted, seconds.max(PATIENT_SECONDS))?.unwrap_or(reference))
}
