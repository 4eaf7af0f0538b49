//! Fisher's linear discriminant analysis, from PCA of the rows about their own classes' means.

use pcalab::{Error, Mat, MatRef, Pca, Result, Source};
use pcalab_linalg::dense::{fill, product};

use super::parts::FoldParts;
use super::{Fold, Learner, picked};

/// The most directions of the pooled covariance that are told apart.
const MOST_DIRECTIONS: usize = 1000;
/// With this many rows a column, the covariance needs no shrinking.
const AMPLE_ROWS_A_COLUMN: usize = 5;
/// With fewer rows, cross-validation could not tell whether shrinking helps.
const FEWEST_ROWS_TO_VALIDATE: usize = 12;
const FOLDS: usize = 4;
/// It is added to each variance. A direction that does not vary within the classes is decisive, and
/// its weight must stay finite.
const VARIANCE_FLOOR: f64 = 1e-10;

impl Learner {
    /// With S the covariance within the classes, a class with the mean m and the share p scores
    /// x·S⁻¹m − m·S⁻¹m/2 + ln p. `features` should be standardised.
    ///
    /// With few rows a column, S can be shrunk towards a multiple of I, by the oracle approximation of Chen,
    /// Wiesel, Eldar and Hero (2010). That steadies it, but hides its small directions. So between 1.5 and
    /// 5 rows a column, cross-validation decides.
    pub fn discriminant(features: MatRef<'_, f64>, classes: &[usize]) -> Result<Self> {
        Self::discriminant_among(features, classes, features.ncols())
    }

    /// The same for rows of so many `columns`, whose `features` may be their coordinates within a span.
    pub(super) fn discriminant_among(
        features: MatRef<'_, f64>,
        classes: &[usize],
        columns: usize,
    ) -> Result<Self> {
        let rows = features.nrows();
        if classes.len() != rows {
            return Err(Error::invalid("the number of targets", classes.len(), rows));
        }
        let hits = |shrinks: bool| -> Result<usize> {
            let learn = |rows: MatRef<'_, f64>, classes: &[usize]| {
                Self::pooled(rows, classes, columns, shrinks)
            };
            let is_right = held_out_verdicts(features, classes, learn)?;
            Ok(is_right.iter().filter(|&&is_right| is_right).count())
        };
        let shrinks = if rows >= AMPLE_ROWS_A_COLUMN * columns {
            false
        } else if rows < (3 * columns / 2).max(FEWEST_ROWS_TO_VALIDATE) {
            true
        } else {
            hits(true)? >= hits(false)?
        };
        Self::pooled(features, classes, columns, shrinks)
    }

    fn pooled(
        features: MatRef<'_, f64>,
        classes: &[usize],
        dimensions: usize,
        shrinks: bool,
    ) -> Result<Self> {
        let (rows, columns) = features.shape();
        let labels = Self::labels(features, classes)?;
        let places: Vec<usize> =
            classes.iter().map(|class| labels.partition_point(|label| label < class)).collect();
        let mut sizes = vec![0.0; labels.len()];
        for &place in &places {
            sizes[place] += 1.0;
        }
        let mut means = Mat::<f64>::zeros(columns, labels.len());
        for (j, column) in features.col_iter().enumerate() {
            for (cell, &place) in column.iter().zip(&places) {
                means[(j, place)] += cell / sizes[place];
            }
        }
        let within: Mat<f64> = fill(rows, columns, |i, j| features[(i, j)] - means[(j, places[i])]);
        let weights = solve_covariance(&within, &means, dimensions, shrinks)?;
        let intercept = |class: usize| {
            let share = sizes[class] / rows as f64;
            share.ln() - 0.5 * (weights.col(class).transpose() * means.col(class))
        };
        Ok(Self { intercepts: (0..labels.len()).map(intercept).collect(), labels, weights })
    }
}

/// S⁻¹·`means`, for the covariance S of the centred rows `within`, which is shrunk if `shrinks`. The rows
/// lie in a space of so many `columns`.
fn solve_covariance(
    within: &Mat<f64>,
    means: &Mat<f64>,
    columns: usize,
    shrinks: bool,
) -> Result<Mat<f64>> {
    let rows = within.nrows();
    let count = rows.min(columns).min(MOST_DIRECTIONS);
    let model = Pca::new().center(false).ddof(0).components(count).tolerance(1e-3).fit(within)?;
    let variances = model.explained_variance();
    let trace = model.total_variance();
    // The directions that were not told apart are each given their mean variance.
    let others = (columns - count) as f64;
    let other_variance = (trace - variances.iter().sum::<f64>()).max(0.0) / others.max(1.0);

    let mut shrinkage = 0.0;
    if shrinks {
        let squares = variances.iter().map(|variance| variance * variance).sum::<f64>()
            + other_variance * other_variance * others;
        let spread = (squares - trace * trace / columns as f64).max(0.0);
        shrinkage = ((squares + trace * trace) / ((rows as f64 + 1.0) * spread)).min(1.0);
    }
    let inverse = |variance: f64| {
        ((1.0 - shrinkage) * variance + shrinkage * trace / columns as f64 + VARIANCE_FLOOR).recip()
    };

    let axes = model.components().expect("`auto` gives axes");
    let outside = if count < columns { inverse(other_variance) } else { 0.0 };
    let along = product(axes, means.as_ref());
    let scaled = Mat::from_fn(count, along.ncols(), |j, class| {
        along[(j, class)] * (inverse(variances[j]) - outside)
    });
    Ok(product(axes.transpose(), scaled.as_ref()) + means * outside)
}

/// Whether linear discriminants, fitted to the other folds, get each row right.
pub(crate) fn separable(features: &Mat<f64>, classes: &[usize]) -> Result<Vec<bool>> {
    let learn = |rows: MatRef<'_, f64>, classes: &[usize]| {
        Learner::discriminant_among(rows, classes, features.ncols())
    };
    held_out_verdicts(features.as_ref(), classes, learn)
}

/// Whether the learner that `learn` fits to the other folds gets each row right.
fn held_out_verdicts(
    features: MatRef<'_, f64>,
    classes: &[usize],
    learn: impl Fn(MatRef<'_, f64>, &[usize]) -> Result<Learner>,
) -> Result<Vec<bool>> {
    let mut is_right = vec![false; classes.len()];
    for fold in Fold::stratified(classes, FOLDS, 0)? {
        let parts = FoldParts::standardized(Source::F64(features), &fold)?;
        let learner = learn(parts.training.as_ref(), &picked(classes, &fold.training))?;
        let predicted = learner.predict(parts.held_out.as_ref());
        for (&row, predicted) in fold.held_out.iter().zip(predicted) {
            is_right[row] = predicted == classes[row];
        }
    }
    Ok(is_right)
}
