//! Fisher's linear discriminant analysis, from PCA of the rows about their own classes' means.

use pcalab::{Mat, MatRef, Pca, Result};
use pcalab_linalg::dense::{fill, product};

use super::evaluate::standardized;
use super::{Fold, Learner};

/// The most directions of the pooled covariance that are told apart.
const MOST: usize = 1000;

impl Learner {
    /// With S the covariance within the classes, a class with the mean m and the share p scores
    /// x·S⁻¹m − m·S⁻¹m/2 + ln p. `features` should be standardised.
    ///
    /// With few rows a column, S can be shrunk towards a multiple of I, by the oracle approximation of Chen,
    /// Wiesel, Eldar and Hero (2010). That steadies it, but hides its small directions. So between 1.5 and
    /// 5 rows a column, cross-validation decides.
    pub fn discriminant(features: MatRef<'_, f64>, classes: &[usize]) -> Result<Self> {
        let (rows, columns) = features.shape();
        let hits = |shrinks| -> Result<usize> {
            let is_right = held_out_verdicts(features, classes, &|rows, classes| {
                Self::pooled(rows, classes, shrinks)
            })?;
            Ok(is_right.iter().filter(|&&is_right| is_right).count())
        };
        let shrinks = rows < 5 * columns
            && (rows < (3 * columns / 2).max(12)
                || classes.len() != rows
                || hits(true)? >= hits(false)?);
        Self::pooled(features, classes, shrinks)
    }

    fn pooled(features: MatRef<'_, f64>, classes: &[usize], shrinks: bool) -> Result<Self> {
        let ((rows, columns), labels) = (features.shape(), Self::labels(features, classes)?);
        let places: Vec<usize> =
            classes.iter().map(|class| labels.partition_point(|label| label < class)).collect();
        let (mut means, mut sizes) =
            (Mat::<f64>::zeros(columns, labels.len()), vec![0.0; labels.len()]);
        places.iter().for_each(|&place| sizes[place] += 1.0);
        for (j, column) in features.col_iter().enumerate() {
            column
                .iter()
                .zip(&places)
                .for_each(|(cell, &place)| means[(j, place)] += cell / sizes[place]);
        }
        let within: Mat<f64> = fill(rows, columns, |i, j| features[(i, j)] - means[(j, places[i])]);
        let model = Pca::new()
            .center(false)
            .ddof(0)
            .components(rows.min(columns).min(MOST))
            .tolerance(1e-3)
            .fit(&within)?;

        let (variances, trace, (n, d)) =
            (model.explained_variance(), model.total_variance(), (rows as f64, columns as f64));
        let rest = (trace - variances.iter().sum::<f64>()).max(0.0)
            / (d - variances.len() as f64).max(1.0);
        let squares = variances.iter().map(|variance| variance * variance).sum::<f64>()
            + rest * rest * (d - variances.len() as f64);
        let oracle =
            (squares + trace * trace) / ((n + 1.0) * (squares - trace * trace / d).max(0.0));
        let shrinkage = if shrinks { oracle.min(1.0) } else { 0.0 };
        // A direction that does not vary within the classes is decisive, and must stay finite.
        let inverse =
            |variance: f64| ((1.0 - shrinkage) * variance + shrinkage * trace / d + 1e-10).recip();
        let axes = model.components().expect("`auto` gives axes");
        let along = product(axes, means.as_ref());
        let outside = if variances.len() < columns { inverse(rest) } else { 0.0 };
        let along = Mat::from_fn(along.nrows(), along.ncols(), |j, c| {
            along[(j, c)] * (inverse(variances[j]) - outside)
        });
        let weights = product(axes.transpose(), along.as_ref()) + &means * outside;
        let intercept =
            |c: usize| (sizes[c] / n).ln() - 0.5 * (weights.col(c).transpose() * means.col(c));
        Ok(Self { intercepts: (0..labels.len()).map(intercept).collect(), labels, weights })
    }
}

/// Whether linear discriminants, fitted to the other folds, get each row right.
pub(crate) fn separable(features: &Mat<f64>, classes: &[usize]) -> Result<Vec<bool>> {
    held_out_verdicts(features.as_ref(), classes, &Learner::discriminant)
}

type Learn<'a> = &'a dyn Fn(MatRef<'_, f64>, &[usize]) -> Result<Learner>;

fn held_out_verdicts(
    features: MatRef<'_, f64>,
    classes: &[usize],
    learn: Learn<'_>,
) -> Result<Vec<bool>> {
    let mut is_right = vec![false; classes.len()];
    for Fold { training, held_out } in Fold::stratified(classes, 4, 0)? {
        let part = |rows: &Vec<usize>| {
            Mat::from_fn(rows.len(), features.ncols(), |i, j| features[(rows[i], j)])
        };
        let [known, new] = standardized(&[&training, &held_out].map(part));
        let learner =
            learn(known.as_ref(), &Vec::from_iter(training.iter().map(|&row| classes[row])))?;
        held_out
            .iter()
            .zip(learner.predict(new.as_ref()))
            .for_each(|(&row, found)| is_right[row] = found == classes[row]);
    }
    Ok(is_right)
}
