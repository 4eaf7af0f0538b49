//! Grades an answer that was saved elsewhere: axes or scores, at any scale and sign, to any number of digits.
//!
//! A saved vector is x̂ = x + e with |eᵢ| ≤ hᵢ, for half units h of the last digit. Its distance from the
//! line of x is at most ‖e‖, so the sine of the angle between them is at most ‖h‖/‖x̂‖. That much of each
//! angle is excused, and the rest is held to Wedin's bound, which is the same for axes and for scores.
//! Residuals are left out, since rounding would add λ₁·‖h‖/‖x̂‖ to each of them.

mod attempts;
mod digits;
mod grading;

use pcalab::{Components, Error, Mat, MatRef, Pca, Precision, Result, Samples};

use self::attempts::{Attempt, SavedJudge};
pub use self::digits::Digits;
pub use self::grading::{Grading, Outcome};
use super::preparation::Preparation;
use super::weights::counted_rows;
use super::{Cause, Judge, Side};

/// An answer from a program that knew nothing of the judge.
#[derive(Clone, Copy, Debug)]
pub struct SavedAnswer<'a> {
    /// Whether it gives axes or scores.
    pub side: Side,
    /// Each way in which its numbers might be read, as columns whose entries are in the data's order.
    /// A square table has two. The best of them is graded.
    pub readings: &'a [Mat<f64>],
    /// The variances, if it has any. There may be more of them than are graded.
    pub variances: Option<&'a [f64]>,
}

impl SavedAnswer<'_> {
    /// The tolerance in `f64`, unless another is asked for. Other programs stop by rules of their own.
    pub const TOLERANCE: f64 = 1e-6;

    /// Grades it as an answer for `samples` under the options `pca`. Unless those give a count, all its
    /// components are graded that the data has.
    pub fn grade<'s>(&self, samples: impl Into<Samples<'s>>, pca: &Pca) -> Result<Grading> {
        let samples = samples.into();
        if let Some(prepared) = pca.prepare(samples)? {
            return self
                .grade(Samples { rows: prepared.source(), ..samples }, &pca.without_steps());
        }
        let count = self.checked_count(samples, pca)?;
        let digits = Digits::of(entries(self.readings[0].as_ref()));
        let variance_digits = self.variances.map(|variances| digits.beside(variances));
        let precision = if digits.is_single() { Precision::F32 } else { samples.rows.precision() };
        let mut pca = pca.components(count);
        if precision == Precision::F64 {
            pca.tolerance.get_or_insert(Self::TOLERANCE);
        }
        let judge = Judge::in_precision(samples, &pca, None, precision)?;
        let mut notes = judge.undetermined();
        let mut saved = SavedJudge::new(judge, Preparation { samples, pca }, self.side, digits)?;
        if let Some((variances, digits)) = self.variances.zip(variance_digits) {
            notes.extend(saved.take_variances(variances, digits, samples));
        }

        let readings = self.readings.iter().map(|reading| reading.subcols(0, count));
        let attempts: Result<Vec<Attempt>> =
            readings.map(|reading| saved.attempt(reading)).collect();
        let (reading, Attempt { vectors, slack, assessment }) = (attempts?.into_iter().enumerate())
            .min_by(|(_, a), (_, b)| a.distance().total_cmp(&b.distance()))
            .expect("there is a reading");
        let tolerance = saved.judge.tolerance;
        let allowed_degrees = slack.iter().map(|slack| slack.sine.asin().to_degrees()).collect();
        let graded = self.readings[reading].subcols(0, count);
        saved.judge.slack = slack;
        let mut assessment = saved.judge.with_misreading(assessment, self.side, &vectors);
        let mut met_tolerance = None;
        if !assessment.is_right() && assessment.causes.is_empty() {
            met_tolerance = saved.met_tolerance(graded)?;
        }
        if !assessment.is_right() && pca.preprocessing.center && saved.is_shifted(&vectors)? {
            assessment.causes = vec![Cause::ShiftedScores];
        }
        if self.variances.is_none() {
            assessment.grades.iter_mut().for_each(|grade| grade.value_error = None);
        }
        let side = self.side;
        Ok(Grading {
            assessment,
            side,
            tolerance,
            met_tolerance,
            digits,
            variance_digits,
            allowed_degrees,
            reading,
            notes,
        })
    }

    /// The number of components to grade. It refuses an answer that cannot be one for `samples`.
    fn checked_count(&self, samples: Samples<'_>, pca: &Pca) -> Result<usize> {
        samples.check_weights()?;
        let (rows, columns) = samples.rows.shape();
        let length = if self.side == Side::Axes { columns } else { rows };
        let given = self.readings.first().map_or(0, Mat::ncols);
        let is_sound =
            |reading: &Mat<f64>| reading.shape() == (length, given) && reading.is_all_finite();
        let variances = self.variances.unwrap_or_default();
        if given == 0
            || !self.readings.iter().all(is_sound)
            || !variances.iter().all(|v| v.is_finite())
        {
            let allowed = format!("finite numbers, in columns of {length}");
            return Err(Error::invalid("the answer", "of another shape or not finite", allowed));
        }
        let count = match pca.components {
            Components::Count(count) => count,
            _ => given.min(counted_rows(samples)).min(columns).max(1),
        };
        let most = self.variances.map_or(given, |variances| variances.len().min(given));
        if count > most {
            let held = if most == given { "vectors" } else { "variances" };
            let allowed = format!("at most {most}, since the answer has no more {held}");
            return Err(Error::invalid("the number of components to grade", count, allowed));
        }
        Ok(count)
    }
}

fn entries(matrix: MatRef<'_, f64>) -> impl Iterator<Item = f64> + Clone {
    (0..matrix.ncols()).flat_map(move |j| (0..matrix.nrows()).map(move |i| matrix[(i, j)]))
}
