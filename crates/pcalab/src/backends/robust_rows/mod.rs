mod trimming;

use crate::analysis::analyse_copy;
use crate::classical::Cheapest;
use crate::model::Projection;
use crate::options::DEFAULT_COMPONENTS;
use crate::{
    Abilities, Access, Accuracy, Alternative, Backend, Components, Cost, Data, Decomposition,
    Description, Error, Family, Job, Note, NoteKind, Parameter, Remedy, Request, Result, Setting,
};

/// Unless k is given, there are at least this many rows for each component.
const ROWS_A_COMPONENT: usize = 5;

/// Robust PCA for whole bad rows: classical PCA of the rows that are not outliers.
///
/// **Method.** Spherical PCA gives a start that outliers cannot drag far. The half of the rows
/// nearest to it is refitted and chosen again, three times. That core then takes in every row within
/// its [`ControlLimits`](crate::robust::ControlLimits), and is refitted, until it stops growing. Each row is
/// judged as if it had been left out of the fit. If the rows that it keeps hold a tight cluster,
/// all this is done again without it.
///
/// **Cost.** About twenty classical fits, and two copies of the data.
///
/// **Accuracy.** It withstands about a third of the rows being outliers, if they stand clear.
/// The cut-offs assume one roughly normal cloud: a separate cluster or a long tail is flagged too.
///
/// ```
/// use pcalab::{Mat, Pca, backends::RobustRows};
/// let mut data = Mat::from_fn(50, 3, |i, j| ((i * (j + 2)) as f64).sin());
/// data[(7, 0)] = 100.0;
/// let model = Pca::new().fit_with(&RobustRows::default(), &data)?;
/// assert!(model.fence().is_some_and(|fence| fence.flagged == 1));
/// assert!(model.distances(&data)?[7].score > 100.0);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RobustRows {
    /// The chance that a good row stays within each of the two cut-offs.
    pub level: f64,
}

impl Default for RobustRows {
    fn default() -> Self {
        Self { level: 0.999 }
    }
}

impl Backend for RobustRows {
    fn describe(&self) -> Description {
        Description {
            name: "robust-rows",
            method: "PCA without the outlying rows, found from spherical PCA",
            family: Family::Robust,
            accuracy: Accuracy::Stable,
            access: Access::Dense,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let copy = job.scalar(4.0 * job.rows as f64 * job.columns as f64);
        (Cheapest.cost(job) + copy + job.pass(100 + 4 * job.components)) * 20.0
            + Cost::matrix(job.rows, 2 * job.columns)
    }

    fn abilities(&self) -> Abilities {
        Abilities { flags_rows: true, ..Abilities::of(self.describe()) }
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        if !(0.9..=0.999_999).contains(&self.level) {
            return Err(Error::setting(Parameter::RobustLevel, self.level, "from 0.9 to 0.999999"));
        }
        let source = data.rows()?;
        let rows = source.shape().0;
        let mut options = request.options;
        let count = match options.components {
            Components::Count(count) => count,
            _ => request.count.min(rows / ROWS_A_COMPONENT).clamp(1, DEFAULT_COMPONENTS),
        };
        if matches!(options.components, Components::Default | Components::All) {
            options = options.components(count);
        }
        let least_rows = trimming::least_rows(count);
        if rows < least_rows {
            let reason =
                format!("k = {count} takes at least {least_rows} rows, and there are {rows}");
            let remedies = [Remedy::Lower(Parameter::Components), Remedy::Use(Alternative::Auto)];
            return Err(Error::unsuited("robust-rows", reason, remedies));
        }

        let trimmed = trimming::trim(source, &options.plain(), count, self.level)?;
        // The start and each refit read the rows to copy them, to fit them and to measure them.
        data.count_passes(3 * (1 + trimmed.iterations));
        data.count_iterations(trimmed.iterations);
        let mut solution = analyse_copy(trimmed.rows.source().into(), &options, data)?;
        if 5 * trimmed.limits.flagged > rows {
            let text = "over a fifth of the rows are flagged, so they may be a group of their own, \
                        or the data may be far from normal";
            solution.pairs.notes.push(Note::new(NoteKind::DoubtfulFit, text));
        }
        solution.pairs.shortfall = trimmed.shortfall.or(solution.pairs.shortfall);
        solution.completion.variances.samples = rows;
        solution.completion.projection = Projection::Screening(trimmed.limits);
        Ok(solution.into_decomposition())
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting {
            key: "level",
            help: "the chance that a good row stays within each cut-off",
            value: &mut self.level,
        }]
    }
}
