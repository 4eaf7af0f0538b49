//! What is done about missing values.

use crate::Label;
use crate::error::{Step, quoted};
use crate::formats::Block;

/// What to do with a row that has a gap in a column that is used.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Missing {
    /// Give an error that says how many there are, and where the first is.
    #[default]
    Refuse,
    /// Read it as NaN.
    Keep,
    /// Leave the row out.
    Drop,
    /// Fill it with the mean of the rest of its column.
    Mean,
    /// Fill it with its column's entry here.
    Fill(Vec<f64>),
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
    rows: usize,
    dropped: usize,
    gaps: usize,
    first: Option<String>,
}

impl Tally {
    /// Counts the gaps in `block`, whose columns have `names`, and treats them.
    pub fn treat(
        &mut self,
        block: &mut Block,
        missing: &Missing,
        width: usize,
        name: impl Fn(usize) -> String,
    ) {
        let (before, gaps) =
            (self.rows, block.values.iter().filter(|value| value.is_nan()).count());
        (self.rows, self.gaps) = (before + block.values.len() / width, self.gaps + gaps);
        if self.first.is_none() && gaps > 0 {
            let at = block.values.iter().position(|value| value.is_nan()).unwrap_or(0);
            let place =
                || format!("row {}, column {}", before + at / width + 1, quoted(&name(at % width)));
            self.first = Some(block.first_gap.take().unwrap_or_else(place));
        }
        match missing {
            Missing::Fill(means) if gaps > 0 => fill(&mut block.values, means),
            Missing::Drop => {
                // With rows gone, the output needs some way to say which are left.
                if block.labels.is_empty() {
                    block.labels.push(Label {
                        name: "row".into(),
                        cells: (before + 1..=self.rows).map(|row| row.to_string()).collect(),
                    });
                }
                let is_whole: Vec<bool> = block
                    .values
                    .chunks(width)
                    .map(|row| !row.iter().any(|value| value.is_nan()))
                    .collect();
                self.dropped += is_whole.iter().filter(|&&is_whole| !is_whole).count();
                let mut cells = 0..;
                block.values.retain(|_| is_whole[cells.next().unwrap_or(0) / width]);
                for label in &mut block.labels {
                    let mut rows = is_whole.iter();
                    label.cells.retain(|_| rows.next() == Some(&true));
                }
            }
            _ => {}
        }
    }

    /// Whether the pass is bound to end in an error.
    pub fn is_refused(&self, missing: &Missing) -> bool {
        *missing == Missing::Refuse && self.gaps > 0
    }

    /// At the end of the pass, what the user should be told.
    pub fn conclude(&self, missing: &Missing) -> Step<Option<String>> {
        let (Self { rows, dropped, gaps, .. }, Some(first)) = (self, &self.first) else {
            return Ok(None);
        };
        match missing {
            Missing::Refuse => Err(gaps_refused(*gaps, first)),
            Missing::Keep => Ok(Some(format!("missing values left for the model to fill: {gaps}"))),
            Missing::Drop if dropped == rows => Err("every row has a missing value; give --missing ppca or mean, or leave out the emptiest columns with --exclude".into()),
            Missing::Drop => Ok(Some(format!("left out {dropped} of {rows} rows for their missing values"))),
            Missing::Mean | Missing::Fill(_) => Ok(Some(format!("missing values filled with their columns' means: {gaps}"))),
        }
    }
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
