//! The kinds of clean signal.

use std::f64::consts::{PI, TAU};

use pcalab::{Error, Mat, Precision, Result};
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::random::Random;
use serde::Deserialize;

use super::range::{HUGE, at_most, within};
use super::truth::groups_in_turn;
use super::{Counts, Generated, Genotypes, Planted, Planting, Spectrum, Truth};

/// A clean signal.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(tag = "generator", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Generator {
    /// [`Planted`] data, whose first variance is 1. A [`Planting`] can reshape it.
    Spectrum {
        /// By default [`Spectrum::Geometric`].
        spectrum: Option<Spectrum>,
        /// κ, the first standard deviation over the last; by default 100.
        condition: Option<f64>,
        /// By default min(n − 1, d).
        rank: Option<usize>,
    },
    /// X·Yᵀ for X of n × r and Y of d × r, with entries of variance 1/n and 1/d.
    LowRank {
        /// r.
        rank: usize,
    },
    /// Rows in turn on two circles about the origin, in the first two columns. The outer has radius 1.
    Circles {
        /// The inner radius; by default 0.3.
        inner: Option<f64>,
    },
    /// (t·cos t, h, t·sin t) in the first three columns, for t from 1.5π to 4.5π and h from 0 to 21.
    SwissRoll {},
    /// Rows in turn at each of some centres, which are uniform in [−1, 1]ᵈ.
    Clusters {
        /// How many.
        clusters: usize,
    },
    /// Sparse counts, like those of genes in single cells.
    Counts(Counts),
    /// The genotypes of people from several populations.
    Genotypes(Genotypes),
}

impl Generator {
    /// Whether its cells are drawn at random about the signal, so that no fit can give that back exactly.
    pub fn is_sampled(&self) -> bool {
        matches!(self, Self::Counts(_) | Self::Genotypes(_))
    }

    /// Refuses a number that is out of range whatever the shape.
    pub(super) fn check(&self) -> Result<()> {
        match *self {
            Self::Spectrum { condition: Some(condition), .. } => {
                within("condition", condition, 1.0, HUGE)
            }
            Self::Circles { inner: Some(inner) } if !(0.0..1.0).contains(&inner) => {
                Err(Error::invalid("inner", inner, "at least 0 and under 1"))
            }
            Self::Counts(counts) => counts.check(),
            Self::Genotypes(genotypes) => genotypes.check(),
            _ => Ok(()),
        }
    }

    /// The signal, as a dense matrix of this `shape`.
    pub(super) fn signal(
        &self,
        shape: (usize, usize),
        planting: &Planting,
        random: &mut Random,
    ) -> Result<Generated> {
        let (rows, columns) = shape;
        let most_rank = (rows - 1).min(columns);
        let mut truth = Truth::default();
        let data = match *self {
            Self::Spectrum { spectrum, condition, rank } => {
                let variances = match planting.given_variances(rows) {
                    Some(given) => {
                        at_most("the number of singular_values", given.len(), most_rank, shape)?;
                        given
                    }
                    None => {
                        let rank = at_most("rank", rank.unwrap_or(most_rank), most_rank, shape)?;
                        let spectrum = spectrum.unwrap_or(Spectrum::Geometric);
                        spectrum.variances(rank, condition.unwrap_or(100.0))
                    }
                };
                let variances = planting.reshaped(variances)?;
                let seed = random.sample().to_bits();
                let planted = Planted::coherent(shape, &variances, planting.coherence, seed)?;
                truth.variances = planted.variances;
                truth.axes = planted.axes;
                planted.data
            }
            Self::LowRank { rank } => {
                let left = random.matrix(rows, at_most("rank", rank, most_rank, shape)?);
                truth.axes =
                    random.matrix(columns, rank) * (rows as f64 * columns as f64).sqrt().recip();
                let data = product(left.as_ref(), truth.axes.transpose());
                orthonormalize(truth.axes.as_mut(), 0);
                data
            }
            Self::Circles { inner } => manifold(shape, &mut truth.positions, |row| {
                let radius = [1.0, inner.unwrap_or(0.3)][row % 2];
                let angle = TAU * random.uniform();
                (radius, [radius * angle.cos(), radius * angle.sin()])
            })?,
            Self::SwissRoll {} => manifold(shape, &mut truth.positions, |_| {
                let angle = PI * (1.5 + 3.0 * random.uniform());
                (angle, [angle * angle.cos(), 21.0 * random.uniform(), angle * angle.sin()])
            })?,
            Self::Clusters { clusters } => {
                let count = at_most("clusters", clusters, rows, shape)?;
                let centres = Mat::from_fn(count, columns, |_, _| 2.0 * random.uniform() - 1.0);
                truth.groups = groups_in_turn(rows, count);
                Mat::from_fn(rows, columns, |i, j| centres[(truth.groups[i], j)])
            }
            Self::Counts(counts) => {
                let sparse = counts.draw(shape, Precision::F64, random)?;
                truth = sparse.truth;
                let source = sparse.data.source();
                Mat::from_fn(rows, columns, |i, j| source.get(i, j))
            }
            Self::Genotypes(genotypes) => return genotypes.draw(shape, random),
        };
        Ok(Generated { data, truth })
    }
}

/// Rows from `place`, which gives each one's position and its first `D` cells.
fn manifold<const D: usize>(
    (rows, columns): (usize, usize),
    positions: &mut Vec<f64>,
    place: impl FnMut(usize) -> (f64, [f64; D]),
) -> Result<Mat<f64>> {
    if columns < D {
        return Err(Error::invalid("columns", columns, format!("at least {D} for this manifold")));
    }
    let points: Vec<[f64; D]>;
    (*positions, points) = (0..rows).map(place).unzip();
    Ok(Mat::from_fn(rows, columns, |i, j| points[i].get(j).copied().unwrap_or(0.0)))
}
