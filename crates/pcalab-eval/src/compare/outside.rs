//! A solver that knows nothing of pcalab, as an entry in a comparison.

use std::sync::{Mutex, PoisonError};

use pcalab::backends::Auto;
use pcalab::{
    Access, Accuracy, Answer, Backend, Cost, Data, Decomposition, Description, Error, Family, Job,
    Request, Result, Source, Stored,
};

/// A function from rows and k to an [`Answer`], or to the reason why there is none.
///
/// It gets the rows as they were given, so it must centre them; in a standardised comparison it gets
/// them standardised. Its first k pairs are judged in the order given. Its memory and passes are unknown.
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

    fn cost(&self, job: &Job) -> Cost {
        Auto.cost(job) + Cost::matrix(job.rows, job.columns)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let (rows, columns) = data.shape();
        let unit = data.unit()?;
        let entry = data.entries()?;
        let standardised = (data.preprocessing().standardize)
            .then(|| Stored::from_fn(data.precision(), data.shape(), |i, j| unit * entry(i, j)));
        let failure = |reason| Error::Backend { backend: self.name, reason };
        let answer =
            (self.solve)(standardised.as_ref().map_or(data.rows()?, Stored::source), request.count)
                .map_err(failure)?;
        let Answer { components, variances, .. } = &answer;
        if components.shape() != (variances.len(), columns) {
            return Err(failure(format!(
                "it gave {} variances and {} × {} components, where k = {} calls for k variances and k × {columns}",
                variances.len(),
                components.nrows(),
                components.ncols(),
                request.count
            )));
        }
        if let Some(index) = components.row_iter().position(|axis| axis.norm_l2() == 0.0) {
            return Err(failure(format!("the axis of PC{} is all zeros", index + 1)));
        }
        let divisor = (rows - data.preprocessing().ddof) as f64;
        let values = variances.iter().map(|variance| variance / unit / unit * divisor).collect();
        let axes = components.transpose().to_owned();
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        Ok(Decomposition::stable(values, axes, data.precision()))
    }

    fn outside_answer(&self) -> Option<Answer> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
