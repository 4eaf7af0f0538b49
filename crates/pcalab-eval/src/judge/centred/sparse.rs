//! Products with centred sparse data, at a cost that follows its stored entries.
//!
//! The matrix is B − r·mᵀ, where B has the pattern of the data, r holds the roots of the weights and m
//! the scaled means. In a [full](super::tally::Spread::is_full) column the two terms could cancel, so
//! B has that column whole and centred, and m has a zero.

use std::ops::Range;

use pcalab::{Mat, MatRef, Source};
use pcalab_linalg::{Interrupt, SparseRef, vectorized};
use rayon::prelude::*;

use super::Centred;
use super::double::{Double, centred, scaled};
use super::exact::{Factors, LANES, Lanes, Panel};
use super::spread::with_zeros;

/// The rows of a product that a thread takes at once.
const HEIGHT: usize = 64;

/// A sparse A, ready to multiply some vectors exactly.
pub struct SparseProduct<'a> {
    data: &'a Centred<'a>,
    samples: SparseRef<'a>,
    /// Each ends in two more rows: the parts of its product with the right factor of the rank-one term.
    panels: Vec<Panel>,
    count: usize,
}

impl<'a> SparseProduct<'a> {
    /// `samples` are the rows of the `data`.
    pub fn new(data: &'a Centred<'a>, samples: SparseRef<'a>, vectors: MatRef<'_, f64>) -> Self {
        let columns = &data.columns;
        let bound = |j: usize| if columns.is_full[j] { columns.length[j] } else { columns.size[j] };
        // The bound covers the entries of B, those of the rank-one term, and its right factor.
        let (mut panels, right): (_, Vec<Double>) = if data.transposed {
            let largest = (0..samples.shape().1).map(bound).fold(1.0, f64::max);
            let roots = (0..vectors.nrows()).map(|i| (data.weights.root(i), 0.0));
            (Panel::all_of(vectors, |_| largest), roots.collect())
        } else {
            let offsets = (0..vectors.nrows()).map(|j| data.offset(j));
            (Panel::all_of(vectors, bound), offsets.collect())
        };
        for panel in &mut panels {
            let mut sums = panel.start();
            sums.add(right.iter().copied().zip(&panel.rows));
            let parts = panel.parts(&sums).map(|part| Factors(part.map(|sum| -sum)));
            panel.rows.reserve_exact(parts.len());
            panel.rows.extend(parts);
        }
        Self { data, samples, panels, count: vectors.ncols() }
    }

    /// The whole product.
    pub fn to_matrix(&self) -> Mat<f64> {
        let mut result = Mat::zeros(self.data.shape().0, self.count);
        result.par_row_chunks_mut(HEIGHT).enumerate().for_each(|(index, mut part)| {
            Interrupt::check();
            let scores = self.scores(index * HEIGHT..index * HEIGHT + part.nrows());
            let width = LANES * self.panels.len();
            let scores = MatRef::from_row_major_slice(scores.as_flattened(), part.nrows(), width);
            part.copy_from(scores.subcols(0, self.count));
        });
        result
    }

    /// The products of some `rows` of A with each of the panels, row after row.
    pub fn scores(&self, rows: Range<usize>) -> Vec<Lanes> {
        let inner = self.data.shape().1;
        let mut scores = Vec::with_capacity(rows.len() * self.panels.len());
        let mut entries = Vec::new();
        for row in rows {
            entries.clear();
            let left = vectorized(
                #[inline(always)]
                || {
                    if self.data.transposed {
                        self.push_feature(row, &mut entries);
                        self.data.offset(row)
                    } else {
                        self.push_sample(row, &mut entries);
                        (self.data.weights.root(row), 0.0)
                    }
                },
            );
            entries.extend([(inner, left), (inner + 1, left)]);
            for panel in &self.panels {
                let mut sums = panel.start();
                sums.add(entries.iter().map(|&(at, entry)| (entry, &panel.rows[at])));
                scores.push(panel.finish(&sums));
            }
        }
        scores
    }

    /// Lists row `i` of B.
    #[inline(always)]
    fn push_sample(&self, i: usize, entries: &mut Vec<(usize, Double)>) {
        let columns = &self.data.columns;
        let root = self.data.weights.root(i);
        if root == 0.0 {
            return;
        }
        for (j, entry) in self.samples.row(i) {
            if !columns.is_full[j] {
                entries.push((j, scaled(scaled((entry, 0.0), root), columns.scale[j])));
            }
        }
        for &j in &columns.full {
            let entry = Source::Sparse(self.samples).get(i, j);
            entries.push((j, centred(entry, columns.mean(j), root, columns.scale[j])));
        }
    }

    /// Lists column `j` of B.
    #[inline(always)]
    fn push_feature(&self, j: usize, entries: &mut Vec<(usize, Double)>) {
        let Centred { columns, weights, .. } = self.data;
        let features = self.samples.transposed();
        let scale = columns.scale[j];
        if columns.is_full[j] {
            for (i, entry) in with_zeros(features, j).enumerate() {
                entries.push((i, centred(entry, columns.mean(j), weights.root(i), scale)));
            }
        } else {
            for (i, entry) in features.row(j) {
                entries.push((i, scaled(scaled((entry, 0.0), weights.root(i)), scale)));
            }
        }
    }
}

impl Centred<'_> {
    /// Entry `j` of m.
    #[inline(always)]
    fn offset(&self, j: usize) -> Double {
        let columns = &self.columns;
        if columns.is_full[j] { (0.0, 0.0) } else { scaled(columns.mean(j), columns.scale[j]) }
    }
}
