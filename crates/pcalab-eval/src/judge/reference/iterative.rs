//! A start from the backends' own solvers, for data on which the direct one would be slow.

use pcalab::backends::{Auto, Covariance, Krylov};
use pcalab::{Accuracy, Backend, Job, Model, NoteKind, Pca, Precision, Result, Samples, Tolerance};
use pcalab_linalg::dense::orthonormalize;

use super::Reference;
use super::wanted::Wanted;

/// The tolerance of the search, unless a tighter one is asked for.
const TIGHT: f64 = 1e-10;
/// A component is near another if it has this share of its variance.
const NEAR: f64 = 0.5;

/// A search that is wider and tighter than the fits to be graded, from another seed.
pub(super) struct Search<'a> {
    samples: Samples<'a>,
    options: Pca,
    wanted: Wanted,
    job: Job,
}

impl<'a> Search<'a> {
    /// The `samples` must have no missing values.
    pub fn new(samples: Samples<'a>, pca: &Pca, wanted: Wanted) -> Self {
        let relative = pca.tolerance.map_or(TIGHT, |asked| asked.min(TIGHT));
        let mut options = pca.tolerance(relative).seed(!pca.seed);
        options.in_f64 = true;
        options.impute = None;
        options.scree = None;
        options.whitening = None;
        let job = Job {
            density: samples.rows.density().map_or(1.0, |share| share.min(1.0 - f64::EPSILON)),
            tolerance: Tolerance { relative, precision: Precision::F64 },
            ..Job::new(samples.rows.shape(), wanted.refined, Precision::F64)
        };
        Self { samples, options, wanted, job }
    }

    /// The time that it is expected to take.
    pub fn seconds(&self) -> f64 {
        self.quickest().cost(&self.job).seconds
    }

    /// The axes to be refined, and whether the graded ones met the tolerance.
    ///
    /// `auto` would take an SVD of the whole data for the sake of one tiny spare component. So a method
    /// that squares the data finds them all, and only those that matter are found again, if squaring
    /// may have spoilt them.
    pub fn run(&self) -> Result<(Reference, bool)> {
        let wide = self.fit(&*self.quickest(), self.wanted.refined)?;
        let mut reference = reference_of(&wide);
        let count = self.to_find_again(&wide);
        if count == 0 {
            return Ok((reference, true));
        }
        let careful = self.fit_carefully(count)?;
        let leading = reference_of(&careful);
        reference.variances[..count].copy_from_slice(&leading.variances);
        reference.axes.subcols_mut(0, count).copy_from(leading.axes);
        orthonormalize(reference.axes.as_mut(), count);
        Ok((reference, careful.run().shortfall.is_none()))
    }

    /// How many leading components of the `wide` fit cannot be taken as they are.
    fn to_find_again(&self, wide: &Model) -> usize {
        let shortfall = wide.run().shortfall.as_ref();
        if shortfall.is_some_and(|note| note.kind != NoteKind::LostToRounding) {
            return self.wanted.refined;
        }
        let variances = wide.explained_variance();
        let last = variances[self.wanted.graded - 1];
        let blur = Tolerance::rounding(Precision::F64) * variances[0];
        if blur <= self.job.tolerance.relative * last || self.is_vouched_for(wide) {
            return 0;
        }
        variances.partition_point(|&variance| variance >= NEAR * last)
    }

    fn fit_carefully(&self, count: usize) -> Result<Model> {
        if self.checks_itself() {
            let model = self.fit(&*self.quickest(), count)?;
            if self.is_vouched_for(&model) {
                return Ok(model);
            }
        }
        self.fit(&Auto, count)
    }

    /// Whether the quickest method, which made `model`, holds that the graded components meet the tolerance.
    fn is_vouched_for(&self, model: &Model) -> bool {
        let is_above_rounding = model.explained_variance()[self.wanted.graded - 1] > 0.0;
        self.checks_itself() && is_above_rounding && model.run().shortfall.is_none()
    }

    fn checks_itself(&self) -> bool {
        self.quickest().describe().accuracy == Accuracy::ToTolerance
    }

    fn quickest(&self) -> Box<dyn Backend> {
        let krylov = Krylov::default();
        let cost = Covariance.cost(&self.job);
        let fits = self.options.memory.is_none_or(|limit| cost.bytes <= limit as f64);
        if fits && cost.seconds <= krylov.cost(&self.job).seconds {
            Box::new(Covariance)
        } else {
            Box::new(krylov)
        }
    }

    fn fit(&self, backend: &dyn Backend, count: usize) -> Result<Model> {
        self.options.components(count).fit_input(backend, self.samples)
    }
}

fn reference_of(model: &Model) -> Reference {
    Reference {
        method: "a wider and tighter iterative run from another seed, refined in double-double arithmetic",
        variances: model.explained_variance().to_vec(),
        axes: model.components().expect("a classical model has axes").transpose().to_owned(),
    }
}
