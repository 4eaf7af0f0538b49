//! Grades a model, one component at a time.

mod answer;
mod assessment;
mod cause;
mod centred;
mod evidence;
mod low_rank;
mod measures;
mod open_tie;
mod preparation;
mod reference;
mod resolution;
mod robustness;
mod saved;
mod subject;
mod vectors;
mod verdict;
mod weights;

use std::ops::Range;

use pcalab::backends::Auto;
use pcalab::kernel::{Kernel, KernelMatrix};
use pcalab::{
    Answer, Components, Error, Family, Impute, Model, Pca, Precision, Result, Samples, Source,
    Tolerance,
};
use pcalab_linalg::dense::residual_norms;

pub use self::answer::Difficulty;
pub use self::assessment::{Assessment, Grade};
pub use self::cause::Cause;
use self::centred::Centred;
use self::evidence::Evidence;
pub(crate) use self::low_rank::LowRank;
use self::preparation::Preparation;
pub use self::preparation::Side;
pub use self::reference::Reference;
use self::resolution::{Blurred, Resolution};
pub use self::robustness::Robustness;
pub use self::saved::{Digits, Grading, Outcome, SavedAnswer};
use self::subject::Subject;
use self::vectors::{Slack, Vectors};
use self::weights::counted_rows;

/// The memory for the tiles of a kernel matrix, if there is no limit.
const USUAL_KERNEL_BYTES: f64 = 2e9;

/// Holds the data and the right answer. It takes nothing on a backend's word.
#[derive(Debug)]
pub struct Judge<'a> {
    data: Subject<'a>,
    reference: Reference,
    tolerance: Tolerance,
    /// One for each of the k components.
    resolutions: Vec<Resolution>,
    ddof: usize,
    /// How a classical problem was made of the rows.
    preparation: Option<Preparation<'a>>,
    /// What the reference's vectors are, if component k is tied with all that follow it there.
    open_tie: Option<Side>,
    /// One for each component of a saved answer. There are none for an answer that has all its digits.
    slack: Vec<Slack>,
}

impl<'a> Judge<'a> {
    /// A judge of classical fits of `samples` with the options `pca`. It computes the reference unless it
    /// is `known`. Missing values are filled and categories weighted as a fit does it, by its [`Encoder`].
    /// It refuses steps: give it rows that are [prepared](Pca::prepare) already.
    ///
    /// [`Encoder`]: pcalab::Encoder
    pub fn new(
        samples: impl Into<Samples<'a>>,
        pca: &Pca,
        known: Option<Reference>,
    ) -> Result<Self> {
        let samples = samples.into();
        Self::in_precision(samples, pca, known, samples.rows.precision())
    }

    /// The judge of answers that were found in `precision`.
    fn in_precision(
        samples: Samples<'a>,
        pca: &Pca,
        known: Option<Reference>,
        precision: Precision,
    ) -> Result<Self> {
        check_prepared(pca)?;
        if matches!(pca.impute, Some(Impute::Ppca { .. })) && samples.rows.has_gaps() {
            let reason =
                "probabilistic PCA of missing values has no exact answer to be graded against";
            return Err(Error::unsuited("the judge", reason, []));
        }
        // This also refuses bad data and bad options, in the same words as a fit.
        let encoder = pca.encoder(samples)?;
        let count = component_count(samples, pca)?;
        let data = Centred::new(samples, &encoder)?;
        let reference = match known {
            Some(reference) => reference,
            None => Reference::compute(&data, pca, count)?,
        };
        let length = reference.axes.nrows();
        if length != encoder.n_features() || reference.variances.is_empty() {
            return Err(Error::invalid(
                "the length of the reference's axes",
                length,
                encoder.n_features(),
            ));
        }
        let open_tie = reference.cuts_a_tie(&data, pca, count).then_some(Side::Axes);
        let judge = Self::of(Subject::Covariance(data), reference, precision, pca, count);
        Ok(Self { preparation: Some(Preparation { samples, pca: *pca }), open_tie, ..judge })
    }

    /// A judge of fits of `count` components under `kernel`, which was fitted to `source`.
    pub fn of_kernel(source: Source<'a>, pca: &Pca, kernel: &Kernel, count: usize) -> Result<Self> {
        check_prepared(pca)?;
        // The reference may need as much memory again.
        let memory = pca.memory.map_or(USUAL_KERNEL_BYTES, |bytes| bytes as f64 / 2.0);
        let mut pca = *pca;
        pca.memory = Some(memory as u64);
        let matrix = KernelMatrix::new(kernel, source, pca.preprocessing.center, memory);
        let reference = Reference::of_kernel(&matrix, source, &pca, count)?;
        let divisor = (source.shape().0 - pca.preprocessing.ddof) as f64;
        Ok(Self::of(
            Subject::Kernel { matrix, source, divisor },
            reference,
            source.precision(),
            &pca,
            count,
        ))
    }

    fn of(
        data: Subject<'a>,
        reference: Reference,
        precision: Precision,
        pca: &Pca,
        count: usize,
    ) -> Self {
        let tolerance = Tolerance::new(pca.tolerance, precision);
        let blurred = Blurred {
            values: reference.variances.iter().map(|&variance| data.value(variance)).collect(),
            order: data.order(),
            rounding: data.rounding(&reference, precision),
            tolerance,
        };
        let resolutions = (0..count).map(|index| blurred.resolution(index)).collect();
        let ddof = pca.preprocessing.ddof;
        Self {
            data,
            reference,
            tolerance,
            resolutions,
            ddof,
            preparation: None,
            open_tie: None,
            slack: Vec::new(),
        }
    }

    /// Whether it is the judge for `model`: of its family, its k and any kernel of its.
    pub fn is_for(&self, model: &Model) -> bool {
        model.n_components() == self.components()
            && match &self.data {
                Subject::Covariance(data) => {
                    model.components().is_some_and(|axes| axes.ncols() == data.shape().1)
                }
                Subject::Kernel { matrix, .. } => {
                    model.kernel_map().is_some_and(|map| map.kernel == *matrix.kernel())
                }
            }
    }

    /// The right answer.
    pub fn reference(&self) -> &Reference {
        &self.reference
    }

    /// What each component is held to.
    pub fn tolerance(&self) -> Tolerance {
        self.tolerance
    }

    /// The reference's variances for the k components.
    pub fn true_variances(&self) -> Vec<f64> {
        (0..self.components()).map(|index| self.reference.variance(index)).collect()
    }

    /// k, the number of components that it grades.
    pub fn components(&self) -> usize {
        self.resolutions.len()
    }

    /// The components that the data does not tell apart from component `index` of the k, itself included.
    /// The range ends at `usize::MAX` if that takes in those with no variance.
    pub fn ties(&self, index: usize) -> Range<usize> {
        self.resolutions[index].span.clone()
    }

    /// Whether the data fixes the variance of component `index` to within a percent.
    pub(crate) fn fixes_variance(&self, index: usize) -> bool {
        self.resolutions[index].fixes_variance
    }

    /// Grades a model of the judge's data.
    pub fn assess(&self, model: &Model) -> Result<Assessment> {
        if !self.is_for(model) {
            return Err(Error::invalid(
                "the model",
                "of another problem",
                "of the judge's data, k and kernel",
            ));
        }
        let vectors = self.data.vectors(model, self.tolerance)?;
        let variances = model.explained_variance();
        self.assess_with(variances, &vectors, &self.residuals(variances, &vectors))
    }

    /// Grades the first k pairs of an outside solver, in the order and with the signs that it gave them.
    pub fn assess_answer(&self, answer: &Answer) -> Result<Assessment> {
        let count = self.components();
        let (given, columns) = answer.components.shape();
        let fits = given.min(answer.variances.len()) >= count && columns == self.data.order();
        if !fits || !matches!(self.data, Subject::Covariance(_)) {
            return Err(Error::invalid(
                "the answer",
                "of another problem",
                "of the judge's data and k",
            ));
        }
        let axes = answer.components.subrows(0, count).transpose().to_owned();
        self.assess_pairs(&answer.variances[..count], Vectors::of_axes(axes, self.tolerance))
    }

    /// Grades the pairs of a solver that prepared the rows itself, and may have done that wrongly.
    fn assess_pairs(&self, variances: &[f64], vectors: Vectors) -> Result<Assessment> {
        let residuals = self.residuals(variances, &vectors);
        let assessment = self.assess_with(variances, &vectors, &residuals)?;
        Ok(self.with_misreading(assessment, Side::Axes, &vectors))
    }

    fn residuals(&self, variances: &[f64], vectors: &Vectors) -> Vec<f64> {
        let axes = vectors.columns.as_ref();
        let values: Vec<f64> =
            variances.iter().map(|&variance| self.data.value(variance)).collect();
        residual_norms(self.data.times(axes), axes, &values)
    }

    fn slack(&self, index: usize) -> Slack {
        self.slack.get(index).copied().unwrap_or_default()
    }

    /// The `assessment` of `vectors`, with another cause if they solve a problem that was not asked.
    fn with_misreading(
        &self,
        mut assessment: Assessment,
        side: Side,
        vectors: &Vectors,
    ) -> Assessment {
        let wrong = assessment.select(|grade| !grade.is_right());
        let suspects = wrong.into_iter().map(|j| (j, self.slack(j).sine));
        let misreading = (self.preparation.as_ref()).and_then(|preparation| {
            preparation.misreading(side, vectors.columns.as_ref(), suspects)
        });
        if let Some(cause) = misreading {
            assessment.causes = vec![cause];
        }
        assessment
    }

    /// It makes no pass over the data, unless the reference ends in a tie.
    fn assess_with(
        &self,
        variances: &[f64],
        vectors: &Vectors,
        residuals: &[f64],
    ) -> Result<Assessment> {
        let axes = vectors.columns.as_ref();
        // A kernel's component with no variance has no vector either.
        let grade = |j: usize| match residuals.get(j) {
            Some(&residual) => self.grade(j, variances[j], axes.subcols(j, 1), residual),
            None => self.grade(j, variances[j], axes.subcols(0, 0), 0.0),
        };
        let mut assessment = Assessment {
            reference: self.reference.method,
            grades: (0..variances.len()).map(grade).collect(),
            subspace_error: self.subspace_error(vectors)?,
            orthogonality_loss: vectors.loss,
            is_orthonormal: vectors.is_orthonormal,
            causes: Vec::new(),
        };
        if !assessment.is_right() {
            let grades = &assessment.grades;
            let evidence = Evidence {
                judge: self,
                grades,
                axes,
                was_orthonormal: vectors.is_orthonormal,
                rows: self.data.effective_rows(),
                ddof: self.ddof,
            };
            assessment.causes = evidence.causes();
        }
        Ok(assessment)
    }
}

/// The k of a classical fit. A share of the variance or a rule is settled by one fit.
fn component_count(samples: Samples<'_>, pca: &Pca) -> Result<usize> {
    if let Components::Share(_) | Components::Rule(_) = pca.components {
        return Ok(pca.fit_input(&Auto, samples)?.n_components());
    }
    let shape = (counted_rows(samples), samples.rows.shape().1);
    Ok(pca.job_of(shape, samples.rows.precision(), 1.0, Family::Classical)?.components)
}

/// A judge borrows its rows, so it has no place for a prepared copy of them.
fn check_prepared(pca: &Pca) -> Result<()> {
    if pca.steps.is_empty() {
        return Ok(());
    }
    let reason =
        "it takes rows that have had their totals, logarithms and choice of columns already";
    Err(Error::unsuited("the judge", reason, []))
}
