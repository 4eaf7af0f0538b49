//! The Rust types that can be a matrix's entries.

use faer::MatRef;

use super::{ElementType, Elements, Real, Source};

/// A type in which the entries of a dense matrix can be stored: `f32`, `f64`, `bool`, an integer of up to
/// 64 bits, and with the feature `half` that crate's `f16` and `bf16`.
pub trait Element: Sized {
    /// The type of the results for such entries, which is that of [their precision](ElementType::precision).
    type Float: Real;

    /// Erases the element type of a matrix to be read.
    fn view(matrix: MatRef<'_, Self>) -> Source<'_>;
}

impl<T: Real> Element for T {
    type Float = T;

    fn view(matrix: MatRef<'_, T>) -> Source<'_> {
        T::source(matrix)
    }
}

macro_rules! impl_element {
    ($float:ty: $($type:ty => $variant:ident),*) => {$(
        impl Element for $type {
            type Float = $float;

            fn view(matrix: MatRef<'_, Self>) -> Source<'_> {
                // SAFETY: the variant is that of this type, which has no padding.
                unsafe { Elements::of(matrix, ElementType::$variant) }.source()
            }
        }
    )*};
}

impl_element!(f64: bool => Bool, u8 => U8, u16 => U16, u32 => U32, u64 => U64);
impl_element!(f64: i8 => I8, i16 => I16, i32 => I32, i64 => I64);
#[cfg(feature = "half")]
impl_element!(f32: half::f16 => F16, half::bf16 => Bf16);
