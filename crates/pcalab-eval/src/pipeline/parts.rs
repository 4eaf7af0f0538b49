//! The two parts of a fold, in each form that a learner may be given.

use pcalab::{Encoder, Mat, Model, Pca, Result, Source, Stored, Whitening};
use pcalab_linalg::dense::fill;

use super::{Features, Fold, features, typical_deviation};

/// A fold's training and held-out rows, in one form.
#[derive(Clone)]
pub(super) struct FoldParts {
    pub training: Mat<f64>,
    pub held_out: Mat<f64>,
}

impl FoldParts {
    /// What `convert` makes of the rows of `source` in each part of `fold`.
    pub fn of(
        source: Source<'_>,
        fold: &Fold,
        convert: impl Fn(Source<'_>) -> Result<Mat<f64>>,
    ) -> Result<Self> {
        let part = |rows: &[usize]| {
            convert(source.pick(rows).source()).map_err(|error| error.renumbered(|row| rows[row]))
        };
        Ok(Self { training: part(&fold.training)?, held_out: part(&fold.held_out)? })
    }

    fn map(&self, convert: impl Fn(&Mat<f64>) -> Mat<f64>) -> Self {
        Self { training: convert(&self.training), held_out: convert(&self.held_out) }
    }

    /// Both parts, standardised by the means and standard deviations of the training rows.
    pub fn standardized(&self) -> Result<Self> {
        let training = Source::F64(self.training.as_ref());
        let held_out = Source::F64(self.held_out.as_ref());
        let encoder = Pca::new().standardize(true).encoder(training)?;
        Ok(Self { training: encoded(&encoder, training)?, held_out: encoded(&encoder, held_out)? })
    }
}

/// One fold, as its own model sees it.
pub(super) struct FoldFeatures {
    /// With the missing values filled, centred, and scaled as the scores are.
    pub columns: FoldParts,
    scores: FoldParts,
    whitened: FoldParts,
}

impl FoldFeatures {
    /// The features of `fold`, by a `model` of its training rows.
    pub fn new(model: Model, source: Source<'_>, fold: &Fold) -> Result<Self> {
        let columns = FoldParts::of(source, fold, |rows| encoded_columns(&model, rows))?;
        let scores = FoldParts::of(source, fold, |rows| features(&model, rows))?;
        let model = model.with_whitening(Some(Whitening::default()))?;
        let whitened = FoldParts::of(source, fold, |rows| features(&model, rows))?;
        Ok(Self { columns, scores, whitened })
    }

    /// The features of one kind. Of the scores, it takes the first `k`.
    pub fn get(&self, features: Features, k: usize) -> Result<FoldParts> {
        let leading = |part: &Mat<f64>| part.subcols(0, k).to_owned();
        match features {
            Features::Columns => Ok(self.columns.clone()),
            Features::StandardizedColumns | Features::Discriminants => self.columns.standardized(),
            Features::Scores => Ok(self.scores.map(leading)),
            Features::WhitenedScores => Ok(self.whitened.map(leading)),
        }
    }
}

/// The `rows` as the model encodes them. Unless that standardises them, a typical column is then scaled
/// to unit variance.
fn encoded_columns(model: &Model, rows: Source<'_>) -> Result<Mat<f64>> {
    let columns = encoded(model.encoder(), rows)?;
    Ok(if model.scale().is_some() { columns } else { columns / typical_deviation(model) })
}

/// The `rows` with their missing values filled, centred and scaled.
pub(crate) fn encoded(encoder: &Encoder, rows: Source<'_>) -> Result<Mat<f64>> {
    Ok(match encoder.encode(rows)? {
        Stored::F64(encoded) => encoded,
        other => fill(rows.shape().0, rows.shape().1, |i, j| other.source().get(i, j)),
    })
}
