//! What is found by looking at a model together with its training rows.

use std::sync::Arc;

use pcalab::{Effort, Impute, Model, Samples, Stored};
use pcalab_data::Label;
use pcalab_report::FitSummary;
use pcalab_study::{NewRows, Study};
use pyo3::prelude::*;

use crate::apply::refusal;
use crate::errors::exception;
use crate::options::Options;
use crate::rows::WeightedRows;
use crate::wording::{Keywords, what_to_try};
use crate::worker;

/// The name of the column that holds the caller's labels.
const LABEL: &str = "label";

/// The fields of a `pcalab.Diagnosis`: its kind, its evidence, its columns, and what to try.
pub type DiagnosisFields = (String, String, Vec<String>, &'static str);

/// A model, the rows that it was fitted to, and the threads for looking at them.
pub struct Inspection {
    pub model: Arc<Model>,
    pub given: WeightedRows,
    pub threads: usize,
}

impl Inspection {
    /// The result of `work` on the samples as the fit saw them. A row that it left out has no weight.
    fn run<T: Send + 'static>(
        self,
        py: Python<'_>,
        work: impl FnOnce(Model, Samples<'_>) -> pcalab_data::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let Self { model, given, threads } = self;
        worker::run(py, threads, false, move || {
            given.samples().check_weights().map_err(exception)?;
            let rows = NewRows::new(&model, given.rows.source());
            let mut weights = given.weights;
            for &row in rows.left_out() {
                weights.get_or_insert_with(|| vec![1.0; rows.source().shape().0])[row] = 0.0;
            }
            let samples = Samples { rows: rows.source(), weights: weights.as_deref() };
            work(Model::clone(&model), samples).map_err(|error| match error {
                pcalab_data::Error::Core(error) => refusal(&model, &given.rows, error),
                other => exception(other),
            })
        })
    }

    /// The model with limits on outliers at this `level`, in place of any that it had.
    pub fn with_limits(self, py: Python<'_>, level: f64) -> PyResult<Model> {
        self.run(py, move |model, samples| {
            let count = samples.rows.shape().0;
            let fitted: Vec<usize> = (0..count).filter(|&row| samples.weight(row) > 0.0).collect();
            let mut picked = None;
            if fitted.len() < count {
                picked = Some(samples.rows.pick(&fitted));
            }
            let rows = picked.as_ref().map_or(samples.rows, Stored::source);
            let limited = model.fit_limits(rows, level);
            Ok(limited.map_err(|error| error.renumbered(|row| fitted[row]))?)
        })
    }

    /// The signs that PCA is the wrong tool for the rows, or for telling their classes apart.
    pub fn diagnose(
        self,
        py: Python<'_>,
        classes: Option<Vec<String>>,
    ) -> PyResult<Vec<DiagnosisFields>> {
        self.run(py, move |model, samples| {
            let labels = label_column(classes);
            let study = Study::of_rows(model, samples, &labels);
            let findings =
                if labels.is_empty() { study.findings()? } else { study.findings_on_classes()? };
            let mut diagnoses = Vec::new();
            for found in findings.diagnoses {
                let kind = found.kind;
                diagnoses.push((
                    kind.to_string(),
                    found.evidence,
                    found.columns,
                    what_to_try(kind),
                ));
            }
            Ok(diagnoses)
        })
    }

    /// The report as a whole page, and as a fragment for a notebook. Its scree is that of a fit with the
    /// `backend` and the `options`.
    pub fn report(
        self,
        py: Python<'_>,
        backend: String,
        options: &Options,
        labels: Option<Vec<String>>,
    ) -> PyResult<(String, String)> {
        let backend = options.backend(backend)?;
        let mut pca = self.given.rows.options(options.pca()).whiten(false).components(1);
        // A model from a file may fill missing values though its estimator's options do not.
        if self.model.fills_by_ppca() {
            pca.impute.get_or_insert(Impute::PPCA);
        } else if self.model.fills_gaps() {
            pca.impute.get_or_insert(Impute::Mean);
        }
        self.run(py, move |model, samples| {
            // Without their weights, the rows would give the scree of another fit.
            let mut scree = None;
            if samples.weights.is_some() || !model.is_weighted() {
                pca.memory = pcalab_eval::available_memory();
                scree = Some(pca.scree(Effort::Quick).scree_of(&*backend, samples)?);
            }
            let labels = label_column(labels);
            let colour = labels.first().map(|label| label.name.as_str());
            let study = Study::of_rows(model, samples, &labels).with_limits(None)?;
            let findings = study.findings()?;
            let wording = &Keywords::OfEstimators;
            let summary = FitSummary { study: &study, findings: &findings, wording };
            summary.report("the data", colour, scree.as_ref(), |report| {
                Ok((report.page()?, report.fragment()?))
            })
        })
    }
}

fn label_column(cells: Option<Vec<String>>) -> Vec<Label> {
    Vec::from_iter(cells.map(|cells| Label { name: LABEL.into(), cells }))
}

/// Writes the `text` of a page to `path`, whole or not at all.
#[pyfunction]
pub fn write_page(path: std::path::PathBuf, text: &str) -> PyResult<()> {
    pcalab::Format::Html.check(&path).map_err(exception)?;
    pcalab::write_atomically(&path, |out| out.write_all(text.as_bytes())).map_err(exception)
}
