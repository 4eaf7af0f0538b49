//! Counting and treating the missing values in a pass over a file.

use crate::block::Block;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::Missing;
use crate::table::{Label, Names};

/// The fault of `count` missing values that nothing is to fill, the first of them at `place`.
pub fn missing_values_refused(count: usize, place: &str) -> ReadMessage {
    let text = if count == 1 {
        format!("1 value is missing, at {place}")
    } else {
        format!("{count} values are missing, the first at {place}")
    };
    ReadMessage::new(
        text,
        [ReadRemedy::DropRows, ReadRemedy::FillMissing, ReadRemedy::ExcludeEmptiestColumns],
    )
}

/// The missing values met so far in one pass.
#[derive(Default)]
pub struct Tally {
    /// The rows that were neither skipped nor set aside as empty.
    rows: usize,
    empty_rows: usize,
    dropped_rows: usize,
    missing_cells: usize,
    /// Where the first of those is in the file.
    first_place: Option<String>,
}

fn count_missing(values: &[f64]) -> usize {
    values.iter().filter(|value| value.is_nan()).count()
}

impl Tally {
    /// Counts the missing values in `block`, and takes out the rows that are not to be analysed.
    pub fn treat(&mut self, block: &mut Block, missing: Missing, columns: &Names) {
        let width = columns.len();
        let mut missing_cells = count_missing(&block.values);
        if missing_cells > 0 && missing.allows_empty_rows() {
            let empty_rows = block.omit(width, |row| count_missing(row) == width, true);
            if empty_rows > 0 {
                missing_cells -= empty_rows * width;
                block.first_gap = None;
            }
        }
        let height = block.values.len() / width;
        self.rows += height;
        self.empty_rows += block.numbering.empty_rows(0).count();
        self.missing_cells += missing_cells;
        if self.first_place.is_none() && missing_cells > 0 {
            self.first_place = block.first_gap.take().or_else(|| first_place(block, columns));
        }
        if missing == Missing::Drop {
            // With rows gone, the output needs some way to say which are left.
            if block.labels.is_empty() {
                let cells = (0..height).map(|row| block.numbering.number(row).to_string());
                block.labels.push(Label { name: "row".into(), cells: cells.collect() });
            }
            self.dropped_rows += block.omit(width, |row| count_missing(row) > 0, false);
        }
    }

    /// Counts `rows` that are known to have no missing values.
    pub fn count_whole_rows(&mut self, rows: usize) {
        self.rows += rows;
    }

    /// Whether the pass is bound to end in an error.
    pub fn is_refused(&self, missing: Missing) -> bool {
        matches!(missing, Missing::Refuse | Missing::EmptyRows) && self.missing_cells > 0
    }

    /// At the end of the pass over rows of `width`, what the user should be told.
    pub fn conclude(&self, missing: Missing, width: usize) -> Step<Vec<ReadMessage>> {
        let Self { rows, empty_rows, dropped_rows, missing_cells, .. } = *self;
        let mut notes = Vec::new();
        if empty_rows > 0 {
            let note = format!("rows with no values, whose results are missing: {empty_rows}");
            notes.push(note.into());
        }
        let Some(place) = &self.first_place else { return Ok(notes) };
        let cells = format!("{missing_cells} of {} cells", rows * width);
        let note = match missing {
            Missing::Refuse | Missing::EmptyRows => {
                return Err(missing_values_refused(missing_cells, place));
            }
            Missing::Drop if dropped_rows == rows => {
                let remedies = [ReadRemedy::FillMissing, ReadRemedy::ExcludeEmptiestColumns];
                return Err(ReadMessage::new("every row has a missing value", remedies));
            }
            Missing::Drop => {
                format!("left out {dropped_rows} of {rows} rows for their missing values")
            }
            Missing::Keep | Missing::Ppca => {
                format!("missing values to be filled by the model: {cells}")
            }
            Missing::Mean => format!("missing values filled with their columns' means: {cells}"),
        };
        notes.push(note.into());
        Ok(notes)
    }
}

/// The row and the column of the first missing value in `block`.
fn first_place(block: &Block, columns: &Names) -> Option<String> {
    let at = block.values.iter().position(|value| value.is_nan())?;
    Some(block.row_name(at / columns.len()).cell(&columns.name(at % columns.len())))
}
