//! The products of a few full columns with all the columns after them.
//!
//! The few are written out with their zeros, in a tile that stays in the second-level cache. Each later
//! entry then multiplies its row of the tile in vectors, and the sums stay in registers.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::bands::Band;
use super::pieces;
use crate::interrupt::checkpoint;
use crate::kernels::gather::RUN;

/// The columns in a strip.
pub const STRIP: usize = 64;
/// The most rows in a tile.
pub const TILE_ROWS: usize = if cfg!(test) { 12 } else { 512 };
/// The vectors of sums that are held at once.
const REGISTERS: usize = 8;

/// A number for each column of a strip.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Across([f64; STRIP]);

/// The sums for the strip that starts at the column `first`.
pub struct Strip {
    first: usize,
    /// Its products with each column from the `first` on.
    sums: Vec<Across>,
}

impl Strip {
    pub fn zeros(first: usize, columns: usize) -> Self {
        Self { first, sums: vec![Across([0.0; STRIP]); columns - first] }
    }

    /// The product of its column `k` with a column `j` that does not come before it.
    #[inline]
    pub fn get(&self, k: usize, j: usize) -> f64 {
        self.sums[j - self.first].0[k - self.first]
    }

    /// Adds the products in the rows of a `band`.
    pub fn add(&mut self, arch: Arch, band: &Band) {
        arch.dispatch(Adding { strip: self, band });
    }
}

struct Adding<'a> {
    strip: &'a mut Strip,
    band: &'a Band,
}

impl WithSimd for Adding<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { strip: Strip { first, sums }, band } = self;
        // The entries of each column that lie below the tiles so far.
        let mut rest: Vec<_> = (0..sums.len()).map(|j| band.by_column.slices(*first + j)).collect();
        let mut tile = Vec::new();
        for rows in pieces(0..band.rows.len(), TILE_ROWS) {
            checkpoint();
            let count_within = |places: &[u32]| match places.last() {
                Some(&last) if last as usize >= rows.end => {
                    places.partition_point(|&place| (place as usize) < rows.end)
                }
                _ => places.len(),
            };
            tile.clear();
            tile.resize(rows.len(), Across([0.0; STRIP]));
            for (k, (places, values)) in rest.iter().take(STRIP).enumerate() {
                for (&place, &value) in places[..count_within(places)].iter().zip(*values) {
                    tile[place as usize - rows.start].0[k] = value;
                }
            }
            for ((places, values), totals) in rest.iter_mut().zip(sums.iter_mut()) {
                let count = count_within(places);
                for run in places[..count].chunks(RUN).zip(values[..count].chunks(RUN)) {
                    add_run(simd, run, (&tile, rows.start), totals);
                }
                (*places, *values) = (&places[count..], &values[count..]);
            }
        }
    }
}

/// Adds to `totals` each of the `values` times the row at its place, in a `tile` that starts at `top`.
#[inline(always)]
fn add_run<S: Simd>(
    simd: S,
    (places, values): (&[u32], &[f64]),
    (tile, top): (&[Across], usize),
    totals: &mut Across,
) {
    let totals = cast_slice_mut::<f64, S::f64s>(&mut totals.0).as_chunks_mut::<REGISTERS>().0;
    for (part, totals) in totals.iter_mut().enumerate() {
        let mut sums = [S::f64s::zeroed(); REGISTERS];
        for (&place, &value) in places.iter().zip(values) {
            let row = cast_slice::<f64, S::f64s>(&tile[place as usize - top].0);
            let row = &row.as_chunks::<REGISTERS>().0[part];
            let value = simd.splat_f64s(value);
            for register in 0..REGISTERS {
                sums[register] = simd.mul_add_e_f64s(value, row[register], sums[register]);
            }
        }
        for register in 0..REGISTERS {
            totals[register] = simd.add_f64s(totals[register], sums[register]);
        }
    }
}
