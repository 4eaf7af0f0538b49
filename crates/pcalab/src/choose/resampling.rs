//! The rules that refit parts of the rows.

use pcalab_linalg::dense::{product, solve_positive};
use pcalab_linalg::random::Random;
use pcalab_linalg::{ColumnTransform, Shifted};

use super::spectrum::Spectrum;
use crate::classical::Cheapest;
use crate::finish::inner_model;
use crate::scree::{Verdict, too_many};
use crate::{Mat, Model, Pca, Precision, Result, Source};

/// The most components that are tried.
const MOST: usize = 100;
const SPLITS: usize = 9;
const FOLDS: usize = 5;

/// Classical PCA of some `rows`. An angle or an error needs few digits.
fn refit(pca: &Pca, source: Source<'_>, rows: &[usize], count: usize) -> Result<Model> {
    let options = Pca { tolerance: Some(1e-3), ..pca.plain() };
    inner_model(&Cheapest, &options.components(count), source.pick(rows).source().into())
}

/// How many components `rows` of the data can show. The span of all of them says nothing.
fn reach(rows: usize, spectrum: &Spectrum) -> usize {
    let found =
        if spectrum.values.len() < spectrum.largest_rank { spectrum.values.len() } else { MOST };
    (rows - 1).min(spectrum.squares.len() - 1).min(found).max(1)
}

fn within(count: usize, reach: usize, spectrum: &Spectrum) -> Verdict {
    let is_capped = count == reach
        && [MOST, spectrum.values.len()].contains(&reach)
        && reach + 1 < spectrum.largest_rank;
    if is_capped { Err(too_many(reach)) } else { Ok(count) }
}

/// The largest k for which, in most random splits, the halves' spans are within 45° of each other.
/// It is the largest and not the first to fail, since tied components are unstable one by one.
pub(super) fn stable(pca: &Pca, source: Source<'_>, spectrum: &Spectrum) -> Result<Verdict> {
    let rows = source.shape().0;
    let mut random = Random::new(pca.seed);
    // Spans of over half the dimensions must overlap, and agree whenever the last few axes do.
    let reach = reach(rows / 2, spectrum).min(spectrum.squares.len().div_ceil(2));
    let mut votes = vec![0; reach + 1];
    for _ in 0..SPLITS {
        let order = random.shuffled(rows);
        let half = |start: usize| {
            let mut half = order[start..start + rows / 2].to_vec();
            half.sort_unstable();
            refit(pca, source, &half, reach)
        };
        let one = half(0)?;
        let other = half(rows / 2)?;
        let overlaps = product(one.axes()?.transpose(), other.axes()?);
        for (k, count) in
            votes.iter_mut().enumerate().take(one.rank().min(other.rank()) + 1).skip(1)
        {
            // The cosines of the angles are the singular values of M, so MᵀM − I/2 must be positive.
            let leading = overlaps.get(..k, ..k);
            let mut margin = product(leading.transpose(), leading);
            for j in 0..k {
                margin[(j, j)] -= 0.5;
            }
            *count += usize::from(solve_positive(margin, Mat::zeros(k, 0).as_mut()).is_some());
        }
    }
    Ok(within(votes.iter().rposition(|count| 2 * count > SPLITS).unwrap_or(0), reach, spectrum))
}

/// The k with the least squared error when each cell of a held-out row is predicted, by least squares,
/// from the other cells of that row (Bro, Kjeldahl, Smilde and Kiers, 2008).
///
/// That error is the cell's ordinary residual over 1 − h, where h is its column's leverage. Without
/// that divisor the cell would help to predict itself, and the error would fall with every k.
pub(super) fn predictive(pca: &Pca, source: Source<'_>, spectrum: &Spectrum) -> Result<Verdict> {
    let (rows, columns) = source.shape();
    let reach = reach(rows - rows.div_ceil(FOLDS), spectrum);
    let order = Random::new(pca.seed).shuffled(rows);
    let mut errors = vec![0.0; reach + 1];
    let unit = spectrum.variance(spectrum.total).sqrt();
    for fold in 0..FOLDS {
        let (held, kept): (Vec<_>, Vec<_>) = (0..rows).partition(|&row| order[row] % FOLDS == fold);
        let model = refit(pca, source, &kept, reach)?;
        let held = source.pick(&held);
        let weights = model.encoder().multipliers().iter().map(|weight| weight / unit).collect();
        let transform = ColumnTransform::new(model.mean().into(), weights);
        let axes = model.axes()?;
        let held = Shifted::new(held.source(), &transform, Precision::F64);
        // With G the held-out Gram matrix, column j's residuals have the sum of squares
        // Gⱼⱼ − 2·Σ vⱼₐ(GV)ⱼₐ + Σ vⱼₐvⱼᵦ(VᵀGV)ₐᵦ.
        let mut squares = held.column_sums().squares;
        let images = held.gram_times(axes);
        let mut moments = product(axes.transpose(), images.as_ref());
        for a in 0..reach {
            moments[(a, a)] /= 2.0;
            moments.col_mut(a).get_mut(a + 1..).fill(0.0);
        }
        let crossed = product(axes, moments.as_ref());
        let mut leverages = vec![0.0; columns];
        errors[0] += squares.iter().sum::<f64>();
        for a in 0..reach {
            for j in 0..columns {
                let weight = if a < model.rank() { axes[(j, a)] } else { 0.0 };
                squares[j] += 2.0 * weight * (crossed[(j, a)] - images[(j, a)]);
                leverages[j] += weight * weight;
                errors[a + 1] += squares[j].max(0.0) / (1.0 - leverages[j]).max(1e-6).powi(2);
            }
        }
    }
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min) + 1e-12 * errors[0];
    Ok(within(errors.iter().position(|&error| error <= least).unwrap_or(0), reach, spectrum))
}
