//! The eigenvalues that the rules look at, and the two rules that need nothing else.

use super::effort::{FOLDS, Form, MOST_TRIED, repeated_work, work};
use super::pools::Columns;
use super::whole::Whole;
use crate::backend::solve;
use crate::scree::{Verdict, too_many};
use crate::{Backend, Data, Effort, Mat, Pca, Precision, Request, Result, Rule, Tolerance};

/// The multiplications that [`Effort::Quick`] allows for the whole spectrum, and for each rule.
const QUICK_SPECTRUM: f64 = 4e11;
const QUICK_RULE: f64 = 1e11;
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
    /// The form in which the rows are refitted.
    pub form: Form,
    /// In [`Form::Span`], the rows of A along each of its axes that has any variance.
    pub coordinates: Mat<f64>,
    /// Why only the leading values are known, if so.
    partial: Option<String>,
    has_axes: bool,
    /// A value over `divisor`, times `unit`², is a variance.
    divisor: f64,
    unit: f64,
}

impl Spectrum {
    /// All the values, if the `request` allows the work that they take.
    pub fn of(backend: &dyn Backend, data: Data<'_>, request: &Request) -> Result<Self> {
        let options = &request.options;
        let is_quick = options.scree == Some(Effort::Quick) && options.rule().is_none();
        let allowed = if is_quick { QUICK_SPECTRUM } else { f64::INFINITY };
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
            form: Form::of(data),
            coordinates: Mat::new(),
            partial: why_partial(has_axes, data, request.memory, allowed),
            has_axes,
            divisor,
            unit: moments.unit,
        };
        let is_run = |rule: Rule| options.scree.is_some() || options.rule() == Some(rule);
        let refits = |rule: Rule| is_run(rule) && spectrum.refusal(rule, data, options).is_none();
        let has_span = spectrum.partial.is_none() && (refits(Rule::Stability) || refits(Rule::Cv));
        if spectrum.form == Form::Span && !has_span {
            spectrum.form = Form::Given;
        }
        if spectrum.partial.is_none() {
            let precision = request.tolerance.precision;
            let whole =
                Whole::of(data, spectrum.largest_rank, precision, spectrum.form == Form::Span)?;
            spectrum.values = whole.values;
            spectrum.coordinates = whole.vectors;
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
        if spectrum.form != Form::Given && !spectrum.is_clear_of_rounding(data)? {
            spectrum.form = Form::Given;
            spectrum.coordinates = Mat::new();
        }
        let rank = spectrum.rank();
        let vectors = &mut spectrum.coordinates;
        vectors.truncate(vectors.nrows(), rank.min(vectors.ncols()));
        for (mut vector, value) in vectors.col_iter_mut().zip(&spectrum.values) {
            vector *= value.sqrt();
        }
        Ok(spectrum)
    }

    /// How many values are above zero.
    pub fn rank(&self) -> usize {
        self.values.partition_point(|&value| value > 0.0)
    }

    /// Whether each value is plainly real or plainly zero. Otherwise only the given rows can tell, since
    /// condensed ones have lost the precision and the origin of the entries.
    fn is_clear_of_rounding(&self, data: Data<'_>) -> Result<bool> {
        let moments = data.moments()?;
        let precision = data.entry_precision();
        // The rounding of all the columns together bounds any value that it can make (Weyl).
        let all_columns = Mat::full(data.shape().1, 1, 1.0);
        let rounding = moments.rounding_along(all_columns.col(0), precision, data.rounded_mass());
        let is_real = |value: f64| value / self.total > rounding / moments.total;
        // A refit can find components under the floor of `f32`, but not under that of `f64`.
        let zeros_are_sure = precision == Precision::F64 && self.partial.is_none();
        Ok(self.values.iter().all(|&value| is_real(value) || (value == 0.0 && zeros_are_sure)))
    }

    /// The variance that an eigenvalue stands for.
    pub fn variance(&self, value: f64) -> f64 {
        value / self.divisor * self.unit * self.unit
    }

    /// The form of the rows that `rule` refits. `cv` takes the columns in strips, which sparse data lacks.
    pub fn form_for(&self, rule: Rule, data: Data<'_>) -> Form {
        let needs_strips = rule == Rule::Cv && self.form == Form::Span;
        if needs_strips && data.density().is_some() { Form::Given } else { self.form }
    }

    /// The multiplications of a `rule` that draws noise or refits the rows.
    fn work_of(&self, rule: Rule, data: Data<'_>) -> f64 {
        let rank = self.largest_rank;
        let columns = self.squares.len();
        match (rule, self.form_for(rule, data)) {
            (Rule::Parallel, _) => {
                repeated_work(rank, Columns::new(&self.squares, rank).width(rank))
            }
            (Rule::Cv, Form::Span) => {
                let axes = (FOLDS * MOST_TRIED.min(rank) * self.samples) as f64 * columns as f64;
                Form::Span.work(self.samples, columns) + axes
            }
            (_, form) => form.work(self.samples, columns),
        }
    }

    /// Why `rule` cannot be used under these `options`.
    pub fn refusal(&self, rule: Rule, data: Data<'_>, options: &Pca) -> Option<String> {
        let is_quick = options.scree == Some(Effort::Quick) && options.rule() != Some(rule);
        let slow = || (is_quick && self.work_of(rule, data) > QUICK_RULE).then(|| SLOW.into());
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
            Rule::Parallel => self.partial.clone().or_else(slow),
            Rule::Stability | Rule::Cv if !self.has_axes => self.partial.clone(),
            _ if !data.is_in_memory() => Some("it needs all the rows in memory".into()),
            _ if data.has_weights() => Some("it assumes that every row has the same weight".into()),
            _ if self.samples < 6 => Some("it needs at least 6 rows".into()),
            _ => slow(),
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
    } else if !data.has_whole_spectrum() || 48.0 * (order as f64).powi(2) > memory {
        Some("it needs every variance, and that takes more memory".into())
    } else if work(rows, columns) > allowed {
        Some(SLOW.into())
    } else {
        None
    }
}
