//! A model's numbers, under scikit-learn's names.

use numpy::PyArray1;
use pcalab::kernel::KernelMap;
use pcalab::{Mat, MatRef, Model, Source};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::array::Outgoing;
use crate::wording::Keywords;
use crate::worker;

/// The attribute called `name`, or `None` where this kind of model has no such thing.
pub fn attribute<'py>(py: Python<'py>, model: &Model, name: &str) -> PyResult<Bound<'py, PyAny>> {
    let run = model.run();
    let kernel = model.kernel_map();
    let subspace = model.subspace();
    let matrix = |numbers: Option<MatRef<'_, f64>>| {
        let Some(numbers) = numbers else { return Ok(py.None().into_bound(py)) };
        read_only(Outgoing::new(Source::F64(numbers), run.precision).into_numpy(py))
    };
    let owned = |numbers: Option<Mat<f64>>| matrix(numbers.as_ref().map(Mat::as_ref));
    let vector = |values: &[f64]| {
        if values.is_empty() {
            return matrix(None);
        }
        matrix(Some(MatRef::from_row_major_slice(values, 1, values.len())))?.get_item(0)
    };
    match name {
        "backend_" => (&run.backend).into_bound_py_any(py),
        "choice_" => run.choice.as_ref().into_bound_py_any(py),
        "chosen_columns_" => match model.encoder().chosen_columns() {
            Some(places) => {
                read_only(PyArray1::from_iter(py, places.iter().map(|&j| j as isize)).into_any())
            }
            None => matrix(None),
        },
        "components_" => matrix(model.components()),
        "corrupt_share_" => subspace.map(|found| found.corrupt_share).into_bound_py_any(py),
        "dual_coef_" => matrix(kernel.and_then(KernelMap::regression_coefficients)),
        "X_transformed_fit_" => matrix(kernel.and_then(KernelMap::regression_scores)),
        "eigenvalues_" => {
            vector(&Vec::from_iter(model.singular_values().iter().map(|root| root * root)))
        }
        "eigenvectors_" => owned(model.kernel_eigenvectors()),
        "error_bound_" => kernel.and_then(|map| map.error_bound).into_bound_py_any(py),
        "explained_variance_" => vector(model.explained_variance()),
        "explained_variance_ratio_" => vector(&ratios(model)),
        "gamma_" => kernel.map(|map| map.kernel.gamma).into_bound_py_any(py),
        "loadings_" => owned(model.loadings()),
        "rotated_loadings_" => owned(worker::in_any_pool(py, || model.rotated_loadings())?),
        "mean_" => vector(model.mean()),
        "n_components_" => model.n_components().into_bound_py_any(py),
        "n_iter_" => run.iterations.unwrap_or(0).into_bound_py_any(py),
        "n_samples_" => model.n_samples().into_bound_py_any(py),
        "noise_variance_" => model.noise_variance().into_bound_py_any(py),
        "notes_" => PyTuple::new(py, notes(model))?.into_bound_py_any(py),
        "rank_" => subspace.map_or(model.rank(), |found| found.rank()).into_bound_py_any(py),
        "residuals_" => vector(&run.residuals),
        "scale_" => vector(model.scale().unwrap_or_default()),
        "shrinkage_" => vector(&worker::in_any_pool(py, || model.shrinkage())?.unwrap_or_default()),
        "singular_values_" => vector(&model.singular_values()),
        _ => Err(PyAttributeError::new_err(name.to_owned())),
    }
}

/// Writing to an `array` would not change the model.
fn read_only(array: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyAny>> {
    array.call_method1("setflags", (false,))?;
    Ok(array)
}

/// Each component's share of the variance. It is NaN where the total is not known.
fn ratios(model: &Model) -> Vec<f64> {
    if model.total_variance().is_nan() {
        return vec![f64::NAN; model.n_components()];
    }
    model.explained_variance_ratio().into()
}

/// The notes on the fit and on the checks that it rules out, and then the cautions on its result.
fn notes(model: &Model) -> Vec<String> {
    let unchecked = pcalab_study::unchecked(model);
    let cautions = pcalab_study::cautions(model, None);
    let notes = model.run().notes.iter().chain(&unchecked).chain(&cautions);
    notes.map(|note| note.worded(&Keywords::OfEstimators)).collect()
}
