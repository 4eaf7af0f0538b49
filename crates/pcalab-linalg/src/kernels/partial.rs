//! Loads and stores of fewer numbers than fill a line, for widths that are no multiple of one.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::{MemMask, Simd};

use crate::precision::Scalar;

/// The numbers in the widest line.
pub const WIDEST: usize = 16;

/// Of the first `words` 32-bit words, those in vector `index`.
#[inline(always)]
fn mask<S: Simd>(simd: S, words: usize, index: usize) -> MemMask<S::m32s> {
    let end = words.saturating_sub(index * S::U32_LANES) as u32;
    // Rebuilt, the mask uses the processor's own instruction and not a routine of pulp's.
    MemMask::new(simd.mask_between_m32s(0, end).mask())
}

/// Up to `most` `numbers`, and then zeros.
#[inline(always)]
pub fn load<S: Simd, T: Scalar>(simd: S, numbers: &[T], most: usize) -> [T; WIDEST] {
    let (mut line, words) = ([T::zeroed(); WIDEST], cast_slice::<T, u32>(numbers));
    let most = most.max(64 / size_of::<T>());
    let vectors = cast_slice_mut::<T, u32>(&mut line[..most]).chunks_exact_mut(S::U32_LANES);
    for (index, vector) in vectors.enumerate() {
        let start = words.as_ptr().wrapping_add(index * S::U32_LANES);
        // SAFETY: the mask lets through only words of `numbers`.
        let loaded = unsafe { simd.mask_load_ptr_u32s(mask(simd, words.len(), index), start) };
        vector.copy_from_slice(cast_slice(&[loaded]));
    }
    line
}

/// Fills up to `most` `numbers` from the start of `line`.
#[inline(always)]
pub fn store<S: Simd, T: Scalar>(simd: S, numbers: &mut [T], line: &[T; WIDEST], most: usize) {
    let (words, line) = (cast_slice_mut::<T, u32>(numbers), &line[..most.max(64 / size_of::<T>())]);
    for (index, vector) in cast_slice::<T, u8>(line).chunks_exact(4 * S::U32_LANES).enumerate() {
        let start = words.as_mut_ptr().wrapping_add(index * S::U32_LANES);
        let mask = mask(simd, words.len(), index);
        // SAFETY: the mask lets through only words of `numbers`.
        unsafe { simd.mask_store_ptr_u32s(mask, start, pod_read_unaligned(vector)) };
    }
}
