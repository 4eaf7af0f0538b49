//! What a backend returns.

use pcalab_linalg::dense::orthonormalize;
use pcalab_linalg::factor::Eigen;

use super::request::{Request, SPARE_PAIRS};
use crate::data::RowAxes;
use crate::model::{Projection, Variances};
use crate::robust::Parts;
use crate::signs::{negate, points_backwards};
use crate::{Data, Encoder, Mat, Note, NoteKind, Precision, Result, Scree, Tolerance};

/// The leading eigenpairs of a matrix, which is AᵀA unless they come with a [`completion`](Self::completion).
#[derive(Clone, Debug)]
pub struct Decomposition {
    /// The eigenvalues: one for each axis, then any further ones that are known.
    pub values: Vec<f64>,
    /// d × k, with orthonormal columns. A kernel has no axes, and gives 0 × k.
    pub axes: Mat<f64>,
    /// ‖AᵀAv − λv‖ for each axis. If `None`, they are measured with one more pass.
    pub residuals: Option<Vec<f64>>,
    /// The share of the largest value under which a value is rounding noise.
    pub floor: f64,
    /// The error that squaring may have left in any value, as a share of the largest.
    pub squaring_error: f64,
    /// Why the backend stopped short of the tolerance, if it did.
    pub shortfall: Option<Note>,
    /// Changes of method and other things that the user should know.
    pub notes: Vec<Note>,
    /// The backend that did the work, if it was another.
    pub delegate: Option<&'static str>,
    /// Why that one was chosen.
    pub choice: Option<String>,
    /// The rest of the model. If `None`, the pairs are those of AᵀA, and it is worked out from the data.
    pub completion: Option<Box<Completion>>,
}

/// All that a model needs beside its axes. A backend whose pairs are not those of AᵀA gets one from
/// [`Decomposition::repaired`] or [`Decomposition::embedded`], and its answer is then taken as it stands.
#[derive(Clone, Debug)]
pub struct Completion {
    pub(crate) encoder: Encoder,
    pub(crate) projection: Projection,
    pub(crate) variances: Variances,
    pub(crate) scree: Option<Scree>,
    /// The split of the training rows, if the backend made one on its way.
    pub(crate) parts: Option<Parts>,
}

impl Completion {
    pub(crate) fn new(encoder: Encoder, projection: Projection, variances: Variances) -> Self {
        Self { encoder, projection, variances, scree: None, parts: None }
    }
}

impl Decomposition {
    /// Pairs found in `precision` by a method that never forms AᵀA.
    pub fn stable(values: Vec<f64>, axes: Mat<f64>, precision: Precision) -> Self {
        Self {
            values,
            axes,
            residuals: None,
            floor: Tolerance::rounding(precision).powi(2),
            squaring_error: 0.0,
            shortfall: None,
            notes: Vec::new(),
            delegate: None,
            choice: None,
            completion: None,
        }
    }

    /// Pairs found in `precision` from AᵀA or from products with it.
    pub fn squared(values: Vec<f64>, axes: Mat<f64>, precision: Precision) -> Self {
        let rounding = Tolerance::rounding(precision);
        Self { floor: rounding, squaring_error: rounding, ..Self::stable(values, axes, precision) }
    }

    /// Takes over the eigenpairs of a small matrix that was formed from the data in `precision`.
    /// `constructor` is [`stable`](Self::stable) or [`squared`](Self::squared).
    pub(crate) fn from_eigen(
        eigen: Eigen,
        precision: Precision,
        constructor: fn(Vec<f64>, Mat<f64>, Precision) -> Self,
    ) -> Self {
        // Residuals against that matrix do not see the rounding in the matrix itself.
        let unseen = precision.epsilon() * eigen.values[0].max(0.0);
        let mut found = constructor(eigen.values, eigen.vectors, precision);
        found.residuals = Some(eigen.residuals.iter().map(|residual| residual + unseen).collect());
        if eigen.fell_back {
            let text = "divide and conquer failed its check, so QR iteration was used";
            found.notes.push(Note::new(NoteKind::ChangedMethod, text));
        }
        found
    }

    /// The answer to `request` on `data`, from these pairs of its [tall](Data::tall) form.
    pub(crate) fn with_axes_of(mut self, data: Data<'_>, request: &Request) -> Result<Self> {
        let found = self.axes.ncols();
        let count = request.needed(&self.values, data)?.map_or(found, |count| count.min(found));
        if !data.is_better_transposed() {
            self.keep(count);
            return Ok(self);
        }
        let mut of_rows = self.axes.subcols(0, found.min(count + SPARE_PAIRS)).to_owned();
        self.keep(count);
        // v = Aᵀu/σ magnifies any error in u along the larger components. Orthonormalising in
        // order removes just that, and completes the axes whose σ is zero.
        self.axes = data.transposed().times(self.axes.as_ref())?;
        orthonormalize(self.axes.as_mut(), 0);
        for (axis, scores) in self.axes.col_iter().zip(of_rows.col_iter_mut()) {
            if points_backwards(axis, data.entry_precision()) {
                negate(scores);
            }
        }
        data.record_row_axes(RowAxes {
            values: self.values[..of_rows.ncols()].into(),
            axes: of_rows,
        });
        Ok(self)
    }

    /// How many leading values are safely within the tolerance, whatever squaring did.
    pub(crate) fn trusted(&self, tolerance: Tolerance) -> usize {
        let largest = self.values[0];
        if self.floor <= Tolerance::rounding(Precision::F64).powi(2) {
            // No method here does better than a stable one in `f64`.
            return self.axes.ncols();
        }
        let is_safe = |&j: &usize| {
            let value = self.values[j];
            let allowed = (tolerance.relative * value).min(tolerance.invisible(&self.values, j));
            self.squaring_error * largest <= allowed && value >= self.floor * largest
        };
        (0..self.axes.ncols()).take_while(is_safe).count()
    }

    /// Keeps only the first `count` axes. Any further values stay.
    pub(crate) fn keep(&mut self, count: usize) {
        self.axes.truncate(self.axes.nrows(), count);
        if let Some(residuals) = &mut self.residuals {
            residuals.truncate(count);
        }
    }
}
