//! The last step of every backend that repairs cells: classical PCA of the repaired rows.

use crate::analysis::analyse_copy;
use crate::model::Projection;
use crate::robust::Subspace;
use crate::robust::split::Split;
use crate::rows::{check_gaps, gap_pattern};
use crate::{Components, Data, Decomposition, Error, Pca, Request, Result};

impl Decomposition {
    /// The answer of a robust backend that has found the `subspace` of the data's low-rank part.
    ///
    /// Each row is refitted to that plane without the cells that disagree, as new rows will be. The
    /// components are those of the refitted rows, by default no more than the plane's rank. The split is
    /// checked against the data, and one that cannot be trusted is a [`shortfall`](Self::shortfall).
    pub fn repaired(data: Data<'_>, request: &Request, subspace: Subspace) -> Result<Self> {
        let rows = data.rows_with_missing_values()?;
        check_gaps(rows)?;
        if !subspace.fits(rows.shape().1) {
            return Err(Error::invalid("the subspace", "of another width", "as wide as the data"));
        }
        let split = Split::by_subspace(rows, subspace, request.tolerance.relative)?;
        Self::of_split(data, request, split)
    }

    /// The components of the low-rank part of a `split` of `data`.
    pub(super) fn of_split(data: Data<'_>, request: &Request, split: Split) -> Result<Self> {
        let Split { subspace, parts, doubt, .. } = split;
        let rank = subspace.rank().max(1);
        let components = match request.options.components {
            Components::Default => Components::Count(request.count.min(rank)),
            Components::All => Components::Count(rank),
            given => given,
        };
        let options = Pca { components, is_noiseless: true, ..request.options };
        let mut solution = analyse_copy(parts.low_rank.source().into(), &options, data)?;
        // Each row was read to be refitted, and again to check the split.
        data.count_passes(2);
        let disconnection = gap_pattern::disconnection(data.rows_with_missing_values()?);
        solution.pairs.shortfall = disconnection.or(doubt).or(solution.pairs.shortfall);
        solution.completion.projection = Projection::Repairing(subspace);
        solution.completion.parts = Some(parts);
        Ok(solution.into_decomposition())
    }
}
