//! Scores of unit variance, and the rotations that keep them so.

use serde::{Deserialize, Serialize};

use super::varimax::varimax;
use super::{Model, columns, component_names};
use crate::{Error, Mat, MatRef, Result};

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

/// k × k.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Turn(#[serde(with = "columns")] pub Mat<f64>);

impl Whitening {
    pub(crate) fn check(&self) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&self.ridge) {
            return Err(Error::invalid("the ridge", self.ridge, "finite and at least 0"));
        } else if !(0.0..1.0).contains(&self.cutoff) {
            return Err(Error::invalid("the cut-off", self.cutoff, "at least 0 and under 1"));
        }
        Ok(())
    }
}

impl Model {
    /// The same model, with its scores whitened in this way or not at all.
    pub fn with_whitening(self, whitening: Option<Whitening>) -> Result<Self> {
        let mut model = Self { whitening, varimax: None, ..self };
        whitening.iter().try_for_each(Whitening::check)?;
        if model.rotation() != Rotation::None {
            model.axes()?;
        }
        if model.rotation() == Rotation::Varimax
            && let Some(loadings) = model.loadings()
        {
            let count = (0..model.rank).take_while(|&j| model.score_unit(j) > 0.0).count();
            let mut turn = Mat::identity(loadings.nrows(), loadings.nrows());
            turn.get_mut(..count, ..count)
                .copy_from(varimax(loadings.subrows(0, count).transpose()));
            model.varimax = Some(Turn(turn));
        }
        Ok(model)
    }

    /// How scores are whitened, if they are.
    pub fn whitening(&self) -> Option<Whitening> {
        self.whitening
    }

    /// The width of what [`transform`](Self::transform) gives: k, or d under ZCA.
    pub fn n_outputs(&self) -> usize {
        self.turn().map_or(self.n_components(), |turn| turn.ncols())
    }

    /// The names of those columns: `PC1` and so on, `RC1` if rotated, or under ZCA the data's own.
    pub fn output_names(&self) -> Vec<String> {
        let numbered = |stem: &str| (1..=self.n_outputs()).map(|j| format!("{stem}{j}")).collect();
        match self.rotation() {
            Rotation::None => component_names(self.n_components()),
            Rotation::Varimax => numbered("RC"),
            Rotation::Zca => self.feature_names.clone().unwrap_or_else(|| numbered("x")),
        }
    }

    /// k × d: the [loadings](Self::loadings) after a varimax rotation, if the model has one, in order
    /// of their sums of squares. Those are the variances that they explain.
    pub fn rotated_loadings(&self) -> Option<Mat<f64>> {
        Some(pcalab_linalg::dense::product(
            self.varimax.as_ref()?.0.transpose(),
            self.loadings()?.as_ref(),
        ))
    }

    pub(super) fn rotation(&self) -> Rotation {
        self.whitening.unwrap_or_default().rotation
    }

    /// What a row of k whitened scores is multiplied by. Its rows are orthonormal.
    pub(super) fn turn(&self) -> Option<MatRef<'_, f64>> {
        match self.rotation() {
            Rotation::Zca => self.components(),
            _ => self.varimax.as_ref().map(|turn| turn.0.as_ref()),
        }
    }

    /// What a score is divided by, or 0 if it is set to zero.
    pub(super) fn score_unit(&self, component: usize) -> f64 {
        let Some(Whitening { ridge, cutoff, .. }) = self.whitening else { return 1.0 };
        let [first, own] = [0, component].map(|j| self.explained_variance[j].sqrt());
        if component < self.rank && own > cutoff * first { own + ridge } else { 0.0 }
    }
}
