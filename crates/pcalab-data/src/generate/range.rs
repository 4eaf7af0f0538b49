//! Checks on the numbers in a recipe.

use pcalab::{Error, Result};

/// The largest size that a recipe may give anything. Its square is far from overflow.
pub const HUGE: f64 = 1e30;

/// Refuses a `value` that is not from `least` to `most`.
pub fn within(name: &str, value: f64, least: f64, most: f64) -> Result<()> {
    if (least..=most).contains(&value) {
        return Ok(());
    }
    let allowed = format!("from {} to {}", shown(least), shown(most));
    Err(Error::invalid(name, shown(value), allowed))
}

/// Refuses a `value` that is not a share.
pub fn share(name: &str, value: f64) -> Result<()> {
    within(name, value, 0.0, 1.0).map_err(|_| Error::invalid(name, value, "a share from 0 to 1"))
}

/// `count`, if it is from 1 to the `most` that data of this shape allows.
pub fn at_most(
    name: &str,
    count: usize,
    most: usize,
    (rows, columns): (usize, usize),
) -> Result<usize> {
    if (1..=most).contains(&count) {
        return Ok(count);
    }
    let allowed = format!("from 1 to {most} for {rows} rows and {columns} columns");
    Err(Error::invalid(name, count, allowed))
}

fn shown(number: f64) -> String {
    let is_short = number == 0.0 || (1e-4..1e6).contains(&number.abs());
    if is_short { number.to_string() } else { format!("{number:e}") }
}
