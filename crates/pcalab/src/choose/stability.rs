//! The largest k for which, in most random splits, the halves' spans are within 45° of each other.
//! It is the largest and not the first to fail, since tied components are unstable one by one.

use pcalab_linalg::dense::{product, solve_positive};
use pcalab_linalg::random::Random;

use super::resampling::Resampling;
use crate::scree::Verdict;
use crate::{Mat, MatRef, Result};

const SPLITS: usize = 9;

pub(super) fn stable(rows: &Resampling<'_>) -> Result<Verdict> {
    let half = rows.groups() / 2;
    let mut random = Random::new(rows.seed());
    // Spans of over half the dimensions must overlap, and agree whenever the last few axes do.
    let reach = rows.reach(half).min(rows.varying_columns().div_ceil(2));
    let mut votes = vec![0; reach + 1];
    for _ in 0..SPLITS {
        let order = random.shuffled(rows.groups());
        let one = rows.refit(&rows.members(order[..half].into()), reach)?;
        let other = rows.refit(&rows.members(order[half..2 * half].into()), reach)?;
        let overlaps = product(one.axes()?.transpose(), other.axes()?);
        let rank = one.rank().min(other.rank());
        for (k, count) in votes.iter_mut().enumerate().take(rank + 1).skip(1) {
            *count += usize::from(are_close(overlaps.get(..k, ..k)));
        }
    }
    Ok(rows.verdict(votes.iter().rposition(|count| 2 * count > SPLITS).unwrap_or(0), reach))
}

/// The cosines of the angles are the singular values of the `overlaps` M, so MᵀM − I/2 must be positive.
fn are_close(overlaps: MatRef<'_, f64>) -> bool {
    // Most fail on the diagonal already, which needs no product.
    if overlaps.col_iter().any(|column| column.squared_norm_l2() <= 0.5) {
        return false;
    }
    let count = overlaps.ncols();
    let mut margin = product(overlaps.transpose(), overlaps);
    for j in 0..count {
        margin[(j, j)] -= 0.5;
    }
    solve_positive(margin, Mat::zeros(count, 0).as_mut()).is_some()
}
