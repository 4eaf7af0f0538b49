//! AᵀB for a B of few columns, as dot products. Both are read where they lie, which saves the packing
//! that takes most of a general product's time at such shapes.

use bytemuck::Zeroable;
use faer::{MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};

use super::lookahead::prefetch;

/// The columns of A in a register tile. It has as many of B, or half as many where registers are few.
const SIDE: usize = 4;
/// The rows of a tile's columns of A, which stay in the first-level cache.
const DEPTH: usize = if cfg!(test) { 32 } else { 1024 };

/// `sum += factor`·`a`ᵀ·`b`. The columns of `a` and `b` must be contiguous.
pub fn add_dots(
    arch: Arch,
    sum: MatMut<'_, f64>,
    factor: f64,
    a: MatRef<'_, f64>,
    b: MatRef<'_, f64>,
) {
    arch.dispatch(Dots { sum, factor, a, b });
}

struct Dots<'a> {
    sum: MatMut<'a, f64>,
    factor: f64,
    a: MatRef<'a, f64>,
    b: MatRef<'a, f64>,
}

impl WithSimd for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 {
            self.in_tiles::<S, SIDE>(simd);
        } else {
            self.in_tiles::<S, { SIDE / 2 }>(simd);
        }
    }
}

impl Dots<'_> {
    #[inline(always)]
    fn in_tiles<S: Simd, const WIDTH: usize>(self, simd: S) {
        let Self { mut sum, factor, a, b } = self;
        // The bytes from a column to its place in the next tile.
        let ahead = SIDE.wrapping_mul(a.col_stride() as usize).wrapping_mul(size_of::<f64>());
        for top in (0..a.nrows()).step_by(DEPTH) {
            let depth = DEPTH.min(a.nrows() - top);
            let (a, b) = (a.subrows(top, depth), b.subrows(top, depth));
            for row in (0..a.ncols()).step_by(SIDE) {
                let left = columns(a, row);
                for column in (0..b.ncols()).step_by(WIDTH) {
                    let ahead = (column == 0).then_some(ahead);
                    let dots = tile::<S, WIDTH>(simd, left, columns(b, column), ahead);
                    for (i, dots) in (row..a.ncols()).zip(dots) {
                        for (j, dot) in (column..b.ncols()).zip(dots) {
                            sum[(i, j)] += factor * simd.reduce_sum_f64s(dot);
                        }
                    }
                }
            }
        }
    }
}

/// The columns from `first` on. The last one stands in for any beyond the edge.
#[inline(always)]
fn columns<const COUNT: usize>(matrix: MatRef<'_, f64>, first: usize) -> [&[f64]; COUNT] {
    std::array::from_fn(|offset| {
        let column = matrix.col((first + offset).min(matrix.ncols() - 1));
        column.try_as_col_major().expect("the columns are contiguous").as_slice()
    })
}

/// The dot product of each of `left` with each of `right`, still spread over the lanes. Meanwhile it
/// asks for what lies so many bytes `ahead` of `left`.
#[inline(always)]
fn tile<S: Simd, const WIDTH: usize>(
    simd: S,
    left: [&[f64]; SIDE],
    right: [&[f64]; WIDTH],
    ahead: Option<usize>,
) -> [[S::f64s; WIDTH]; SIDE] {
    let length = left[0].len() / S::F64_LANES;
    let left = left.map(S::as_simd_f64s).map(|(whole, rest)| (&whole[..length], rest));
    let right = right.map(S::as_simd_f64s).map(|(whole, rest)| (&whole[..length], rest));
    let mut dots = [[S::f64s::zeroed(); WIDTH]; SIDE];
    for (dots, (_, left)) in dots.iter_mut().zip(left) {
        for (dot, (_, right)) in dots.iter_mut().zip(right) {
            *dot = simd.mul_f64s(simd.partial_load_f64s(left), simd.partial_load_f64s(right));
        }
    }
    for index in 0..length {
        if let Some(ahead) = ahead {
            for (left, _) in left {
                prefetch::<false>(left.as_ptr().wrapping_add(index).addr().wrapping_add(ahead));
            }
        }
        for (dots, (left, _)) in dots.iter_mut().zip(left) {
            for (dot, (right, _)) in dots.iter_mut().zip(right) {
                *dot = simd.mul_add_e_f64s(left[index], right[index], *dot);
            }
        }
    }
    dots
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::random::Random;
    use crate::simd::instruction_sets;

    #[test]
    fn it_agrees_with_the_plain_product() {
        let mut random = Random::new(0);
        for (rows, left, right) in [(0, 2, 2), (1, 1, 1), (7, 4, 4), (32, 9, 3), (101, 6, 11)] {
            let (a, b) = (random.matrix(rows, left), random.matrix(rows, right));
            for arch in instruction_sets() {
                let mut sum = Mat::full(left, right, 1.0);
                add_dots(arch, sum.as_mut(), -2.0, a.as_ref(), b.as_ref());
                for (i, j) in (0..left).flat_map(|i| (0..right).map(move |j| (i, j))) {
                    let dot: f64 = (0..rows).map(|row| a[(row, i)] * b[(row, j)]).sum();
                    let size = 1.0 + 2.0 * a.col(i).norm_l2() * b.col(j).norm_l2();
                    let limit = (rows + 2) as f64 * f64::EPSILON * size;
                    assert!((sum[(i, j)] - (1.0 - 2.0 * dot)).abs() <= limit, "{arch:?}");
                }
            }
        }
    }
}
