//! The eigenvalues that the rules look at, and the two rules that need nothing else.

use pcalab_linalg::factor::{eigen_by_svd, eigenvalues};

use crate::backend::solve;
use crate::scree::{Verdict, too_many};
use crate::{Backend, Data, Precision, Request, Result, Rule, Tolerance};

/// The largest min(n, d) for which every eigenvalue is found.
const WHOLE: usize = 5000;
/// How many are found otherwise.
const LEADING: usize = 50;

pub(super) struct Spectrum {
    /// Descending, with rounding noise set to zero.
    pub values: Vec<f64>,
    pub total: f64,
    /// How many can be above zero.
    pub largest_rank: usize,
    /// n, the number of rows.
    pub samples: usize,
    /// n, less one for the mean.
    pub freedom: usize,
    /// The sum of squares of each column that varies. A constant one is no evidence about the noise.
    pub squares: Vec<f64>,
    /// Why only the leading values are known, if so.
    partial: Option<String>,
    has_axes: bool,
    /// A value over `divisor`, times `unit`², is a variance.
    divisor: f64,
    unit: f64,
}

/// The multiplications for all the eigenvalues of a matrix, with the slower kind weighted up.
pub(super) fn work(rows: usize, columns: usize) -> f64 {
    let cells = rows as f64 * columns as f64;
    let order = rows.min(columns) as f64;
    cells * (order + 300.0) + 15.0 * order.powi(3)
}

impl Spectrum {
    /// All the values, if that takes at most the work `allowed`.
    pub fn of(
        backend: &dyn Backend,
        data: Data<'_>,
        request: &Request,
        allowed: f64,
    ) -> Result<Self> {
        let moments = data.moments()?;
        let divisor = data.divisor();
        let squares: Vec<f64> =
            moments.varying_deviations().map(|deviation| deviation.powi(2) * divisor).collect();
        let freedom = data.sample_count() - usize::from(data.is_centered());
        let has_axes = backend.describe().family.has_axes();
        let largest_rank = if has_axes { freedom.min(squares.len()) } else { freedom };
        let mut spectrum = Self {
            values: Vec::new(),
            total: moments.total,
            largest_rank: largest_rank.max(1),
            samples: data.sample_count(),
            freedom,
            squares,
            partial: why_partial(has_axes, data, request.memory, allowed),
            has_axes,
            divisor,
            unit: moments.unit,
        };
        if spectrum.partial.is_none() {
            spectrum.values =
                every_value(data, spectrum.largest_rank, request.tolerance.precision)?;
        } else {
            let count = if data.dropped()? > 0.0 {
                request.count
            } else {
                LEADING.min(spectrum.largest_rank)
            };
            let leading =
                Request { options: request.options.plain(), ..*request }.with_count(count);
            let found = solve(backend, data, &leading)?;
            if let Some(completion) = found.completion {
                // These pairs are not those of AᵀA, so the backend's own variances are taken as they are.
                spectrum.values = completion.variances.explained;
                spectrum.total = completion.variances.total;
                spectrum.divisor = 1.0;
                spectrum.unit = 1.0;
            } else {
                spectrum.values = found.values[..count].into();
            }
        }
        let floor = Tolerance::rounding(request.tolerance.precision).powi(2) * spectrum.values[0];
        for value in &mut spectrum.values {
            if *value <= floor {
                *value = 0.0;
            }
        }
        Ok(spectrum)
    }

    /// The variance that an eigenvalue stands for.
    pub fn variance(&self, value: f64) -> f64 {
        value / self.divisor * self.unit * self.unit
    }

    /// Why `rule` cannot be used within the work `allowed`.
    pub fn refusal(&self, rule: Rule, data: Data<'_>, allowed: f64) -> Option<String> {
        let slow =
            |rows: usize| (20.0 * work(rows, self.squares.len()) > allowed).then(|| SLOW.into());
        match rule {
            Rule::Elbow | Rule::BrokenStick => None,
            _ if data.preprocessing().indicators > 0 && rule != Rule::Stability => Some(
                "it assumes that each column has noise of its own, and those of a category do not"
                    .into(),
            ),
            _ if data.census().is_uneven() => {
                Some("it assumes that every row has the same weight".into())
            }
            Rule::GavishDonoho | Rule::Minka => self.partial.clone(),
            Rule::Parallel => self.partial.clone().or_else(|| slow(self.largest_rank)),
            Rule::Stability | Rule::Cv if !self.has_axes => self.partial.clone(),
            _ if !data.is_in_memory() => Some("it needs all the rows in memory".into()),
            _ if data.has_weights() => Some("it assumes that every row has the same weight".into()),
            _ if self.samples < 6 => Some("it needs at least 6 rows".into()),
            _ => slow(self.samples),
        }
    }

    /// How many leading values each exceed their `level`, by more than rounding.
    pub fn count_above(&self, level: impl Fn(usize) -> f64) -> usize {
        let is_above = |&(j, value): &(usize, &f64)| *value > level(j) * (1.0 + 1e-9);
        self.values.iter().enumerate().take_while(is_above).count()
    }

    /// Cattell's scree test, with the elbow taken as the point furthest under the chord.
    pub fn elbow(&self) -> usize {
        let values = &self.values;
        let last = values.len() - 1;
        let depth = |j: &usize| {
            values[0] + (values[last] - values[0]) * (*j as f64 / last as f64) - values[*j]
        };
        let deepest = (1..last).max_by(|a, b| depth(a).total_cmp(&depth(b)));
        // A scree with no bend towards the origin falls most at its end.
        let is_flat = values[0] - values[last] <= 1e-9 * values[0];
        if is_flat { 0 } else { deepest.filter(|j| depth(j) > 0.0).unwrap_or(last) }
    }

    /// The jth longest of p pieces is expected to be (1/j + … + 1/p)/p of the stick.
    pub fn broken_stick(&self) -> Verdict {
        let mut tails = vec![0.0; self.largest_rank + 1];
        for j in (0..self.largest_rank).rev() {
            tails[j] = tails[j + 1] + 1.0 / (j + 1) as f64;
        }
        match self.count_above(|j| tails[j] * self.total / self.largest_rank as f64) {
            count if count == self.values.len() && count < self.largest_rank => {
                Err(too_many(count))
            }
            count => Ok(count),
        }
    }
}

const SLOW: &str = "it is slow on data this large, so it is left to `choose`";

/// Why only the leading eigenvalues can be had within this `memory` and the work `allowed`, if so.
fn why_partial(has_axes: bool, data: Data<'_>, memory: f64, allowed: f64) -> Option<String> {
    let (rows, columns) = data.shape();
    let order = rows.min(columns);
    if !has_axes {
        Some("it assumes noise in the columns, and a kernel has none".into())
    } else if order > WHOLE {
        Some(format!("it needs every variance, so min(n, d) must be at most {WHOLE}"))
    } else if data.is_operator() {
        Some("it needs every variance, and an operator gives only the leading ones".into())
    } else if !data.is_held_whole() || 48.0 * (order as f64).powi(2) > memory {
        Some("it needs every variance, and that takes more memory".into())
    } else if work(rows, columns) > allowed {
        Some(SLOW.into())
    } else {
        None
    }
}

/// The first `count` eigenvalues of AᵀA: from the Gram matrix if that keeps six digits of the last.
fn every_value(data: Data<'_>, count: usize, precision: Precision) -> Result<Vec<f64>> {
    let tall = data.in_f64().tall();
    let mut values = eigenvalues(tall.gram()?.matrix.as_ref())?;
    values.resize(count, 0.0);
    if precision == Precision::F64 && values[count - 1] < 1e6 * f64::EPSILON * values[0] {
        values = eigen_by_svd(tall.triangle(None)?.as_ref(), 0)?.values;
        values.resize(count, 0.0);
    }
    Ok(values)
}
