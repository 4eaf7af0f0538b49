//! What a model makes of rows, in memory or a block at a time from a file.

use std::path::Path;

use pcalab::robust::Parts;
use pcalab::{Backend, Mat, Model, Precision, Source, Stored};
use pcalab_data::{Dataset, Error, Need, Result, Sink, Table, save_blocks};

use crate::columns::column_names;

/// The results that are held at a time.
const BLOCK_CELLS: usize = 1 << 21;
const DISTANCE_COLUMNS: [&str; 3] = ["score_distance", "orthogonal_distance", "outlier"];

/// A table that a model makes, with a row for each row that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// The scores of rows.
    Scores,
    /// Those that the model's [own rows](Model::transform_training_rows) had in the fit.
    TrainingScores,
    /// The rows that scores stand for. It is the one product that is made from scores.
    Reconstruction,
    /// The rows as they are [rebuilt](Model::denoise) from their own scores.
    Denoised,
    /// The rows with their missing values filled.
    Filled,
    /// Each row's score distance √T², its orthogonal distance √Q, and 1 if it is beyond the model's
    /// limits or else 0. All three are NaN for a row with no values.
    Distances,
    /// The low-rank part of the rows, by a robust model.
    LowRank,
    /// What each corrupt cell or outlying row is off by, by a robust model.
    Sparse,
}

impl Product {
    /// Whether `model` is of a kind that can make it. Distances also need [limits](Model::limits).
    pub fn suits(self, model: &Model) -> bool {
        match self {
            Self::Scores
            | Self::TrainingScores
            | Self::Reconstruction
            | Self::Denoised
            | Self::Filled => true,
            Self::Distances => model.components().is_some() && model.subspace().is_none(),
            Self::LowRank | Self::Sparse => model.subspace().is_some() || model.fence().is_some(),
        }
    }

    /// Whether the models of `backend` may [suit](Self::suits) it, which can be told before any fit.
    pub fn suits_backend(self, backend: &dyn Backend) -> bool {
        let abilities = backend.abilities();
        let only_repairs = abilities.splits_cells && !abilities.flags_rows;
        match self {
            Self::Scores
            | Self::TrainingScores
            | Self::Reconstruction
            | Self::Denoised
            | Self::Filled => true,
            Self::Distances => backend.describe().family.has_axes() && !only_repairs,
            Self::LowRank | Self::Sparse => abilities.splits_cells || abilities.flags_rows,
        }
    }

    /// How a file must be opened, if all these `products` are to be made of it.
    pub fn need(products: &[Self]) -> Need {
        if products.iter().any(|product| product.is_part()) {
            Need::Whole
        } else if products.len() > 1 {
            Need::Passes
        } else {
            Need::OnePass
        }
    }

    /// Whether it is one of the two parts of a robust split, which takes all the rows at once.
    fn is_part(self) -> bool {
        matches!(self, Self::LowRank | Self::Sparse)
    }

    /// The names of its columns.
    pub fn column_names(self, model: &Model) -> Vec<String> {
        match self {
            Self::Scores | Self::TrainingScores => model.output_names(),
            Self::Distances => DISTANCE_COLUMNS.map(String::from).into(),
            Self::Reconstruction | Self::Denoised | Self::Filled | Self::LowRank | Self::Sparse => {
                column_names(model)
            }
        }
    }

    /// What `model` makes of `rows` in memory. It has their precision, except that distances are `f64`.
    pub fn of(self, model: &Model, rows: Source<'_>) -> pcalab::Result<Stored> {
        match (self, rows.precision()) {
            (Self::Scores, Precision::F32) => model.transform_source(rows).map(Stored::F32),
            (Self::Scores, Precision::F64) => model.transform_source(rows).map(Stored::F64),
            (Self::TrainingScores, Precision::F32) => {
                model.transform_training_rows(rows).map(Stored::F32)
            }
            (Self::TrainingScores, Precision::F64) => {
                model.transform_training_rows(rows).map(Stored::F64)
            }
            (Self::Reconstruction, Precision::F32) => {
                model.inverse_transform_source(rows).map(Stored::F32)
            }
            (Self::Reconstruction, Precision::F64) => {
                model.inverse_transform_source(rows).map(Stored::F64)
            }
            (Self::Denoised, Precision::F32) => model.denoise_source(rows).map(Stored::F32),
            (Self::Denoised, Precision::F64) => model.denoise_source(rows).map(Stored::F64),
            (Self::Filled, _) => model.impute_source(rows),
            (Self::Distances, _) => distances(model, rows).map(Stored::F64),
            (Self::LowRank, _) => Ok(model.split_source(rows)?.low_rank),
            (Self::Sparse, _) => Ok(model.split_source(rows)?.sparse),
        }
    }

    /// Hands `sink` what `model` makes of all of `data`, a block at a time and with the file's labels.
    pub fn write(self, model: &Model, data: &Dataset, sink: Sink<'_>) -> Result<()> {
        let names = self.column_names(model);
        let height = BLOCK_CELLS.div_ceil(names.len());
        data.for_each_table(|table| {
            let count = table.source().shape().0;
            // A table of nothing but empty rows still has results.
            for first in (0..count.max(1)).step_by(height) {
                let rows = first..count.min(first + height);
                let results = self.of(model, table.source().rows(rows.clone()));
                let results = results.map_err(|error| table.explain(error.after_rows(first)))?;
                table.write_results(rows, &names, results.source(), sink)?;
            }
            Ok(())
        })
    }
}

fn distances(model: &Model, rows: Source<'_>) -> pcalab::Result<Mat<f64>> {
    let Some(limits) = model.limits() else {
        let backend = model.run().backend.clone();
        return Err(pcalab::Error::OtherModel {
            needs: "a model with limits on outliers",
            backend,
        });
    };
    let distances = model.distances_source(rows)?;
    let mut table = Mat::zeros(distances.len(), DISTANCE_COLUMNS.len());
    for (row, distance) in distances.iter().enumerate() {
        table[(row, 0)] = distance.score;
        table[(row, 1)] = distance.orthogonal;
        table[(row, 2)] = limits.verdict(distance).map_or(f64::NAN, f64::from);
    }
    Ok(table)
}

/// Saves each of the products of `data` at its path. The two parts of a robust split are found together.
pub fn save_products(model: &Model, data: &Dataset, outputs: &[(Product, &Path)]) -> Result<()> {
    let table = data.table();
    let mut parts: Option<Parts> = None;
    if data.is_whole() && outputs.iter().any(|(product, _)| product.is_part()) {
        parts = Some(model.split_source(table.source()).map_err(|error| table.explain(error))?);
    }
    for &(product, path) in outputs {
        save_blocks(path, |sink| match (product, &parts) {
            (Product::LowRank, Some(parts)) => write_part(model, table, &parts.low_rank, sink),
            (Product::Sparse, Some(parts)) => write_part(model, table, &parts.sparse, sink),
            _ => product.write(model, data, sink),
        })?;
    }
    Ok(())
}

fn write_part(model: &Model, table: &Table, part: &Stored, sink: Sink<'_>) -> Result<()> {
    let rows = 0..table.source().shape().0;
    let names = model.encoder().of_chosen(table.column_names());
    table.write_results(rows, &names, part.source(), sink).map_err(Error::Output)
}
