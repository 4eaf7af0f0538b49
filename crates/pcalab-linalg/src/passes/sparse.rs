//! The passes over sparse data, in time proportional to the stored entries.
//!
//! The transformed matrix is S + a·bᵀ, where S has the entries of a [`Pattern`]. One of a and b holds
//! the square root of each sample's weight. The other holds what an entry outside the pattern turns
//! into in each feature.

use faer::{Mat, MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::pattern::{Pattern, Scratch};
use crate::column_transform::ColumnTransform;
use crate::dense::fill;
use crate::interrupt::checkpoint;
use crate::kernels::gather::{LANES, Line, gather};
use crate::kernels::sums::ColumnSums;
use crate::pages::large_zeros;
use crate::precision::Scalar;
use crate::sparse::SparseRef;

/// Terms added one after another before they join the total, which bounds the rounding in long sums.
const RUN: usize = if cfg!(test) { 3 } else { 512 };
/// Rows in a thread's share of work.
const SHARE: usize = if cfg!(test) { 2 } else { 256 };

/// One side of the matrix: what each of its rows, or each of its columns, does to an entry.
struct Side {
    shift: Vec<f64>,
    scale: Vec<f64>,
    /// This side's factor of a·bᵀ.
    base: Vec<f64>,
}

/// The parts of S + a·bᵀ, which serve for its transpose too.
pub struct Terms<'a> {
    matrix: SparseRef<'a>,
    pattern: Pattern<'a>,
    samples: Side,
    features: Side,
}

impl<'a> Terms<'a> {
    /// The terms of a `matrix` with one sample in each row, and the square roots of their weights.
    pub fn new(
        matrix: SparseRef<'a>,
        transform: &ColumnTransform,
        roots: Option<&'a [f64]>,
    ) -> Self {
        let (rows, columns) = matrix.shape();
        let pattern = Pattern::new(matrix, roots);
        let roots = roots.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        let samples = Side { shift: vec![0.0; rows], scale: roots.clone(), base: roots };
        let shift: Vec<f64> = (0..columns)
            .map(|j| if pattern.is_shifted[j] { transform.shift[j] } else { 0.0 })
            .collect();
        let base = (0..columns)
            .map(|j| (shift[j] - transform.shift[j]) * transform.scale[j] + transform.offset[j])
            .collect();
        let features = Side { shift, scale: transform.scale.clone(), base };
        Self { matrix, pattern, samples, features }
    }

    /// The matrix with one sample in each row.
    pub fn passes(&self, arch: Arch) -> SparsePasses<'_> {
        SparsePasses {
            matrix: self.matrix,
            pattern: &self.pattern,
            rows: &self.samples,
            columns: &self.features,
            rows_are_samples: true,
            arch,
        }
    }
}

/// The matrix S + a·bᵀ, with the passes over it.
#[derive(Clone, Copy)]
pub struct SparsePasses<'a> {
    matrix: SparseRef<'a>,
    pattern: &'a Pattern<'a>,
    rows: &'a Side,
    columns: &'a Side,
    rows_are_samples: bool,
    arch: Arch,
}

impl SparsePasses<'_> {
    pub fn transposed(self) -> Self {
        Self {
            matrix: self.matrix.transposed(),
            rows: self.columns,
            columns: self.rows,
            rows_are_samples: !self.rows_are_samples,
            ..self
        }
    }

    /// The indices and values of row `i` of the pattern, before any shift or scale.
    #[inline(always)]
    fn raw_row<'s>(&'s self, i: usize, scratch: &'s mut Scratch) -> (&'s [u32], &'s [f64]) {
        if self.rows_are_samples {
            self.pattern.sample(i, scratch)
        } else {
            self.pattern.feature(i, scratch)
        }
    }

    /// The entries of row `i` of S, with their columns.
    #[inline(always)]
    fn row<'s>(
        &'s self,
        i: usize,
        scratch: &'s mut Scratch,
    ) -> impl ExactSizeIterator<Item = (usize, f64)> + 's {
        let (indices, values) = self.raw_row(i, scratch);
        let left = self.matrix.first_column();
        let row_shift = self.rows.shift[i];
        let row_scale = self.rows.scale[i];
        let shifts = &self.columns.shift[..];
        let scales = &self.columns.scale[..];
        indices.iter().zip(values).map(move |(&index, &x)| {
            let j = index as usize - left;
            (j, (x - row_shift - shifts[j]) * (row_scale * scales[j]))
        })
    }

    pub fn column_sums(self) -> ColumnSums {
        let across = self.transposed();
        let a = &self.rows.base[..];
        // What an entry of row i adds to the values, the squares and the magnitudes.
        let terms = |i: usize, entry: f64| {
            let root = if self.rows_are_samples { a[i] } else { 1.0 };
            [root * entry, entry * entry, entry.abs()]
        };
        let sums_of_a = sum_in_runs(0..a.len(), |sums, i| add(sums, 1.0, &terms(i, a[i])));
        let sums_of_column = |scratch: &mut Scratch, j: usize| {
            let b = self.columns.base[j];
            let entries = across.row(j, scratch);
            let is_whole = entries.len() == a.len();
            // Three sums over the entries in the pattern, and three of a over the same rows.
            let inside = sum_in_runs(entries, |sums: &mut [f64; 6], (i, value)| {
                let [x, y, z] = terms(i, value + a[i] * b);
                let [p, q, r] = terms(i, a[i]);
                add(sums, 1.0, &[x, y, z, p, q, r]);
            });
            let mut sums = [inside[0], inside[1], inside[2]];
            if !is_whole {
                for (kind, factor) in [b, b * b, b.abs()].into_iter().enumerate() {
                    sums[kind] += (sums_of_a[kind] - inside[3 + kind]) * factor;
                }
            }
            sums
        };
        let columns = (0..self.columns.base.len()).into_par_iter().with_min_len(SHARE);
        let sums: Vec<[f64; 3]> = columns.map_init(Scratch::default, sums_of_column).collect();
        let [values, squares, magnitudes] =
            [0, 1, 2].map(|kind| sums.iter().map(|sums| sums[kind]).collect());
        ColumnSums { values, squares, magnitudes }
    }

    /// Writes S·Q + a·(bᵀQ) + `intercept` into `product`, and returns whether all of that is finite.
    pub fn times_into<T: Scalar>(
        self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        mut product: MatMut<'_, T>,
    ) -> bool {
        let has_shifts = self.columns.shift.iter().any(|&shift| shift != 0.0);
        let mut is_finite = true;
        for first in (0..vectors.ncols()).step_by(LANES) {
            let count = LANES.min(vectors.ncols() - first);
            let line = |j: usize| -> [f64; LANES] {
                std::array::from_fn(
                    |lane| if lane < count { vectors[(j, first + lane)] } else { 0.0 },
                )
            };
            // The columns' scales go into the vectors, which saves a look-up for each stored entry.
            let scaled = |j: usize| Line(line(j).map(|entry| entry * self.columns.scale[j]));
            let lines: Vec<Line> =
                (0..vectors.nrows()).into_par_iter().with_min_len(16 * SHARE).map(scaled).collect();
            let along_base =
                sum_in_runs(self.columns.base.iter().enumerate(), |sum, (j, &base)| {
                    add(sum, base, &line(j))
                });
            let write_share = |(share, out): (usize, MatMut<'_, T>)| {
                checkpoint();
                self.arch.dispatch(Share {
                    passes: self,
                    lines: &lines,
                    has_shifts,
                    along_base,
                    intercept: &intercept[first..],
                    top: share * SHARE,
                    out,
                })
            };
            let shares = product.as_mut().subcols_mut(first, count).par_row_chunks_mut(SHARE);
            is_finite &= shares.enumerate().map(write_share).reduce(|| true, |a, b| a && b);
        }
        is_finite
    }

    pub fn times(self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut product = Mat::zeros(self.rows.base.len(), vectors.ncols());
        self.times_into(vectors, &vec![0.0; vectors.ncols()], product.as_mut());
        product
    }

    /// SᵀS + u·bᵀ + b·uᵀ + (aᵀa)·b·bᵀ, for u = Sᵀa.
    pub fn gram(self) -> Mat<f64> {
        let across = self.transposed();
        let a = &self.rows.base[..];
        let b = &self.columns.base[..];
        let order = b.len();
        let dot_with_a = |sum: &mut [f64; 1], (i, value): (usize, f64)| sum[0] += value * a[i];
        let mut scratch = Scratch::default();
        let u: Vec<f64> =
            (0..order).map(|j| sum_in_runs(across.row(j, &mut scratch), dot_with_a)[0]).collect();
        let [a_squared] = sum_in_runs(a.iter().copied().enumerate(), dot_with_a);

        let mut upper = large_zeros::<f64>(order, order);
        upper.par_col_iter_mut().enumerate().for_each_init(
            || (vec![0.0; order], Scratch::default(), Scratch::default()),
            |(run, column_scratch, row_scratch), (j, mut column)| {
                checkpoint();
                let mut entries = across.row(j, column_scratch);
                while entries.len() > 0 {
                    for (i, value) in entries.by_ref().take(RUN) {
                        for (k, other) in self.row(i, row_scratch).take_while(|&(k, _)| k <= j) {
                            run[k] += value * other;
                        }
                    }
                    for k in 0..=j {
                        column[k] += std::mem::take(&mut run[k]);
                    }
                }
                for k in 0..=j {
                    column[k] += u[k] * b[j] + b[k] * (u[j] + a_squared * b[j]);
                }
            },
        );
        fill(order, order, |i, j| upper[(i.min(j), i.max(j))])
    }
}

/// One thread's rows of a product with a line of vectors.
struct Share<'a, T> {
    passes: SparsePasses<'a>,
    /// The vectors, times the columns' scales.
    lines: &'a [Line],
    /// Whether any column is shifted.
    has_shifts: bool,
    /// bᵀQ.
    along_base: [f64; LANES],
    intercept: &'a [f64],
    /// The row of the matrix at which `out` starts.
    top: usize,
    out: MatMut<'a, T>,
}

impl<T: Scalar> WithSimd for Share<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let SparsePasses { matrix, rows, columns, .. } = self.passes;
        let lines = self.lines;
        let column_shifts = &columns.shift[..];
        let left = matrix.first_column();
        let mut scratch = Scratch::default();
        let mut is_finite = true;
        for (i, row) in (self.top..).zip(self.out.row_iter_mut()) {
            let (indices, values) = self.passes.raw_row(i, &mut scratch);
            let shift = rows.shift[i];
            let mut sum = self.along_base.map(|base| base * rows.base[i]);
            for run in indices.chunks(RUN).zip(values.chunks(RUN)) {
                let part = if self.has_shifts || shift != 0.0 {
                    gather(simd, run, |index, x| {
                        let j = index as usize - left;
                        (x - shift - column_shifts[j], &lines[j])
                    })
                } else {
                    gather(simd, run, |index, x| (x, &lines[index as usize - left]))
                };
                add(&mut sum, rows.scale[i], &part);
            }
            for ((entry, sum), intercept) in row.iter_mut().zip(sum).zip(self.intercept) {
                *entry = T::from_f64(sum + intercept);
                is_finite &= (*entry).into().is_finite();
            }
        }
        is_finite
    }
}

/// `sums += factor`·`terms`.
#[inline(always)]
fn add<const N: usize>(sums: &mut [f64; N], factor: f64, terms: &[f64; N]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}

/// Adds up `terms` in runs of [`RUN`], and then adds up the runs.
#[inline(always)]
fn sum_in_runs<const N: usize, T>(
    mut terms: impl ExactSizeIterator<Item = T>,
    add_term: impl Fn(&mut [f64; N], T),
) -> [f64; N] {
    let mut total = [0.0; N];
    for _ in 0..terms.len().div_ceil(RUN) {
        let mut run = [0.0; N];
        for term in terms.by_ref().take(RUN) {
            add_term(&mut run, term);
        }
        add(&mut total, 1.0, &run);
    }
    total
}
