//! Cutting a sum of cross products into the strips that kernels add to.

use std::ops::Range;

use rayon::prelude::*;

use super::Core;
use super::lanes::Lanes;
use super::panels::PanelsMut;

/// The most rows in a strip, so that those columns of a block stay in the second-level cache.
const BAND: usize = if cfg!(test) { 32 } else { 1024 };

/// Which entries of a product are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    /// Entries over the diagonal may be left out. The ragged edge of a square then lies along its rows,
    /// which a tile can take a few at a time, and not along its vectors.
    Lower,
}

/// Some rows and columns of a sum.
pub struct Strip<'a> {
    /// The panels from the first of the `columns` on.
    pub(super) sum: &'a mut [[f64; 8]],
    pub(super) stride: usize,
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    pub(super) part: Part,
}

impl Strip<'_> {
    /// The lines that hold a `column` of these `rows`.
    #[inline(always)]
    pub(super) fn lines(&mut self, rows: Range<usize>, column: usize) -> &mut [[f64; 8]] {
        let panel = (column - self.columns.start) / f64::LINE;
        &mut self.sum[panel * self.stride + rows.start..][..rows.len()]
    }
}

/// How a sum is cut.
#[derive(Clone, Copy)]
pub struct Strips {
    /// The rows and columns of the product.
    pub shape: (usize, usize),
    /// The columns in a strip, which are whole lines.
    pub width: usize,
    pub part: Part,
    /// Whether the strips are shared among threads.
    pub is_shared: bool,
}

impl Strips {
    /// Hands each strip of `sum` to `add`.
    pub fn for_each(
        self,
        core: &mut Core,
        sum: PanelsMut<'_, f64>,
        add: impl Fn(&mut Core, &mut Strip<'_>) + Sync,
    ) {
        let Self { shape: (height, total), width, part, is_shared } = self;
        assert!(sum.rows >= height && sum.columns >= total);
        let stride = sum.stride;
        let strip_lines = width / f64::LINE * stride;
        let count = total.div_ceil(width);
        for band in (0..height).step_by(BAND) {
            let add_to = |core: &mut Core, (index, sum): (usize, &mut [[f64; 8]])| {
                let columns = index * width..total.min((index + 1) * width);
                let top = if part == Part::Lower { band.max(columns.start) } else { band };
                let rows = top..height.min(band + BAND);
                add(core, &mut Strip { sum, stride, rows, columns, part });
            };
            if is_shared {
                let strips = sum.lines.par_chunks_mut(strip_lines).take(count).enumerate();
                strips.with_max_len(1).for_each_init(|| Core::new(core.arch), add_to);
            } else {
                let strips = sum.lines.chunks_mut(strip_lines).take(count).enumerate();
                strips.for_each(|strip| add_to(core, strip));
            }
        }
    }
}
