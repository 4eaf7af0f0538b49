//! The eigenvalues that the rules look at, and the two rules that need nothing else.

use pcalab_linalg::factor::{eigen_by_svd, eigenvalues};

use super::{Answer, Rule, too_many};
use crate::{Backend, Data, Decomposition, Family, Precision, Request, Result, Tolerance};

/// The largest min(n, d) for which every eigenvalue is found.
const WHOLE: usize = 5000;
/// How many are found otherwise.
const LEADING: usize = 50;

pub(super) struct Spectrum {
    /// Descending, with rounding noise set to zero.
    pub values: Vec<f64>,
    pub total: f64,
    /// How many can be above zero.
    pub all: usize,
    /// n.
    pub samples: usize,
    /// n, less one for the mean.
    pub freedom: usize,
    /// The sum of squares of each column that varies. A constant one is no evidence about the noise.
    pub squares: Vec<f64>,
    /// Why only the leading values are known, if so.
    partial: Option<String>,
    is_kernel: bool,
    /// A value over `divisor`, times `unit`², is a variance.
    divisor: f64,
    unit: f64,
}

/// The multiplications for all the eigenvalues of a matrix, with the slower kind weighted up.
pub(super) fn work(rows: usize, columns: usize) -> f64 {
    let (cells, order) = (rows as f64 * columns as f64, rows.min(columns) as f64);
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
        let ((rows, columns), moments) = (data.shape(), data.moments()?);
        let (samples, order) = (data.samples(), rows.min(columns));
        let divisor = (samples - data.preprocessing().ddof) as f64;
        let scaled = moments.deviation.iter().zip(&moments.frame.scale);
        let squares = scaled.map(|(deviation, scale)| (deviation * scale).powi(2) * divisor);
        let squares: Vec<f64> = squares.filter(|&sum| sum > 0.0).collect();
        let freedom = samples - usize::from(data.is_centered());
        let is_kernel = backend.describe().family == Family::Kernel;
        let all = if is_kernel { freedom } else { freedom.min(squares.len()) }.max(1);
        let partial = if is_kernel {
            Some("it assumes noise in the columns, and a kernel has none".into())
        } else if order > WHOLE {
            Some(format!("it needs every variance, so min(n, d) must be at most {WHOLE}"))
        } else if data.is_partial() || 48.0 * (order as f64).powi(2) > request.memory {
            Some("it needs every variance, and that takes more memory".into())
        } else {
            (work(rows, columns) > allowed).then(|| SLOW.into())
        };
        let (mut values, total, unit) = if partial.is_none() {
            (every_value(data, all, request.tolerance.precision)?, moments.total, moments.unit)
        } else {
            let count = if data.dropped()? > 0.0 { request.count } else { LEADING.min(all) };
            let mut found =
                Decomposition::solve(backend, data, &Request { count, share: None, ..*request })?;
            found.values.truncate(count);
            let (total, unit) = found.total_and_unit(moments);
            (found.values, total, unit)
        };
        let floor = Tolerance::rounding(request.tolerance.precision).powi(2) * values[0];
        values.iter_mut().filter(|value| **value <= floor).for_each(|value| *value = 0.0);
        Ok(Self {
            values,
            total,
            all,
            samples,
            freedom,
            squares,
            partial,
            is_kernel,
            divisor,
            unit,
        })
    }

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
            Rule::GavishDonoho | Rule::Minka => self.partial.clone(),
            Rule::Parallel => self.partial.clone().or_else(|| slow(self.all)),
            Rule::Stability | Rule::Cv if self.is_kernel => self.partial.clone(),
            _ if data.is_summarized() => Some("it needs all the rows in memory".into()),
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
        let (values, last) = (&self.values, self.values.len() - 1);
        let depth = |j: &usize| {
            values[0] + (values[last] - values[0]) * (*j as f64 / last as f64) - values[*j]
        };
        let deepest = (1..last).max_by(|a, b| depth(a).total_cmp(&depth(b)));
        // A scree with no bend towards the origin falls most at its end.
        let is_flat = values[0] - values[last] <= 1e-9 * values[0];
        if is_flat { 0 } else { deepest.filter(|j| depth(j) > 0.0).unwrap_or(last) }
    }

    /// The jth longest of p pieces is expected to be (1/j + … + 1/p)/p of the stick.
    pub fn broken_stick(&self) -> Answer {
        let mut tails = vec![0.0; self.all + 1];
        (0..self.all).rev().for_each(|j| tails[j] = tails[j + 1] + 1.0 / (j + 1) as f64);
        match self.count_above(|j| tails[j] * self.total / self.all as f64) {
            count if count == self.values.len() && count < self.all => Err(too_many(count)),
            count => Ok(count),
        }
    }
}

const SLOW: &str = "it is slow on data this large, so it is left to `choose`";

/// The first `count` eigenvalues of AᵀA: from the Gram matrix if that keeps six digits of the last.
fn every_value(data: Data<'_>, count: usize, precision: Precision) -> Result<Vec<f64>> {
    let ((rows, columns), data) = (data.shape(), data.in_f64());
    let tall = if rows < columns { data.transposed() } else { data };
    let mut values = eigenvalues(tall.gram()?.matrix.as_ref())?;
    values.resize(count, 0.0);
    if precision == Precision::F64 && values[count - 1] < 1e6 * f64::EPSILON * values[0] {
        values = eigen_by_svd(tall.triangle(None)?.as_ref(), 0)?.values;
        values.resize(count, 0.0);
    }
    Ok(values)
}
