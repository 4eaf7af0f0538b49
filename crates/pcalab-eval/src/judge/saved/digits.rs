//! How finely a set of numbers was saved, as far as the numbers themselves show.

use std::fmt::{self, Write};

use pcalab::text;

/// The significant bits of bfloat16, `f16` and `f32`.
const BINARY_FORMATS: [(u32, &str); 3] = [(8, "bfloat16"), (11, "float16"), (24, "float32")];
/// Half of the step between the smallest numbers of `f16`, which is 2⁻²⁵.
const LEAST_OF_F16: f64 = 1.0 / (1 << 25) as f64;
/// Numbers with this many decimal digits fit a short binary format only if they came from it. Shorter
/// ones, such as 0.5, do so by chance.
const TELLING_DIGITS: i32 = 8;

/// The rounding that some numbers may have had.
///
/// Programs write either a number of significant digits or a number of decimals, and drop trailing
/// zeros. The most that any of the numbers shows of each is at most the true count. So under either
/// way of writing, the larger of the two half units bounds the error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digits {
    decimal: Places,
    /// The significant bits and the name of the short binary format that they were held in, if any.
    binary: Option<(u32, &'static str)>,
}

/// The most significant digits, and the most decimals, that any of some numbers needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Places {
    significant: i32,
    decimals: i32,
    /// The digits before the point in the largest number; negative if there are zeros after it.
    whole: i32,
}

impl Places {
    /// Those of the shortest decimals that read back as `numbers`.
    fn of(numbers: impl Iterator<Item = impl fmt::LowerExp>) -> Self {
        let mut places = Self { significant: 1, decimals: 0, whole: i32::MIN };
        let mut written = String::new();
        for number in numbers {
            written.clear();
            write!(written, "{number:e}").expect("a string takes any text");
            let (mantissa, exponent) = written.split_once('e').expect("it is finite");
            let whole = exponent.parse::<i32>().expect("an exponent is whole") + 1;
            let significant = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
            places.significant = places.significant.max(significant);
            places.decimals = places.decimals.max(significant - whole);
            places.whole = places.whole.max(whole);
        }
        places
    }
}

impl Digits {
    /// Those of the finite `numbers`.
    pub(super) fn of(numbers: impl Iterator<Item = f64> + Clone) -> Self {
        let numbers = numbers.filter(|&number| number != 0.0);
        let decimal = Places::of(numbers.clone());
        if decimal.significant < TELLING_DIGITS {
            return Self { decimal, binary: None };
        }
        let most_bits = numbers.clone().map(significant_bits).max().unwrap_or(0);
        if let Some(&format) = BINARY_FORMATS.iter().find(|(bits, _)| most_bits <= *bits)
            && numbers.clone().all(|number| f64::from(number as f32) == number)
        {
            // They may have been rounded to some decimals before that.
            let decimal = Places::of(numbers.map(|number| number as f32));
            return Self { decimal, binary: Some(format) };
        }
        let is_single = numbers.clone().all(|number| spells_an_f32(number, decimal));
        Self { decimal, binary: is_single.then_some(BINARY_FORMATS[2]) }
    }

    /// Those of a few `numbers` that were saved beside these. They may be too few to show a binary format
    /// for themselves, so they are taken to share this one if they fit it.
    pub(super) fn beside(&self, numbers: &[f64]) -> Self {
        let own = Self::of(numbers.iter().copied());
        let fits = |(bits, _): &(u32, _)| numbers.iter().all(|&x| significant_bits(x) <= *bits);
        Self { binary: self.binary.filter(fits).or(own.binary), ..own }
    }

    /// Whether they were held in `f32` or less, and so were most likely computed in it.
    pub fn is_single(&self) -> bool {
        self.binary.is_some()
    }

    /// The most by which rounding may have changed one of the numbers.
    pub fn error(&self, number: f64) -> f64 {
        let Places { significant, decimals, .. } = self.decimal;
        // The logarithm of zero is −∞, which leaves the bound to the decimals.
        let last_significant = number.abs().log10().floor() + 1.0 - f64::from(significant);
        let of_decimal = 10f64.powf(last_significant.max(-f64::from(decimals))) / 2.0;
        let of_binary = match self.binary {
            Some((11, _)) => (number.abs() * 0.5f64.powi(11)).max(LEAST_OF_F16),
            Some((bits, _)) => number.abs() * 0.5f64.powi(bits as i32),
            None => 0.0,
        };
        of_decimal + of_binary
    }
}

impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Places { significant, decimals, whole } = self.decimal;
        match self.binary {
            Some((bits, name)) if bits < 24 || significant >= TELLING_DIGITS - 1 => {
                f.write_str(name)
            }
            _ if whole.saturating_add(decimals) <= significant => {
                f.write_str(&text::count(decimals as usize, "decimal"))
            }
            _ => f.write_str(&text::count(significant as usize, "significant digit")),
        }
    }
}

fn significant_bits(number: f64) -> u32 {
    let with_leading_one = number.to_bits() | 1 << (f64::MANTISSA_DIGITS - 1);
    f64::MANTISSA_DIGITS - with_leading_one.trailing_zeros()
}

/// Whether `number` is an `f32` written out: with the fewest digits that read back as it, or to these `places`.
fn spells_an_f32(number: f64, places: Places) -> bool {
    let single = number as f32;
    let digits = places.significant as usize - 1;
    [format!("{single:e}"), format!("{single:.digits$e}")]
        .iter()
        .any(|text| text.parse() == Ok(number))
}
