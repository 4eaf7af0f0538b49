//! Advice, and the rates that it rests on.

use std::sync::LazyLock;

use pcalab::{Components, Precision, Rates, backends};
use pcalab_eval::Calibration;
use pcalab_eval::advice::{Advisor, Shape};
use pyo3::prelude::*;

use crate::array::Rows;
use crate::errors::exception;
use crate::options::Options;
use crate::worker;

/// They are read once, so every fit in a process chooses alike.
pub static STORED_RATES: LazyLock<(Rates, Option<String>)> = LazyLock::new(Calibration::stored);

/// Why the stored rates are being ignored, if they are.
#[pyfunction]
pub fn calibration_notice() -> Option<String> {
    STORED_RATES.1.clone()
}

/// Advice as JSON and as text, for an array or for the tuple (n, d, whether it is `f32`, density).
#[pyfunction]
pub fn advise(
    data: &Bound<'_, PyAny>,
    options: Options,
    memory: Option<u64>,
) -> PyResult<(String, String)> {
    let mut pca = options.pca(Components::Default);
    pca.memory = memory;
    let advisor =
        Advisor { pca, backends: backends::chosen(&[], &options.settings).map_err(exception)? };
    let subject = match data.is_instance_of::<pyo3::types::PyTuple>() {
        true => {
            let (rows, columns, is_f32, density) = data.extract()?;
            Err(Shape {
                rows,
                columns,
                precision: if is_f32 { Precision::F32 } else { Precision::F64 },
                density,
            })
        }
        false => Ok(Rows::new(data)?),
    };
    worker::run(data.py(), options.threads, false, move || {
        let advice = subject
            .map_or_else(|shape| advisor.for_shape(shape), |rows| advisor.for_data(rows.source()));
        let advice = advice.map_err(exception)?;
        Ok((serde_json::json!(advice).to_string(), pcalab_report::advice_summary(&advice)))
    })
}
