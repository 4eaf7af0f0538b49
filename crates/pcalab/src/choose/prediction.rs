//! The k with the least squared error when each cell of a held-out row is predicted, by least squares,
//! from the other cells of that row (Bro, Kjeldahl, Smilde and Kiers, 2008).
//!
//! That error is the cell's ordinary residual over 1 − h, where h is its column's leverage. Without
//! that divisor the cell would help to predict itself, and the error would fall with every k.

use pcalab_linalg::dense::{column_norms, product};
use pcalab_linalg::random::Random;
use pcalab_linalg::{ColumnTransform, Shifted, vectorized};
use rayon::prelude::*;

use super::effort::FOLDS;
use super::resampling::Resampling;
use crate::scree::Verdict;
use crate::{Mat, MatRef, Precision, Result, Source};

/// The columns of wide data that a thread holds at a time.
const STRIP: usize = 256;
/// The columns that are worked on together, as the lanes of a few vectors.
const LANES: usize = 32;

/// `wide` is A itself, if the `rows` are its coordinates within their span.
pub(super) fn predictive(rows: &Resampling<'_>, wide: Option<Shifted<'_>>) -> Result<Verdict> {
    let errors = errors(rows, wide)?;
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min) + 1e-12 * errors[0];
    let count = errors.iter().position(|&error| error <= least).unwrap_or(0);
    Ok(rows.verdict(count, errors.len() - 1))
}

/// The squared error for each k from 0.
pub(super) fn errors(rows: &Resampling<'_>, wide: Option<Shifted<'_>>) -> Result<Vec<f64>> {
    let groups = rows.groups();
    let reach = rows.reach(groups - groups.div_ceil(FOLDS));
    let order = Random::new(rows.seed()).shuffled(groups);
    let folds = (0..FOLDS).map(|fold| {
        let (held, kept) = (0..groups).partition(|&group| order[group] % FOLDS == fold);
        Fold { held: rows.members(held), kept: rows.members(kept) }
    });
    let mut errors = vec![0.0; reach + 1];
    if let (Some(wide), Source::F64(coordinates)) = (wide, rows.rows) {
        let folds = folds.map(|fold| SpanFold::new(fold, rows, coordinates, reach));
        add_wide_errors(&mut errors, wide, &folds.collect::<Result<Vec<_>>>()?);
    } else {
        for fold in folds {
            fold.add_errors(&mut errors, rows)?;
        }
    }
    Ok(errors)
}

/// A column's error, from the sum of `squares` of its residuals.
#[inline(always)]
fn error(squares: f64, leverage: f64) -> f64 {
    squares / (1.0 - leverage).max(1e-6).powi(2)
}

struct Fold {
    held: Vec<usize>,
    kept: Vec<usize>,
}

impl Fold {
    /// With G the held-out Gram matrix, column j's residuals have the sum of squares
    /// Gⱼⱼ − 2·Σ vⱼₐ(GV)ⱼₐ + Σ vⱼₐvⱼᵦ(VᵀGV)ₐᵦ.
    fn add_errors(&self, errors: &mut [f64], rows: &Resampling<'_>) -> Result<()> {
        let reach = errors.len() - 1;
        let model = rows.refit(&self.kept, reach)?;
        let axes = model.axes()?;
        let held = rows.rows.pick(&self.held);
        let weights =
            model.encoder().multipliers().iter().map(|weight| weight / rows.unit).collect();
        let transform = ColumnTransform::new(model.mean().into(), weights);
        let held = Shifted::new(held.source(), &transform, Precision::F64);
        let mut squares = held.column_sums().squares;
        let images = held.gram_times(axes);
        let mut moments = product(axes.transpose(), images.as_ref());
        for a in 0..reach {
            moments[(a, a)] /= 2.0;
            moments.col_mut(a).get_mut(a + 1..).fill(0.0);
        }
        let crossed = product(axes, moments.as_ref());
        let mut leverages = vec![0.0; squares.len()];
        errors[0] += squares.iter().sum::<f64>();
        for a in 0..reach {
            for j in 0..squares.len() {
                let weight = if a < model.rank() { axes[(j, a)] } else { 0.0 };
                squares[j] += 2.0 * weight * (crossed[(j, a)] - images[(j, a)]);
                leverages[j] += weight * weight;
                errors[a + 1] += error(squares[j].max(0.0), leverages[j]);
            }
        }
        Ok(())
    }
}

/// A fold that was fitted within the span of the rows. Its axes are sums of rows, and are never held whole.
struct SpanFold {
    held: Vec<usize>,
    /// n × (1 + k): the weights of the rows in its mean, and then in each axis.
    weights: Mat<f64>,
    /// Those of the held-out rows.
    scores: Mat<f64>,
}

impl SpanFold {
    /// The `coordinates` Y have orthogonal columns, so a direction w among them is Aᵀ·Y·(YᵀY)⁻¹·w.
    fn new(
        Fold { held, kept }: Fold,
        rows: &Resampling<'_>,
        coordinates: MatRef<'_, f64>,
        reach: usize,
    ) -> Result<Self> {
        let model = rows.refit(&kept, reach)?;
        let axes = model.axes()?;
        let lengths = column_norms(coordinates);
        let direction = |j: usize, a: usize| match a {
            0 => model.mean()[j] / lengths[j].powi(2),
            _ if a <= model.rank() => axes[(j, a - 1)] / lengths[j].powi(2),
            _ => 0.0,
        };
        let directions = Mat::from_fn(lengths.len(), 1 + reach, direction);
        let mut scores = model.transform_source(rows.rows.pick(&held).source())?;
        scores.resize_with(held.len(), reach, |_, _| 0.0);
        Ok(Self { held, weights: product(coordinates, directions.as_ref()), scores })
    }

    /// Adds the errors in some columns of A, which are the rows of the `strip`. One component after
    /// another is taken from the residuals.
    fn add_errors(&self, errors: &mut [[f64; LANES]], strip: &Mat<f64>) {
        let sums = product(strip.as_ref(), self.weights.as_ref());
        for first in (0..strip.nrows()).step_by(LANES) {
            let lanes = |matrix: &Mat<f64>, column: usize| -> [f64; LANES] {
                matrix.col_as_slice(column)[first..first + LANES].try_into().expect("it is padded")
            };
            let mut residuals: Vec<_> = self.held.iter().map(|&row| lanes(strip, row)).collect();
            let mut leverages = [0.0; LANES];
            vectorized(
                #[inline(always)]
                || {
                    for (a, errors) in errors.iter_mut().enumerate() {
                        let direction = lanes(&sums, a);
                        let mut squares = [0.0; LANES];
                        for (i, residuals) in residuals.iter_mut().enumerate() {
                            let score = if a == 0 { 1.0 } else { self.scores[(i, a - 1)] };
                            for lane in 0..LANES {
                                residuals[lane] -= score * direction[lane];
                                squares[lane] += residuals[lane] * residuals[lane];
                            }
                        }
                        for lane in 0..LANES {
                            leverages[lane] += if a == 0 { 0.0 } else { direction[lane].powi(2) };
                            errors[lane] += error(squares[lane], leverages[lane]);
                        }
                    }
                },
            );
        }
    }
}

/// Adds the errors of all the `folds` in one pass over the `wide` matrix.
fn add_wide_errors(errors: &mut [f64], wide: Shifted<'_>, folds: &[SpanFold]) {
    let (rows, columns) = wide.shape();
    let of_strip = |first: usize| -> Vec<f64> {
        let entry =
            |j: usize, i: usize| if first + j < columns { wide.get(i, first + j) } else { 0.0 };
        let strip = Mat::from_fn(STRIP, rows, entry);
        let mut errors = vec![[0.0; LANES]; errors.len()];
        for fold in folds {
            fold.add_errors(&mut errors, &strip);
        }
        errors.iter().map(|lanes| lanes.iter().sum()).collect()
    };
    let strips: Vec<Vec<f64>> = (0..columns).into_par_iter().step_by(STRIP).map(of_strip).collect();
    for strip in strips {
        for (error, part) in errors.iter_mut().zip(strip) {
            *error += part;
        }
    }
}
