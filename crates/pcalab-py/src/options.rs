//! The options that fits and comparisons share.

use pcalab::{Categorical, Components, Family, Impute, Pca, Rotation, Rule, Whitening, backends};
use pyo3::prelude::*;

use crate::advice::STORED_RATES;
use crate::errors::exception;

/// The attributes of `pcalab._options.Options`.
#[derive(FromPyObject)]
pub struct Options {
    components: Option<Wanted>,
    standardize: bool,
    whitening: Option<Scaling>,
    pub ppca_steps: Option<usize>,
    categories: Vec<(String, Vec<String>)>,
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
    Rule(#[pyo3(from_py_with = rule)] Rule),
}

fn rule(name: &Bound<'_, PyAny>) -> PyResult<Rule> {
    name.extract::<String>()?.parse().map_err(exception)
}

/// A ridge, a cut-off, and the name of any rotation.
pub type Scaling = (f64, f64, Option<String>);

const ROTATIONS: [(&str, Rotation); 2] = [("zca", Rotation::Zca), ("varimax", Rotation::Varimax)];

pub fn whitening((ridge, cutoff, name): Scaling) -> Whitening {
    let found = ROTATIONS.into_iter().find(|known| name.as_deref() == Some(known.0));
    Whitening { ridge, cutoff, rotation: found.map_or(Rotation::None, |known| known.1) }
}

pub fn scaling(Whitening { ridge, cutoff, rotation }: Whitening) -> Scaling {
    (
        ridge,
        cutoff,
        ROTATIONS.into_iter().find(|known| known.1 == rotation).map(|known| known.0.into()),
    )
}

impl Options {
    /// The library's options, with `otherwise` where the components were not given.
    pub fn pca(&self, otherwise: Components) -> Pca {
        let mut pca = Pca::new().standardize(self.standardize).seed(self.seed);
        pca.whitening = self.whitening.clone().map(whitening);
        pca.impute = self.ppca_steps.map(|most_steps| Impute::Ppca { most_steps });
        (pca.tolerance, pca.in_f64, pca.rates) = (self.tolerance, self.in_f64, STORED_RATES.0);
        pca.components = match self.components {
            Some(Wanted::Count(count)) => Components::Count(count),
            Some(Wanted::Share(share)) => Components::Share(share),
            Some(Wanted::Rule(rule)) => Components::Rule(rule),
            None => otherwise,
        };
        pca.mixed(self.categories.iter().map(|column| column.1.len()).sum())
    }

    pub fn categories(&self) -> Vec<Categorical> {
        self.categories.iter().cloned().map(|(name, levels)| Categorical { name, levels }).collect()
    }
}

/// The names of the classical backends.
#[pyfunction]
pub fn classical_backends() -> Vec<&'static str> {
    let about = backends::registry().into_iter().map(|backend| backend.describe());
    about.filter(|about| about.family == Family::Classical).map(|about| about.name).collect()
}
