//! The measures of a robust model. There is no true answer to grade it against, so they say what it
//! set aside and what difference that made.

use pcalab::robust::{Method, Parts};
use pcalab::{Model, Result, Source, text};

use super::Judge;

/// What a robust model found in its data.
#[derive(Clone, Copy, Debug, Default)]
pub struct Robustness {
    /// For a split into two parts: its method, and the rank of the low-rank part.
    pub low_rank: Option<(Method, usize)>,
    /// The share of the observed cells in the sparse part.
    pub corrupt_share: Option<f64>,
    /// The share of the sound cells' variance that neither part holds.
    pub unexplained: Option<f64>,
    /// The rows beyond the model's fence.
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
        let mut found = Self {
            degrees_from_classical: classical
                .and_then(|judge| judge.degrees_from_first_axis(model)),
            ..Self::default()
        };
        if let Some(fence) = model.fence() {
            found.flagged_rows =
                Some(model.distances_source(source)?.iter().filter(|row| fence.flags(row)).count());
        }
        if let Some(subspace) = model.subspace() {
            let (Parts { low_rank, sparse }, (rows, columns)) =
                (model.split_source(source)?, source.shape());
            let unit =
                model.scale().map_or(vec![model.total_variance().sqrt(); columns], Vec::from);
            let [mut observed, mut corrupt, mut signal, mut noise] =
                [0.0, 0.0, f64::MIN_POSITIVE, 0.0];
            for (i, j) in (0..columns).flat_map(|j| (0..rows).map(move |i| (i, j))) {
                let (cell, low) = (source.get(i, j), low_rank.source().get(i, j));
                let unit = if unit[j] > 0.0 { unit[j] } else { f64::INFINITY };
                signal += ((low - model.mean()[j]) / unit).powi(2);
                observed += f64::from(!cell.is_nan());
                if sparse.source().get(i, j) != 0.0 {
                    corrupt += 1.0;
                } else if !cell.is_nan() {
                    noise += ((cell - low) / unit).powi(2);
                }
            }
            found.low_rank = Some((subspace.method, subspace.rank()));
            (found.corrupt_share, found.unexplained) =
                (Some(corrupt / observed), Some(noise / (noise + signal)));
        }
        Ok(found)
    }

    /// The measures in words.
    pub fn verdict(&self) -> String {
        let clauses = [
            self.low_rank.map(|(method, rank)| format!("rank {rank} by the {method} method")),
            self.corrupt_share
                .map(|share| format!("{} of cells are corrupt", text::percent(share))),
            self.unexplained.map(|share| {
                format!("{} of the other cells' variance is noise", text::percent(share))
            }),
            self.flagged_rows.map(|count| {
                if count == 1 {
                    "1 row is an outlier".into()
                } else {
                    format!("{count} rows are outliers")
                }
            }),
            self.degrees_from_classical.map(|degrees| {
                format!("its PC1 is {} from the classical one", text::degrees(degrees))
            }),
        ];
        clauses.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
