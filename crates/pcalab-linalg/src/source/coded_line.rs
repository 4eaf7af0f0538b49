//! One row or column of two-bit codes, for the passes that read those as they are.

/// Entries in a byte.
pub(crate) const FOUR: usize = 4;
/// The low bit of each code in a word.
const LOW_BITS: u64 = 0x5555_5555_5555_5555;

/// A row or a column of two-bit codes, which fill each byte from its lowest bits.
#[derive(Clone, Copy, Debug)]
pub struct CodedLine<'a> {
    /// At least one for every four entries.
    pub bytes: &'a [u8],
    /// What each code stands for.
    pub values: [f64; 4],
}

impl CodedLine<'_> {
    /// How many of its first `length` entries have each code.
    #[inline(always)]
    pub fn counts(&self, length: usize) -> [usize; 4] {
        let (words, rest) = self.bytes[..length / FOUR].as_chunks::<8>();
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        if !length.is_multiple_of(FOUR) {
            last[rest.len()] = self.bytes[length / FOUR] & ((1 << (2 * (length % FOUR))) - 1);
        }
        let (mut low, mut high, mut both) = (0, 0, 0);
        for &bytes in words.iter().chain([&last]) {
            let word = u64::from_le_bytes(bytes);
            low += (word & LOW_BITS).count_ones() as usize;
            high += (word >> 1 & LOW_BITS).count_ones() as usize;
            both += (word & word >> 1 & LOW_BITS).count_ones() as usize;
        }
        [length + both - low - high, low - both, high - both, both]
    }
}
