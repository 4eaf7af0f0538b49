//! A model applied to rows, whose missing values are treated as those of the model's own file were.

use std::sync::Arc;

use numpy::Element;
use pcalab::{Error, Family, Model, Precision, Real, Source};
use pcalab_study::{NewRows, Product};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::{Blank, Outgoing};
use crate::errors::{check_room, exception};
use crate::fit::outgoing_parts;
use crate::operator::{Operator, RelayedOperator};
use crate::rows::Rows;
use crate::worker;

/// Work of fewer multiplications than this gains nothing from other threads.
const QUICK_PRODUCTS: usize = 200_000;
/// Reading a cell takes about as long as multiplying it by so many components.
const COMPONENTS_A_READ: usize = 8;

/// A model, the rows that it is to be applied to, and the threads for that.
pub struct Application<'py> {
    py: Python<'py>,
    model: Arc<Model>,
    rows: Rows,
    threads: usize,
}

impl<'py> Application<'py> {
    pub fn new(model: &Arc<Model>, rows: &Bound<'py, PyAny>, threads: usize) -> PyResult<Self> {
        let py = rows.py();
        let rows = Rows::new(rows)?;
        let counted = rows.file().and_then(|file| file.table().alleles());
        if counted.zip(model.encoder().alleles()).is_some_and(|(counted, own)| counted != own) {
            return Err(PyValueError::new_err(
                "the table's alleles are not those of the fit; read it with pcalab.read(path, like=estimator)",
            ));
        }
        Ok(Self { py, model: model.clone(), rows, threads })
    }

    /// The result of `work` on the rows, which has `width` numbers for each.
    fn run<T: Send + 'static>(
        self,
        width: usize,
        work: impl FnOnce(&Model, Source<'_>) -> pcalab::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let Self { py, model, rows, threads } = self;
        let count = rows.source().shape().0;
        check_room(count * width)?;
        let products = count * model.n_inputs() * model.n_components().max(COMPONENTS_A_READ);
        let is_quick = products < QUICK_PRODUCTS && model.family() == Family::Classical;
        worker::run(py, threads, is_quick, move || {
            work(&model, rows.source()).map_err(|error| refusal(&model, &rows, error))
        })
    }

    /// The scores of the rows.
    pub fn transform(self) -> PyResult<Py<PyAny>> {
        match self.rows.source().precision() {
            Precision::F32 => self.transform_in::<f32>(),
            Precision::F64 => self.transform_in::<f64>(),
        }
    }

    fn transform_in<T: Real + Element>(self) -> PyResult<Py<PyAny>> {
        let width = self.model.n_outputs();
        let blank = Blank::<T>::new(self.py, self.rows.source().shape().0, width)?;
        self.run(width, move |model, rows| {
            let rows = NewRows::new(model, rows);
            blank.fill(|mut scores| {
                model.transform_into(rows.source(), scores.as_mut())?;
                for &row in rows.left_out() {
                    scores.as_mut().row_mut(row).fill(T::from_f64(f64::NAN));
                }
                Ok(())
            })
        })
    }

    /// The data that the rows stand for, if they are scores.
    pub fn inverse_transform(self) -> PyResult<Py<PyAny>> {
        match self.rows.source().precision() {
            Precision::F32 => self.inverse_transform_in::<f32>(),
            Precision::F64 => self.inverse_transform_in::<f64>(),
        }
    }

    fn inverse_transform_in<T: Real + Element>(self) -> PyResult<Py<PyAny>> {
        let width = self.model.n_features();
        let blank = Blank::<T>::new(self.py, self.rows.source().shape().0, width)?;
        self.run(width, move |model, scores| {
            blank.fill(|rows| model.inverse_transform_into(scores, rows))
        })
    }

    /// What the model makes of the rows, which has `width` numbers for each.
    pub fn product(self, product: Product, width: usize) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        let results = self.run(width, move |model, rows| {
            Ok(Outgoing::from(NewRows::new(model, rows).product(product)?.source()))
        })?;
        Ok(results.into_numpy(py))
    }

    /// The low-rank part of the rows, and their sparse part.
    pub fn split(self) -> PyResult<[Bound<'py, PyAny>; 2]> {
        let py = self.py;
        let width = 2 * self.model.n_features();
        let parts = self.run(width, |model, rows| {
            let rows = NewRows::new(model, rows);
            let mut parts = model.split_source(rows.source())?;
            rows.blank_left_out(&mut parts.low_rank);
            rows.blank_left_out(&mut parts.sparse);
            Ok(outgoing_parts(parts))
        })?;
        Ok(parts.map(|part| part.into_numpy(py)))
    }

    /// That of each row, and whether the covariance had an inverse only with the noise of rounding.
    pub fn log_likelihood(self) -> PyResult<(Vec<f64>, bool)> {
        self.run(2, |model, rows| {
            let rows = NewRows::new(model, rows);
            let mut found = model.log_likelihood_source(rows.source());
            let is_singular = matches!(found, Err(Error::Singular { .. }));
            if is_singular && let Some(noisy) = model.clone().with_rounding_noise() {
                found = noisy.log_likelihood_source(rows.source());
            }
            let mut densities = found?;
            for &row in rows.left_out() {
                densities[row] = f64::NAN;
            }
            Ok((densities, is_singular))
        })
    }

    /// The kernel model, with a regression of its training rows on their scores under the penalty `alpha`.
    pub fn fit_preimages(self, alpha: f64) -> PyResult<Model> {
        let width = self.model.kernel_map().map_or(0, |map| map.anchor_count());
        self.run(width, move |model, rows| {
            let filled = model.encoder().fill(rows)?;
            model.clone().fit_preimages(filled.as_ref().map_or(rows, |rows| rows.source()), alpha)
        })
    }
}

/// The exception for an `error` that `model` met in `rows`. A code may be what made a cell NaN.
pub fn refusal(model: &Model, rows: &Rows, error: Error) -> PyErr {
    let codes = &model.gaps().codes;
    if let Error::NotFinite { row, column, value } = error
        && value.is_nan()
        && !codes.is_empty()
        && rows.file().is_none()
    {
        return PyValueError::new_err(format!(
            "X[{row}, {column}] is missing (the model's codes for that are {}); \
             fill it in or remove the row",
            codes.join(", ")
        ));
    }
    exception(rows.explain(error))
}

/// The scores of the rows that an `operator` stands for.
pub fn transform_operator(
    model: &Arc<Model>,
    operator: &Bound<'_, Operator>,
    threads: usize,
) -> PyResult<Py<PyAny>> {
    let py = operator.py();
    let model = model.clone();
    let operator = operator.get().clone();
    check_room(operator.shape.0.saturating_mul(model.n_outputs()))?;
    let scores = worker::run_with_caller(py, threads, false, move |caller| {
        let relayed = RelayedOperator { operator: &operator, caller };
        let scores = model.transform_operator(&relayed).map_err(exception)?;
        Ok(Outgoing::new(Source::F64(scores.as_ref()), operator.precision))
    })?;
    Ok(scores.into_numpy(py).unbind())
}
