//! Scores of unit variance, and the rotations that keep them so.

use pcalab_linalg::dense::product;

use super::varimax::varimax;
use super::{Inconsistent, Model, component_names};
use crate::{Mat, MatRef, Result, Rotation, Whitening};

/// How a model whitens its scores.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Whitener {
    options: Whitening,
    /// The k × k rotation, just if the options ask for varimax.
    varimax: Option<Mat<f64>>,
}

impl Whitener {
    /// The one that was stored with `model`, if any was.
    pub fn restore(
        options: Option<Whitening>,
        varimax: Option<Mat<f64>>,
        model: &Model,
    ) -> Result<Option<Self>, Inconsistent> {
        let count = model.n_components();
        let rotation = options.unwrap_or_default().rotation;
        if options.is_some_and(|options| check(options, model).is_err()) {
            return Err(Inconsistent("whitening"));
        }
        let expected_shape = (rotation == Rotation::Varimax).then_some((count, count));
        if varimax.as_ref().map(Mat::shape) != expected_shape {
            return Err(Inconsistent("varimax"));
        }
        Ok(options.map(|options| Self { options, varimax }))
    }

    /// Keeps only the first `count` components.
    pub fn keep(&mut self, count: usize) {
        if let Some(rotation) = &mut self.varimax {
            rotation.truncate(count, count);
        }
    }
}

fn check(options: Whitening, model: &Model) -> Result<()> {
    options.check()?;
    if options.rotation != Rotation::None {
        model.axes()?;
    }
    Ok(())
}

impl Model {
    /// The same model, with its scores whitened in this way or not at all.
    pub fn with_whitening(mut self, whitening: Option<Whitening>) -> Result<Self> {
        let Some(options) = whitening else {
            return Ok(Self { whitener: None, ..self });
        };
        check(options, &self)?;
        self.whitener = Some(Whitener { options, varimax: None });
        if options.rotation == Rotation::Varimax
            && let Some(loadings) = self.loadings()
        {
            // Components that score zero take no part in the rotation.
            let count = (0..self.rank()).take_while(|&j| self.score_unit(j) > 0.0).count();
            let mut rotation = Mat::identity(loadings.nrows(), loadings.nrows());
            rotation
                .get_mut(..count, ..count)
                .copy_from(varimax(loadings.subrows(0, count).transpose()));
            self.whitener = Some(Whitener { options, varimax: Some(rotation) });
        }
        Ok(self)
    }

    /// How scores are whitened, if they are.
    pub fn whitening(&self) -> Option<Whitening> {
        Some(self.whitener.as_ref()?.options)
    }

    /// The width of what [`transform`](Self::transform) gives: k, or d under ZCA.
    pub fn n_outputs(&self) -> usize {
        self.rotation().map_or(self.n_components(), |rotation| rotation.ncols())
    }

    /// The names of those columns: `PC1` and so on, `RC1` if rotated, or under ZCA the data's own.
    pub fn output_names(&self) -> Vec<String> {
        let numbered = |stem: &str| (1..=self.n_outputs()).map(|j| format!("{stem}{j}")).collect();
        match self.whitening().unwrap_or_default().rotation {
            Rotation::None => component_names(self.n_components()),
            Rotation::Varimax => numbered("RC"),
            Rotation::Zca => self.feature_names().map_or_else(|| numbered("x"), Vec::from),
        }
    }

    /// k × d: the [loadings](Self::loadings) after a varimax rotation, if the model has one, in order
    /// of their sums of squares. Those are the variances that they explain.
    pub fn rotated_loadings(&self) -> Option<Mat<f64>> {
        Some(product(self.varimax()?.transpose(), self.loadings()?.as_ref()))
    }

    pub(super) fn varimax(&self) -> Option<MatRef<'_, f64>> {
        Some(self.whitener.as_ref()?.varimax.as_ref()?.as_ref())
    }

    /// What a row of k whitened scores is multiplied by, if anything. Its rows are orthonormal.
    pub(super) fn rotation(&self) -> Option<MatRef<'_, f64>> {
        match self.whitening()?.rotation {
            Rotation::None => None,
            Rotation::Zca => self.components(),
            Rotation::Varimax => self.varimax(),
        }
    }

    /// What a score is divided by, or 0 if it is set to zero.
    pub(super) fn score_unit(&self, component: usize) -> f64 {
        let shrinkage = self.undone_shrinkage.as_ref().map_or(1.0, |factors| factors[component]);
        shrinkage * self.whitening_unit(component)
    }

    fn whitening_unit(&self, component: usize) -> f64 {
        let Some(Whitening { ridge, cutoff, .. }) = self.whitening() else { return 1.0 };
        let largest = self.explained_variance()[0].sqrt();
        let deviation = self.explained_variance()[component].sqrt();
        if component < self.rank() && deviation > cutoff * largest {
            deviation + ridge
        } else {
            0.0
        }
    }
}
