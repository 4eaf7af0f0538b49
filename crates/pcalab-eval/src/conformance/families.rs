//! The properties of kernel and robust backends.

use pcalab::{Backend, Error, Mat, Model, Source, Tolerance};
use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::random::Random;

use super::{Checked, Problem, Property, require};
use crate::Judge;

pub(super) const KERNEL: [(&str, Property); 2] = [
    ("solves its kernel's eigenproblem", solves_the_eigenproblem),
    ("ignores the order of rows", ignores_row_order),
];

pub(super) const ROBUST: [(&str, Property); 2] = [
    ("finds the span of clean low-rank data", finds_span::<0>),
    ("finds it despite wild cells", finds_span::<4>),
];

/// `None` if the backend said that it fell short, and was entitled to.
fn fit(backend: &dyn Backend, problem: &Problem, source: Source<'_>) -> Checked<Option<Model>> {
    let model = problem.pca().fit_source(backend, source)?;
    require(model == problem.pca().fit_source(backend, source)?, || {
        "two fits with one seed differ".into()
    })?;
    require(model.family() == backend.describe().family, || {
        "its model is of another family".into()
    })?;
    match &model.run().shortfall {
        Some(_) if problem.excuses(backend.describe().accuracy) && model.kernel_map().is_some() => {
            Ok(None)
        }
        Some(shortfall) => Err(shortfall.to_string().into()),
        None => Ok(Some(model)),
    }
}

/// The judge takes its eigenvectors from `transform`, so this also shows that projecting the
/// training rows gives the training scores.
fn solves_the_eigenproblem(backend: &dyn Backend, problem: &Problem) -> Checked {
    problem.with_source(&problem.planted()?.data, |source| {
        let Some(model) = fit(backend, problem, source)? else { return Ok(()) };
        let kernel = &model.kernel_map().ok_or("its model has no kernel")?.kernel;
        let judge = Judge::of_kernel(source, &problem.pca(), kernel, problem.components)?;
        let assessment = judge.assess(&model)?;
        require(assessment.is_right(), || assessment.verdict())?;
        let scores: Mat<f64> = model.transform_source(source)?;
        let spreads =
            scores.col_iter().map(|scores| scores.squared_norm_l2() / (problem.rows - 1) as f64);
        same_variances(&model, &spreads.collect::<Vec<_>>(), problem)
    })
}

fn ignores_row_order(backend: &dyn Backend, problem: &Problem) -> Checked {
    let data = problem.planted()?.data;
    let [first, second] = [data.reverse_rows().to_owned(), data]
        .map(|data| problem.with_source(&data, |source| fit(backend, problem, source)));
    first?.zip(second?).map_or(Ok(()), |(first, second)| {
        same_variances(&first, second.explained_variance(), problem)
    })
}

fn same_variances(model: &Model, others: &[f64], problem: &Problem) -> Checked {
    let variances = model.explained_variance();
    let tolerance = Tolerance::new(None, problem.precision);
    let agree = variances
        .iter()
        .zip(others)
        .all(|(&a, &b)| (a - b).abs() <= 2.0 * tolerance.residual_bound(a, variances[0]));
    require(agree, || format!("the variances {variances:?} are not {others:?}"))
}

/// Both sides are at least 100, and the rank at most 5% of that.
fn finds_span<const WILD: usize>(backend: &dyn Backend, problem: &Problem) -> Checked {
    let rank = 1 + problem.rank % 5;
    let condition = problem.condition.min(10.0);
    let problem = Problem {
        rows: 100 + problem.rows % 50,
        columns: 100 + problem.columns % 50,
        rank,
        components: rank,
        condition,
        ..*problem
    };
    let mut planted = problem.planted()?;
    let mut random = Random::new(problem.seed);
    for (i, j) in
        random.subset(problem.rows, WILD).into_iter().zip(random.subset(problem.columns, WILD))
    {
        planted.data[(i, j)] += 100.0;
    }
    let model = problem
        .with_source(&planted.data, |source| fit(backend, &problem, source))?
        .ok_or("it fell short")?;
    let mut outside = model.components().ok_or("its model has no axes")?.transpose().to_owned();
    let inside = product(planted.axes.transpose(), outside.as_ref());
    add_product(outside.as_mut(), -1.0, planted.axes.as_ref(), inside.as_ref());
    // An error of tol·‖L‖ turns the span by at most that over the smallest singular value.
    let bound = Tolerance::new(None, problem.precision).relative * condition * (rank as f64).sqrt();
    require(outside.norm_l2() <= 2.0 * bound, || {
        format!("its axes leave the span by {:e}", outside.norm_l2())
    })
}

/// Every n, d and k from 0 to 3 is either solved or refused.
pub(super) fn tiny_sizes(backend: &dyn Backend, problem: &Problem) -> Checked {
    let data = Random::new(0).matrix(problem.rows, problem.columns);
    problem.with_source(&data, |source| match problem.pca().fit_source(backend, source) {
        Ok(model) => {
            require(model.transform_source::<f64>(source)?.ncols() == problem.components, || {
                "k is wrong".into()
            })
        }
        Err(Error::TooLittleData { .. } | Error::Invalid { .. } | Error::Unsuited { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    })
}
