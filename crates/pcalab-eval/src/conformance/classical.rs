//! The properties of classical backends. Each fit is also checked for orthonormal axes, the eigen-equation, its variances
//! and its angles, which are taken to a cluster's span where variances tie.

use pcalab::backends::Svd;
use pcalab::{Backend, Error, Mat, Precision, Source, Tolerance};
use pcalab_data::Planted;
use pcalab_linalg::dense::product;
use pcalab_linalg::random::Random;

use super::bounds::fit_and_check;
use super::{Checked, Property, TestProblem, require};
use crate::{Judge, Reference};

pub(super) const ALL: [(&str, Property); 7] = [
    ("agrees with svd", agrees_with_svd),
    ("reaches the Eckart-Young optimum", reaches_the_optimum),
    ("ignores a shift", ignores_a_shift),
    ("follows a change of units", follows_a_scale),
    ("follows a rotation", follows_a_rotation),
    ("ignores the order of rows", ignores_row_order),
    ("repeats to the bit", repeats),
];

fn finds(backend: &dyn Backend, problem: &TestProblem, planted: &Planted) -> Checked {
    fit_and_check(backend, problem, &planted.data, Some(planted.into())).map(drop)
}

fn map(data: &Mat<f64>, entry: impl Fn(f64, usize) -> f64) -> Mat<f64> {
    Mat::from_fn(data.nrows(), data.ncols(), |i, j| entry(data[(i, j)], j))
}

fn agrees_with_svd(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let data = problem.planted()?.data;
    let mut all = problem.pca().components(problem.rows.min(problem.columns));
    all.in_f64 = true;
    let peer = problem.with_samples(&data, |samples| all.fit_input(&Svd, samples))?;
    let variances = peer.explained_variance().to_vec();
    let axes = peer.components().ok_or("no axes")?.transpose().to_owned();
    fit_and_check(backend, problem, &data, Some(Reference { method: "svd", variances, axes }))
        .map(drop)
}

/// No k axes leave less unexplained than the sum of the other variances.
fn reaches_the_optimum(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let planted = problem.planted()?;
    let Some(model) = fit_and_check(backend, problem, &planted.data, Some((&planted).into()))?
    else {
        return Ok(());
    };
    let rebuilt = model.inverse_transform(&model.transform(&planted.data)?)?;
    let unexplained = (rebuilt - &planted.data).squared_norm_l2() / (problem.rows - 1) as f64;
    let (kept, rest) = planted.variances.split_at(problem.components.min(problem.rank));
    let optimum = rest.iter().sum::<f64>();
    let tolerance = Tolerance::new(None, problem.precision);
    // Each axis holds its true variance to within its residual plus the error in its value.
    let bound: f64 = kept.iter().map(|&value| 2.0 * tolerance.residual_bound(value, kept[0])).sum();
    require((unexplained - optimum).abs() <= bound, || {
        format!("{unexplained:e} is unexplained, not {optimum:e}")
    })
}

fn ignores_a_shift(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let far = problem.precision.epsilon().powf(-0.5);
    let shift = |column: usize| far * (column as f64 - 1.5);
    let moved = map(&problem.planted()?.data, |x, j| problem.precision.round(x + shift(j)));
    // The shift rounded the data, so the truth is that of the moved data, moved back exactly.
    let back = map(&moved, |x, j| x - shift(j));
    let all = problem.pca().components(problem.rows.min(problem.columns));
    let truth = Judge::new(Source::F64(back.as_ref()), &all, None)?.reference().clone();
    fit_and_check(backend, problem, &moved, Some(truth)).map(drop)
}

fn follows_a_scale(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let extreme: f64 = if problem.precision == Precision::F32 { 1e30 } else { 1e130 };
    let factor = extreme.powf((problem.seed % 9) as f64 / 4.0 - 1.0);
    let Planted { data, variances, axes } = problem.planted()?;
    let variances = variances.iter().map(|variance| variance * factor * factor).collect();
    finds(backend, problem, &Planted { data: map(&data, |x, _| x * factor), variances, axes })
}

fn follows_a_rotation(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let rotation = Random::new(!problem.seed).orthonormal(problem.columns, problem.columns);
    let Planted { data, variances, axes } = problem.planted()?;
    let data = product(data.as_ref(), rotation.as_ref());
    let axes = product(rotation.transpose(), axes.as_ref());
    finds(backend, problem, &Planted { data, variances, axes })
}

/// Sorted rows are the hardest order for a method that judges the data by a sample.
fn ignores_row_order(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let planted = problem.planted()?;
    let mut order: Vec<usize> = (0..problem.rows).collect();
    order.sort_by(|&a, &b| planted.data[(a, 0)].total_cmp(&planted.data[(b, 0)]));
    let data = Mat::from_fn(problem.rows, problem.columns, |i, j| planted.data[(order[i], j)]);
    finds(backend, problem, &Planted { data, ..planted })
}

fn repeats(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let data = problem.planted()?.data;
    let fit = || fit_and_check(backend, problem, &data, None);
    require(fit()? == fit()?, || "two fits with one seed differ".into())
}

/// Under its variation, the problem is solved to the same bounds as a plain one.
pub(super) fn solves_variation(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    fit_and_check(backend, problem, &problem.varied_data()?, None).map(drop)
}

/// Every n, d and k from 0 to 3 is either solved or refused.
pub(super) fn tiny_sizes(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    if problem.rank > 0 && (1..=problem.rows.min(problem.columns)).contains(&problem.components) {
        return finds(backend, problem, &problem.planted()?);
    }
    let zeros = Mat::zeros(problem.rows, problem.columns);
    let fit = problem.with_samples(&zeros, |samples| problem.fit(backend, samples));
    let refused = matches!(fit, Err(Error::TooLittleData { .. } | Error::Invalid { .. }));
    require(refused, || "it was not refused".into())
}
