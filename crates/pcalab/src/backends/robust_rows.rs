use super::Auto;
use crate::data::check_finite;
use crate::robust::{Cleaned, trimming};
use crate::{
    Access, Accuracy, Alternative, Backend, Components, Cost, Data, Decomposition, Description,
    Error, Family, Job, Parameter, Pca, Remedy, Request, Result, Setting, Source,
};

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
        (Auto.cost(job) + copy + job.pass(100 + 4 * job.components)) * 20.0
            + Cost::matrix(job.rows, 2 * job.columns)
    }

    fn clean(&self, source: Source<'_>, pca: &Pca) -> Result<Option<Cleaned>> {
        if !(0.9..=0.999_999).contains(&self.level) {
            return Err(Error::setting(Parameter::RobustLevel, self.level, "from 0.9 to 0.999999"));
        }
        check_finite(source)?;
        let (rows, asked) = (source.shape().0, pca.job(source, Family::Robust)?.components);
        let count = match pca.components {
            Components::Count(_) => asked,
            _ => asked.min(rows / 5).clamp(1, 10),
        };
        if rows < 2 * (count + 2) {
            let reason = format!(
                "k = {count} takes at least {} rows, and there are {rows}",
                2 * (count + 2)
            );
            let remedies = [Remedy::Lower(Parameter::Components), Remedy::Use(Alternative::Auto)];
            return Err(Error::unsuited("robust-rows", reason, remedies));
        }
        let pca = match pca.components {
            Components::Default | Components::All => pca.components(count),
            _ => *pca,
        };
        trimming::trim(source, &pca, count, self.level).map(Some)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Auto.decompose_unnamed(data, request)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting {
            key: "level",
            help: "the chance that a good row stays within each cut-off",
            value: &mut self.level,
        }]
    }
}
