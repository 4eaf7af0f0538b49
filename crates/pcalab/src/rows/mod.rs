//! The forms in which callers hand over their rows, and the checks on them.

mod census;
mod entries;
pub(crate) mod gap_pattern;
mod matrix;
mod operator;
mod pile;
mod samples;
mod stream;

pub(crate) use census::Census;
pub(crate) use entries::{
    check_finite, check_gaps, check_no_infinity, check_width, first_not_finite,
};
pub use matrix::{AsMatrix, FloatOf, column_major, row_major};
pub use operator::Operator;
pub(crate) use pile::{Pile, Piled};
pub use samples::Samples;
pub use stream::Stream;
