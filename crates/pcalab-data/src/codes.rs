//! A model's codes for a missing value, for rows that come from no file.

use pcalab::Gaps;

use crate::ReadOptions;

/// The numbers that stand for a missing value, under a model that treats its `gaps` so.
pub fn numeric_codes(gaps: &Gaps) -> Vec<f64> {
    ReadOptions { codes: gaps.codes.clone(), ..ReadOptions::default() }.numeric_codes().collect()
}
