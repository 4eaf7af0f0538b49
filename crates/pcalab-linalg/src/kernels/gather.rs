//! The product of a sparse row with a line of vectors.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

/// Vectors multiplied together, which fill a cache line.
pub const LANES: usize = 8;

/// One entry of each vector.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Line(pub [f64; LANES]);

/// Σ weight·line over the stored entries of a row, where `term` makes that pair of an index and a value.
#[inline(always)]
pub fn gather<'a, S: Simd>(
    simd: S,
    (indices, values): (&[u32], &[f64]),
    term: impl Fn(u32, f64) -> (f64, &'a Line),
) -> [f64; LANES] {
    let add = |sum: &mut Line, index: u32, value: f64| {
        let (weight, line) = term(index, value);
        let (weight, terms) = (simd.splat_f64s(weight), cast_slice::<f64, S::f64s>(&line.0));
        for (sum, &term) in cast_slice_mut::<f64, S::f64s>(&mut sum.0).iter_mut().zip(terms) {
            *sum = simd.mul_add_e_f64s(weight, term, *sum);
        }
    };
    // Two running sums hide the latency of an addition.
    let (mut even, mut odd) = (Line::default(), Line::default());
    let ((indices, last_index), (values, last_value)) =
        (indices.as_chunks::<2>(), values.as_chunks::<2>());
    for (indices, values) in indices.iter().zip(values) {
        add(&mut even, indices[0], values[0]);
        add(&mut odd, indices[1], values[1]);
    }
    if let ([index], [value]) = (last_index, last_value) {
        add(&mut even, *index, *value);
    }
    std::array::from_fn(|lane| even.0[lane] + odd.0[lane])
}
