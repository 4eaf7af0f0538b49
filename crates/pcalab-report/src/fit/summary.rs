//! A fit and its findings, as text, as JSON and as a page.

use std::borrow::Cow;

use pcalab::kernel::KernelMap;
use pcalab::robust::{ControlLimits, Subspace};
use pcalab::{Note, Scree, text};
use pcalab_data::{ReadWording, Result, RowName};
use pcalab_eval::Status;
use pcalab_eval::diagnose::Diagnosis;
use pcalab_study::{Findings, Study, TrainingRows};
use serde::Serialize;
use serde_json::{Value, json};

use super::{FitReport, Intake, Overview, component_table, rotated_table};
use crate::json::JsonRows;

/// The most outlying rows that are named.
const LISTED_ROWS: usize = 20;
/// The significant digits of a variance in the text.
const DIGITS: usize = 11;
/// A smaller share of noise is rounding, and is not mentioned.
const LEAST_NOISE_SHARE: f64 = 1e-6;

/// How a front end words the findings of a fit.
pub trait FitWording: ReadWording {
    /// What to try after a `diagnosis`, with no capital letter or full stop. `target` is the name of the
    /// column of classes, if there is one.
    fn next_step(&self, diagnosis: &Diagnosis, target: Option<&str>) -> String;
}

/// All that is said of one fit.
#[derive(Clone, Copy)]
pub struct FitSummary<'a> {
    /// The model and its training rows.
    pub study: &'a Study<'a>,
    /// What was found in them.
    pub findings: &'a Findings,
    /// The terms in which remedies are given.
    pub wording: &'a dyn FitWording,
}

/// The JSON of a fit. What grows with the columns is borrowed, since a copy of it as JSON values would
/// take many times the model's own memory.
#[derive(Serialize)]
struct FitJson<'a> {
    #[serde(flatten)]
    run: Value,
    input: Option<Intake>,
    feature_names: Cow<'a, [String]>,
    mean: &'a [f64],
    scale: Option<&'a [f64]>,
    components: Option<JsonRows<'a>>,
    #[serde(flatten)]
    findings: Value,
}

impl<'a> FitSummary<'a> {
    /// The size of the data called `name`, what was taken from it, the table of components, and the diagnoses.
    pub fn text(&self, name: &str) -> String {
        let model = self.study.model();
        let run = model.run();
        let columns = self.study.column_names();
        let size = format!("{} × {}", model.n_samples(), model.n_features());
        let mut text = format!("{name}: {size}, {}, by {}", run.precision, run.backend);
        if let Some(rule) = run.rule {
            text += &format!(", with k chosen by {rule}");
        }
        text += "\n";
        if let Some(intake) = self.intake() {
            text += &format!("{intake}\n");
        }
        for line in self.about_model() {
            text += &format!("{line}\n");
        }
        text += &format!("\n{}", component_table(model, &columns, DIGITS));
        if let Some(table) = rotated_table(model, &columns) {
            text += &format!("\n{table}");
        }
        for diagnosis in &self.findings.diagnoses {
            // A column's name may hold a line break, or a code that the terminal would obey.
            let message = self.diagnosis(diagnosis).replace(char::is_control, " ");
            text += &format!("\n{}: {message}.\n", diagnosis.kind);
        }
        text
    }

    /// One object, with the model's numbers and the findings.
    pub fn json(&self) -> impl Serialize + use<'a> {
        let model = self.study.model();
        FitJson {
            run: self.run_as_json(),
            input: self.intake(),
            feature_names: self.study.column_names(),
            mean: model.mean(),
            scale: model.scale(),
            components: model.components().map(JsonRows),
            findings: self.findings_as_json(),
        }
    }

    /// Reads the training rows once more, and hands their report to `render`, such as [`FitReport::page`].
    ///
    /// The data is called `name`, and its rows are coloured by the labels called `colour`. A `scree`
    /// takes the place of the model's own.
    pub fn report<T>(
        &self,
        name: &str,
        colour: Option<&str>,
        scree: Option<&Scree>,
        render: impl FnOnce(&FitReport<'_>) -> std::io::Result<T>,
    ) -> Result<T> {
        let model = self.study.model_for_training_rows();
        let mut overview = Overview::new(&model)?;
        match self.study.rows() {
            TrainingRows::Memory(rows, labels) => overview.add(rows, labels)?,
            TrainingRows::File(data) => data.for_each_table(|table| {
                overview.add_table(table).map_err(|error| table.explain(error))
            })?,
        }
        Ok(render(&FitReport {
            name,
            model: &model,
            scree: scree.or(model.scree()),
            columns: &self.study.column_names(),
            overview: &overview,
            colour,
            notes: &self.remarks(),
        })?)
    }

    /// All that a page should say before its figures.
    fn remarks(&self) -> Vec<String> {
        let Findings { shortfall, diagnoses, cautions, .. } = self.findings;
        let mut remarks: Vec<String> = shortfall.iter().map(|note| self.note(note)).collect();
        for diagnosis in diagnoses {
            remarks.push(format!("{}: {}", diagnosis.kind, self.diagnosis(diagnosis)));
        }
        remarks.extend(cautions.iter().map(|note| self.note(note)));
        remarks.extend(self.about_model());
        remarks.extend(self.notes());
        remarks
    }

    /// What was taken from the file, if the rows came from one.
    fn intake(&self) -> Option<Intake> {
        Some(Intake::of(self.study.table()?, self.study.model().n_samples()))
    }

    fn note(&self, note: &Note) -> String {
        note.worded(self.wording)
    }

    /// The notes on reading the file, and then those on the fit.
    fn notes(&self) -> Vec<String> {
        let on_reading = self.findings.reading_notes.iter().map(|note| note.worded(self.wording));
        let on_fitting = self.study.model().run().notes.iter().map(|note| self.note(note));
        let unchecked = self.findings.unchecked.iter().map(|note| self.note(note));
        on_reading.chain(on_fitting).chain(unchecked).collect()
    }

    /// The evidence, and then what to do about it.
    fn diagnosis(&self, diagnosis: &Diagnosis) -> String {
        let target = self.study.table().and_then(|table| table.label_name());
        format!("{}; {}", diagnosis.evidence, self.wording.next_step(diagnosis, target))
    }

    /// Sentences on what is particular to a weighted, an uncentred, a robust or a kernel model.
    fn about_model(&self) -> Vec<String> {
        let model = self.study.model();
        let mut lines = Vec::new();
        if model.is_weighted() {
            lines.push("The means and the variances are weighted.".into());
        }
        if !model.preprocessing().center {
            lines.push("The columns are not centred, so each variance is taken about zero.".into());
        }
        if model.preprocessing().genotypes {
            lines.push("Each variant is centred at 2p and divided by √(2p(1 − p)), and a missing call counts as its mean.".into());
        }
        if let Some(subspace) = model.subspace() {
            lines.extend(about_split(subspace));
        }
        if let Some(cutoffs) = model.fence() {
            lines.extend(about_outliers(cutoffs, &self.findings.outlying_rows));
        }
        lines.extend(model.kernel_map().map(about_kernel));
        lines
    }

    fn run_as_json(&self) -> Value {
        let model = self.study.model();
        let run = model.run();
        let residuals: Vec<Option<&f64>> =
            (0..model.n_components()).map(|component| run.residuals.get(component)).collect();
        json!({
            "backend": run.backend,
            "choice": run.choice,
            "rule": run.rule,
            "family": model.family(),
            "status": if run.shortfall.is_some() { Status::NotConverged } else { Status::Ok },
            "reason": run.shortfall.as_ref().map(|note| self.note(note)),
            "dtype": run.precision,
            "passes": run.passes,
            "iterations": run.iterations,
            "residuals": residuals,
            "n_samples": model.n_samples(),
            "n_features": model.n_features(),
            "rank": model.rank(),
        })
    }

    fn findings_as_json(&self) -> Value {
        let model = self.study.model();
        let mut diagnoses = Vec::new();
        for diagnosis in &self.findings.diagnoses {
            diagnoses.push(json!({ "kind": diagnosis.kind, "message": self.diagnosis(diagnosis) }));
        }
        for caution in &self.findings.cautions {
            diagnoses.push(json!({ "kind": caution.kind, "message": self.note(caution) }));
        }
        let ratios = model.explained_variance_ratio();
        let mut object = json!({
            "explained_variance": model.explained_variance(),
            "explained_variance_ratio": if ratios.is_empty() { None } else { Some(ratios) },
            "total_variance": model.total_variance(),
            "noise_variance": model.noise_variance(),
            "diagnoses": diagnoses,
            "notes": self.notes(),
        });
        if let Some(shrinkage) = model.shrinkage() {
            object["shrinkage"] = json!(shrinkage);
        }
        if let Some(loadings) = model.rotated_loadings() {
            object["rotated_loadings"] = json!(JsonRows(loadings.as_ref()));
        }
        if let Some(subspace) = model.subspace() {
            object["split"] = json!({
                "method": subspace.method,
                "rank": subspace.rank(),
                "corrupt_share": subspace.corrupt_share,
                "noise_share": subspace.noise_share,
            });
        }
        if let Some(cutoffs) = model.fence() {
            let rows = &self.findings.outlying_rows;
            object["outliers"] = json!({
                "level": cutoffs.level,
                "score_cutoff": cutoffs.score_cutoff,
                "orthogonal_cutoff": cutoffs.orthogonal_cutoff,
                "flagged": cutoffs.flagged,
                "rows": rows.iter().map(|row| row.number).collect::<Value>(),
                "labels": rows.iter().map(|row| row.label.as_deref()).collect::<Value>(),
            });
        }
        if let Some(map) = model.kernel_map() {
            let eigenvalues: Value =
                model.singular_values().iter().map(|root| root * root).collect();
            object["kernel"] = json!({
                "kind": map.kernel.kind,
                "gamma": map.kernel.gamma,
                "degree": map.kernel.degree,
                "coef0": map.kernel.coef0,
                "anchors": map.anchor_count(),
                "eigenvalues": eigenvalues,
                "negative_eigenvalue": map.negative_eigenvalue,
                "error_bound": map.error_bound,
            });
        }
        object
    }
}

fn about_split(subspace: &Subspace) -> Vec<String> {
    let mut lines = vec![format!(
        "The low-rank part has rank {}, by the {} method, and {} of the cells are corrupt.",
        subspace.rank(),
        subspace.method,
        text::percent(subspace.corrupt_share)
    )];
    if subspace.noise_share > LEAST_NOISE_SHARE {
        lines.push(format!(
            "Of the other cells' variance, {} is noise; the shares below leave it out.",
            text::percent(subspace.noise_share)
        ));
    }
    lines
}

fn about_outliers(cutoffs: &ControlLimits, rows: &[RowName]) -> [String; 2] {
    let level = cutoffs.level;
    let score = text::significant(cutoffs.score_cutoff, 4);
    let orthogonal = text::significant(cutoffs.orthogonal_cutoff, 4);
    let listed = if rows.is_empty() {
        "none".into()
    } else {
        text::some_of(rows.iter().map(RowName::to_string), LISTED_ROWS)
    };
    [
        format!(
            "Cut-offs at level {level}: score distance {score}, orthogonal distance {orthogonal}."
        ),
        format!("Outlying rows: {listed}."),
    ]
}

fn about_kernel(map: &KernelMap) -> String {
    match map.error_bound {
        None => format!("With the {}.", map.kernel),
        Some(bound) => format!(
            "With the {} on {} landmarks; each variance is at most {} too small.",
            map.kernel,
            map.anchor_count(),
            text::significant(bound, 2)
        ),
    }
}
