//! Reading new rows as a model's training rows were read.

use std::path::Path;

use pcalab::{Gaps, Model, Source, Stored};
use pcalab_data::{
    Dataset, Error, Missing, Need, ReadMessage, ReadOptions, ReadRemedy, Result, numeric_codes,
};

use crate::product::Product;
use crate::training_file::{as_in_training, drops_incomplete_rows};

/// A file of new rows, and the model that is to be applied to it.
pub struct NewFile {
    /// The model. If it filled no missing values and the options ask for means, it now fills with its own.
    pub model: Model,
    /// The file, with the model's columns in the model's order.
    pub data: Dataset,
}

impl NewFile {
    /// Opens a file with the columns, categories and codes for a missing value of the model's own, and
    /// treats missing values as that one did. Whatever the `options` give takes their place.
    ///
    /// Weights play no part here. The file may still hold the column that weighted the training rows.
    pub fn open(model: Model, path: &Path, options: &ReadOptions, need: Need) -> Result<Self> {
        let model = able_to_fill(model, options.missing, path)?;
        let data = Dataset::open_like(&model, path, &as_in_training(options, &model), need)?;
        data.table().check_width(model.n_inputs())?;
        Ok(Self { model, data })
    }
}

/// `model`, able to fill missing values in the way that is asked for. Means are always those of training.
fn able_to_fill(model: Model, missing: Missing, path: &Path) -> Result<Model> {
    let refusal = |text: &str, remedies: [ReadRemedy; 2]| {
        Error::content(&path.display().to_string(), ReadMessage::new(text, remedies))
    };
    if missing == Missing::Ppca && !model.fills_by_ppca() {
        return Err(refusal(
            "the model was not fitted by probabilistic PCA, so it cannot fill missing values by that",
            [ReadRemedy::other("fit it so"), ReadRemedy::FillWithMeans],
        ));
    }
    if missing != Missing::Mean || model.fills_gaps() {
        return Ok(model);
    }
    if !model.preprocessing().center {
        return Err(refusal(
            "the model is not centred, so it holds no means to fill missing values with",
            [ReadRemedy::other("fit it with means filling them"), ReadRemedy::DropRows],
        ));
    }
    let gaps = Gaps { fill: Some(model.mean().into()), ..model.gaps().clone() };
    Ok(model.with_gaps(gaps)?)
}

/// Opens a file of a model's scores, for [`Product::Reconstruction`].
pub fn open_scores(
    model: &Model,
    path: &Path,
    options: &ReadOptions,
    need: Need,
) -> Result<Dataset> {
    let mut options = ReadOptions { expected: Some(model.output_names()), ..options.clone() };
    if options.missing == Missing::Refuse {
        // Such are the scores of a row that had no values.
        options.missing = Missing::EmptyRows;
    }
    let data = Dataset::open(path, &options, need)?;
    data.table().check_width(model.n_outputs())?;
    Ok(data)
}

/// New rows in memory, with their missing values treated as those of the model's own file were.
///
/// The model's codes for a missing value become NaN. A row that the model would leave out of a file
/// gets NaN for its results, so that the others keep their places. Nothing is copied unless a cell changes.
pub struct NewRows<'a> {
    model: &'a Model,
    given: Source<'a>,
    treated: Option<Stored>,
    left_out: Vec<usize>,
}

impl<'a> NewRows<'a> {
    /// Treats the m × d `rows`.
    pub fn new(model: &'a Model, rows: Source<'a>) -> Self {
        let mut new = Self { model, given: rows, treated: None, left_out: Vec::new() };
        let codes = numeric_codes(&model.gaps().codes);
        let drops_rows = drops_incomplete_rows(model);
        let (count, width) = rows.shape();
        // A model refuses rows of the wrong width as soon as it is applied.
        if (codes.is_empty() && !drops_rows) || width != model.n_inputs() {
            return new;
        }
        // The zeros and ones that stand for a category are no cells of the user's, so they are never codes.
        let numeric = width - model.preprocessing().indicators;
        let is_code = |column: usize, cell: f64| {
            column < numeric && codes.iter().any(|&code| rows.precision().round(code) == cell)
        };
        let is_missing = |column: usize, cell: f64| cell.is_nan() || is_code(column, cell);
        let has_missing = |row: usize| match rows {
            Source::Sparse(matrix) if !codes.contains(&0.0) => {
                matrix.row(row).any(|(column, cell)| is_missing(column, cell))
            }
            _ => (0..width).any(|column| is_missing(column, rows.get(row, column))),
        };
        let is_incomplete: Vec<bool> = (0..count).map(has_missing).collect();
        if !is_incomplete.contains(&true) {
            return new;
        }
        // A harmless row stands in for one that is left out, so that an error gives any other its own number.
        let stand_in = |j: usize| if model.steps().is_empty() { model.mean()[j] } else { 0.0 };
        let treated_cell = |i: usize, j: usize| match rows.get(i, j) {
            _ if drops_rows && is_incomplete[i] => stand_in(j),
            cell if is_code(j, cell) => f64::NAN,
            cell => cell,
        };
        new.treated = Some(Stored::from_fn(rows.precision(), rows.shape(), treated_cell));
        if drops_rows {
            new.left_out = (0..count).filter(|&row| is_incomplete[row]).collect();
        }
        new
    }

    /// The rows to give the model.
    pub fn source(&self) -> Source<'_> {
        self.treated.as_ref().map_or(self.given, Stored::source)
    }

    /// The places of the rows whose results are to be NaN, in order.
    pub fn left_out(&self) -> &[usize] {
        &self.left_out
    }

    /// What the model makes of them.
    pub fn product(&self, product: Product) -> pcalab::Result<Stored> {
        let mut results = product.of(self.model, self.source())?;
        self.blank_left_out(&mut results);
        Ok(results)
    }

    /// Sets to NaN the `results` of each row that is left out.
    pub fn blank_left_out(&self, results: &mut Stored) {
        for &row in &self.left_out {
            match results {
                Stored::F32(results) => results.row_mut(row).fill(f32::NAN),
                Stored::F64(results) => results.row_mut(row).fill(f64::NAN),
                Stored::Sparse(_) => unreachable!("only dense rows are left out"),
            }
        }
    }
}
