//! The options that fits and comparisons share.

use pcalab::{Components, Family, Pca, backends};
use pyo3::prelude::*;

use crate::advice::STORED_RATES;

/// The attributes of `pcalab._options.Options`.
#[derive(FromPyObject)]
pub struct Options {
    components: Option<Wanted>,
    standardize: bool,
    whiten: bool,
    in_f64: bool,
    tolerance: Option<f64>,
    seed: u64,
    pub threads: usize,
    pub settings: Vec<String>,
}

#[derive(Clone, Copy, FromPyObject)]
enum Wanted {
    Count(usize),
    Share(f64),
}

impl Options {
    /// The library's options, with `otherwise` where the components were not given.
    pub fn pca(&self, otherwise: Components) -> Pca {
        let mut pca = Pca::new().standardize(self.standardize).whiten(self.whiten).seed(self.seed);
        (pca.tolerance, pca.in_f64, pca.rates) = (self.tolerance, self.in_f64, STORED_RATES.0);
        pca.components = match self.components {
            Some(Wanted::Count(count)) => Components::Count(count),
            Some(Wanted::Share(share)) => Components::Share(share),
            None => otherwise,
        };
        pca
    }
}

/// The names of the classical backends.
#[pyfunction]
pub fn classical_backends() -> Vec<&'static str> {
    let about = backends::registry().into_iter().map(|backend| backend.describe());
    about.filter(|about| about.family == Family::Classical).map(|about| about.name).collect()
}
