//! The instructions that multiply the digits of two 32-bit words, and add up the products.

use bytemuck::{Pod, cast};
use pulp::{Arch, Scalar, Simd};

/// Dot products of the digits in each pair of words.
pub trait Dots: Copy {
    /// The vectors for the floating-point work that goes with them.
    type Simd: Simd;
    /// A register of words.
    type Vector: Pod;
    /// The rows of a register tile.
    const TILE_ROWS: usize;

    fn simd(self) -> Self::Simd;
    fn splat(self, word: u32) -> Self::Vector;
    /// Adds the dot product of each word of `left` with the same word of `right` to its lane of `sums`.
    /// If the digits are bytes, [`Multiplier::bias`] is first taken from each digit of `right`.
    fn add_dots(self, sums: Self::Vector, left: Self::Vector, right: Self::Vector) -> Self::Vector;
}

/// Work that is written once for all [`Dots`].
pub trait WithDots {
    /// It must be `#[inline(always)]`, to be compiled for the instructions.
    fn with_dots<D: Dots>(self, dots: D);
}

/// A way of multiplying digits that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Multiplier {
    instructions: Instructions,
    /// A word holds four unsigned bytes, and not two signed 16-bit digits. Only VNNI can take those.
    takes_bytes: bool,
}

#[derive(Clone, Copy, Debug)]
enum Instructions {
    #[cfg(target_arch = "x86_64")]
    X86(x86::Instructions),
    Portable,
}

impl Multiplier {
    /// The quickest way of multiplying 16-bit digits within `arch`.
    pub fn of_pairs(arch: Arch) -> Self {
        Self::all(arch).find(|each| !each.takes_bytes).expect("the portable form is always there")
    }

    /// The quickest way of multiplying digits from 0 to 255 within `arch`.
    pub fn of_bytes(arch: Arch) -> Self {
        Self::all(arch).next().expect("the portable form is always there")
    }

    /// Every way within `arch`, the quickest first.
    #[allow(unused_variables, reason = "only x86 has a choice")]
    pub fn all(arch: Arch) -> impl Iterator<Item = Self> {
        let mut all = Vec::new();
        #[cfg(target_arch = "x86_64")]
        for found in x86::Instructions::all(arch) {
            let instructions = Instructions::X86(found);
            if found.has_vnni() {
                all.push(Self { instructions, takes_bytes: true });
            }
            all.push(Self { instructions, takes_bytes: false });
        }
        all.push(Self { instructions: Instructions::Portable, takes_bytes: false });
        all.into_iter()
    }

    pub fn digits_a_word(self) -> usize {
        if self.takes_bytes { 4 } else { 2 }
    }

    /// What is taken from the right-hand digit of each product. VNNI needs that byte to be signed.
    pub fn bias(self) -> f64 {
        if self.takes_bytes { 128.0 } else { 0.0 }
    }

    /// Runs `work`, compiled for these instructions.
    pub fn dispatch(self, work: impl WithDots) {
        match self.instructions {
            #[cfg(target_arch = "x86_64")]
            Instructions::X86(instructions) => instructions.dispatch(self.takes_bytes, work),
            Instructions::Portable => work.with_dots(Portable),
        }
    }
}

/// Plain arithmetic on four words, which the compiler turns into NEON's widening multiplications.
#[derive(Clone, Copy)]
struct Portable;

impl Dots for Portable {
    type Simd = Scalar;
    type Vector = [i32; 4];
    const TILE_ROWS: usize = 4;

    #[inline(always)]
    fn simd(self) -> Scalar {
        Scalar
    }

    #[inline(always)]
    fn splat(self, word: u32) -> [i32; 4] {
        [word.cast_signed(); 4]
    }

    #[inline(always)]
    fn add_dots(self, sums: [i32; 4], left: [i32; 4], right: [i32; 4]) -> [i32; 4] {
        let left: [i16; 8] = cast(left);
        let right: [i16; 8] = cast(right);
        let product = |digit: usize| i32::from(left[digit]) * i32::from(right[digit]);
        std::array::from_fn(|lane| sums[lane] + product(2 * lane) + product(2 * lane + 1))
    }
}

#[cfg(target_arch = "x86_64")]
mod x86;
