//! Householder's reduction to tridiagonal form, a column at a time, for a matrix that fits in the cache.

use faer::{Mat, MatRef};

use super::tridiagonal::{LANES, Tridiagonal};
use crate::precision::power_of_two_near;
use crate::simd::vectorized;

/// Up to this order, the blocked reduction spends most of its time on starting each step.
pub const SMALL: usize = 96;

/// So many leading `values` and `count` vectors, of a matrix of at most the order [`SMALL`].
pub fn leading_pairs(matrix: MatRef<'_, f64>, values: usize, count: usize) -> (Vec<f64>, Mat<f64>) {
    vectorized(
        #[inline(always)]
        || of_small(matrix, values, count),
    )
}

/// Works from the last row up, on columns padded with zeros to whole vectors.
#[inline(always)]
fn of_small(matrix: MatRef<'_, f64>, values: usize, count: usize) -> (Vec<f64>, Mat<f64>) {
    let (order, unit) = (matrix.nrows(), power_of_two_near(matrix.norm_max()));
    let (mut columns, shrink) = (vec![[0.0; SMALL]; order], unit.recip());
    for (column, given) in columns.iter_mut().zip(matrix.col_iter()) {
        column.iter_mut().zip(given.iter()).for_each(|(entry, given)| *entry = given * shrink);
    }
    let mut bands = vec![[0.0; 2]; order];
    for last in (0..order).rev() {
        let (above, rest) = columns.split_at_mut(last);
        let (v, length) = (&mut rest[0], last.next_multiple_of(LANES));
        bands[last][0] = v[last];
        v[last..].fill(0.0);
        // The reflection I − v·vᵀ leaves only the entry beside the diagonal in this column.
        let norm = dot(&v[..length], &v[..length]).sqrt();
        if norm < f64::EPSILON.powi(2) {
            v.fill(0.0);
            continue;
        }
        let beside = -norm.copysign(v[last - 1]);
        v[last - 1] -= beside;
        let stretch = (-beside * v[last - 1]).sqrt().recip();
        v[..length].iter_mut().for_each(|entry| *entry *= stretch);
        bands[last][1] = beside;

        // With w = S·v − (vᵀSv/2)·v, the reflected matrix is S − v·wᵀ − w·vᵀ.
        let mut w = [0.0; SMALL];
        above.iter().zip(&*v).for_each(|(column, &weight)| add(&mut w[..length], weight, column));
        let half = dot(&w[..length], &v[..length]) / 2.0;
        add(&mut w[..length], -half, v);
        for (j, column) in above.iter_mut().enumerate() {
            add(&mut column[..length], -w[j], v);
            add(&mut column[..length], -v[j], &w);
        }
    }
    let (values, mut vectors) =
        Tridiagonal::new(order, |i, j| bands[i][i - j] * unit).leading_pairs(values, count);
    let mut padded = vec![[0.0; SMALL]; count];
    (0..count).for_each(|j| padded[j][..order].copy_from_slice(vectors.col_as_slice(j)));
    for (last, v) in columns.iter().enumerate() {
        for vector in &mut padded {
            let vector = &mut vector[..last.next_multiple_of(LANES)];
            add(vector, -dot(vector, &v[..vector.len()]), v);
        }
    }
    (0..count).for_each(|j| vectors.col_as_slice_mut(j).copy_from_slice(&padded[j][..order]));
    (values, vectors)
}

/// `sums += weight`·`terms`, over whole vectors.
#[inline(always)]
fn add(sums: &mut [f64], weight: f64, terms: &[f64; SMALL]) {
    // A loop of fixed length is unrolled, where any other would be rearranged for long runs.
    for first in (0..SMALL / LANES).map(|index| index * LANES) {
        let Some(sums) = sums.get_mut(first..first + LANES) else { break };
        let new: [f64; LANES] =
            std::array::from_fn(|lane| sums[lane] + weight * terms[first + lane]);
        sums.copy_from_slice(&new);
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
