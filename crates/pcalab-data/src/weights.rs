//! The check on a column of weights.

use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy};
use crate::rows::RowName;

/// Refuses the first of `weights` that is missing, negative or infinite. They come from the `column`
/// of that name, and `row_name` says what the file calls the row at each place.
pub fn check(weights: &[f64], column: &str, row_name: impl Fn(usize) -> RowName) -> Step<()> {
    let is_bad = |weight: &f64| !weight.is_finite() || *weight < 0.0;
    let Some(row) = weights.iter().position(is_bad) else { return Ok(()) };
    let found = if weights[row].is_nan() {
        "missing or is not a number".into()
    } else {
        format!("{}, but must be finite and at least 0", weights[row])
    };
    Err(ReadMessage::new(
        format!("the weight at {} is {found}", row_name(row).cell(column)),
        [ReadRemedy::other("correct it"), ReadRemedy::other("make it 0 to leave the row out")],
    ))
}
