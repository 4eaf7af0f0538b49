//! What kernel matrices are made of: distances between points, and exponentials. A point is a column.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::column_transform::ColumnTransform;
use crate::dense::{add_product, fill, solve_lower};
use crate::interrupt::checkpoint;
use crate::passes::Shifted;
use crate::precision::Precision;
use crate::simd::vectorized;
use crate::source::Source;
use crate::sparse::SparseRef;
use crate::threads::threads_worth;

/// Points handled together, as the lanes of a few vectors.
const LANES: usize = 32;
/// The coordinates of those that are packed at a time, which then fit in a first-level cache.
const DEPTH: usize = if cfg!(test) { 3 } else { 128 };
/// A difference of squares that is under this share of them has lost too many digits.
const CANCELLATION: f64 = 1e-4;
/// The columns of a triangular factor that are found together.
const PANEL: usize = if cfg!(test) { 2 } else { 64 };

/// Σₚ `term`(aₚᵢ − bₚⱼ) for each column i of `a` and j of `b`.
pub fn sum_of_differences(
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    term: impl Fn(f64) -> f64 + Sync,
) -> Mat<f64> {
    let work = (a.nrows() * a.ncols()) as f64 * b.ncols() as f64;
    // Each thread takes a share of the coordinates, and a whole matrix of sums must be worth that.
    let threads = threads_worth(work, rayon::current_num_threads).min(a.nrows() / (8 * DEPTH));
    let sum_over = |a: MatRef<'_, f64>, b: MatRef<'_, f64>| {
        let mut sums = Mat::zeros(a.ncols(), b.ncols());
        for top in (0..a.nrows()).step_by(DEPTH) {
            checkpoint();
            let depth = DEPTH.min(a.nrows() - top);
            add_differences(&mut sums, a.subrows(top, depth), b.subrows(top, depth), &term);
        }
        sums
    };
    if threads <= 1 {
        return sum_over(a, b);
    }
    let share = a.nrows().div_ceil(threads);
    let shares = a.par_row_chunks(share).zip(b.par_row_chunks(share));
    let sums: Vec<Mat<f64>> = shares.map(|(a, b)| sum_over(a, b)).collect();
    sums.into_iter().reduce(|sum, share| sum + share).expect("there are several shares")
}

fn add_differences(
    sums: &mut Mat<f64>,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
    term: impl Fn(f64) -> f64,
) {
    for first in (0..a.ncols()).step_by(LANES) {
        let count = LANES.min(a.ncols() - first);
        let lanes = |p| std::array::from_fn(|i| if i < count { a[(p, first + i)] } else { 0.0 });
        let packed: Vec<[f64; LANES]> = (0..a.nrows()).map(lanes).collect();
        vectorized(
            #[inline(always)]
            || {
                for (j, point) in b.col_iter().enumerate() {
                    let mut sum = [0.0; LANES];
                    for (entries, &entry) in packed.iter().zip(point.iter()) {
                        for lane in 0..LANES {
                            sum[lane] += term(entries[lane] - entry);
                        }
                    }
                    let totals = &mut sums.col_as_slice_mut(j)[first..first + count];
                    for (total, part) in totals.iter_mut().zip(&sum[..count]) {
                        *total += part;
                    }
                }
            },
        );
    }
}

/// The squared distance between each two of some finite `rows`, once they are put through `transform`.
///
/// Long rows take ‖x‖² + ‖y‖² − 2x·y from their Gram matrix, unless that cancels.
pub fn squared_distances(rows: Source<'_>, transform: &ColumnTransform) -> Mat<f64> {
    let (count, columns) = rows.shape();
    let points = Shifted::new(rows, transform, Precision::F64).transposed();
    let directly = || {
        let points: Mat<f64> = fill(columns, count, |p, i| points.get(p, i));
        sum_of_differences(points.as_ref(), points.as_ref(), |x| x * x)
    };
    if columns <= DEPTH && rows.density().is_none() {
        return directly();
    }
    let gram = points.gram().0;
    let unless_cancelled = |i: usize, j: usize| {
        let squares = gram[(i, i)] + gram[(j, j)];
        let square = squares - 2.0 * gram[(i, j)];
        if i == j { Some(0.0) } else { (square > CANCELLATION * squares).then_some(square) }
    };
    if let Source::Sparse(matrix) = rows {
        let between = |i, j| squared_sparse_distance(matrix, [i, j], &transform.scale);
        return fill(count, count, |i, j| unless_cancelled(i, j).unwrap_or_else(|| between(i, j)));
    }
    let squares: Mat<f64> = fill(count, count, |i, j| unless_cancelled(i, j).unwrap_or(f64::NAN));
    if squares.has_nan() { directly() } else { squares }
}

/// That between two `rows` of a `matrix` whose columns have this `scale`. No shift changes it.
fn squared_sparse_distance(matrix: SparseRef<'_>, rows: [usize; 2], scale: &[f64]) -> f64 {
    let negated = matrix.row(rows[1]).map(|(column, cell)| (column, -cell));
    let mut entries: Vec<(usize, f64)> = matrix.row(rows[0]).chain(negated).collect();
    entries.sort_by_key(|entry| entry.0);
    let square = |same: &[(usize, f64)]| {
        let difference: f64 = same.iter().map(|entry| entry.1).sum();
        (difference * scale[same[0].0]).powi(2)
    };
    entries.chunk_by(|a, b| a.0 == b.0).map(square).sum()
}

/// Points, one a row, that have these inner `products`: Cholesky's lower triangular factor.
///
/// Each square is first raised by m·ε of itself, for m points, which rounding alone could do. So a point
/// that those before it span gets a tiny coordinate of its own, and needs no pivoting.
pub fn points_with_products(mut products: Mat<f64>) -> Mat<f64> {
    let count = products.nrows();
    let share = count as f64 * f64::EPSILON;
    let least: Vec<f64> =
        (0..count).map(|i| (share * products[(i, i)]).max(f64::MIN_POSITIVE)).collect();
    for first in (0..count).step_by(PANEL) {
        let width = PANEL.min(count - first);
        let (done, rest) = products.as_mut().split_at_col_mut(first);
        let (mut above, mut panel) = rest.subcols_mut(0, width).split_at_row_mut(first);
        above.fill(0.0);
        let done = done.as_ref().subrows(first, count - first);
        add_product(panel.as_mut(), -1.0, done, done.subrows(0, width).transpose());
        let (mut top, below) = panel.split_at_row_mut(width);
        for j in 0..width {
            for i in j..width {
                let left = top[(i, j)] - (0..j).map(|p| top[(i, p)] * top[(j, p)]).sum::<f64>();
                top[(j, i)] = 0.0;
                top[(i, j)] = if i == j {
                    (left.max(0.0) + least[first + j]).sqrt()
                } else {
                    left / top[(j, j)]
                };
            }
        }
        solve_lower(top.as_ref(), below.transpose_mut());
    }
    products
}

/// For each of `points`, the `count` nearest of `anchors` and their distances, nearest first. Ties go to
/// the earlier anchor.
pub fn nearest(
    anchors: MatRef<'_, f64>,
    points: MatRef<'_, f64>,
    count: usize,
) -> Vec<Vec<(usize, f64)>> {
    let block = |points: MatRef<'_, f64>| {
        let squares = sum_of_differences(anchors, points, |x| x * x);
        (0..squares.ncols()).map(move |j| {
            // The bits of a sum of squares are in its order.
            let mut near: Vec<(u64, usize)> =
                squares.col_as_slice(j).iter().map(|square| square.to_bits()).zip(0..).collect();
            if count < near.len() {
                near.select_nth_unstable(count);
                near.truncate(count);
            }
            near.sort_unstable();
            near.iter().map(|&(bits, anchor)| (anchor, f64::from_bits(bits).sqrt())).collect()
        })
    };
    points.par_col_chunks(64).flat_map_iter(block).collect()
}

/// Replaces each entry x with exp(`factor`·x + `by_row`ᵢ + `by_column`ⱼ), for exponents that are not
/// positive but for rounding.
pub fn decay(matrix: &mut Mat<f64>, factor: f64, by_row: &[f64], by_column: &[f64]) {
    assert_eq!(matrix.shape(), (by_row.len(), by_column.len()));
    vectorized(
        #[inline(always)]
        || {
            for (j, &across) in by_column.iter().enumerate() {
                for (entry, &down) in matrix.col_as_slice_mut(j).iter_mut().zip(by_row) {
                    *entry = exp_of_negative(factor.mul_add(*entry, down + across));
                }
            }
        },
    );
}

/// exp(min(x, 0)) with no branch or call, so that a loop over it uses vectors. Results under 10⁻⁸⁶
/// are zero, which keeps slow subnormal numbers out of later products.
#[inline(always)]
fn exp_of_negative(x: f64) -> f64 {
    /// Adding this rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    /// What `LN_2` lacks of ln 2.
    const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
    const TERMS: usize = 13;
    const INVERSE_FACTORIALS: [f64; TERMS + 1] = {
        let (mut table, mut n) = ([1.0; TERMS + 1], 2);
        while n <= TERMS {
            table[n] = table[n - 1] / n as f64;
            n += 1;
        }
        table
    };
    // x = n·ln 2 + r with |r| ≤ (ln 2)/2, where Taylor's series is good to 4e-18.
    let x = if x > 0.0 { 0.0 } else { x };
    let rounded = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
    let n = rounded - ROUNDER;
    let r = n.mul_add(-LN_2_REST, n.mul_add(-std::f64::consts::LN_2, x));
    let mut series = INVERSE_FACTORIALS[TERMS];
    for term in (0..TERMS).rev() {
        series = series.mul_add(r, INVERSE_FACTORIALS[term]);
    }
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x > -200.0 { series * power } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dense::product;
    use crate::random::Random;
    use crate::sparse::Sparse;

    #[test]
    fn squared_distances_keep_their_digits_between_near_rows() {
        let mut random = Random::new(0);
        let mut rows =
            Mat::from_fn(35, 70, |_, _| f64::from(random.uniform() < 0.3) * random.sample());
        let scale = (0..70).map(|j| f64::from(1 << (j % 3))).collect();
        let transform = ColumnTransform::new(vec![0.0; 70], scale);
        for nearness in [1.0, 1e-9] {
            for j in 0..70 {
                rows[(1, j)] = rows[(0, j)] * (1.0 + nearness);
            }
            let cells = (0..35).flat_map(|i| (0..70).map(move |j| (i, j)));
            let entries = cells.map(|(i, j)| (i, j, rows[(i, j)])).filter(|entry| entry.2 != 0.0);
            let sparse = Sparse::from_entries((35, 70), entries, Precision::F64).unwrap();
            for source in [Source::F64(rows.as_ref()), Source::Sparse(sparse.view())] {
                let found = squared_distances(source, &transform);
                for (a, b) in (0..35).flat_map(|a| (0..35).map(move |b| (a, b))) {
                    let term =
                        |j: usize| ((rows[(a, j)] - rows[(b, j)]) * transform.scale[j]).powi(2);
                    let plain: f64 = (0..70).map(term).sum();
                    assert!((found[(a, b)] - plain).abs() <= 70.0 * f64::EPSILON * plain);
                }
            }
        }
    }

    #[test]
    fn points_have_their_products_whatever_their_rank_and_lengths() {
        let mut rows = Random::new(0).matrix(9, 5);
        rows.row_mut(2).fill(0.0);
        rows.row_mut(3).fill(1e40);
        let products = product(rows.as_ref(), rows.transpose());
        let points = points_with_products(products.clone());
        let found = product(points.as_ref(), points.transpose());
        for (i, j) in (0..9).flat_map(|i| (0..9).map(move |j| (i, j))) {
            let lengths = (products[(i, i)] * products[(j, j)]).sqrt();
            assert!((found[(i, j)] - products[(i, j)]).abs() <= 1e-12 * lengths + 1e-300);
            assert!(j <= i || points[(i, j)] == 0.0);
        }
    }

    #[test]
    fn the_exponential_is_within_two_units_of_the_standard_one() {
        for x in (0..20_000).map(|step| -0.009_973 * f64::from(step)) {
            assert!((exp_of_negative(x) / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
        }
        assert_eq!([1e-9, -1e300, f64::NEG_INFINITY].map(exp_of_negative), [1.0, 0.0, 0.0]);
    }
}
