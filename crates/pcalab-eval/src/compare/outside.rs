//! A Rust function that knows nothing of pcalab, as an entry in a comparison.

use std::sync::{Mutex, PoisonError};

use pcalab::backends::Auto;
use pcalab::{
    Abilities, Access, Accuracy, Answer, Backend, Cost, Data, Decomposition, Description, Error,
    Family, Job, Request, Result, Source, Stored,
};

use crate::solver::Solution;

/// A function from rows and k to an [`Answer`], or to the reason why there is none.
///
/// It gets the rows as they were given, so it must centre them; in a standardised comparison it gets
/// them standardised. Its first k pairs are judged in the order given. Its memory and passes are unknown.
/// It has no way to hear of weights or that the data is not to be centred, so it is skipped then.
/// For sparse data, settings or another family, write a [`Solver`](crate::Solver).
pub struct Outside<F> {
    name: &'static str,
    solve: F,
    last: Mutex<Option<Answer>>,
}

impl<F: Fn(Source<'_>, usize) -> Result<Answer, String> + Send + Sync> Outside<F> {
    /// `solve`, under `name`.
    pub fn new(name: &'static str, solve: F) -> Self {
        Self { name, solve, last: Mutex::new(None) }
    }
}

impl<F: Fn(Source<'_>, usize) -> Result<Answer, String> + Send + Sync> Backend for Outside<F> {
    fn describe(&self) -> Description {
        Description {
            name: self.name,
            method: "an outside solver",
            family: Family::Classical,
            // It has no way to report a miss, so the judge's word is the only one.
            accuracy: Accuracy::Approximate,
            access: Access::Dense,
        }
    }

    fn abilities(&self) -> Abilities {
        Abilities { weights: false, uncentred: false, ..Abilities::of(self.describe()) }
    }

    fn cost(&self, job: &Job) -> Cost {
        Auto.cost(job) + Cost::matrix(job.rows, job.columns)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let columns = data.shape().1;
        let unit = data.unit()?;
        let standardised;
        let mut rows = data.rows()?;
        if data.preprocessing().standardize {
            let entry = data.entries()?;
            standardised =
                Stored::from_fn(data.precision(), data.shape(), |i, j| unit * entry(i, j));
            rows = standardised.source();
        }
        let failure = |reason| Error::Backend { backend: self.name, reason };
        let answer = (self.solve)(rows, request.count).map_err(failure)?;
        let Answer { components, variances, .. } = &answer;
        Solution::check_axes(components, variances.len().max(request.count), columns)
            .map_err(failure)?;
        if components.nrows() != variances.len() {
            return Err(failure("it gave more components than variances".into()));
        }
        let divisor = data.divisor();
        let values = variances.iter().map(|variance| variance / unit / unit * divisor).collect();
        let axes = components.transpose().to_owned();
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        Ok(Decomposition::stable(values, axes, data.precision()))
    }

    fn outside_answer(&self) -> Option<Answer> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
