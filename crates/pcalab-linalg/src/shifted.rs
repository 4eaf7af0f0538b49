//! A matrix seen through a shift and a scale, and the walk over its blocks of rows.

use std::ops::Range;

use faer::Mat;
use pulp::Arch;

use crate::kernels::pack::Packer;
use crate::kernels::panels::{Panels, ROW_GROUP};
use crate::real::{Lanes, Precision, Source};

/// Operations that make it worth waking another thread.
const WORK_PER_THREAD: usize = if cfg!(test) { 1 } else { 1 << 21 };
/// Blocks added one after another before sums are combined pairwise, which keeps the rounding
/// error from growing with the number of rows.
const RUN: usize = if cfg!(test) { 2 } else { 64 };

/// The map x ↦ (x − shift)·scale + offset, one for each column.
///
/// `shift` is a number in the data's own precision, so the subtraction is exact for data far from
/// the origin. `offset` removes the part of the mean that `shift` is too coarse to hold.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Subtracted first.
    pub shift: Vec<f64>,
    /// Multiplies the difference.
    pub scale: Vec<f64>,
    /// Added last.
    pub offset: Vec<f64>,
}

impl Frame {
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

/// The matrix A that results from putting a [`Source`] through a [`Frame`], or its transpose.
///
/// A is never stored. Results depend on the number of threads, but not on their timing.
#[derive(Clone, Copy, Debug)]
pub struct Shifted<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) frame: &'a Frame,
    pub(crate) transposed: bool,
    precision: Precision,
    pub(crate) arch: Arch,
}

impl<'a> Shifted<'a> {
    /// Products are formed in `precision`, or in `f64` if the source or the frame needs it.
    pub fn new(source: Source<'a>, frame: &'a Frame, precision: Precision) -> Self {
        let columns = source.shape().1;
        assert!(
            [&frame.shift, &frame.scale, &frame.offset].iter().all(|part| part.len() == columns)
        );
        let fits_f32 = |&scale: &f64| scale == 0.0 || (1e-30..1e30).contains(&scale);
        let narrow = matches!(source, Source::F32(_)) && frame.scale.iter().all(fits_f32);
        let precision = if narrow { precision } else { Precision::F64 };
        Self { source, frame, transposed: false, precision, arch: Arch::new() }
    }

    /// Aᵀ.
    pub fn transposed(self) -> Self {
        Self { source: self.source.transposed(), transposed: !self.transposed, ..self }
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
        let (Frame { shift, scale, offset }, j) =
            (self.frame, if self.transposed { row } else { column });
        (self.source.get(row, column) - shift[j]) * scale[j] + offset[j]
    }

    /// A copy of A.
    pub fn to_matrix(&self) -> Mat<f64> {
        let (rows, columns) = self.shape();
        Mat::from_fn(rows, columns, |i, j| self.get(i, j))
    }

    /// Plans a walk over blocks of at most `bytes`, but no fewer rows than `least_rows`.
    pub(crate) fn blocks<W: Lanes>(&self, bytes: usize, least_rows: usize) -> Blocks<'a, W> {
        let fitting = bytes / (self.shape().1 * size_of::<W>()).max(1) / ROW_GROUP * ROW_GROUP;
        Blocks {
            matrix: *self,
            packer: Packer::new(self.frame, self.transposed),
            height: if cfg!(test) { 2 * ROW_GROUP } else { fitting.clamp(least_rows, 128) },
        }
    }

    /// The threads worth using for `work` operations on each entry.
    pub(crate) fn threads(&self, work: usize) -> usize {
        let (rows, columns) = self.shape();
        match (rows * columns).saturating_mul(work + 32) / WORK_PER_THREAD {
            0 | 1 => 1,
            worthwhile => worthwhile.min(rayon::current_num_threads()),
        }
    }
}

/// A walk over the rows of a [`Shifted`].
pub(crate) struct Blocks<'a, W> {
    matrix: Shifted<'a>,
    packer: Packer<W>,
    pub height: usize,
}

impl<W: Lanes> Blocks<'_, W> {
    /// Hands `visit` each packed block of `rows` in order, with the index of its first row.
    pub fn for_each(&self, rows: Range<usize>, mut visit: impl FnMut(&mut Panels<W>, usize)) {
        let Shifted { source, arch, .. } = self.matrix;
        let mut block = Panels::zeros(self.height.min(rows.len()), source.shape().1);
        for first in rows.clone().step_by(self.height) {
            crate::interrupt::checkpoint();
            block.truncate(rows.end - first);
            self.packer.pack(arch, &mut block, source, first);
            visit(&mut block, first);
        }
    }

    /// Summarises runs of rows on up to `threads` threads, and merges the summaries in a fixed tree.
    /// `summary_rows` is the size of a summary, in rows of data.
    pub fn reduce<A: Send>(
        &self,
        threads: usize,
        summary_rows: usize,
        summarize: impl Fn(Range<usize>) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A {
        let rows = self.matrix.shape().0;
        let threads = threads.min(rows / summary_rows.max(ROW_GROUP)).max(1);
        let runs =
            rows.div_ceil(RUN * self.height.max(summary_rows)).max(1).next_multiple_of(threads);
        let run = |index: usize| summarize(rows * index / runs..rows * (index + 1) / runs);
        tree(0..runs, threads > 1, &run, &merge)
    }
}

fn tree<A: Send>(
    leaves: Range<usize>,
    parallel: bool,
    leaf: &(dyn Fn(usize) -> A + Sync),
    merge: &(dyn Fn(A, A) -> A + Sync),
) -> A {
    if leaves.len() == 1 {
        return leaf(leaves.start);
    }
    let middle = leaves.start + leaves.len() / 2;
    let left = || tree(leaves.start..middle, parallel, leaf, merge);
    let right = || tree(middle..leaves.end, parallel, leaf, merge);
    let (left, right) = if parallel { rayon::join(left, right) } else { (left(), right()) };
    merge(left, right)
}
