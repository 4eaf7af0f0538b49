//! The variance of each column's noise, which borrows strength from the other columns.

use crate::robust::{NORMAL_SPREAD, median, middle_and_spread};

/// The most cells that the other columns can be worth.
const MOST_PRIOR_CELLS: f64 = 30.0;

/// A column as it was given.
#[derive(Clone)]
pub(super) struct Column {
    pub median: f64,
    /// A robust standard deviation, which its cells are divided by.
    pub spread: f64,
    /// The spread in units that all columns share.
    pub size: f64,
    /// The variance under which noise is only rounding, or error within the tolerance.
    pub floor: f64,
    /// The variance of rounding to the column's smallest step, as counts and pixels are rounded.
    pub quantum: f64,
    pub varies: bool,
}

impl Column {
    /// Columns share a unit once each is multiplied by its `scale`. Cells are exact to a relative `epsilon`,
    /// and a fit to a relative `tolerance`.
    pub fn new(cells: &[f64], scale: f64, epsilon: f64, tolerance: f64) -> Self {
        let (median, spread) = middle_and_spread(cells.iter().copied());
        let distances = cells.iter().map(|cell| (cell - median).abs() / spread);
        let step = distances.filter(|&distance| distance > 0.0).fold(f64::INFINITY, f64::min);
        let rounding = epsilon * (median.abs() / spread + 8.0);
        let varies = step.is_finite();
        // A constant column has no spread of its own.
        let spread = if varies { spread } else { scale.recip().max(median.abs()) };
        Self {
            median,
            spread,
            size: spread * scale,
            floor: if varies { rounding } else { 8.0 * epsilon }.max(30.0 * tolerance).powi(2),
            quantum: if varies { step * step / 12.0 } else { 0.0 },
            varies,
        }
    }
}

/// Variances in each column's own units.
#[derive(Clone)]
pub(super) struct Noise {
    pub variances: Vec<f64>,
    /// What each would be, to judge by the other columns alone.
    pub usual: Vec<f64>,
}

impl Noise {
    /// Each column's own estimate is its `squares` over its `freedom`. It is drawn towards the usual
    /// variance by as much as the columns agree: their logarithms scatter by 2/`freedom` by chance alone.
    pub fn estimate(columns: &[Column], squares: &[f64], freedom: &[f64]) -> Self {
        let own = |j: usize| (squares[j] / freedom[j].max(1e-9)).max(columns[j].floor);
        let varying = || (0..columns.len()).filter(|&j| columns[j].varies);
        let summarize = |power: i32| {
            let mut logs: Vec<f64> =
                varying().map(|j| own(j).ln() + f64::from(power) * columns[j].size.ln()).collect();
            let middle = median(&mut logs);
            for log in logs.iter_mut() {
                *log = (*log - middle).abs();
            }
            (NORMAL_SPREAD * median(&mut logs), middle.exp(), power)
        };
        // The noise may be alike in the shared units, or in proportion to each column's spread.
        let [shared, relative] = [2, 0].map(summarize);
        let (scatter, middle, power) = if shared.0 <= relative.0 { shared } else { relative };
        let by_chance = 2.0 / median(&mut Vec::from_iter(varying().map(|j| freedom[j])));
        let prior_cells = 2.0 / (scatter * scatter - by_chance).max(2.0 / MOST_PRIOR_CELLS);

        let usual: Vec<f64> = columns
            .iter()
            .map(|column| (middle / column.size.powi(power)).clamp(column.floor.min(1.0), 1.0))
            .collect();
        let variance = |j: usize| {
            let trust = freedom[j] / (freedom[j] + prior_cells);
            // An arithmetic mean keeps a variance from collapsing, and a geometric one from running away.
            let blend = if own(j) < usual[j] {
                trust * own(j) + (1.0 - trust) * usual[j]
            } else {
                own(j).powf(trust) * usual[j].powf(1.0 - trust)
            };
            if columns[j].varies {
                blend.max(columns[j].quantum.min(usual[j]))
            } else {
                columns[j].floor
            }
        };
        Self { variances: (0..columns.len()).map(variance).collect(), usual }
    }
}
