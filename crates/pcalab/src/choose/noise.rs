//! The rules that compare the spectrum with that of noise.

use std::f64::consts::PI;

use pcalab_linalg::factor::eigenvalues;
use pcalab_linalg::random::Random;
use pcalab_linalg::statistics::ranked;
use pcalab_linalg::{ColumnTransform, Shifted};
use rayon::prelude::*;

use super::effort::work;
use super::pools::Columns;
use super::spectrum::Spectrum;
use crate::{Mat, MatMut, Precision, Result, Source};

/// Draws of up to this many cells are made side by side. Larger ones share the threads, and the memory.
const SMALL_DRAW: usize = 1 << 21;

/// The 95th percentile of each eigenvalue, over independent normal columns with the data's own sums
/// of squares (Horn, Psychometrika 30, 1965).
pub(super) fn simulated(spectrum: &Spectrum, seed: u64) -> Result<Vec<f64>> {
    let Spectrum { largest_rank: rank, freedom, squares, .. } = spectrum;
    let columns = Columns::new(squares, *rank);
    let draw = |number: u64| {
        let mut random = Random::new(!seed.wrapping_mul(1 << 10).wrapping_add(number));
        draw(&columns, *rank, *freedom, &mut random)
    };
    // With 20·m − 1 draws, noise exceeds the mth largest exactly one time in 20. Large spectra vary
    // little, so they need few draws.
    let twenties = (5e8 / work(*rank, squares.len())).clamp(1.0, 10.0) as usize;
    let is_small = rank * columns.width(*rank) <= SMALL_DRAW;
    let numbers = (1..20 * twenties).into_par_iter().with_min_len(if is_small { 1 } else { 20 });
    let draws: Vec<Vec<f64>> =
        numbers.map(|number| draw(number as u64)).collect::<Result<_, _>>()?;
    let level = |j: usize| {
        let mut values: Vec<f64> = draws.iter().map(|values| values[j]).collect();
        ranked(&mut values, draws.len() - twenties).max(0.0)
    };
    Ok((0..*rank).map(level).collect())
}

/// The `rank` eigenvalues of one draw of these `columns`, each with so many degrees of `freedom`.
///
/// The R factor of normal data has independent entries, χ on the diagonal and normal above (Bartlett).
/// Drawing that makes the cost independent of n, and of how many columns a pool has.
pub(super) fn draw(
    columns: &Columns,
    rank: usize,
    freedom: usize,
    random: &mut Random,
) -> Result<Vec<f64>> {
    let mut factor = Mat::zeros(rank, columns.width(rank));
    let (mut single, mut pooled) = factor.split_at_col_mut(columns.single.len());
    draw_r_factor(single.as_mut(), freedom, random);
    for (mut column, squares) in single.col_iter_mut().zip(&columns.single) {
        let stretch = (squares / column.squared_norm_l2()).sqrt();
        column *= stretch;
    }
    for (place, pool) in columns.pools.iter().enumerate() {
        let mut square = pooled.as_mut().subcols_mut(place * rank, rank);
        draw_r_factor(square.as_mut().transpose_mut(), pool.freedom, random);
        let stretch = pool.trace.sqrt() / square.norm_l2();
        square *= stretch;
    }
    let unchanged = ColumnTransform::identity(rank);
    let tall = Shifted::new(Source::F64(factor.transpose()), &unchanged, Precision::F64);
    Ok(eigenvalues(tall.gram().0.as_ref())?)
}

/// Sets the upper triangle of `factor`, for normal data with so many degrees of `freedom`.
fn draw_r_factor(factor: MatMut<'_, f64>, freedom: usize, random: &mut Random) {
    for (j, column) in factor.col_iter_mut().enumerate() {
        for (i, entry) in column.iter_mut().enumerate().take(j + 1) {
            *entry = if i < j { random.sample() } else { random.chi(freedom - j) };
        }
    }
}

/// Keeps the singular values above ω(β) times their median, for the aspect ratio β (Gavish and Donoho,
/// IEEE Transactions on Information Theory 60(8), 2014).
pub(super) fn gavish_donoho(spectrum: &Spectrum) -> usize {
    let Spectrum { values, largest_rank: rank, freedom, squares, .. } = spectrum;
    let median = values[(rank - 1) / 2].sqrt().midpoint(values[rank / 2].sqrt());
    let threshold = omega(*rank as f64 / squares.len().max(*freedom) as f64) * median;
    spectrum.count_above(|_| threshold * threshold)
}

/// The threshold for noise of a known size, over the root of the median of the Marchenko-Pastur law.
fn omega(beta: f64) -> f64 {
    const STEPS: usize = 2000;
    let known =
        2.0 * (beta + 1.0) + 8.0 * beta / (beta + 1.0 + (beta * beta + 14.0 * beta + 1.0).sqrt());
    // With x = 1 + β − 2√β·cos θ, the law's density in θ is 2·sin²θ/(π·x), which is smooth.
    let x = |angle: f64| 1.0 + beta - 2.0 * beta.sqrt() * angle.cos();
    let step = PI / STEPS as f64;
    let mut angle = 0.0;
    let mut mass = 0.0;
    let mut density = 0.0;
    while mass < 0.5 {
        let middle = angle + step / 2.0;
        density = 2.0 * middle.sin().powi(2) / (PI * x(middle));
        angle += step;
        mass += density * step;
    }
    (known / x(angle - (mass - 0.5) / density)).sqrt()
}

#[test]
fn omega_has_its_published_values() {
    for (beta, published) in
        [(0.1, 1.6088), (0.25, 1.8369), (0.5, 2.1712), (0.75, 2.5014), (1.0, 2.858)]
    {
        assert!((omega(beta) - published).abs() < 5e-4, "{beta}: {}", omega(beta));
    }
}
