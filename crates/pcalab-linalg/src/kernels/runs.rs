//! Products of a tile with a few vectors, read where it lies and shifted in registers.
//!
//! Packing a tile takes as long as multiplying it by a line of vectors, so a product with so few is
//! quicker without. A *run* is a row or a column, whichever is contiguous, and vectors lie along it.

use bytemuck::{Zeroable, cast_slice, pod_read_unaligned};
use faer::MatRef;
use pulp::{Arch, Simd, WithSimd};

use super::lanes::Lanes;
use super::lookahead::{Lookahead, prefetch};
use super::panels::{PanelsMut, PanelsRef, ROW_GROUP};
use super::products::{TILE_VECTORS, add_tile, add_to, lanes, offset};
use super::{Core, partial};

/// Steps of an inner loop between requests for the next tile.
const STEPS_A_TICK: usize = 4;

/// Whether a vector is a whole line. With narrower ones, shifting in registers costs more than packing.
pub fn pays_on(arch: Arch) -> bool {
    struct IsWide;
    impl WithSimd for IsWide {
        type Output = bool;
        fn with_simd<S: Simd>(self, _: S) -> bool {
            S::F64_LANES == f64::LINE
        }
    }
    cfg!(test) || arch.dispatch(IsWide)
}

/// Whether this processor multiplies long rows by a few vectors with no packing.
pub fn reads_in_place() -> bool {
    pays_on(Arch::new())
}

/// A matrix X whose rows are runs, and the transform through which it is seen.
#[derive(Clone, Copy)]
pub struct Runs<'a, W> {
    pub cells: MatRef<'a, W>,
    /// The shifts, scales and offsets.
    pub transform: [&'a [W]; 3],
    /// Whether they belong to the runs, and not to the places along them.
    pub by_run: bool,
}

impl<W: Lanes> Runs<'_, W> {
    /// `sum += X·bᵀ`.
    pub fn add_dots(self, core: &mut Core, sum: PanelsMut<'_, f64>, b: PanelsRef<'_, W>) {
        let (count, length) = self.cells.shape();
        assert!(b.columns >= length && sum.rows >= count && sum.columns >= b.rows);
        self.dispatch::<true>(core, sum, b);
    }

    /// `sum += bᵀ·X`.
    pub fn add_multiples(self, core: &mut Core, sum: PanelsMut<'_, f64>, b: PanelsRef<'_, W>) {
        let (count, length) = self.cells.shape();
        assert!(b.rows >= count && sum.rows >= b.columns && sum.columns >= length);
        self.dispatch::<false>(core, sum, b);
    }

    fn dispatch<const DOTS: bool>(
        self,
        core: &mut Core,
        sum: PanelsMut<'_, f64>,
        b: PanelsRef<'_, W>,
    ) {
        let ((count, length), ahead) = (self.cells.shape(), &mut core.ahead);
        let needed = if self.by_run { count } else { length };
        assert!(
            self.cells.col_stride() == 1 && self.transform.iter().all(|part| part.len() >= needed)
        );
        match self.by_run {
            true => core.arch.dispatch(Kernel::<W, DOTS, true> { runs: self, sum, b, ahead }),
            false => core.arch.dispatch(Kernel::<W, DOTS, false> { runs: self, sum, b, ahead }),
        }
    }
}

struct Kernel<'a, W: Lanes, const DOTS: bool, const BY_RUN: bool> {
    runs: Runs<'a, W>,
    sum: PanelsMut<'a, f64>,
    b: PanelsRef<'a, W>,
    ahead: &'a mut Lookahead,
}

/// Sums in registers: for each of eight rows or columns of b, one with each of `N` vectors of X.
type Tile<S, W, const N: usize> = [[<W as Lanes>::Vector<S>; N]; ROW_GROUP];

impl<W: Lanes, const DOTS: bool, const BY_RUN: bool> WithSimd for Kernel<'_, W, DOTS, BY_RUN> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        if DOTS { self.dots(simd) } else { self.multiples(simd) }
    }
}

impl<W: Lanes, const DOTS: bool, const BY_RUN: bool> Kernel<'_, W, DOTS, BY_RUN> {
    /// The vector of X from `place` on in a `run`, with zeros past its end. It asks for the one that the
    /// next register tile will want.
    ///
    /// # Safety
    /// It must start in X, on a multiple of its length, and end in X too if it `is_whole`.
    #[inline(always)]
    unsafe fn load<S: Simd>(
        &self,
        simd: S,
        (run, place): (usize, usize),
        is_whole: bool,
    ) -> W::Vector<S> {
        let (Runs { cells, transform, .. }, step) = (self.runs, lanes::<W, S>());
        let start =
            cells.as_ptr().wrapping_offset(run as isize * cells.row_stride()).wrapping_add(place);
        let next = if DOTS { cells.row_stride() } else { step as isize };
        prefetch::<true>(start.wrapping_offset(TILE_VECTORS as isize * next).addr());
        let filled = if is_whole { step } else { step.min(cells.ncols() - place) };
        let vector = |numbers: &[W]| match is_whole {
            true => pod_read_unaligned(cast_slice(numbers)),
            false => pod_read_unaligned(cast_slice(&partial::load(simd, numbers, W::LINE)[..step])),
        };
        // SAFETY: these entries are in X by the contract, and the transform covers X.
        let (x, [shift, scale, offset]) = unsafe {
            let part = |which: usize| match BY_RUN {
                true => W::splat(simd, *transform[which].get_unchecked(run)),
                false => vector(transform[which].get_unchecked(place..place + filled)),
            };
            (vector(std::slice::from_raw_parts(start, filled)), [part(0), part(1), part(2)])
        };
        let transformed = W::mul_add(simd, W::minus(simd, x, shift), scale, offset);
        if is_whole { transformed } else { vector(&cast_slice(&[transformed])[..filled]) }
    }

    /// Adds `factor`(j) times the vector at `corner`(i) to sum (j, i).
    ///
    /// # Safety
    /// As for [`load`](Self::load), at each corner.
    #[inline(always)]
    unsafe fn step<S: Simd, const N: usize>(
        &self,
        simd: S,
        sums: &mut Tile<S, W, N>,
        (corner, is_whole): (impl Fn(usize) -> (usize, usize), bool),
        factor: impl Fn(usize) -> W::Vector<S>,
    ) {
        let mut x = [W::Vector::<S>::zeroed(); N];
        for (i, x) in x.iter_mut().enumerate() {
            // SAFETY: by the contract.
            *x = unsafe { self.load(simd, corner(i), is_whole) };
        }
        for (j, sums) in sums.iter_mut().enumerate() {
            let factor = factor(j);
            for i in 0..N {
                sums[i] = W::mul_add(simd, factor, x[i], sums[i]);
            }
        }
    }

    /// Goes along three runs at a time, and adds up the lanes at their ends.
    #[inline(always)]
    fn dots<S: Simd>(&mut self, simd: S) {
        let ((count, length), b, step) = (self.runs.cells.shape(), self.b, lanes::<W, S>());
        for first in (0..count).step_by(TILE_VECTORS) {
            for top in (0..b.rows).step_by(ROW_GROUP) {
                let mut sums = [[W::Vector::<S>::zeroed(); TILE_VECTORS]; ROW_GROUP];
                // Past the last run, it is repeated.
                let corner = |place: usize| move |i: usize| ((first + i).min(count - 1), place);
                let factor = |place: usize| {
                    move |j: usize| {
                        let at = offset::<W>(b.stride, top + j, place);
                        // SAFETY: b is as wide as X, and padded to whole lines and groups of rows.
                        unsafe {
                            b.lines
                                .as_ptr()
                                .cast::<W>()
                                .add(at)
                                .cast::<W::Vector<S>>()
                                .read_unaligned()
                        }
                    }
                };
                let (mut place, whole) = (0, length - length % step);
                while place < whole {
                    self.ahead.tick();
                    let end = whole.min(place + STEPS_A_TICK * step);
                    while place < end {
                        // SAFETY: the runs are in X, and have a whole vector at `place`.
                        unsafe { self.step(simd, &mut sums, (corner(place), true), factor(place)) };
                        place += step;
                    }
                }
                if whole < length {
                    // SAFETY: the runs reach past `whole`.
                    unsafe { self.step(simd, &mut sums, (corner(whole), false), factor(whole)) };
                }
                let mut totals = [[0.0; f64::LINE]; TILE_VECTORS];
                for (j, sums) in sums.iter().enumerate() {
                    for (totals, &sum) in totals.iter_mut().zip(sums) {
                        totals[j] = W::total(simd, sum).into();
                    }
                }
                let lines = &mut self.sum.lines[top / f64::LINE * self.sum.stride..][first..count];
                for (line, totals) in lines.iter_mut().zip(&totals) {
                    add_to::<S, f64, f64>(simd, line, totals);
                }
            }
        }
    }

    /// Goes across the runs, in strips of three vectors and then of one.
    #[inline(always)]
    fn multiples<S: Simd>(&mut self, simd: S) {
        let (length, step) = (self.runs.cells.ncols(), lanes::<W, S>());
        let whole = length - length % (TILE_VECTORS * step);
        for place in (0..whole).step_by(TILE_VECTORS * step) {
            self.strip::<S, TILE_VECTORS>(simd, place, true);
        }
        for place in (whole..length).step_by(step) {
            self.strip::<S, 1>(simd, place, false);
        }
    }

    #[inline(always)]
    fn strip<S: Simd, const N: usize>(&mut self, simd: S, place: usize, is_whole: bool) {
        let (b, step) = (self.b, lanes::<W, S>());
        for left in (0..b.columns).step_by(ROW_GROUP) {
            let mut sums = [[W::Vector::<S>::zeroed(); N]; ROW_GROUP];
            let lines = &b.lines[left / W::LINE * b.stride..][..self.runs.cells.nrows()];
            for (run, line) in lines.iter().enumerate() {
                if run % STEPS_A_TICK == 0 {
                    self.ahead.tick();
                }
                let factors = &line.as_ref()[left % W::LINE..][..ROW_GROUP];
                let corner = |i: usize| (run, place + i * step);
                // SAFETY: each vector of a strip starts in X, and only one that is not whole ends outside.
                unsafe {
                    self.step(simd, &mut sums, (corner, is_whole), |j| W::splat(simd, factors[j]))
                };
            }
            add_tile::<S, W, ROW_GROUP, N>(
                simd,
                (self.sum.lines, self.sum.stride),
                (left, place),
                &sums,
            );
        }
    }
}
