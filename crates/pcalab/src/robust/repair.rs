//! The plane of a low-rank part, and the split of any rows by it.

use pcalab_linalg::dense::{column_norms, product};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::row_fit::{self, Repair};
use crate::setting::set_by_name;
use crate::{Error, Mat, Result, Source, Stored};

/// How a low-rank part is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Principal component pursuit, for data with no noise.
    #[default]
    Exact,
    /// Square-root pursuit, for data with noise in every cell.
    SquareRoot,
    /// The non-convex method for a given rank.
    FixedRank,
    /// Factor analysis in which each cell is sound or corrupt, for noise of any size in each column.
    Mixture,
}
set_by_name!(Method, "exact, mixture, square-root or fixed-rank");

/// The plane that the rows of a low-rank part lie in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subspace {
    /// How it was found.
    pub method: Method,
    /// The share of the observed training cells that were corrupt.
    pub corrupt_share: f64,
    /// The share of the other cells' variance that was noise, and is in neither part.
    pub noise_share: f64,
    /// A point of the plane. A row is first taken to (row − `shift`)·`scale`.
    pub(super) shift: Vec<f64>,
    pub(super) scale: Vec<f64>,
    /// r × d, with orthonormal rows.
    #[serde(with = "crate::model::columns")]
    pub(super) basis: Mat<f64>,
    /// The root mean square of each coordinate in training.
    pub(super) reach: Vec<f64>,
    /// The least spread of a row's residuals: the error in the plane itself.
    pub(super) floor: f64,
    /// The standard deviation of a sound cell about the plane, if it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) noise: Option<f64>,
}

/// Rows as the sum of two parts and, in noisy data, of small residuals.
#[derive(Clone, Debug)]
pub struct Parts {
    /// m × d. It fills in any missing cells.
    pub low_rank: Stored,
    /// m × d: what the corrupt cells are off by, and zero in the others.
    pub sparse: Stored,
}

/// Fits of some rows.
pub(crate) struct Repairs<'a> {
    subspace: &'a Subspace,
    source: Source<'a>,
    rows: Vec<Repair>,
}

impl Subspace {
    /// The span of the d × r `basis`, in which the training rows have the n × r `coordinates`.
    pub(super) fn new(
        method: Method,
        basis: &Mat<f64>,
        coordinates: &Mat<f64>,
        (shift, scale): (Vec<f64>, Vec<f64>),
        floor: f64,
    ) -> Self {
        let root = (coordinates.nrows() as f64).sqrt();
        let reach = column_norms(coordinates.as_ref()).iter().map(|norm| norm / root).collect();
        Self {
            method,
            corrupt_share: 0.0,
            noise_share: 0.0,
            shift,
            scale,
            basis: basis.transpose().to_owned(),
            reach,
            floor,
            noise: (method == Method::Exact).then_some(floor),
        }
    }

    /// The rank of the low-rank part, about its mean.
    pub fn rank(&self) -> usize {
        self.basis.nrows()
    }

    pub(crate) fn fits(&self, columns: usize) -> bool {
        [self.shift.len(), self.scale.len(), self.basis.ncols()] == [columns; 3]
            && self.reach.len() == self.rank()
            && self.noise.is_none_or(|noise| noise >= 0.0)
    }

    /// Fits each row of `source`, in which NaN is a missing cell.
    pub(crate) fn repair<'a>(&'a self, source: Source<'a>) -> Result<Repairs<'a>> {
        self.repair_from(source, None)
    }

    /// The same, with perhaps a good guess at each row's coordinates.
    pub(super) fn repair_from<'a>(
        &'a self,
        source: Source<'a>,
        guesses: Option<&Mat<f64>>,
    ) -> Result<Repairs<'a>> {
        let repair = |row: usize| {
            let cells: Vec<f64> = (0..self.scale.len())
                .map(|j| (source.get(row, j) - self.shift[j]) * self.scale[j])
                .collect();
            let guess = guesses.map(|guesses| guesses.subrows(row, 1).transpose().to_owned());
            row_fit::repair(self, &cells, guess)
                .ok_or(Error::Overflow { row, precision: source.precision() })
        };
        let rows: Vec<_> = (0..source.shape().0).into_par_iter().map(repair).collect();
        Ok(Repairs { subspace: self, source, rows: rows.into_iter().collect::<Result<_>>()? })
    }
}

impl Repairs<'_> {
    /// m × r.
    pub(super) fn coordinates(&self) -> Mat<f64> {
        Mat::from_fn(self.rows.len(), self.subspace.rank(), |i, j| self.rows[i].coordinates[(j, 0)])
    }

    /// The fitted rows, in the data's units.
    pub fn low_rank(&self) -> Mat<f64> {
        let Subspace { basis, shift, scale, .. } = self.subspace;
        let unscaled = Mat::from_fn(basis.nrows(), basis.ncols(), |i, j| basis[(i, j)] / scale[j]);
        // The shift goes in last, so that each cell is rounded at its size only once.
        let about_mean = product(self.coordinates().as_ref(), unscaled.as_ref());
        Mat::from_fn(self.rows.len(), shift.len(), |i, j| about_mean[(i, j)] + shift[j])
    }

    pub fn parts(&self) -> Parts {
        let low_rank = self.low_rank();
        let mut sparse = Mat::zeros(low_rank.nrows(), low_rank.ncols());
        for (i, row) in self.rows.iter().enumerate() {
            row.corrupt
                .iter()
                .for_each(|&j| sparse[(i, j)] = self.source.get(i, j) - low_rank[(i, j)]);
        }
        let [low_rank, sparse] =
            [low_rank, sparse].map(|part| Stored::rounded(part, self.source.precision()));
        Parts { low_rank, sparse }
    }
}
