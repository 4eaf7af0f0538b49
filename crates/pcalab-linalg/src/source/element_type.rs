//! The types in which entries are stored, and how each is read as a number.

use crate::precision::Precision;

/// A type in which the entries of a dense matrix can be stored, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "most are Rust's own types")]
pub enum ElementType {
    /// A byte that reads as 0 if it is zero, and otherwise as 1.
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    /// Those above 2⁵³ are rounded.
    U64,
    /// Those beyond ±2⁵³ are rounded.
    I64,
    /// Half precision, as IEEE 754 defines it.
    F16,
    /// The upper half of an `f32`.
    Bf16,
    F32,
    F64,
}

impl ElementType {
    /// The type that NumPy writes as this letter and number of bytes, as in `u1` or `f8`.
    pub fn of_numpy(kind: char, bytes: usize) -> Option<Self> {
        Some(match (kind, bytes) {
            ('b', 1) => Self::Bool,
            ('u', 1) => Self::U8,
            ('u', 2) => Self::U16,
            ('u', 4) => Self::U32,
            ('u', 8) => Self::U64,
            ('i', 1) => Self::I8,
            ('i', 2) => Self::I16,
            ('i', 4) => Self::I32,
            ('i', 8) => Self::I64,
            ('f', 2) => Self::F16,
            ('f', 4) => Self::F32,
            ('f', 8) => Self::F64,
            _ => return None,
        })
    }

    /// Bytes in one entry.
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The precision that such entries count as, which sets the default tolerance. Integers were never
    /// rounded, so they deserve the finer one, however few bytes they take.
    pub fn precision(self) -> Precision {
        match self {
            Self::F16 | Self::Bf16 | Self::F32 => Precision::F32,
            _ => Precision::F64,
        }
    }

    /// Whether such entries lose nothing by counting as `precision`.
    pub fn fits(self, precision: Precision) -> bool {
        self.bytes() < precision.bytes() || self.precision() == precision
    }

    /// Whether it has infinities and NaN.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Carries out `reading` on entries of this type, in this machine's byte order.
    #[inline(always)]
    pub(super) fn read<R: Reading>(self, reading: R) -> R::Output {
        match self {
            Self::Bool => reading.with(|[byte]| f64::from(byte.min(1))),
            Self::U8 => reading.with(|bytes| u8::from_ne_bytes(bytes).into()),
            Self::I8 => reading.with(|bytes| i8::from_ne_bytes(bytes).into()),
            Self::U16 => reading.with(|bytes| u16::from_ne_bytes(bytes).into()),
            Self::I16 => reading.with(|bytes| i16::from_ne_bytes(bytes).into()),
            Self::U32 => reading.with(|bytes| u32::from_ne_bytes(bytes).into()),
            Self::I32 => reading.with(|bytes| i32::from_ne_bytes(bytes).into()),
            Self::U64 => reading.with(|bytes| u64::from_ne_bytes(bytes) as f64),
            Self::I64 => reading.with(|bytes| i64::from_ne_bytes(bytes) as f64),
            Self::F16 => reading.with(|bytes| from_f16(u16::from_ne_bytes(bytes)).into()),
            Self::Bf16 => reading.with(|bytes| from_bf16(u16::from_ne_bytes(bytes)).into()),
            Self::F32 => reading.with(|bytes| f32::from_ne_bytes(bytes).into()),
            Self::F64 => reading.with(f64::from_ne_bytes),
        }
    }
}

impl From<Precision> for ElementType {
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32,
            Precision::F64 => Self::F64,
        }
    }
}

/// Work on entries, which is compiled once for each type so that its loops can run in vectors.
pub(super) trait Reading {
    type Output;

    /// Does the work, given the `number` that the `N` bytes of an entry stand for.
    fn with<const N: usize>(self, number: impl Fn([u8; N]) -> f64) -> Self::Output;
}

/// It needs no special instruction, and no arithmetic on subnormal numbers, which can be slow.
#[inline(always)]
fn from_f16(bits: u16) -> f32 {
    // `f32` has 13 more bits of fraction, and its exponent's bias is 112 more.
    const EXPONENT: u32 = 0x7c00 << 13;
    const EXTRA_BIAS: u32 = 112 << 23;
    const LEAST_NORMAL: u32 = EXTRA_BIAS + (1 << 23);
    let sign = u32::from(bits & 0x8000) << 16;
    let moved = u32::from(bits & 0x7fff) << 13;
    let magnitude = match moved & EXPONENT {
        // A subnormal 0.f·2⁻¹⁴ is 1.f·2⁻¹⁴ − 2⁻¹⁴.
        0 => (f32::from_bits(moved + LEAST_NORMAL) - f32::from_bits(LEAST_NORMAL)).to_bits(),
        EXPONENT => moved + 2 * EXTRA_BIAS,
        _ => moved + EXTRA_BIAS,
    };
    f32::from_bits(sign | magnitude)
}

#[inline(always)]
fn from_bf16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}
