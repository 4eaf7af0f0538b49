//! Finds the good rows: a start that outliers cannot drag, a core of half the rows, and then every
//! row that the core accepts.

use pcalab_linalg::dense::{column_norms, fill, product};
use rayon::prelude::*;

use pcalab_linalg::statistics::{median, ranked, typical_size};

use crate::analysis::classical_model;
use crate::model::{Tails, held_out};
use crate::outliers::{ControlLimits, Distance, Ellipsoid, picked};
use crate::robust::{column, middle_and_spread, without_repeats};
use crate::{Error, Mat, Model, Note, NoteKind, Pca, Result, Source, Stored};

const CONCENTRATION_STEPS: usize = 3;
const MOST_GROWTH_STEPS: usize = 100;
/// The least level at which the core grows. At a lower one it would lose so much of its tail that its
/// spread would be too small.
const GROWTH_LEVEL: f64 = 0.999;
/// Rows that have lost their tail set a limit with a tail about a third larger, so less is asked for.
const TRUNCATION: f64 = 0.75;
/// With this many rows, the tail is twice as large again. The `outlier-limits` experiment set the figure.
const SHORT_TABLE: f64 = 10.0;
/// The most tight clusters that are looked for, one after another.
const MOST_CLUSTERS: usize = 3;
/// The rows that give a cluster's direction, and so the fewest in one.
const CLUSTER_SEEDS: usize = 5;
/// The robust standard deviations by which a cluster stands out in that direction.
const CLUSTER_DISTANCE: f64 = 3.0;
/// The most that its typical distance from the span may be, as a share of the other rows'.
const CLUSTER_TIGHTNESS: f64 = 0.7;

/// PCA of some of the rows, and where all of them lie.
struct Trial {
    /// Ascending.
    kept: Vec<usize>,
    rows: Stored,
    model: Model,
    distances: Vec<Distance>,
}

impl Trial {
    fn new(source: Source<'_>, kept: &[usize], pca: &Pca) -> Result<Self> {
        let rows = source.pick(kept);
        let model = classical_model(rows.source().into(), pca)?;
        // A column of a few values, such as 0 and 1, can be constant in the core by chance. If many
        // other rows differ in it, it must not keep them out.
        let is_discrete = |&j: &usize| {
            10 * column(source, j).filter(|&cell| cell != model.mean()[j]).count()
                >= source.shape().0
        };
        let ignored: Vec<usize> =
            model.constant_columns().into_iter().filter(is_discrete).collect();
        let distances = model.distances_from(model.axes()?, source, &ignored);
        Ok(Self { kept: kept.to_vec(), rows, model, distances })
    }

    /// The limits that the `good` rows set, and the `candidates` that are within them. Each row is put
    /// where it would lie if it had no part in the fit.
    fn judge(
        &self,
        source: Source<'_>,
        good: &[usize],
        candidates: &[usize],
        level: f64,
    ) -> Result<(ControlLimits, Vec<usize>)> {
        if !self.model.can_have_limits() {
            return Err(Error::invalid(
                "the number of components",
                self.model.rank(),
                "well under half the rows",
            ));
        }
        let held = held_out(&self.model, source, &self.distances, &self.kept, 1.0)?;
        let mut distances = self.distances.clone();
        for (&row, distance) in self.kept.iter().zip(held.distances) {
            distances[row] = distance;
        }
        let lost = (1.0 - level).min(1.0 - GROWTH_LEVEL) * (1.0 - TRUNCATION);
        let tails = Tails::Normal { largest_residual: held.largest_residual };
        let good = picked(&distances, good);
        let mut limits = ControlLimits::around(&self.model, &good, level + lost, tails);
        if level < GROWTH_LEVEL {
            // The limit on Q rests on the rows' own moments, so the lost tail tells on it at any level.
            // In a short table, a single good row that was lost is a large part of that tail.
            let rows = good.len() as f64;
            let tail = (1.0 - level) * TRUNCATION * rows / (rows + SHORT_TABLE);
            limits.orthogonal_cutoff =
                ControlLimits::around(&self.model, &good, 1.0 - tail, tails).orthogonal_cutoff;
        }
        limits.level = level;
        let accepted =
            candidates.iter().copied().filter(|&row| !limits.flags(&distances[row])).collect();
        Ok((limits, accepted))
    }

    /// The `candidates` without a tight cluster among the kept rows, if there is one.
    ///
    /// In many dimensions such a cluster need be no further from the centre than the good rows are. But
    /// given a few spare components it takes one for itself. Its rows are then the closest to the span,
    /// and in their own direction they stand far from all others.
    fn without_tight_cluster(
        &self,
        source: Source<'_>,
        candidates: &[usize],
        pca: &Pca,
    ) -> Result<Option<Vec<usize>>> {
        let room = source.shape().1.min(self.kept.len()) / 2;
        let count = (self.model.rank() + MOST_CLUSTERS).min(room);
        if count == 0 {
            return Ok(None);
        }
        let Self { model, distances, .. } = Self::new(source, &self.kept, &pca.components(count))?;
        if model.rank() < count || model.noise_variance() == 0.0 {
            return Ok(None);
        }
        let scores: Mat<f64> = model.transform_source(source)?;
        let orthogonal = |row: usize| distances[row].orthogonal;
        let mut closest = self.kept.clone();
        closest.sort_by(|&a, &b| orthogonal(a).total_cmp(&orthogonal(b)));
        closest.truncate(CLUSTER_SEEDS);
        let direction = Mat::from_fn(count, 1, |j, _| {
            closest.iter().map(|&row| scores[(row, j)]).sum::<f64>() / model.explained_variance()[j]
        });
        let places = product(scores.as_ref(), direction.as_ref());
        let (middle, spread) = middle_and_spread(candidates.iter().map(|&row| places[(row, 0)]));
        let (cluster, others): (Vec<usize>, Vec<usize>) = candidates
            .iter()
            .partition(|&&row| places[(row, 0)] - middle > CLUSTER_DISTANCE * spread);
        let typical =
            |rows: &[usize]| median(&mut Vec::from_iter(rows.iter().map(|&row| orthogonal(row))));
        let is_cluster = closest.iter().all(|row| cluster.binary_search(row).is_ok())
            && typical(&cluster) < CLUSTER_TIGHTNESS * typical(&others);
        Ok(is_cluster.then_some(others))
    }
}

/// The good rows, and how they were reached.
struct GoodRows {
    trial: Trial,
    steps: usize,
    is_unfinished: bool,
}

/// The core of the `candidates`, with every other candidate that it comes to accept.
///
/// The core's spread is too small, so its limits let in only some good rows. Each refit widens them,
/// until they meet the gap before the outliers or the tail of the good rows.
fn grow(
    source: Source<'_>,
    candidates: &[usize],
    pca: &Pca,
    count: usize,
    level: f64,
) -> Result<GoodRows> {
    let mut trial = Trial::new(source, &core(source, candidates, pca, count)?, pca)?;
    let least = trial.kept.len();
    for steps in 1..=MOST_GROWTH_STEPS {
        let (_, accepted) =
            trial.judge(source, &trial.kept, candidates, level.max(GROWTH_LEVEL))?;
        // Once it has stopped growing, rows at the limits may go in and out for ever.
        let is_last = accepted.len() <= trial.kept.len() + candidates.len() / 1000;
        if accepted != trial.kept && accepted.len() >= least {
            trial = Trial::new(source, &accepted, pca)?;
        }
        if is_last {
            return Ok(GoodRows { trial, steps, is_unfinished: false });
        }
    }
    Ok(GoodRows { trial, steps: MOST_GROWTH_STEPS, is_unfinished: true })
}

/// The good rows, and the limits that tell them from the others.
pub(super) struct Trimmed {
    pub rows: Stored,
    pub limits: ControlLimits,
    /// The refits that it took.
    pub iterations: usize,
    pub shortfall: Option<Note>,
}

/// The rows that `count` components take: half of them must be enough for limits.
pub(super) fn least_rows(count: usize) -> usize {
    2 * (count + 2)
}

/// `source` must be finite, with at least the [`least_rows`] for `count` components.
pub(super) fn trim(source: Source<'_>, pca: &Pca, count: usize, level: f64) -> Result<Trimmed> {
    let rows = source.shape().0;
    let mut candidates: Vec<usize> = (0..rows).collect();
    let mut growth = grow(source, &candidates, pca, count, level)?;
    let mut iterations = CONCENTRATION_STEPS + growth.steps;
    for _ in 0..MOST_CLUSTERS {
        let Some(others) = growth.trial.without_tight_cluster(source, &candidates, pca)? else {
            break;
        };
        if others.len() < (rows / 2).max(least_rows(count)) {
            break;
        }
        candidates = others;
        growth = grow(source, &candidates, pca, count, level)?;
        iterations += CONCENTRATION_STEPS + growth.steps;
    }
    let GoodRows { mut trial, steps, is_unfinished } = growth;
    let good = trial.kept.clone();
    let (mut limits, accepted) = trial.judge(source, &good, &candidates, level)?;
    if level < GROWTH_LEVEL && 2 * accepted.len() > good.len() {
        trial = Trial::new(source, &accepted, pca)?;
        limits = trial.judge(source, &good, &candidates, level)?.0;
    }
    let limits = limits.knowing(&trial.distances, |row| trial.kept.binary_search(&row).is_err());
    let shortfall = is_unfinished.then(|| {
        let text = format!("the good rows were still growing in number after {steps} refits");
        Note::new(NoteKind::OutOfSteps, text)
    });
    Ok(Trimmed { rows: trial.rows, limits, iterations, shortfall })
}

/// The half of the `candidates` that lie closest together. Repeated rows count once here, or they would be
/// the core by themselves.
fn core(source: Source<'_>, candidates: &[usize], pca: &Pca, count: usize) -> Result<Vec<usize>> {
    let rows = source.shape().0;
    let distinct = without_repeats(source, candidates, least_rows(count));
    let copy = (distinct.len() < rows).then(|| source.pick(&distinct));
    let source = copy.as_ref().map_or(source, Stored::source);
    let size = (distinct.len() + count + 2) / 2;
    let mut kept = innermost(&spherical(source, pca, count)?, size);
    for _ in 0..CONCENTRATION_STEPS {
        kept = innermost(&Trial::new(source, &kept, &pca.components(count))?.distances, size);
    }
    Ok(kept.into_iter().map(|row| distinct[row]).collect())
}

/// The `count` rows whose larger distance, each relative to its median, is smallest.
fn innermost(distances: &[Distance], count: usize) -> Vec<usize> {
    let score = typical_size(distances.iter().map(|row| row.score).collect());
    let orthogonal = typical_size(distances.iter().map(|row| row.orthogonal).collect());
    let sizes: Vec<f64> =
        distances.iter().map(|row| (row.score / score).max(row.orthogonal / orthogonal)).collect();
    let limit = ranked(&mut sizes.clone(), count - 1);
    (0..sizes.len()).filter(|&row| sizes[row].total_cmp(&limit).is_le()).collect()
}

/// Spherical PCA: about the medians, every row is scaled to unit length and so has one vote on the
/// axes. The centre and spread along each axis are then medians too.
fn spherical(source: Source<'_>, pca: &Pca, count: usize) -> Result<Vec<Distance>> {
    let (rows, columns) = source.shape();
    let (mut center, spreads): (Vec<f64>, Vec<f64>) =
        (0..columns).into_par_iter().map(|j| middle_and_spread(column(source, j))).unzip();
    if !pca.preprocessing.center {
        center.fill(0.0);
    }
    let weights: Vec<f64> = spreads
        .iter()
        .map(|spread| if pca.preprocessing.standardize { spread.recip() } else { 1.0 })
        .collect();
    let mut directions: Mat<f64> =
        fill(columns, rows, |j, i| (source.get(i, j) - center[j]) * weights[j]);
    let lengths = column_norms(directions.as_ref());
    for (direction, &length) in
        directions.col_iter_mut().zip(&lengths).filter(|(_, length)| **length > 0.0)
    {
        for entry in direction.iter_mut() {
            *entry /= length;
        }
    }
    let about_origin = pca.components(count).center(false).standardize(false);
    let model = classical_model(Source::F64(directions.transpose()).into(), &about_origin)?;
    let axes = model.axes()?.subcols(0, model.rank());
    let scores = product(directions.transpose(), axes);
    let mut deviations = Vec::new();
    for (axis, scores) in axes.col_iter().zip(scores.col_iter()) {
        let (middle, spread) =
            middle_and_spread(scores.iter().zip(&lengths).map(|(score, length)| score * length));
        deviations.push(spread);
        if pca.preprocessing.center {
            for j in 0..columns {
                center[j] += middle * axis[j] / weights[j];
            }
        }
    }
    Ok(Ellipsoid { center: &center, weights, axes, deviations }.distances(source))
}
