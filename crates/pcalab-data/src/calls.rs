//! The genotypes in a `.bed` file, where they lie.

use std::fmt;
use std::fs::File;
use std::sync::Arc;

use memmap2::Mmap;
use pcalab::{Alleles, CodedLine, Decode, MatMut, Precision, Real, Target, TwoBits};

use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy};
use crate::origin::unreadable;

/// The bytes before the first variant.
const HEADER_BYTES: usize = 3;
const CALLS_A_BYTE: usize = 4;
/// The copies of the first allele that each code stands for.
const COPIES: [f64; 4] = [2.0, f64::NAN, 1.0, 0.0];
/// The variants whose padding is looked at.
const CHECKED_VARIANTS: usize = 1000;

/// Where a column comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    /// The first allele of the variant at this place in the file.
    First(u32),
    /// Its second allele.
    Second(u32),
    /// The file lacks it.
    Absent,
}

impl Pick {
    /// Whether the `next` column can be decoded in one run with this.
    fn is_followed_by(self, next: Self) -> bool {
        match (self, next) {
            (Self::First(a), Self::First(b)) | (Self::Second(a), Self::Second(b)) => a + 1 == b,
            _ => self == Self::Absent && next == Self::Absent,
        }
    }
}

/// The map of a file, without its header.
#[derive(Clone)]
struct Body(Arc<Mmap>);

impl AsRef<[u8]> for Body {
    fn as_ref(&self) -> &[u8] {
        &self.0[HEADER_BYTES..]
    }
}

/// A matrix of counts of alleles, with a row for each person and NaN for a missing call.
pub struct Calls {
    first: TwoBits<'static>,
    second: TwoBits<'static>,
    picks: Vec<Pick>,
    /// Those of its columns.
    pub alleles: Alleles,
}

impl Calls {
    /// Maps a `file` that should hold so many `people` and `variants`.
    pub fn map(
        file: &File,
        (people, variants): (usize, usize),
        picks: Vec<Pick>,
        alleles: Alleles,
    ) -> Step<Self> {
        // SAFETY: the map is only read, and every bit pattern is a valid call. As with any mapped
        // file, another program must not shorten it meanwhile.
        let body = Body(Arc::new(unsafe { Mmap::map(file) }.map_err(unreadable)?));
        let counting = |copies| TwoBits::column_major(body.clone(), (people, variants), copies);
        let both = counting(COPIES).zip(counting(COPIES.map(|copies| 2.0 - copies)));
        let Some((first, second)) = both else {
            let expected = HEADER_BYTES + variants * people.div_ceil(CALLS_A_BYTE);
            return Err(mismatch(format!(
                "it has {} bytes, but the {people} people in its .fam file and the {variants} \
                 variants in its .bim file take {expected}",
                body.0.len()
            )));
        };
        if has_calls_in_padding(body.as_ref(), people) {
            return Err(mismatch(format!("it has more people than the {people} in its .fam file")));
        }
        Ok(Self { first, second, picks, alleles })
    }

    /// The memory that it owns.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.picks[..])
    }

    /// The codes that a column is read from, and its place among them.
    fn source_of(&self, pick: Pick) -> Option<(&TwoBits<'static>, usize)> {
        match pick {
            Pick::First(variant) => Some((&self.first, variant as usize)),
            Pick::Second(variant) => Some((&self.second, variant as usize)),
            Pick::Absent => None,
        }
    }

    fn write<T: Real>(&self, top: usize, left: usize, mut tile: MatMut<'_, T>) {
        let mut done = 0;
        for run in self.picks[left..][..tile.ncols()].chunk_by(|a, b| a.is_followed_by(*b)) {
            let mut part = tile.as_mut().subcols_mut(done, run.len());
            match self.source_of(run[0]) {
                Some((codes, variant)) => codes.decode(top, variant, T::target(part)),
                None => part.fill(T::from_f64(f64::NAN)),
            }
            done += run.len();
        }
    }
}

fn mismatch(text: String) -> ReadMessage {
    ReadMessage::new(text, [ReadRemedy::other("copy or make all three files again")])
}

/// Whether the spare bits at the end of each variant differ among the variants, as only calls would.
fn has_calls_in_padding(body: &[u8], people: usize) -> bool {
    let used_bits = 2 * (people % CALLS_A_BYTE);
    let variants = body.chunks(people.div_ceil(CALLS_A_BYTE)).take(CHECKED_VARIANTS);
    // The call of the next person, if there were one.
    let mut spare = variants.map(|bytes| (bytes[bytes.len() - 1] >> used_bits) & 3);
    let first = spare.next();
    used_bits > 0 && spare.any(|code| Some(code) != first)
}

impl Decode for Calls {
    fn shape(&self) -> (usize, usize) {
        (self.first.shape().0, self.picks.len())
    }

    fn precision(&self) -> Precision {
        Precision::F64
    }

    fn decode(&self, top: usize, left: usize, tile: Target<'_>) {
        match tile {
            Target::F32(tile) => self.write(top, left, tile),
            Target::F64(tile) => self.write(top, left, tile),
        }
    }

    fn get(&self, row: usize, column: usize) -> f64 {
        self.source_of(self.picks[column]).map_or(f64::NAN, |(codes, at)| codes.get(row, at))
    }

    fn is_row_major(&self) -> bool {
        false
    }

    fn coded_line(&self, column: usize) -> Option<CodedLine<'_>> {
        match self.source_of(self.picks[column]) {
            Some((codes, variant)) => codes.coded_line(variant),
            None => Some(CodedLine { values: [f64::NAN; 4], ..self.first.coded_line(0)? }),
        }
    }
}

impl fmt::Debug for Calls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Calls").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
