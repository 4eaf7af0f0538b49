//! Column sums of a packed block.

use super::Core;
use super::lanes::Lanes;
use super::panels::Panels;
use crate::simd::vectorized_for;

/// Totals for each column. A NaN or an infinity in a column shows in its `squares`.
#[derive(Clone, Debug)]
pub struct ColumnSums {
    /// Σ a. If the rows are weighted samples, each a is multiplied by the square root of its weight
    /// once more, which makes this the weighted sum of the entries.
    pub values: Vec<f64>,
    /// Σ a².
    pub squares: Vec<f64>,
    /// Σ |a|, which tells a column of zeros from one whose squares underflow.
    pub magnitudes: Vec<f64>,
}

impl ColumnSums {
    pub(crate) fn zeros(columns: usize) -> Self {
        let zeros = vec![0.0; columns];
        Self { values: zeros.clone(), squares: zeros.clone(), magnitudes: zeros }
    }

    /// Takes in a `block` of the columns from `left` on. `roots` belong to its rows, and have already
    /// been multiplied into it once.
    pub(crate) fn add_block<W: Lanes>(
        &mut self,
        core: &mut Core,
        block: &Panels<W>,
        left: usize,
        roots: Option<&[f64]>,
    ) {
        match roots {
            Some(roots) => self.add_rows(core, block, left, |row| roots[row]),
            None => self.add_rows(core, block, left, |_| 1.0),
        }
    }

    fn add_rows<W: Lanes>(
        &mut self,
        core: &mut Core,
        block: &Panels<W>,
        left: usize,
        root_of: impl Fn(usize) -> f64,
    ) {
        vectorized_for(
            core.arch,
            #[inline(always)]
            || {
                for panel in 0..block.panel_count() {
                    core.ahead.tick();
                    let [mut values, mut squares, mut magnitudes] = [[0.0; f32::LINE]; 3];
                    for (row, line) in block.panel(panel).iter().enumerate() {
                        let root = root_of(row);
                        for (lane, &entry) in line.as_ref().iter().enumerate() {
                            let entry: f64 = entry.into();
                            values[lane] += root * entry;
                            squares[lane] += entry * entry;
                            magnitudes[lane] += entry.abs();
                        }
                    }
                    self.add(
                        left + panel * W::LINE,
                        [&values, &squares, &magnitudes].map(|sums| &sums[..W::LINE]),
                    );
                }
            },
        );
    }

    pub(crate) fn merge(mut self, other: Self) -> Self {
        self.add(0, [&other.values, &other.squares, &other.magnitudes]);
        self
    }

    #[inline(always)]
    fn add(&mut self, first: usize, terms: [&[f64]; 3]) {
        let totals = [&mut self.values, &mut self.squares, &mut self.magnitudes];
        for (totals, terms) in totals.into_iter().zip(terms) {
            totals[first..].iter_mut().zip(terms).for_each(|(total, term)| *total += term);
        }
    }
}
