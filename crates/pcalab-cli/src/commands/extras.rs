//! The files about each row that `fit` and `transform` can write beside the scores.

use std::path::PathBuf;

use pcalab::Model;
use pcalab_data::{Dataset, save_blocks};

use super::apply::Product;
use super::in_table;
use crate::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "More about each row")]
pub struct Extras {
    /// Save the rows with their gaps filled
    #[arg(long, value_name = "FILE")]
    imputed: Option<PathBuf>,
    /// Save each row's score distance (√T²), orthogonal distance (√Q) and flag
    #[arg(long, value_name = "FILE")]
    pub outliers: Option<PathBuf>,
    /// Save the low-rank part, with any gaps filled in (`robust`)
    #[arg(long, value_name = "FILE")]
    low_rank: Option<PathBuf>,
    /// Save the sparse part: what each corrupt cell is off by (`robust`)
    #[arg(long, value_name = "FILE")]
    sparse: Option<PathBuf>,
}

impl Extras {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.imputed, &self.outliers, &self.low_rank, &self.sparse].into_iter().flatten()
    }

    /// Whether a robust split is wanted, which takes all the rows at once.
    pub fn has_parts(&self) -> bool {
        self.low_rank.is_some() || self.sparse.is_some()
    }

    /// Refuses what `backend` cannot give.
    pub fn check(&self, backend: &str) -> Result<()> {
        let parts = [("--low-rank", &self.low_rank), ("--sparse", &self.sparse)];
        if let Some((flag, _)) =
            parts.iter().find(|(_, path)| path.is_some() && backend != "robust")
        {
            return Err(format!("{flag} needs the backend `robust`, not `{backend}`").into());
        } else if self.outliers.is_some() && (backend == "robust" || backend.starts_with("kernel"))
        {
            return Err(format!(
                "--outliers needs `robust-rows` or a classical backend, not `{backend}`"
            )
            .into());
        }
        Ok(())
    }

    pub fn save(&self, model: &Model, data: &Dataset) -> Result<()> {
        if self.outliers.is_some() && model.limits().is_none() {
            return Err("the model has no limits on outliers; fit it with this command, on at least k + 2 rows".into());
        }
        for (path, product) in
            [(&self.imputed, Product::Filled), (&self.outliers, Product::Distances)]
        {
            path.iter()
                .try_for_each(|path| save_blocks(path, |sink| product.pour(model, data, sink)))?;
        }
        if self.has_parts() {
            let table = data.table();
            let (parts, names) = (
                model.split_source(table.source()).map_err(in_table(table))?,
                &table.column_names(),
            );
            for (path, part) in [(&self.low_rank, parts.low_rank), (&self.sparse, parts.sparse)] {
                path.iter().try_for_each(|path| {
                    let rows = 0..table.source().shape().0;
                    save_blocks(path, |sink| table.pour(rows, names, part.source(), sink))
                })?;
            }
        }
        Ok(())
    }
}
