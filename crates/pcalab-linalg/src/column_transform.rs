//! The shift and scale through which the passes see each column.

/// The map x ↦ (x − shift)·scale + offset, one for each column.
///
/// `shift` is a number in the data's own precision, so the subtraction is exact for data far from
/// the origin. `offset` removes the part of the mean that `shift` is too coarse to hold.
#[derive(Clone, Debug)]
pub struct ColumnTransform {
    /// Subtracted first.
    pub shift: Vec<f64>,
    /// Multiplies the difference.
    pub scale: Vec<f64>,
    /// Added last.
    pub offset: Vec<f64>,
}

impl ColumnTransform {
    /// The transform with no offset.
    pub fn new(shift: Vec<f64>, scale: Vec<f64>) -> Self {
        Self { offset: vec![0.0; shift.len()], shift, scale }
    }

    /// The transform that changes nothing.
    pub fn identity(columns: usize) -> Self {
        Self::new(vec![0.0; columns], vec![1.0; columns])
    }
}
