//! Fetches the next block from memory while the kernels work on this one.

use faer::MatRef;

use crate::source::Source;

const LINE_BYTES: usize = 64;

/// The cache lines of the next block, as equal runs. A kernel calls [`tick`](Self::tick) as it
/// goes, and the ticks counted in one block set the pace for the next.
///
/// Addresses are plain numbers: nothing is ever read through them.
#[derive(Default)]
pub struct Lookahead {
    /// The start of the current run, and the bytes from there to the next.
    start: usize,
    step: isize,
    /// Lines in a run, and those of the current one that have been asked for.
    length: usize,
    done: usize,
    runs_left: usize,
    /// Lines asked for at each tick.
    burst: usize,
    ticks: usize,
}

impl Lookahead {
    /// Turns to `block`.
    pub fn aim(&mut self, block: Source<'_>) {
        match block {
            Source::F32(block) => self.aim_at(block),
            Source::F64(block) => self.aim_at(block),
            Source::Decoded(block) => {
                if let Some(bytes) = block.bytes() {
                    self.aim_at(bytes);
                }
            }
            Source::Sparse(_) => {}
        }
    }

    fn aim_at<T>(&mut self, block: MatRef<'_, T>) {
        let block = if block.col_stride() == 1 { block } else { block.transpose() };
        let (runs, length) = match block.shape() {
            _ if block.col_stride() != 1 => (0, 0),
            (rows, columns) if block.row_stride() == columns as isize => (1, rows * columns),
            shape => shape,
        };
        let length = (length * size_of::<T>()).div_ceil(LINE_BYTES) + 1;
        *self = Self {
            start: block.as_ptr().addr(),
            step: block.row_stride().wrapping_mul(size_of::<T>() as isize),
            length,
            done: 0,
            runs_left: if self.ticks > 0 { runs } else { 0 },
            burst: length.div_ceil((self.ticks / runs.max(1)).max(1)),
            ticks: 0,
        };
    }

    /// Asks for a few more lines.
    #[inline(always)]
    pub fn tick(&mut self) {
        self.ticks += 1;
        if self.runs_left == 0 {
            return;
        }
        let end = self.length.min(self.done + self.burst);
        for line in self.done..end {
            prefetch::<false>(self.start.wrapping_add(line * LINE_BYTES));
        }
        self.done = end;
        if end == self.length {
            self.start = self.start.wrapping_add_signed(self.step);
            (self.done, self.runs_left) = (0, self.runs_left - 1);
        }
    }
}

/// A hint to bring `address` into the first-level cache if it is wanted `SOON`, and else into the second.
#[inline(always)]
#[allow(unused_variables, reason = "other processors ignore it")]
pub fn prefetch<const SOON: bool>(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instructions, and they never fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match SOON {
            true => _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)),
            false => _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)),
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instructions change no state, and never fault.
    unsafe {
        use std::arch::asm;
        match SOON {
            true => {
                asm!("prfm pldl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags))
            }
            false => {
                asm!("prfm pldl2keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags))
            }
        }
    }
}
