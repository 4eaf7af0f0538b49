//! Products with vectors, which are taken a cache line at a time.
//!
//! Where the stored lines are rows, A·Q gathers the lines of Q that a row names, and Aᵀ·Y scatters
//! that row's line of Y. AᵀA·Q does one after the other while the row is in cache. Where they are
//! columns the two change places, and work on a band of rows whose part of Y stays in cache.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::reader::BandReader;
use super::vectors::{Panel, add_scaled};
use super::{SparsePasses, pieces, shares};
use crate::kernels::gather::{RUN, Sums, Totals, gather};
use crate::kernels::lanes::Lanes;
use crate::passes::r_factor_of;
use crate::precision::Scalar;
use crate::simd::vectorized_for;

/// The rows of a band whose lines stay in the second-level cache.
const BAND: usize = if cfg!(test) { 16 } else { 4096 };
/// A band is made taller until it has the work of so many entries for each stored column.
const ENTRIES_A_VISIT: f64 = if cfg!(test) { 1.0 } else { 256.0 };
/// A thread keeps sums of its own for the columns only if it has so many entries for each.
const ENTRIES_A_SUM: usize = 2;
/// The rows of AᵀA·Q that a thread puts together at once.
const MERGED_ROWS: usize = if cfg!(test) { 5 } else { 512 };

impl SparsePasses<'_> {
    /// Writes A·`vectors` + `intercept` into `product`, and returns whether all of that is finite.
    pub fn times_into<W: Lanes, T: Scalar>(
        &self,
        vectors: MatRef<'_, f64>,
        intercept: &[f64],
        mut product: MatMut<'_, T>,
    ) -> bool {
        let panels = Panel::<W>::all_of(self, vectors);
        let mut parts = Vec::new();
        for rows in shares(self.matrix, self.threads(panels.len())) {
            let (part, rest) = product.split_at_row_mut(rows.len());
            parts.push((rows, part));
            product = rest;
        }
        let write = |(rows, mut part): (Range<usize>, MatMut<'_, T>)| {
            let mut worker = Worker::new(self, rows.clone());
            let mut is_finite = true;
            while let Some(band) = worker.next_band() {
                let out = part.as_mut().subrows_mut(band.start - rows.start, band.len());
                is_finite &= worker.write_band(&panels, intercept, out);
            }
            is_finite
        };
        parts.into_par_iter().map(write).reduce(|| true, |a, b| a && b)
    }

    /// The R in A·`vectors` = QR. Each thread holds one band of that product at a time.
    pub fn r_factor<W: Lanes>(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let count = vectors.ncols();
        let panels = Panel::<W>::all_of(self, vectors);
        let no_intercept = vec![0.0; count];
        let factor_of = |rows: Range<usize>| {
            let mut worker = Worker::new(self, rows);
            let mut stack = [Mat::zeros(count, count), Mat::zeros(0, count)];
            while let Some(band) = worker.next_band() {
                stack[1].resize_with(band.len(), count, |_, _| 0.0);
                worker.write_band(&panels, &no_intercept, stack[1].as_mut());
                stack[0] = r_factor_of(&stack);
            }
            let [factor, _] = stack;
            factor
        };
        let shares = shares(self.matrix, self.threads(panels.len()));
        r_factor_of(&shares.into_par_iter().map(factor_of).collect::<Vec<_>>())
    }

    /// Aᵀ·(A·`vectors`) = E·Sᵀ·(D·Y) + b·(aᵀY), for Y = A·`vectors`.
    pub fn gram_times<W: Lanes>(&self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        let (columns, count) = vectors.shape();
        let affordable = self.entry_count() / ENTRIES_A_SUM / columns.max(1);
        let shares = shares(self.matrix, self.threads(2).min(affordable.max(2)));
        let mut product = Mat::zeros(columns, count);
        for lanes in pieces(0..count, W::LINE) {
            let panel = &Panel::<W>::new(self, vectors.get(.., lanes.clone()));
            let sum_over = |rows: &Range<usize>| {
                self.arch.dispatch(Fused { worker: Worker::new(self, rows.clone()), panel })
            };
            let parts: Vec<_> = shares.par_iter().map(sum_over).collect();
            self.merge(&parts, product.get_mut(.., lanes));
        }
        product
    }

    /// Writes E·Z + b·cᵀ, where each of the `parts` has a term of Z and one of c.
    fn merge<W: Lanes>(&self, parts: &[(Sums<W>, Totals)], product: MatMut<'_, f64>) {
        let mut along_base = Totals::default();
        for (_, term) in parts {
            add_scaled::<W>(&mut along_base, 1.0, term);
        }
        product.par_row_chunks_mut(MERGED_ROWS).enumerate().for_each(|(index, out)| {
            vectorized_for(
                self.arch,
                #[inline(always)]
                || {
                    for (j, row) in (index * MERGED_ROWS..).zip(out.row_iter_mut()) {
                        let mut sum = Totals::default();
                        for (sums, _) in parts {
                            sums.add_to(j, &mut sum);
                        }
                        let line = self.column(j).apply::<W>(sum, &along_base);
                        row.iter_mut().zip(line).for_each(|(entry, value)| *entry = value);
                    }
                },
            );
        });
    }
}

/// One thread's way through its rows.
struct Worker<'a, W: Lanes> {
    passes: &'a SparsePasses<'a>,
    bands: BandReader<'a, W>,
    height: usize,
    /// The band's rows of S·E·Q, where the stored lines are columns.
    scattered: Sums<W>,
}

impl<'a, W: Lanes> Worker<'a, W> {
    fn new(passes: &'a SparsePasses<'a>, rows: Range<usize>) -> Self {
        let bands = BandReader::new(passes, rows.clone());
        let density = passes.matrix.density();
        if bands.lies_by_rows() {
            return Self { passes, bands, height: BAND, scattered: Sums::zeros(0, density) };
        }
        // A row takes about the work of an entry.
        let work_a_cell = density + (passes.matrix.shape().1 as f64).recip();
        let tall_enough = (ENTRIES_A_VISIT / work_a_cell) as usize;
        let height = BAND.max(tall_enough).min(rows.len()).max(1);
        Self { passes, bands, height, scattered: Sums::zeros(height, density) }
    }

    fn next_band(&mut self) -> Option<Range<usize>> {
        self.bands.advance(self.height).then(|| self.bands.band.clone())
    }

    /// Writes the band's rows of A·Q + `intercept`, and returns whether all of them are finite.
    fn write_band<T: Scalar>(
        &mut self,
        panels: &[Panel<W>],
        intercept: &[f64],
        mut out: MatMut<'_, T>,
    ) -> bool {
        let mut is_finite = true;
        for (panel, lanes) in panels.iter().zip(pieces(0..out.ncols(), W::LINE)) {
            let intercept = &intercept[lanes.clone()];
            let out = out.as_mut().get_mut(.., lanes);
            is_finite &= self.passes.arch.dispatch(Image { worker: self, panel, intercept, out });
        }
        is_finite
    }

    /// Forms S·E·Q for the whole band, if the stored lines are columns.
    #[inline(always)]
    fn scatter_columns<S: Simd>(&mut self, simd: S, panel: &Panel<W>) {
        if self.bands.lies_by_rows() {
            return;
        }
        self.scattered.clear();
        for (j, &line) in panel.lines.iter().enumerate() {
            let column = self.bands.column(j);
            column.fetch_ahead();
            self.scattered.scatter(simd, column, line);
        }
    }

    /// Row `i` of S·E·Q, once the columns have been scattered.
    #[inline(always)]
    fn scattered_row(&self, i: usize) -> Totals {
        let mut sum = Totals::default();
        self.scattered.add_to(i - self.bands.band.start, &mut sum);
        sum
    }
}

/// One band of A·Q, for one panel of Q.
struct Image<'w, 'a, W: Lanes, T> {
    worker: &'w mut Worker<'a, W>,
    panel: &'w Panel<W>,
    intercept: &'w [f64],
    out: MatMut<'w, T>,
}

impl<W: Lanes, T: Scalar> WithSimd for Image<'_, '_, W, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let Self { worker, panel, intercept, out } = self;
        worker.scatter_columns(simd, panel);
        let mut is_finite = true;
        for (i, row) in worker.bands.band.clone().zip(out.row_iter_mut()) {
            let sum = if worker.bands.lies_by_rows() {
                gather(simd, worker.bands.row(i), &panel.lines)
            } else {
                worker.scattered_row(i)
            };
            let image = worker.passes.row(i).apply::<W>(sum, &panel.along_base);
            for ((entry, value), intercept) in row.iter_mut().zip(image).zip(intercept) {
                *entry = T::from_f64(value + intercept);
                is_finite &= (*entry).into().is_finite();
            }
        }
        is_finite
    }
}

/// One thread's terms of Sᵀ·(D·Y) and of aᵀY, for one panel of Y = A·Q.
struct Fused<'a, W: Lanes> {
    worker: Worker<'a, W>,
    panel: &'a Panel<W>,
}

impl<W: Lanes> WithSimd for Fused<'_, W> {
    type Output = (Sums<W>, Totals);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { mut worker, panel } = self;
        let passes = worker.passes;
        let mut sums = Sums::zeros(panel.lines.len(), passes.matrix.density());
        let mut along_base = Totals::default();
        let mut weighted_images = Vec::with_capacity(worker.height);
        while let Some(band) = worker.next_band() {
            worker.scatter_columns(simd, panel);
            weighted_images.clear();
            for rows in pieces(band, RUN) {
                let mut run = Totals::default();
                for i in rows {
                    let factors = passes.row(i);
                    if worker.bands.lies_by_rows() {
                        let row = worker.bands.row(i);
                        let sum = gather(simd, row, &panel.lines);
                        sums.scatter(simd, row, factors.weighted_image(sum, panel, &mut run));
                    } else {
                        let sum = worker.scattered_row(i);
                        weighted_images.push(factors.weighted_image(sum, panel, &mut run));
                    }
                }
                add_scaled::<W>(&mut along_base, 1.0, &run);
            }
            if !worker.bands.lies_by_rows() {
                for j in 0..panel.lines.len() {
                    sums.add(j, &gather(simd, worker.bands.column(j), &weighted_images));
                }
            }
        }
        (sums, along_base)
    }
}
