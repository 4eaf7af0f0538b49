//! The kinds of PCA.

use serde::{Deserialize, Serialize};

use crate::setting::display_as_serialized;

/// The problem that a backend solves. Backends are ranked only within a family.
///
/// The list is closed, so that each `match` on it shows where a new family needs a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    /// Eigenpairs of the covariance matrix.
    Classical,
    /// Eigenpairs of the covariance of the rows' images under a kernel.
    Kernel,
    /// Eigenpairs of the covariance of the data without its corrupt cells or rows.
    Robust,
}

display_as_serialized!(Family);

impl Family {
    /// Whether its components are directions among the columns.
    pub fn has_axes(self) -> bool {
        match self {
            Self::Classical | Self::Robust => true,
            Self::Kernel => false,
        }
    }

    /// Whether it cleans the data first, of corrupt cells or of outlying rows.
    pub fn cleans(self) -> bool {
        match self {
            Self::Robust => true,
            Self::Classical | Self::Kernel => false,
        }
    }

    /// Whether it can analyse indicators of categories. Cleaning would take a rare level for corruption.
    pub fn takes_categories(self) -> bool {
        !self.cleans()
    }

    /// Whether it can analyse genotypes, which are never copied out of their two bits a call.
    pub fn takes_genotypes(self) -> bool {
        self == Self::Classical
    }

    /// Whether it depends on the rows only through AᵀA, which a summary keeps and weights change.
    pub fn needs_only_scatter(self) -> bool {
        match self {
            Self::Classical => true,
            Self::Kernel | Self::Robust => false,
        }
    }

    /// Its name, as a heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Classical => "Classical PCA",
            Self::Kernel => "Kernel PCA",
            Self::Robust => "Robust PCA",
        }
    }

    /// The most components that data of this shape has. A kernel's space has a dimension for each row.
    pub fn most_components(self, rows: usize, columns: usize) -> usize {
        if self.has_axes() { rows.min(columns) } else { rows }
    }
}
