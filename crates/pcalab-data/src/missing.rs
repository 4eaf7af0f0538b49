//! What is done about missing values.

use crate::error::{Step, quoted};
use crate::formats::Block;
use crate::table::Names;
use crate::{Label, RowName};

/// What to do with a row that has a gap in a column that is used.
///
/// Nothing can be told from an *empty row*, which has no values at all. Unless it is refused or dropped,
/// it is never filled: it is left out of the table's numbers, and its [results](crate::Table::pour) are missing.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Missing {
    /// Give an error that says how many there are, and where the first is.
    #[default]
    Refuse,
    /// The same, unless the row is empty.
    EmptyRows,
    /// Read it as NaN.
    Keep,
    /// Leave the row out.
    Drop,
    /// Fill it with the mean of the rest of its column.
    Mean,
    /// Find those means, but read it as NaN, so that a model can tell it from a value. The rows are
    /// [filled](crate::Dataset::filled) only as a stream.
    MeanInFit,
    /// Fill it with its column's entry here.
    Fill(Vec<f64>),
}

impl Missing {
    pub(crate) fn allows_empty_rows(&self) -> bool {
        !matches!(self, Self::Refuse | Self::Drop)
    }
}

/// The message for `count` gaps, the first of them at `place`.
pub fn gaps_refused(count: usize, place: &str) -> String {
    let what = if count == 1 {
        "1 value is missing,".into()
    } else {
        format!("{count} values are missing, the first")
    };
    format!(
        "{what} at {place}; give --missing drop to leave out such rows, --missing ppca or mean to fill the gaps, or --exclude to leave out columns"
    )
}

/// The gaps met so far in one pass.
#[derive(Default)]
pub(crate) struct Tally {
    /// The file's rows, with those that were skipped.
    passed: usize,
    /// Those that were neither skipped nor set aside as empty.
    rows: usize,
    empty: usize,
    dropped: usize,
    gaps: usize,
    first: Option<String>,
}

fn count_gaps(values: &[f64]) -> usize {
    values.iter().filter(|value| value.is_nan()).count()
}

impl Tally {
    /// Numbers the rows of `block`, counts its gaps, and treats them.
    pub fn treat(&mut self, block: &mut Block, missing: &Missing, columns: &Names) {
        let width = columns.len();
        block.numbering.before = self.passed;
        self.passed += block.values.len() / width + block.numbering.omitted.len();

        let mut gaps = count_gaps(&block.values);
        if gaps > 0 && missing.allows_empty_rows() {
            let empty = block.omit(width, |row| count_gaps(row) == width, true);
            gaps -= empty * width;
            block.first_gap.take_if(|_| empty > 0);
        }
        let height = block.values.len() / width;
        self.rows += height;
        self.empty += block.numbering.empty_rows(0).count();
        self.gaps += gaps;
        if self.first.is_none() && gaps > 0 {
            self.first = block.first_gap.take().or_else(|| first_gap(block, columns));
        }
        match missing {
            Missing::Fill(means) if gaps > 0 => fill(&mut block.values, means),
            Missing::Drop => {
                // With rows gone, the output needs some way to say which are left.
                if block.labels.is_empty() {
                    let cells = (0..height).map(|row| block.numbering.number(row).to_string());
                    block.labels.push(Label { name: "row".into(), cells: cells.collect() });
                }
                self.dropped += block.omit(width, |row| count_gaps(row) > 0, false);
            }
            _ => {}
        }
    }

    pub fn has_gaps(&self) -> bool {
        self.gaps > 0
    }

    /// Whether the pass is bound to end in an error.
    pub fn is_refused(&self, missing: &Missing) -> bool {
        matches!(missing, Missing::Refuse | Missing::EmptyRows) && self.gaps > 0
    }

    /// At the end of the pass over rows of `width`, what the user should be told.
    pub fn conclude(&self, missing: &Missing, width: usize) -> Step<Vec<String>> {
        let Self { rows, empty, dropped, gaps, .. } = *self;
        let mut notes = Vec::new();
        if empty > 0 {
            notes.push(format!("rows with no values, whose results are missing: {empty}"));
        }
        let Some(first) = &self.first else { return Ok(notes) };
        let cells = format!("{gaps} of {} cells", rows * width);
        notes.push(match missing {
            Missing::Refuse | Missing::EmptyRows => return Err(gaps_refused(gaps, first)),
            Missing::Drop if dropped == rows => return Err("every row has a missing value; give --missing ppca or mean, or leave out the emptiest columns with --exclude".into()),
            Missing::Drop => format!("left out {dropped} of {rows} rows for their missing values"),
            Missing::Keep => format!("missing values filled by the model: {cells}"),
            Missing::Mean | Missing::MeanInFit | Missing::Fill(_) => {
                format!("missing values filled with their columns' means: {cells}")
            }
        });
        Ok(notes)
    }
}

/// Its row and column.
fn first_gap(block: &Block, columns: &Names) -> Option<String> {
    let at = block.values.iter().position(|value| value.is_nan())?;
    let row = at / columns.len();
    let label = block.labels.first().map(|label| label.cells[row].clone());
    let name = RowName { number: block.numbering.number(row), label };
    Some(name.cell(&columns.name(at % columns.len())))
}

pub(crate) fn fill(values: &mut [f64], means: &[f64]) {
    values
        .iter_mut()
        .zip(means.iter().cycle())
        .filter(|(value, _)| value.is_nan())
        .for_each(|(value, mean)| *value = *mean);
}

/// The mean of each column's values that are there.
pub(crate) struct Means {
    /// The first value, the sum of the differences from it, and their number.
    columns: Vec<(f64, f64, usize)>,
}

impl Means {
    pub fn new(columns: usize) -> Self {
        Self { columns: vec![(0.0, 0.0, 0); columns] }
    }

    pub fn add(&mut self, values: &[f64]) {
        for row in values.chunks(self.columns.len()) {
            for ((first, sum, count), &value) in
                self.columns.iter_mut().zip(row).filter(|(_, value)| value.is_finite())
            {
                *first = if *count == 0 { value } else { *first };
                (*sum, *count) = (*sum + (value - *first), *count + 1);
            }
        }
    }

    pub fn finish(&self, name: impl Fn(usize) -> String) -> Step<Vec<f64>> {
        let mean = |(j, &(first, sum, count)): (usize, &(f64, f64, usize))| match count {
            0 => Err(format!(
                "column {} has no values to take a mean of; leave it out with --exclude",
                quoted(&name(j))
            )),
            _ => Ok(first + sum / count as f64),
        };
        self.columns.iter().enumerate().map(mean).collect()
    }
}
