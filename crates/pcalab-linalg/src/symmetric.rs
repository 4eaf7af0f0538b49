//! A symmetric matrix, laid out for many products with a few vectors.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use faer::{Mat, MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::interrupt::checkpoint;
use crate::kernels::tiles::{self, SIDE, Strip, Tile};
use crate::pages::large_zeros;
use crate::threads::in_pool;
use crate::vigil::Vigil;

/// The entries of a triangle that repay a thread which is already awake.
const ENTRIES_A_THREAD: usize = if cfg!(test) { 64 } else { 3 << 14 };

/// The upper triangle of a symmetric matrix S. A product reads each of its entries once, and each
/// thread reads the same part every time, which can therefore stay in its cache.
pub struct Symmetric {
    order: usize,
    /// The panels that are still in use.
    panels: usize,
    hands: Vec<Hand>,
    arch: Arch,
    vigil: Vigil,
}

/// One thread's panels. They are dealt in turn, so any leading part of S is shared evenly.
struct Hand {
    first: usize,
    step: usize,
    /// One column, which holds the panels one after another.
    storage: Mat<f64>,
}

impl Symmetric {
    /// A copy of the upper triangle of `matrix`.
    pub fn new(matrix: MatRef<'_, f64>) -> Self {
        let order = matrix.nrows();
        let step = Self::threads(order, rayon::current_num_threads);
        let deal = |first| Hand::new(matrix, first, step);
        let hands =
            if step > 1 { (0..step).into_par_iter().map(deal).collect() } else { vec![deal(0)] };
        Self {
            order,
            panels: order.div_ceil(SIDE),
            hands,
            arch: Arch::new(),
            vigil: Vigil::default(),
        }
    }

    /// How many of the `available` threads share a matrix of this `order`.
    pub fn threads(order: usize, available: impl FnOnce() -> usize) -> usize {
        match order.saturating_mul(order) / 2 / ENTRIES_A_THREAD {
            0 | 1 => 1,
            worthwhile => worthwhile.min(available()),
        }
    }

    /// Runs `work` among the threads that share a matrix of this `order`, where each product starts soonest.
    pub fn among_its_threads<T: Send>(order: usize, work: impl FnOnce() -> T + Send) -> T {
        in_pool(Self::threads(order, rayon::current_num_threads), work)
    }

    /// S·`vectors`.
    pub fn times(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let mut padded = Mat::zeros(self.panels * SIDE, vectors.ncols());
        padded.subrows_mut(0, self.order).copy_from(vectors);
        let mut product = self.times_padded(&padded, false);
        product.truncate(self.order, vectors.ncols());
        product
    }

    /// S·`vectors`, which have whole panels of rows. Going `backwards` every other time starts with
    /// the panels that are still in the cache.
    pub(crate) fn times_padded(&self, vectors: &Mat<f64>, backwards: bool) -> Mat<f64> {
        checkpoint();
        let panels = self.panels;
        let part = |hand: &Hand, sums: &mut Mat<f64>| {
            self.arch.dispatch(Product { hand, panels, vectors, sums, backwards });
        };
        let threads = Self::threads(panels * SIDE, || self.hands.len());
        if threads > 1 {
            self.vigil.keep(threads);
        }
        sum_over(&self.hands, threads, (panels * SIDE, vectors.ncols()), &part)
    }

    /// Drops the last panel, and subtracts Σ (v·wᵀ + w·vᵀ) from the rest. In the columns of `pairs`,
    /// each v is followed by its w.
    pub(crate) fn shrink(&mut self, pairs: &Mat<f64>) {
        self.panels -= 1;
        self.order = self.panels * SIDE;
        let (strips, arch) = (&tiles::strips(pairs)[..self.panels], self.arch);
        let update = |hand: &mut Hand| arch.dispatch(Update { hand, strips });
        if Self::threads(self.order, || self.hands.len()) > 1 {
            self.hands.par_iter_mut().for_each(update);
        } else {
            self.hands.iter_mut().for_each(update);
        }
    }

    /// Copies column `index`, which must be in the last panel, with all of its padding.
    pub(crate) fn copy_column(&self, index: usize, column: &mut [f64]) {
        let (last, j) = (index / SIDE, index % SIDE);
        let panel = self.hands[last % self.hands.len()].panel(last);
        let lines = column.as_chunks_mut::<SIDE>().0;
        for (line, tile) in lines.iter_mut().zip(panel) {
            *line = tile[j];
        }
        for (entry, mirrored) in lines[last].iter_mut().zip(&panel[last]) {
            *entry += mirrored[j];
        }
    }
}

/// The sum of each hand's `part`, in a fixed tree.
fn sum_over(
    hands: &[Hand],
    threads: usize,
    shape: (usize, usize),
    part: &(impl Fn(&Hand, &mut Mat<f64>) + Sync),
) -> Mat<f64> {
    if threads == 1 {
        let mut sums = Mat::zeros(shape.0, shape.1);
        for hand in hands {
            part(hand, &mut sums);
        }
        return sums;
    }
    let (some, others) = hands.split_at(hands.len() * (threads / 2) / threads);
    let (mut sums, terms) = rayon::join(
        || sum_over(some, threads / 2, shape, part),
        || sum_over(others, threads - threads / 2, shape, part),
    );
    sums += terms;
    sums
}

impl Hand {
    fn new(matrix: MatRef<'_, f64>, first: usize, step: usize) -> Self {
        let order = matrix.nrows();
        let mine = (first..order.div_ceil(SIDE)).step_by(step);
        let tiles: usize = mine.clone().map(|index| index + 1).sum();
        let mut hand = Self { first, step, storage: large_zeros(tiles * SIDE * SIDE, 1) };
        let mut column = Mat::zeros(order.next_multiple_of(SIDE), 1);
        for index in mine {
            let panel = hand.panel_mut(index);
            let height = order.min((index + 1) * SIDE);
            for j in index * SIDE..height {
                column.subrows_mut(0, height).copy_from(matrix.submatrix(0, j, height, 1));
                for (tile, line) in panel.iter_mut().zip(column.col_as_slice(0).as_chunks().0) {
                    tile[j % SIDE] = *line;
                }
            }
            let mut diagonal =
                MatMut::from_column_major_slice_mut(panel[index].as_flattened_mut(), SIDE, SIDE);
            diagonal *= 0.5;
        }
        hand
    }

    /// Where panel `index` starts, in tiles. Each panel has one more tile than its index.
    fn start(&self, index: usize) -> usize {
        let earlier = index / self.step;
        earlier * (self.first + 1) + self.step * earlier * earlier.saturating_sub(1) / 2
    }

    fn panel(&self, index: usize) -> &[Tile] {
        &cast_slice(self.storage.col_as_slice(0))[self.start(index)..][..=index]
    }

    fn panel_mut(&mut self, index: usize) -> &mut [Tile] {
        let start = self.start(index);
        &mut cast_slice_mut(self.storage.col_as_slice_mut(0))[start..][..=index]
    }
}

struct Product<'a> {
    hand: &'a Hand,
    panels: usize,
    vectors: &'a Mat<f64>,
    sums: &'a mut Mat<f64>,
    backwards: bool,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { hand, panels, vectors, sums, backwards } = self;
        let mut dots = vec![Zeroable::zeroed(); vectors.ncols()];
        let mut mine = (hand.first..panels).step_by(hand.step);
        while let Some(index) = if backwards { mine.next_back() } else { mine.next() } {
            tiles::add_product(simd, hand.panel(index), vectors, sums, &mut dots);
        }
    }
}

struct Update<'a> {
    hand: &'a mut Hand,
    strips: &'a [Strip],
}

impl WithSimd for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { hand, strips } = self;
        for index in (hand.first..strips.len()).step_by(hand.step) {
            tiles::subtract_pairs(simd, hand.panel_mut(index), strips);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::simd::instruction_sets;

    #[test]
    fn products_and_updates_agree_with_the_plain_ones() {
        let mut random = Random::new(0);
        for (order, threads) in [(1, 1), (8, 1), (13, 2), (37, 3), (70, 5)] {
            let half = random.matrix(order, order);
            let matrix = &half + half.transpose();
            let (vectors, pairs) = (random.matrix(order, 3), random.matrix(order, tiles::PAIRED));
            let swapped = Mat::from_fn(order, tiles::PAIRED, |i, j| pairs[(i, j ^ 1)]);
            let updated = &matrix - &pairs * swapped.transpose();
            let limit = order as f64 * f64::EPSILON * updated.norm_l2() * vectors.norm_l2();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            for arch in instruction_sets() {
                pool.install(|| {
                    let mut stored = Symmetric { arch, ..Symmetric::new(matrix.as_ref()) };
                    assert!(
                        (stored.times(vectors.as_ref()) - &matrix * &vectors).norm_max() <= limit
                    );
                    stored.shrink(&pairs);
                    let left = stored.order;
                    let (updated, vectors) = (updated.get(..left, ..left), vectors.get(..left, ..));
                    assert!((stored.times(vectors) - updated * vectors).norm_max() <= limit);
                });
            }
        }
    }
}
