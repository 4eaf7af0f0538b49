//! How much of the planted signal a model got back from spoilt data.

use pcalab::backends::Auto;
use pcalab::{Family, Mat, MatRef, Model, Pca, Result, Source, Stored, Tolerance, text};
use pcalab_data::Truth;
use pcalab_linalg::dense::{add_product, center_columns, product};
use pcalab_linalg::factor::spectral_norm;

use super::{Measures, Trial};
use crate::compare::attempt::Found;
use crate::solver::Solution;

/// A fit to noisy or trimmed rows may leave this many times the error that no fit could avoid.
const LEEWAY: f64 = 1.1;

/// An answer beside the planted truth.
#[derive(Default)]
pub struct Recovery {
    /// The measures that apply to this generator and this family.
    pub measures: Measures,
    /// For a robust model, how it missed the signal, if it did.
    pub miss: Option<String>,
}

impl Recovery {
    /// Holds what was `found` in the data of a `trial`, with the options `pca`, to any `truth`.
    pub fn of(
        found: &Found,
        trial: &Trial,
        pca: &Pca,
        source: Source<'_>,
        truth: Option<&Truth>,
    ) -> Result<Self> {
        let mut recovery = Self::default();
        let Some(truth) = truth else { return Ok(recovery) };
        if !truth.positions.is_empty()
            && let Some(scores) = scores(found, source)?
        {
            let correlation = best_correlation(scores, &truth.positions);
            recovery.measures.push(("position_correlation", correlation));
        }
        let is_robust = found.family() == Family::Robust;
        let is_sampled = trial.recipe().is_some_and(|recipe| recipe.generator.is_sampled());
        if !is_robust && !is_sampled && truth.clean.is_none() {
            return Ok(recovery);
        }
        let Some(axes) = axes(found, pca)? else { return Ok(recovery) };
        let mut sine = None;
        if truth.axes.ncols() > 0 && !pca.preprocessing.standardize {
            let measured = planted_sine(axes.as_ref(), truth)?;
            recovery.measures.push(("planted_sine", measured));
            sine = Some(measured);
        }
        if is_sampled {
            return Ok(recovery);
        }
        // One that splits cells sets out to give back all of the signal, and not just k components of it.
        let (restored, splits_cells) = match found {
            Found::Model(model) => {
                (recovery.restore(model, source, truth)?, model.subspace().is_some())
            }
            Found::Solution(Solution::LowRank(part)) => {
                (Stored::F64(part.clone()), truth.corrupt_rows.is_empty())
            }
            Found::Solution(_) => (projected(axes.as_ref(), source, pca)?, false),
        };
        let signal = sound_rows(
            truth.clean.as_ref().map_or(source, |clean| Source::F64(clean.as_ref())),
            truth,
        );
        let error = (sound_rows(restored.source(), truth) - &signal).norm_l2() / spread(&signal);
        recovery.measures.push(("recovery_error", error));
        if is_robust {
            let noise = trial.recipe().map_or(0.0, |recipe| recipe.noise);
            let cells = (signal.nrows() * signal.ncols()) as f64;
            let rounding = source.precision().epsilon() * signal.norm_l2();
            let left_out = if splits_cells { 0.0 } else { left_out(&signal, axes.ncols(), pca)? };
            let unavoidable = (noise * cells.sqrt() + rounding + left_out) / spread(&signal);
            let is_exact = splits_cells && noise == 0.0;
            recovery.miss = miss(error, unavoidable, sine.filter(|_| is_exact));
        }
        Ok(recovery)
    }

    /// The rows as the model gives them back. What it flags on the way is measured.
    fn restore(&mut self, model: &Model, source: Source<'_>, truth: &Truth) -> Result<Stored> {
        if let Some(limits) = model.fence() {
            let distances = model.distances_source(source)?;
            let flags = distances.iter().map(|row| limits.flags(row));
            self.measures.push(("misflagged", disagreements(flags, &truth.corrupt_rows)));
        }
        if model.subspace().is_none() {
            return Ok(Stored::F64(rebuilt(model, source)?));
        }
        let parts = model.split_source(source)?;
        let (rows, columns) = source.shape();
        let flags = (0..rows * columns)
            .map(|cell| parts.sparse.source().get(cell % rows, cell / rows) != 0.0);
        self.measures.push(("misflagged", disagreements(flags, &truth.corrupt_cells)));
        Ok(parts.low_rank)
    }
}

/// The norm of what the best `count` components leave out of the `signal`, under the options `pca`.
fn left_out(signal: &Mat<f64>, count: usize, pca: &Pca) -> Result<f64> {
    if count >= signal.nrows() {
        return Ok(0.0);
    }
    let pca = Pca::new().components(count).standardize(pca.preprocessing.standardize);
    let best = pca.fit_with(&Auto, signal)?;
    Ok((rebuilt(&best, Source::F64(signal.as_ref()))? - signal).norm_l2())
}

/// How a robust answer missed the signal: by an `error` of over a percent beyond what is `unavoidable`
/// or, where the signal can be had exactly and so there is a `sine` to hold it to, by over a degree.
fn miss(error: f64, unavoidable: f64, sine: Option<f64>) -> Option<String> {
    let allowed = Tolerance::VISIBLE_SHARE + LEEWAY * unavoidable;
    if error > allowed {
        let [error, allowed] = [error, allowed].map(text::percent);
        return Some(format!(
            "it misses the planted signal by {error}, where {allowed} is allowed"
        ));
    }
    let sine = sine.filter(|&sine| sine > Tolerance::VISIBLE_SINE)?;
    let angle = text::degrees(sine.asin().to_degrees());
    Some(format!("its axes are {angle} from the planted ones"))
}

/// The axes of an answer to a fit with the options `pca`, one a column, if it has any.
fn axes(found: &Found, pca: &Pca) -> Result<Option<Mat<f64>>> {
    let of_model = |model: &Model| Some(model.components()?.transpose().to_owned());
    Ok(match found {
        Found::Model(model) => of_model(model),
        Found::Solution(Solution::LowRank(part)) => of_model(&pca.fit_with(&Auto, part)?),
        Found::Solution(Solution::Axes { components, .. }) => {
            Some(components.transpose().to_owned())
        }
        Found::Solution(Solution::Scores { .. }) => None,
    })
}

/// The scores of the training rows, if the answer has them.
fn scores(found: &Found, source: Source<'_>) -> Result<Option<Mat<f64>>> {
    Ok(match found {
        Found::Model(model) => Some(model.transform_source(source)?),
        Found::Solution(Solution::Scores { scores, .. }) => Some(scores.clone()),
        Found::Solution(_) => None,
    })
}

/// The rows of `source`, projected on the `axes` of a fit with the options `pca`.
fn projected(axes: MatRef<'_, f64>, source: Source<'_>, pca: &Pca) -> Result<Stored> {
    let encoder = pca.encoder(source)?;
    let unit = |j: usize| encoder.scale().map_or(1.0, |scale| scale[j]);
    let multipliers = encoder.multipliers();
    let (rows, columns) = source.shape();
    let centred =
        Mat::from_fn(rows, columns, |i, j| (source.get(i, j) - encoder.mean()[j]) * multipliers[j]);
    let scores = product(centred.as_ref(), axes);
    let within = product(scores.as_ref(), axes.transpose());
    Ok(Stored::F64(Mat::from_fn(rows, columns, |i, j| {
        encoder.mean()[j] + unit(j) * within[(i, j)]
    })))
}

fn rebuilt(model: &Model, source: Source<'_>) -> Result<Mat<f64>> {
    model.inverse_transform(&model.transform_source::<f64>(source)?)
}

/// No method sets out to repair a row that is corrupt as a whole, so those are left out.
fn sound_rows(source: Source<'_>, truth: &Truth) -> Mat<f64> {
    let (rows, columns) = source.shape();
    let sound: Vec<usize> =
        (0..rows).filter(|row| truth.corrupt_rows.binary_search(row).is_err()).collect();
    Mat::from_fn(sound.len(), columns, |i, j| source.get(sound[i], j))
}

/// The Frobenius norm of `rows` about their mean.
fn spread(rows: &Mat<f64>) -> f64 {
    let mut centred = rows.clone();
    center_columns(centred.as_mut());
    centred.norm_l2()
}

/// The sine of the largest angle from the model's leading axes to the span of as many planted ones,
/// and of any that those do not stand apart from.
fn planted_sine(axes: MatRef<'_, f64>, truth: &Truth) -> Result<f64> {
    let count = axes.ncols().min(truth.axes.ncols());
    let width = match truth.variances.get(count - 1) {
        Some(last) => truth.variances.partition_point(|variance| variance >= last),
        None => truth.axes.ncols(),
    };
    let mut outside = axes.subcols(0, count).to_owned();
    let span = truth.axes.subcols(0, width);
    let inside = product(span.transpose(), outside.as_ref());
    add_product(outside.as_mut(), -1.0, span, inside.as_ref());
    Ok(spectral_norm(outside.as_ref())?.min(1.0))
}

/// How many `flags` are not set just at the ascending `planted` places.
fn disagreements(flags: impl Iterator<Item = bool>, planted: &[usize]) -> f64 {
    let is_planted = |place: usize| planted.binary_search(&place).is_ok();
    flags.enumerate().filter(|&(place, flag)| flag != is_planted(place)).count() as f64
}

/// The largest magnitude of Pearson's correlation between `positions` and a column of `scores`.
fn best_correlation(mut scores: Mat<f64>, positions: &[f64]) -> f64 {
    let mut positions = Mat::from_fn(positions.len(), 1, |i, _| positions[i]);
    center_columns(scores.as_mut());
    center_columns(positions.as_mut());
    let products = product(scores.transpose(), positions.as_ref());
    let correlation =
        |j: usize| products[(j, 0)].abs() / (scores.col(j).norm_l2() * positions.norm_l2());
    (0..scores.ncols()).map(correlation).fold(0.0, f64::max)
}
