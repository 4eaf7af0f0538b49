//! A fitted model, behind every estimator.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyArray1;
use pcalab::{Components, Mat, MatRef, Source, Stored, backends};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple, PyType};

use crate::array::{Outgoing, Rows};
use crate::errors::{check_room, exception, reworded};
use crate::options::Options;
use crate::worker;

/// Work expected to take less than this gains nothing from other threads.
const QUICK_SECONDS: f64 = 2e-4;
/// The same, in multiplications.
const QUICK_PRODUCTS: usize = 200_000;
/// A fit expected to need fewer bytes than this does not ask how many are free.
const SURELY_FREE: f64 = 1e7;

#[pyclass(frozen, module = "pcalab._core")]
pub struct Model {
    model: Arc<pcalab::Model>,
    /// The attributes that have been asked for.
    known: Py<PyDict>,
}

type Array<'py> = PyResult<Bound<'py, PyAny>>;

impl Model {
    fn holding(py: Python<'_>, model: pcalab::Model) -> Self {
        Self { model: Arc::new(model), known: PyDict::new(py).unbind() }
    }

    /// The result of `work` on `rows`, which has `width` numbers for each.
    fn apply<T: Send + 'static>(
        &self,
        (rows, threads): (&Bound<'_, PyAny>, usize),
        width: usize,
        work: fn(&pcalab::Model, Source<'_>) -> pcalab::Result<T>,
    ) -> PyResult<T> {
        let (py, rows, model) = (rows.py(), Rows::new(rows)?, self.model.clone());
        let count = rows.source().shape().0;
        check_room(count * width)?;
        let products = count * model.n_features() * model.n_components().max(8);
        let is_quick = products < QUICK_PRODUCTS && model.family() == pcalab::Family::Classical;
        worker::run(py, threads, is_quick, move || work(&model, rows.source()).map_err(exception))
    }

    fn square<'py>(
        &self,
        py: Python<'py>,
        threads: usize,
        work: fn(&pcalab::Model) -> pcalab::Result<Mat<f64>>,
    ) -> Array<'py> {
        let model = self.model.clone();
        check_room(model.n_features().pow(2))?;
        let work = move || {
            let matrix = work(&model).map_err(exception)?;
            Ok(Outgoing::new(Source::F64(matrix.as_ref()), model.run().precision))
        };
        Ok(worker::run(py, threads, false, work)?.into_numpy(py))
    }

    /// `None` where this kind of model has no such thing.
    fn convert<'py>(&self, py: Python<'py>, name: &str) -> Array<'py> {
        let (model, run) = (&*self.model, self.model.run());
        let (kernel, subspace) = (model.kernel_map(), model.subspace());
        // They are read-only, since writing to them would not change the model.
        let matrix = |matrix: MatRef<'_, f64>| {
            let array = Outgoing::new(Source::F64(matrix), run.precision).into_numpy(py);
            array.call_method1("setflags", (false,)).map(|_| array)
        };
        let list = |values: &[f64]| {
            matrix(MatRef::from_row_major_slice(values, 1, values.len()))?.get_item(0)
        };
        let ratios = Some(model.explained_variance_ratio()).filter(|ratios| !ratios.is_empty());
        match name {
            "backend_" => (&run.backend).into_bound_py_any(py),
            "components_" => model.components().map(matrix).transpose()?.into_bound_py_any(py),
            "corrupt_share_" => subspace.map(|found| found.corrupt_share).into_bound_py_any(py),
            "eigenvalues_" => {
                list(&model.singular_values().iter().map(|root| root * root).collect::<Vec<_>>())
            }
            "eigenvectors_" => {
                (model.kernel_eigenvectors().map(|vectors| matrix(vectors.as_ref())))
                    .transpose()?
                    .into_bound_py_any(py)
            }
            "error_bound_" => kernel.and_then(|map| map.error_bound).into_bound_py_any(py),
            "explained_variance_" => list(model.explained_variance()),
            "explained_variance_ratio_" => ratios.map(list).transpose()?.into_bound_py_any(py),
            "gamma_" => kernel.map(|map| map.kernel.gamma).into_bound_py_any(py),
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
                PyTuple::new(py, run.notes.iter().cloned().chain(rank).collect::<Vec<_>>())?
                    .into_bound_py_any(py)
            }
            "rank_" => subspace.map_or(model.rank(), |found| found.rank()).into_bound_py_any(py),
            "residuals_" => list(&run.residuals),
            "scale_" => model.scale().map(list).transpose()?.into_bound_py_any(py),
            "singular_values_" => list(&model.singular_values()),
            _ => Err(PyAttributeError::new_err(name.to_owned())),
        }
    }
}

fn outgoing(stored: Stored) -> Outgoing {
    stored.source().into()
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, content: &[u8]) -> PyResult<Self> {
        Ok(Self::holding(py, pcalab::Model::from_bytes(content, "the pickle").map_err(exception)?))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, (Bound<'py, PyBytes>,))> {
        let mut content = Vec::new();
        self.model.write(&mut content)?;
        Ok((py.get_type::<Self>(), (PyBytes::new(py, &content),)))
    }

    #[staticmethod]
    fn fit(
        rows: &Bound<'_, PyAny>,
        backend: String,
        options: Options,
        names: Option<Vec<String>>,
        drop_null: bool,
    ) -> PyResult<Self> {
        let (py, rows, mut pca) = (rows.py(), Rows::new(rows)?, options.pca(Components::All));
        let backend = backends::chosen(&[backend], &options.settings).map_err(exception)?.remove(0);
        let family = backend.describe().family;
        let cost = backend.cost(&pca.job(rows.source(), family).map_err(exception)?);
        let is_classical = family == pcalab::Family::Classical;
        let work = move || {
            if cost.bytes > SURELY_FREE || !is_classical {
                pca.memory = pcalab_eval::available_memory();
            }
            let model = pca.fit_source(&*backend, rows.source())?;
            let model = if drop_null { model.without_null_components() } else { model };
            match names {
                Some(names) => model.with_feature_names(names),
                None => Ok(model),
            }
        };
        let is_quick = is_classical && cost.seconds() < QUICK_SECONDS;
        let model = worker::run(py, options.threads, is_quick, || work().map_err(exception))?;
        Ok(Self::holding(py, model))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self::holding(py, py.detach(|| pcalab::Model::load(path)).map_err(exception)?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.save(path)).map_err(exception)
    }

    fn with_whitening(&self, py: Python<'_>, whiten: bool) -> Self {
        Self::holding(py, (*self.model).clone().with_whitening(whiten))
    }

    fn attribute<'py>(&self, py: Python<'py>, name: &str) -> Array<'py> {
        let known = self.known.bind(py);
        known.get_item(name)?.map(Ok).unwrap_or_else(|| {
            let value = self.convert(py, name)?;
            known.set_item(name, &value).map(|()| value)
        })
    }

    #[getter]
    fn family(&self) -> String {
        self.model.family().to_string()
    }

    #[getter]
    fn n_features(&self) -> usize {
        self.model.n_features()
    }

    #[getter]
    fn feature_names(&self) -> Option<&[String]> {
        self.model.feature_names()
    }

    #[getter]
    fn is_whitened(&self) -> bool {
        self.model.is_whitened()
    }

    #[getter]
    fn kernel(&self) -> Option<(String, usize, f64)> {
        let kernel = &self.model.kernel_map()?.kernel;
        Some((kernel.kind.to_string(), kernel.degree, kernel.coef0))
    }

    #[getter]
    fn shortfall(&self) -> Option<String> {
        self.model.run().shortfall.as_deref().map(reworded)
    }

    fn transform<'py>(&self, rows: &Bound<'py, PyAny>, threads: usize) -> Array<'py> {
        let scores = self.apply((rows, threads), self.model.n_components(), |model, rows| {
            model.transform_stored(rows).map(outgoing)
        });
        Ok(scores?.into_numpy(rows.py()))
    }

    fn inverse_transform<'py>(&self, scores: &Bound<'py, PyAny>, threads: usize) -> Array<'py> {
        let rows = self.apply((scores, threads), self.model.n_features(), |model, scores| {
            model.inverse_transform_stored(scores).map(outgoing)
        });
        Ok(rows?.into_numpy(scores.py()))
    }

    fn training_scores<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyAny>> {
        let scores = self.model.training_scores()?;
        Some(Outgoing::new(Source::F64(scores.as_ref()), self.model.run().precision).into_numpy(py))
    }

    fn split<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<[Bound<'py, PyAny>; 2]> {
        let parts = self.apply((rows, threads), 2 * self.model.n_features(), |model, rows| {
            model.split_source(rows).map(|parts| [parts.low_rank, parts.sparse].map(outgoing))
        });
        Ok(parts?.map(|part| part.into_numpy(rows.py())))
    }

    fn outliers<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<Option<Bound<'py, PyArray1<bool>>>> {
        let flags = self.apply((rows, threads), 2, |model, rows| {
            let Some(fence) = model.fence() else { return Ok(None) };
            Ok(Some(model.distances_source(rows)?.iter().map(|row| fence.flags(row)).collect()))
        });
        Ok(flags?.map(|flags| PyArray1::from_vec(rows.py(), flags)))
    }

    fn log_likelihood<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let densities = self.apply((rows, threads), 2, pcalab::Model::log_likelihood_source)?;
        Ok(PyArray1::from_vec(rows.py(), densities))
    }

    fn covariance<'py>(&self, py: Python<'py>, threads: usize) -> Array<'py> {
        self.square(py, threads, pcalab::Model::covariance)
    }

    fn precision<'py>(&self, py: Python<'py>, threads: usize) -> Array<'py> {
        self.square(py, threads, pcalab::Model::inverse_covariance)
    }
}
