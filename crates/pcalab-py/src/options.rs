//! The options that fits and comparisons share.

use pcalab::{
    Backend, Categorical, Components, Family, Impute, Pca, Rotation, RowSteps, Rule, Whitening,
    backends,
};
use pcalab_data::Missing;
use pyo3::prelude::*;

use crate::errors::exception;
use crate::rates;
use crate::reading::treatment;

/// The attributes of `pcalab._types.Options`.
#[derive(FromPyObject)]
pub struct Options {
    components: Option<Wanted>,
    steps: StepsFields,
    center: bool,
    standardize: bool,
    whitening: Option<WhiteningFields>,
    #[pyo3(from_py_with = treatment)]
    missing: Missing,
    ppca_steps: Option<usize>,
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

/// The fields of [`RowSteps`], in their order.
pub type StepsFields = (Option<f64>, bool, Option<usize>);

/// A ridge, a cut-off, and the name of any rotation.
pub type WhiteningFields = (f64, f64, Option<String>);

pub fn whitening((ridge, cutoff, name): WhiteningFields) -> Whitening {
    let rotation = match name.as_deref() {
        Some("zca") => Rotation::Zca,
        Some("varimax") => Rotation::Varimax,
        _ => Rotation::None,
    };
    Whitening { ridge, cutoff, rotation }
}

pub fn whitening_fields(whitening: Whitening) -> WhiteningFields {
    let name = match whitening.rotation {
        Rotation::Zca => Some("zca".into()),
        Rotation::Varimax => Some("varimax".into()),
        Rotation::None => None,
    };
    (whitening.ridge, whitening.cutoff, name)
}

impl Options {
    /// The library's options. If the components were not given, they are left at its default.
    pub fn pca(&self) -> Pca {
        let mut pca = Pca::new().center(self.center).standardize(self.standardize).seed(self.seed);
        let (row_total, log, most_variable) = self.steps;
        pca.steps = RowSteps { row_total, log, most_variable };
        pca.whitening = self.whitening.clone().map(whitening);
        pca.impute = match self.ppca_steps {
            Some(most_steps) => Some(Impute::Ppca { most_steps }),
            None => self.missing.impute(),
        };
        pca.tolerance = self.tolerance;
        pca.in_f64 = self.in_f64;
        pca.rates = rates::stored();
        pca.components = match self.components {
            Some(Wanted::Count(count)) => Components::Count(count),
            Some(Wanted::Share(share)) => Components::Share(share),
            Some(Wanted::Rule(rule)) => Components::Rule(rule),
            None => Components::Default,
        };
        pca.mixed(self.categories.iter().map(|(_, levels)| levels.len()).sum())
    }

    pub fn categories(&self) -> Vec<Categorical> {
        self.categories.iter().cloned().map(|(name, levels)| Categorical { name, levels }).collect()
    }

    /// The backend of this `name`, with the settings applied.
    pub fn backend(&self, name: String) -> PyResult<Box<dyn Backend>> {
        Ok(backends::chosen(&[name], &self.settings).map_err(exception)?.remove(0))
    }
}

/// The name of each classical backend, with the keys of the settings that it declares.
pub fn classical_backends() -> Vec<(&'static str, Vec<&'static str>)> {
    let mut found = Vec::new();
    for mut backend in backends::registry() {
        let about = backend.describe();
        if about.family == Family::Classical {
            let keys = backend.settings().iter().map(|setting| setting.key).collect();
            found.push((about.name, keys));
        }
    }
    found
}
