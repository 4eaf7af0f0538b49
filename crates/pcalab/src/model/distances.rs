//! How far rows lie from a model, and what is left of them.

use super::Model;
use crate::outliers::{Distance, Ellipsoid};
use crate::robust::Parts;
use crate::rows::{check_finite, check_gaps};
use crate::{AsMatrix, Mat, MatRef, Result, Source, Stored};

impl Model {
    /// The low-rank and sparse parts of m × d `rows`, for a robust model. With a [`fence`](Self::fence),
    /// the first is the rows' projections, and the second what those leave of the outliers. With steps,
    /// they are the parts of the [prepared](Self::prepare) rows.
    pub fn split<M: AsMatrix + ?Sized>(&self, rows: &M) -> Result<Parts> {
        self.split_source(rows.as_source())
    }

    /// [`split`](Self::split) for rows whose precision is known only at run time.
    pub fn split_source(&self, rows: Source<'_>) -> Result<Parts> {
        if let Some(prepared) = self.prepare(rows)? {
            return self.without_steps().split_source(prepared.source());
        }
        let filled = self.encoder.fill(rows)?;
        let rows = filled.as_ref().map_or(rows, Stored::source);
        if let Some(limits) = self.fence() {
            let distances = self.distances_source(rows)?;
            let near: Mat<f64> = self.denoise_source(rows)?;
            let sparse = Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
                if limits.flags(&distances[i]) { rows.get(i, j) - near[(i, j)] } else { 0.0 }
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
        self.distances_source(rows.as_source())
    }

    /// [`distances`](Self::distances) for rows whose precision is known only at run time.
    pub fn distances_source(&self, rows: Source<'_>) -> Result<Vec<Distance>> {
        let variance = self.limits.as_ref().and_then(|limits| limits.residual_variance);
        self.map_prepared(rows, |plain, block| plain.distances_given(block, variance))
    }

    /// The distances of `rows`, with the residuals of those that have gaps measured against this `variance`.
    pub(super) fn distances_given(
        &self,
        rows: Source<'_>,
        variance: Option<f64>,
    ) -> Result<Vec<Distance>> {
        if self.encoder.has_gaps_to_fill(rows)? {
            return self.distances_with_gaps(rows, variance);
        }
        let distances = self.distances_from(self.axes()?, rows, &[]);
        // A NaN or an infinity reaches the distances of its row, even through a zero weight.
        let suspects = (0..distances.len()).filter(|&row| distances[row].orthogonal.is_infinite());
        for row in suspects {
            check_finite(rows.rows(row..row + 1)).map_err(|error| error.after_rows(row))?;
        }
        Ok(distances)
    }

    /// Its ellipsoid, given its `axes`. Those with no variance count as orthogonal.
    pub(super) fn ellipsoid<'a>(&'a self, axes: MatRef<'a, f64>) -> Ellipsoid<'a> {
        let variances = &self.explained_variance()[..self.rank()];
        Ellipsoid {
            center: self.mean(),
            weights: self.encoder.multipliers(),
            axes: axes.subcols(0, self.rank()),
            deviations: variances.iter().map(|variance| variance.sqrt()).collect(),
        }
    }

    /// The distances of finite rows from a model with these `axes`, leaving out the `ignored` columns.
    pub(crate) fn distances_from(
        &self,
        axes: MatRef<'_, f64>,
        rows: Source<'_>,
        ignored: &[usize],
    ) -> Vec<Distance> {
        let mut ellipsoid = self.ellipsoid(axes);
        // In standard deviations, any departure from a constant column is infinite.
        let mut is_rigid: Vec<bool> =
            ellipsoid.weights.iter().map(|&weight| weight == 0.0).collect();
        for &j in ignored {
            ellipsoid.weights[j] = 0.0;
            is_rigid[j] = false;
        }
        let departs = |column: usize, cell: f64| is_rigid[column] && cell != self.mean()[column];
        // A sparse row can depart from a column of zeros only by an entry that it stores.
        let needs_look_up =
            |&j: &usize| is_rigid[j] && (rows.density().is_none() || departs(j, 0.0));
        let looked_up: Vec<usize> = (0..is_rigid.len()).filter(needs_look_up).collect();
        let mut distances = ellipsoid.distances(rows);
        for (i, distance) in distances.iter_mut().enumerate() {
            let stores_departure = matches!(rows, Source::Sparse(matrix) if matrix.row(i).any(|(j, cell)| departs(j, cell)));
            if stores_departure || looked_up.iter().any(|&j| departs(j, rows.get(i, j))) {
                distance.orthogonal = f64::INFINITY;
            }
        }
        distances
    }
}
