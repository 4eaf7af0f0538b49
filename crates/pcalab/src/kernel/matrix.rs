//! The kernel matrix as an operator.

use std::ops::Range;

use pcalab_linalg::dense::{add_product, center_columns};
use pcalab_linalg::power_of_two_near;
use rayon::prelude::*;

use super::{Kernel, tiles};
use crate::solvers::SymmetricOperator;
use crate::{Mat, MatRef, Result, Source};

/// The matrix of a kernel between all rows of some data, centred or not.
///
/// Only the tiles of one triangle exist. Those that fit in memory are kept, and the others are
/// computed again in each product.
#[derive(Debug)]
pub struct KernelMatrix {
    kernel: Kernel,
    pub(crate) points: Mat<f64>,
    tiles: Vec<Tile>,
    centered: bool,
    /// The mean of each column of K.
    pub(crate) means: Vec<f64>,
    /// A power of two near K's largest entries.
    pub(crate) unit: f64,
    trace: f64,
}

#[derive(Debug)]
struct Tile {
    rows: Range<usize>,
    columns: Range<usize>,
    kept: Option<Mat<f64>>,
}

impl KernelMatrix {
    /// Keeps up to `memory` bytes of tiles.
    pub fn new(kernel: &Kernel, source: Source<'_>, centered: bool, memory: f64) -> Self {
        let order = source.shape().0;
        let mut points = kernel.points(source, &(0..order).collect::<Vec<_>>());
        let mut room = memory;
        if kernel.kind.is_tabulated() {
            for (i, j) in (0..order).flat_map(|i| (0..i).map(move |j| (i, j))) {
                let mean = points[(i, j)].midpoint(points[(j, i)]);
                points[(i, j)] = mean;
                points[(j, i)] = mean;
            }
            room = 0.0;
        }
        let places = tiles(order)
            .flat_map(|rows| tiles(rows.end).map(move |columns| (rows.clone(), columns)));
        let planned = places.map(|(rows, columns)| {
            room -= 8.0 * (rows.len() * columns.len()) as f64;
            (Tile { rows, columns, kept: None }, room >= 0.0)
        });
        let fill = |(tile, keep): (Tile, bool)| Tile {
            kept: keep.then(|| tile.compute(kernel, &points)),
            ..tile
        };
        let tiles = planned.collect::<Vec<_>>().into_par_iter().map(fill).collect();

        let diagonal = kernel.diagonal(points.as_ref());
        let largest = if kernel.kind.is_tabulated() {
            points.norm_max()
        } else {
            diagonal.iter().fold(0.0, |largest: f64, own| largest.max(own.abs()))
        };
        let unit = power_of_two_near(largest);
        let trace = diagonal.iter().sum();
        let mut matrix = Self {
            kernel: kernel.clone(),
            points,
            tiles,
            centered,
            means: vec![0.0; order],
            unit,
            trace,
        };
        if centered {
            matrix.means = matrix
                .plain_times(Mat::full(order, 1, (order as f64).recip()).as_ref(), 1.0)
                .col_as_slice(0)
                .into();
        }
        matrix
    }

    /// The kernel.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The sum of its eigenvalues.
    pub fn trace(&self) -> f64 {
        self.trace - self.removed()
    }

    /// What centring took from the trace. Rounding errs by ε times this, however little is left.
    pub fn removed(&self) -> f64 {
        self.means.iter().sum()
    }

    /// The product with n × m `vectors`.
    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        self.scaled_times(vectors, 1.0)
    }

    fn scaled_times(&self, vectors: MatRef<'_, f64>, factor: f64) -> Mat<f64> {
        let center = |mut vectors: Mat<f64>| {
            if self.centered {
                center_columns(vectors.as_mut());
            }
            vectors
        };
        center(self.plain_times(center(vectors.to_owned()).as_ref(), factor))
    }

    /// `factor`·K·`vectors`. Each thread sums a fixed share of the tiles, each used on both sides.
    fn plain_times(&self, vectors: MatRef<'_, f64>, factor: f64) -> Mat<f64> {
        let threads = rayon::current_num_threads().min(self.tiles.len());
        let share = |thread: usize| {
            let mut sum = Mat::zeros(vectors.nrows(), vectors.ncols());
            for tile @ Tile { rows, columns, kept } in
                self.tiles.iter().skip(thread).step_by(threads)
            {
                let values = match kept {
                    Some(values) => values,
                    None => &tile.compute(&self.kernel, &self.points),
                };
                add_product(
                    sum.get_mut(rows.clone(), ..),
                    factor,
                    values.as_ref(),
                    vectors.get(columns.clone(), ..),
                );
                if rows != columns {
                    add_product(
                        sum.get_mut(columns.clone(), ..),
                        factor,
                        values.transpose(),
                        vectors.get(rows.clone(), ..),
                    );
                }
            }
            sum
        };
        let shares: Vec<Mat<f64>> = (0..threads).into_par_iter().map(share).collect();
        shares.into_iter().reduce(|sum, share| sum + share).expect("there is at least one tile")
    }
}

impl Tile {
    fn compute(&self, kernel: &Kernel, points: &Mat<f64>) -> Mat<f64> {
        kernel.values(points.as_ref(), self.rows.clone(), points.get(.., self.columns.clone()))
    }
}

/// The matrix over its `unit`.
impl SymmetricOperator for KernelMatrix {
    fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.scaled_times(vectors, self.unit.recip()))
    }
}
