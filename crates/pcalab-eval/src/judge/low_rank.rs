//! The measures of an outside robust solver, which gives only the low-rank part of the data.

use pcalab::backends::Auto;
use pcalab::{Mat, Model, Pca, Result, Source, Tolerance};
use pcalab_linalg::statistics::{median, typical_size};

use super::{Judge, Robustness};

/// A cell is corrupt if its residual is over this many times the median one in its column. For normal
/// noise that is five standard deviations.
const CORRUPT_RESIDUAL: f64 = 7.4;
/// A residual under this share of the column's spread is what an iteration leaves, and not corruption.
const NEGLIGIBLE_RESIDUAL: f64 = Tolerance::VISIBLE_SHARE;
/// A singular value under this share of the largest does not count towards the rank.
const NEGLIGIBLE_SINGULAR_VALUE: f64 = 1e-5;

/// A low-rank part, beside the data that it came from.
pub(crate) struct LowRank {
    /// Its classical PCA.
    model: Model,
    rank: usize,
    has_full_rank: bool,
    cells: CellTally,
}

/// Sums over the cells.
#[derive(Default)]
struct CellTally {
    count: usize,
    corrupt: usize,
    /// The cells that it fits better than their column's median does, less those that it fits worse.
    better_fitted: isize,
    /// The sum of squares of the low-rank part, about its mean.
    signal: f64,
    /// The sum of squares of the residuals of the sound cells.
    noise: f64,
}

impl LowRank {
    /// Measures the low-rank `part` of `source`, for a fit with the options `pca`.
    pub fn new(part: &Mat<f64>, source: Source<'_>, pca: &Pca) -> Result<Self> {
        let (rows, columns) = part.shape();
        let model = pca.fit_with(&Auto, part)?;
        let spectrum = Pca::new().center(false).components(rows.min(columns)).fit(part)?;
        let squares = spectrum.explained_variance();
        let least = NEGLIGIBLE_SINGULAR_VALUE.powi(2) * squares[0];
        let rank = squares.partition_point(|&square| square > least);

        let mut cells = CellTally::default();
        for j in 0..columns {
            let column: Vec<f64> = (0..rows).map(|i| source.get(i, j)).collect();
            let unit = model.scale().map_or(model.total_variance().sqrt(), |scale| scale[j]);
            cells.add_column(&column, part.col_as_slice(j), model.mean()[j], unit);
        }
        Ok(Self { model, rank, has_full_rank: rank == squares.len(), cells })
    }

    /// Its measures, with a judge of the data's classical PCA if there is one.
    pub fn robustness(&self, classical: Option<&Judge<'_>>) -> Robustness {
        let CellTally { count, corrupt, signal, noise, .. } = self.cells;
        Robustness {
            low_rank: Some(self.rank),
            corrupt_share: Some(corrupt as f64 / count as f64),
            unexplained: Some(noise / (noise + signal).max(f64::MIN_POSITIVE)),
            degrees_from_classical: classical
                .and_then(|judge| judge.degrees_from_first_axis(&self.model)),
            ..Robustness::default()
        }
    }

    /// Why it cannot be the low-rank part of this data, whatever the truth is.
    pub fn flaw(&self) -> Option<&'static str> {
        if self.model.rank() == 0 {
            Some("its low-rank part has no variance")
        } else if self.has_full_rank && self.cells.corrupt == 0 {
            Some("its low-rank part has full rank, and sets no cell aside")
        } else if self.cells.better_fitted < 0 {
            Some("its low-rank part is further from most cells than their columns' medians are")
        } else {
            None
        }
    }
}

impl CellTally {
    /// Takes in a `column`, and its `fitted` values with their `mean`. Squares are of multiples of `unit`.
    fn add_column(&mut self, column: &[f64], fitted: &[f64], mean: f64, unit: f64) {
        let centre = median(&mut column.to_vec());
        let deviations: Vec<f64> = column.iter().map(|cell| (cell - centre).abs()).collect();
        let residuals: Vec<f64> =
            column.iter().zip(fitted).map(|(cell, fitted)| (cell - fitted).abs()).collect();
        let negligible = NEGLIGIBLE_RESIDUAL * typical_size(deviations.clone());
        let most_noise = negligible.max(CORRUPT_RESIDUAL * median(&mut residuals.clone()));
        let square = |size: f64| if unit > 0.0 { (size / unit).powi(2) } else { 0.0 };
        for ((&residual, deviation), fitted) in residuals.iter().zip(deviations).zip(fitted) {
            self.count += 1;
            self.signal += square(fitted - mean);
            if residual > most_noise {
                self.corrupt += 1;
            } else {
                self.noise += square(residual);
            }
            // A cell at its median tells nothing, and in sparse data most are.
            if deviation > 0.0 {
                self.better_fitted += if residual < deviation { 1 } else { -1 };
            }
        }
    }
}
