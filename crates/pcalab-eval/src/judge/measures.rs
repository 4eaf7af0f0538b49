//! How far each component is from the reference, and how far it may be.

use std::ops::Range;

use pcalab::{Mat, MatRef, Model, Result, Tolerance};
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::factor::{spectral_norm, symmetric_eigen};

use super::resolution::Resolution;
use super::subject::Subject;
use super::vectors::{Vectors, without};
use super::{Grade, Judge};

impl Judge<'_> {
    /// The sine of the largest angle between the span of `vectors` and the true one.
    pub(super) fn subspace_error(&self, vectors: &Vectors) -> Result<f64> {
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
        Some(self.sine(self.ties(0), first).asin().to_degrees())
    }

    pub(super) fn grade(
        &self,
        index: usize,
        variance: f64,
        axis: MatRef<'_, f64>,
        residual: f64,
    ) -> Grade {
        let Resolution { span, fixes_variance } = &self.resolutions[index];
        let expected = self.reference.variance(index);
        let largest = self.true_value(0);
        let size = self.data.value(variance.max(expected));
        let is_null = self.reference.is_null(index);
        let value_error = if is_null { None } else { Some((variance - expected).abs() / expected) };
        let own = index..index + 1;
        let own_sine = self.sine(own.clone(), axis);
        let sine = self.sine(span.clone(), axis);

        let percents = |variance: f64| {
            if is_null {
                0.0
            } else {
                (variance - expected).abs() / expected / Tolerance::VISIBLE_SHARE
            }
        };
        let visibility = |variance: f64, sine: f64| {
            let of_variance = if *fixes_variance { percents(variance) } else { 0.0 };
            if is_null { of_variance } else { of_variance.max(sine / Tolerance::VISIBLE_SINE) }
        };

        // The bounds apply to what is left of each error, once the digits of a saved answer are allowed for.
        let slack = self.slack(index);
        let best_variance = nearest(expected, variance, slack.variance);
        let [least_sine, least_own_sine] =
            [sine, own_sine].map(|sine| (sine - slack.sine).max(0.0));
        let visible = visibility(best_variance, least_sine);
        let mut over_bounds = share(residual, self.tolerance.residual_bound(size, largest))
            .max(self.value_excess(index, variance, slack.variance));
        // An axis with no variance can lean only as far as the others do, and they answer for that.
        if !is_null {
            over_bounds = over_bounds
                .max(share(least_own_sine, self.axis_bound(index, &own)))
                .max(share(least_sine, self.axis_bound(index, span)));
        }
        let excess = over_bounds.max(visible);
        let has_axis = index < self.reference.axes.ncols() && axis.ncols() > 0;
        let strays = least_own_sine > Tolerance::VISIBLE_SINE || (!has_axis && span.len() > 1);
        let distance = |other: usize| (self.reference.variance(other) - expected).abs();
        Grade {
            variance,
            expected,
            value_error,
            sine,
            gap: self.neighbours(span).map(distance).fold(f64::INFINITY, f64::min),
            residual: share(residual, largest),
            excess,
            meets_bounds: over_bounds <= 1.0,
            is_undetermined: visible <= 1.0 && (strays || percents(best_variance) > 1.0),
            lacks_digits: excess <= 1.0 && visibility(variance, sine) > 1.0,
        }
    }

    fn true_value(&self, index: usize) -> f64 {
        self.data.value(self.reference.variance(index))
    }

    /// The error of `variance` as that of component `index`, less `slack` and over its bound.
    pub(super) fn value_excess(&self, index: usize, variance: f64, slack: f64) -> f64 {
        let value = self.data.value(nearest(self.reference.variance(index), variance, slack));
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

    /// The sine of the angle from `axis` to the true ones in `range`. An axis of zeros points at none.
    fn sine(&self, range: Range<usize>, axis: MatRef<'_, f64>) -> f64 {
        if axis.ncols() > 0 && axis.norm_max() == 0.0 {
            return 1.0;
        }
        self.outside(range, axis).norm_l2().min(1.0)
    }

    /// The part of `vectors` outside the span of the reference's axes in `range`. A range that runs
    /// past those takes in every direction after its start.
    fn outside(&self, range: Range<usize>, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let axes = self.reference.axes.as_ref();
        if range.end > axes.ncols() {
            let earlier = axes.get(.., ..range.start.min(axes.ncols()));
            return product(earlier, product(earlier.transpose(), vectors).as_ref());
        }
        let is_last = range.end == axes.ncols();
        let mut outside = without(axes.get(.., range), vectors.to_owned());
        if is_last {
            self.remove_unlisted_ties(&mut outside);
        }
        outside
    }
}

/// `part` over `whole`, where nothing is no share even of nothing.
fn share(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

/// The number nearest to `target` among those within `slack` of `given`.
fn nearest(target: f64, given: f64, slack: f64) -> f64 {
    if (given - target).abs() <= slack { target } else { given - slack.copysign(given - target) }
}
