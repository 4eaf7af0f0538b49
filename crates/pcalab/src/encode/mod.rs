//! What happens to a row before the mathematics.

mod alleles;
mod categories;
mod gaps;
mod missing;
mod scaling;
mod steps;

use std::sync::Arc;

pub use alleles::Alleles;
pub use categories::Categorical;
pub use gaps::Gaps;
pub(crate) use missing::Observed;
pub use missing::filled_with;
use pcalab_linalg::{ColumnTransform, Shifted, dense};
pub use scaling::Preprocessing;
pub(crate) use scaling::{Scaling, genotype_scale};
pub use steps::RowSteps;
pub(crate) use steps::{Preparer, Variability, blocks};

use crate::ppca::LatentModel;
use crate::rows::{check_finite, check_no_infinity, check_width};
use crate::{Error, Precision, Result, Source, Stored};

/// All that is done to a row before it meets the axes: its columns are named, its categories coded, any
/// [steps](RowSteps) taken, its missing values filled, and each column is centred and scaled.
///
/// Every [`Model`](crate::Model) holds one, and [`Pca::encoder`](crate::Pca::encoder) fits one alone.
///
/// ```
/// use pcalab::{Impute, Pca, Source, row_major};
/// let rows = Source::F64(row_major(&[1.0, f64::NAN, 5.0], 3, 1)?);
/// let encoder = Pca::new().impute(Impute::Mean).standardize(true).encoder(rows)?;
/// let encoded = encoder.encode(rows)?;
/// assert_eq!([0, 1, 2].map(|row| encoded.source().get(row, 0)), [-1.0, 0.0, 1.0]);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Encoder {
    pub(crate) names: Option<Arc<[String]>>,
    pub(crate) categories: Vec<Categorical>,
    pub(crate) alleles: Option<Alleles>,
    pub(crate) preparer: Option<Preparer>,
    pub(crate) gaps: Gaps,
    /// What fills missing values, if it is not [`Gaps::fill`].
    pub(crate) latent: Option<LatentModel>,
    pub(crate) scaling: Scaling,
}

/// What a fit has learnt to fill missing values with.
#[derive(Clone)]
pub(crate) enum Filler {
    /// One value for each column.
    Means(Vec<f64>),
    /// Each cell's expected value, given the rest of its row.
    Latent(LatentModel),
}

impl Encoder {
    /// One that only centres and scales.
    pub(crate) fn new(scaling: Scaling) -> Self {
        Self {
            names: None,
            categories: Vec::new(),
            alleles: None,
            preparer: None,
            gaps: Gaps::default(),
            latent: None,
            scaling,
        }
    }

    pub(crate) fn fill_by(&mut self, filler: Filler) {
        match filler {
            Filler::Means(means) => self.gaps.fill = Some(means),
            Filler::Latent(latent) => self.latent = Some(latent),
        }
    }

    /// The name of a part that does not fit the others, if there is one.
    pub(crate) fn inconsistent_part(&self) -> Option<&'static str> {
        let columns = self.n_features();
        let Scaling { preprocessing, deviation, .. } = &self.scaling;
        let levels: usize = self.categories.iter().map(|column| column.levels.len()).sum();
        let is_unmeasured = deviation.is_empty() && !preprocessing.standardize;
        let is_measured = deviation.len() == columns && deviation.iter().all(|&size| size >= 0.0);
        if preprocessing.indicators > columns
            || (!self.categories.is_empty() && levels != preprocessing.indicators)
        {
            Some("categories")
        } else if self.gaps.fill.as_ref().is_some_and(|fill| fill.len() != columns) {
            Some("gaps")
        } else if !is_measured && !is_unmeasured {
            Some("deviation")
        } else if self.names.as_ref().is_some_and(|names| names.len() != columns) {
            Some("feature_names")
        } else if self
            .alleles
            .as_ref()
            .is_some_and(|alleles| alleles.pairs().count() != self.n_inputs())
        {
            Some("alleles")
        } else if self.latent.as_ref().is_some_and(|latent| !latent.fits(columns)) {
            Some("ppca")
        } else if self.preparer.as_ref().is_some_and(|preparer| !preparer.fits(columns)) {
            Some("steps")
        } else {
            None
        }
    }

    /// What it does to a row first of all.
    pub fn steps(&self) -> RowSteps {
        self.preparer.as_ref().map(|preparer| preparer.steps).unwrap_or_default()
    }

    /// The columns of the rows that it takes, with any that it does not choose.
    pub fn n_inputs(&self) -> usize {
        self.preparer.as_ref().map_or(self.n_features(), |preparer| preparer.n_inputs)
    }

    /// The places of its d columns among the [inputs](Self::n_inputs), in ascending order, if it leaves
    /// some out.
    pub fn chosen_columns(&self) -> Option<&[usize]> {
        self.preparer.as_ref()?.chosen.as_deref()
    }

    /// Of `items`, which has one for each input, those of its d columns.
    pub fn of_chosen<T: Clone>(&self, items: Vec<T>) -> Vec<T> {
        match self.chosen_columns() {
            Some(chosen) => chosen.iter().map(|&column| items[column].clone()).collect(),
            None => items,
        }
    }

    /// d, the number of columns once any categories are coded and any columns are chosen.
    pub fn n_features(&self) -> usize {
        self.scaling.mean.len()
    }

    /// The names of the d columns, if they were given.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// Names the [input columns](Self::n_inputs).
    pub fn with_feature_names(self, names: Vec<String>) -> Result<Self> {
        self.with_shared_names(names.into())
    }

    /// The same with no copy, for names that a table holds too.
    pub fn with_shared_names(mut self, mut names: Arc<[String]>) -> Result<Self> {
        if names.len() != self.n_inputs() {
            return Err(Error::invalid("the number of names", names.len(), self.n_inputs()));
        }
        if let Some(preparer) = &mut self.preparer {
            preparer.input_names = Some(names.to_vec());
            names = self.of_chosen(names.to_vec()).into();
        }
        Ok(Self { names: Some(names), ..self })
    }

    /// The names of the columns before any were coded or chosen, if they have names.
    pub fn input_names(&self) -> Option<Vec<String>> {
        if let Some(preparer) = &self.preparer {
            return preparer.input_names.clone();
        }
        let numeric = self.n_features() - self.preprocessing().indicators;
        let mut names = self.feature_names()?[..numeric].to_vec();
        names.extend(self.categories.iter().map(|column| column.name.clone()));
        Some(names)
    }

    /// The columns of categories that the last columns stand for.
    pub fn categories(&self) -> &[Categorical] {
        &self.categories
    }

    /// Records the columns of categories, so that new rows can be coded alike.
    pub fn with_categories(self, categories: Vec<Categorical>) -> Result<Self> {
        let levels: usize = categories.iter().map(|column| column.levels.len()).sum();
        let indicators = self.preprocessing().indicators;
        if levels != indicators {
            return Err(Error::invalid("the number of levels", levels, indicators));
        }
        Ok(Self { categories, ..self })
    }

    /// The alleles of each column, if it knows them.
    pub fn alleles(&self) -> Option<&Alleles> {
        self.alleles.as_ref()
    }

    /// Records the alleles of its genotypes, so that new ones can be counted alike.
    pub fn with_alleles(self, alleles: Alleles) -> Result<Self> {
        let count = alleles.pairs().count();
        if count != self.n_inputs() {
            return Err(Error::invalid("the number of pairs of alleles", count, self.n_inputs()));
        }
        Ok(Self { alleles: Some(alleles), ..self })
    }

    /// How missing values were treated.
    pub fn gaps(&self) -> &Gaps {
        &self.gaps
    }

    /// Records how missing values were treated.
    pub fn with_gaps(self, gaps: Gaps) -> Result<Self> {
        if let Some(fill) = &gaps.fill {
            if fill.len() != self.n_features() {
                let name = "the number of values to fill with";
                return Err(Error::invalid(name, fill.len(), self.n_features()));
            }
            if let Some(value) = fill.iter().find(|value| !value.is_finite()) {
                return Err(Error::invalid("a value to fill with", value, "finite"));
            }
        }
        Ok(Self { gaps, ..self })
    }

    /// Whether it takes NaN for a missing value, and fills it.
    pub fn fills_gaps(&self) -> bool {
        self.latent.is_some() || self.filling_values().is_some()
    }

    /// The value that fills each column's gaps, if one does.
    fn filling_values(&self) -> Option<&[f64]> {
        if self.preprocessing().genotypes { Some(self.mean()) } else { self.gaps.fill.as_deref() }
    }

    /// Whether it fills missing values by probabilistic PCA.
    pub fn fills_by_ppca(&self) -> bool {
        self.latent.is_some()
    }

    /// Centring, standardising and the divisor.
    pub fn preprocessing(&self) -> Preprocessing {
        self.scaling.preprocessing
    }

    /// The d values subtracted from each row; zeros without centring.
    pub fn mean(&self) -> &[f64] {
        &self.scaling.mean
    }

    /// The d standard deviations of the columns; for an indicator of a category, what it is divided by.
    /// There are none for a large [`Operator`](crate::Operator).
    pub fn deviations(&self) -> &[f64] {
        &self.scaling.deviation
    }

    /// What each centred column is divided by, if the columns are standardised.
    pub fn scale(&self) -> Option<&[f64]> {
        self.preprocessing().standardize.then_some(self.deviations())
    }

    /// The columns that do not vary (without centring: that are all zero).
    pub fn constant_columns(&self) -> Vec<usize> {
        let deviations = self.deviations();
        (0..deviations.len()).filter(|&j| deviations[j] == 0.0).collect()
    }

    /// What each centred column is multiplied by. Standardising multiplies a constant one by zero.
    pub fn multipliers(&self) -> Vec<f64> {
        (0..self.n_features()).map(|column| self.multiplier(column)).collect()
    }

    pub(crate) fn multiplier(&self, column: usize) -> f64 {
        let unit = self.unit(column);
        if unit > 0.0 { unit.recip() } else { 0.0 }
    }

    /// What one unit of an encoded `column` is in the data's own units.
    pub(crate) fn unit(&self, column: usize) -> f64 {
        self.scale().map_or(1.0, |scale| scale[column])
    }

    /// The centring and scaling, for a pass that works in `precision`.
    pub(crate) fn column_transform(&self, precision: Precision) -> ColumnTransform {
        let mean = self.mean();
        let shift: Vec<f64> = mean.iter().map(|&mean| precision.round(mean)).collect();
        let scale = self.multipliers();
        let offset = (0..mean.len()).map(|j| (shift[j] - mean[j]) * scale[j]).collect();
        ColumnTransform { shift, scale, offset }
    }

    /// Checks the width of `rows`, and tells whether they have missing values that it can fill.
    pub(crate) fn has_gaps_to_fill(&self, rows: Source<'_>) -> Result<bool> {
        check_width(rows, self.n_inputs(), "for this model")?;
        if !self.fills_gaps() || !rows.has_gaps() {
            return Ok(false);
        }
        if self.preparer.is_some() {
            let allowed = "filled after the model's row totals, logarithms and choice of columns";
            return Err(Error::invalid(
                "a missing value",
                "to be filled in the rows as given",
                allowed,
            ));
        }
        check_no_infinity(rows)?;
        Ok(true)
    }

    /// A copy of m × d `rows` with their missing values filled, if they have any and it can fill them.
    /// An encoder with steps refuses to, since it fills only the rows that those give.
    pub fn fill(&self, rows: Source<'_>) -> Result<Option<Stored>> {
        if !self.has_gaps_to_fill(rows)? {
            return Ok(None);
        }
        if let Some(latent) = &self.latent {
            return Ok(Some(latent.impute(rows)));
        }
        Ok(self.filling_values().map(|means| filled_with(means, rows)))
    }

    /// A dense `f64` copy of m `rows`, taken through any steps, filled, centred and scaled.
    pub fn encode(&self, rows: Source<'_>) -> Result<Stored> {
        if let Some(preparer) = &self.preparer {
            let prepared = preparer.apply(rows, self.fills_gaps())?;
            return Self { preparer: None, ..self.clone() }.encode(prepared.source());
        }
        let filled = self.fill(rows)?;
        let rows = filled.as_ref().map_or(rows, Stored::source);
        check_finite(rows)?;
        let transform = self.column_transform(Precision::F64);
        let Source::Sparse(matrix) = rows else {
            let encoded = Shifted::new(rows, &transform, Precision::F64);
            return Ok(Stored::from_fn(Precision::F64, rows.shape(), |i, j| encoded.get(i, j)));
        };
        let (count, columns) = rows.shape();
        let entry = |j: usize, cell: f64| (cell - transform.shift[j]) * transform.scale[j];
        let mut encoded = dense::fill(count, columns, |_, j| entry(j, 0.0));
        for i in 0..count {
            for (j, cell) in matrix.row(i) {
                encoded[(i, j)] = entry(j, cell);
            }
        }
        Ok(Stored::F64(encoded))
    }
}
