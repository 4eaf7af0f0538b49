//! Filling gaps, standardising, PCA and a learner, fitted as one object; and its cross-validation.
//!
//! ```
//! use pcalab::{Pca, backends::Auto};
//! use pcalab_data::Sample;
//! use pcalab_eval::pipeline::{Classes, Pipeline, Task};
//!
//! let wine = Sample::by_name("wine")?.read(&Default::default())?;
//! let classes = Classes::new(&wine.labels[0].cells)?;
//! let pipeline = Pipeline { pca: Pca::new().standardize(true).components(5), backend: &Auto };
//! let fitted = pipeline.fit(wine.source(), Task::Classify(&classes.of_rows))?;
//! assert_eq!(classes.names[fitted.predict(wine.source())?[0]], "class_0");
//!
//! let evaluation = pipeline.evaluate(wine.source(), Task::Classify(&classes.of_rows), 5)?;
//! assert!(evaluation.earns_its_place);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod discriminant;
mod evaluate;
mod fidelity;
mod folds;
mod learner;
mod parts;
mod score;
mod silhouette;
mod span;
mod verdict;

pub(crate) use discriminant::separable;
pub use fidelity::Fidelity;
pub(crate) use folds::picked;
pub use folds::{Classes, Fold};
pub use learner::Learner;
pub(crate) use parts::encoded;
use pcalab::{Backend, Error, Mat, Model, Pca, Result, Source, Stored};
use pcalab_linalg::statistics::middle;
pub use score::{Features, Score};
pub use verdict::Evaluation;

/// What is learnt from the scores.
#[derive(Clone, Copy, Debug)]
pub enum Task<'a> {
    /// Each row's class, by logistic regression.
    Classify(&'a [usize]),
    /// This many clusters, by k-means. An evaluation can choose the number itself.
    Cluster(Option<usize>),
}

/// The steps before the learner. [`Pca`] holds those of filling gaps and standardising.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    /// The options of the fit.
    pub pca: Pca,
    /// What decomposes the data.
    pub backend: &'a dyn Backend,
}

/// All the steps, fitted to the same rows.
#[derive(Clone, Debug, PartialEq)]
pub struct FittedPipeline {
    /// From rows to scores.
    pub model: Model,
    /// From scores to classes or clusters.
    pub learner: Learner,
}

impl Pipeline<'_> {
    /// Fits every step to `rows`.
    pub fn fit(&self, rows: Source<'_>, task: Task<'_>) -> Result<FittedPipeline> {
        let model = self.decompose(rows)?;
        let learner = Learner::fit(features(&model, rows)?.as_ref(), task)?;
        Ok(FittedPipeline { model, learner })
    }

    /// A learner would not see a shortfall, so here it is an error.
    fn decompose(&self, rows: Source<'_>) -> Result<Model> {
        let model = self.pca.fit_source(self.backend, rows)?;
        match model.run().shortfall.as_ref().map(ToString::to_string) {
            Some(reason) => Err(Error::Backend { backend: self.backend.describe().name, reason }),
            None => Ok(model),
        }
    }
}

impl FittedPipeline {
    /// The class or cluster of each row.
    pub fn predict(&self, rows: Source<'_>) -> Result<Vec<usize>> {
        Ok(self.learner.predict(features(&self.model, rows)?.as_ref()))
    }
}

/// The scores, in units in which the learner's penalty does not depend on those of the data.
fn features(model: &Model, rows: Source<'_>) -> Result<Mat<f64>> {
    if let Some(prepared) = model.prepare(rows)? {
        return features(&model.without_steps(), prepared.source());
    }
    // A learner must answer even for an empty row, which has no scores until it is filled.
    let filled = model.encoder().fill(rows)?;
    let scores: Mat<f64> = model.transform_source(filled.as_ref().map_or(rows, Stored::source))?;
    Ok(scores / score_unit(model))
}

/// What the scores are divided by to that end.
fn score_unit(model: &Model) -> f64 {
    match model.kernel_map() {
        _ if model.whitening().is_some() => 1.0,
        Some(_) if model.rank() > 0 => model.explained_variance()[0].sqrt(),
        None if model.scale().is_none() => typical_deviation(model),
        _ => 1.0,
    }
}

/// The median of the standard deviations of the columns that vary.
fn typical_deviation(model: &Model) -> f64 {
    let mut deviations: Vec<f64> =
        model.deviations().iter().copied().filter(|&deviation| deviation > 0.0).collect();
    if deviations.is_empty() { 1.0 } else { middle(&mut deviations) }
}
