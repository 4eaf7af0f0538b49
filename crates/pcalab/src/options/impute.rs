//! The ways to treat missing values.

/// What is done about cells that are NaN.
///
/// ```
/// use pcalab::{Impute, Pca};
/// let rows = [[1.0, 2.1], [2.0, 3.9], [3.0, f64::NAN], [4.0, 8.1], [5.0, 9.9], [9.0, 18.0]];
/// let model = Pca::new().components(1).impute(Impute::PPCA).fit(&rows)?;
/// assert!((model.impute(&rows)?[(2, 1)] - 6.0).abs() < 0.05);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Impute {
    /// Each is filled with the mean of its column, which shrinks the variances.
    Mean,
    /// Probabilistic PCA is fitted to the cells that are there, by EM. With [`Auto`](crate::backends::Auto) that is the model,
    /// and its variances allow for the gaps. By default k is
    /// also at most a fifth of the cells in a column. Any other backend is given the data as it fills it.
    Ppca {
        /// The steps after which EM gives up.
        most_steps: usize,
    },
    /// Probabilistic PCA only fills the gaps, whatever the backend.
    ByPpca,
}

impl Impute {
    /// Probabilistic PCA, with up to 2,000 steps.
    pub const PPCA: Self = Self::Ppca { most_steps: Self::MOST_STEPS };

    pub(crate) const MOST_STEPS: usize = 2000;
}
