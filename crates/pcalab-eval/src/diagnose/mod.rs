//! Signs that PCA is the wrong tool, each with its evidence and what to try next.
//!
//! ```
//! use pcalab_data::Sample;
//! use pcalab_eval::RowSample;
//! use pcalab_eval::diagnose::{DiagnosisKind, diagnose};
//!
//! let wine = Sample::by_name("wine")?.read(&Default::default())?;
//! let model = pcalab::Pca::new().fit_source(&pcalab::backends::Auto, wine.source())?;
//! let found = diagnose(&model, &RowSample::of(wine.source()), &wine.column_names(), None)?;
//! assert_eq!(found[0].kind, DiagnosisKind::OneColumn);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod curvature;
mod outliers;
mod structure;
mod target;

use pcalab::{Error, Family, Mat, Model, Result, Source, Stored};
use pcalab_linalg::random::Random;
use serde::Serialize;

use crate::RowSample;
use crate::pipeline::encoded;
use crate::sample::BUDGET_CELLS;

/// An assumption of PCA that the data breaks.
///
/// The list is closed, so that a front end's `match` shows when a new kind lacks its remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiagnosisKind {
    /// A column's units give it nearly all the variance.
    OneColumn,
    /// A handful of rows drive a leading component.
    OutlyingRows,
    /// Near any row, the data has fewer dimensions than it has overall.
    Curved,
    /// Columns of a few values drive the components.
    Categorical,
    /// The spectrum is what noise would give.
    NoStructure,
    /// The classes differ along a direction that was left out.
    BlindToTarget,
}

impl std::fmt::Display for DiagnosisKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// One finding.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// What is wrong.
    pub kind: DiagnosisKind,
    /// What shows it.
    pub evidence: String,
    /// The columns at fault, if any are.
    pub columns: Vec<String>,
}

impl Diagnosis {
    /// A finding that blames no column.
    fn new(kind: DiagnosisKind, evidence: String) -> Self {
        Self { kind, evidence, columns: Vec::new() }
    }
}

/// What every check looks at.
struct Case<'a> {
    model: &'a Model,
    sample: &'a RowSample<'a>,
    /// The sample after any steps, with its gaps.
    given: Source<'a>,
    /// The same, with any gaps filled.
    rows: Source<'a>,
    names: &'a [String],
}

impl Case<'_> {
    /// The places of up to `count` of the rows, at random. They are fewer if a copy of them would be over
    /// the budget, and of very wide data there may be none.
    fn picks(&self, count: usize) -> Vec<usize> {
        Random::new(0).subset(self.rows.shape().0, count.min(BUDGET_CELLS / self.names.len()))
    }

    /// The rows at `picks`, centred and scaled so that the model's total variance is 1.
    fn encoded_rows(&self, picks: &[usize]) -> Result<Mat<f64>> {
        let mut rows = encoded(self.model.encoder(), self.rows.pick(picks).source())?;
        rows /= self.model.total_variance().sqrt();
        Ok(rows)
    }
}

/// What is wrong with a classical `model` of the rows that `sample` was taken from; other families get
/// no diagnosis. `names` are those of its columns, and `classes` those of the sample's rows.
pub fn diagnose(
    model: &Model,
    sample: &RowSample<'_>,
    names: &[String],
    classes: Option<&[usize]>,
) -> Result<Vec<Diagnosis>> {
    if model.family() != Family::Classical || model.rank() == 0 || !model.preprocessing().center {
        return Ok(vec![]);
    }
    // Their units and their few values are by design, and the remedies here do not take them.
    if model.preprocessing().genotypes {
        return Ok(vec![]);
    }
    if model.total_variance().is_nan() {
        let needs = "the variances of the columns, which a large operator does not give";
        return Err(Error::OtherModel { needs, backend: model.run().backend.clone() });
    }
    let prepared = model.prepare(sample.rows())?;
    let given = prepared.as_ref().map_or(sample.rows(), Stored::source);
    let model = &*model.without_steps();
    let filled = model.encoder().fill(given)?;
    let rows = filled.as_ref().map_or(given, Stored::source);
    let case = Case { model, sample, given, rows, names };

    let mut diagnoses = Vec::from_iter(columns::one_column(&case));
    // The other checks look at the sampled rows, and count each of them once.
    if model.is_weighted() {
        return Ok(diagnoses);
    }
    // Zeros and ones are far from normal by their nature, and these checks would only say that again.
    if model.preprocessing().indicators == 0 {
        // Each fault makes the data look as if it had the later ones too, so the first ends the search.
        let mut fault = columns::categorical(&case).or_else(|| outliers::rows(&case));
        if fault.is_none() {
            fault = outliers::cells(&case)?;
        }
        diagnoses.extend(fault);
        if diagnoses.is_empty() {
            diagnoses.extend(curvature::check(&case)?);
        }
        if diagnoses.is_empty() {
            diagnoses.extend(structure::check(&case)?);
        }
    }
    if let Some(classes) = classes {
        diagnoses.extend(target::check(&case, classes)?);
    }
    Ok(diagnoses)
}
