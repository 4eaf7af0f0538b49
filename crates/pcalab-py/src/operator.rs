//! A matrix that is known only by its products, which Python functions form.

use std::sync::Arc;

use pcalab::{Error, Mat, MatRef, Precision, Source};
use pyo3::prelude::*;

use crate::array::{Outgoing, dtype_name};
use crate::rows::Rows;
use crate::worker::Caller;

/// It has the `shape` and `dtype` of an array, which is all that the estimators ask of one.
#[pyclass(frozen, module = "pcalab._core")]
#[derive(Clone)]
pub struct Operator {
    #[pyo3(get)]
    pub shape: (usize, usize),
    pub precision: Precision,
    times: Arc<Py<PyAny>>,
    transposed_times: Arc<Py<PyAny>>,
}

#[pymethods]
impl Operator {
    /// Each function takes an array with one vector a column, and returns an array of floats.
    #[new]
    fn new(
        shape: (usize, usize),
        is_f32: bool,
        times: Py<PyAny>,
        transposed_times: Py<PyAny>,
    ) -> Self {
        let precision = if is_f32 { Precision::F32 } else { Precision::F64 };
        Self { shape, precision, times: times.into(), transposed_times: transposed_times.into() }
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        dtype_name(self.precision)
    }
}

/// An operator as the library's workers use it. Its functions run on the thread that called pcalab.
pub struct RelayedOperator<'a> {
    pub operator: &'a Operator,
    pub caller: &'a Caller,
}

impl RelayedOperator<'_> {
    fn product(
        &self,
        function: &Arc<Py<PyAny>>,
        vectors: MatRef<'_, f64>,
    ) -> pcalab::Result<Mat<f64>> {
        let function = function.clone();
        let vectors = Outgoing::new(Source::F64(vectors), self.operator.precision);
        // The product is copied at once, since the function may use its array again.
        let multiply = move |py: Python<'_>| {
            let product = Rows::new(&function.bind(py).call1((vectors.into_numpy(py),))?)?;
            let product = product.source();
            let (rows, columns) = product.shape();
            Ok(Mat::from_fn(rows, columns, |i, j| product.get(i, j)))
        };
        self.caller.call(multiply).ok_or_else(|| Error::Stream("the work was stopped".into()))
    }
}

impl pcalab::Operator for RelayedOperator<'_> {
    fn shape(&self) -> (usize, usize) {
        self.operator.shape
    }

    fn times(&self, vectors: MatRef<'_, f64>) -> pcalab::Result<Mat<f64>> {
        self.product(&self.operator.times, vectors)
    }

    fn transposed_times(&self, vectors: MatRef<'_, f64>) -> pcalab::Result<Mat<f64>> {
        self.product(&self.operator.transposed_times, vectors)
    }

    fn precision(&self) -> Precision {
        self.operator.precision
    }
}
