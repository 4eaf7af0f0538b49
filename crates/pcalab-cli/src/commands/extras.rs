//! The files about each row that `fit`, `transform` and `denoise` can write beside their main result.

use std::path::{Path, PathBuf};

use pcalab::Model;
use pcalab_data::Dataset;
use pcalab_study::{Product, save_products};

use crate::failure::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "More about each row")]
pub struct Extras {
    /// Save the rows with their gaps filled
    #[arg(long, value_name = "FILE")]
    imputed: Option<PathBuf>,
    /// Save each row's score distance (√T²), orthogonal distance (√Q) and flag
    #[arg(long, value_name = "FILE")]
    pub outliers: Option<PathBuf>,
    /// Save the low-rank part, with any gaps filled in (robust backends)
    #[arg(long, value_name = "FILE")]
    low_rank: Option<PathBuf>,
    /// Save the sparse part: what each corrupt cell or outlying row is off by (robust backends)
    #[arg(long, value_name = "FILE")]
    sparse: Option<PathBuf>,
}

impl Extras {
    /// What was asked for, and where each is to go.
    pub fn outputs(&self) -> Vec<(Product, &Path)> {
        let all = [
            (Product::Filled, &self.imputed),
            (Product::Distances, &self.outliers),
            (Product::LowRank, &self.low_rank),
            (Product::Sparse, &self.sparse),
        ];
        all.into_iter().filter_map(|(product, path)| Some((product, path.as_deref()?))).collect()
    }

    /// Where they are to go.
    pub fn paths(&self) -> Vec<&Path> {
        self.outputs().into_iter().map(|(_, path)| path).collect()
    }

    /// Refuses any that the `backend` of this name is not `able` to give.
    pub fn check(&self, backend: &str, able: impl Fn(Product) -> bool) -> Result<()> {
        let robust = "the backend `robust` or `robust-rows`";
        let requirements = [
            (Product::LowRank, &self.low_rank, "--low-rank", robust),
            (Product::Sparse, &self.sparse, "--sparse", robust),
            (
                Product::Distances,
                &self.outliers,
                "--outliers",
                "`robust-rows` or a classical backend",
            ),
        ];
        for (product, path, flag, needed) in requirements {
            if path.is_some() && !able(product) {
                return Err(format!("{flag} needs {needed}, not `{backend}`").into());
            }
        }
        Ok(())
    }

    /// Refuses any that `model` cannot give.
    pub fn check_model(&self, model: &Model) -> Result<()> {
        self.check(&model.run().backend, |product| product.suits(model))?;
        if self.outliers.is_none() || model.limits().is_some() {
            return Ok(());
        }
        let remedy = if model.is_weighted() {
            "they need rows that count equally, so fit it without --weights"
        } else if model.preprocessing().genotypes {
            "genotypes have none, so look for outliers among the scores"
        } else {
            "fit it with this command, on at least k + 2 rows"
        };
        Err(format!("the model has no limits on outliers; {remedy}").into())
    }

    pub fn save(&self, model: &Model, data: &Dataset) -> Result<()> {
        Ok(save_products(model, data, &self.outputs())?)
    }
}
