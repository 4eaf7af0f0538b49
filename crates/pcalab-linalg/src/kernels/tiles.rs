//! Kernels on the upper triangle U of a symmetric matrix S = U + Uᵀ, stored in square tiles.
//!
//! A panel is the tiles of [`SIDE`] columns from the top down to the diagonal, so the last of them
//! holds half of its part of S. Each tile is read once and serves for both U and Uᵀ.

use std::array::{from_mut, from_ref};

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use faer::Mat;
use pulp::Simd;

use super::lookahead::prefetch;

/// The rows and columns of a tile. A column fills a cache line.
pub const SIDE: usize = 8;
/// The tiles that stay in the first-level cache while each vector meets them.
const RUN: usize = if cfg!(test) { 2 } else { 32 };
/// The vectors of an update, [`SIDE`] of each kind.
pub const PAIRED: usize = 2 * SIDE;
/// The tiles that are updated together where there are 32 registers, of which their sums take 24.
const TOGETHER: usize = 3;

/// Its columns, one after another.
pub type Tile = [[f64; SIDE]; SIDE];

/// Adds a panel's part of S·`vectors` to `sums`. `dots` has an entry for each vector, and is scratch.
#[inline(always)]
pub fn add_product<S: Simd>(
    simd: S,
    panel: &[Tile],
    vectors: &Mat<f64>,
    sums: &mut Mat<f64>,
    dots: &mut [[S::f64s; SIDE]],
) {
    let (left, count) = ((panel.len() - 1) * SIDE, dots.len());
    let pieces = SIDE / S::F64_LANES;
    dots.fill(Zeroable::zeroed());
    for (index, run) in panel.chunks(RUN).enumerate() {
        let rows = index * RUN * SIDE..(index * RUN + run.len()) * SIDE;
        for (j, dots) in dots.iter_mut().enumerate() {
            let vector = vectors.col_as_slice(j);
            let mut weights = [S::f64s::zeroed(); SIDE];
            for (weight, &entry) in weights.iter_mut().zip(&vector[left..left + SIDE]) {
                *weight = simd.splat_f64s(entry);
            }
            let entries = cast_slice::<_, S::f64s>(&vector[rows.clone()]).chunks_exact(pieces);
            let sums = cast_slice_mut::<_, S::f64s>(&mut sums.col_as_slice_mut(j)[rows.clone()]);
            // The vectors take turns to ask for the next run, a quarter of each tile at a time.
            let ahead = RUN * size_of::<Tile>() + j % 4 * size_of::<Tile>() / 4;
            let mut running = *dots;
            for ((tile, entries), sums) in
                run.iter().zip(entries).zip(sums.chunks_exact_mut(pieces))
            {
                if count > 1 {
                    prefetch::<false>(tile.as_ptr().addr() + ahead);
                    prefetch::<false>(tile.as_ptr().addr() + ahead + size_of::<[f64; SIDE]>());
                }
                let tile = cast_slice::<_, S::f64s>(tile);
                for piece in 0..pieces {
                    let mut sum = sums[piece];
                    for column in 0..SIDE {
                        let cells = tile[column * pieces + piece];
                        sum = simd.mul_add_e_f64s(cells, weights[column], sum);
                        running[column] =
                            simd.mul_add_e_f64s(cells, entries[piece], running[column]);
                    }
                    sums[piece] = sum;
                }
            }
            *dots = running;
        }
    }
    for (j, dots) in dots.iter().enumerate() {
        for (sum, &dot) in sums.col_as_slice_mut(j)[left..].iter_mut().zip(dots) {
            *sum += simd.reduce_sum_f64s(dot);
        }
    }
}

/// The same rows of each vector in an update.
pub type Strip = [[f64; SIDE]; PAIRED];

/// The rows of `pairs`, in whole strips.
pub fn strips(pairs: &Mat<f64>) -> Vec<Strip> {
    let columns: [_; PAIRED] = std::array::from_fn(|j| pairs.col_as_slice(j).as_chunks().0);
    (0..pairs.nrows() / SIDE).map(|index| columns.map(|lines| lines[index])).collect()
}

/// Subtracts a panel's part of Σ (v·wᵀ + w·vᵀ), where each v in the `strips` is followed by its w.
#[inline(always)]
pub fn subtract_pairs<S: Simd>(simd: S, panel: &mut [Tile], strips: &[Strip]) {
    let (diagonal, above) = panel.split_last_mut().expect("a panel has a tile");
    let (across, down) = (&strips[above.len()], &strips[..above.len()]);
    let together = if S::REGISTER_COUNT >= 32 { above.len() / TOGETHER * TOGETHER } else { 0 };
    let groups = above[..together].as_chunks_mut::<TOGETHER>().0;
    for (tiles, down) in groups.iter_mut().zip(down.as_chunks().0) {
        add_pairs(simd, tiles, -1.0, down, across);
    }
    for (tile, down) in above.iter_mut().zip(down).skip(together) {
        add_pairs(simd, from_mut(tile), -1.0, from_ref(down), across);
    }
    add_pairs(simd, from_mut(diagonal), -0.5, from_ref(across), across);
}

/// Adds a `share` of the pairs to `tiles`, whose rows are those of `down` and columns those of `across`.
#[inline(always)]
fn add_pairs<S: Simd, const TILES: usize>(
    simd: S,
    tiles: &mut [Tile; TILES],
    share: f64,
    down: &[Strip; TILES],
    across: &Strip,
) {
    let (share, pieces) = (simd.splat_f64s(share), SIDE / S::F64_LANES);
    for piece in 0..pieces {
        let mut sums = [[S::f64s::zeroed(); SIDE]; TILES];
        for term in 0..PAIRED {
            for (column, &weight) in across[term ^ 1].iter().enumerate() {
                let weight = simd.splat_f64s(weight);
                for (sums, down) in sums.iter_mut().zip(down) {
                    let entries = cast_slice::<_, S::f64s>(&down[term])[piece];
                    sums[column] = simd.mul_add_e_f64s(entries, weight, sums[column]);
                }
            }
        }
        for (tile, sums) in tiles.iter_mut().zip(sums) {
            for (column, sum) in tile.iter_mut().zip(sums) {
                let cells = &mut cast_slice_mut::<_, S::f64s>(column)[piece];
                *cells = simd.mul_add_e_f64s(share, sum, *cells);
            }
        }
    }
}
