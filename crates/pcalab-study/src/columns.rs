//! What is known of the columns, beyond their numbers.

use std::sync::Arc;

use pcalab::{Alleles, Categorical, Components, DEFAULT_COMPONENTS, Model, Pca, Result};
use pcalab_data::{Table, default_name};

/// The names and the categories of a table, whether it came from a file or from a data frame.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// The names of the d columns, with one for each level of a category.
    pub names: Option<Arc<[String]>>,
    /// The columns of categories, whose indicators are the last of the d.
    pub categories: Vec<Categorical>,
    /// The alleles of each column, if they are genotypes.
    pub alleles: Option<Alleles>,
}

impl Columns {
    /// Those of a `table`.
    pub fn of_table(table: &Table) -> Self {
        Self {
            names: table.shared_header(),
            categories: table.categories.clone(),
            alleles: table.alleles().cloned(),
        }
    }

    /// The options for a fit to these columns, in a table of this `shape`.
    ///
    /// The indicators of a category add up to 1, which takes away a dimension. So unless k was asked
    /// for, it is held to the number of components that can vary.
    pub fn options(&self, pca: Pca, (rows, columns): (usize, usize)) -> Pca {
        if self.categories.is_empty() {
            return pca;
        }
        let indicators = self.categories.iter().map(|column| column.levels.len()).sum();
        let pca = pca.mixed(indicators);
        let dimensions = columns.saturating_sub(self.categories.len());
        let count = match pca.components {
            Components::Default => dimensions.min(rows.saturating_sub(1)).min(DEFAULT_COMPONENTS),
            Components::All => dimensions.min(rows),
            _ => return pca,
        };
        pca.components(count.max(1))
    }

    /// `model` with these names and categories, by which it will read new rows.
    pub fn attach(self, model: Model) -> Result<Model> {
        let mut model = model.with_categories(self.categories)?;
        if let Some(alleles) = self.alleles {
            model = model.with_alleles(alleles)?;
        }
        match self.names {
            Some(names) => model.with_shared_names(names),
            None => Ok(model),
        }
    }
}

/// The names of a model's d columns, or `x1`, `x2` and so on if it has none.
pub fn column_names(model: &Model) -> Vec<String> {
    match model.feature_names() {
        Some(names) => names.to_vec(),
        None => model.encoder().of_chosen((0..model.n_inputs()).map(default_name).collect()),
    }
}
