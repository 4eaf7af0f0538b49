//! A matrix seen through a shift and a scale.

use faer::Mat;
use pulp::Arch;

use crate::kernels::weigh::weigh;
use crate::real::{Precision, Source};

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
    /// The frame with no offset.
    pub fn new(shift: Vec<f64>, scale: Vec<f64>) -> Self {
        Self { offset: vec![0.0; shift.len()], shift, scale }
    }

    /// The frame that changes nothing.
    pub fn identity(columns: usize) -> Self {
        Self::new(vec![0.0; columns], vec![1.0; columns])
    }
}

/// A power of two within a factor of two of `size`, or 1 for 0. Scaling by it rounds nothing, and
/// its reciprocal is finite.
pub fn power_of_two_near(size: f64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    match size > 0.0 {
        true => f64::from_bits(size.clamp(f64::MIN_POSITIVE, 1e307).to_bits() & EXPONENT),
        false => 1.0,
    }
}

/// The matrix A that results from putting a [`Source`] through a [`ColumnTransform`], or its transpose.
///
/// A is never stored. Results depend on the number of threads, but not on their timing.
#[derive(Clone, Copy, Debug)]
pub struct Shifted<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) frame: &'a ColumnTransform,
    /// The square root of each sample's weight.
    pub(crate) roots: Option<&'a [f64]>,
    pub(crate) transposed: bool,
    /// A walk takes one block of rows in so many.
    pub(crate) every: usize,
    precision: Precision,
    pub(crate) arch: Arch,
}

impl<'a> Shifted<'a> {
    /// Products are formed in `precision`, or in `f64` if the source or the frame needs it.
    pub fn new(source: Source<'a>, frame: &'a ColumnTransform, precision: Precision) -> Self {
        let columns = source.shape().1;
        assert!(
            [&frame.shift, &frame.scale, &frame.offset].iter().all(|part| part.len() == columns)
        );
        let fits_f32 = |&scale: &f64| scale == 0.0 || (1e-30..1e30).contains(&scale);
        // Sparse values are held in `f64`, whatever they were given in.
        let narrow = source.precision() == Precision::F32
            && source.density().is_none()
            && frame.scale.iter().all(fits_f32);
        let precision = if narrow { precision } else { Precision::F64 };
        Self {
            source,
            frame,
            roots: None,
            transposed: false,
            every: 1,
            precision,
            arch: Arch::new(),
        }
    }

    /// The matrix diag(`roots`)·A, where `roots` are the square roots of the samples' weights: finite,
    /// and zero or more. A sample of no weight becomes exactly zero, whatever it holds.
    ///
    /// # Panics
    /// If the matrix is transposed, or there is not one root for each row.
    pub fn weighted(self, roots: Option<&'a [f64]>) -> Self {
        assert!(!self.transposed, "weights are given before the matrix is transposed");
        assert!(roots.is_none_or(|roots| roots.len() == self.shape().0));
        Self { roots, ..self }
    }

    /// Aᵀ.
    pub fn transposed(self) -> Self {
        Self { source: self.source.transposed(), transposed: !self.transposed, ..self }
    }

    /// The same matrix, whose sums over dense rows take in only one block in `every`.
    pub fn sampled(self, every: usize) -> Self {
        Self { every: every.max(1), ..self }
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.source.shape()
    }

    /// The precision in which products are formed.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// One entry of A.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let (sample, feature) = if self.transposed { (column, row) } else { (row, column) };
        let ColumnTransform { shift, scale, offset } = self.frame;
        let entry =
            (self.source.get(row, column) - shift[feature]) * scale[feature] + offset[feature];
        self.roots.map_or(entry, |roots| weigh(entry, roots[sample]))
    }

    /// A copy of A.
    pub fn to_matrix(&self) -> Mat<f64> {
        let (rows, columns) = self.shape();
        Mat::from_fn(rows, columns, |i, j| self.get(i, j))
    }

    /// The roots of the weights of the rows from `top` on, if the rows are weighted samples.
    pub(crate) fn row_roots(&self, top: usize) -> Option<&'a [f64]> {
        if self.transposed { None } else { self.roots.map(|roots| &roots[top..]) }
    }

    /// The threads worth using for `work` operations on each entry.
    pub(crate) fn threads(&self, work: usize) -> usize {
        let (rows, columns) = self.shape();
        crate::threads_worth(
            rows as f64 * columns as f64 * (work + 32) as f64,
            rayon::current_num_threads,
        )
    }
}
