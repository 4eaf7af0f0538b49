//! A fitted model, behind every estimator.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{Element, PyArray1};
use pcalab::kernel::KernelMap;
use pcalab::robust::Parts;
use pcalab::{Components, Error, Family, Mat, Pca, Precision, Real, Source, backends};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::array::{Blank, Outgoing, Rows};
use crate::attributes::attribute;
use crate::diagnosis::{diagnoses, report};
use crate::errors::{SURELY_FREE, check_room, exception, reworded};
use crate::options::{Options, Scaling, scaling, whitening};
use crate::study::Scree;
use crate::summary::Summary;
use crate::worker;

/// Work expected to take less than this gains nothing from other threads.
const QUICK_SECONDS: f64 = 2e-4;
/// The same, in multiplications.
const QUICK_PRODUCTS: usize = 200_000;

#[pyclass(frozen, module = "pcalab._core")]
pub struct Model {
    model: Arc<pcalab::Model>,
    /// The attributes that have been asked for.
    known: Py<PyDict>,
}

type Array<'py> = PyResult<Bound<'py, PyAny>>;

/// A model and, if it is robust, the two parts of its training rows.
type Fitted = (pcalab::Model, Option<[Outgoing; 2]>);

fn outgoing(parts: Parts) -> [Outgoing; 2] {
    [parts.low_rank, parts.sparse].map(|part| Outgoing::from(part.source()))
}

impl Model {
    fn holding(py: Python<'_>, model: pcalab::Model) -> Self {
        Self { model: Arc::new(model), known: PyDict::new(py).unbind() }
    }

    /// The result of `work` on `rows`, which has `width` numbers for each.
    fn apply<T: Send + 'static>(
        &self,
        (rows, threads): (&Bound<'_, PyAny>, usize),
        width: usize,
        work: impl FnOnce(&pcalab::Model, Source<'_>) -> pcalab::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (py, rows, model) = (rows.py(), Rows::new(rows)?, self.model.clone());
        let count = rows.source().shape().0;
        check_room(count * width)?;
        let products = count * model.n_features() * model.n_components().max(8);
        let is_quick = products < QUICK_PRODUCTS && model.family() == Family::Classical;
        worker::run(py, threads, is_quick, move || work(&model, rows.source()).map_err(exception))
    }

    /// The scores of `given` rows or, if `is_inverse`, the rows of those scores.
    fn map<T: Real + Element>(
        &self,
        given: &Bound<'_, PyAny>,
        threads: usize,
        is_inverse: bool,
    ) -> PyResult<Py<PyAny>> {
        let width = if is_inverse { self.model.n_features() } else { self.model.n_outputs() };
        let blank = Blank::<T>::new(given.py(), given.len()?, width)?;
        self.apply((given, threads), width, move |model, given| {
            blank.fill(|out| match is_inverse {
                true => model.inverse_transform_into(given, out),
                false => model.transform_into(given, out),
            })
        })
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
    fn fit<'py>(
        rows: &Bound<'py, PyAny>,
        backend: String,
        options: Options,
        names: Option<Vec<String>>,
        drop_null: bool,
    ) -> PyResult<(Self, Option<[Bound<'py, PyAny>; 2]>)> {
        let (py, mut pca) = (
            rows.py(),
            options.pca(if options.ppca_steps.is_some() {
                Components::Default
            } else {
                Components::All
            }),
        );
        let backend = backends::chosen(&[backend], &options.settings).map_err(exception)?.remove(0);
        let (family, mut is_small, mut is_quick) = (backend.describe().family, false, false);
        let fit: Box<dyn FnOnce(Pca) -> pcalab::Result<Fitted> + Send> =
            match rows.cast::<Summary>() {
                Ok(summary) => {
                    let summary = summary.get().0.clone();
                    Box::new(move |pca| Ok((pca.fit_summary(&*backend, &summary)?, None)))
                }
                Err(_) => {
                    let rows = Rows::new(rows)?;
                    let cost = || pca.job(rows.source(), family).map(|job| backend.cost(&job));
                    let cost = worker::in_any_pool(py, cost)?.map_err(exception)?;
                    let is_plain =
                        pca.impute.is_none() && !matches!(pca.components, Components::Rule(_));
                    is_small = is_plain && family == Family::Classical && cost.bytes < SURELY_FREE;
                    is_quick = is_small && cost.seconds < QUICK_SECONDS;
                    Box::new(move |pca| match family {
                        Family::Robust => (pca.fit_split(&*backend, rows.source()))
                            .map(|(model, parts)| (model, Some(outgoing(parts)))),
                        _ => Ok((pca.fit_source(&*backend, rows.source())?, None)),
                    })
                }
            };
        let categories = options.categories();
        let work = move || {
            pca.memory = if is_small { None } else { pcalab_eval::available_memory() };
            let (model, parts) = fit(pca)?;
            let model = if drop_null { model.without_null_components() } else { model };
            let model = model.with_categories(categories)?;
            match names {
                Some(names) => Ok((model.with_feature_names(names)?, parts)),
                None => Ok((model, parts)),
            }
        };
        let (model, parts) =
            worker::run(py, options.threads, is_quick, || work().map_err(exception))?;
        Ok((Self::holding(py, model), parts.map(|parts| parts.map(|part| part.into_numpy(py)))))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self::holding(py, py.detach(|| pcalab::Model::load(path)).map_err(exception)?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.save(path)).map_err(exception)
    }

    fn with_whitening(&self, py: Python<'_>, how: Option<Scaling>) -> PyResult<Self> {
        let model = (*self.model).clone();
        let work = move || model.with_whitening(how.map(whitening)).map_err(exception);
        Ok(Self::holding(py, worker::run(py, 1, false, work)?))
    }

    fn with_limits(&self, rows: &Bound<'_, PyAny>, threads: usize, level: f64) -> PyResult<Self> {
        let model = self
            .apply((rows, threads), 2, move |model, rows| model.clone().fit_limits(rows, level));
        Ok(Self::holding(rows.py(), model?))
    }

    fn with_preimages(
        &self,
        rows: &Bound<'_, PyAny>,
        threads: usize,
        alpha: f64,
    ) -> PyResult<Self> {
        let width = self.model.kernel_map().map_or(0, KernelMap::anchor_count);
        let fit =
            move |model: &pcalab::Model, rows: Source<'_>| model.clone().fit_preimages(rows, alpha);
        Ok(Self::holding(rows.py(), self.apply((rows, threads), width, fit)?))
    }

    fn isotropic(&self, py: Python<'_>) -> Self {
        Self::holding(py, (*self.model).clone().isotropic())
    }

    fn attribute<'py>(&self, py: Python<'py>, name: &str) -> Array<'py> {
        let known = self.known.bind(py);
        known.get_item(name)?.map(Ok).unwrap_or_else(|| {
            let value = attribute(py, &self.model, name)?;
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
    fn missing_codes(&self) -> &[String] {
        &self.model.gaps().codes
    }

    #[getter]
    fn numeric_codes(&self) -> Vec<f64> {
        pcalab_data::numeric_codes(&self.model.gaps().codes)
    }

    /// Whether it gives scores for a row with NaN in it.
    #[getter]
    fn takes_gaps(&self) -> bool {
        self.model.fills_gaps() || self.model.subspace().is_some()
    }

    /// Whether the command leaves such a row out.
    #[getter]
    fn drops_gaps(&self) -> bool {
        self.model.gaps().drop && !self.model.fills_gaps()
    }

    #[getter]
    fn alpha(&self) -> Option<f64> {
        self.model.kernel_map()?.regression_penalty()
    }

    #[getter]
    fn whitening(&self) -> Option<Scaling> {
        self.model.whitening().map(scaling)
    }

    #[getter]
    fn categories(&self) -> Vec<(&str, &[String])> {
        self.model
            .categories()
            .iter()
            .map(|column| (column.name.as_str(), &column.levels[..]))
            .collect()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.model.n_outputs()
    }

    #[getter]
    fn kernel(&self) -> Option<(String, usize, f64, Option<usize>)> {
        let kernel = &self.model.kernel_map()?.kernel;
        Some((
            kernel.kind.to_string(),
            kernel.degree,
            kernel.coef0,
            kernel.graph.as_ref().map(|graph| graph.neighbors),
        ))
    }

    #[getter]
    fn shortfall(&self) -> Option<String> {
        self.model.run().shortfall.as_ref().map(|note| reworded(&note.to_string()))
    }

    fn transform(
        &self,
        given: &Bound<'_, PyAny>,
        threads: usize,
        is_inverse: bool,
    ) -> PyResult<Py<PyAny>> {
        match Rows::new(given)?.source().precision() {
            Precision::F32 => self.map::<f32>(given, threads, is_inverse),
            Precision::F64 => self.map::<f64>(given, threads, is_inverse),
        }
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
            model.split_source(rows).map(outgoing)
        });
        Ok(parts?.map(|part| part.into_numpy(rows.py())))
    }

    /// n × 3: each row's T², its Q, and 1 if it is beyond the limits. `None` if the model has no limits.
    fn outliers<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let found = self.apply((rows, threads), 3, |model, rows| {
            let Some(limits) = model.limits() else { return Ok(None) };
            let rows = model.distances_source(rows)?;
            let entry = |i: usize, j: usize| {
                [rows[i].score.powi(2), rows[i].orthogonal.powi(2), limits.flags(&rows[i]).into()]
                    [j]
            };
            Ok(Some(Outgoing::from(Source::F64(Mat::from_fn(rows.len(), 3, entry).as_ref()))))
        });
        Ok(found?.map(|found| found.into_numpy(rows.py())))
    }

    fn impute<'py>(&self, rows: &Bound<'py, PyAny>, threads: usize) -> Array<'py> {
        let whole = self.apply((rows, threads), self.model.n_features(), |model, rows| {
            Ok(Outgoing::from(model.impute_source(rows)?.source()))
        });
        Ok(whole?.into_numpy(rows.py()))
    }

    /// Each one's kind, evidence and columns.
    fn diagnose(
        &self,
        rows: &Bound<'_, PyAny>,
        threads: usize,
        targets: Option<Vec<String>>,
    ) -> PyResult<Vec<(String, String, Vec<String>)>> {
        let found =
            self.apply((rows, threads), 1, move |model, rows| diagnoses(model, rows, targets))?;
        Ok(found
            .into_iter()
            .map(|each| (each.kind.to_string(), each.evidence, each.columns))
            .collect())
    }

    fn report(
        &self,
        rows: &Bound<'_, PyAny>,
        threads: usize,
        scree: &Scree,
        labels: Option<Vec<String>>,
        notes: Vec<String>,
    ) -> PyResult<(String, String)> {
        let scree = scree.0.clone();
        Ok(self.apply((rows, threads), 1, move |model, rows| {
            report(model, rows, &scree, labels, notes)
        })??)
    }

    /// That of each row, and whether the covariance had an inverse only with the noise of rounding.
    fn log_likelihood<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, bool)> {
        let work = |model: &pcalab::Model, rows: Source<'_>| match model.log_likelihood_source(rows)
        {
            Err(singular @ Error::Singular { .. }) => {
                let noisy = model.clone().with_rounding_noise().ok_or(singular)?;
                Ok((noisy.log_likelihood_source(rows)?, true))
            }
            found => Ok((found?, false)),
        };
        let (densities, is_singular) = self.apply((rows, threads), 2, work)?;
        Ok((PyArray1::from_vec(rows.py(), densities), is_singular))
    }

    fn covariance<'py>(&self, py: Python<'py>, threads: usize) -> Array<'py> {
        self.square(py, threads, pcalab::Model::covariance)
    }

    fn precision<'py>(&self, py: Python<'py>, threads: usize) -> Array<'py> {
        self.square(py, threads, pcalab::Model::inverse_covariance)
    }
}
