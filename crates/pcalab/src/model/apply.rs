//! What a model does with rows.

use pcalab_linalg::dense::product;
use pcalab_linalg::{ColumnTransform, Shifted};

use super::Model;
use super::gaps::{blank, empty_rows};
use crate::data::{check_finite, check_gaps, first_not_finite};
use crate::robust::{Distance, Parts};
use crate::{
    AsMatrix, Error, Mat, MatMut, MatRef, Precision, Real, Result, Source, Stored, Tolerance,
};

/// Up to this many rows, packing the axes for the kernels would take longer than the product.
const FEW_ROWS: usize = 4;

impl Model {
    /// The m × k scores of m × d `rows`, or under ZCA m × d. A model that was fitted with gaps
    /// [fills](Self::impute) theirs first, and one with a [`subspace`](Self::subspace) repairs each row.
    /// A row with nothing but gaps has NaN for its scores.
    pub fn transform<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<M::Element>> {
        self.transform_source(M::Element::source(rows.as_matrix()))
    }

    /// [`transform`](Self::transform) for rows whose precision is known only at run time.
    pub fn transform_source<T: Real>(&self, rows: Source<'_>) -> Result<Mat<T>> {
        filled(rows, self.n_outputs(), |scores| self.transform_into(rows, scores))
    }

    /// The same, into m × k `scores` that the caller holds, in any memory order.
    pub fn transform_into<T: Real>(
        &self,
        rows: Source<'_>,
        mut scores: MatMut<'_, T>,
    ) -> Result<()> {
        check_shape(&scores, rows, self.n_outputs())?;
        let Some(whole) = self.without_gaps(rows)? else { return self.score(rows, scores) };
        self.score(whole.source(), scores.as_mut())?;
        blank(scores, &empty_rows(rows));
        Ok(())
    }

    /// The scores of rows whose gaps have been filled.
    fn score<T: Real>(&self, rows: Source<'_>, scores: MatMut<'_, T>) -> Result<()> {
        let Some(turn) = self.turn() else { return self.project(rows, scores) };
        let whitened = filled(rows, self.n_components(), |out| self.project(rows, out))?;
        combine(Source::F64(whitened.as_ref()), turn, &[], scores)
    }

    /// The scores before any rotation.
    fn project<T: Real>(&self, rows: Source<'_>, scores: MatMut<'_, T>) -> Result<()> {
        let shrink: Vec<f64> =
            (0..self.n_components()).map(|j| reciprocal(self.score_unit(j))).collect();
        let store_whitened =
            |plain: Mat<f64>, scores| store(rows, scores, |i, j| plain[(i, j)] * shrink[j]);
        if let Some(map) = self.kernel_map() {
            check_finite(rows)?;
            return store_whitened(map.scores(rows), scores);
        }
        let repaired = self
            .subspace()
            .map(|subspace| check_gaps(rows).and_then(|()| Ok(subspace.repair(rows)?.low_rank())))
            .transpose()?;
        let (sound, axes) =
            (repaired.as_ref().map_or(rows, |rows| Source::F64(rows.as_ref())), self.axes()?);
        if let ((count @ ..=FEW_ROWS, columns), None) = (sound.shape(), sound.density()) {
            let centred = Mat::from_fn(columns, count, |j, i| {
                (sound.get(i, j) - self.mean[j]) * self.column_weight(j)
            });
            return store_whitened(product(centred.transpose(), axes), scores);
        }
        let weights = Mat::from_fn(axes.nrows(), axes.ncols(), |i, j| axes[(i, j)] * shrink[j]);
        let mut frame = ColumnTransform::new(self.mean.clone(), self.column_weights());
        let precision = if sound.precision() == Precision::F32 {
            self.precision_for_scores()
        } else {
            Precision::F64
        };
        for j in 0..frame.shift.len() {
            frame.shift[j] = precision.round(self.mean[j]);
            frame.offset[j] = (frame.shift[j] - self.mean[j]) * frame.scale[j];
        }
        apply(Shifted::new(sound, &frame, precision), sound, weights.as_ref(), &[], scores)
    }

    /// A score errs by a few ε times the length of its centred row. `f32` serves where, for a typical
    /// row, that is within its default tolerance of even the last component's standard deviation.
    fn precision_for_scores(&self) -> Precision {
        let (narrow, last) = (Precision::F32, self.explained_variance[self.n_components() - 1]);
        let error = 4.0 * narrow.epsilon() * self.total_variance.sqrt();
        let is_safe = error <= Tolerance::new(None, narrow).relative * last.sqrt()
            && (1e-30..1e30).contains(&last);
        if is_safe { self.run.precision } else { Precision::F64 }
    }

    /// The n × k scores of the training rows, if the model holds them, as one of exact kernel PCA does.
    pub fn training_scores(&self) -> Option<Mat<f64>> {
        let (vectors, roots) = (self.kernel_eigenvectors()?, self.singular_values());
        Some(Mat::from_fn(vectors.nrows(), roots.len(), |i, j| {
            vectors[(i, j)] * roots[j] * reciprocal(self.score_unit(j))
        }))
    }

    /// The m × d rows that m × k `scores` stand for, in the data's own units. Under a kernel other
    /// than the linear one they are approximate pre-images. The missing scores of an empty row give an
    /// empty row again.
    pub fn inverse_transform<M: AsMatrix + ?Sized>(&self, scores: &M) -> Result<Mat<M::Element>> {
        self.inverse_transform_source(M::Element::source(scores.as_matrix()))
    }

    /// [`inverse_transform`](Self::inverse_transform) for scores whose precision is known only at run time.
    pub fn inverse_transform_source<T: Real>(&self, scores: Source<'_>) -> Result<Mat<T>> {
        filled(scores, self.n_features(), |rows| self.inverse_transform_into(scores, rows))
    }

    /// The same, into m × d `rows` that the caller holds, in any memory order.
    pub fn inverse_transform_into<T: Real>(
        &self,
        scores: Source<'_>,
        mut rows: MatMut<'_, T>,
    ) -> Result<()> {
        let empty = if self.fills_gaps() { empty_rows(scores) } else { Vec::new() };
        if empty.is_empty() {
            return self.rebuild(scores, None, rows);
        }
        let known = Stored::from_fn(scores.precision(), scores.shape(), |i, j| {
            if empty.binary_search(&i).is_ok() { 0.0 } else { scores.get(i, j) }
        });
        self.rebuild(known.source(), None, rows.as_mut())?;
        blank(rows, &empty);
        Ok(())
    }

    /// m × d `rows` rebuilt from their scores. Under the RBF kernel each search for a pre-image starts from
    /// its own row, so few components do far better than in [`inverse_transform`](Self::inverse_transform).
    pub fn denoise<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<M::Element>> {
        let rows = M::Element::source(rows.as_matrix());
        let copy = self.without_gaps(rows)?;
        let rows = copy.as_ref().map_or(rows, Stored::source);
        let scores = self.transform_source(rows)?;
        filled(rows, self.n_features(), |out| {
            self.rebuild(Source::F64(scores.as_ref()), Some(rows), out)
        })
    }

    fn rebuild<T: Real>(
        &self,
        scores: Source<'_>,
        rows: Option<Source<'_>>,
        out: MatMut<'_, T>,
    ) -> Result<()> {
        let (count, width) = (self.n_components(), self.n_features());
        check_width(scores, self.n_outputs())?;
        check_shape(&out, scores, width)?;
        let turned_back = |turn: MatRef<'_, f64>| {
            filled(scores, count, |out| combine(scores, turn.transpose(), &[], out))
        };
        let unturned = self.turn().map(turned_back).transpose()?;
        let scores = unturned.as_ref().map_or(scores, |scores| Source::F64(scores.as_ref()));
        if let Some(map) = self.kernel_map() {
            check_finite(scores)?;
            let plain =
                Mat::from_fn(count, scores.shape().0, |j, i| scores.get(i, j) * self.score_unit(j));
            let rows = map.preimages(plain.as_ref(), &self.mean, rows)?;
            return store(scores, out, |i, j| rows[(i, j)]);
        }
        let axes = self.axes()?;
        let weights = Mat::from_fn(count, width, |j, i| {
            self.score_unit(j) * axes[(i, j)] * self.column_unit(i)
        });
        combine(scores, weights.as_ref(), &self.mean, out)
    }

    /// The low-rank and sparse parts of m × d `rows`, for a robust model. With a [`fence`](Self::fence),
    /// the first is the rows' projections, and the second what those leave of the outliers.
    pub fn split<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Parts> {
        self.split_source(M::Element::source(rows.as_matrix()))
    }

    /// [`split`](Self::split) for rows whose precision is known only at run time.
    pub fn split_source(&self, rows: Source<'_>) -> Result<Parts> {
        let copy = self.without_gaps(rows)?;
        let rows = copy.as_ref().map_or(rows, Stored::source);
        if let Some(fence) = self.fence() {
            let distances = self.distances_source(rows)?;
            let near: Mat<f64> = self.inverse_transform(&self.transform_source(rows)?)?;
            let sparse = Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
                if fence.flags(&distances[i]) { rows.get(i, j) - near[(i, j)] } else { 0.0 }
            });
            return Ok(Parts { low_rank: Stored::rounded(near, rows.precision()), sparse });
        }
        let subspace = self.subspace().ok_or_else(|| self.lacks("a robust model"))?;
        check_gaps(rows)?;
        Ok(subspace.repair(rows)?.parts())
    }

    /// How far each of m × d `rows` lies from a model with axes. Its [`limits`](Self::limits) say
    /// which are outliers.
    pub fn distances<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Vec<Distance>> {
        self.distances_source(M::Element::source(rows.as_matrix()))
    }

    /// [`distances`](Self::distances) for rows whose precision is known only at run time.
    pub fn distances_source(&self, rows: Source<'_>) -> Result<Vec<Distance>> {
        self.distances_given(rows, self.limits.as_ref().and_then(|limits| limits.residual_variance))
    }

    /// The same, with the residuals of rows that have gaps measured against this `variance`.
    pub(super) fn distances_given(
        &self,
        rows: Source<'_>,
        variance: Option<f64>,
    ) -> Result<Vec<Distance>> {
        if self.has_gaps_to_fill(rows)? {
            return self.distances_with_gaps(rows, variance);
        }
        check_finite(rows)?;
        Ok(self.distances_from(self.axes()?, rows, &[]))
    }

    /// What each centred column is multiplied by.
    pub(crate) fn column_weights(&self) -> Vec<f64> {
        (0..self.n_features()).map(|j| self.column_weight(j)).collect()
    }

    fn column_weight(&self, column: usize) -> f64 {
        self.scale().map_or(1.0, |scale| reciprocal(scale[column]))
    }

    pub(super) fn column_unit(&self, column: usize) -> f64 {
        self.scale().map_or(1.0, |scale| scale[column])
    }
}

fn reciprocal(size: f64) -> f64 {
    if size > 0.0 { size.recip() } else { 0.0 }
}

pub(super) fn check_width(rows: Source<'_>, wanted: usize) -> Result<()> {
    match rows.shape().1 {
        width if width == wanted => Ok(()),
        width => {
            Err(Error::invalid("the number of columns", width, format!("{wanted} for this model")))
        }
    }
}

fn check_shape<T>(out: &MatMut<'_, T>, rows: Source<'_>, width: usize) -> Result<()> {
    let [found, wanted] = [out.shape(), (rows.shape().0, width)];
    let show = |(rows, columns): (usize, usize)| format!("{rows} × {columns}");
    (found == wanted)
        .then_some(())
        .ok_or_else(|| Error::invalid("the shape of the output", show(found), show(wanted)))
}

/// What `fill` writes: `width` numbers for each of `rows`.
fn filled<T: Real>(
    rows: Source<'_>,
    width: usize,
    fill: impl FnOnce(MatMut<'_, T>) -> Result<()>,
) -> Result<Mat<T>> {
    let mut result = Mat::full(rows.shape().0, width, T::from_f64(0.0));
    fill(result.as_mut()).map(|()| result)
}

/// `rows` as they are, times `weights`, plus `intercept`.
fn combine<T: Real>(
    rows: Source<'_>,
    weights: MatRef<'_, f64>,
    intercept: &[f64],
    out: MatMut<'_, T>,
) -> Result<()> {
    let frame = ColumnTransform::identity(weights.nrows());
    apply(Shifted::new(rows, &frame, Precision::F64), rows, weights, intercept, out)
}

/// `matrix`, which is a view of `rows`, times `weights`, plus `intercept`.
fn apply<T: Real>(
    matrix: Shifted<'_>,
    rows: Source<'_>,
    weights: MatRef<'_, f64>,
    intercept: &[f64],
    mut out: MatMut<'_, T>,
) -> Result<()> {
    // A NaN or an infinity in a row reaches all of its results, even through a zero weight.
    match matrix.times_into(weights, intercept, T::target(out.as_mut())) {
        true => Ok(()),
        false => check_result(out.as_ref(), rows),
    }
}

/// Writes each `entry` of the result for `rows`.
fn store<T: Real>(
    rows: Source<'_>,
    mut out: MatMut<'_, T>,
    entry: impl Fn(usize, usize) -> f64,
) -> Result<()> {
    for (j, column) in out.as_mut().col_iter_mut().enumerate() {
        column.iter_mut().enumerate().for_each(|(i, cell)| *cell = T::from_f64(entry(i, j)));
    }
    check_result(out.as_ref(), rows)
}

/// The cause, if the `result` for `rows` is not finite.
fn check_result<T: Real>(result: MatRef<'_, T>, rows: Source<'_>) -> Result<()> {
    match result.row_iter().position(|row| row.iter().any(|&entry| !entry.into().is_finite())) {
        Some(row) => {
            Err(first_not_finite(rows, row)
                .unwrap_or(Error::Overflow { row, precision: T::PRECISION }))
        }
        None => Ok(()),
    }
}
