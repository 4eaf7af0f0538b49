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

use pcalab::{Family, Mat, Model, Result, Source};
use pcalab_linalg::dense::fill;
use pcalab_linalg::random::Random;
use serde::Serialize;

use crate::RowSample;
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
    /// The sample, with any gaps filled.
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
    fn encoded_rows(&self, picks: &[usize]) -> Mat<f64> {
        let model = self.model;
        let unit =
            |j: usize| model.scale().map_or(1.0, |scale| scale[j]) * model.total_variance().sqrt();
        let weights: Vec<f64> = (0..model.n_features())
            .map(|j| if unit(j) > 0.0 { unit(j).recip() } else { 0.0 })
            .collect();
        fill(picks.len(), weights.len(), |i, j| {
            (self.rows.get(picks[i], j) - model.mean()[j]) * weights[j]
        })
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
    let filled;
    let mut rows = sample.rows();
    if model.fills_gaps() && rows.has_gaps() {
        filled = model.impute_source(rows)?;
        rows = filled.source();
    }
    let case = Case { model, sample, rows, names };

    let mut diagnoses = Vec::from_iter(columns::one_column(&case));
    // The other checks look at the sampled rows, and count each of them once.
    if model.is_weighted() {
        return Ok(diagnoses);
    }
    // Zeros and ones are far from normal by their nature, and these checks would only say that again.
    if model.preprocessing().indicators == 0 {
        // Each fault makes the data look as if it had the later ones too, so the first ends the search.
        let fault = columns::categorical(&case)
            .or_else(|| outliers::rows(&case))
            .or_else(|| outliers::cells(&case));
        diagnoses.extend(fault);
        if diagnoses.is_empty() {
            diagnoses.extend(curvature::check(&case)?.or_else(|| structure::check(&case)));
        }
    }
    if let Some(classes) = classes {
        diagnoses.extend(target::check(&case, classes)?);
    }
    Ok(diagnoses)
}
