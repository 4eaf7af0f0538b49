//! The shift and scale through which the passes see each column.

/// A shift of up to so many standard deviations costs two bits if it is taken off after a product.
const MOST_DEVIATIONS_DEFERRED: f64 = 4.0;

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

    /// The same map with its small shifts moved into the offsets, so that the zeros of sparse
    /// columns with these standard `deviations` need not be filled in.
    ///
    /// Little cancels as long as each of those shifts is within a few deviations, and all of them
    /// together are within the deviation of a whole row. If they are not, none is moved.
    pub fn with_small_shifts_deferred(mut self, deviations: &[f64]) -> Self {
        let is_small = |&j: &usize| self.shift[j].abs() <= MOST_DEVIATIONS_DEFERRED * deviations[j];
        let small: Vec<usize> = (0..deviations.len()).filter(is_small).collect();
        let deferred = |j: usize| self.offset[j] - self.shift[j] * self.scale[j];
        let of_offsets: f64 = small.iter().map(|&j| deferred(j).powi(2)).sum();
        let variances =
            deviations.iter().zip(&self.scale).map(|(size, scale)| (size * scale).powi(2));
        if of_offsets <= variances.sum() {
            for j in small {
                self.offset[j] -= std::mem::take(&mut self.shift[j]) * self.scale[j];
            }
        }
        self
    }
}
