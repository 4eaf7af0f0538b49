//! Minka, "Automatic choice of dimensionality for PCA", NIPS 2000, by its Laplace approximation.
//!
//! The approximation integrates over the rotation in the plane of each pair of axes, and divides by
//! zero where their variances tie. We depart from it there: the likelihood is then constant over the
//! half turn, which is integrated exactly, and no k may part two tied variances.

use std::f64::consts::{LN_2, PI, TAU};

use statrs::function::gamma::ln_gamma;

use super::spectrum::Spectrum;

/// Relative gaps under this are ties.
const TIE: f64 = 1e-9;

/// The k from 1 to d − 1 with the most evidence, or 0 if all the variances tie.
pub(super) fn most_evident(spectrum: &Spectrum) -> usize {
    let Spectrum { values, samples, squares, .. } = spectrum;
    let rank = values.partition_point(|&value| value > 0.0);
    if rank < values.len() || rank == 1 {
        // The model with no noise has unbounded evidence.
        return rank;
    }
    // In wide data the columns are the samples.
    let n = *samples.max(&squares.len()) as f64;
    let d = values.len();
    let is_tied = |large: f64, small: f64| large - small <= TIE * large;
    let mut tails = vec![0.0; d + 1];
    for j in (0..d).rev() {
        tails[j] = tails[j + 1] + values[j];
    }
    // `kept` sums the terms that stay as k grows.
    let mut kept = 0.0;
    let mut best = (f64::NEG_INFINITY, 0);
    for k in 1..d {
        let value = values[k - 1];
        let rest = (d - k) as f64;
        let prior = ln_gamma((rest + 1.0) / 2.0) - (rest + 1.0) / 2.0 * PI.ln() - LN_2;
        kept += prior - n / 2.0 * value.ln() + (TAU / n).ln() / 2.0;
        // A pair's curvature is n·(λᵢ − λⱼ)·(1/λ̂ⱼ − 1/λ̂ᵢ), where λ̂ is λ if kept and else the noise.
        let gap = |small: &f64| {
            if is_tied(value, *small) { PI.ln() } else { (TAU / (n * (value - small))).ln() / 2.0 }
        };
        kept += values[k..].iter().map(gap).sum::<f64>();
        let above = |level: f64, count: usize| -> f64 {
            let larger = values[..count].iter().filter(|&&large| !is_tied(large, level));
            larger.map(|large| (level.recip() - large.recip()).ln() / 2.0).sum()
        };
        kept -= above(value, k - 1);
        let noise = tails[k] / rest;
        let evidence = kept - rest * (n / 2.0 * noise.ln() + above(noise, k));
        if !is_tied(value, values[k]) && evidence > best.0 {
            best = (evidence, k);
        }
    }
    best.1
}
