//! The properties of kernel and robust backends.

use pcalab::{Backend, Error, Mat, Model, Samples, Tolerance};
use pcalab_linalg::dense::{add_product, product};
use pcalab_linalg::random::Random;

use super::{Checked, Property, TestProblem, require};
use crate::Judge;

pub(super) const KERNEL: [(&str, Property); 2] = [
    ("solves its kernel's eigenproblem", solves_the_eigenproblem),
    ("ignores the order of rows", ignores_row_order),
];

pub(super) const ROBUST: [(&str, Property); 2] = [
    ("finds the span of clean low-rank data", finds_span::<0>),
    ("finds it despite wild cells", finds_span::<4>),
];

/// What is added to a wild cell. The planted cells are under 1.
const WILD_OFFSET: f64 = 100.0;

/// `None` if the backend said that it fell short, and was entitled to.
fn fit(
    backend: &dyn Backend,
    problem: &TestProblem,
    samples: Samples<'_>,
) -> Checked<Option<Model>> {
    let model = problem.fit(backend, samples)?;
    require(model == problem.fit(backend, samples)?, || "two fits with one seed differ".into())?;
    require(model.preprocessing() == problem.pca().preprocessing, || {
        "its model is centred or scaled in another way than was asked".into()
    })?;
    let is_excused = problem.excuses(backend.describe().accuracy) && model.kernel_map().is_some();
    match &model.run().shortfall {
        Some(_) if is_excused => Ok(None),
        Some(shortfall) => Err(shortfall.to_string().into()),
        None => Ok(Some(model)),
    }
}

fn solves_the_eigenproblem(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    solves_on(backend, problem, &problem.planted()?.data)
}

/// Under its variation, a kernel's eigenproblem is solved to the same bounds as a plain one.
pub(super) fn solves_kernel_variation(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    solves_on(backend, problem, &problem.varied_data()?)
}

/// The judge takes its eigenvectors from `transform`, so this also shows that projecting the
/// training rows gives the training scores.
fn solves_on(backend: &dyn Backend, problem: &TestProblem, data: &Mat<f64>) -> Checked {
    problem.with_samples(data, |samples| {
        let Some(model) = fit(backend, problem, samples)? else { return Ok(()) };
        let kernel = &model.kernel_map().ok_or("its model has no kernel")?.kernel;
        let judge = Judge::of_kernel(samples.rows, &problem.pca(), kernel, problem.components)?;
        let assessment = judge.assess(&model)?;
        require(assessment.is_right(), || assessment.verdict())?;
        let scores: Mat<f64> = model.transform_source(samples.rows)?;
        let spreads =
            scores.col_iter().map(|scores| scores.squared_norm_l2() / (problem.rows - 1) as f64);
        same_variances(&model, &spreads.collect::<Vec<_>>(), problem)
    })
}

fn ignores_row_order(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let data = problem.planted()?.data;
    let fit_to =
        |data: &Mat<f64>| problem.with_samples(data, |samples| fit(backend, problem, samples));
    let Some(reversed) = fit_to(&data.reverse_rows().to_owned())? else { return Ok(()) };
    let Some(forward) = fit_to(&data)? else { return Ok(()) };
    same_variances(&reversed, forward.explained_variance(), problem)
}

fn same_variances(model: &Model, others: &[f64], problem: &TestProblem) -> Checked {
    let variances = model.explained_variance();
    let tolerance = Tolerance::new(None, problem.precision);
    let agree = variances
        .iter()
        .zip(others)
        .all(|(&a, &b)| (a - b).abs() <= 2.0 * tolerance.residual_bound(a, variances[0]));
    require(agree, || format!("the variances {variances:?} are not {others:?}"))
}

fn fit_robust(backend: &dyn Backend, problem: &TestProblem, data: &Mat<f64>) -> Checked<Model> {
    Ok(problem
        .with_samples(data, |samples| fit(backend, problem, samples))?
        .ok_or("it fell short")?)
}

/// The sine by which a robust method may miss the span. An error of tol·‖L‖ in the low-rank part L
/// turns it by at most that over L's smallest singular value.
fn span_bound(problem: &TestProblem) -> f64 {
    let tolerance = Tolerance::new(None, problem.precision).relative;
    2.0 * tolerance * problem.condition * (problem.rank as f64).sqrt()
}

fn finds_span<const WILD: usize>(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let problem = problem.of_low_rank();
    let mut planted = problem.planted()?;
    let mut random = Random::new(problem.seed);
    let rows = random.subset(problem.rows, WILD);
    let columns = random.subset(problem.columns, WILD);
    for cell in rows.into_iter().zip(columns) {
        planted.data[cell] += WILD_OFFSET;
    }
    let model = fit_robust(backend, &problem, &planted.data)?;
    let mut outside = model.components().ok_or("its model has no axes")?.transpose().to_owned();
    let inside = product(planted.axes.transpose(), outside.as_ref());
    add_product(outside.as_mut(), -1.0, planted.axes.as_ref(), inside.as_ref());
    require(outside.norm_l2() <= span_bound(&problem), || {
        format!("its axes leave the span by {:e}", outside.norm_l2())
    })
}

/// Under its variation, a robust model rebuilds clean low-rank data from its scores.
pub(super) fn solves_robust_variation(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let mut problem = problem.of_low_rank();
    // Without centring, the offset is one more component.
    problem.components += usize::from(!problem.variation.is_centred);
    let data = problem.off_centre()?;
    let model = fit_robust(backend, &problem, &data)?;
    let counted = data.subrows(data.nrows() - problem.rows, problem.rows);
    let rebuilt = model.inverse_transform(&model.transform(&counted)?)?;
    let error = (rebuilt - counted).norm_l2() / counted.norm_l2();
    require(error <= span_bound(&problem), || format!("it rebuilds the rows only to {error:e}"))
}

/// Every n, d and k from 0 to 3 is either solved or refused.
pub(super) fn tiny_sizes(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let data = Random::new(0).matrix(problem.rows, problem.columns);
    problem.with_samples(&data, |samples| match problem.fit(backend, samples) {
        Ok(model) => {
            let scores: Mat<f64> = model.transform_source(samples.rows)?;
            require(scores.ncols() == problem.components, || "k is wrong".into())
        }
        Err(Error::TooLittleData { .. } | Error::Invalid { .. } | Error::Unsuited { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    })
}
