use crate::classical::{Cheapest, Svd};
use crate::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Precision,
    Request, Result, Setting, Summary, Tolerance,
};

/// One pass of rank-l updates, for a source that cannot be read twice and is too wide to summarise.
///
/// **Method.** After Ross, Lim, Lin and Yang (IJCV 77, 2008). It keeps the leading l = 2·k +
/// `oversampling` directions of the rows so far, stacks the next rows and the shift of the mean under
/// them, and takes the leading l again. It is a [`Summary::sketch`].
///
/// **Cost.** About 30·n·d·l operations, and a few d × 3·l matrices.
///
/// **Accuracy.** Exact if the rank is at most l. Otherwise no variance is too large, and the variance
/// that was dropped on the way bounds every residual.
///
/// ```
/// use pcalab::{Pca, backends::Incremental};
/// let model = Pca::new().fit_with(&Incremental::default(), &[[3.0, 1.0], [-3.0, 1.0], [0.0, -2.0]])?;
/// assert!((model.explained_variance()[0] - 9.0).abs() < 1e-12);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Incremental {
    /// Directions kept beyond 2·k.
    pub oversampling: usize,
}

impl Default for Incremental {
    fn default() -> Self {
        Self { oversampling: 20 }
    }
}

impl Incremental {
    fn rank(&self, count: usize) -> usize {
        count.saturating_mul(2).saturating_add(self.oversampling)
    }
}

impl Backend for Incremental {
    fn describe(&self) -> Description {
        Description {
            name: "incremental",
            method: "rank-k updates, in one pass",
            family: Family::Classical,
            accuracy: Accuracy::Approximate,
            access: Access::OnePass,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        let rank = self.rank(job.components).min(job.short_side());
        let step = (2 * rank).max(64).min(job.rows);
        let update = Job {
            rows: rank + step,
            components: rank,
            density: 1.0,
            precision: Precision::F64,
            ..*job
        };
        let copies =
            job.scalar(4.0 * update.rows as f64 * job.columns as f64) + update.bookkeeping();
        let each =
            Cheapest.cost(&update) + copies + Cost::matrix(3 * update.rows + 2 * rank, job.columns);
        let steps = Cost { passes: 1.0, ..each * (job.rows as f64 / step as f64).ceil() };
        job.bookkeeping() + job.moments().then(steps).then(job.gram_times(job.components))
    }

    fn error(&self, job: &Job) -> Option<f64> {
        let rank = self.rank(job.components);
        let dropped = if rank < job.short_side() {
            job.decay.past((rank + 1 - job.components) as f64)
        } else {
            0.0
        };
        Some(dropped.max(Svd.error(job)?))
    }

    fn sketch_rank(&self, count: usize) -> Option<usize> {
        Some(self.rank(count))
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let Ok(samples) = data.samples() else {
            // A stream was sketched as it was read.
            return Cheapest.decompose(data, request);
        };
        let preprocessing = data.preprocessing();
        let moments = data.moments()?;
        let mut sketch =
            Summary::sketch(data.shape().1, self.rank(request.count), preprocessing.standardize);
        sketch.add_samples(samples)?;
        data.count_passes(1);
        let shared = sketch.share(moments.clone(), preprocessing, request.count);
        let tolerance = Tolerance { precision: Precision::F64, ..request.tolerance };
        let request = Request { tolerance, ..request.with_count(request.count) };
        let mut found = Cheapest.decompose(Data::new(&shared), &request)?;
        found.values.truncate(found.axes.ncols());
        // With all the rows at hand, `fit` can measure the true residuals.
        found.residuals = None;
        Ok(found)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting {
            key: "oversampling",
            help: "directions kept beyond 2·k",
            value: &mut self.oversampling,
        }]
    }
}
