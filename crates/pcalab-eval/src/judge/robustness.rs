//! The measures of a robust model. There is no true answer to grade it against, so they say what it
//! set aside and what difference that made.

use pcalab::robust::{Method, Parts};
use pcalab::{Model, Result, Source, text};

use super::Judge;

/// What a robust model found in its data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Robustness {
    /// For a split into two parts, the rank of the low-rank part.
    pub low_rank: Option<usize>,
    /// The method of that split, if it is one of pcalab's.
    pub method: Option<Method>,
    /// The share of the observed cells in the sparse part.
    pub corrupt_share: Option<f64>,
    /// The share of the sound cells' variance that neither part holds.
    pub unexplained: Option<f64>,
    /// The rows beyond the model's control limits.
    pub flagged_rows: Option<usize>,
    /// The angle between its first axis and that of classical PCA.
    pub degrees_from_classical: Option<f64>,
}

impl Robustness {
    /// Measures a `model` of `source`, with a judge of its classical PCA if there is one.
    pub fn measure(
        model: &Model,
        source: Source<'_>,
        classical: Option<&Judge<'_>>,
    ) -> Result<Self> {
        if let Some(prepared) = model.prepare(source)? {
            return Self::measure(&model.without_steps(), prepared.source(), classical);
        }
        let mut measures = Self {
            degrees_from_classical: classical
                .and_then(|judge| judge.degrees_from_first_axis(model)),
            ..Self::default()
        };
        if let Some(limits) = model.fence() {
            let distances = model.distances_source(source)?;
            measures.flagged_rows = Some(distances.iter().filter(|row| limits.flags(row)).count());
        }
        if let Some(subspace) = model.subspace() {
            let tally = CellTally::of(model, source)?;
            measures.low_rank = Some(subspace.rank());
            measures.method = Some(subspace.method);
            measures.corrupt_share = Some(tally.corrupt as f64 / tally.observed as f64);
            let total = (tally.noise + tally.signal).max(f64::MIN_POSITIVE);
            measures.unexplained = Some(tally.noise / total);
        }
        Ok(measures)
    }

    /// The measures in words.
    pub fn verdict(&self) -> String {
        let mut clauses = Vec::new();
        match (self.low_rank, self.method) {
            (Some(rank), Some(method)) => {
                clauses.push(format!("rank {rank} by the {method} method"))
            }
            (Some(rank), None) => clauses.push(format!("rank {rank}")),
            (None, _) => {}
        }
        if let Some(share) = self.corrupt_share {
            clauses.push(format!("{} of cells are corrupt", text::percent(share)));
        }
        if let Some(share) = self.unexplained {
            clauses.push(format!("{} of the other cells' variance is noise", text::percent(share)));
        }
        match self.flagged_rows {
            Some(1) => clauses.push("1 row is an outlier".into()),
            Some(count) => clauses.push(format!("{count} rows are outliers")),
            None => {}
        }
        if let Some(degrees) = self.degrees_from_classical {
            clauses.push(format!("its PC1 is {} from the classical one", text::degrees(degrees)));
        }
        clauses.join("; ")
    }
}

/// How a model's split into a low-rank and a sparse part accounts for the cells.
#[derive(Default)]
struct CellTally {
    /// The cells that are not missing.
    observed: usize,
    /// The cells in the sparse part.
    corrupt: usize,
    /// The sum of squares of the low-rank part, about the mean.
    signal: f64,
    /// The sum of squares that neither part holds.
    noise: f64,
}

impl CellTally {
    fn of(model: &Model, source: Source<'_>) -> Result<Self> {
        let Parts { low_rank, sparse } = model.split_source(source)?;
        let (rows, columns) = source.shape();
        let mut tally = Self::default();
        for j in 0..columns {
            // Dividing by the overall spread keeps the squares within range.
            let unit = model.scale().map_or(model.total_variance().sqrt(), |scale| scale[j]);
            let square =
                |difference: f64| if unit > 0.0 { (difference / unit).powi(2) } else { 0.0 };
            for i in 0..rows {
                let cell = source.get(i, j);
                let repaired = low_rank.source().get(i, j);
                tally.signal += square(repaired - model.mean()[j]);
                tally.observed += usize::from(!cell.is_nan());
                if sparse.source().get(i, j) != 0.0 {
                    tally.corrupt += 1;
                } else if !cell.is_nan() {
                    tally.noise += square(cell - repaired);
                }
            }
        }
        Ok(tally)
    }
}
