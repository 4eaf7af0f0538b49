//! The memory layout that the kernels share.

use std::ops::Range;
use std::sync::atomic::{Ordering, compiler_fence};

use faer::{Mat, MatRef};
use pulp::Arch;
use rayon::prelude::*;

use super::lanes::Lanes;
use crate::simd::vectorized_for;

/// Rows are padded with zeros to a multiple of this, the height of the tallest register tile.
pub const ROW_GROUP: usize = 8;
/// The entries whose sum repays the waking of a thread.
const NUMBERS_A_THREAD: usize = if cfg!(test) { 64 } else { 1 << 16 };

/// A matrix cut into panels one cache line wide, each stored row after row.
///
/// Walking down a panel reads consecutive aligned lines, whatever the width of the matrix. Padding
/// is zero, so kernels need no edge cases.
pub struct Panels<W> {
    storage: Vec<W>,
    /// Index in `storage` of the first aligned line.
    start: usize,
    /// Lines from one panel to the next. It is odd, which spreads the panels over the cache's sets.
    stride: usize,
    rows: usize,
    columns: usize,
}

/// Consecutive panels of a [`Panels`].
#[derive(Clone, Copy)]
pub struct PanelsRef<'a, W: Lanes> {
    pub(super) lines: &'a [W::Line],
    pub(super) stride: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

/// Consecutive panels of a [`Panels`], to be written.
pub struct PanelsMut<'a, W: Lanes> {
    pub(super) lines: &'a mut [W::Line],
    pub(super) stride: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl<W: Lanes> Panels<W> {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let stride = rows.next_multiple_of(ROW_GROUP) + 1;
        let storage = crate::pages::zeros::<W>((columns.div_ceil(W::LINE) * stride + 1) * W::LINE);
        let start = storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<W>();
        Self { storage, start, stride, rows, columns }
    }

    pub fn from_matrix(matrix: MatRef<'_, f64>) -> Self {
        let mut panels = Self::zeros(matrix.nrows(), matrix.ncols());
        for (j, column) in matrix.col_iter().enumerate() {
            for (line, &value) in panels.panel_mut(j / W::LINE).iter_mut().zip(column.iter()) {
                line.as_mut()[j % W::LINE] = W::from_f64(value);
            }
        }
        panels
    }

    /// The first `rows` × `columns` entries of `other`, rounded.
    pub fn rounded(other: &Panels<f64>, (rows, columns): (usize, usize)) -> Self {
        let mut panels = Self::zeros(rows, columns);
        for first in (0..columns).step_by(f64::LINE) {
            let (lanes, from) = (f64::LINE.min(columns - first), other.panel(first / f64::LINE));
            for (line, from) in panels.panel_mut(first / W::LINE).iter_mut().zip(from) {
                let line = &mut line.as_mut()[first % W::LINE..][..lanes];
                line.iter_mut().zip(from).for_each(|(entry, &from)| *entry = W::from_f64(from));
            }
        }
        panels
    }

    /// The transpose of the first `columns` columns.
    pub fn to_transposed(&self, columns: usize) -> Mat<f64> {
        Mat::from_fn(columns, self.rows, |j, i| self.get(i, j))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn panel_count(&self) -> usize {
        self.columns.div_ceil(W::LINE)
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        let line = column / W::LINE * self.stride + row;
        self.storage[self.start + line * W::LINE + column % W::LINE].into()
    }

    /// Takes another height, up to the one that it was made with. Any new rows are left to be filled in.
    pub fn set_rows(&mut self, rows: usize) {
        assert!(rows < self.stride);
        if rows < self.rows {
            for panel in 0..self.panel_count() {
                self.panel_mut(panel)[rows..].fill(bytemuck::Zeroable::zeroed());
            }
        }
        self.rows = rows;
    }

    /// Takes another width, up to the one that it was made with. The entries are left to be filled in.
    pub fn with_columns(&mut self, columns: usize) -> PanelsMut<'_, W> {
        assert!(columns.div_ceil(W::LINE) * self.stride <= self.as_ref().lines.len());
        self.columns = columns;
        self.as_mut()
    }

    /// Some of its rows. What follows them is not padding, so they serve only as a right-hand factor.
    pub fn some_rows(&self, rows: Range<usize>) -> PanelsRef<'_, W> {
        assert!(rows.end <= self.rows);
        let whole = self.as_ref();
        PanelsRef {
            lines: whole.lines.get(rows.start..).unwrap_or_default(),
            rows: rows.len(),
            ..whole
        }
    }

    /// Its rows from `first` on.
    pub fn rows_from(&mut self, first: usize) -> PanelsMut<'_, W> {
        let PanelsMut { lines, stride, rows, columns } = self.as_mut();
        PanelsMut { lines: &mut lines[first..], stride, rows: rows - first, columns }
    }

    /// Its columns from `first` on, which must start a panel.
    pub fn columns_from(&mut self, first: usize) -> PanelsMut<'_, W> {
        let PanelsMut { lines, stride, rows, columns } = self.as_mut();
        PanelsMut {
            lines: &mut lines[first / W::LINE * stride..],
            stride,
            rows,
            columns: columns - first,
        }
    }

    pub fn clear(&mut self) {
        self.storage.fill(W::zeroed());
    }

    /// Adds a matrix of the same shape.
    pub fn plus(mut self, other: Self) -> Self {
        let sums = self.storage[self.start..].par_chunks_mut(NUMBERS_A_THREAD);
        let terms = other.storage[other.start..].par_chunks(NUMBERS_A_THREAD);
        sums.zip(terms).for_each(|(sums, terms)| {
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = *sum + term);
        });
        self
    }

    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[W::Line] {
        &self.as_ref().lines[index * self.stride..][..self.rows]
    }

    /// A panel with its rows of padding.
    #[inline(always)]
    pub fn padded_panel(&self, index: usize) -> &[W::Line] {
        &self.as_ref().lines[index * self.stride..][..self.rows.next_multiple_of(ROW_GROUP)]
    }

    #[inline(always)]
    pub fn panel_mut(&mut self, index: usize) -> &mut [W::Line] {
        let PanelsMut { lines, stride, rows, .. } = self.as_mut();
        &mut lines[index * stride..][..rows]
    }

    #[inline(always)]
    pub fn as_ref(&self) -> PanelsRef<'_, W> {
        let used = self.storage.len() - W::LINE;
        let lines = bytemuck::cast_slice(&self.storage[self.start..][..used]);
        PanelsRef { lines, stride: self.stride, rows: self.rows, columns: self.columns }
    }

    #[inline(always)]
    pub fn as_mut(&mut self) -> PanelsMut<'_, W> {
        let used = self.storage.len() - W::LINE;
        let lines = bytemuck::cast_slice_mut(&mut self.storage[self.start..][..used]);
        PanelsMut { lines, stride: self.stride, rows: self.rows, columns: self.columns }
    }

    /// Panel `index`, and the panels after it.
    pub fn split(&mut self, index: usize) -> (PanelsRef<'_, W>, PanelsMut<'_, W>) {
        let PanelsMut { lines, stride, rows, columns } = self.as_mut();
        let (panel, rest) = lines[index * stride..].split_at_mut(stride);
        let columns = columns.saturating_sub((index + 1) * W::LINE);
        (
            PanelsRef { lines: panel, stride, rows, columns: W::LINE },
            PanelsMut { lines: rest, stride, rows, columns },
        )
    }
}

impl Panels<f32> {
    /// Copies in a `tile`, rounded, from a row and a column on. The column starts a panel.
    pub fn narrow(&mut self, arch: Arch, tile: &Panels<f64>, (top, left): (usize, usize)) {
        vectorized_for(
            arch,
            #[inline(always)]
            || {
                for panel in 0..tile.panel_count() {
                    let column = left + panel * f64::LINE;
                    let lines = &mut self.panel_mut(column / f32::LINE)[top..];
                    for (line, from) in lines.iter_mut().zip(tile.panel(panel)) {
                        let half = &mut line[column % f32::LINE..][..f64::LINE];
                        half.iter_mut().zip(*from).for_each(|(entry, from)| *entry = from as f32);
                        // The fence keeps the compiler from forming its own vectors across the rows.
                        compiler_fence(Ordering::SeqCst);
                    }
                }
            },
        );
    }
}

impl Panels<f64> {
    /// Room to sum products of `W` panels, whose lines may be wider than an `f64` line.
    pub fn accumulator<W: Lanes>(rows: usize, columns: usize) -> Self {
        Self::zeros(rows, columns.next_multiple_of(W::LINE))
    }
}

impl<W: Lanes> PanelsMut<'_, W> {
    pub fn as_ref(&self) -> PanelsRef<'_, W> {
        PanelsRef { lines: self.lines, stride: self.stride, rows: self.rows, columns: self.columns }
    }
}

impl<W: Lanes> PanelsRef<'_, W> {
    /// Its columns from `first` on, which must start a panel.
    pub fn columns_from(self, first: usize) -> Self {
        Self {
            lines: &self.lines[first / W::LINE * self.stride..],
            columns: self.columns - first,
            ..self
        }
    }
}
