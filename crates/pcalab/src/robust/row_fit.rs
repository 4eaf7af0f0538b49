//! Fits one row to a known subspace, leaving out the cells that disagree with the rest.

use pcalab_linalg::dense::{add_product, product, solve_positive};

use super::regression::{Design, is_modest};
use super::search::{Consensus, search};
use super::{NORMAL_SPREAD, Subspace, count_observed, ranked};
use crate::{Mat, MatRef};

/// Cells further than this many spreads from the fit are left out of it.
const LEFT_OUT: f64 = 3.0;
/// Cells further than this many are corrupt. Normal noise goes so far once in 16,000 cells.
const CORRUPT: f64 = 4.0;
/// A bound on the rounding in one cell of a fit, in units of ε times a typical cell.
const ROUNDING: f64 = 1000.0;
/// Shares of a direction of the plane, under which the sound cells of a row hold too little of it.
const MOSTLY_LOST: f64 = 0.45;
const LOST: f64 = 0.3;
const MOST_STEPS: usize = 20;
const REWEIGHTINGS: usize = 10;

/// One row's fit.
pub(super) struct Repair {
    /// r × 1.
    pub coordinates: Mat<f64>,
    /// The columns of the corrupt cells.
    pub corrupt: Vec<usize>,
}

/// A row, in which NaN is a missing cell.
struct Row<'a> {
    subspace: &'a Subspace,
    cells: &'a [f64],
    /// How much larger it is than the training rows, if at all.
    stretch: f64,
    floor: f64,
}

struct Fit {
    coordinates: Mat<f64>,
    residuals: Vec<f64>,
    /// A robust standard deviation of the residuals.
    spread: f64,
}

/// Gives `None` if the numbers overflow. `cells` must not all be missing.
pub(super) fn repair(
    subspace: &Subspace,
    cells: &[f64],
    guess: Option<Mat<f64>>,
) -> Option<Repair> {
    let mut row = Row { subspace, cells, stretch: 1.0, floor: 0.0 };
    let is_cold = guess.is_none();
    let origin = || Mat::zeros(subspace.rank(), 1);
    let start = row.fit(guess.unwrap_or_else(origin));
    let root = (cells.len() as f64).sqrt();
    let typical = as_column(&subspace.reach).norm_l2() / root;
    if typical > 0.0 {
        row.stretch = (start.spread.max(start.coordinates.norm_l2() / root) / typical).max(1.0);
    }
    row.floor = subspace.floor.max(f64::EPSILON * ROUNDING * typical) * row.stretch;
    row.floor = row.floor.max(subspace.noise.unwrap_or(0.0));

    let mut best = row.fit(product(subspace.basis.as_ref(), as_column(cells)));
    if !best.residuals.iter().all(|residual| residual.abs() <= CORRUPT * row.floor) {
        best = row.concentrate(row.fit(start.coordinates))?;
        // From the mean, corrupt cells of ordinary size can blend in and stay. Least absolute
        // deviations finds those, but follows a huge cell in a column that has much leverage.
        if is_cold && best.spread > row.floor {
            let rival = row.least_absolute(row.fit(origin())).and_then(|fit| row.concentrate(fit));
            best = rival.filter(|rival| rival.spread < 0.8 * best.spread).unwrap_or(best);
        }
        if subspace.noise.is_some() {
            best = row.searched(best);
        }
    }
    let Fit { coordinates, residuals, spread } = best;
    let corrupt = (0..cells.len()).filter(|&j| residuals[j].abs() > CORRUPT * spread).collect();
    coordinates.is_all_finite().then_some(Repair { coordinates, corrupt })
}

fn as_column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

impl Row<'_> {
    fn fit(&self, coordinates: Mat<f64>) -> Fit {
        let fitted = product(self.subspace.basis.transpose(), coordinates.as_ref());
        let residuals: Vec<f64> = self
            .cells
            .iter()
            .zip(fitted.col_as_slice(0))
            .map(|(cell, fitted)| cell - fitted)
            .collect();
        let mut sizes: Vec<f64> = residuals
            .iter()
            .filter(|residual| !residual.is_nan())
            .map(|residual| residual.abs())
            .collect();
        // A fit can zero r residuals by itself, so the median is taken over the others.
        let middle = sizes
            .len()
            .checked_sub(1)
            .map(|last| last.min((sizes.len() + self.subspace.rank()) / 2));
        let spread =
            middle.map_or(f64::INFINITY, |middle| NORMAL_SPREAD * ranked(&mut sizes, middle));
        Fit { coordinates, residuals, spread: spread.max(self.floor) }
    }

    /// Refits to the cells within a few spreads, until they stay the same. On exact data the spread
    /// falls to the floor.
    fn concentrate(&self, mut fit: Fit) -> Option<Fit> {
        let mut left_out = Vec::new();
        let mut last_spread = f64::INFINITY;
        for _ in 0..MOST_STEPS {
            let agrees = |j: usize| fit.residuals[j].abs() <= LEFT_OUT * fit.spread;
            let disagreeing: Vec<usize> = (0..self.cells.len()).filter(|&j| !agrees(j)).collect();
            if disagreeing == left_out && fit.spread > 0.9 * last_spread {
                break;
            }
            left_out = disagreeing;
            last_spread = fit.spread;
            let normal = self.normal_matrix(&left_out);
            for &j in left_out.iter() {
                fit.residuals[j] = 0.0;
            }
            fit = self.step(fit, normal)?;
        }
        Some(fit)
    }

    /// Whether the cells that `fit` keeps hold under this `share` of some direction of the plane. A component
    /// in a few columns can be lost so: one corrupt cell among them makes the others seem corrupt.
    fn keeps_less_than(&self, share: f64, fit: &Fit) -> bool {
        let is_left_out = |j: &usize| fit.residuals[*j].abs() > LEFT_OUT * fit.spread;
        let left_out = Vec::from_iter((0..self.cells.len()).filter(is_left_out));
        let rank = self.subspace.rank();
        let mut margin = self.normal_matrix(&left_out);
        for a in 0..rank {
            margin[(a, a)] -= share;
        }
        solve_positive(margin, Mat::zeros(rank, 0).as_mut()).is_none()
    }

    /// `fit`, or a new start from it that more cells agree with.
    fn regained(&self, fit: Fit) -> Fit {
        let spread = fit.spread;
        let agreeing = |fit: &Fit| {
            fit.residuals.iter().filter(|residual| residual.abs() <= LEFT_OUT * spread).count()
        };
        let start = self.least_absolute(self.fit(fit.coordinates.clone()));
        let rival = start.and_then(|start| self.concentrate(start));
        rival.filter(|rival| agreeing(rival) > agreeing(&fit)).unwrap_or(fit)
    }

    /// That of least squares without the cells `left_out`. The basis is orthonormal, so it is I less their part.
    fn normal_matrix(&self, left_out: &[usize]) -> Mat<f64> {
        let basis = &self.subspace.basis;
        let rank = self.subspace.rank();
        let unused = Mat::from_fn(rank, left_out.len(), |i, j| basis[(i, left_out[j])]);
        let mut normal = Mat::identity(rank, rank);
        add_product(normal.as_mut(), -1.0, unused.as_ref(), unused.transpose());
        normal
    }

    /// In a short row, corrupt cells can mask one another. Unless most cells agree with `fit` to within
    /// the noise, and in every direction, a likelier set of sound cells is searched for.
    fn searched(&self, mut fit: Fit) -> Fit {
        if self.keeps_less_than(MOSTLY_LOST, &fit) {
            fit = self.regained(fit);
        }
        let observed = count_observed(self.cells);
        if !is_modest(observed, self.subspace.rank()) {
            return fit;
        }
        let unit = self.floor;
        let cells = Vec::from_iter(self.cells.iter().map(|cell| cell / unit));
        let consensus = |spread: f64| Consensus {
            coefficients: fit.coordinates.col(0).iter().map(|entry| entry / unit).collect(),
            sound: fit
                .residuals
                .iter()
                .map(|residual| residual.abs() <= LEFT_OUT * spread)
                .collect(),
            noise: (spread / unit).powi(2),
        };
        // With few cells for each coordinate, leaving out any of them takes much of some direction.
        let spare = 1.0 - 3.0 * self.subspace.rank() as f64 / observed as f64;
        if !consensus(unit).is_doubtful(&cells) && !self.keeps_less_than(LOST * spare, &fit) {
            return fit;
        }
        let precision = |reach: &f64| (unit / (reach * self.stretch)).powi(2);
        let precisions = self.subspace.reach.iter().map(precision).collect();
        let design = Design::new(self.subspace.basis.transpose(), precisions, observed);
        let found = search(&design, &cells, &consensus(fit.spread));
        let coordinates = as_column(&found.coefficients) * unit;
        Fit { spread: unit * found.noise.sqrt(), ..self.fit(coordinates) }
    }

    /// Least absolute deviations, roughly, by reweighted least squares.
    fn least_absolute(&self, mut fit: Fit) -> Option<Fit> {
        let basis = &self.subspace.basis;
        for _ in 0..REWEIGHTINGS {
            let knee = 0.2 * fit.spread;
            let mut weighted = basis.clone();
            for (mut column, residual) in weighted.col_iter_mut().zip(&mut fit.residuals) {
                column *= if residual.is_nan() { 0.0 } else { knee / residual.abs().max(knee) };
                *residual = if residual.is_nan() { 0.0 } else { residual.clamp(-knee, knee) };
            }
            fit.spread = knee;
            fit = self.step(fit, product(weighted.as_ref(), basis.transpose()))?;
        }
        Some(fit)
    }

    /// One weighted least-squares step, given the weighted residuals and the `normal` matrix.
    ///
    /// A normal prior on the coordinates, weighed against the spread, keeps a direction that the
    /// cells barely see from running wild. It fades as the spread does.
    fn step(&self, fit: Fit, mut normal: Mat<f64>) -> Option<Fit> {
        let mut step = product(self.subspace.basis.as_ref(), as_column(&fit.residuals));
        for (j, reach) in self.subspace.reach.iter().enumerate() {
            let weight = (fit.spread / self.stretch / reach).powi(2).min(1e100);
            normal[(j, j)] += weight + 1e-12;
            step[(j, 0)] -= weight * fit.coordinates[(j, 0)];
        }
        solve_positive(normal, step.as_mut())?;
        Some(self.fit(fit.coordinates + step))
    }
}
