//! `f32` and `f64` as the lanes of SIMD vectors.

use bytemuck::Pod;
use faer::MatRef;
use pulp::Simd;

use crate::source::{Real, Source};

/// What the kernels need of a number type.
pub trait Lanes: Real {
    /// Numbers in a 64-byte cache line.
    const LINE: usize = 64 / size_of::<Self>();
    /// A cache line of numbers.
    type Line: Pod + Send + Sync + AsRef<[Self]> + AsMut<[Self]>;
    /// A register of numbers, in the instruction set `S`.
    type Vector<S: Simd>: Pod;

    fn splat<S: Simd>(simd: S, value: Self) -> Self::Vector<S>;
    fn minus<S: Simd>(simd: S, a: Self::Vector<S>, b: Self::Vector<S>) -> Self::Vector<S>;
    /// The sum of the lanes.
    fn total<S: Simd>(simd: S, vector: Self::Vector<S>) -> Self;
    /// The entries of `source`, if they are dense and of this type.
    fn cells(source: Source<'_>) -> Option<MatRef<'_, Self>>;
    /// The product a·b, plus c.
    fn mul_add<S: Simd>(
        simd: S,
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        c: Self::Vector<S>,
    ) -> Self::Vector<S>;

    /// The line that holds `lane`(0), `lane`(1) and so on.
    #[inline(always)]
    fn line(mut lane: impl FnMut(usize) -> Self) -> Self::Line {
        let mut line: Self::Line = bytemuck::Zeroable::zeroed();
        for index in 0..Self::LINE {
            line.as_mut()[index] = lane(index);
        }
        line
    }
}

macro_rules! impl_lanes {
    ($type:ty, $variant:ident, $vector:ident, $splat:ident, $sub:ident, $mul_add:ident, $total:ident) => {
        impl Lanes for $type {
            type Line = [Self; Self::LINE];
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            #[inline(always)]
            fn minus<S: Simd>(simd: S, a: S::$vector, b: S::$vector) -> S::$vector {
                simd.$sub(a, b)
            }

            #[inline(always)]
            fn total<S: Simd>(simd: S, vector: S::$vector) -> Self {
                simd.$total(vector)
            }

            fn cells(source: Source<'_>) -> Option<MatRef<'_, Self>> {
                if let Source::$variant(cells) = source { Some(cells) } else { None }
            }

            #[inline(always)]
            fn mul_add<S: Simd>(
                simd: S,
                a: S::$vector,
                b: S::$vector,
                c: S::$vector,
            ) -> S::$vector {
                simd.$mul_add(a, b, c)
            }
        }
    };
}

impl_lanes!(f32, F32, f32s, splat_f32s, sub_f32s, mul_add_e_f32s, reduce_sum_f32s);
impl_lanes!(f64, F64, f64s, splat_f64s, sub_f64s, mul_add_e_f64s, reduce_sum_f64s);
