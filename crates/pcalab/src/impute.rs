//! Fitting data with gaps, so that the model can fill those of new rows in the same way.

use rayon::prelude::*;

use crate::backends::Auto;
use crate::choose::{count_for_share, nothing_stands_out};
use crate::data::check_no_infinity;
use crate::gap_pattern;
use crate::ppca::Ppca;
use crate::{
    Alternative, Backend, Components, Effort, Error, Model, Note, NoteKind, Pca, Preprocessing,
    Remedy, Result, Source, Stored, ppca,
};

/// What is done about cells that are NaN.
///
/// ```
/// use pcalab::{Impute, Pca};
/// let rows = [[1.0, 2.1], [2.0, 3.9], [3.0, f64::NAN], [4.0, 8.1], [5.0, 9.9], [9.0, 18.0]];
/// let model = Pca::new().components(1).impute(Impute::PPCA).fit(&rows)?;
/// assert!((model.impute(&rows)?[(2, 1)] - 6.0).abs() < 0.05);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Impute {
    /// Each is filled with the mean of its column, which shrinks the variances.
    Mean,
    /// Probabilistic PCA is fitted to the cells that are there, by EM. With [`Auto`] that is the model,
    /// and its variances allow for the gaps. By default k is
    /// also at most a fifth of the cells in a column. Any other backend is given the data as it fills it.
    Ppca {
        /// The steps after which EM gives up.
        most_steps: usize,
    },
    /// The same, but only to fill the gaps, whatever the backend.
    ByPpca,
}

impl Impute {
    /// Probabilistic PCA, with up to 2,000 steps.
    pub const PPCA: Self = Self::Ppca { most_steps: MOST_STEPS };
}

const MOST_STEPS: usize = 2000;
/// The model from which gaps are drawn for the rules for k needs few steps, and stops at this gain for each cell.
const DRAW_GAIN: f64 = 2e-5;
const DRAW_STEPS: usize = 60;
/// Its most components, in general and for a quick scree.
const DRAW_RANK: usize = 64;
const QUICK_DRAW_RANK: usize = 16;

/// Each column's moments, over its cells that are there.
pub(crate) struct Observed {
    pub mean: Vec<f64>,
    pub deviation: Vec<f64>,
    pub gaps: usize,
}

impl Observed {
    fn of(source: Source<'_>, preprocessing: Preprocessing) -> Result<Self> {
        check_no_infinity(source)?;
        let (rows, columns) = source.shape();
        let column = |j: usize| {
            let cells: Vec<f64> =
                (0..rows).map(|i| source.get(i, j)).filter(|cell| !cell.is_nan()).collect();
            let (&first, count) =
                (cells.first().ok_or(Error::Empty { is_row: false, index: j })?, cells.len());
            let mean = first + cells.iter().map(|cell| cell - first).sum::<f64>() / count as f64;
            let length = pcalab_linalg::faer::Col::from_fn(count, |i| cells[i] - mean).norm_l2();
            let deviation =
                length / (count.saturating_sub(preprocessing.ddof).max(1) as f64).sqrt();
            Ok((mean, preprocessing.scale(columns - 1 - j, (mean, deviation), count), rows - count))
        };
        let found: Vec<Result<_>> = (0..columns).into_par_iter().map(column).collect();
        let (mean, deviation, gaps): (_, _, Vec<usize>) =
            found.into_iter().collect::<Result<_>>()?;
        Ok(Self { mean, deviation, gaps: gaps.iter().sum() })
    }

    /// The most components that so many `rows` support. Each column has k loadings to be fitted from its
    /// own cells, and with under five cells for each, they fit the noise.
    fn supported(&self, rows: usize) -> usize {
        let columns = self.mean.len();
        ((rows * columns - self.gaps) / (5 * columns)).max(1)
    }
}

/// A copy of `rows` in which each NaN has the entry of `values` for its column.
pub fn filled_with(values: &[f64], rows: Source<'_>) -> Stored {
    Stored::from_fn(rows.precision(), rows.shape(), |i, j| {
        Some(rows.get(i, j)).filter(|cell| !cell.is_nan()).unwrap_or(values[j])
    })
}

impl Pca {
    pub(crate) fn fit_with_gaps(
        &self,
        how: Impute,
        backend: &dyn Backend,
        source: Source<'_>,
    ) -> Result<Model> {
        let complete = Self { impute: None, ..*self };
        let job = self.job(source, backend.describe().family)?;
        if source.density().is_some() {
            // A cell that is not stored is a zero, and not a gap.
            return complete.fit_source(backend, source);
        }
        let observed = Observed::of(source, self.preprocessing)?;
        let asks_for_k = self.scree.is_some() || matches!(self.components, Components::Rule(_));
        if observed.gaps > 0 && asks_for_k {
            return self.choose_with_gaps(how, backend, source, &observed);
        }
        let copy = (observed.gaps > 0).then(|| filled_with(&observed.mean, source));
        let filled = copy.as_ref().map_or(source, Stored::source);
        if how == Impute::Mean {
            let mut model = complete.fit_source(backend, filled)?;
            model.gaps.fill = Some(observed.mean);
            return Ok(model);
        }
        if !self.preprocessing.center {
            return Err(Error::invalid("centring", "off", "on for probabilistic PCA"));
        }
        let most_steps =
            if let Impute::Ppca { most_steps } = how { most_steps } else { MOST_STEPS };
        let fit = |options: Self| {
            ppca::fit(&options, source, &observed, options.fit_source(&Auto, filled)?, most_steps)
        };
        let (most, cells) =
            ((job.rows - 1).min(job.columns), job.rows * job.columns - observed.gaps);
        let supported = if observed.gaps > 0 { observed.supported(job.rows) } else { most };
        if how == Impute::ByPpca || backend.describe().name != "auto" {
            // A filled cell needs few digits, and each row should keep half of its cells to spare.
            let count = supported.min(cells.div_ceil(2 * job.rows)).min(most).clamp(1, 10);
            let guide = fit(complete.plain().components(count).tolerance(1e-5))?;
            let mut model = complete.fit_source(backend, guide.impute_source(source)?.source())?;
            model.run.notes.extend((observed.gaps > 0).then(|| {
                Note::new(
                    NoteKind::BiasedByMissingValues,
                    "filled cells hold no noise, so the small variances are too low",
                )
                .with([Remedy::Use(Alternative::Auto)])
            }));
            model.run.shortfall = gap_pattern::disconnection(source).or(model.run.shortfall);
            return Ok(Model { ppca: guide.ppca, ..model });
        }
        let unturned = Self { whitening: None, ..complete };
        let mut model = match self.components {
            // Filling with means spreads the variance, so it gives too many components: enough to count.
            Components::Share(share) if observed.gaps > 0 => {
                let generous = fit(unturned)?;
                let (variances, total) = (&generous.explained_variance, generous.total_variance);
                match count_for_share(variances, total, most, share, source.precision()) {
                    Some(count) if count < generous.n_components() => {
                        fit(unturned.components(count))?
                    }
                    _ => generous,
                }
            }
            Components::Default => fit(unturned.components(job.components.min(supported)))?,
            _ => fit(unturned)?,
        };
        if observed.gaps > 0 && model.n_components() > supported {
            model.run.notes.push(Note::new(NoteKind::BiasedByMissingValues, format!(
                "a column has too few cells for more than {supported} components; with more, the later variances are too high and the gaps are filled less well")));
        }
        model.with_whitening(self.whitening)
    }

    /// Runs the rules for k on a draw of the gaps, and then fits the data with the k that is wanted.
    fn choose_with_gaps(
        &self,
        how: Impute,
        backend: &dyn Backend,
        source: Source<'_>,
        observed: &Observed,
    ) -> Result<Model> {
        let has_rule = matches!(self.components, Components::Rule(_));
        let is_quick = !has_rule && self.scree == Some(Effort::Quick);
        let drawn = match self.draw_gaps(source, observed, is_quick) {
            Err(error) if is_quick => {
                let mut model =
                    Self { scree: None, ..*self }.fit_with_gaps(how, backend, source)?;
                model.run.notes.push(Note::new(
                    NoteKind::NoScree,
                    format!("there is no scree, since the gaps cannot be drawn: {error}"),
                ));
                return Ok(model);
            }
            drawn => drawn?,
        };
        let complete = Self { impute: None, whitening: None, ..*self };
        let survey = if has_rule { complete } else { complete.components(1) };
        let survey = survey.fit_source(backend, drawn.source())?;
        drop(drawn);

        let components =
            if has_rule { Components::Count(survey.n_components()) } else { self.components };
        let mut model =
            Self { components, scree: None, ..*self }.fit_with_gaps(how, backend, source)?;
        model.run.rule = survey.run.rule;
        let verdict = survey.run.rule.map(nothing_stands_out);
        model.run.notes.extend(verdict.filter(|note| survey.run.notes.contains(note)));
        model.scree = match (survey.scree, self.components) {
            (Some(scree), Components::Share(share)) => Some(scree.with_share(share)?),
            (scree, _) => scree,
        };
        Ok(model)
    }

    /// `source` with its gaps drawn from probabilistic PCA.
    fn draw_gaps(&self, source: Source<'_>, observed: &Observed, is_quick: bool) -> Result<Stored> {
        let (rows, columns) = source.shape();
        let filled = filled_with(&observed.mean, source);
        let gain = (DRAW_GAIN * columns as f64).min(0.5);
        let most = if is_quick { QUICK_DRAW_RANK } else { DRAW_RANK };
        let fit = |rank: usize| {
            let options = self.plain().center(true).components(rank).tolerance(gain);
            let start = options.fit_source(&Auto, filled.source())?;
            let model = ppca::fit(&options, source, observed, start, DRAW_STEPS)?;
            Ok(model.ppca.expect("probabilistic PCA gives its distribution"))
        };
        let cells = rows * columns - observed.gaps;
        let most = most.min(rows - 1).min(columns - 1).max(1);
        Ok(Ppca::of_best_rank(source, cells, most, fit)?.draw(source, self.seed))
    }
}
