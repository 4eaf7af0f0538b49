//! One fit of probabilistic PCA: the start, EM, and the components of what EM finds.

use pcalab_linalg::dense::fill;

use crate::analysis::analyse_copy;
use crate::encode::{Observed, Scaling};
use crate::finish::Solution;
use crate::model::{Projection, Variances};
use crate::ppca::em::{Em, Estimate, Parameters};
use crate::ppca::{FLOOR, LatentModel, column_units, overall_size, principal};
use crate::rows::gap_pattern;
use crate::signs::orient;
use crate::{
    Completion, Data, Decomposition, Encoder, Error, Mat, Note, NoteKind, Parameter, Pca,
    Precision, Remedy, Result, Source, Stored, filled_with, packed,
};

pub(super) const NAME: &str = "ppca";
/// The share of the variance in the missing cells that is at first taken for noise.
const FIRST_NOISE: f64 = 0.5;
/// The least variance that a component starts with, as a share of the noise. EM never leaves a column of zeros.
const FIRST_SIGNAL: f64 = 0.01;
/// The gain in log-likelihood for each row at which EM stops, unless a tolerance is given.
const GAIN: f64 = 1e-8;

/// The memory that EM takes for so many `components`.
pub(super) fn bytes(rows: usize, columns: usize, components: usize) -> f64 {
    let systems = packed::size(components + 1) * (rayon::current_num_threads() + 2);
    8.0 * columns as f64 * (rows + systems) as f64
}

/// Rows that may have missing values.
pub(super) struct Incomplete<'a> {
    data: Data<'a>,
    rows: Source<'a>,
    pub observed: Observed,
    /// What standardising divides each column by.
    deviations: Vec<f64>,
    /// The rows with their missing values filled by the columns' means, if any are missing.
    filled: Option<Stored>,
}

impl<'a> Incomplete<'a> {
    pub fn new(data: Data<'a>) -> Result<Self> {
        let rows = data.rows_with_missing_values()?;
        let observed = Observed::of(rows.into())?;
        let deviations = observed.deviations(rows, data.preprocessing());
        let filled = (observed.missing > 0).then(|| filled_with(&observed.mean, rows));
        Ok(Self { data, rows, observed, deviations, filled })
    }

    /// The model with as many components as classical PCA of the filled rows has under these `options`.
    pub fn fit(&self, options: &Pca, most_steps: usize) -> Result<Solution> {
        let filled = self.filled.as_ref().map_or(self.rows, Stored::source);
        let mut start = analyse_copy(filled.into(), options, self.data)?;
        start.pairs.delegate = None;
        start.pairs.choice = None;
        let (rows, columns) = self.rows.shape();
        let count = start.pairs.axes.ncols();
        // The last of d components is no different from noise.
        let order = count.min(columns - 1);
        let needed = bytes(rows, columns, order);
        if needed > options.memory_limit() {
            return Err(Error::Memory { backend: NAME, needed, limit: options.memory_limit() });
        }
        let size = overall_size(start.completion.variances.total);
        let units = column_units(self.scale(), size, columns);
        let closed_form = self.closed_form(&start, order, size);
        if self.observed.missing == 0 {
            self.data.count_iterations(1);
            let latent = self.latent_model(closed_form, units);
            start.completion.variances.noise = self.noise_variance(&latent, count, size);
            start.completion.encoder.latent = Some(latent);
            start.completion.projection = Projection::Probabilistic;
            return Ok(start);
        }

        let mean = &self.observed.mean;
        let cells = &fill(rows, columns, |i, j| (self.rows.get(i, j) - mean[j]) / units[j]);
        let floor = (FLOOR / self.inflation()).sqrt();
        let em = Em { cells, count: self.observed.cells(rows), floor };
        let least_gain = options.tolerance.unwrap_or(GAIN) * rows as f64;
        let estimate = em.search(closed_form, least_gain, most_steps, options.seed)?;
        self.data.count_passes(estimate.steps);
        self.data.count_iterations(estimate.steps);
        let shortfall =
            gap_pattern::disconnection(self.rows).or_else(|| shortfall_of(&estimate, rows));
        let mut solution =
            self.components_of(self.latent_model(estimate.parameters, units), count, size)?;
        solution.pairs.shortfall = shortfall;
        solution.pairs.notes = start.pairs.notes;
        Ok(solution)
    }

    fn scale(&self) -> Option<&[f64]> {
        self.data.preprocessing().standardize.then_some(&self.deviations)
    }

    /// Sums of squares are divided by n for the likelihood, and by n − ddof in the model. This is their ratio.
    fn inflation(&self) -> f64 {
        self.data.sample_count() as f64 / self.data.divisor()
    }

    /// The maximum of the likelihood of the filled rows, from their classical PCA in `start`. Its last
    /// column of weights, after the `order` components, is the shift of the mean.
    fn closed_form(&self, start: &Solution, order: usize, size: f64) -> Parameters {
        let (rows, columns) = self.rows.shape();
        let Variances { ratios, noise: mean_left_out, .. } = &start.completion.variances;
        let left_out = mean_left_out * (rows.min(columns) - ratios.len()) as f64 / (size * size);
        let noise = (left_out + ratios[order..].iter().sum::<f64>()) / (columns - order) as f64;
        // Cells filled with means can pass for components and leave no noise, as blocks of them do. EM that
        // starts with no noise cannot unlearn those, so it starts with some of the variance that is missing.
        let missing = self.observed.missing as f64 / (rows as f64 * columns as f64);
        let noise = noise.max(FLOOR).max(FIRST_NOISE * missing / columns as f64);
        let least = if self.observed.missing > 0 { FIRST_SIGNAL * noise } else { 0.0 };
        let weight = |j: usize, a: usize| {
            if a < order {
                start.pairs.axes[(j, a)] * (ratios[a] - noise).max(least).sqrt()
            } else {
                0.0
            }
        };
        Parameters {
            weights: Mat::from_fn(columns, order + 1, weight) / self.inflation().sqrt(),
            deviation: (noise / self.inflation()).sqrt(),
        }
    }

    /// The distribution with these `parameters`, under the model's divisor.
    fn latent_model(&self, parameters: Parameters, units: Vec<f64>) -> LatentModel {
        let Parameters { weights, deviation } = parameters;
        let columns = weights.nrows();
        let order = weights.ncols() - 1;
        let mean =
            (0..columns).map(|j| self.observed.mean[j] + units[j] * weights[(j, order)]).collect();
        let mut loadings = weights * self.inflation().sqrt();
        loadings.col_mut(order).fill(0.0);
        loadings.truncate(columns, order.max(1));
        LatentModel { mean, units, loadings, noise: deviation.powi(2) * self.inflation() }
    }

    /// The share of the total variance that the floor, or the rounding of the cells, accounts for.
    fn negligible_share(&self, latent: &LatentModel) -> f64 {
        let offsets =
            latent.mean.iter().zip(&latent.units).map(|(mean, unit)| (mean / unit).powi(2));
        let rounding = self.rows.precision().epsilon().powi(2) * (1.0 + offsets.sum::<f64>());
        (rounding / latent.mean.len() as f64).max(2.0 * FLOOR)
    }

    /// The variance in each direction beyond `count` components, in the model's units.
    fn noise_variance(&self, latent: &LatentModel, count: usize, size: f64) -> f64 {
        let is_noisy = count < latent.mean.len() && latent.noise > self.negligible_share(latent);
        if is_noisy { latent.noise * size * size } else { 0.0 }
    }

    /// The first `count` principal components of the `latent` model's covariance, WWᵀ + σ²I.
    fn components_of(&self, latent: LatentModel, count: usize, size: f64) -> Result<Solution> {
        let columns = latent.mean.len();
        // A column of zeros gives the last of d components its axis.
        let mut padded = latent.loadings.clone();
        padded.resize_with(columns, count.min(columns - 1) + 1, |_, _| 0.0);
        let (mut axes, strengths) = principal(&padded)?;
        axes.truncate(columns, count);
        orient(axes.as_mut(), self.rows.precision());

        let negligible = 8.0 * self.negligible_share(&latent);
        let variance = |strength: &f64| {
            let share = strength + latent.noise;
            if share > negligible { share * size * size } else { 0.0 }
        };
        let explained: Vec<f64> = strengths[..count].iter().map(variance).collect();
        let is_swamped =
            |&deviation: &f64| deviation > 0.0 && (deviation / size).powi(2) < 1e3 * FLOOR;
        if explained.contains(&0.0)
            && self.scale().is_none()
            && self.deviations.iter().any(is_swamped)
        {
            let reason = "the columns differ too much in size for the small components to be found";
            return Err(Error::unsuited(NAME, reason, [Remedy::Standardize]));
        }
        let noise = self.noise_variance(&latent, count, size);
        let total = explained.iter().sum::<f64>() + (columns - count) as f64 * noise;
        let ratio = |variance: &f64| if total > 0.0 { variance / total } else { 0.0 };
        let variances = Variances {
            samples: self.data.sample_count(),
            weighted_divisor: None,
            explained: explained.clone(),
            ratios: explained.iter().map(ratio).collect(),
            total,
            noise,
            rank: explained.partition_point(|&variance| variance > 0.0),
        };

        let deviation = |j: usize| {
            if self.scale().is_some() || self.deviations[j] == 0.0 {
                self.deviations[j]
            } else {
                size * (latent.loadings.row(j).squared_norm_l2() + latent.noise).sqrt()
            }
        };
        let mut encoder = Encoder::new(Scaling {
            preprocessing: self.data.preprocessing(),
            mean: latent.mean.clone(),
            deviation: (0..columns).map(deviation).collect(),
        });
        encoder.latent = Some(latent);
        Ok(Solution {
            pairs: Decomposition::stable(explained, axes, Precision::F64),
            completion: Completion::new(encoder, Projection::Probabilistic, variances),
        })
    }
}

/// The shortfall of an `estimate` from so many `rows`, if EM ran out of steps.
fn shortfall_of(estimate: &Estimate, rows: usize) -> Option<Note> {
    if estimate.is_converged {
        return None;
    }
    let last_gain = match estimate.history[..] {
        [.., before, after] => after - before,
        _ => f64::INFINITY,
    };
    let text = format!(
        "after {} steps of EM, the last still added {:.1e} to each row's log-likelihood",
        estimate.steps,
        last_gain.abs() / rows as f64
    );
    Some(Note::new(NoteKind::OutOfSteps, text).with([Remedy::Lower(Parameter::Components)]))
}
