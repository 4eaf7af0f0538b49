//! Columns of classes in which some cells are missing.

use pcalab::{Categorical, Result};
use pcalab_eval::pipeline::Classes;

/// The class of the rows that have none.
const NO_CLASS: &str = "(none)";

/// Whether a `cell` names no class: it is [missing](Classes::is_missing) as such, or is one of the
/// user's `codes` for a missing value.
pub fn is_missing_class(cell: &str, codes: &[String]) -> bool {
    Classes::is_missing(cell)
        || codes.iter().any(|code| Categorical::level(code) == Categorical::level(cell))
}

/// The classes in `cells`. Rows with no class are one more class, which nothing is likely to predict.
pub fn classes_with_missing_as_one(mut cells: Vec<String>, codes: &[String]) -> Result<Classes> {
    for cell in &mut cells {
        if is_missing_class(cell, codes) {
            *cell = NO_CLASS.into();
        }
    }
    Classes::new(&cells)
}
