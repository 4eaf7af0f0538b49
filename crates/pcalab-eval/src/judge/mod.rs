//! Grades a model, one component at a time.

mod answer;
mod assessment;
mod cause;
mod centred;
mod evidence;
mod low_rank;
mod reference;
mod resolution;
mod robustness;
mod subject;
mod vectors;
mod verdict;
mod weights;

use std::ops::Range;

use pcalab::backends::Auto;
use pcalab::kernel::{Kernel, KernelMatrix};
use pcalab::{
    Answer, Components, Error, Family, Impute, Mat, MatRef, Model, Pca, Precision, Result, Samples,
    Source, Tolerance,
};
use pcalab_linalg::dense::{add_product, orthonormalize, product, residual_norms};
use pcalab_linalg::factor::{spectral_norm, symmetric_eigen};

pub use self::answer::Difficulty;
pub use self::assessment::{Assessment, Grade};
pub use self::cause::Cause;
use self::centred::Centred;
use self::evidence::Evidence;
pub(crate) use self::low_rank::LowRank;
pub use self::reference::Reference;
use self::resolution::{Blurred, Resolution};
pub use self::robustness::Robustness;
use self::subject::Subject;
use self::vectors::Vectors;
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
}

impl<'a> Judge<'a> {
    /// A judge of classical fits of `samples` with the options `pca`. It computes the reference unless it
    /// is `known`. Missing values are filled and categories weighted as a fit does it, by its [`Encoder`].
    ///
    /// [`Encoder`]: pcalab::Encoder
    pub fn new(
        samples: impl Into<Samples<'a>>,
        pca: &Pca,
        known: Option<Reference>,
    ) -> Result<Self> {
        let samples = samples.into();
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
        Ok(Self::of(Subject::Covariance(data), reference, samples.rows.precision(), pca, count))
    }

    /// A judge of fits of `count` components under `kernel`, which was fitted to `source`.
    pub fn of_kernel(source: Source<'a>, pca: &Pca, kernel: &Kernel, count: usize) -> Result<Self> {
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
        Self { data, reference, tolerance, resolutions, ddof: pca.preprocessing.ddof }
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
        self.assess_pairs(model.explained_variance(), self.data.vectors(model, self.tolerance)?)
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

    fn assess_pairs(&self, variances: &[f64], vectors: Vectors) -> Result<Assessment> {
        let axes = vectors.columns.as_ref();
        let values: Vec<f64> =
            variances.iter().map(|&variance| self.data.value(variance)).collect();
        let residuals = residual_norms(self.data.times(axes), axes, &values);
        // A kernel's component with no variance has no vector either.
        let grade = |j: usize| match residuals.get(j) {
            Some(&residual) => self.grade(j, variances[j], axes.subcols(j, 1), residual),
            None => self.grade(j, variances[j], axes.subcols(0, 0), 0.0),
        };
        let mut assessment = Assessment {
            reference: self.reference.method,
            grades: (0..variances.len()).map(grade).collect(),
            subspace_error: self.subspace_error(&vectors)?,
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
                rows: self.data.effective_rows(),
                ddof: self.ddof,
            };
            assessment.causes = evidence.causes();
        }
        Ok(assessment)
    }

    /// The sine of the largest angle between the span of `vectors` and the true one.
    fn subspace_error(&self, vectors: &Vectors) -> Result<f64> {
        let mut basis = vectors.columns.clone();
        if !vectors.is_orthonormal && basis.ncols() > 0 {
            let overlaps = product(basis.transpose(), basis.as_ref());
            let least = symmetric_eigen(overlaps.as_ref(), 0)?.values[basis.ncols() - 1];
            // Dependent axes span too few directions, so some true one is at a right angle to them all.
            if least <= self.tolerance.residual_bound(0.0, basis.ncols() as f64) {
                return Ok(1.0);
            }
            orthonormalize(basis.as_mut(), 0);
        }
        let outside = self.outside(0..self.ties(self.components() - 1).end, basis.as_ref());
        Ok(spectral_norm(outside.as_ref())?.min(1.0))
    }

    /// The angle between a model's first axis and the true first axis, if the judge's are axes too.
    pub(crate) fn degrees_from_first_axis(&self, model: &Model) -> Option<f64> {
        if !matches!(self.data, Subject::Covariance(_)) {
            return None;
        }
        let first = model.components()?.transpose().subcols(0, 1);
        Some(self.outside(self.ties(0), first).norm_l2().min(1.0).asin().to_degrees())
    }

    fn grade(&self, index: usize, variance: f64, axis: MatRef<'_, f64>, residual: f64) -> Grade {
        let Resolution { span, fixes_variance } = &self.resolutions[index];
        let expected = self.reference.variance(index);
        let largest = self.true_value(0);
        let size = self.data.value(variance.max(expected));
        let is_null = self.reference.is_null(index);
        let value_error = if is_null { None } else { Some((variance - expected).abs() / expected) };
        let own = index..index + 1;
        let own_sine = self.outside(own.clone(), axis).norm_l2().min(1.0);
        let sine = self.outside(span.clone(), axis).norm_l2().min(1.0);

        let percents = value_error.unwrap_or(0.0) / Tolerance::VISIBLE_SHARE;
        let mut visible = if *fixes_variance { percents } else { 0.0 };
        let mut over_bounds = share(residual, self.tolerance.residual_bound(size, largest))
            .max(self.value_excess(index, variance));
        // An axis with no variance can lean only as far as the others do, and they answer for that.
        if !is_null {
            visible = visible.max(sine / Tolerance::VISIBLE_SINE);
            over_bounds = over_bounds
                .max(share(own_sine, self.axis_bound(index, &own)))
                .max(share(sine, self.axis_bound(index, span)));
        }
        let has_axis = index < self.reference.axes.ncols() && axis.ncols() > 0;
        let strays = own_sine > Tolerance::VISIBLE_SINE || (!has_axis && span.len() > 1);
        let distance = |other: usize| (self.reference.variance(other) - expected).abs();
        Grade {
            variance,
            expected,
            value_error,
            sine,
            gap: self.neighbours(span).map(distance).fold(f64::INFINITY, f64::min),
            residual: share(residual, largest),
            excess: over_bounds.max(visible),
            meets_bounds: over_bounds <= 1.0,
            is_undetermined: visible <= 1.0 && (strays || percents > 1.0),
        }
    }

    fn true_value(&self, index: usize) -> f64 {
        self.data.value(self.reference.variance(index))
    }

    /// The error of `variance` as that of component `index`, over its bound.
    pub(crate) fn value_excess(&self, index: usize, variance: f64) -> f64 {
        let value = self.data.value(variance);
        let truth = self.true_value(index);
        let bound = self.data.value_bound(self.tolerance, value.max(truth), self.true_value(0));
        share((value - truth).abs(), bound)
    }

    /// The bound on the sine of the angle from axis `index` to the true axes in `span`.
    fn axis_bound(&self, index: usize, span: &Range<usize>) -> f64 {
        let [value, largest] = [index, 0].map(|j| self.true_value(j));
        let bound = |other: usize| {
            self.data.axis_bound(self.tolerance, value, self.true_value(other), largest)
        };
        self.neighbours(span).map(bound).reduce(f64::max).unwrap_or(f64::INFINITY)
    }

    /// The components just before and just after `span`.
    fn neighbours(&self, span: &Range<usize>) -> impl Iterator<Item = usize> {
        let before = span.start.checked_sub(1);
        let after = if span.end < self.data.order() { Some(span.end) } else { None };
        [before, after].into_iter().flatten()
    }

    /// The part of `vectors` outside the span of the reference's axes in `range`. A range that runs
    /// past those takes in every direction after its start.
    fn outside(&self, range: Range<usize>, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let axes = self.reference.axes.as_ref();
        if range.end > axes.ncols() {
            let earlier = axes.get(.., ..range.start.min(axes.ncols()));
            return product(earlier, product(earlier.transpose(), vectors).as_ref());
        }
        let span = axes.get(.., range);
        let mut outside = vectors.to_owned();
        add_product(outside.as_mut(), -1.0, span, product(span.transpose(), vectors).as_ref());
        outside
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

/// `part` over `whole`, where nothing is no share even of nothing.
fn share(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}
