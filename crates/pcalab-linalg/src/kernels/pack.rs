//! Shifts and scales a block of rows on its way into cache.

use faer::MatRef;
use pulp::{Arch, Simd, WithSimd};

use super::panels::{Panels, PanelsMut, ROW_GROUP};
use crate::real::{Lanes, Real, Source};
use crate::shifted::Frame;

/// A [`Frame`] in the working precision, padded to whole lines.
pub struct Packer<W> {
    shift: Vec<W>,
    scale: Vec<W>,
    offset: Vec<W>,
    /// The frame's entries belong to the rows of the matrix being packed, not to its columns.
    by_row: bool,
}

impl<W: Lanes> Packer<W> {
    pub fn new(frame: &Frame, by_row: bool) -> Self {
        let padded = |values: &[f64]| {
            let mut padded: Vec<W> = values.iter().map(|&value| W::from_f64(value)).collect();
            padded.resize(values.len().next_multiple_of(W::LINE), W::zeroed());
            padded
        };
        Self {
            shift: padded(&frame.shift),
            scale: padded(&frame.scale),
            offset: padded(&frame.offset),
            by_row,
        }
    }

    /// Fills `block` with rows of `source`, starting from `first`.
    pub fn pack(&self, arch: Arch, block: &mut Panels<W>, source: Source<'_>, first: usize) {
        let (source, block) = (source.rows(first..first + block.rows()), block.as_mut());
        match source {
            Source::F32(rows) => arch.dispatch(Pack { packer: self, block, rows, first }),
            Source::F64(rows) => arch.dispatch(Pack { packer: self, block, rows, first }),
            Source::Sparse(sparse) => {
                let mut rows = faer::Mat::<f64>::zeros(block.columns, block.rows);
                (0..block.rows)
                    .for_each(|i| sparse.row(i).for_each(|(j, value)| rows[(j, i)] = value));
                arch.dispatch(Pack { packer: self, block, rows: rows.transpose(), first })
            }
        }
    }
}

struct Pack<'a, T, W: Lanes> {
    packer: &'a Packer<W>,
    block: PanelsMut<'a, W>,
    rows: MatRef<'a, T>,
    first: usize,
}

impl<T: Real, W: Lanes> WithSimd for Pack<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, _: S) {
        assert_eq!(self.rows.shape(), (self.block.rows, self.block.columns));
        // Constant arguments let the compiler turn each case into its own vector loop.
        match (self.rows.col_stride(), self.packer.by_row) {
            (1, false) => self.sweep(1, ROW_GROUP, false),
            (1, true) => self.sweep(1, ROW_GROUP, true),
            (step, false) => self.sweep(step, self.block.rows, false),
            (step, true) => self.sweep(step, self.block.rows, true),
        }
    }
}

impl<T: Real, W: Lanes> Pack<'_, T, W> {
    /// Packs `group` rows at a time, so that memory is read as a few sequential streams.
    #[inline(always)]
    fn sweep(&mut self, step: isize, group: usize, by_row: bool) {
        let (height, width) = self.rows.shape();
        for top in (0..height).step_by(group) {
            let count = group.min(height - top);
            for panel in 0..width / W::LINE {
                self.lines(top, count, panel, W::LINE, step, by_row);
            }
            if width % W::LINE > 0 {
                self.lines(top, count, width / W::LINE, width % W::LINE, step, by_row);
            }
        }
    }

    /// Packs `count` lines of one panel, of which `filled` lanes hold data.
    #[inline(always)]
    fn lines(
        &mut self,
        top: usize,
        count: usize,
        panel: usize,
        filled: usize,
        step: isize,
        by_row: bool,
    ) {
        let Packer { shift, scale, offset, .. } = self.packer;
        let frame_at = |index: usize| {
            [shift, scale, offset].map(|values| match by_row {
                true => W::line(|_| values[index]),
                false => bytemuck::cast_slice::<W, W::Line>(values)[index],
            })
        };
        let mut frame = frame_at(if by_row { 0 } else { panel });
        let lines = &mut self.block.lines[panel * self.block.stride + top..][..count];
        for (line, row) in lines.iter_mut().zip(top..) {
            if by_row {
                frame = frame_at(self.first + row);
            }
            let start = self.rows.ptr_at(row, panel * W::LINE);
            let raw = W::line(|lane| match lane < filled {
                // SAFETY: the row is in the matrix, the column is since lane < filled, and `step`
                // is the matrix's column stride.
                true => W::from_f64(unsafe { *start.offset(lane as isize * step) }.into()),
                false => W::zeroed(),
            });
            let [shift, scale, offset] = &frame;
            *line = W::line(|lane| {
                let value = (raw.as_ref()[lane] - shift.as_ref()[lane]) * scale.as_ref()[lane]
                    + offset.as_ref()[lane];
                if lane < filled { value } else { W::zeroed() }
            });
        }
    }
}
