//! How a method tells `auto` to try another.

use crate::Decomposition;

/// What `auto` learns from an attempt that gave no answer worth keeping.
#[derive(Clone, Copy, Debug)]
pub enum Setback {
    /// The Krylov search would take longer than a direct method.
    TooSlow,
    /// The entries seemed to be bytes, but one of them is not.
    NotBytes,
    /// The variances wanted span too wide a `range`, λ₁/λₖ, for a method that squares the data.
    /// The range is negative or NaN if λₖ came out as nothing but rounding error.
    RangeTooWide { range: f64 },
}

/// A setback in a real fit.
#[derive(Debug)]
pub struct Rejection {
    pub setback: Setback,
    /// What went wrong, for the user.
    pub reason: String,
}

impl Rejection {
    /// For a search that was stopped after so many `passes`.
    pub fn too_slow(passes: usize) -> Self {
        let reason = format!("after {passes} passes, the rest looked dearer than a direct method");
        Self { setback: Setback::TooSlow, reason }
    }

    /// For a pass in exact integers that met another entry.
    pub fn not_bytes() -> Self {
        let reason = "not every entry is a whole number that fits in a byte".into();
        Self { setback: Setback::NotBytes, reason }
    }

    /// For `count` pairs that were `found` by squaring, of which only so many can be `trusted`.
    pub fn unresolved(found: &Decomposition, count: usize, trusted: usize) -> Self {
        let range = found.values[0] / found.values[count - 1];
        let reason = format!("PC{} is too small for it to resolve safely", trusted + 1);
        Self { setback: Setback::RangeTooWide { range }, reason }
    }
}
