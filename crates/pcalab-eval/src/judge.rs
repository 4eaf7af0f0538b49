//! Grades a model, one component at a time.

use std::ops::Range;

use pcalab::backends::Randomized;
use pcalab::kernel::{Kernel, KernelMatrix};
use pcalab::{Components, Error, Family, Mat, MatRef, Model, Pca, Result, Source, Tolerance};
use pcalab_linalg::dense::{add_product, product, residual_norms};
use pcalab_linalg::factor::spectral_norm;

use crate::Reference;
use crate::centred::Centred;
use crate::reference::ties;
use crate::subject::Subject;

/// Holds the data and the right answer. It takes nothing on a backend's word.
#[derive(Debug)]
pub struct Judge<'a> {
    data: Subject<'a>,
    reference: Reference,
    tolerance: Tolerance,
    count: usize,
}

/// How one component of a model compares with the reference.
#[derive(Clone, Copy, Debug)]
pub struct Grade {
    /// The model's variance.
    pub variance: f64,
    /// The reference's variance.
    pub expected: f64,
    /// The relative error in the variance, or `None` if rounding in `f64` could account for all of it.
    pub value_error: Option<f64>,
    /// The sine of the angle to the true axis or, if that is tied with others, to their span.
    pub sine: f64,
    /// The distance from the true variance to the nearest that is not tied with it.
    pub gap: f64,
    /// ‖Cv − λv‖/λ₁.
    pub residual: f64,
    /// The larger of the two errors that the [`Tolerance`] bounds, as a multiple of its bound.
    pub excess: f64,
}

impl Grade {
    /// Whether it meets the tolerance.
    pub fn is_right(&self) -> bool {
        self.excess <= 1.0
    }

    /// The angle whose sine is [`sine`](Self::sine).
    pub fn degrees(&self) -> f64 {
        self.sine.asin().to_degrees()
    }
}

/// How a model compares with the reference.
#[derive(Clone, Debug)]
pub struct Assessment {
    /// Where the reference came from.
    pub reference: &'static str,
    /// One for each component.
    pub grades: Vec<Grade>,
    /// The sine of the largest angle between the model's subspace and the true one.
    pub subspace_error: f64,
    /// The largest entry of |VᵀV − I|.
    pub orthogonality_loss: f64,
    /// Whether that loss is within the tolerance.
    pub is_orthonormal: bool,
}

impl Assessment {
    /// Whether everything meets the tolerance.
    pub fn is_right(&self) -> bool {
        self.is_orthonormal && self.grades.iter().all(Grade::is_right)
    }

    /// The largest relative error in a variance.
    pub fn value_error(&self) -> f64 {
        self.grades.iter().filter_map(|grade| grade.value_error).fold(0.0, f64::max)
    }

    /// The largest residual.
    pub fn residual(&self) -> f64 {
        self.grades.iter().map(|grade| grade.residual).fold(0.0, f64::max)
    }

    /// The largest [`Grade::excess`].
    pub fn excess(&self) -> f64 {
        self.grades.iter().map(|grade| grade.excess).fold(0.0, f64::max)
    }
}

impl<'a> Judge<'a> {
    /// A judge of classical fits of `source` with the options `pca`. It computes the reference unless it is `known`.
    pub fn new(source: Source<'a>, pca: &Pca, known: Option<Reference>) -> Result<Self> {
        let count = match pca.components {
            Components::Share(_) | Components::Rule(_) => {
                pca.fit_source(&pcalab::backends::Auto, source)?.n_components()
            }
            _ => pca.job(source, Family::Classical)?.components,
        };
        // The cheapest possible fit refuses bad data in the same words as any other.
        let mut probe = pca.components(1);
        probe.memory = None;
        probe.fit_source(&Randomized { iterations: 0, oversampling: 0 }, source)?;

        let data = Centred::new(source, pca.preprocessing);
        let reference = known.map_or_else(|| Reference::compute(source, &data, pca, count), Ok)?;
        let (Reference { axes, variances, .. }, columns) = (&reference, source.shape().1);
        if axes.nrows() != columns || variances.is_empty() {
            return Err(Error::invalid(
                "the length of the reference's axes",
                axes.nrows(),
                columns,
            ));
        }
        let tolerance = Tolerance::new(pca.tolerance, source.precision());
        Ok(Self { data: Subject::Covariance(data), reference, tolerance, count })
    }

    /// A judge of fits of `count` components under `kernel`, which was fitted to `source`.
    pub fn of_kernel(source: Source<'a>, pca: &Pca, kernel: &Kernel, count: usize) -> Result<Self> {
        // The reference may need as much memory again.
        let memory = pca.memory.map_or(2e9, |bytes| bytes as f64 / 2.0);
        let mut pca = *pca;
        pca.memory = Some(memory as u64);
        let matrix = KernelMatrix::new(kernel, source, pca.preprocessing.center, memory);
        let reference = Reference::of_kernel(&matrix, source, &pca, count)?;
        let divisor = (source.shape().0 - pca.preprocessing.ddof) as f64;
        let tolerance = Tolerance::new(pca.tolerance, source.precision());
        Ok(Self { data: Subject::Kernel { matrix, source, divisor }, reference, tolerance, count })
    }

    /// Whether it is the judge for `model`: of its family, its k and any kernel of its.
    pub fn is_for(&self, model: &Model) -> bool {
        model.n_components() == self.count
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

    /// k.
    pub fn components(&self) -> usize {
        self.count
    }

    /// The components that the data does not tell apart from component `index`, itself included.
    /// The range ends at `usize::MAX` if its variance is too small to tell from zero.
    pub fn ties(&self, index: usize) -> Range<usize> {
        ties(&self.reference.variances, index, self.tolerance)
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
        let (axes, orthogonality_loss, allowed_loss) = self.data.vectors(model, self.tolerance)?;
        let values: Vec<f64> =
            model.explained_variance().iter().map(|&v| self.data.value(v)).collect();
        let residuals = residual_norms(self.data.times(axes.as_ref()), axes.as_ref(), &values);
        // A kernel's component with no variance has no vector either.
        let grade = |j: usize| match residuals.get(j) {
            Some(&residual) => {
                self.grade(j, model.explained_variance()[j], axes.subcols(j, 1), residual)
            }
            None => self.grade(j, model.explained_variance()[j], axes.subcols(0, 0), 0.0),
        };
        let outside = self.outside(0..self.ties(self.count - 1).end, axes.as_ref());
        Ok(Assessment {
            reference: self.reference.method,
            grades: (0..self.count).map(grade).collect(),
            subspace_error: spectral_norm(outside.as_ref())?.min(1.0),
            orthogonality_loss,
            is_orthonormal: orthogonality_loss <= allowed_loss,
        })
    }

    /// The angle between a model's first axis and the true first axis, if the judge's are axes too.
    pub(crate) fn degrees_from_first_axis(&self, model: &Model) -> Option<f64> {
        let first = model
            .components()
            .filter(|_| matches!(self.data, Subject::Covariance(_)))?
            .transpose()
            .subcols(0, 1);
        Some(self.outside(self.ties(0), first).norm_l2().min(1.0).asin().to_degrees())
    }

    fn grade(&self, index: usize, variance: f64, axis: MatRef<'_, f64>, residual: f64) -> Grade {
        let share = |part: f64, whole: f64| if part == 0.0 { 0.0 } else { part / whole };
        let (expected, ties) = (self.reference.variance(index), self.ties(index));
        let [value, truth, largest] =
            [variance, expected, self.reference.variance(0)].map(|v| self.data.value(v));
        let (error, size) = ((value - truth).abs(), value.max(truth));

        let neighbours =
            [ties.start.checked_sub(1), (ties.end < self.data.order()).then_some(ties.end)];
        let distance = |other: usize| (self.reference.variance(other) - expected).abs();
        Grade {
            variance,
            expected,
            value_error: (!self.reference.is_null(index)).then(|| error / truth),
            sine: self.outside(ties, axis).norm_l2().min(1.0),
            gap: neighbours.into_iter().flatten().map(distance).fold(f64::INFINITY, f64::min),
            residual: share(residual, largest),
            excess: share(residual, self.tolerance.residual_bound(size, largest))
                .max(share(error, self.data.value_bound(self.tolerance, size, largest))),
        }
    }

    /// The part of `vectors` outside the span of the reference's axes in `range`. A range that runs
    /// past those takes in every direction after its start.
    fn outside(&self, range: Range<usize>, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let axes = self.reference.axes.as_ref();
        let (basis, sign, mut outside) = match range.end <= axes.ncols() {
            true => (axes.get(.., range), -1.0, vectors.to_owned()),
            false => (
                axes.get(.., ..range.start.min(axes.ncols())),
                1.0,
                Mat::zeros(vectors.nrows(), vectors.ncols()),
            ),
        };
        add_product(outside.as_mut(), sign, basis, product(basis.transpose(), vectors).as_ref());
        outside
    }
}
