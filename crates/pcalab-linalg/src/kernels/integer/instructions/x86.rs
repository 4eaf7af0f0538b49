//! VNNI's `vpdpbusd` and `vpdpwssd`, and `vpmaddwd` for processors without them.

use std::arch::x86_64::*;

use pulp::Arch;
use pulp::x86::{V3, V4};

use super::{Dots, WithDots};

/// Flipping the top bit of an unsigned byte takes 128 from it, and makes it signed.
const TOP_BITS: u32 = 0x8080_8080;

/// Instructions that the processor is known to have, since only [`all`](Self::all) makes these.
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    width: Width,
    has_vnni: bool,
}

#[derive(Clone, Copy, Debug)]
enum Width {
    Avx512(V4),
    Avx2(V3),
}

impl Instructions {
    /// Those within `arch`, the quickest first.
    pub fn all(arch: Arch) -> impl Iterator<Item = Self> {
        let (width, has_vnni) = match arch {
            Arch::V4(simd) => (Some(Width::Avx512(simd)), is_x86_feature_detected!("avx512vnni")),
            Arch::V3(simd) => (Some(Width::Avx2(simd)), is_x86_feature_detected!("avxvnni")),
            _ => (None, false),
        };
        let with_vnni = width.filter(|_| has_vnni).map(|width| Self { width, has_vnni });
        with_vnni.into_iter().chain(width.map(|width| Self { width, has_vnni: false }))
    }

    pub fn has_vnni(self) -> bool {
        self.has_vnni
    }

    pub fn dispatch(self, takes_bytes: bool, work: impl WithDots) {
        // SAFETY: `all` has detected the features of each function that can be reached here.
        unsafe {
            match (self.width, self.has_vnni, takes_bytes) {
                (Width::Avx512(simd), true, true) => with_avx512_vnni(Bytes512(simd), work),
                (Width::Avx512(simd), true, false) => with_avx512_vnni(Pairs512(simd), work),
                (Width::Avx512(simd), false, _) => with_avx512(Madd512(simd), work),
                (Width::Avx2(simd), true, true) => with_avx2_vnni(Bytes256(simd), work),
                (Width::Avx2(simd), true, false) => with_avx2_vnni(Pairs256(simd), work),
                (Width::Avx2(simd), false, _) => with_avx2(Madd256(simd), work),
            }
        }
    }
}

/// Declares functions that run some work, compiled for some features.
macro_rules! compiled_for {
    ($($name:ident: $features:literal,)*) => {$(
        #[target_feature(enable = $features)]
        fn $name(dots: impl Dots, work: impl WithDots) {
            work.with_dots(dots);
        }
    )*};
}

compiled_for! {
    with_avx512_vnni: "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni",
    with_avx512: "avx512f,avx512bw,avx512dq,avx512vl",
    with_avx2_vnni: "avx2,fma,avxvnni",
    with_avx2: "avx2,fma",
}

/// Declares [`Dots`] of one width, each by the expression for its new sums.
macro_rules! dots {
    ($simd:ty, $vector:ty, $splat:ident, $rows:literal;
     $($name:ident: |$sums:ident, $left:ident, $right:ident| $added:expr,)*) => {$(
        #[derive(Clone, Copy)]
        struct $name($simd);

        impl Dots for $name {
            type Simd = $simd;
            type Vector = $vector;
            const TILE_ROWS: usize = $rows;

            #[inline(always)]
            fn simd(self) -> $simd {
                self.0
            }

            #[inline(always)]
            fn splat(self, word: u32) -> $vector {
                // SAFETY: pulp's token shows that the processor has vectors of this width.
                unsafe { $splat(word.cast_signed()) }
            }

            #[inline(always)]
            fn add_dots(self, $sums: $vector, $left: $vector, $right: $vector) -> $vector {
                // SAFETY: only `dispatch` makes this type, where the instructions were detected.
                unsafe { $added }
            }
        }
    )*};
}

dots! {
    V4, __m512i, _mm512_set1_epi32, 8;
    Bytes512: |sums, left, right| {
        let signed = _mm512_xor_si512(right, _mm512_set1_epi32(TOP_BITS.cast_signed()));
        _mm512_dpbusd_epi32(sums, left, signed)
    },
    Pairs512: |sums, left, right| _mm512_dpwssd_epi32(sums, left, right),
    Madd512: |sums, left, right| _mm512_add_epi32(sums, _mm512_madd_epi16(left, right)),
}

dots! {
    V3, __m256i, _mm256_set1_epi32, 4;
    Bytes256: |sums, left, right| {
        let signed = _mm256_xor_si256(right, _mm256_set1_epi32(TOP_BITS.cast_signed()));
        _mm256_dpbusd_avx_epi32(sums, left, signed)
    },
    Pairs256: |sums, left, right| _mm256_dpwssd_avx_epi32(sums, left, right),
    Madd256: |sums, left, right| _mm256_add_epi32(sums, _mm256_madd_epi16(left, right)),
}
