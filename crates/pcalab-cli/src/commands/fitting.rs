//! From a file to a model: what `fit`, `choose` and `evaluate` share.

use std::path::PathBuf;

use pcalab::{Backend, Components, Effort, Error, Impute, Model, Pca, Stream};
use pcalab_data::{Dataset, Missing, Need, ReadOptions};
use pcalab_eval::RowSample;

use super::{in_table, still_allowed};
use crate::Result;
use crate::options::{Input, Solving};
use crate::output::Printing;

#[derive(clap::Args)]
pub struct Fitting {
    /// A CSV, .xlsx, Parquet, .npy, .npz or Matrix Market file with one sample a row, or - for standard input
    #[arg(help_heading = None)]
    pub file: PathBuf,
    /// The method; `pcalab backends` lists them
    #[arg(long, value_name = "NAME", default_value = "auto", help_heading = None, display_order = 0)]
    backend: String,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    pub printing: Printing,
    /// A column to carry as a label, even if it holds numbers.
    #[arg(skip)]
    pub label: Option<String>,
}

/// A model, and what it was fitted to.
pub struct Fit {
    pub model: Model,
    pub data: Dataset,
    /// What was sampled on the way, if the data is not held whole.
    pub streamed: Option<RowSample<'static>>,
}

impl Fitting {
    /// Starts the threads too.
    pub fn backend(&self) -> Result<Box<dyn Backend>> {
        self.solving.threads.start()?;
        Ok(self.solving.backends(std::slice::from_ref(&self.backend))?.remove(0))
    }

    pub fn pca(&self) -> Pca {
        let mut pca = self.solving.pca(&self.printing);
        pca.impute = self.input.ppca();
        pca
    }

    pub fn options(&self) -> ReadOptions {
        ReadOptions { label: self.label.clone(), ..self.input.options() }
    }

    /// The rows can be read again afterwards only if they are to be `reread`.
    pub fn fit(&self, backend: &dyn Backend, pca: Pca, reread: bool) -> Result<Fit> {
        let progress = self.printing.progress("reading");
        let mut options = self.options().keeping_gaps(backend.accepts_gaps());
        // The rules for k and the limits on outliers must see where the gaps are.
        if options.missing == Missing::Mean {
            options.missing = Missing::MeanInFit;
        }
        let need = if !backend.describe().can_stream() || pca.impute.is_some() {
            Need::Whole
        } else if reread {
            Need::Passes
        } else {
            Need::OnePass
        };
        // A backend that cannot stream has the limit to itself, beyond the data.
        if need != Need::Whole {
            options.memory = pca.memory;
        }
        let data = Dataset::open(&self.file, &options, need)?;
        let (table, told) = (data.table(), data.notes());
        progress.suspend(|| self.printing.notes(&told));
        progress.set_message(if data.is_whole() {
            "fitting"
        } else {
            "reading and fitting, a block at a time"
        });
        let mut pca = pca.mixed(table.indicators());
        let needs_rules =
            matches!(pca.components, Components::Rule(_)) || pca.scree == Some(Effort::Full);
        if data.has_gaps_for_means() && data.is_whole() {
            pca.impute = Some(Impute::Mean);
        } else if data.has_gaps_for_means() && (needs_rules || pca.scree.is_some()) {
            let problem = "the rules for k would be misled by the filled gaps of a file that is read in blocks";
            if needs_rules {
                return Err(format!(
                    "{}: {problem}; raise --memory, or give -k or --variance",
                    table.name
                )
                .into());
            }
            progress.suspend(|| {
                self.printing.notes([format!("the report has no scree, since {problem}")])
            });
            pca.scree = None;
        }
        if pca.components == Components::Default && !table.categories.is_empty() {
            // A category's indicators add up to 1, which takes away a dimension.
            let (rows, columns) = table.source().shape();
            pca = pca.components(
                rows.saturating_sub(1).min(columns - table.categories.len()).clamp(1, 10),
            );
        }
        let (fitted, streamed) = if data.is_whole() {
            let held = if need == Need::Whole { 0 } else { table.bytes() };
            (fit_beside(held, pca, |pca| pca.fit_source(backend, table.source())), None)
        } else {
            let sampled = RowSample::excess_bytes(data.columns());
            let (fitted, excerpt) = RowSample::during(&data, |stream| {
                fit_beside(sampled, pca, |pca| pca.fit_stream(backend, stream))
            });
            (fitted, Some(excerpt))
        };
        let mut model = fitted
            .map_err(in_table(table))?
            .with_gaps(data.gaps())?
            .with_categories(table.categories.clone())?;
        if let Some(names) = table.header() {
            model = model.with_feature_names(names.into())?;
        }
        drop(progress);
        self.printing.notes(data.notes().iter().filter(|note| !told.contains(note)));
        Ok(Fit { model, data, streamed })
    }
}

/// Runs `fit` in the memory that so many bytes `held` leave it. A refusal counts those too.
fn fit_beside(
    held: usize,
    mut pca: Pca,
    fit: impl FnOnce(Pca) -> pcalab::Result<Model>,
) -> pcalab::Result<Model> {
    let whole = pca.memory.map_or(f64::INFINITY, |bytes| bytes as f64);
    pca.memory = still_allowed(pca.memory.map(|bytes| bytes.saturating_sub(held as u64)));
    fit(pca).map_err(|error| match error {
        Error::Memory { backend, needed, limit } => {
            let held = held as f64;
            Error::Memory { backend, needed: needed + held, limit: whole.min(limit + held) }
        }
        other => other,
    })
}
