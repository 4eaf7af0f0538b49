//! Reading the lines of S.

use std::ops::Range;

use super::{SparsePasses, pieces};
use crate::interrupt::checkpoint;
use crate::kernels::gather::Entries;
use crate::kernels::lanes::Lanes;
use crate::sparse::StoredLines;

/// Memory is asked for so many entries ahead along the lines, or so many columns ahead in a band.
const ENTRIES_AHEAD: usize = 512;
const COLUMNS_AHEAD: usize = 3;

/// Gives the entries of S as numbers of type `W`. They stay where they lie, unless they have to be
/// converted or shifted.
pub struct Reader<'a, W> {
    passes: &'a SparsePasses<'a>,
    pub lines: StoredLines<'a>,
    converted: (Vec<u32>, Vec<W>),
    shifted: (Vec<u32>, Vec<W>),
}

impl<'a, W: Lanes> Reader<'a, W> {
    pub fn new(passes: &'a SparsePasses<'a>, lines: StoredLines<'a>) -> Self {
        Self { passes, lines, converted: Default::default(), shifted: Default::default() }
    }

    /// The entries among some `cells` of a `line`, with indices that count from the first of those.
    #[inline(always)]
    pub fn line(&mut self, line: usize, cells: Range<usize>) -> Entries<'_, W> {
        let places = self.lines.places(line, cells.clone());
        self.at(places.clone(), places.start + ENTRIES_AHEAD, line, cells)
    }

    /// [`line`](Self::line), given the `places` of its stored entries and a place `ahead` that will be
    /// read soon. Nothing is shifted in a sample of no weight, since that might overflow.
    #[inline(always)]
    fn at(
        &mut self,
        places: Range<usize>,
        ahead: usize,
        line: usize,
        cells: Range<usize>,
    ) -> Entries<'_, W> {
        let passes = self.passes;
        let first = self.lines.first_index() + cells.start;
        let ahead = self.lines.origins(ahead);
        let (indices, values) = self.lines.read(places, &mut self.converted);
        let stored = Entries { indices, values, first, ahead };
        let lines_are_samples = self.lines.are_rows == passes.rows_are_samples;
        if lines_are_samples && passes.sample(line).scale == 0.0 {
            Entries { indices: &[], values: &[], ..stored }
        } else if lines_are_samples {
            shift_sample(passes, stored, cells, &mut self.shifted)
        } else if passes.shifts.has(line) {
            shift_feature(passes, stored, line, cells, &mut self.shifted)
        } else {
            stored
        }
    }
}

/// Every shifted one of some `features` of a sample, followed by the rest of its `stored` entries.
#[inline(always)]
fn shift_sample<'s, W: Lanes>(
    passes: &SparsePasses<'_>,
    stored: Entries<'s, W>,
    features: Range<usize>,
    (indices, values): &'s mut (Vec<u32>, Vec<W>),
) -> Entries<'s, W> {
    let (before, shifted) = passes.shifts.among(&features);
    if shifted.is_empty() {
        return stored;
    }
    let room = shifted.len() + stored.indices.len();
    if indices.len() < room {
        indices.resize(room, 0);
        values.resize(room, W::zeroed());
    }
    let (indices, values) = (&mut indices[..room], &mut values[..room]);
    values[..shifted.len()].fill(W::zeroed());
    let ranks = &passes.shifts.ranks()[features.clone()];
    let mut end = shifted.len();
    for (index, value) in stored.iter() {
        let rank = ranks[index] as usize;
        let place = std::hint::select_unpredictable(rank == 0, end, rank.wrapping_sub(before + 1));
        indices[place] = index as u32;
        values[place] = value;
        end += usize::from(rank == 0);
    }
    for (place, &feature) in shifted.iter().enumerate() {
        indices[place] = (feature - features.start) as u32;
        values[place] = W::from_f64(values[place].into() - passes.transform.shift[feature]);
    }
    Entries { indices: &indices[..end], values: &values[..end], first: 0, ahead: stored.ahead }
}

/// Every one of some `samples` of a shifted `feature`.
#[inline(always)]
fn shift_feature<'s, W: Lanes>(
    passes: &SparsePasses<'_>,
    stored: Entries<'_, W>,
    feature: usize,
    samples: Range<usize>,
    (indices, values): &'s mut (Vec<u32>, Vec<W>),
) -> Entries<'s, W> {
    let shift = passes.transform.shift[feature];
    indices.extend(indices.len() as u32..samples.len() as u32);
    values.clear();
    values.resize(samples.len(), W::from_f64(-shift));
    for (index, value) in stored.iter() {
        if passes.sample(samples.start + index).scale > 0.0 {
            values[index] = W::from_f64(value.into() - shift);
        }
    }
    Entries { indices: &indices[..samples.len()], values, first: 0, ahead: stored.ahead }
}

/// Reads a range of rows a band at a time. Where the stored lines are the columns, it keeps its
/// place in each.
pub struct BandReader<'a, W> {
    pub reader: Reader<'a, W>,
    /// The rows of the current band.
    pub band: Range<usize>,
    /// The rows that come after it.
    rest: Range<usize>,
    /// The places of each stored column that are in the band, and those that come after it.
    places: Vec<[Range<usize>; 2]>,
}

impl<'a, W: Lanes> BandReader<'a, W> {
    pub fn new(passes: &'a SparsePasses<'a>, rows: Range<usize>) -> Self {
        let lines = passes.matrix.stored_for_bands();
        let columns = if lines.are_rows { 0 } else { lines.count() };
        let places = (0..columns).map(|j| [0..0, lines.places(j, rows.clone())]).collect();
        Self { reader: Reader::new(passes, lines), band: 0..0, rest: rows, places }
    }

    /// Moves on to a band of up to this `height`, if any rows are left.
    pub fn advance(&mut self, height: usize) -> bool {
        checkpoint();
        let Some(band) = pieces(self.rest.clone(), height).next() else { return false };
        for [within, after] in &mut self.places {
            *within = if band.end == self.rest.end {
                after.clone()
            } else {
                self.reader.lines.take_before(after, band.end)
            };
        }
        self.rest.start = band.end;
        self.band = band;
        true
    }

    pub fn lies_by_rows(&self) -> bool {
        self.reader.lines.are_rows
    }

    /// A stored row.
    #[inline(always)]
    pub fn row(&mut self, i: usize) -> Entries<'_, W> {
        self.reader.line(i, 0..self.reader.lines.length())
    }

    /// The part of a stored column that is in the band.
    #[inline(always)]
    pub fn column(&mut self, j: usize) -> Entries<'_, W> {
        let ahead = self.places.get(j + COLUMNS_AHEAD).map_or(0, |[within, _]| within.start);
        self.reader.at(self.places[j][0].clone(), ahead, j, self.band.clone())
    }
}
