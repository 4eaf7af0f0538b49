//! Grading an answer that another program saved.

mod layout;
mod names;

use std::path::Path;

use pcalab::{Mat, Pca, Samples, text};
use pcalab_data::{Result, SavedMatrix, Table};
use pcalab_eval::{Grading, SavedAnswer, Side};

pub use self::names::DataNames;

/// An answer as another program saved it.
#[derive(Clone, Debug)]
pub struct Submission {
    /// Whether it gives axes or scores.
    pub side: Side,
    /// Those, as rows or as columns, at any scale and sign.
    pub vectors: SavedMatrix,
    /// A row or a column of variances, if it has any.
    pub variances: Option<SavedMatrix>,
}

impl Submission {
    /// Reads the file of its `vectors`, and that of any `variances`.
    pub fn read(side: Side, vectors: &Path, variances: Option<&Path>) -> Result<Self> {
        let mut vectors = SavedMatrix::read(vectors)?;
        if side == Side::Scores {
            vectors = vectors.without_numeric_labels();
        }
        Ok(Self { side, vectors, variances: variances.map(SavedMatrix::read).transpose()? })
    }

    /// Grades it as an answer for `samples` under the options `pca`. Where both it and the data have
    /// `names`, its entries are matched by those. Its axes must have only the columns that `pca` chooses.
    pub fn grade<'a>(
        &self,
        samples: impl Into<Samples<'a>>,
        names: &DataNames,
        pca: &Pca,
    ) -> Result<Grading> {
        let samples = samples.into();
        if let Some(prepared) = pca.prepare(samples)? {
            let encoder = pca.components(1).encoder(samples)?;
            let columns = names.columns.clone().filter(|names| names.len() == encoder.n_inputs());
            let columns = columns.map(|names| encoder.of_chosen(names));
            let names = DataNames { columns, rows: names.rows.clone() };
            return self.grade(
                Samples { rows: prepared.source(), ..samples },
                &names,
                &pca.without_steps(),
            );
        }
        let readings = layout::readings(&self.vectors, self.side, samples.rows.shape(), names)?;
        let (are_in_rows, readings): (Vec<bool>, Vec<Mat<f64>>) =
            readings.into_iter().map(|reading| (reading.is_in_rows, reading.vectors)).unzip();
        let variances = self.variances.as_ref().map(layout::variances).transpose()?;
        let answer =
            SavedAnswer { side: self.side, readings: &readings, variances: variances.as_deref() };
        let mut grading = answer.grade(samples, pca)?;

        if readings.len() > 1 && readings[0].ncols() > 1 {
            let line = if are_in_rows[grading.reading] { "row" } else { "column" };
            grading.notes.push(format!(
                "The answer is square, and fits best with one component a {line}, so it was read that way."
            ));
        }
        let count = grading.assessment.grades.len();
        let given = readings[0].ncols().max(variances.map_or(0, |variances| variances.len()));
        if given > count {
            let graded = text::components(&Vec::from_iter(0..count));
            grading
                .notes
                .push(format!("The answer goes up to PC{given}, and was graded on {graded}."));
        }
        Ok(grading)
    }

    /// Grades it as an answer for a `table`, with its names, its weights, its categories and its
    /// treatment of missing values.
    pub fn grade_table(&self, table: &Table, pca: &Pca) -> Result<Grading> {
        let pca = table.options_of_fit(*pca);
        self.grade(table.samples(), &DataNames::of_table(table), &pca).map_err(
            |error| match error {
                pcalab_data::Error::Core(error) => table.explain(error),
                other => other,
            },
        )
    }
}
