//! How encoded rows become scores.

use crate::kernel::KernelMap;
use crate::robust::{ControlLimits, Subspace};
use crate::{Family, Mat};

/// The k components.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Basis {
    /// d × k, with orthonormal columns, or 0 × k under a kernel.
    pub axes: Mat<f64>,
    pub projection: Projection,
}

/// What a model does with a row, beside multiplying it by the axes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Projection {
    /// Nothing more.
    Plain,
    /// Nothing more, but the axes are those of the encoder's own model of the missing values.
    Probabilistic,
    /// It repairs the corrupt cells first.
    Repairing(Subspace),
    /// It can flag the row as an outlier.
    Screening(ControlLimits),
    /// It compares the row with training rows, and has no axes.
    Kernel(Box<KernelMap>),
}

impl Basis {
    pub fn family(&self) -> Family {
        match self.projection {
            Projection::Plain | Projection::Probabilistic => Family::Classical,
            Projection::Repairing(_) | Projection::Screening(_) => Family::Robust,
            Projection::Kernel(_) => Family::Kernel,
        }
    }

    /// The name of a part that does not suit `count` components of so many `columns`, if there is one.
    pub fn inconsistent_part(&self, columns: usize, count: usize) -> Option<&'static str> {
        let height = if self.family().has_axes() { columns } else { 0 };
        if count == 0 || self.axes.shape() != (height, count) || !self.axes.is_all_finite() {
            return Some("components");
        }
        match &self.projection {
            Projection::Repairing(subspace) if !subspace.fits(columns) => Some("guard"),
            Projection::Kernel(map) if !map.fits(columns, count) => Some("components"),
            _ => None,
        }
    }

    /// Keeps only the first `count` components.
    pub fn keep(&mut self, count: usize) {
        self.axes.truncate(self.axes.nrows(), count);
        if let Projection::Kernel(map) = &mut self.projection {
            map.keep(count);
        }
    }
}
