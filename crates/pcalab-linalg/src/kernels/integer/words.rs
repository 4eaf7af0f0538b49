//! A cache line as bits, which turns floats into digits with no instruction for conversion.

use bytemuck::{Pod, Zeroable, cast, cast_slice, cast_slice_mut};
use pulp::Simd;

use crate::kernels::lanes::Lanes;

/// Adding this to a small number rounds it to an integer, which the lowest bits of the sum then hold.
pub fn rounder<W: Lanes>() -> f64 {
    1.5 / W::PRECISION.epsilon()
}

/// A cache line of 32-bit words. Its operations name their vectors, or the compiler would form its own
/// across the rows.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Words(pub [u32; Self::COUNT]);

// SAFETY: it is sixteen words with no padding, and any bits make a word.
unsafe impl Zeroable for Words {}
// SAFETY: as for `Zeroable`.
unsafe impl Pod for Words {}

impl Words {
    pub const COUNT: usize = 16;

    #[inline(always)]
    pub fn splat(word: u32) -> Self {
        Self([word; Self::COUNT])
    }

    /// The bits of a line that holds this `number` in each lane.
    #[inline(always)]
    pub fn of_number<W: Lanes>(number: f64) -> Self {
        cast(W::line(|_| W::from_f64(number)))
    }

    /// Applies an `operation` to each pair of vectors.
    #[inline(always)]
    pub fn zip<Vector: Pod>(
        mut self,
        other: Self,
        operation: impl Fn(Vector, Vector) -> Vector,
    ) -> Self {
        let others = cast_slice::<u32, Vector>(&other.0);
        for (vector, &other) in cast_slice_mut::<u32, Vector>(&mut self.0).iter_mut().zip(others) {
            *vector = operation(*vector, other);
        }
        self
    }

    /// The difference, with the bits read as numbers of type `W`.
    #[inline(always)]
    pub fn minus<W: Lanes, S: Simd>(self, simd: S, other: Self) -> Self {
        self.zip(
            other,
            #[inline(always)]
            |a, b| W::minus(simd, a, b),
        )
    }
}

/// Declares operations that pulp has for each pair of vectors.
macro_rules! lane_by_lane {
    ($($name:ident: $operation:ident,)*) => {
        impl Words {$(
            #[inline(always)]
            pub fn $name<S: Simd>(self, simd: S, other: Self) -> Self {
                self.zip(other, #[inline(always)] |a, b| simd.$operation(a, b))
            }
        )*}
    };
}

lane_by_lane! {
    and: and_u32s,
    or: or_u32s,
    plus: add_u32s,
    shifted_up: wrapping_dyn_shl_u32s,
    times_f32: mul_f32s,
    plus_f32: add_f32s,
    max_f32: max_f32s,
}
