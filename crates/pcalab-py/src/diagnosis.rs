//! What is wrong with a model, its page, and the coding of categories.

use pcalab::{Categorical, Family, Model, Source};
use pcalab_data::{Label, default_name};
use pcalab_eval::RowSample;
use pcalab_eval::diagnose::{Diagnosis, diagnose};
use pcalab_eval::pipeline::Classes;
use pcalab_report::{FitReport, Overview};
use pyo3::prelude::*;

use crate::array::Outgoing;
use crate::errors::{check_room, exception, reworded};

fn names(model: &Model) -> Vec<String> {
    model
        .feature_names()
        .map_or_else(|| (0..model.n_features()).map(default_name).collect(), Vec::from)
}

pub fn diagnoses(
    model: &Model,
    rows: Source<'_>,
    targets: Option<Vec<String>>,
) -> pcalab::Result<Vec<Diagnosis>> {
    let (excerpt, classes) =
        (RowSample::of(rows), targets.as_deref().map(Classes::new).transpose()?);
    let classes = classes
        .map(|classes| Vec::from_iter(excerpt.numbers().iter().map(|&row| classes.of_rows[row])));
    diagnose(model, &excerpt, &names(model), classes.as_deref())
}

/// The page, and the same as a fragment. Limits that the model lacks are taken from `rows`.
pub fn report(
    model: &Model,
    rows: Source<'_>,
    scree: &pcalab::Scree,
    labels: Option<Vec<String>>,
    mut notes: Vec<String>,
) -> pcalab::Result<std::io::Result<(String, String)>> {
    let mut model = model.clone();
    if model.limits().is_none() && model.family() == Family::Classical && model.can_have_limits() {
        model = RowSample::of(rows).limit(model, 0.99)?.for_training_rows();
    }
    let labels = Vec::from_iter(labels.map(|cells| Label { name: "label".into(), cells }));
    let mut overview = Overview::new(&model)?;
    overview.add(rows.into(), &labels)?;
    notes.extend(
        model
            .run()
            .shortfall
            .iter()
            .chain(&model.run().notes)
            .map(|note| reworded(&note.to_string())),
    );
    let (scree, colour) = (Some(scree), labels.first().map(|label| label.name.as_str()));
    let report = FitReport {
        name: "the data",
        model: &model,
        scree,
        columns: &names(&model),
        overview: &overview,
        colour,
        notes: &notes,
    };
    Ok(report.page().and_then(|page| Ok((page, report.fragment()?))))
}

/// The different values among `cells`.
#[pyfunction]
pub fn levels(name: &str, cells: Vec<Option<String>>) -> PyResult<Vec<String>> {
    Ok(Categorical::of(name, &cells).map_err(exception)?.levels)
}

/// A column of zeros and ones for each of `levels`.
#[pyfunction]
pub fn indicators(
    py: Python<'_>,
    name: String,
    levels: Vec<String>,
    cells: Vec<Option<String>>,
) -> PyResult<Bound<'_, PyAny>> {
    check_room(levels.len() * cells.len())?;
    let coded = Categorical { name, levels }.indicators(&cells).map_err(exception)?;
    Ok(Outgoing::from(Source::F64(coded.as_ref())).into_numpy(py))
}
