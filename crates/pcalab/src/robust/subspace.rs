//! The plane of a low-rank part.

use pcalab_linalg::dense::{column_norms, orthonormalize, product};
use pcalab_linalg::power_of_two_near;
use serde::{Deserialize, Serialize};

use crate::setting::set_by_name;
use crate::{Error, Mat, MatRef, Result, Stored};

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
    /// The method of a backend from outside the library.
    Other,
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
    #[serde(with = "crate::files::columns")]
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

impl Subspace {
    /// The plane that a backend from outside the library has found. The low-rank part of the training rows
    /// is `centre` + `coordinates`·`basis`ᵀ, for n × r `coordinates` and any d × r `basis` of full rank.
    ///
    /// `noise` is the standard deviation of a sound cell about the plane. For data with no noise it is the
    /// error that the method may have left in a cell. Cells that are off by several times that are corrupt.
    pub fn new(
        centre: Vec<f64>,
        basis: MatRef<'_, f64>,
        coordinates: MatRef<'_, f64>,
        noise: f64,
    ) -> Result<Self> {
        let (columns, rank) = basis.shape();
        if centre.len() != columns
            || coordinates.ncols() != rank
            || coordinates.nrows() == 0
            || rank > columns
        {
            let sizes = format!(
                "{}, {columns} × {rank} and {} × {}",
                centre.len(),
                coordinates.nrows(),
                coordinates.ncols()
            );
            let allowed = "d, d × r and n × r, for r at most d";
            return Err(Error::invalid("the size of a subspace's parts", sizes, allowed));
        }
        let is_finite = centre.iter().all(|entry| entry.is_finite())
            && basis.is_all_finite()
            && coordinates.is_all_finite();
        if !is_finite || !(0.0..f64::INFINITY).contains(&noise) {
            return Err(Error::invalid(
                "a part of a subspace",
                "NaN, infinite or a negative noise",
                "finite",
            ));
        }
        let mut orthonormal = basis.to_owned();
        orthonormalize(orthonormal.as_mut(), 0);
        let coordinates =
            product(coordinates, product(basis.transpose(), orthonormal.as_ref()).as_ref());
        // Rows are fitted in units in which a typical cell is about 1.
        let cells = coordinates.nrows() as f64 * columns as f64;
        let scale = power_of_two_near(coordinates.norm_l2() / cells.sqrt()).recip();
        let transform = (centre, vec![scale; columns]);
        let mut subspace = Self::spanning(
            Method::Other,
            &orthonormal,
            &(coordinates * scale),
            transform,
            noise * scale,
        );
        subspace.noise = Some(subspace.floor);
        Ok(subspace)
    }

    /// The span of the d × r `basis`, in which the training rows have the n × r `coordinates`.
    pub(super) fn spanning(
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
}
