//! The kernels.

use std::ops::Range;

use pcalab_linalg::ColumnTransform;
use pcalab_linalg::dense::{fill, product};
use pcalab_linalg::pairwise::{decay, squared_distances, sum_of_differences};
use pcalab_linalg::random::Random;
use pcalab_linalg::statistics::{median, typical_size};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Graph;
use crate::setting::set_by_name;
use crate::{Data, Error, Mat, MatRef, Result, Setting, Source, Stored};

/// The rows from which medians are taken. They are the same rows whatever the seed.
const SAMPLE: usize = 500;
/// A shift need only be near the middle, so its medians take about this many cells, in at least so many rows.
const SAMPLED_CELLS: usize = 1 << 22;
const SMALLEST_SAMPLE: usize = 63;
/// The largest γ‖x‖² for which an RBF value is found from inner products.
const LARGEST_EXPONENT: f64 = 100.0;

/// The form of k(x, y).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// x·y, which gives classical PCA.
    Linear,
    /// (γ·x·y + c)ᵖ.
    #[serde(alias = "poly")]
    Polynomial,
    /// exp(−γ‖x − y‖²).
    #[default]
    Rbf,
    /// exp(−γ‖x − y‖₁).
    Laplacian,
    /// tanh(γ·x·y + c), which is not positive definite.
    Sigmoid,
    /// x·y/(‖x‖‖y‖), or 0 for a row of zeros.
    Cosine,
    /// −g²/2, for the distance g along a graph of near neighbours. It is not positive definite.
    Isomap,
    /// The data holds the kernel's values: a row has one for each training row.
    Precomputed,
}
const KINDS: &str = "linear, polynomial, rbf, laplacian, sigmoid, cosine, isomap or precomputed";
set_by_name!(Kind, KINDS);

impl Kind {
    /// Whether a row's point is already its values against all the training rows.
    pub(crate) fn is_tabulated(self) -> bool {
        matches!(self, Self::Precomputed | Self::Isomap)
    }
}

/// A kernel, with its width perhaps left to the data.
#[derive(Clone, Copy, Debug)]
pub struct KernelOptions {
    /// Its form.
    pub kind: Kind,
    /// γ. With m the median distance between rows, the default is 1/(2m²) for [`Kind::Rbf`] and
    /// 1/m for [`Kind::Laplacian`]; for the others it is 1/d.
    pub gamma: Option<f64>,
    /// The degree p of a polynomial kernel.
    pub degree: usize,
    /// The constant c of a polynomial or a sigmoid kernel.
    pub coef0: f64,
    /// The nearest rows that [`Kind::Isomap`] joins each row to.
    pub neighbors: usize,
}

impl Default for KernelOptions {
    fn default() -> Self {
        Kind::default().into()
    }
}

impl From<Kind> for KernelOptions {
    fn from(kind: Kind) -> Self {
        Self { kind, gamma: None, degree: 3, coef0: 1.0, neighbors: 10 }
    }
}

impl KernelOptions {
    pub(crate) fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting { key: "kernel", help: KINDS, value: &mut self.kind },
            Setting {
                key: "gamma",
                help: "γ; auto is from the median distance for rbf and laplacian, else 1/d",
                value: &mut self.gamma,
            },
            Setting { key: "degree", help: "the polynomial's degree", value: &mut self.degree },
            Setting {
                key: "coef0",
                help: "the constant in polynomial and sigmoid",
                value: &mut self.coef0,
            },
            Setting {
                key: "neighbors",
                help: "the nearest rows that isomap joins each row to",
                value: &mut self.neighbors,
            },
        ]
    }

    /// The operations in one value of the kernel.
    pub(crate) fn operations(&self, columns: usize) -> f64 {
        let (each, once) = match self.kind {
            Kind::Precomputed => (0, 20),
            Kind::Isomap => (20, 1000 * (8 + self.neighbors)),
            Kind::Laplacian => (5, 50),
            Kind::Sigmoid => (2, 600),
            _ => (2, 50),
        };
        (each * columns + once) as f64
    }
}

/// A kernel fitted to some data: its parameters, and what is done to a row before it is applied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// Its form.
    pub kind: Kind,
    /// γ.
    pub gamma: f64,
    /// The degree p of a polynomial kernel.
    pub degree: usize,
    /// The constant c of a polynomial or a sigmoid kernel.
    pub coef0: f64,
    /// Isomap's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<Box<Graph>>,
    pub(super) shift: Vec<f64>,
    pub(super) scale: Vec<f64>,
}

impl Kernel {
    /// Checks the options and the data, and settles γ.
    pub fn new(options: KernelOptions, data: Data<'_>) -> Result<Self> {
        let KernelOptions { kind, gamma, degree, coef0, neighbors } = options;
        let moments = data.moments()?;
        let source = data.rows()?;
        let preprocessing = data.preprocessing();
        if let Some(gamma) = gamma.filter(|&gamma| !(gamma > 0.0 && gamma.is_finite())) {
            return Err(Error::invalid("gamma", gamma, "above 0"));
        } else if !(1..=100).contains(&degree) {
            return Err(Error::invalid("the degree", degree, "from 1 to 100"));
        } else if !(1..=1000).contains(&neighbors) {
            return Err(Error::invalid("the number of neighbors", neighbors, "from 1 to 1000"));
        } else if kind == Kind::Precomputed {
            check_precomputed(source, preprocessing.standardize)?;
        }
        let weight = |&deviation: &f64| {
            if !preprocessing.standardize {
                1.0
            } else if deviation == 0.0 {
                0.0
            } else {
                deviation.recip()
            }
        };
        // Where a shift changes nothing, it keeps data far from the origin from cancelling. Distances
        // take a median, since one wild cell would put the mean far from all the others.
        let (rows, columns) = source.shape();
        let shift = match kind {
            _ if preprocessing.standardize => moments.mean.clone(),
            Kind::Linear => moments.mean.clone(),
            Kind::Rbf | Kind::Laplacian => medians(source),
            _ => vec![0.0; columns],
        };
        let mut kernel = Self {
            kind,
            gamma: 0.0,
            degree,
            coef0,
            graph: None,
            shift,
            scale: moments.deviation.iter().map(weight).collect(),
        };
        let sample = Random::new(0).subset(rows, SAMPLE);
        kernel.gamma = gamma.unwrap_or_else(|| match kind {
            Kind::Rbf => {
                let picked = (sample.len() < rows).then(|| source.pick(&sample));
                let transform = ColumnTransform::new(kernel.shift.clone(), kernel.scale.clone());
                let sample = picked.as_ref().map_or(source, Stored::source);
                0.5 / typical_distance(&squared_distances(sample, &transform))
            }
            Kind::Laplacian => {
                let points = kernel.points(source, &sample);
                typical_distance(&sum_of_differences(points.as_ref(), points.as_ref(), f64::abs))
                    .recip()
            }
            _ => (columns as f64).recip(),
        });
        if kind == Kind::Isomap {
            kernel.graph = Some(Box::new(Graph::new(
                kernel.coordinates(source, &Vec::from_iter(0..source.shape().0)),
                neighbors,
            )));
        }
        Ok(kernel)
    }

    /// Whether its matrices never have a negative eigenvalue.
    pub fn is_positive(&self) -> bool {
        match self.kind {
            Kind::Sigmoid | Kind::Isomap | Kind::Precomputed => false,
            Kind::Polynomial => self.coef0 >= 0.0,
            _ => true,
        }
    }

    /// Some `rows` of `source` as the kernel takes them, one a column.
    pub fn points(&self, source: Source<'_>, rows: &[usize]) -> Mat<f64> {
        let coordinates = self.coordinates(source, rows);
        self.graph.as_ref().map(|graph| graph.kernel(coordinates.as_ref())).unwrap_or(coordinates)
    }

    /// d × m: those rows, shifted and scaled.
    pub(super) fn coordinates(&self, source: Source<'_>, rows: &[usize]) -> Mat<f64> {
        let mut points: Mat<f64> = fill(self.shift.len(), rows.len(), |j, i| {
            (source.get(rows[i], j) - self.shift[j]) * self.scale[j]
        });
        for point in points.col_iter_mut().filter(|_| self.kind == Kind::Cosine) {
            let length = point.norm_l2().max(f64::MIN_POSITIVE);
            for entry in point.iter_mut() {
                *entry /= length;
            }
        }
        points
    }

    /// The kernel between the `anchors` in `range`, one a row, and `points`, one a column.
    pub fn values(
        &self,
        anchors: MatRef<'_, f64>,
        range: Range<usize>,
        points: MatRef<'_, f64>,
    ) -> Mat<f64> {
        if self.kind.is_tabulated() {
            return points.get(range, ..).to_owned();
        }
        let anchors = anchors.get(.., range);
        let gamma = self.gamma;
        let exponents = |points: MatRef<'_, f64>| {
            points.col_iter().map(|point| -gamma * point.squared_norm_l2()).collect::<Vec<f64>>()
        };
        let mut values = match self.kind {
            Kind::Rbf => {
                // ‖x‖² + ‖y‖² − 2x·y is quick, but errs by ε·γ‖x‖² in the exponent.
                let down = exponents(anchors);
                let across = exponents(points);
                if down.iter().chain(&across).all(|&exponent| exponent > -LARGEST_EXPONENT) {
                    let mut values = product(anchors.transpose(), points);
                    decay(&mut values, 2.0 * gamma, &down, &across);
                    return values;
                }
                sum_of_differences(anchors, points, |x| x * x)
            }
            Kind::Laplacian => sum_of_differences(anchors, points, f64::abs),
            _ => product(anchors.transpose(), points),
        };
        match self.kind {
            Kind::Rbf | Kind::Laplacian => {
                decay(&mut values, -gamma, &vec![0.0; anchors.ncols()], &vec![0.0; points.ncols()])
            }
            Kind::Polynomial | Kind::Sigmoid => {
                for j in 0..values.ncols() {
                    for value in values.col_as_slice_mut(j).iter_mut() {
                        *value = self.of_product(*value);
                    }
                }
            }
            _ => {}
        }
        values
    }

    /// Whether RBF values between these `points` can be had from their inner products.
    pub(super) fn is_near_origin(&self, points: MatRef<'_, f64>) -> bool {
        points.col_iter().all(|point| self.gamma * point.squared_norm_l2() < LARGEST_EXPONENT)
    }

    /// k(x, x) for each of `points`, which for a precomputed kernel must be all the training rows.
    pub(super) fn diagonal(&self, points: MatRef<'_, f64>) -> Vec<f64> {
        let own = |j: usize| match self.kind {
            kind if kind.is_tabulated() => points[(j, j)],
            Kind::Rbf | Kind::Laplacian => 1.0,
            _ => self.of_product(points.col(j).squared_norm_l2()),
        };
        (0..points.ncols()).map(own).collect()
    }

    fn of_product(&self, product: f64) -> f64 {
        match self.kind {
            Kind::Polynomial => (self.gamma * product + self.coef0).powi(self.degree as i32),
            Kind::Sigmoid => (self.gamma * product + self.coef0).tanh(),
            _ => product,
        }
    }
}

/// A short description, such as `rbf kernel (gamma 0.25)`.
impl std::fmt::Display for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { kind, gamma, degree, coef0, .. } = self;
        match kind {
            Kind::Rbf | Kind::Laplacian => write!(f, "{kind} kernel (gamma {gamma:.3e})"),
            Kind::Polynomial => {
                write!(f, "{kind} kernel (gamma {gamma:.3e}, degree {degree}, coef0 {coef0})")
            }
            Kind::Sigmoid => write!(f, "{kind} kernel (gamma {gamma:.3e}, coef0 {coef0})"),
            _ => match &self.graph {
                Some(graph) => write!(f, "{kind} kernel ({} neighbors)", graph.neighbors),
                None => write!(f, "{kind} kernel"),
            },
        }
    }
}

/// The typical one among the `distances` between each two of some points.
pub(super) fn typical_distance(distances: &Mat<f64>) -> f64 {
    let above_diagonal = |j: usize| distances.col_as_slice(j)[..j].iter().copied();
    typical_size((0..distances.ncols()).flat_map(above_diagonal).collect())
}

/// The median of each column over a sample of the rows, which is smaller if they are very wide.
fn medians(source: Source<'_>) -> Vec<f64> {
    let (rows, columns) = source.shape();
    let size = (SAMPLED_CELLS / columns).clamp(SMALLEST_SAMPLE, SAMPLE);
    let sample = Random::new(0).subset(rows, size);
    let of_column = |cells: &mut Vec<f64>, j: usize| {
        cells.clear();
        cells.extend(sample.iter().map(|&i| source.get(i, j)));
        median(cells)
    };
    (0..columns).into_par_iter().with_min_len(64).map_init(Vec::new, of_column).collect()
}

fn check_precomputed(source: Source<'_>, standardize: bool) -> Result<()> {
    let (rows, columns) = source.shape();
    let unsuited =
        |reason: String| Err(Error::Unsuited { backend: "kernel", reason: reason.into() });
    if rows != columns {
        return unsuited(format!("a precomputed kernel is square, but this is {rows} × {columns}"));
    } else if standardize {
        return unsuited(
            "a precomputed kernel cannot be standardised; standardise the data that it came from"
                .into(),
        );
    }
    let pairs = || (0..rows).flat_map(|i| (0..=i).map(move |j| (i, j)));
    let largest = pairs().fold(0.0, |largest: f64, (i, j)| largest.max(source.get(i, j).abs()));
    match pairs().find(|&(i, j)| (source.get(i, j) - source.get(j, i)).abs() > 1e-5 * largest) {
        Some((i, j)) => unsuited(format!(
            "a precomputed kernel is symmetric, but row {}, column {} differs from its mirror image",
            i + 1,
            j + 1
        )),
        None => Ok(()),
    }
}
