//! A model's numbers, under scikit-learn's names.

use pcalab::kernel::KernelMap;
use pcalab::{Mat, MatRef, Model, Source};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::array::Outgoing;
use crate::worker;

/// The attribute called `name`, or `None` where this kind of model has no such thing.
pub fn attribute<'py>(py: Python<'py>, model: &Model, name: &str) -> PyResult<Bound<'py, PyAny>> {
    let run = model.run();
    let (kernel, subspace) = (model.kernel_map(), model.subspace());
    // They are read-only, since writing to them would not change the model.
    let matrix = |matrix: MatRef<'_, f64>| {
        let array = Outgoing::new(Source::F64(matrix), run.precision).into_numpy(py);
        array.call_method1("setflags", (false,)).map(|_| array)
    };
    let list =
        |values: &[f64]| matrix(MatRef::from_row_major_slice(values, 1, values.len()))?.get_item(0);
    let viewed =
        |found: Option<MatRef<'_, f64>>| found.map(matrix).transpose()?.into_bound_py_any(py);
    let owned = |found: Option<Mat<f64>>| viewed(found.as_ref().map(Mat::as_ref));
    let ratios = Some(model.explained_variance_ratio()).filter(|ratios| !ratios.is_empty());
    match name {
        "backend_" => (&run.backend).into_bound_py_any(py),
        "choice_" => run.choice.as_ref().into_bound_py_any(py),
        "components_" => viewed(model.components()),
        "corrupt_share_" => subspace.map(|found| found.corrupt_share).into_bound_py_any(py),
        "dual_coef_" => viewed(kernel.and_then(KernelMap::regression_coefficients)),
        "X_transformed_fit_" => viewed(kernel.and_then(KernelMap::regression_scores)),
        "eigenvalues_" => {
            list(&model.singular_values().iter().map(|root| root * root).collect::<Vec<_>>())
        }
        "eigenvectors_" => owned(model.kernel_eigenvectors()),
        "error_bound_" => kernel.and_then(|map| map.error_bound).into_bound_py_any(py),
        "explained_variance_" => list(model.explained_variance()),
        "explained_variance_ratio_" => ratios.map(list).transpose()?.into_bound_py_any(py),
        "gamma_" => kernel.map(|map| map.kernel.gamma).into_bound_py_any(py),
        "loadings_" => owned(model.loadings()),
        "rotated_loadings_" => owned(worker::in_any_pool(py, || model.rotated_loadings())?),
        "mean_" => list(model.mean()),
        "n_components_" => model.n_components().into_bound_py_any(py),
        "n_iter_" => run.iterations.unwrap_or(0).into_bound_py_any(py),
        "n_samples_" => model.n_samples().into_bound_py_any(py),
        "noise_variance_" => model.noise_variance().into_bound_py_any(py),
        "notes_" => {
            let rank = (model.rank() < model.n_components()).then(|| {
                format!(
                    "the numerical rank is {}; the later variances are zero to within rounding",
                    model.rank()
                )
            });
            PyTuple::new(
                py,
                run.notes.iter().map(ToString::to_string).chain(rank).collect::<Vec<_>>(),
            )?
            .into_bound_py_any(py)
        }
        "rank_" => subspace.map_or(model.rank(), |found| found.rank()).into_bound_py_any(py),
        "residuals_" => (!run.residuals.is_empty())
            .then(|| list(&run.residuals))
            .transpose()?
            .into_bound_py_any(py),
        "scale_" => model.scale().map(list).transpose()?.into_bound_py_any(py),
        "singular_values_" => list(&model.singular_values()),
        _ => Err(PyAttributeError::new_err(name.to_owned())),
    }
}
