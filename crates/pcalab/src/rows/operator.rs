//! A matrix that is known only by its products.

use crate::{Mat, MatRef, Precision, Result};

/// The n × d data matrix X, with one sample a row, known by its products with blocks of vectors.
///
/// X is given as it is, and the fit centres it. The backends `krylov` and `randomized` take an operator,
/// and `auto` hands it to `krylov`.
///
/// The variances of the columns take min(n, d) more products. They are found if that is at most
/// 1,000, or if standardising, a share of the variance or a rule for k needs them. Otherwise the model
/// has no ratios and no deviations, and its total and noise variances are NaN.
///
/// ```
/// use pcalab::{Input, Mat, MatRef, Operator, Pca, backends::Krylov};
///
/// /// X = L·R, which is never formed.
/// struct Factored(Mat<f64>, Mat<f64>);
///
/// impl Operator for Factored {
///     fn shape(&self) -> (usize, usize) {
///         (self.0.nrows(), self.1.ncols())
///     }
///     fn times(&self, vectors: MatRef<'_, f64>) -> pcalab::Result<Mat<f64>> {
///         Ok(&self.0 * (&self.1 * vectors))
///     }
///     fn transposed_times(&self, vectors: MatRef<'_, f64>) -> pcalab::Result<Mat<f64>> {
///         Ok(self.1.transpose() * (self.0.transpose() * vectors))
///     }
/// }
///
/// let wave = |i: usize, j: usize| ((i * i + 3 * i * j + j) as f64).sin();
/// let data = Factored(Mat::from_fn(500, 2, wave), Mat::from_fn(2, 300, wave));
/// let model = Pca::new().components(2).fit_input(&Krylov::default(), Input::Operator(&data))?;
/// assert!(model.explained_variance_ratio().iter().sum::<f64>() > 0.999_999);
/// # Ok::<(), pcalab::Error>(())
/// ```
pub trait Operator: Sync {
    /// The rows and columns of X.
    fn shape(&self) -> (usize, usize);

    /// The n × m product of X with d × m `vectors`.
    fn times(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// The d × m product of Xᵀ with n × m `vectors`.
    fn transposed_times(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>>;

    /// The precision in which the products are formed, which sets the default tolerance.
    fn precision(&self) -> Precision {
        Precision::F64
    }
}
