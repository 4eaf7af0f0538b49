//! What each accuracy class promises.

use pcalab::{Accuracy, Backend, Error, Mat, Model, Precision, Tolerance};

use super::variation::Form;
use super::{Checked, TestProblem, require};
use crate::{Grade, Judge, Reference};

/// Fits `data` and checks the model against `truth`, or against a computed reference. Gives `None`
/// if the backend said that it fell short, and was entitled to.
pub(super) fn fit_and_check(
    backend: &dyn Backend,
    problem: &TestProblem,
    data: &Mat<f64>,
    truth: Option<Reference>,
) -> Checked<Option<Model>> {
    let accuracy = promised_accuracy(backend, problem);
    let excused = problem.excuses(accuracy);
    problem.with_samples(data, |samples| {
        let model = match problem.fit(backend, samples) {
            Err(Error::Backend { .. }) if excused && accuracy == Accuracy::Unverified => {
                return Ok(None);
            }
            outcome => outcome?,
        };
        let judge = Judge::new(samples, &problem.pca(), truth)?;
        let assessment = judge.assess(&model)?;
        let may_be_skewed = accuracy == Accuracy::Unverified && model.run().shortfall.is_some();
        require(assessment.is_orthonormal || may_be_skewed, || assessment.verdict())?;
        if let Some(shortfall) = &model.run().shortfall {
            return require(excused, || shortfall.to_string()).map(|()| None);
        }
        let largest = judge.reference().variance(0);
        for (index, grade) in assessment.grades.iter().enumerate() {
            let within = within_bounds(grade, accuracy, judge.tolerance(), largest);
            require(within, || format!("PC{} is out of bounds: {grade:?}", index + 1))?;
        }
        Ok(Some(model))
    })
}

/// A backend that only chooses among others has none but iterative ones to choose from for an operator.
fn promised_accuracy(backend: &dyn Backend, problem: &TestProblem) -> Accuracy {
    let declared = backend.describe().accuracy;
    let must_iterate = problem.variation.form == Form::Operator && backend.abilities().delegates;
    if must_iterate && declared == Accuracy::Stable { Accuracy::ToTolerance } else { declared }
}

fn within_bounds(grade: &Grade, accuracy: Accuracy, tolerance: Tolerance, largest: f64) -> bool {
    let bound = tolerance.residual_bound(grade.expected.max(grade.variance), largest);
    let residual = grade.residual * largest;
    let error = (grade.variance - grade.expected).abs();
    // Davis and Kahan: the sine is at most the residual over the distance from the computed value to
    // the eigenvalues outside its cluster. The second `bound` covers the reference's own error.
    let aligned = grade.gap.is_infinite() || grade.sine * (grade.gap - error) <= 2.0 * bound;
    let as_good_as_squaring = residual <= bound && error <= bound;
    aligned
        && match accuracy {
            // In `f32`, the bounds of a stable method can allow an error that is visible.
            Accuracy::Stable if tolerance.precision == Precision::F32 => grade.meets_bounds,
            Accuracy::Stable => grade.is_right(),
            Accuracy::ToTolerance if grade.variance > 0.0 => grade.is_right(),
            // A small residual puts a value near some eigenvalue; it must be one of the right cluster.
            Accuracy::Unverified => residual <= bound && error <= bound.max(grade.gap / 2.0),
            _ => as_good_as_squaring,
        }
}
