//! From rows to scores, and back.

use std::borrow::Cow;

use pcalab_linalg::dense::product;
use pcalab_linalg::{ColumnTransform, Shifted};
use rayon::prelude::*;

use super::Model;
use super::basis::Projection;
use super::gaps::{blank, empty_rows};
use crate::data::OperatorPass;
use crate::rows::{check_finite, check_gaps, check_width, first_not_finite};
use crate::{
    AsMatrix, Error, FloatOf, Mat, MatMut, MatRef, Operator, Precision, Real, Result, Source,
    Stored, Tolerance,
};

/// Up to this many rows, packing the axes for the kernels would take longer than the product.
const FEW_ROWS: usize = 4;
/// The columns of a wide result that are written together, so that their weights stay in cache.
const STRIP: usize = 2048;

impl Model {
    /// The m × k scores of m × d `rows`, or under ZCA m × d. A model that was fitted with gaps
    /// [fills](Self::impute) theirs first, and one with a [`subspace`](Self::subspace) repairs each row.
    /// A row with nothing but gaps has NaN for its scores.
    pub fn transform<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<FloatOf<M>>> {
        self.transform_source(rows.as_source())
    }

    /// [`transform`](Self::transform) for rows whose precision is known only at run time.
    pub fn transform_source<T: Real>(&self, rows: Source<'_>) -> Result<Mat<T>> {
        written_by(rows, self.n_outputs(), |scores| self.transform_into(rows, scores))
    }

    /// [`transform`](Self::transform) into m × k `scores` that the caller holds, in any memory order.
    pub fn transform_into<T: Real>(
        &self,
        rows: Source<'_>,
        mut scores: MatMut<'_, T>,
    ) -> Result<()> {
        check_shape(&scores, rows, self.n_outputs())?;
        self.for_each_prepared(rows, |plain, block, range| {
            plain.fill_and_score(block, scores.as_mut().get_mut(range, ..))
        })
    }

    /// The scores that its own training `rows`, in their order, had in the fit. They are those of
    /// [`transform`](Self::transform), except that a missing genotype counts as its variant's mean.
    pub fn transform_training_rows<T: Real>(&self, rows: Source<'_>) -> Result<Mat<T>> {
        if !self.projects_genotypes(rows) {
            return self.transform_source(rows);
        }
        let plain = match self.fitted_scores().filter(|scores| scores.nrows() == rows.shape().0) {
            Some(scores) => scores,
            None => self.filled_scores(rows)?,
        };
        written_by(rows, self.n_outputs(), |scores| self.store_plain(plain, rows, scores))
    }

    /// Whitens and rotates the `plain` scores of `rows` into `scores`, but for the rows that are empty.
    fn store_plain<T: Real>(
        &self,
        plain: Mat<f64>,
        rows: Source<'_>,
        mut scores: MatMut<'_, T>,
    ) -> Result<()> {
        let whitened =
            written_by(rows, self.n_components(), |out| self.store_whitened(plain, rows, out))?;
        match self.rotation() {
            Some(rotation) => multiply(
                Source::F64(whitened.as_ref()),
                |i, j| rotation[(i, j)],
                &[],
                scores.as_mut(),
            )?,
            None => store(rows, scores.as_mut(), |i, j| whitened[(i, j)])?,
        }
        blank(scores, &empty_rows(rows));
        Ok(())
    }

    fn fill_and_score<T: Real>(&self, rows: Source<'_>, mut scores: MatMut<'_, T>) -> Result<()> {
        if self.projects_genotypes(rows) {
            return self.store_plain(self.least_squares_scores(rows)?, rows, scores);
        }
        let Some(filled) = self.encoder.fill(rows)? else {
            return self.score(rows, scores);
        };
        self.score(filled.source(), scores.as_mut())?;
        blank(scores, &empty_rows(rows));
        Ok(())
    }

    /// The scores of the m × d rows that an `operator` stands for, from one product with k vectors.
    ///
    /// A model that repairs its rows, or has steps or a kernel, needs their entries and refuses.
    pub fn transform_operator(&self, operator: &dyn Operator) -> Result<Mat<f64>> {
        if matches!(self.basis.projection, Projection::Repairing(_) | Projection::Kernel(_))
            || !self.steps().is_empty()
        {
            return Err(self.lacks("a model that only multiplies its rows by axes"));
        }
        let columns = operator.shape().1;
        if columns != self.n_features() {
            let allowed = format!("{} for this model", self.n_features());
            return Err(Error::invalid("the number of columns", columns, allowed));
        }
        let transform = self.encoder.column_transform(Precision::F64);
        let pass = OperatorPass { operator, transform: &transform };
        let scores = pass.times(self.whitened_axes().as_ref())?;
        Ok(match self.rotation() {
            Some(rotation) => product(scores.as_ref(), rotation),
            None => scores,
        })
    }

    /// The scores of rows whose gaps have been filled.
    fn score<T: Real>(&self, rows: Source<'_>, scores: MatMut<'_, T>) -> Result<()> {
        let Some(rotation) = self.rotation() else {
            return self.score_unrotated(rows, scores);
        };
        let unrotated =
            written_by(rows, self.n_components(), |out| self.score_unrotated(rows, out))?;
        multiply(Source::F64(unrotated.as_ref()), |i, j| rotation[(i, j)], &[], scores)
    }

    fn score_unrotated<T: Real>(&self, rows: Source<'_>, scores: MatMut<'_, T>) -> Result<()> {
        match &self.basis.projection {
            Projection::Repairing(subspace) => {
                check_gaps(rows)?;
                self.project(Source::F64(subspace.repair(rows)?.low_rank().as_ref()), scores)
            }
            Projection::Kernel(map) => {
                check_finite(rows)?;
                self.store_whitened(map.scores(rows), rows, scores)
            }
            _ => self.project(rows, scores),
        }
    }

    /// Centres and scales `rows`, multiplies them by the axes, and whitens the products.
    fn project<T: Real>(&self, rows: Source<'_>, scores: MatMut<'_, T>) -> Result<()> {
        let axes = self.basis.axes.as_ref();
        let (count, columns) = rows.shape();
        if count <= FEW_ROWS && rows.density().is_none() {
            let mean = self.mean();
            let encoded = Mat::from_fn(columns, count, |j, i| {
                (rows.get(i, j) - mean[j]) * self.encoder.multiplier(j)
            });
            return self.store_whitened(product(encoded.transpose(), axes), rows, scores);
        }
        let weights = self.whitened_axes();
        let precision = self.precision_for_scores(rows.precision());
        let mut transform = self.encoder.column_transform(precision);
        let deviations = self.column_deviations();
        if rows.density().is_some() {
            transform = transform.with_small_shifts_deferred(&deviations);
        }
        let view = Shifted::new(rows, &transform, precision).with_deviations(&deviations);
        multiply_view(view, rows, weights.as_ref(), &[], scores)
    }

    /// The standard deviation of each column. A model that did not measure them gives each an equal
    /// share of the variance that it kept.
    fn column_deviations(&self) -> Cow<'_, [f64]> {
        let columns = self.n_features();
        let kept: f64 = self.explained_variance().iter().sum();
        match self.encoder.deviations() {
            [] => vec![(kept / columns as f64).sqrt(); columns].into(),
            measured => measured.into(),
        }
    }

    /// A score errs by a few ε times the length of its centred row. `f32` serves where, for a typical
    /// row, that is within its default tolerance of even the last component's standard deviation.
    fn precision_for_scores(&self, of_rows: Precision) -> Precision {
        let last = self.explained_variance()[self.n_components() - 1];
        let error = 4.0 * Precision::F32.epsilon() * self.total_variance().sqrt();
        let allowed = Tolerance::new(None, Precision::F32).relative * last.sqrt();
        let f32_serves = error <= allowed && (1e-30..1e30).contains(&last);
        if of_rows == Precision::F32 && f32_serves { self.run.precision } else { Precision::F64 }
    }

    /// The d × k axes, each multiplied by what whitens its score.
    fn whitened_axes(&self) -> Mat<f64> {
        let axes = &self.basis.axes;
        let whitening = self.whitening_factors();
        Mat::from_fn(axes.nrows(), axes.ncols(), |i, j| axes[(i, j)] * whitening[j])
    }

    /// What each component's plain score is multiplied by.
    fn whitening_factors(&self) -> Vec<f64> {
        let factor = |unit: f64| if unit > 0.0 { unit.recip() } else { 0.0 };
        (0..self.n_components()).map(|j| factor(self.score_unit(j))).collect()
    }

    /// Whitens the `plain` scores of `rows` into `scores`.
    fn store_whitened<T: Real>(
        &self,
        plain: Mat<f64>,
        rows: Source<'_>,
        scores: MatMut<'_, T>,
    ) -> Result<()> {
        let whitening = self.whitening_factors();
        store(rows, scores, |i, j| plain[(i, j)] * whitening[j])
    }

    /// The n × k scores of the training rows, if the model holds them, as one of exact kernel PCA does.
    pub fn training_scores(&self) -> Option<Mat<f64>> {
        let vectors = self.kernel_eigenvectors()?;
        let roots = self.singular_values();
        let whitening = self.whitening_factors();
        Some(Mat::from_fn(vectors.nrows(), roots.len(), |i, j| {
            vectors[(i, j)] * roots[j] * whitening[j]
        }))
    }

    /// The m × d rows that m × k `scores` stand for, in the data's own units. Under a kernel other
    /// than the linear one they are approximate pre-images. The missing scores of an empty row give an
    /// empty row again.
    ///
    /// A logarithm is undone. Scores say nothing of a row's own total or of the columns that were not
    /// chosen, so the rows stay scaled to any [row total](crate::Pca::row_total), and have only the d columns.
    pub fn inverse_transform<M: AsMatrix + ?Sized>(&self, scores: &M) -> Result<Mat<FloatOf<M>>> {
        self.inverse_transform_source(scores.as_source())
    }

    /// [`inverse_transform`](Self::inverse_transform) for scores whose precision is known only at run time.
    pub fn inverse_transform_source<T: Real>(&self, scores: Source<'_>) -> Result<Mat<T>> {
        written_by(scores, self.n_features(), |rows| self.inverse_transform_into(scores, rows))
    }

    /// [`inverse_transform`](Self::inverse_transform) into m × d `rows` that the caller holds, in any memory order.
    pub fn inverse_transform_into<T: Real>(
        &self,
        scores: Source<'_>,
        mut rows: MatMut<'_, T>,
    ) -> Result<()> {
        self.rebuild(scores, None, rows.as_mut())?;
        self.undo_log(rows)
    }

    /// m × d `rows` rebuilt from their scores. Under the RBF kernel each search for a pre-image starts from
    /// its own row, so few components do far better than in [`inverse_transform`](Self::inverse_transform).
    pub fn denoise<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<FloatOf<M>>> {
        self.denoise_source(rows.as_source())
    }

    /// [`denoise`](Self::denoise) for rows that are sparse, or whose precision is known only at run time.
    pub fn denoise_source<T: Real>(&self, rows: Source<'_>) -> Result<Mat<T>> {
        if let Some(prepared) = self.prepare(rows)? {
            let mut rebuilt = self.without_steps().denoise_source(prepared.source())?;
            return self.undo_log(rebuilt.as_mut()).map(|()| rebuilt);
        }
        let filled = self.encoder.fill(rows)?;
        let whole = filled.as_ref().map_or(rows, Stored::source);
        let scored = if self.projects_genotypes(rows) { rows } else { whole };
        let mut scores: Mat<f64> = self.transform_source(scored)?;
        blank(scores.as_mut(), &empty_rows(rows));
        written_by(rows, self.n_features(), |out| {
            self.rebuild(Source::F64(scores.as_ref()), Some(whole), out)
        })
    }

    /// Writes the rows that `scores` stand for into `out`. `originals` gave those scores, if they are known.
    fn rebuild<T: Real>(
        &self,
        scores: Source<'_>,
        originals: Option<Source<'_>>,
        mut out: MatMut<'_, T>,
    ) -> Result<()> {
        check_width(scores, self.n_outputs(), "for this model")?;
        check_shape(&out, scores, self.n_features())?;
        let empty = if self.fills_gaps() { empty_rows(scores) } else { Vec::new() };
        if empty.is_empty() {
            return self.rebuild_finite(scores, originals, out);
        }
        let finite = Stored::from_fn(scores.precision(), scores.shape(), |i, j| {
            if empty.binary_search(&i).is_ok() { 0.0 } else { scores.get(i, j) }
        });
        self.rebuild_finite(finite.source(), originals, out.as_mut())?;
        blank(out, &empty);
        Ok(())
    }

    fn rebuild_finite<T: Real>(
        &self,
        scores: Source<'_>,
        originals: Option<Source<'_>>,
        out: MatMut<'_, T>,
    ) -> Result<()> {
        let count = self.n_components();
        let rotated_back = match self.rotation() {
            Some(rotation) => Some(written_by(scores, count, |out| {
                multiply(scores, |i, j| rotation[(j, i)], &[], out)
            })?),
            None => None,
        };
        let scores = rotated_back.as_ref().map_or(scores, |scores| Source::F64(scores.as_ref()));
        if let Some(map) = self.kernel_map() {
            check_finite(scores)?;
            let plain =
                Mat::from_fn(count, scores.shape().0, |j, i| scores.get(i, j) * self.score_unit(j));
            let rows = map.preimages(plain.as_ref(), self.mean(), originals)?;
            return store(scores, out, |i, j| rows[(i, j)]);
        }
        let axes = self.axes()?;
        let units: Vec<f64> = (0..count).map(|j| self.score_unit(j)).collect();
        let weight = |j: usize, i: usize| units[j] * axes[(i, j)] * self.encoder.unit(i);
        multiply(scores, weight, self.mean(), out)
    }

    /// The same kernel model, which finds pre-images as scikit-learn does: by ridge regression of its
    /// training `rows` on their scores, under its own kernel and with the penalty `alpha` (Bakır, Weston
    /// and Schölkopf, 2004). An exact model uses all s = n rows, in 8·s² bytes. One with m landmarks
    /// uses a sample of s = max(m, 1000).
    pub fn fit_preimages(self, rows: Source<'_>, alpha: f64) -> Result<Self> {
        self.learn_from_prepared(rows, |plain, rows| plain.with_regression(rows, alpha))
    }

    fn with_regression(mut self, rows: Source<'_>, alpha: f64) -> Result<Self> {
        if !(0.0..f64::INFINITY).contains(&alpha) {
            return Err(Error::invalid("alpha", alpha, "finite and at least 0"));
        }
        let (count, columns) = rows.shape();
        if columns != self.n_features() || count == 0 {
            let allowed = format!("the training rows, with {} columns", self.n_features());
            return Err(Error::invalid("the data", format!("{count} × {columns}"), allowed));
        }
        check_finite(rows)?;
        // The regression has no constant term, so it shrinks towards the origin of the rows as the
        // kernel takes them.
        let origin = if self.scale().is_some() { self.mean().to_vec() } else { vec![0.0; columns] };
        match &mut self.basis.projection {
            Projection::Kernel(map) if map.has_formula() => {
                map.fit_regression(rows, origin, alpha)?
            }
            _ => {
                return Err(
                    self.lacks("a kernel with a formula, which Isomap and a precomputed one lack")
                );
            }
        }
        Ok(self)
    }
}

/// Refuses an `out`put that does not have `width` numbers for each of `rows`.
fn check_shape<T>(out: &MatMut<'_, T>, rows: Source<'_>, width: usize) -> Result<()> {
    let height = rows.shape().0;
    if out.shape() != (height, width) {
        let shape = format!("{} × {}", out.nrows(), out.ncols());
        return Err(Error::invalid(
            "the shape of the output",
            shape,
            format!("{height} × {width}"),
        ));
    }
    Ok(())
}

/// A new matrix with `width` numbers for each of `rows`, once `write` has set them.
fn written_by<T: Real>(
    rows: Source<'_>,
    width: usize,
    write: impl FnOnce(MatMut<'_, T>) -> Result<()>,
) -> Result<Mat<T>> {
    let mut result = Mat::full(rows.shape().0, width, T::from_f64(0.0));
    write(result.as_mut())?;
    Ok(result)
}

/// Writes `rows` times the matrix of each `weight`, plus any `intercept`, into `out`.
fn multiply<T: Real>(
    rows: Source<'_>,
    weight: impl Fn(usize, usize) -> f64 + Sync,
    intercept: &[f64],
    out: MatMut<'_, T>,
) -> Result<()> {
    let unchanged = ColumnTransform::identity(rows.shape().1);
    let view = Shifted::new(rows, &unchanged, Precision::F64);
    let write_strip = |(index, out): (usize, MatMut<'_, T>)| {
        let first = index * STRIP;
        let weights = Mat::from_fn(rows.shape().1, out.ncols(), |i, j| weight(i, first + j));
        let intercept = intercept.get(first..first + out.ncols()).unwrap_or_default();
        multiply_view(view, rows, weights.as_ref(), intercept, out)
    };
    if out.ncols() <= STRIP {
        return write_strip((0, out));
    }
    let strips: Vec<Result<()>> =
        out.par_col_chunks_mut(STRIP).enumerate().map(write_strip).collect();
    strips.into_iter().collect()
}

/// [`multiply`] for a centred and scaled `view` of `rows`.
fn multiply_view<T: Real>(
    view: Shifted<'_>,
    rows: Source<'_>,
    weights: MatRef<'_, f64>,
    intercept: &[f64],
    mut out: MatMut<'_, T>,
) -> Result<()> {
    // A NaN or an infinity in a row reaches all of its results, even through a zero weight.
    let is_finite = view.times_into(weights, intercept, T::target(out.as_mut()));
    if is_finite { Ok(()) } else { check_result(out.as_ref(), rows) }
}

/// Writes each `entry` of the result for `rows`.
fn store<T: Real>(
    rows: Source<'_>,
    mut out: MatMut<'_, T>,
    entry: impl Fn(usize, usize) -> f64,
) -> Result<()> {
    for (j, column) in out.as_mut().col_iter_mut().enumerate() {
        for (i, cell) in column.iter_mut().enumerate() {
            *cell = T::from_f64(entry(i, j));
        }
    }
    check_result(out.as_ref(), rows)
}

/// Names the cause, if the `result` for `rows` is not finite.
fn check_result<T: Real>(result: MatRef<'_, T>, rows: Source<'_>) -> Result<()> {
    for (row, entries) in result.row_iter().enumerate() {
        if entries.iter().any(|&entry| !entry.into().is_finite()) {
            let overflow = Error::Overflow { row, precision: T::PRECISION };
            return Err(first_not_finite(rows, row).unwrap_or(overflow));
        }
    }
    Ok(())
}
