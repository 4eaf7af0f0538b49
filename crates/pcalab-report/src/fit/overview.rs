//! What a report shows of the rows, in a size that does not grow with them.

use std::borrow::Cow;

use pcalab::robust::Distance;
use pcalab::{Mat, Model, Result, Rotation, Samples};
use pcalab_data::{Label, Table};
use pcalab_eval::Reservoir;

const SAMPLE: usize = 1500;
const WORST: usize = 10;
/// The scores that are held at a time.
const BLOCK_CELLS: usize = 1 << 21;

/// One row.
#[derive(Clone, Debug)]
pub struct SampledRow {
    /// Its place in its file, from 0.
    pub row: usize,
    /// Its cell in each column of labels.
    pub labels: Vec<String>,
    /// Its first two scores: rotated under varimax, and otherwise not whitened.
    pub scores: Vec<f64>,
    /// Where it lies, if the model has limits.
    pub distance: Option<Distance>,
    /// The larger of its two distances, each over its limit; 0 with no limits. It is above 1 just if
    /// the row is an outlier.
    pub excess: f64,
}

/// A sample of the rows, and the furthest out of all of them. Rows with no values or no weight are left out.
#[derive(Clone, Debug)]
pub struct Overview<'a> {
    model: Cow<'a, Model>,
    /// The rows so far, with the empty ones.
    given: usize,
    reservoir: Reservoir,
    /// The names of the columns of labels.
    pub label_names: Vec<String>,
    /// Up to 1,500 rows, at random.
    pub sample: Vec<SampledRow>,
    /// Up to ten rows beyond the limits, the furthest first.
    pub worst: Vec<SampledRow>,
    /// How many are beyond them in all.
    pub flagged: usize,
}

impl<'a> Overview<'a> {
    /// With no rows yet.
    pub fn new(model: &'a Model) -> Result<Self> {
        let whitening = model.whitening().filter(|how| how.rotation == Rotation::Varimax);
        let model = if whitening == model.whitening() {
            Cow::Borrowed(model)
        } else {
            Cow::Owned(model.clone().with_whitening(whitening)?)
        };
        Ok(Self {
            model,
            given: 0,
            reservoir: Reservoir::new(SAMPLE),
            label_names: Vec::new(),
            sample: Vec::new(),
            worst: Vec::new(),
            flagged: 0,
        })
    }

    /// How many rows with values it has been given.
    pub fn rows(&self) -> usize {
        self.reservoir.seen()
    }

    /// The names of the [scores](SampledRow::scores).
    pub fn score_names(&self) -> Vec<String> {
        self.model.output_names()
    }

    /// Takes in more `rows`. Each of `labels` has a cell for each.
    pub fn add(&mut self, rows: Samples<'_>, labels: &[Label]) -> Result<()> {
        let done = self.given;
        self.add_numbered(rows, labels, |row| done + row).map_err(|error| error.after_rows(done))
    }

    /// Takes in the rows of a `table`, under their file's own numbers. An error counts rows within the table.
    pub fn add_table(&mut self, table: &Table) -> Result<()> {
        self.add_numbered(table.samples(), &table.labels, |row| table.row_name(row).number - 1)
    }

    fn add_numbered(
        &mut self,
        samples: Samples<'_>,
        labels: &[Label],
        place_in_file: impl Fn(usize) -> usize,
    ) -> Result<()> {
        let rows = samples.rows;
        self.given += rows.shape().0;
        self.label_names = labels.iter().map(|label| label.name.clone()).collect();
        let count = rows.shape().0;
        let height = BLOCK_CELLS.div_ceil(self.model.n_components());
        for first in (0..count).step_by(height) {
            let block = rows.rows(first..count.min(first + height));
            let located = |error: pcalab::Error| error.after_rows(first);
            let scores: Mat<f64> = self.model.transform_training_rows(block).map_err(located)?;
            let mut distances = Vec::new();
            if self.model.limits().is_some() {
                distances = self.model.distances_source(block).map_err(located)?;
            }
            let was_fitted = |&i: &usize| !block.is_empty_row(i) && samples.weight(first + i) > 0.0;
            for i in (0..scores.nrows()).filter(was_fitted) {
                let distance = distances.get(i).copied();
                let excess = distance.map_or(0.0, |distance| self.excess(&distance));
                self.offer(excess, || SampledRow {
                    row: place_in_file(first + i),
                    labels: labels.iter().map(|label| label.cells[first + i].clone()).collect(),
                    scores: scores.row(i).iter().take(2).copied().collect(),
                    distance,
                    excess,
                });
            }
        }
        Ok(())
    }

    /// The [excess](SampledRow::excess) of a row at `distance`.
    fn excess(&self, distance: &Distance) -> f64 {
        let Some(limits) = self.model.limits() else { return 0.0 };
        let ratio = (distance.score / limits.score_cutoff)
            .max(distance.orthogonal / limits.orthogonal_cutoff);
        // Rounding in the division must not move a row across the limit.
        if limits.flags(distance) { ratio.max(1.0 + f64::EPSILON) } else { ratio.min(1.0) }
    }

    /// Keeps a row if it falls in the sample, or is among the worst. Only then is it made.
    fn offer(&mut self, excess: f64, row: impl Fn() -> SampledRow) {
        match self.reservoir.place() {
            Some(place) if place < self.sample.len() => self.sample[place] = row(),
            Some(_) => self.sample.push(row()),
            None => {}
        }
        if excess > 1.0 {
            self.flagged += 1;
            let rank = self.worst.partition_point(|worse| worse.excess >= excess);
            if rank < WORST {
                self.worst.insert(rank, row());
                self.worst.truncate(WORST);
            }
        }
    }
}
