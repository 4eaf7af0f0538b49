//! The columns of a sweep's table, as far as they can be known before any trial has run.

use pcalab::{Pca, Precision, Result};

use super::trial_rows::trial_rows;
use super::{CHECKSUM, Spec};
use crate::compare::{Entry, Setup, Status};
use crate::machine::Machine;
use crate::results::{Results, cells};

/// The columns that only some kinds of data or of answer bring.
const OCCASIONAL: [&str; 10] = [
    "component",
    "reference_variance",
    "component_error",
    "component_sine",
    "component_excess",
    "position_correlation",
    "planted_sine",
    "recovery_error",
    "misflagged",
    CHECKSUM,
];

impl Spec {
    /// A table with every column that its results may have, and one empty row. A shard has none, since
    /// the trials of other shards may bring more.
    pub fn blank_results(&self) -> Result<Option<Results>> {
        let (Some(first), None) = (self.trials.first(), self.shard) else { return Ok(None) };
        let contender = self.roster.contender(&first.method)?;
        let entry = Entry::unmeasured(&contender, Status::Skipped, String::new());
        let machine = &Machine::current();
        let setup =
            Setup { data: "", shape: None, precision: Precision::F64, pca: Pca::new(), machine };
        let own = |trial| trial_rows(trial, Vec::new(), &entry, &Vec::new()).concat();
        let every = cells(&setup.row(&entry)).into_iter().chain(self.trials.iter().flat_map(own));
        let names = every.map(|(name, _)| name).chain(OCCASIONAL.map(String::from));
        let blank = names.map(|name| (name, String::new())).collect();
        Ok(Some(Results::from_iter([blank])))
    }
}
