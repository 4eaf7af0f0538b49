//! Each reading of a saved answer, against the true axes or the true scores.

use pcalab::{Mat, MatRef, Result, Samples, Tolerance};
use pcalab_linalg::dense::{orthogonality_loss, product};

use super::Digits;
use crate::judge::preparation::Preparation;
use crate::judge::vectors::{Slack, Vectors, normalize, without};
use crate::judge::{Assessment, Judge, Side};

/// Unless it fills missing calls, plink corrects each pair of rows for them, which no data matrix does.
const OF_PLINK: &str = "XXᵀ/d, as plink gives them (under `meanimpute`, if any calls are missing)";

/// One reading of an answer, and what the judge made of it.
pub struct Attempt {
    pub vectors: Vectors,
    pub slack: Vec<Slack>,
    pub assessment: Assessment,
}

/// The judge of one saved answer. For scores, its reference holds the true unit scores in place of the axes.
pub struct SavedJudge<'a> {
    pub judge: Judge<'a>,
    side: Side,
    /// What each entry of a vector is multiplied by: for scores, the root of its row's weight.
    roots: Vec<f64>,
    digits: Digits,
    /// The answer's, or the true ones if it has none.
    variances: Vec<f64>,
    /// The most that rounding may have changed each of those.
    variance_errors: Vec<f64>,
}

impl Attempt {
    /// A right reading comes first, and then the one whose vectors are nearest to true ones.
    pub fn distance(&self) -> f64 {
        let grades = &self.assessment.grades;
        let mean_sine = grades.iter().map(|grade| grade.sine).sum::<f64>() / grades.len() as f64;
        f64::from(!self.assessment.is_right()) + mean_sine
    }
}

impl<'a> SavedJudge<'a> {
    pub fn new(
        mut judge: Judge<'a>,
        preparation: Preparation<'_>,
        side: Side,
        digits: Digits,
    ) -> Result<Self> {
        let mut roots = None;
        if side == Side::Scores {
            judge.reference.axes = preparation.unit_scores(judge.reference.axes.as_ref())?;
            judge.open_tie = judge.open_tie.and(Some(side));
            roots = preparation.roots();
        }
        Ok(Self {
            side,
            roots: roots.unwrap_or_else(|| vec![1.0; judge.reference.axes.nrows()]),
            digits,
            variances: judge.true_variances(),
            variance_errors: vec![0.0; judge.components()],
            judge,
        })
    }

    /// Takes the answer's `variances` for `samples`. It gives a note if they were on another scale.
    pub fn take_variances(
        &mut self,
        variances: &[f64],
        digits: Digits,
        samples: Samples<'_>,
    ) -> Option<String> {
        let (factor, note) = self.convention(variances[0], digits, samples).unzip();
        let factor = factor.unwrap_or(1.0);
        let graded = &variances[..self.judge.components()];
        self.variances = graded.iter().map(|given| factor * given).collect();
        self.variance_errors = graded.iter().map(|&given| factor * digits.error(given)).collect();
        // A method that forms the covariance leaves its rounding, of either sign, where there is no variance.
        let Judge { reference, tolerance, .. } = &self.judge;
        for (index, error) in self.variance_errors.iter_mut().enumerate() {
            if reference.is_null(index) {
                *error += tolerance.residual_bound(0.0, reference.variance(0));
            }
        }
        note
    }

    /// Scores are eigenvectors of XXᵀ, and may come with its eigenvalues or with those of XXᵀ/d. If the
    /// `first` variance says so, this gives the factor that makes variances of them, and a note.
    fn convention(
        &self,
        first: f64,
        digits: Digits,
        samples: Samples<'_>,
    ) -> Option<(f64, String)> {
        if self.side != Side::Scores || samples.weights.is_some() {
            return None;
        }
        let (rows, columns) = samples.rows.shape();
        let divisor = (rows - self.judge.ddof) as f64;
        let misfit = |factor: f64| (factor * first / self.judge.reference.variance(0) - 1.0).abs();
        let near = Tolerance::VISIBLE_SHARE + digits.error(first) / first.abs();
        let conventions = [(columns as f64, OF_PLINK), (1.0, "XXᵀ")];
        conventions.into_iter().find_map(|(own_divisor, matrix)| {
            let factor = own_divisor / divisor;
            let note = format!("The variances were taken as eigenvalues of {matrix}, and multiplied by {own_divisor}/{divisor}.");
            (misfit(factor) < near.min(misfit(1.0) / 2.0)).then_some((factor, note))
        })
    }

    pub fn attempt(&mut self, reading: MatRef<'_, f64>) -> Result<Attempt> {
        let (length, count) = reading.shape();
        let columns = Mat::from_fn(length, count, |i, j| self.roots[i] * reading[(i, j)]);
        let errors =
            Mat::from_fn(length, count, |i, j| self.roots[i] * self.digits.error(reading[(i, j)]));
        // Nothing but zeros and ones is an exact answer or a stub, and not the rounding of another.
        let is_exact = reading
            .col_iter()
            .flat_map(|column| column.iter())
            .all(|&x| x == 0.0 || x.abs() == 1.0);
        let slack = |j: usize| {
            let mut size = columns.col(j).norm_l2();
            if size == 0.0 {
                // A vector that was scaled by its σ may have been rounded to nothing.
                let [first, own] = [0, j].map(|index| self.judge.reference.variance(index));
                size = columns.col(0).norm_l2() * (own / first).sqrt();
            }
            let sine = if is_exact { 0.0 } else { (errors.col(j).norm_l2() / size).min(1.0) };
            Slack { sine, variance: self.variance_errors[j] }
        };
        self.judge.slack = (0..count).map(slack).collect();
        let (vectors, assessment) = self.assess(columns)?;
        Ok(Attempt { vectors, slack: self.judge.slack.clone(), assessment })
    }

    fn assess(&self, mut columns: Mat<f64>) -> Result<(Vectors, Assessment)> {
        normalize(&mut columns);
        let overlaps = product(columns.transpose(), columns.as_ref());
        let mut is_orthonormal = true;
        let mut blurred = Vec::new();
        for (i, j) in (0..columns.ncols()).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let overlap = overlaps[(i, j)].abs() - self.computing_overlap(i, j);
            is_orthonormal &= overlap <= self.judge.slack(i).sine + self.judge.slack(j).sine;
            // Within a tie, only this shows that one of two vectors is over a degree off.
            if overlap > 2.0 * Tolerance::VISIBLE_SINE && !self.judge.reference.is_null(j) {
                blurred.push(j);
            }
        }
        let vectors =
            Vectors { loss: orthogonality_loss(columns.as_ref()), columns, is_orthonormal };
        let mut assessment =
            self.judge.assess_with(&self.variances, &vectors, &vec![0.0; self.variances.len()])?;
        if assessment.is_right() && !assessment.grades.iter().any(|grade| grade.lacks_digits) {
            blurred.into_iter().for_each(|j| assessment.grades[j].lacks_digits = true);
        }
        Ok((vectors, assessment))
    }

    /// The bound on the cosine between vectors `i` and `j`, before they were rounded.
    fn computing_overlap(&self, i: usize, j: usize) -> f64 {
        let [first, of_i, of_j] =
            [0, i, j].map(|index| self.judge.reference.variance(index).sqrt());
        // That between two scores is vᵢᵀCvⱼ/(σᵢσⱼ), which magnifies the rounding in C.
        let magnified = if self.side == Side::Scores { first / of_i * first / of_j } else { 1.0 };
        if magnified.is_nan() {
            return f64::INFINITY;
        }
        self.judge.tolerance.residual_bound(1.0, magnified)
    }

    /// The least power of ten that would do as the tolerance for a `reading`, if any would.
    pub fn met_tolerance(&mut self, reading: MatRef<'_, f64>) -> Result<Option<f64>> {
        let asked = self.judge.tolerance.relative;
        let powers = (2..=15).rev().map(|exponent| 10f64.powi(exponent).recip());
        let mut met = None;
        for looser in powers.filter(|&power| power > asked) {
            self.judge.tolerance.relative = looser;
            if self.attempt(reading)?.assessment.is_right() {
                met = Some(looser);
                break;
            }
        }
        self.judge.tolerance.relative = asked;
        Ok(met)
    }

    /// Whether `vectors` are scores that point wrongly only until their means are taken out.
    pub fn is_shifted(&mut self, vectors: &Vectors) -> Result<bool> {
        if self.side != Side::Scores {
            return Ok(false);
        }
        let mut constant = Mat::from_fn(self.roots.len(), 1, |i, _| self.roots[i]);
        normalize(&mut constant);
        let means = product(constant.transpose(), vectors.columns.as_ref());
        let centred = without(constant.as_ref(), vectors.columns.clone());
        let has_mean = |j: usize| {
            means[(0, j)].abs() > self.judge.tolerance.relative + self.judge.slack(j).sine
        };
        if !(0..centred.ncols()).any(|j| has_mean(j) && !self.judge.reference.is_null(j)) {
            return Ok(false);
        }
        // The rounding is now a larger share of what is left.
        for (slack, column) in self.judge.slack.iter_mut().zip(centred.col_iter()) {
            slack.sine = (slack.sine / column.norm_l2()).min(Tolerance::VISIBLE_SINE);
        }
        Ok(self.assess(centred)?.1.is_right())
    }
}
