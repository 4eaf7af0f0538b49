//! How each of the usual mistakes shows in an answer.

use pcalab::{Mat, MatRef, Tolerance};
use pcalab_linalg::dense::{orthogonality_loss, product};

use super::{Cause, Grade, Judge};

/// The share of an axis's squared length that may go astray while it still counts as another axis.
const STRAY: f64 = 0.01;

/// An answer that is not right.
pub(crate) struct Evidence<'a> {
    pub judge: &'a Judge<'a>,
    pub grades: &'a [Grade],
    /// Of length 1.
    pub axes: MatRef<'a, f64>,
    /// Whether they were orthonormal as they were given.
    pub was_orthonormal: bool,
    /// The number of equal rows that the data is worth.
    pub rows: f64,
    pub ddof: usize,
}

impl Evidence<'_> {
    pub fn causes(&self) -> Vec<Cause> {
        // Entry (i, j) is the cosine between true axis i and the answer's axis j.
        let cosines = product(self.judge.reference().axes.transpose(), self.axes);
        let of_axes = (self.repeated())
            .or_else(|| self.order(&cosines))
            .or_else(|| self.skipped(&cosines))
            .or_else(|| self.turned(&cosines))
            .or_else(|| self.length());
        // On a geometric spectrum, a skip also scales every variance by one factor.
        let is_skip = matches!(of_axes, Some(Cause::Skipped(_)));
        let mut of_variances = self.negative();
        if of_variances.is_none() && !is_skip {
            of_variances = self.scale().or_else(|| self.invented());
        }
        [of_axes, of_variances].into_iter().flatten().collect()
    }

    /// The components that are wrong, and that `keep` accepts.
    fn wrong(&self, keep: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.grades.len()).filter(|&j| !self.grades[j].is_right() && keep(j)).collect()
    }

    fn negative(&self) -> Option<Cause> {
        let negative = self.wrong(|j| self.grades[j].variance < 0.0);
        if negative.is_empty() { None } else { Some(Cause::Negative(negative)) }
    }

    fn invented(&self) -> Option<Cause> {
        let invented = self.wrong(|j| {
            let slack = self.judge.slack(j).variance;
            self.judge.reference().is_null(j)
                && self.judge.value_excess(j, self.grades[j].variance, slack) > 1.0
        });
        if invented.is_empty() { None } else { Some(Cause::Invented(invented)) }
    }

    fn scale(&self) -> Option<Cause> {
        let first = self.grades[0];
        let factor = first.variance / first.expected;
        if !factor.is_normal() || self.is_mended_by(|variance| variance, 0.0) {
            return None;
        }
        let other = usize::from(self.ddof == 0);
        let ratio = (self.rows - other as f64) / (self.rows - self.ddof as f64);
        let is_standardised = (self.judge.preparation.as_ref())
            .is_some_and(|preparation| preparation.pca.preprocessing.standardize);
        // What is measured against the first variance shares its rounding.
        let blur = self.judge.slack(0).variance / first.variance.abs();
        let squared = |root: f64| (root / first.variance).powi(2) * first.expected;
        if self.is_mended_by(|variance| variance * ratio, 0.0) {
            Some(Cause::Divisor(other, self.ddof))
        } else if is_standardised
            && self.is_mended_by(|variance| variance * (1.0 - self.rows.recip()), 0.0)
        {
            Some(Cause::MixedDivisors)
        } else if self.grades.len() == 1 {
            // Any one number is a multiple of any other.
            None
        } else if self.is_mended_by(|variance| variance / factor, blur) {
            Some(Cause::Scale(factor))
        } else if self.is_mended_by(squared, 2.0 * blur) {
            Some(Cause::Roots)
        } else {
            None
        }
    }

    /// Whether the variances are within their bounds once each has gone through `mend`, which is itself
    /// uncertain by the share `blur`.
    fn is_mended_by(&self, mend: impl Fn(f64) -> f64, blur: f64) -> bool {
        self.grades.iter().enumerate().all(|(j, grade)| {
            let mended = mend(grade.variance);
            let highest = mend(grade.variance + self.judge.slack(j).variance) * (1.0 + blur);
            self.judge.value_excess(j, mended, (highest - mended).abs()) <= 1.0
        })
    }

    /// Whether scaling the axes was enough to make them orthonormal. A kernel's are made so in any case.
    fn length(&self) -> Option<Cause> {
        let is_mended =
            orthogonality_loss(self.axes) <= self.judge.tolerance.residual_bound(1.0, 1.0);
        (!self.was_orthonormal && is_mended && self.judge.preparation.is_some())
            .then_some(Cause::Length)
    }

    fn repeated(&self) -> Option<Cause> {
        let cosines = product(self.axes.transpose(), self.axes);
        let mut pairs = (0..cosines.ncols()).flat_map(|j| (0..j).map(move |i| (i, j)));
        let (first, second) = pairs.find(|&pair| cosines[pair].powi(2) > 1.0 - STRAY)?;
        Some(Cause::Repeated(first, second))
    }

    /// Whether the wrong components have rising variances, or are true axes in another order.
    fn order(&self, cosines: &Mat<f64>) -> Option<Cause> {
        let wrong = self.wrong(|_| true);
        let sizes = wrong.iter().map(|&j| self.grades[j].variance.abs());
        let true_place = |&j: &usize| {
            if j >= cosines.ncols() {
                return None;
            }
            cosines.col(j).iter().position(|cosine| cosine.powi(2) > 1.0 - STRAY)
        };
        let is_ordered =
            sizes.is_sorted_by(|a, b| a >= b) && wrong.iter().filter_map(true_place).is_sorted();
        if is_ordered { None } else { Some(Cause::Order) }
    }

    fn skipped(&self, cosines: &Mat<f64>) -> Option<Cause> {
        let is_absent = |j: usize| j < cosines.nrows() && cosines.row(j).squared_norm_l2() < STRAY;
        let skipped = self.wrong(|j| {
            is_absent(j) && self.judge.ties(j).len() == 1 && !self.grades[j].is_dropped()
        });
        if skipped.is_empty() { None } else { Some(Cause::Skipped(skipped)) }
    }

    fn turned(&self, cosines: &Mat<f64>) -> Option<Cause> {
        let known = cosines.nrows().min(cosines.ncols());
        let turned = self.wrong(|j| j < known && self.grades[j].sine > Tolerance::VISIBLE_SINE);
        let stays_within = |&j: &usize| {
            let inside: f64 = turned.iter().map(|&i| cosines[(i, j)].powi(2)).sum();
            1.0 - inside < STRAY * self.grades[j].sine.powi(2)
        };
        if turned.len() > 1 && turned.iter().all(stays_within) {
            Some(Cause::Turned(turned))
        } else {
            None
        }
    }
}
