//! A stand-in for linfa-reduction's `Pca`: change the import, and the pipeline stays as it is.
//!
//! ```
//! use linfa::prelude::*;
//! use pcalab::linfa::Pca;
//!
//! let dataset = DatasetBase::from(ndarray::array![[3.0, 1.0], [-3.0, 1.0], [0.0, -2.0]]);
//! let pca = Pca::params(1).whiten(true).fit(&dataset)?;
//! assert!((pca.explained_variance()[0] - 9.0).abs() < 1e-12);
//! let reduced = pca.transform(dataset);
//! assert!(f64::abs(reduced.records()[(0, 0)] - 1.0) < 1e-12);
//! # Ok::<(), pcalab::Error>(())
//! ```
//!
//! It keeps pcalab's conventions where linfa-reduction 0.8.1 differs: variances divide by n − 1, ratios
//! are shares of the total variance, and axes have unit length even when the scores are whitened. It
//! takes `f32` records too.
//!
//! linfa's `predict`, and its `transform` of a data set, have no way to return an error, so they panic
//! on records of the wrong width or with a NaN. `transform(&records)` returns a [`Result`].

use std::sync::Arc;

use linfa::DatasetBase;
use linfa::traits::{Fit, PredictInplace, Transformer};
use ndarray::{Array1, Array2, ArrayBase, Data, Ix2};

use crate::backends::Auto;
use crate::{Backend, Error, MatRef, Model, Real, Result};

/// The options of a fit. Any [`crate::Pca`] converts into them.
#[derive(Clone)]
pub struct PcaParams {
    options: crate::Pca,
    backend: Arc<dyn Backend>,
}

/// A fitted model.
#[derive(Clone, Debug, PartialEq)]
pub struct Pca {
    model: Model,
}

impl From<crate::Pca> for PcaParams {
    fn from(options: crate::Pca) -> Self {
        Self { options, backend: Arc::new(Auto) }
    }
}

impl From<Model> for Pca {
    fn from(model: Model) -> Self {
        Self { model }
    }
}

impl PcaParams {
    /// Whether to scale scores to unit variance.
    pub fn whiten(self, whiten: bool) -> Self {
        Self { options: self.options.whiten(whiten), ..self }
    }

    /// Fits with `backend`, which may be of any family, and not with [`Auto`].
    pub fn backend(self, backend: impl Backend + 'static) -> Self {
        Self { backend: Arc::new(backend), ..self }
    }
}

/// A pipeline would not see a [shortfall](crate::Run::shortfall), so here it is an error.
impl<F: Real + linfa::Float, D: Data<Elem = F>, T> Fit<ArrayBase<D, Ix2>, T, Error> for PcaParams {
    type Object = Pca;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Pca> {
        let model = self.options.fit_with(&*self.backend, &dataset.records)?;
        if let Some(reason) = model.run().shortfall.as_ref().map(ToString::to_string) {
            return Err(Error::Backend { backend: self.backend.describe().name, reason });
        }
        match dataset.feature_names() {
            [] => Ok(model.into()),
            names => model.with_feature_names(names.into()).map(Pca::from),
        }
    }
}

fn array<F: Real>(matrix: MatRef<'_, F>) -> Array2<F> {
    Array2::from_shape_fn(matrix.shape(), |place| matrix[place])
}

impl Pca {
    /// The options for `count` components.
    pub fn params(count: usize) -> PcaParams {
        crate::Pca::new().components(count).into()
    }

    /// The model, to save or to look into.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The k variances.
    pub fn explained_variance(&self) -> Array1<f64> {
        self.model.explained_variance().to_vec().into()
    }

    /// Each as a share of the total.
    pub fn explained_variance_ratio(&self) -> Array1<f64> {
        self.model.explained_variance_ratio().to_vec().into()
    }

    /// The k singular values of the centred data.
    pub fn singular_values(&self) -> Array1<f64> {
        self.model.singular_values().into()
    }

    /// The d means.
    pub fn mean(&self) -> Array1<f64> {
        self.model.mean().to_vec().into()
    }

    /// k × d unit axes; 0 × 0 under a kernel.
    pub fn components(&self) -> Array2<f64> {
        self.model.components().map(array).unwrap_or_default()
    }

    /// The m × d rows that m × k `scores` stand for.
    ///
    /// # Panics
    /// Where [`Model::inverse_transform`] gives an error.
    pub fn inverse_transform<F: Real>(&self, scores: Array2<F>) -> Array2<F> {
        array(or_panic(self.model.inverse_transform(&scores)).as_ref())
    }
}

fn or_panic<T>(outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|error| panic!("{error}"))
}

impl<F: Real + linfa::Float, D: Data<Elem = F>> Transformer<&ArrayBase<D, Ix2>, Result<Array2<F>>>
    for Pca
{
    fn transform(&self, records: &ArrayBase<D, Ix2>) -> Result<Array2<F>> {
        Ok(array(self.model.transform(records)?.as_ref()))
    }
}

impl<F: Real + linfa::Float, D: Data<Elem = F>, T>
    Transformer<DatasetBase<ArrayBase<D, Ix2>, T>, DatasetBase<Array2<F>, T>> for Pca
{
    fn transform(&self, dataset: DatasetBase<ArrayBase<D, Ix2>, T>) -> DatasetBase<Array2<F>, T> {
        DatasetBase::new(or_panic(self.transform(&dataset.records)), dataset.targets)
            .with_weights(dataset.weights)
    }
}

impl<F: Real + linfa::Float, D: Data<Elem = F>> PredictInplace<ArrayBase<D, Ix2>, Array2<F>>
    for Pca
{
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, scores: &mut Array2<F>) {
        *scores = or_panic(self.transform(records));
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array2<F> {
        Array2::zeros((records.nrows(), self.model.n_outputs()))
    }
}
