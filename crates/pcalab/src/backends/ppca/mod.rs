mod estimate;

use self::estimate::{Incomplete, NAME};
use crate::classical::Cheapest;
use crate::options::count_for_share;
use crate::{
    Abilities, Access, Accuracy, Backend, Components, Cost, Data, Decomposition, Description,
    Family, Impute, Job, Note, NoteKind, Pca, Request, Result, Setting, Work,
};

/// The steps of EM that the cost model expects.
const USUAL_STEPS: f64 = 50.0;

/// Probabilistic PCA, fitted to the cells that are there (Tipping and Bishop, JRSS B 61(3), 1999).
///
/// **Method.** A row is μ + W·z + σ·e, for standard normal z and e. With no missing values, the maximum
/// of the likelihood is classical PCA, with σ² the mean of the d − k variances left out. That closed
/// form, on data filled with means, is the start for EM, which is restarted where it could be misled.
/// By default k is at most a fifth of the cells in a column.
///
/// **Cost.** About n·(d + k)·k² operations a step, two copies of the data, and d·k² numbers a thread.
///
/// **Accuracy.** It assumes that whether a cell is missing does not depend on its value. NaN marks a
/// missing cell, in the data and in the rows that the model is later given.
///
/// ```
/// use pcalab::{Pca, backends::Ppca};
/// let rows = [[1.0, 2.1], [2.0, 3.9], [3.0, f64::NAN], [4.0, 8.1], [5.0, 9.9], [9.0, 18.0]];
/// let model = Pca::new().components(1).fit_with(&Ppca::default(), &rows)?;
/// assert!((model.impute(&rows)?[(2, 1)] - 6.0).abs() < 0.05);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Ppca {
    /// The steps after which EM gives up.
    pub most_steps: usize,
}

impl Default for Ppca {
    fn default() -> Self {
        Self { most_steps: Impute::MOST_STEPS }
    }
}

impl Backend for Ppca {
    fn describe(&self) -> Description {
        Description {
            name: NAME,
            method: "probabilistic PCA of the cells that are there, by EM",
            family: Family::Classical,
            accuracy: Accuracy::ToTolerance,
            access: Access::Dense,
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            weights: false,
            uncentred: false,
            missing_values: true,
            fits_ppca: true,
            ..Abilities::of(self.describe())
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let count = job.components as f64;
        let step = job.rows as f64 * (job.columns as f64 + count) * count * count;
        Cheapest.cost(job)
            + job.work(Work::Arithmetic, USUAL_STEPS * step, job.threads)
            + Cost::matrix(job.rows, job.columns)
            + Cost::numbers(estimate::bytes(job.rows, job.columns, job.components) / 8.0)
    }

    /// With a share of the variance k is not known yet, so EM checks its own memory.
    fn least_memory(&self, job: &Job) -> f64 {
        Cheapest.least_memory(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let rows = Incomplete::new(data)?;
        let options = request.options.plain();
        let fit =
            |components: Components| rows.fit(&Pca { components, ..options }, self.most_steps);
        if rows.observed.missing == 0 {
            return Ok(fit(options.components)?.into_decomposition());
        }
        let (count, columns) = data.shape();
        let supported = rows.observed.supported_components(count);
        let mut solution = match options.components {
            Components::Default => fit(Components::Count(request.count.min(supported)))?,
            // Filling with means spreads the variance, so the start has too many components: enough to count.
            Components::Share(share) => {
                let generous = fit(options.components)?;
                let variances = &generous.completion.variances;
                let largest_rank = (count - 1).min(columns);
                let precision = data.entry_precision();
                match count_for_share(
                    &variances.explained,
                    variances.total,
                    largest_rank,
                    share,
                    precision,
                ) {
                    Some(enough) if enough < variances.explained.len() => {
                        fit(Components::Count(enough))?
                    }
                    _ => generous,
                }
            }
            given => fit(given)?,
        };
        if solution.pairs.axes.ncols() > supported {
            let text = format!(
                "a column has too few cells for more than {supported} components; with more, \
                 the later variances are too high and the gaps are filled less well"
            );
            solution.pairs.notes.push(Note::new(NoteKind::BiasedByMissingValues, text));
        }
        Ok(solution.into_decomposition())
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting {
            key: "steps",
            help: "steps after which EM gives up",
            value: &mut self.most_steps,
        }]
    }
}
