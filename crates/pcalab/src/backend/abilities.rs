//! What a backend takes and gives, so that nobody has to know it by its name.

use super::description::{Access, Description};
use crate::{Alternative, Job, Message, Remedy};

/// What a backend takes and gives. A fit refuses an input that is not declared here, and the conformance
/// suite holds the backend to each input that is.
///
/// To declare more than the default, write `Abilities { operators: true, ..Abilities::of(self.describe()) }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// It takes sparse rows, without making them dense.
    pub sparse: bool,
    /// It takes a stream or a summary.
    pub streams: bool,
    /// It takes an [`Operator`](crate::Operator).
    pub operators: bool,
    /// It takes a weight for each row.
    pub weights: bool,
    /// It takes data that is not to be centred.
    pub uncentred: bool,
    /// It takes NaN for a missing value, with no [`Impute`](crate::Impute).
    pub missing_values: bool,
    /// Under [`Impute::Ppca`](crate::Impute::Ppca) it fits probabilistic PCA itself, so it gets the rows unfilled.
    pub fits_ppca: bool,
    /// Its models can [split](crate::Model::split) each row into a low-rank part and corrupt cells.
    pub splits_cells: bool,
    /// Its models have [cut-offs](crate::Model::fence) beyond which a row is an outlier.
    pub flags_rows: bool,
    /// It runs the rules for k itself, since they must look at the data as it has cleaned it.
    pub runs_rules: bool,
    /// It only chooses among other backends, and a model bears the name of the one that it chose.
    pub delegates: bool,
}

impl Abilities {
    /// Those that follow from a backend's family and its access.
    pub fn of(description: Description) -> Self {
        let makes_no_copy = description.access != Access::Dense;
        let family = description.family;
        Self {
            sparse: makes_no_copy,
            streams: makes_no_copy && family.needs_only_scatter(),
            operators: false,
            weights: family.needs_only_scatter(),
            uncentred: true,
            missing_values: false,
            fits_ppca: false,
            splits_cells: false,
            flags_rows: false,
            runs_rules: family.cleans(),
            delegates: false,
        }
    }

    /// Why they are not enough for `job`.
    pub fn refusal(self, job: &Job) -> Option<Message> {
        if self.sparse || job.density == 1.0 {
            return None;
        }
        let convert = Remedy::Other("convert the data yourself".into());
        let remedies = [Remedy::Use(Alternative::Auto), convert];
        Some(Message::new("it would have to make the sparse data dense", remedies))
    }
}
