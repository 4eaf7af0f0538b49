//! Finds the good rows: a start that outliers cannot drag, a core of half the rows, and then every
//! row that the core accepts.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use pcalab_linalg::dense::{column_norms, fill, product};
use rayon::prelude::*;

use super::fence::Ellipsoid;
use super::{Cleaned, Distance, Fence, Guard, column, middle_and_spread, ranked, typical_size};
use crate::backends::Auto;
use crate::{Mat, Model, Pca, Result, Source, Stored};

const CONCENTRATION_STEPS: usize = 3;
const MOST_GROWTH_STEPS: usize = 100;

/// PCA of some of the rows, and where all of them lie.
struct Trial {
    rows: Stored,
    model: Model,
    distances: Vec<Distance>,
}

impl Trial {
    fn new(source: Source<'_>, kept: &[usize], pca: &Pca) -> Result<Self> {
        let rows = source.pick(kept);
        let model = pca.fit_source(&Auto, rows.source())?;
        // A column of a few values, such as 0 and 1, can be constant in the core by chance. If many
        // other rows differ in it, it must not keep them out.
        let is_discrete = |&j: &usize| {
            10 * column(source, j).filter(|&cell| cell != model.mean()[j]).count()
                >= source.shape().0
        };
        let ignored: Vec<usize> =
            model.constant_columns().into_iter().filter(is_discrete).collect();
        let distances = model.distances_from(model.axes()?, source, &ignored);
        Ok(Self { rows, model, distances })
    }
}

/// `source` must be finite, with at least 2·(`count` + 2) rows.
pub(crate) fn trim(source: Source<'_>, pca: &Pca, count: usize, level: f64) -> Result<Cleaned> {
    let rows = source.shape().0;
    let mut kept = core(source, pca, count)?;
    let least = kept.len();
    // The core's spread is too small, so its fence lets in only some good rows. Each refit widens it,
    // until it meets the gap before the outliers or the tail of the good rows.
    let mut is_last = false;
    for step in 1.. {
        let Trial { rows: good, model, distances } = Trial::new(source, &kept, pca)?;
        let inside: Vec<Distance> = kept.iter().map(|&row| distances[row]).collect();
        if inside.len() < model.rank() + 2 {
            return Err(crate::Error::invalid(
                "the number of components",
                model.rank(),
                "well under half the rows",
            ));
        }
        let mut fence = Fence::around(&model, &inside, level);
        let accepted: Vec<usize> = (0..rows).filter(|&row| !fence.flags(&distances[row])).collect();
        if is_last || accepted == kept || accepted.len() < least || step == MOST_GROWTH_STEPS {
            fence.flagged = rows - accepted.len();
            let iterations = CONCENTRATION_STEPS + step;
            return Ok(Cleaned {
                rows: good, sparse: None,
                components: pca.components,
                guard: Guard::Rows(fence),
                passes: 3 + 3 * iterations,
                iterations,
                note: (5 * fence.flagged > rows).then(|| {
                    "over a fifth of the rows are flagged, so they may be a group of their own, or the data may be far from normal".into()
                }),
                shortfall: (step == MOST_GROWTH_STEPS && !is_last).then(|| {
                    format!("the good rows were still growing in number after {step} refits")
                }),
            });
        }
        // Once it has stopped growing, rows at the fence may go in and out for ever.
        is_last = accepted.len() <= kept.len() + rows / 1000;
        kept = accepted;
    }
    unreachable!("the loop ends at MOST_GROWTH_STEPS")
}

/// The half of the rows that lie closest together. Repeated rows count once here, or they would be
/// the core by themselves.
fn core(source: Source<'_>, pca: &Pca, count: usize) -> Result<Vec<usize>> {
    let ((rows, columns), mut seen) = (source.shape(), HashSet::new());
    let fingerprint = |row: usize| {
        let mut hasher = DefaultHasher::new();
        (0..columns).for_each(|j| hasher.write_u64(source.get(row, j).to_bits()));
        hasher.finish()
    };
    let prints: Vec<u64> = (0..rows).into_par_iter().map(fingerprint).collect();
    let mut distinct: Vec<usize> = (0..rows).filter(|&row| seen.insert(prints[row])).collect();
    // With few patterns, as in a table of categories, the repeats are the data.
    if distinct.len() < (2 * (count + 2)).max(rows / 4) {
        distinct = (0..rows).collect();
    }
    let copy = (distinct.len() < rows).then(|| source.pick(&distinct));
    let (source, size) =
        (copy.as_ref().map_or(source, Stored::source), (distinct.len() + count + 2) / 2);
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
        direction.iter_mut().for_each(|entry| *entry /= length);
    }
    let model =
        pca.components(count).center(false).standardize(false).fit(&directions.transpose())?;
    let axes = model.axes()?.subcols(0, model.rank());
    let scores = product(directions.transpose(), axes);
    let mut deviations = Vec::new();
    for (axis, scores) in axes.col_iter().zip(scores.col_iter()) {
        let (middle, spread) =
            middle_and_spread(scores.iter().zip(&lengths).map(|(score, length)| score * length));
        deviations.push(spread);
        if pca.preprocessing.center {
            (0..columns).for_each(|j| center[j] += middle * axis[j] / weights[j]);
        }
    }
    Ok(Ellipsoid { center: &center, weights, axes, deviations }.distances(source))
}
