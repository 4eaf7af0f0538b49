//! The ways to bring scores to unit variance.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How scores are brought to unit variance. A component past the model's rank always scores zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Whitening {
    /// ε in the factor 1/(σ + ε), in the units of the standard deviations σ.
    pub ridge: f64,
    /// A component whose σ is at most this share of the first scores zero.
    pub cutoff: f64,
    /// What follows the scaling.
    pub rotation: Rotation,
}

/// A rotation of whitened scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rotation {
    /// They stay along the principal axes.
    #[default]
    None,
    /// Back onto the d columns, which makes them as like the data as whitened rows can be.
    Zca,
    /// So that each column loads on few of them, by Kaiser's normalised varimax.
    Varimax,
}

impl Whitening {
    pub(crate) fn check(&self) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&self.ridge) {
            return Err(Error::invalid("the ridge", self.ridge, "finite and at least 0"));
        }
        if !(0.0..1.0).contains(&self.cutoff) {
            return Err(Error::invalid("the cut-off", self.cutoff, "at least 0 and under 1"));
        }
        Ok(())
    }
}
