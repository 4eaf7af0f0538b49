//! The passes over sparse data, in time proportional to the stored entries.
//!
//! Centred, the matrix is S + a·bᵀ. S has the data's pattern; one of a and b is all ones, and the
//! other holds what a zero turns into in each of the user's columns. A column that is stored whole
//! is shifted within S.

use faer::{Mat, MatMut, MatRef};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::interrupt::checkpoint;
use crate::kernels::gather::{LANES, Line, gather};
use crate::kernels::sums::ColumnSums;
use crate::{ColumnTransform, Real, SparseRef};

/// Terms added one after another before they join the total, which bounds the rounding in long sums.
const RUN: usize = if cfg!(test) { 3 } else { 512 };
/// Rows in a thread's share of work.
const SHARE: usize = if cfg!(test) { 2 } else { 256 };

/// One side of the matrix: what each of its rows, or each of its columns, does to an entry.
#[derive(Clone, Copy)]
struct Side<'a> {
    shift: &'a [f64],
    scale: &'a [f64],
    /// a, or b.
    base: &'a [f64],
}

/// The numbers behind both [`Side`]s, the samples' first. A sample shifts by 0 and scales by 1.
pub(super) struct Terms([[Vec<f64>; 3]; 2]);

#[derive(Clone, Copy)]
pub(super) struct Centred<'a> {
    matrix: SparseRef<'a>,
    rows: Side<'a>,
    columns: Side<'a>,
    arch: pulp::Arch,
}

impl Terms {
    /// For a `matrix` with one sample a row.
    pub fn new(matrix: SparseRef<'_>, frame: &ColumnTransform) -> Self {
        let (rows, columns) = matrix.shape();
        let is_whole = |j: usize| matrix.transposed().row(j).len() == rows;
        let shift: Vec<f64> =
            (0..columns).map(|j| if is_whole(j) { frame.shift[j] } else { 0.0 }).collect();
        let base = (0..columns)
            .map(|j| (shift[j] - frame.shift[j]) * frame.scale[j] + frame.offset[j])
            .collect();
        Self([[0.0, 1.0, 1.0].map(|value| vec![value; rows]), [shift, frame.scale.clone(), base]])
    }

    pub fn apply<'a>(&'a self, matrix: SparseRef<'a>, arch: pulp::Arch) -> Centred<'a> {
        let [rows, columns] =
            self.0.each_ref().map(|[shift, scale, base]| Side { shift, scale, base });
        Centred { matrix, rows, columns, arch }
    }
}

impl Centred<'_> {
    pub fn transposed(self) -> Self {
        Self { matrix: self.matrix.transposed(), rows: self.columns, columns: self.rows, ..self }
    }

    /// A row of S.
    #[inline(always)]
    fn row(&self, i: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let (shift, scale, columns) = (self.rows.shift[i], self.rows.scale[i], self.columns);
        self.matrix
            .row(i)
            .map(move |(j, x)| (j, (x - shift - columns.shift[j]) * (scale * columns.scale[j])))
    }

    pub fn column_sums(self) -> ColumnSums {
        let (across, a) = (self.transposed(), self.rows.base);
        let terms = |value: f64| [value, value * value, value.abs()];
        let of_a =
            sum_in_runs(a.iter(), |sums: &mut [f64; 3], &value| add(sums, 1.0, &terms(value)));
        let sums = |j: usize| {
            // The sums over the stored entries, and those of a over the same places.
            let b = self.columns.base[j];
            let sums = sum_in_runs(across.row(j), |sums: &mut [f64; 6], (i, value)| {
                let ([x, y, z], [p, q, r]) = (terms(value + a[i] * b), terms(a[i]));
                add(sums, 1.0, &[x, y, z, p, q, r]);
            });
            let of_zeros = |kind: usize| {
                if across.row(j).len() == a.len() {
                    0.0
                } else {
                    (of_a[kind] - sums[3 + kind]) * terms(b)[kind]
                }
            };
            [0, 1, 2].map(|kind| sums[kind] + of_zeros(kind))
        };
        let sums: Vec<[f64; 3]> =
            (0..self.columns.base.len()).into_par_iter().with_min_len(SHARE).map(sums).collect();
        let [values, squares, magnitudes] =
            [0, 1, 2].map(|kind| sums.iter().map(|sums| sums[kind]).collect());
        ColumnSums { values, squares, magnitudes }
    }

    /// Writes S·Q + a·(bᵀQ) + `intercept` into `product`, and returns whether all of that is finite.
    pub fn times_into<T: Real>(
        self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        mut product: MatMut<'_, T>,
    ) -> bool {
        let mut is_finite = true;
        for first in (0..vectors.ncols()).step_by(LANES) {
            let count = LANES.min(vectors.ncols() - first);
            let line = |j: usize| -> [f64; LANES] {
                std::array::from_fn(
                    |lane| if lane < count { vectors[(j, first + lane)] } else { 0.0 },
                )
            };
            // The columns' scales go into the vectors, so that an entry needs only one thing from afar.
            let scaled = |j: usize| Line(line(j).map(|entry| entry * self.columns.scale[j]));
            let lines: Vec<Line> =
                (0..vectors.nrows()).into_par_iter().with_min_len(16 * SHARE).map(scaled).collect();
            let along_base =
                sum_in_runs(self.columns.base.iter().enumerate(), |sum, (j, &base)| {
                    add(sum, base, &line(j))
                });
            let has_shifts = self.columns.shift.iter().any(|&shift| shift != 0.0);
            let fill = |(share, out): (usize, MatMut<'_, T>)| {
                checkpoint();
                let (lines, intercept, top) = (&lines[..], &intercept[first..], share * SHARE);
                self.arch.dispatch(Share {
                    matrix: &self,
                    lines,
                    has_shifts,
                    along_base,
                    intercept,
                    top,
                    out,
                })
            };
            let shares = product.as_mut().subcols_mut(first, count).par_row_chunks_mut(SHARE);
            is_finite &= shares.enumerate().map(fill).reduce(|| true, |a, b| a && b);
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
        let (across, a, b) = (self.transposed(), self.rows.base, self.columns.base);
        let dot_with_a = |sum: &mut [f64; 1], (i, value): (usize, f64)| sum[0] += value * a[i];
        let u: Vec<f64> = (0..b.len()).map(|j| sum_in_runs(across.row(j), dot_with_a)[0]).collect();
        let [square] = sum_in_runs(a.iter().copied().enumerate(), dot_with_a);
        let mut gram = crate::large_zeros::<f64>(b.len(), b.len());
        gram.par_col_iter_mut().enumerate().for_each_init(
            || vec![0.0; b.len()],
            |run, (j, mut column)| {
                checkpoint();
                let mut entries = across.row(j).peekable();
                while entries.peek().is_some() {
                    for (i, value) in entries.by_ref().take(RUN) {
                        self.row(i)
                            .take_while(|entry| entry.0 <= j)
                            .for_each(|(k, other)| run[k] += value * other);
                    }
                    (0..=j).for_each(|k| column[k] += std::mem::take(&mut run[k]));
                }
                (0..=j).for_each(|k| column[k] += u[k] * b[j] + b[k] * (u[j] + square * b[j]));
            },
        );
        crate::dense::fill(b.len(), b.len(), |i, j| gram[(i.min(j), i.max(j))])
    }
}

/// Some rows of a product with a line of vectors.
struct Share<'a, T> {
    matrix: &'a Centred<'a>,
    /// The vectors, times the columns' scales.
    lines: &'a [Line],
    /// Whether any column is shifted.
    has_shifts: bool,
    /// bᵀQ.
    along_base: [f64; LANES],
    intercept: &'a [f64],
    top: usize,
    out: MatMut<'a, T>,
}

impl<T: Real> WithSimd for Share<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let (Centred { matrix, rows, columns, .. }, lines) = (*self.matrix, self.lines);
        let (left, mut is_finite) = (matrix.first_column(), true);
        for (i, row) in (self.top..).zip(self.out.row_iter_mut()) {
            let ((indices, values), shift) = (matrix.stored(i), rows.shift[i]);
            let mut sum = self.along_base.map(|base| base * rows.base[i]);
            for run in indices.chunks(RUN).zip(values.chunks(RUN)) {
                let part = match self.has_shifts || shift != 0.0 {
                    true => gather(simd, run, |index, x| {
                        let j = index as usize - left;
                        (x - shift - columns.shift[j], &lines[j])
                    }),
                    false => gather(simd, run, |index, x| (x, &lines[index as usize - left])),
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

#[inline(always)]
fn add<const N: usize>(sums: &mut [f64; N], factor: f64, terms: &[f64; N]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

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
