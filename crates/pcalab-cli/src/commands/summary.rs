//! What `pcalab fit` prints of a model.

use pcalab::{Model, component_names};
use pcalab_data::Table;
use pcalab_eval::{Status, text};
use pcalab_report::Align::{Left, Right};
use pcalab_report::TextTable;
use serde_json::{Value, json};

use crate::Result;

pub struct Summary<'a> {
    model: &'a Model,
    table: &'a Table,
    names: Vec<String>,
    /// Those on reading the table.
    notes: Vec<String>,
    /// The rows beyond the model's fence, counting from 1.
    outliers: Vec<usize>,
}

/// The first few of `items`, and how many more there are.
fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    const MOST: usize = 20;
    let more =
        items.len().checked_sub(MOST).filter(|&more| more > 0).map(|more| format!("{more} more"));
    text::list(&items.take(MOST).chain(more).collect::<Vec<_>>())
}

impl<'a> Summary<'a> {
    pub fn new(model: &'a Model, table: &'a Table, notes: Vec<String>) -> Result<Self> {
        let mut outliers = Vec::new();
        if let Some(fence) = model.fence() {
            let rows = model.distances_source(table.source())?;
            outliers.extend((1..=rows.len()).filter(|number| fence.flags(&rows[number - 1])));
        }
        Ok(Self { model, table, names: table.column_names(), notes, outliers })
    }

    /// What the user should know about the result, as kinds and messages.
    pub fn diagnoses(&self) -> Vec<(&'static str, String)> {
        let (model, mut found) = (self.model, Vec::new());
        let constant = model.constant_columns();
        if !constant.is_empty() {
            let names = some_of(constant.iter().map(|&j| format!("`{}`", self.names[j])));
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
        if let Some(value) = model.kernel_map().and_then(|map| map.negative_eigenvalue) {
            let message = format!(
                "the kernel has negative eigenvalues, down to {} or less, so there are no shares of variance",
                text::significant(value, 4)
            );
            found.push(("indefinite-kernel", message));
        }
        found.extend(model.run().notes.iter().map(|note| ("solver", note.clone())));
        found
    }

    pub fn text(&self) -> String {
        let (model, run) = (self.model, self.model.run());
        let (ratios, mut cumulative) = (model.explained_variance_ratio(), 0.0);
        let mut columns = vec![("", Left), ("variance", Right), ("std dev", Right)];
        columns.extend(
            [("share", Right), ("cumulative", Right)].iter().filter(|_| !ratios.is_empty()),
        );
        columns.extend(model.components().map(|_| ("largest weights", Left)));
        let row = |(j, name): (usize, String)| {
            let variance = model.explained_variance()[j];
            let mut cells =
                vec![name, text::significant(variance, 11), text::significant(variance.sqrt(), 8)];
            if let Some(share) = ratios.get(j) {
                cumulative += share;
                cells.extend([format!("{share:.8}"), format!("{cumulative:.8}")]);
            }
            cells.extend(self.largest_weights(j));
            cells
        };
        let rows = component_names(model.n_components()).into_iter().enumerate().map(row).collect();
        let heading = format!(
            "{}: {} × {}, {}, by {}",
            self.table.name,
            model.n_samples(),
            model.n_features(),
            run.precision,
            run.backend
        );
        format!(
            "{heading}\n{}\n{}",
            self.findings().unwrap_or_default(),
            TextTable { columns, rows }
        )
    }

    fn largest_weights(&self, component: usize) -> Option<String> {
        let axis = self.model.components()?.row(component);
        let mut order: Vec<usize> = (0..axis.ncols())
            .filter(|&i| component < self.model.rank() && axis[i] != 0.0)
            .collect();
        order.sort_by(|&a, &b| axis[b].abs().total_cmp(&axis[a].abs()));
        let weights = order
            .iter()
            .take(3)
            .map(|&i| format!("{} {:+.2}", self.names[i].escape_debug(), axis[i]));
        Some(weights.collect::<Vec<_>>().join(", "))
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
                "The low-rank part has rank {rank}, by {method} pursuit, and {share} of the cells are corrupt.\n{noise}"
            ));
        }
        if let Some(fence) = self.model.fence() {
            let [score, orthogonal] = [fence.score_cutoff, fence.orthogonal_cutoff]
                .map(|cutoff| text::significant(cutoff, 4));
            let rows = if self.outliers.is_empty() {
                "none".into()
            } else {
                some_of(self.outliers.iter().map(usize::to_string))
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

    pub fn json(&self) -> Value {
        let (model, run) = (self.model, self.model.run());
        let reading = self.notes.iter().map(|note| ("input", note.clone()));
        let diagnoses = reading
            .chain(self.diagnoses())
            .map(|(kind, message)| json!({ "kind": kind, "message": message }));
        let axes = model.components().map(|axes| {
            axes.row_iter().map(|axis| axis.iter().copied().collect::<Value>()).collect::<Value>()
        });
        let mut object = json!({
            "backend": run.backend,
            "choice": run.choice,
            "family": model.family(),
            "status": if run.shortfall.is_some() { Status::NotConverged } else { Status::Ok },
            "reason": run.shortfall,
            "dtype": run.precision,
            "passes": run.passes,
            "iterations": run.iterations,
            "residuals": run.residuals,
            "n_samples": model.n_samples(),
            "n_features": model.n_features(),
            "rank": model.rank(),
            "feature_names": self.names,
            "mean": model.mean(),
            "scale": model.scale(),
            "components": axes,
            "explained_variance": model.explained_variance(),
            "explained_variance_ratio": Some(model.explained_variance_ratio()).filter(|ratios| !ratios.is_empty()),
            "total_variance": model.total_variance(),
            "noise_variance": model.noise_variance(),
            "diagnoses": diagnoses.collect::<Value>(),
        });
        if let Some(subspace) = model.subspace() {
            object["split"] = json!({ "method": subspace.method, "rank": subspace.rank(), "corrupt_share": subspace.corrupt_share, "noise_share": subspace.noise_share });
        }
        if let Some(fence) = model.fence() {
            object["outliers"] = json!(fence);
            object["outliers"]["rows"] = json!(self.outliers);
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
        object
    }
}
