//! What `pcalab fit` prints of a model.

use pcalab::{Family, Model, text};
use pcalab_data::{RowName, Table};
use pcalab_eval::Status;
use pcalab_eval::diagnose::Diagnosis;
use pcalab_report::{component_table, rotated_table};
use serde::Serialize;
use serde_json::{Value, json};

use super::remedy::explained;
use crate::Result;
use crate::output::JsonRows;

pub struct Summary<'a> {
    model: &'a Model,
    table: &'a Table,
    names: &'a [String],
    /// Those on reading the table.
    notes: Vec<String>,
    /// The rows beyond the model's fence.
    outliers: Vec<RowName>,
    /// The signs that PCA is the wrong tool, as kinds and messages.
    diagnoses: Vec<(String, String)>,
}

/// The object that `--json` prints. What grows with the columns is borrowed, since a copy of it as
/// JSON values would take many times the model's own memory.
#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    run: Value,
    feature_names: &'a [String],
    mean: &'a [f64],
    scale: Option<&'a [f64]>,
    components: Option<JsonRows<'a>>,
    #[serde(flatten)]
    findings: Value,
}

/// The most rows or columns that are named.
const LISTED: usize = 20;

impl<'a> Summary<'a> {
    pub fn new(
        model: &'a Model,
        table: &'a Table,
        names: &'a [String],
        notes: Vec<String>,
        found: &[Diagnosis],
    ) -> Result<Self> {
        let mut outliers = Vec::new();
        if let Some(fence) = model.fence() {
            let rows = model.distances_source(table.source())?;
            let flagged = (0..rows.len()).filter(|&row| fence.flags(&rows[row]));
            outliers.extend(flagged.map(|row| table.row_name(row)));
        }
        let diagnoses = found
            .iter()
            .map(|each| (each.kind.to_string(), explained(each, table.label_name())))
            .collect();
        Ok(Self { model, table, names, notes, outliers, diagnoses })
    }

    /// What is odd about the result itself, as kinds and messages.
    pub fn cautions(&self) -> Vec<(&'static str, String)> {
        let (model, mut found) = (self.model, Vec::new());
        let constant = model.constant_columns();
        if !constant.is_empty() {
            let names =
                text::some_of(constant.iter().map(|&j| format!("`{}`", self.names[j])), LISTED);
            found.push(("constant-column", format!("nothing varies in {names}")));
        }
        if model.rank() < model.n_components() {
            let null = text::components(&(model.rank()..model.n_components()).collect::<Vec<_>>());
            let message = format!(
                "the numerical rank is {}; the variance of {null} is zero to within rounding",
                model.rank()
            );
            found.push(("rank-deficient", message));
        }
        if let Some(value) = model
            .kernel_map()
            .filter(|map| map.kernel.graph.is_none())
            .and_then(|map| map.negative_eigenvalue)
        {
            let message = format!(
                "the kernel has negative eigenvalues, down to {} or less, so there are no shares of variance",
                text::significant(value, 4)
            );
            found.push(("indefinite-kernel", message));
        }
        found
    }

    /// The warning, if the model fell short.
    pub fn shortfall(&self) -> Option<String> {
        let run = self.model.run();
        let remedy = match self.model.family() {
            Family::Classical if !self.model.fills_by_ppca() => "; try --backend auto",
            // Their reasons come with a remedy.
            Family::Robust | Family::Classical => "",
            _ => "; change its settings, or loosen --tol",
        };
        Some(format!("`{}` did not converge: {}{remedy}", run.backend, run.shortfall.as_ref()?))
    }

    /// All that a page should say before its figures.
    pub fn remarks(&self) -> Vec<String> {
        let findings = self.findings().unwrap_or_default();
        let diagnoses = self.diagnoses.iter().map(|(kind, message)| format!("{kind}: {message}"));
        let diagnoses = diagnoses.chain(self.cautions().into_iter().map(|(_, message)| message));
        let all =
            self.shortfall().into_iter().chain(diagnoses).chain(findings.lines().map(String::from));
        all.chain(self.notes.iter().cloned())
            .chain(self.model.run().notes.iter().map(ToString::to_string))
            .collect()
    }

    pub fn text(&self) -> String {
        let (model, run) = (self.model, self.model.run());
        let rule = run.rule.map(|rule| format!(", with k chosen by {rule}")).unwrap_or_default();
        let rotated = rotated_table(model, self.names).map(|table| format!("\n{table}"));
        let diagnoses: String = self
            .diagnoses
            .iter()
            .map(|(kind, message)| {
                format!("\n{kind}: {}.\n", message.replace(char::is_control, " "))
            })
            .collect();
        format!(
            "{}: {} × {}, {}, by {}{rule}\n{}\n{}{}{diagnoses}",
            self.table.name,
            model.n_samples(),
            model.n_features(),
            run.precision,
            run.backend,
            self.findings().unwrap_or_default(),
            component_table(model, self.names, 11),
            rotated.unwrap_or_default()
        )
    }

    /// Lines on what is particular to the model's family.
    fn findings(&self) -> Option<String> {
        if let Some(subspace) = self.model.subspace() {
            let (rank, method, share) =
                (subspace.rank(), subspace.method, text::percent(subspace.corrupt_share));
            let noise = match subspace.noise_share > 1e-6 {
                true => format!(
                    "Of the other cells' variance, {} is noise; the shares below leave it out.\n",
                    text::percent(subspace.noise_share)
                ),
                false => String::new(),
            };
            return Some(format!(
                "The low-rank part has rank {rank}, by the {method} method, and {share} of the cells are corrupt.\n{noise}"
            ));
        }
        if let Some(fence) = self.model.fence() {
            let [score, orthogonal] = [fence.score_cutoff, fence.orthogonal_cutoff]
                .map(|cutoff| text::significant(cutoff, 4));
            let rows = if self.outliers.is_empty() {
                "none".into()
            } else {
                text::some_of(self.outliers.iter().map(RowName::to_string), LISTED)
            };
            return Some(format!(
                "Cut-offs at level {}: score distance {score}, orthogonal distance {orthogonal}.\nOutlying rows: {rows}.\n",
                fence.level
            ));
        }
        let map = self.model.kernel_map()?;
        let bound = map.error_bound.map(|bound| {
            format!(
                " on {} landmarks; each variance is at most {} too small",
                map.anchor_count(),
                text::significant(bound, 2)
            )
        });
        Some(format!("With the {}{}.\n", map.kernel, bound.unwrap_or_default()))
    }

    pub fn json(&self) -> impl Serialize {
        let (model, run) = (self.model, self.model.run());
        let found = self.diagnoses.iter().map(|(kind, message)| (kind.as_str(), message.clone()));
        let diagnoses = found
            .chain(self.cautions())
            .map(|(kind, message)| json!({ "kind": kind, "message": message }));
        let about_run = json!({
            "backend": run.backend,
            "choice": run.choice,
            "rule": run.rule,
            "family": model.family(),
            "status": if run.shortfall.is_some() { Status::NotConverged } else { Status::Ok },
            "reason": run.shortfall,
            "dtype": run.precision,
            "passes": run.passes,
            "iterations": run.iterations,
            "residuals": (0..model.n_components()).map(|j| json!(run.residuals.get(j))).collect::<Value>(),
            "n_samples": model.n_samples(),
            "n_features": model.n_features(),
            "rank": model.rank(),
        });
        let mut object = json!({
            "explained_variance": model.explained_variance(),
            "explained_variance_ratio": Some(model.explained_variance_ratio()).filter(|ratios| !ratios.is_empty()),
            "total_variance": model.total_variance(),
            "noise_variance": model.noise_variance(),
            "diagnoses": diagnoses.collect::<Value>(),
            "notes": self.notes.iter().cloned().chain(run.notes.iter().map(ToString::to_string)).collect::<Vec<_>>(),
        });
        if let Some(loadings) = model.rotated_loadings() {
            object["rotated_loadings"] = json!(JsonRows(loadings.as_ref()));
        }
        if let Some(subspace) = model.subspace() {
            object["split"] = json!({ "method": subspace.method, "rank": subspace.rank(), "corrupt_share": subspace.corrupt_share, "noise_share": subspace.noise_share });
        }
        if let Some(fence) = model.fence() {
            object["outliers"] = json!({
                "level": fence.level,
                "score_cutoff": fence.score_cutoff,
                "orthogonal_cutoff": fence.orthogonal_cutoff,
                "flagged": fence.flagged,
            });
            object["outliers"]["rows"] = self.outliers.iter().map(|row| row.number).collect();
            object["outliers"]["labels"] =
                self.outliers.iter().map(|row| row.label.as_deref()).collect();
        }
        if let Some(map) = model.kernel_map() {
            object["kernel"] = json!({
                "kind": map.kernel.kind,
                "gamma": map.kernel.gamma,
                "degree": map.kernel.degree,
                "coef0": map.kernel.coef0,
                "anchors": map.anchor_count(),
                "eigenvalues": model.singular_values().iter().map(|value| value * value).collect::<Value>(),
                "negative_eigenvalue": map.negative_eigenvalue,
                "error_bound": map.error_bound,
            });
        }
        Json {
            run: about_run,
            feature_names: self.names,
            mean: model.mean(),
            scale: model.scale(),
            components: model.components().map(JsonRows),
            findings: object,
        }
    }
}
