//! What a backend says of itself.

use serde::Serialize;

use crate::Family;
use crate::setting::display_as_serialized;

/// A backend's declaration. The conformance suite takes its checks and bounds from this.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Description {
    /// The name used to choose it.
    pub name: &'static str,
    /// The method, in a line.
    pub method: &'static str,
    /// The problem it solves.
    pub family: Family,
    /// How accurate it is.
    pub accuracy: Accuracy,
    /// How it reads the data.
    pub access: Access,
}

/// How a backend's error in a variance λ depends on the largest variance λ₁.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Accuracy {
    /// Always meets the bounds of the [`Tolerance`](crate::Tolerance).
    Stable,
    /// Errs by about ε·λ₁, so it loses small components.
    SquaredCondition,
    /// Meets the tolerance above its rounding floor, or says that it did not.
    ToTolerance,
    /// Runs to a budget and reports what it reached.
    Approximate,
    /// Another library's solver, with no promise of its own. Its residuals are measured, and a
    /// miss is reported.
    Unverified,
}

/// How a backend reads the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// In one pass, if need be.
    OnePass,
    /// In passes over blocks of rows, with no copy.
    Passes,
    /// As one dense, centred copy.
    Dense,
}

display_as_serialized!(Accuracy, Access);
