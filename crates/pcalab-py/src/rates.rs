//! The speeds of this machine, by which a backend is chosen.

use std::sync::LazyLock;

use pcalab::Rates;
use pcalab_eval::Calibration;
use pyo3::prelude::*;

/// They are read once, so every fit in a process chooses alike.
static STORED: LazyLock<(Rates, Option<String>)> = LazyLock::new(Calibration::stored);

/// The rates that `pcalab calibrate` stored, or else the usual ones.
pub fn stored() -> Rates {
    STORED.0
}

/// Why the stored rates are being ignored, if they are.
#[pyfunction]
pub fn calibration_notice() -> Option<String> {
    STORED.1.clone()
}
