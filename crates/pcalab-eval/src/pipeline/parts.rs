//! The two parts of a fold, in each form that a learner may be given.

use std::borrow::Cow;

use pcalab::{Encoder, Mat, Model, Pca, Result, Samples, Source, Stored};
use pcalab_linalg::dense::fill;

use super::{Features, Fold, score_unit, span, typical_deviation};

/// A fold's training and held-out rows, in one form.
#[derive(Clone)]
pub(super) struct FoldParts {
    pub training: Mat<f64>,
    pub held_out: Mat<f64>,
}

impl FoldParts {
    /// Each part of `fold`, with so many `columns` of this `entry` for each of its rows.
    pub fn of(fold: &Fold, columns: usize, entry: impl Fn(usize, usize) -> f64 + Sync) -> Self {
        let part = |rows: &[usize]| fill(rows.len(), columns, |i, j| entry(rows[i], j));
        Self { training: part(&fold.training), held_out: part(&fold.held_out) }
    }

    /// The `rows` in each part of `fold`, encoded and divided by `unit`. Wide ones are taken within their span.
    fn encoded(rows: Source<'_>, fold: &Fold, encoder: &Encoder, unit: f64) -> Result<Self> {
        let (count, columns) = rows.shape();
        // `encoded` names any missing value that is left.
        if !span::is_wide(count, columns) || rows.has_gaps() {
            let all = encoded(encoder, rows)?;
            return Ok(Self::of(fold, columns, |i, j| all[(i, j)] / unit));
        }
        let order = [&fold.training[..], &fold.held_out].concat();
        let all = span::coordinates(rows, &order, encoder, unit);
        let (training, held_out) = all.split_at_row(fold.training.len());
        Ok(Self { training: training.to_owned(), held_out: held_out.to_owned() })
    }

    /// The `rows` in each part of `fold`, standardised by the means and deviations of its training rows.
    pub fn standardized(rows: Source<'_>, fold: &Fold) -> Result<Self> {
        let mut weights = vec![0.0; rows.shape().0];
        for &row in &fold.training {
            weights[row] = 1.0;
        }
        let encoder = Pca::new().standardize(true).encoder(Samples::weighted(rows, &weights))?;
        Self::encoded(rows, fold, &encoder, 1.0)
    }
}

/// One fold, as its own model sees it.
pub(super) struct FoldFeatures {
    /// With the missing values filled, centred, and scaled as the scores are.
    pub columns: FoldParts,
    /// The same columns standardised, if they were asked for.
    standardized: Option<FoldParts>,
    /// How many columns there are, though wide rows hold fewer numbers.
    pub dimensions: usize,
    scores: FoldParts,
    whitened: FoldParts,
}

impl FoldFeatures {
    /// The features of `fold`, by a `model` of its training rows.
    pub fn new(model: &Model, source: Source<'_>, fold: &Fold, standardizes: bool) -> Result<Self> {
        let trained = fold.training.len();
        let count = trained + fold.held_out.len();
        if count == source.shape().0 {
            return Self::of_all(model, source, fold, standardizes);
        }
        let rows = [&fold.training[..], &fold.held_out].concat();
        let fold = Fold { training: (0..trained).collect(), held_out: (trained..count).collect() };
        Self::of_all(model, source.pick(&rows).source(), &fold, standardizes)
            .map_err(|error| error.renumbered(|row| rows[row]))
    }

    /// The same for a `fold` that takes in all the `rows`.
    fn of_all(model: &Model, rows: Source<'_>, fold: &Fold, standardizes: bool) -> Result<Self> {
        if let Some(prepared) = model.prepare(rows)? {
            return Self::of_all(&model.without_steps(), prepared.source(), fold, standardizes);
        }
        // A learner must answer even for an empty row, which has no scores until it is filled.
        let filled = model.encoder().fill(rows)?;
        let rows = filled.as_ref().map_or(rows, Stored::source);
        let scores: Mat<f64> = model.transform_source(rows)?;
        let unit = score_unit(model);
        let whitened = |i: usize, j: usize| {
            if j < model.rank() {
                scores[(i, j)] / model.explained_variance()[j].sqrt()
            } else {
                0.0
            }
        };
        // Unless the columns are standardised, a typical one is scaled to unit variance.
        let column_unit = if model.scale().is_some() { 1.0 } else { typical_deviation(model) };
        Ok(Self {
            columns: FoldParts::encoded(rows, fold, model.encoder(), column_unit)?,
            standardized: standardizes.then(|| FoldParts::standardized(rows, fold)).transpose()?,
            dimensions: rows.shape().1,
            scores: FoldParts::of(fold, scores.ncols(), |i, j| scores[(i, j)] / unit),
            whitened: FoldParts::of(fold, scores.ncols(), whitened),
        })
    }

    /// The features of one kind. Of the scores, it takes the first `k`.
    pub fn get(&self, features: Features, k: usize) -> Cow<'_, FoldParts> {
        let leading = |parts: &FoldParts| FoldParts {
            training: parts.training.subcols(0, k).to_owned(),
            held_out: parts.held_out.subcols(0, k).to_owned(),
        };
        match features {
            Features::Columns => Cow::Borrowed(&self.columns),
            Features::StandardizedColumns | Features::Discriminants => {
                Cow::Borrowed(self.standardized.as_ref().expect("a classifier asks for them"))
            }
            Features::Scores => Cow::Owned(leading(&self.scores)),
            Features::WhitenedScores => Cow::Owned(leading(&self.whitened)),
        }
    }
}

/// The `rows` with their missing values filled, centred and scaled.
pub(crate) fn encoded(encoder: &Encoder, rows: Source<'_>) -> Result<Mat<f64>> {
    Ok(match encoder.encode(rows)? {
        Stored::F64(encoded) => encoded,
        other => fill(rows.shape().0, rows.shape().1, |i, j| other.source().get(i, j)),
    })
}
