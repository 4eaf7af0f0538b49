//! The dense side of a sparse product: lines of vectors, and what the factors do to them.

use faer::MatRef;
use rayon::prelude::*;

use super::{Factors, SparsePasses, pieces};
use crate::kernels::gather::{Line, RUN, Totals};
use crate::kernels::lanes::Lanes;
use crate::kernels::weigh::weigh;
use crate::simd::vectorized_for;

/// The fewest runs of lines that are worth handing to a thread.
const RUNS_A_THREAD: usize = 4;

/// As many of the vectors Q as fill a cache line.
pub struct Panel<W: Lanes> {
    /// E·Q. With the scales in the vectors, no stored entry needs to look its own up.
    pub lines: Vec<Line<W>>,
    /// bᵀQ.
    pub along_base: Totals,
}

impl<W: Lanes> Panel<W> {
    pub fn all_of(passes: &SparsePasses<'_>, vectors: MatRef<'_, f64>) -> Vec<Self> {
        let panel = |lanes| Self::new(passes, vectors.get(.., lanes));
        pieces(0..vectors.ncols(), W::LINE).map(panel).collect()
    }

    pub fn new(passes: &SparsePasses<'_>, vectors: MatRef<'_, f64>) -> Self {
        let mut lines = Vec::new();
        let zeros = rayon::iter::repeat_n(Line::zero(), vectors.nrows());
        zeros.with_min_len(RUNS_A_THREAD * RUN).collect_into_vec(&mut lines);
        let fill_run = |(run, lines): (usize, &mut [Line<W>])| {
            vectorized_for(
                passes.arch,
                #[inline(always)]
                || {
                    let mut along_base = Totals::default();
                    for (j, line) in (run * RUN..).zip(lines) {
                        let Factors { scale, base } = passes.column(j);
                        let mut entries = Totals::default();
                        entries.iter_mut().zip(vectors.row(j).iter()).for_each(|(a, b)| *a = *b);
                        *line = Line::rounded(|lane| scale * entries[lane]);
                        add_scaled::<W>(&mut along_base, base, &entries);
                    }
                    along_base
                },
            )
        };
        let runs = lines.par_chunks_mut(RUN).enumerate().with_min_len(RUNS_A_THREAD);
        let mut along_base = Totals::default();
        for term in runs.map(fill_run).collect::<Vec<Totals>>() {
            add_scaled::<W>(&mut along_base, 1.0, &term);
        }
        Self { lines, along_base }
    }
}

impl Factors {
    /// scale·`sum` + base·`along_base`. With a scale of zero, a sum that has overflowed does no harm.
    #[inline(always)]
    pub fn apply<W: Lanes>(self, mut sum: Totals, along_base: &Totals) -> Totals {
        for lane in 0..W::LINE {
            sum[lane] = weigh(sum[lane], self.scale) + self.base * along_base[lane];
        }
        sum
    }

    /// A row of D·Y for Y = A·Q, from its `sum` in S·E·Q. The row's term of aᵀY goes to `along_base`.
    #[inline(always)]
    pub fn weighted_image<W: Lanes>(
        self,
        sum: Totals,
        panel: &Panel<W>,
        along_base: &mut Totals,
    ) -> Line<W> {
        let image = self.apply::<W>(sum, &panel.along_base);
        add_scaled::<W>(along_base, self.base, &image);
        Line::rounded(|lane| self.scale * image[lane])
    }
}

/// `sums += factor`·`terms`.
#[inline(always)]
pub fn add_scaled<W: Lanes>(sums: &mut Totals, factor: f64, terms: &Totals) {
    for lane in 0..W::LINE {
        sums[lane] += factor * terms[lane];
    }
}
