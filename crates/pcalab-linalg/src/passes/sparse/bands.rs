//! Sorted copies of a few rows of D·S·E, for the passes that pair the entries of a row.

use std::ops::Range;

use super::SparsePasses;
use super::reader::BandReader;
use crate::kernels::weigh::weigh;
use crate::sparse::Arrays;

/// The entries in a band that stays in the second-level cache.
pub const CACHED_ENTRIES: usize = if cfg!(test) { 20 } else { 1 << 14 };
/// A band has at least so many entries for each column, since it visits them all.
const ENTRIES_A_COLUMN: usize = if cfg!(test) { 1 } else { 4 };

/// Some rows of D·S·E, by column and with ascending indices. Rows count from the first of them.
pub struct Band {
    pub rows: Range<usize>,
    pub by_column: Arrays<f64>,
}

impl Band {
    /// Its columns from the `first` on, by row. Their indices ascend, and count from that one.
    pub fn by_row(&self, first: usize) -> Arrays<f64> {
        self.by_column.transposed(first, self.rows.len())
    }
}

impl SparsePasses<'_> {
    /// The bands that make up some `rows`, each of about so many `entries`. Each column goes to its `new_place`.
    pub(super) fn bands(
        &self,
        rows: Range<usize>,
        entries: usize,
        new_place: impl Fn(usize) -> usize,
    ) -> impl Iterator<Item = Band> {
        let columns = self.matrix.shape().1;
        let entries = entries.max(ENTRIES_A_COLUMN * columns);
        let entries_a_row = (self.matrix.entries_in(rows.clone()) / rows.len().max(1)) + 1;
        let height = entries.div_ceil(entries_a_row);
        let mut bands = BandReader::<f64>::new(self, rows);
        let mut listed: Vec<(u32, u32, f64)> = Vec::new();
        std::iter::from_fn(move || {
            let rows = bands.advance(height).then(|| bands.band.clone())?;
            listed.clear();
            let item = |place: usize, j: usize, entry: f64| {
                let scale = self.row(rows.start + place).scale * self.column(j).scale;
                (new_place(j) as u32, place as u32, weigh(entry, scale))
            };
            if bands.lies_by_rows() {
                for (place, i) in rows.clone().enumerate() {
                    listed.extend(bands.row(i).iter().map(|(j, entry)| item(place, j, entry)));
                }
            } else {
                for j in 0..columns {
                    let start = listed.len();
                    listed
                        .extend(bands.column(j).iter().map(|(place, entry)| item(place, j, entry)));
                    // The reader gives the shifted entries of a sample before its others.
                    listed[start..].sort_unstable_by_key(|&(_, place, _)| place);
                }
            }
            let entries =
                listed.iter().map(|&(j, place, entry)| (j as usize, place as usize, entry));
            Some(Band { by_column: Arrays::new(columns, entries), rows })
        })
    }
}
