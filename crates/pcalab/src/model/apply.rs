//! What a model does with rows.

use pcalab_linalg::{Frame, Shifted};

use super::Model;
use crate::data::{check_finite, check_gaps, first_not_finite};
use crate::robust::{Distance, Parts};
use crate::{AsMatrix, Error, Mat, MatRef, Precision, Real, Result, Source, Stored};

impl Model {
    /// The m × k scores of m × d `rows`. Whitened scores are zero past the [`rank`](Self::rank).
    /// A model with a [`subspace`](Self::subspace) repairs each row first.
    pub fn transform<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<M::Element>> {
        self.transform_source(M::Element::source(rows.as_matrix()))
    }

    /// [`transform`](Self::transform) for rows whose precision is known only at run time.
    pub fn transform_source<T: Real>(&self, rows: Source<'_>) -> Result<Mat<T>> {
        check_width(rows, self.n_features())?;
        let shrink: Vec<f64> =
            (0..self.n_components()).map(|j| reciprocal(self.score_unit(j))).collect();
        if let Some(map) = self.kernel_map() {
            check_finite(rows)?;
            let scores = map.scores(rows);
            return checked(
                Mat::from_fn(scores.nrows(), shrink.len(), |i, j| {
                    T::from_f64(scores[(i, j)] * shrink[j])
                }),
                rows,
            );
        }
        let repaired = self
            .subspace()
            .map(|subspace| check_gaps(rows).and_then(|()| Ok(subspace.repair(rows)?.low_rank())))
            .transpose()?;
        let (rows, axes) =
            (repaired.as_ref().map_or(rows, |rows| Source::F64(rows.as_ref())), self.axes()?);
        let weights = Mat::from_fn(axes.nrows(), axes.ncols(), |i, j| axes[(i, j)] * shrink[j]);
        apply(rows, &Frame::new(self.mean.clone(), self.column_weights()), weights.as_ref(), &[])
    }

    /// [`transform_source`](Self::transform_source), in the precision of `rows`.
    pub fn transform_stored(&self, rows: Source<'_>) -> Result<Stored> {
        match rows.precision() {
            Precision::F32 => self.transform_source(rows).map(Stored::F32),
            Precision::F64 => self.transform_source(rows).map(Stored::F64),
        }
    }

    /// The n × k scores of the training rows, if the model holds them, as one of exact kernel PCA does.
    pub fn training_scores(&self) -> Option<Mat<f64>> {
        let (vectors, roots) = (self.kernel_eigenvectors()?, self.singular_values());
        Some(Mat::from_fn(vectors.nrows(), roots.len(), |i, j| {
            vectors[(i, j)] * roots[j] * reciprocal(self.score_unit(j))
        }))
    }

    /// The m × d rows that m × k `scores` stand for, in the data's own units. Under a kernel other
    /// than the linear one they are approximate pre-images.
    pub fn inverse_transform<M: AsMatrix + ?Sized>(&self, scores: &M) -> Result<Mat<M::Element>> {
        self.inverse_transform_source(M::Element::source(scores.as_matrix()))
    }

    /// [`inverse_transform`](Self::inverse_transform) for scores whose precision is known only at run time.
    pub fn inverse_transform_source<T: Real>(&self, scores: Source<'_>) -> Result<Mat<T>> {
        self.rebuild(scores, None)
    }

    /// [`inverse_transform_source`](Self::inverse_transform_source), in the precision of `scores`.
    pub fn inverse_transform_stored(&self, scores: Source<'_>) -> Result<Stored> {
        match scores.precision() {
            Precision::F32 => self.inverse_transform_source(scores).map(Stored::F32),
            Precision::F64 => self.inverse_transform_source(scores).map(Stored::F64),
        }
    }

    /// m × d `rows` rebuilt from their scores. Under the RBF kernel each search for a pre-image starts from
    /// its own row, so few components do far better than in [`inverse_transform`](Self::inverse_transform).
    pub fn denoise<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Mat<M::Element>> {
        let rows = M::Element::source(rows.as_matrix());
        self.rebuild(Source::F64(self.transform_source(rows)?.as_ref()), Some(rows))
    }

    fn rebuild<T: Real>(&self, scores: Source<'_>, rows: Option<Source<'_>>) -> Result<Mat<T>> {
        let (count, width) = (self.n_components(), self.n_features());
        check_width(scores, count)?;
        if let Some(map) = self.kernel_map() {
            check_finite(scores)?;
            let plain =
                Mat::from_fn(count, scores.shape().0, |j, i| scores.get(i, j) * self.score_unit(j));
            let rows = map.preimages(plain.as_ref(), &self.mean, rows)?;
            return checked(
                Mat::from_fn(rows.nrows(), width, |i, j| T::from_f64(rows[(i, j)])),
                scores,
            );
        }
        let axes = self.axes()?;
        let weights = Mat::from_fn(count, width, |j, i| {
            self.score_unit(j) * axes[(i, j)] * self.column_unit(i)
        });
        apply(scores, &Frame::identity(count), weights.as_ref(), &self.mean)
    }

    /// The low-rank and sparse parts of m × d `rows`, for a robust model. With a [`fence`](Self::fence),
    /// the first is the rows' projections, and the second what those leave of the outliers.
    pub fn split<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Parts> {
        self.split_source(M::Element::source(rows.as_matrix()))
    }

    /// [`split`](Self::split) for rows whose precision is known only at run time.
    pub fn split_source(&self, rows: Source<'_>) -> Result<Parts> {
        if let Some(fence) = self.fence() {
            let distances = self.distances_source(rows)?;
            let near: Mat<f64> = self.inverse_transform(&self.transform_source(rows)?)?;
            let sparse = Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
                if fence.flags(&distances[i]) { rows.get(i, j) - near[(i, j)] } else { 0.0 }
            });
            return Ok(Parts { low_rank: Stored::rounded(near, rows.precision()), sparse });
        }
        let subspace = self.subspace().ok_or_else(|| self.lacks("a robust model"))?;
        check_width(rows, self.n_features())?;
        check_gaps(rows)?;
        Ok(subspace.repair(rows)?.parts())
    }

    /// How far each of m × d `rows` lies from a model with axes. A [`fence`](Self::fence) says
    /// which are outliers.
    pub fn distances<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Vec<Distance>> {
        self.distances_source(M::Element::source(rows.as_matrix()))
    }

    /// [`distances`](Self::distances) for rows whose precision is known only at run time.
    pub fn distances_source(&self, rows: Source<'_>) -> Result<Vec<Distance>> {
        check_width(rows, self.n_features())?;
        check_finite(rows)?;
        Ok(self.distances_from(self.axes()?, rows, &[]))
    }

    /// What each centred column is multiplied by.
    pub(crate) fn column_weights(&self) -> Vec<f64> {
        (0..self.n_features()).map(|i| reciprocal(self.column_unit(i))).collect()
    }

    pub(super) fn column_unit(&self, column: usize) -> f64 {
        self.scale().map_or(1.0, |scale| scale[column])
    }

    fn score_unit(&self, component: usize) -> f64 {
        match self.whiten {
            true if component < self.rank => self.explained_variance[component].sqrt(),
            true => 0.0,
            false => 1.0,
        }
    }
}

fn reciprocal(size: f64) -> f64 {
    if size > 0.0 { size.recip() } else { 0.0 }
}

fn check_width(rows: Source<'_>, wanted: usize) -> Result<()> {
    match rows.shape().1 {
        width if width == wanted => Ok(()),
        width => {
            Err(Error::invalid("the number of columns", width, format!("{wanted} for this model")))
        }
    }
}

/// `rows`, put through `frame`, times `weights`, plus `intercept`; computed in `f64`, so that small
/// components of `f32` data keep their accuracy.
fn apply<T: Real>(
    rows: Source<'_>,
    frame: &Frame,
    weights: MatRef<'_, f64>,
    intercept: &[f64],
) -> Result<Mat<T>> {
    // A NaN or an infinity in a row reaches all of its results, even through a zero weight.
    checked(Shifted::new(rows, frame, Precision::F64).times(weights, intercept), rows)
}

/// The `result` for `rows` if it is finite, and otherwise the cause.
fn checked<T: Real>(result: Mat<T>, rows: Source<'_>) -> Result<Mat<T>> {
    let first_bad = |j| result.col_as_slice(j).iter().position(|&entry| !entry.into().is_finite());
    match (0..result.ncols()).filter_map(first_bad).min() {
        Some(row) => {
            Err(first_not_finite(rows, row)
                .unwrap_or(Error::Overflow { row, precision: T::PRECISION }))
        }
        None => Ok(result),
    }
}
