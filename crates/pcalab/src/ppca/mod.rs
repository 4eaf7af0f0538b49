//! Probabilistic PCA of data with gaps (Tipping and Bishop, JRSS B 61(3), 1999).
//!
//! **Method.** A row is μ + W·z + σ·e, for standard normal z and e. With no gaps, the maximum of the
//! likelihood is classical PCA, with σ² the mean of the d − k variances left out. That closed form, on
//! data filled with means, is the start for [`em`], which gets [`restarts`] where it could be misled.
//!
//! **Cost.** About n·(d + k)·k² operations a step, two copies of the data, and d·k² numbers a thread.
//!
//! **Accuracy.** It assumes that whether a cell is missing does not depend on its value.

mod completion;
mod em;
mod posterior;
mod restarts;

use pcalab_linalg::dense::{fill, orthonormalize, product};
use pcalab_linalg::factor::eigen_by_svd;
use pcalab_linalg::{ColumnTransform, Shifted};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::em::{Em, Parameters};
use self::posterior::{BLOCK, Inference, Posterior};
use crate::finish::orient;
use crate::impute::Observed;
use crate::model::{Map, columns};
use crate::{
    Error, Mat, Model, Note, NoteKind, Parameter, Pca, Precision, Remedy, Result, Run, Source,
    Stored,
};
use crate::{gap_pattern, packed};

/// The least σ², as a share of the total variance.
const FLOOR: f64 = 1e-24;
/// The share of the variance in the gaps that is at first taken for noise.
const FIRST_NOISE: f64 = 0.5;
/// The gain in log-likelihood for each row at which EM stops, unless a tolerance is given.
const GAIN: f64 = 1e-8;

/// The distribution of (x − `mean`)/`units`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ppca {
    mean: Vec<f64>,
    units: Vec<f64>,
    /// W, with a column of zeros if it has none.
    #[serde(with = "columns")]
    loadings: Mat<f64>,
    /// σ².
    noise: f64,
}

impl Ppca {
    /// The distribution that a `model` with axes stands for, given the variance of its `noise`.
    pub fn of(model: &Model, noise: f64) -> Result<Self> {
        let (axes, size) = (model.axes()?, size_of(model));
        let noise = (noise / (size * size)).max(FLOOR);
        let length =
            |a: usize| (model.explained_variance[a] / (size * size) - noise).max(0.0).sqrt();
        let loadings = Mat::from_fn(axes.nrows(), axes.ncols(), |j, a| axes[(j, a)] * length(a));
        Ok(Self {
            mean: model.mean.clone(),
            units: units(model, &model.deviation),
            loadings,
            noise,
        })
    }

    pub fn fits(&self, columns: usize) -> bool {
        [self.mean.len(), self.units.len(), self.loadings.nrows()] == [columns; 3]
            && self.noise > 0.0
            && self.units.iter().all(|&unit| unit > 0.0)
    }

    /// `rows` with each gap filled by its mean given the rest of its row.
    pub fn impute(&self, rows: Source<'_>) -> Stored {
        let fitted = product(self.scores(rows).as_ref(), self.loadings.transpose());
        Stored::from_fn(rows.precision(), rows.shape(), |i, j| match rows.get(i, j) {
            gap if gap.is_nan() => self.mean[j] + self.units[j] * fitted[(i, j)],
            cell => cell,
        })
    }

    /// The logarithm of the density of each row's cells that are there.
    pub fn log_likelihood(&self, rows: Source<'_>) -> Vec<f64> {
        let logarithms = Mat::from_fn(self.units.len(), 1, |j, _| self.units[j].ln());
        let in_own_units = |found: Posterior| -> Vec<f64> {
            let stretch = product(found.mask.as_ref(), logarithms.as_ref());
            found
                .log_likelihoods
                .iter()
                .zip(stretch.col_as_slice(0))
                .map(|(level, stretch)| level - stretch)
                .collect()
        };
        self.by_blocks(rows, in_own_units).concat()
    }

    fn by_blocks<T: Send>(&self, rows: Source<'_>, work: impl Fn(Posterior) -> T + Sync) -> Vec<T> {
        let ((count, columns), inference) =
            (rows.shape(), Inference::new(self.loadings.as_ref(), self.noise));
        let block = |start: usize| {
            let cell = |i: usize, j: usize| (rows.get(start + i, j) - self.mean[j]) / self.units[j];
            work(inference.posterior(Mat::from_fn(BLOCK.min(count - start), columns, cell)))
        };
        (0..count).into_par_iter().step_by(BLOCK).map(block).collect()
    }
}

/// The root of the total variance.
fn size_of(model: &Model) -> f64 {
    Some(model.total_variance.sqrt()).filter(|&size| size > 0.0).unwrap_or(1.0)
}

/// What each column is divided by, so that the total variance is about 1.
fn units(model: &Model, deviations: &[f64]) -> Vec<f64> {
    let scale = |deviation: f64| {
        if model.preprocessing.standardize && deviation > 0.0 { deviation } else { 1.0 }
    };
    deviations.iter().map(|&deviation| scale(deviation) * size_of(model)).collect()
}

/// The model of `source` with as many components as `start`, which is PCA of it filled with means.
pub(crate) fn fit(
    pca: &Pca,
    source: Source<'_>,
    observed: &Observed,
    start: Model,
    most_steps: usize,
) -> Result<Model> {
    let ((rows, columns), count) = (source.shape(), start.n_components());
    // The last of d components is no different from noise.
    let order = count.min(columns - 1);
    let needed = 8.0
        * columns as f64
        * (rows + packed::size(order + 1) * (rayon::current_num_threads() + 2)) as f64;
    if needed > pca.memory_limit() {
        return Err(Error::Memory { backend: "ppca", needed, limit: pca.memory_limit() });
    }
    // Sums of squares are divided by n for the likelihood, and by n − ddof in the model.
    let inflation = rows as f64 / (rows - pca.preprocessing.ddof) as f64;
    let (size, units) = (size_of(&start), units(&start, &observed.deviation));

    let shares = &start.explained_variance_ratio;
    let left_out = start.noise_variance * (rows.min(columns) - count) as f64 / (size * size);
    let noise =
        ((left_out + shares[order..].iter().sum::<f64>()) / (columns - order) as f64).max(FLOOR);
    // Gaps filled with means can pass for components and leave no noise, as blocks of them do. EM that
    // starts with no noise cannot unlearn those, so it starts with some of the variance that is missing.
    let missing = observed.gaps as f64 / (rows as f64 * columns as f64);
    let noise = noise.max(FIRST_NOISE * missing / columns as f64);
    let axes = start.axes()?;
    // EM never leaves a column of zeros.
    let length = |a: usize| {
        (shares[a] - noise).max(if observed.gaps > 0 { 0.01 * noise } else { 0.0 }).sqrt()
    };
    let weights =
        Mat::from_fn(
            columns,
            order + 1,
            |j, a| if a < order { axes[(j, a)] * length(a) } else { 0.0 },
        );
    let mut found =
        Parameters { weights: weights / inflation.sqrt(), deviation: (noise / inflation).sqrt() };
    let mut run = Run { iterations: Some(1), ..start.run.clone() };
    if observed.gaps > 0 {
        let cells = &fill(rows, columns, |i, j| (source.get(i, j) - observed.mean[j]) / units[j]);
        let em =
            Em { cells, count: rows * columns - observed.gaps, floor: (FLOOR / inflation).sqrt() };
        let estimate =
            em.search(found, pca.tolerance.unwrap_or(GAIN) * rows as f64, most_steps, pca.seed)?;
        run.shortfall = (!estimate.is_converged).then(|| {
            let last = estimate.history.iter().rev().take(2).fold(0.0, |later, level| level - later);
            Note::new(NoteKind::OutOfSteps, format!("after {} steps of EM, the last still added {:.1e} to each row's log-likelihood", estimate.steps, last.abs() / rows as f64)).with([Remedy::Lower(Parameter::Components)])
        });
        run.shortfall = gap_pattern::disconnection(source).or(run.shortfall);
        (run.passes, run.iterations, run.residuals) =
            (run.passes + estimate.steps, Some(estimate.steps), vec![]);
        found = estimate.parameters;
    }
    (run.backend, run.choice) = ("ppca".into(), None);

    let mean: Vec<f64> =
        (0..columns).map(|j| observed.mean[j] + units[j] * found.weights[(j, order)]).collect();
    let mut loadings = found.weights * inflation.sqrt();
    loadings.col_mut(order).fill(0.0);
    let noise = found.deviation.powi(2) * inflation;
    let (mut components, strengths) = principal(&loadings)?;
    loadings.truncate(columns, order.max(1));
    let deviation = match pca.preprocessing.standardize {
        true => observed.deviation.clone(),
        false => (0..columns)
            .map(|j| match observed.deviation[j] {
                0.0 => 0.0,
                _ => size * (loadings.row(j).squared_norm_l2() + noise).sqrt(),
            })
            .collect(),
    };
    // A variance is zero if the floor, or the rounding of the cells, accounts for it.
    let offsets = mean.iter().zip(&units).map(|(mean, unit)| (mean / unit).powi(2));
    let rounding =
        source.precision().epsilon().powi(2) * (1.0 + offsets.sum::<f64>()) / columns as f64;
    let least = rounding.max(2.0 * FLOOR);
    let ppca = Some(Ppca { mean: mean.clone(), units, loadings, noise });
    let left_out =
        |noise: f64| if count < columns && noise > least { noise * size * size } else { 0.0 };
    if observed.gaps == 0 {
        return Ok(Model { run, ppca, noise_variance: left_out(noise), ..start });
    }

    components.truncate(columns, count);
    orient(components.as_mut(), source.precision());
    let variance = |a: usize| {
        Some(strengths[a] + noise)
            .filter(|&share| share > 8.0 * least)
            .map_or(0.0, |share| share * size * size)
    };
    let explained_variance: Vec<f64> = (0..count).map(variance).collect();
    let is_swamped = |&deviation: &f64| deviation > 0.0 && (deviation / size).powi(2) < 1e3 * FLOOR;
    if explained_variance.contains(&0.0)
        && !pca.preprocessing.standardize
        && observed.deviation.iter().any(is_swamped)
    {
        let reason = "the columns differ too much in size for the small components to be found";
        return Err(Error::unsuited("ppca", reason, [Remedy::Standardize]));
    }
    let total_variance =
        explained_variance.iter().sum::<f64>() + (columns - count) as f64 * left_out(noise);
    let share = |variance: &f64| if total_variance > 0.0 { variance / total_variance } else { 0.0 };
    Ok(Model {
        mean,
        deviation,
        map: Map::Classical { components },
        rank: explained_variance.partition_point(|&variance| variance > 0.0),
        explained_variance_ratio: explained_variance.iter().map(share).collect(),
        explained_variance,
        total_variance,
        noise_variance: left_out(noise),
        run,
        ppca,
        ..start
    })
}

/// The eigenvectors and eigenvalues of WWᵀ, one for each column of W.
fn principal(loadings: &Mat<f64>) -> Result<(Mat<f64>, Vec<f64>)> {
    let frame = ColumnTransform::identity(loadings.ncols());
    let triangle =
        Shifted::new(Source::F64(loadings.as_ref()), &frame, Precision::F64).r_factor(None);
    let eigen = eigen_by_svd(triangle.as_ref(), loadings.ncols())?;
    let mut axes = product(loadings.as_ref(), eigen.vectors.as_ref());
    orthonormalize(axes.as_mut(), 0);
    Ok((axes, eigen.values))
}
