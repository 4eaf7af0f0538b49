//! A draw of the missing cells, so that rules for k see data like the complete data.
//!
//! Filling gaps with means adds an error of the size of the signal, which passes for more components.
//! Filling them with fitted values adds no noise, so the noise that is there seems uneven. A draw from a
//! model of the right rank does neither. That rank is chosen by the Bayesian information criterion.

use pcalab_linalg::dense::product;
use pcalab_linalg::random::Random;

use super::posterior::{BLOCK, Posterior};
use super::{FLOOR, LatentModel, principal};
use crate::{Mat, Result, Source, Stored};

/// The rank that is tried first. It is doubled while every component proves useful.
const FIRST_RANK: usize = 8;
/// No rank is tried that could match more than this share of the cells.
const MOST_FREEDOM: f64 = 0.85;

impl LatentModel {
    /// The model of `source` with the best rank up to `most`, given so many `cells`. `fit` gives that of any rank.
    pub fn of_best_rank(
        source: Source<'_>,
        cells: usize,
        most: usize,
        fit: impl Fn(usize) -> Result<Self>,
    ) -> Result<Self> {
        let (rows, columns) = source.shape();
        // The loadings and the scores together can match this share of the cells, whatever they are.
        let freedom = |rank: usize| (rank * (rows + columns - rank)) as f64 / cells as f64;
        let most = (2..=most).take_while(|&rank| freedom(rank) <= MOST_FREEDOM).count() + 1;
        let criterion = |model: &Self, rank: usize| {
            let parameters = rank * columns - rank * rank.saturating_sub(1) / 2;
            let log_likelihood: f64 = model.log_likelihood(source).iter().sum();
            // With few cells to spare, a component gains more from noise than it would in a large table.
            let small_sample = (1.0 - freedom(rank).min(MOST_FREEDOM)).sqrt().recip();
            log_likelihood - 0.5 * parameters as f64 * (rows as f64).ln() * small_sample
        };
        let mut tried = FIRST_RANK.min(most);
        loop {
            let model = fit(tried)?;
            let (axes, strengths) = principal(&model.loadings)?;
            let leading = |rank: usize| {
                let left_out =
                    strengths[rank..].iter().sum::<f64>() / (columns - rank).max(1) as f64;
                let length = |a: usize| {
                    if a < rank { (strengths[a] - left_out).max(0.0).sqrt() } else { 0.0 }
                };
                let loadings = Mat::from_fn(columns, rank.max(1), |j, a| axes[(j, a)] * length(a));
                Self { loadings, noise: model.noise + left_out, ..model.clone() }
            };
            let scores =
                Vec::from_iter((0..=strengths.len()).map(|rank| criterion(&leading(rank), rank)));
            let best = (0..scores.len())
                .fold(0, |best, rank| if scores[rank] > scores[best] { rank } else { best });
            if best < tried {
                return if best == 0 { Ok(leading(0)) } else { fit(best) };
            } else if tried == most {
                return Ok(model);
            }
            tried = (2 * tried).min(most);
        }
    }

    /// `rows` with each gap drawn from its distribution given the rest of its row. The noise in a column
    /// is as large as that of its other cells.
    pub fn draw(&self, rows: Source<'_>, seed: u64) -> Stored {
        let (count, columns) = rows.shape();
        let mut random = Random::new(seed);
        // Let a second row be drawn whole. Its scores, less their mean given the same cells, vary as
        // this row's scores do about theirs.
        let scores = random.matrix(count, self.loadings.ncols());
        let mut twin = product(scores.as_ref(), self.loadings.transpose());
        for (j, column) in twin.col_iter_mut().enumerate() {
            for (i, cell) in column.iter_mut().enumerate() {
                let drawn =
                    self.mean[j] + self.units[j] * (*cell + self.noise.sqrt() * random.sample());
                *cell = if rows.get(i, j).is_nan() { f64::NAN } else { drawn };
            }
        }
        let scores = self.scores(rows) + scores - self.scores(Source::F64(twin.as_ref()));

        let mut cells = product(scores.as_ref(), self.loadings.transpose());
        for j in 0..columns {
            let column = cells.col_as_slice_mut(j);
            for cell in column.iter_mut() {
                *cell = self.mean[j] + self.units[j] * *cell;
            }
            // Data of exact low rank is taken from the model whole, or the model's own error would be its noise.
            if self.noise <= 2.0 * FLOOR {
                continue;
            }
            let residuals = (0..count).map(|i| (rows.get(i, j) - column[i]) / self.units[j]);
            let squares = Vec::from_iter(
                residuals.filter(|residual| !residual.is_nan()).map(|residual| residual * residual),
            );
            let deviation =
                self.units[j] * (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
            for (i, cell) in column.iter_mut().enumerate() {
                let given = rows.get(i, j);
                *cell = if given.is_nan() { *cell + deviation * random.sample() } else { given };
            }
        }
        Stored::rounded(cells, rows.precision())
    }

    /// The mean of each row's hidden scores.
    pub(super) fn scores(&self, rows: Source<'_>) -> Mat<f64> {
        let blocks = self.by_blocks(rows, |found: Posterior| found.means);
        Mat::from_fn(rows.shape().0, self.loadings.ncols(), |i, a| {
            blocks[i / BLOCK][(i % BLOCK, a)]
        })
    }
}
