//! The two parts of a fold, in each form that a learner may be given.

use pcalab::{Mat, Model, Result, Source, Whitening};
use pcalab_linalg::dense::{column_means, column_norms, fill};

use super::{Features, Fold, features, typical_deviation};

/// A fold's training and held-out rows, in one form.
#[derive(Clone)]
pub(super) struct Parts {
    pub training: Mat<f64>,
    pub held_out: Mat<f64>,
}

impl Parts {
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
    pub fn standardized(&self) -> Self {
        let means = column_means(self.training.as_ref());
        let (rows, columns) = self.training.shape();
        let centred: Mat<f64> = fill(rows, columns, |i, j| self.training[(i, j)] - means[j]);
        let lengths = column_norms(centred.as_ref());
        let root = ((rows - 1) as f64).sqrt();
        let entry = |cell: f64, j: usize| {
            if lengths[j] > 0.0 { (cell - means[j]) * root / lengths[j] } else { 0.0 }
        };
        self.map(|part| fill(part.nrows(), columns, |i, j| entry(part[(i, j)], j)))
    }
}

/// One fold, as its own model sees it.
pub(super) struct FoldFeatures {
    /// With the missing values filled, centred, and scaled as the scores are.
    pub columns: Parts,
    scores: Parts,
    whitened: Parts,
}

impl FoldFeatures {
    /// The features of `fold`, by a `model` of its training rows.
    pub fn new(model: Model, source: Source<'_>, fold: &Fold) -> Result<Self> {
        let columns = Parts::of(source, fold, |rows| encoded_columns(&model, rows))?;
        let scores = Parts::of(source, fold, |rows| features(&model, rows))?;
        let model = model.with_whitening(Some(Whitening::default()))?;
        let whitened = Parts::of(source, fold, |rows| features(&model, rows))?;
        Ok(Self { columns, scores, whitened })
    }

    /// The features of one kind. Of the scores, it takes the first `k`.
    pub fn get(&self, features: Features, k: usize) -> Parts {
        let leading = |part: &Mat<f64>| part.subcols(0, k).to_owned();
        match features {
            Features::Columns => self.columns.clone(),
            Features::StandardizedColumns | Features::Discriminants => self.columns.standardized(),
            Features::Scores => self.scores.map(leading),
            Features::WhitenedScores => self.whitened.map(leading),
        }
    }
}

fn encoded_columns(model: &Model, rows: Source<'_>) -> Result<Mat<f64>> {
    let typical = typical_deviation(model);
    let whole = model.impute_source(rows)?;
    let unit = |j: usize| {
        model.scale().map_or(typical, |scale| if scale[j] > 0.0 { scale[j] } else { f64::INFINITY })
    };
    Ok(fill(rows.shape().0, rows.shape().1, |i, j| {
        (whole.source().get(i, j) - model.mean()[j]) / unit(j)
    }))
}
