//! The R of a Householder QR factorisation, updated one block of rows at a time.
//!
//! Stacking R on a block B and making it triangular again takes reflectors I − τ·u·uᵀ with u = (eⱼ, v):
//! one entry in R and a tail v in B. They are found a panel at a time and applied to the panels
//! that follow with two matrix products. Q is never kept.
//!
//! faer's QR does not serve here: it treats a column as dependent once its remainder falls under
//! 16·rows·ε of its norm, which on tall data erases real components.

use faer::Mat;

use super::Core;
use super::lanes::Lanes;
use super::panels::Panels;
use super::partial::WIDEST;
use super::products::{add_cross_product, add_product};
use crate::simd::vectorized_for;

/// R in `f64`, however the blocks are stored, since it sums over all of them.
pub struct RFactor<W> {
    /// For each panel of a block, the matching rows of R from the diagonal on.
    bands: Vec<Panels<f64>>,
    columns: usize,
    overlaps: Panels<f64>,
    correction: Panels<W>,
}

/// The reflectors of one panel. Their tails overwrite it.
struct Reflectors {
    tau: [f64; WIDEST],
    /// vᵢᵀ·vⱼ for j < i.
    overlap: [[f64; WIDEST]; WIDEST],
}

impl<W: Lanes> RFactor<W> {
    pub fn zeros(columns: usize) -> Self {
        let band = |first| Panels::accumulator::<W>(W::LINE, columns - first);
        Self {
            bands: (0..columns).step_by(W::LINE).map(band).collect(),
            columns,
            overlaps: band(0),
            correction: Panels::zeros(W::LINE, columns),
        }
    }

    /// Goes on from an R that is known.
    pub fn from_matrix(upper: &Mat<f64>) -> Self {
        let mut factor = Self::zeros(upper.ncols());
        for (band, first) in factor.bands.iter_mut().zip((0..).step_by(W::LINE)) {
            for j in 0..upper.ncols() - first {
                let entries = &upper.col_as_slice(first + j)[first..];
                for (line, &entry) in band.panel_mut(j / f64::LINE).iter_mut().zip(entries) {
                    line[j % f64::LINE] = entry;
                }
            }
        }
        factor
    }

    pub fn to_matrix(&self) -> Mat<f64> {
        Mat::from_fn(self.columns, self.columns, |i, j| {
            if i <= j { self.bands[i / W::LINE].get(i % W::LINE, j - i + i % W::LINE) } else { 0.0 }
        })
    }

    /// Replaces R with the R factor of R stacked on `block`, which is overwritten.
    pub fn absorb(&mut self, core: &mut Core, block: &mut Panels<W>) {
        let arch = core.arch;
        for (index, band) in self.bands.iter_mut().enumerate() {
            let reflectors = vectorized_for(
                arch,
                #[inline(always)]
                || reflect::<W>(band, block.panel_mut(index)),
            );
            if reflectors.tau == [0.0; WIDEST] {
                continue;
            }
            let (tails, rest) = block.split(index);
            add_cross_product(core, self.overlaps.as_mut(), tails, rest.as_ref());
            vectorized_for(
                arch,
                #[inline(always)]
                || reflectors.apply(band, &mut self.overlaps, &mut self.correction),
            );
            add_product(core, rest, tails, self.correction.as_ref());
        }
    }
}

/// Eliminates a panel against the diagonal block of its band of R.
#[inline(always)]
fn reflect<W: Lanes>(band: &mut Panels<f64>, panel: &mut [W::Line]) -> Reflectors {
    // Entries are scaled to about 1, so a tail this short is far below rounding; its square would
    // underflow and give a reflector that is not orthogonal.
    let negligible = W::PRECISION.epsilon().powi(4);
    let mut reflectors = Reflectors { tau: [0.0; WIDEST], overlap: [[0.0; WIDEST]; WIDEST] };
    for j in 0..W::LINE {
        let dots = column_dots::<W>(panel, j);
        if dots[j] <= negligible {
            continue;
        }
        let alpha = band.get(j, j);
        let beta = -(alpha * alpha + dots[j]).sqrt().copysign(alpha);
        let (tau, to_tail) = ((beta - alpha) / beta, (alpha - beta).recip());
        reflectors.tau[j] = tau;
        reflectors.overlap[j] = dots.map(|dot| dot * to_tail);

        // Each line becomes keep·line + line[j]·mix: column j turns into v, later ones are reflected.
        let mut mix = [0.0; WIDEST];
        mix[j] = to_tail;
        band.panel_mut(j / f64::LINE)[j][j % f64::LINE] = beta;
        for (later, mix) in mix.iter_mut().enumerate().take(W::LINE).skip(j + 1) {
            let entry = &mut band.panel_mut(later / f64::LINE)[j][later % f64::LINE];
            let step = tau * (*entry + reflectors.overlap[j][later]);
            *entry -= step;
            *mix = -step * to_tail;
        }
        let mix = W::line(|lane| W::from_f64(mix[lane]));
        let keep = W::line(|lane| W::from_f64(f64::from(lane != j)));
        for line in panel.iter_mut() {
            let (old, pivot) = (*line, line.as_ref()[j]);
            *line = W::line(|lane| {
                keep.as_ref()[lane] * old.as_ref()[lane] + pivot * mix.as_ref()[lane]
            });
        }
    }
    reflectors
}

/// The dot products of column `j` of a panel with each of its columns.
#[inline(always)]
fn column_dots<W: Lanes>(panel: &[W::Line], j: usize) -> [f64; WIDEST] {
    let add = |sum: &mut W::Line, line: &W::Line| {
        let pivot = line.as_ref()[j];
        *sum = W::line(|lane| sum.as_ref()[lane] + pivot * line.as_ref()[lane]);
    };
    // Four running sums hide the latency of an addition.
    let mut sums = [W::line(|_| W::zeroed()); 4];
    let (groups, rest) = panel.as_chunks::<4>();
    for group in groups {
        sums.iter_mut().zip(group).for_each(|(sum, line)| add(sum, line));
    }
    rest.iter().for_each(|line| add(&mut sums[0], line));
    let mut dots = [0.0; WIDEST];
    for sum in &sums {
        dots.iter_mut().zip(sum.as_ref()).for_each(|(dot, &term)| *dot += term.into());
    }
    dots
}

impl Reflectors {
    /// Given `overlaps` = VᵀB, finds zᵢ = τᵢ·(rᵢ + vᵢᵀB − Σⱼ₍ⱼ<ᵢ₎ vᵢᵀvⱼ·zⱼ), subtracts it from row i
    /// of the band and leaves −Z in `correction`, so that B + V·correction is B reflected.
    /// `overlaps` is left zero.
    #[inline(always)]
    fn apply<W: Lanes>(
        &self,
        band: &mut Panels<f64>,
        overlaps: &mut Panels<f64>,
        correction: &mut Panels<W>,
    ) {
        let per_line = W::LINE / f64::LINE;
        for panel in 0..band.panel_count() - per_line {
            let rows = &mut band.panel_mut(panel + per_line)[..W::LINE];
            let overlaps = &mut overlaps.panel_mut(panel)[..W::LINE];
            let correction = &mut correction.panel_mut(panel / per_line)[..W::LINE];
            let mut steps = [[0.0; f64::LINE]; WIDEST];
            for i in 0..W::LINE {
                let (row, overlap) = (rows[i], std::mem::take(&mut overlaps[i]));
                let mut sum = f64::line(|lane| row[lane] + overlap[lane]);
                for (earlier, weight) in steps[..i].iter().zip(&self.overlap[i]) {
                    sum = f64::line(|lane| sum[lane] - weight * earlier[lane]);
                }
                let step = f64::line(|lane| self.tau[i] * sum[lane]);
                steps[i] = step;
                rows[i] = f64::line(|lane| row[lane] - step[lane]);
                let narrow = step.map(|step| W::from_f64(-step));
                correction[i].as_mut()[panel % per_line * f64::LINE..][..f64::LINE]
                    .copy_from_slice(&narrow);
            }
        }
    }
}
