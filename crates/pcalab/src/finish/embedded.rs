//! The conventions for the eigenpairs of a kernel matrix.

use crate::backend::{Miss, check_memory};
use crate::kernel::Embedding;
use crate::model::{Eigenvalues, Projection};
use crate::signs::{negate, points_backwards};
use crate::{
    Backend, Completion, Data, Decomposition, Encoder, Error, Mat, Note, Parameter, Precision,
    Remedy, Request, Result,
};

impl Decomposition {
    /// The answer of a kernel `backend`, whose `solve` finds at least [`Request::count`] components. With
    /// a share of the variance, `solve` is asked for twice as many until it has found enough.
    pub fn embedded(
        backend: &dyn Backend,
        data: Data<'_>,
        request: &Request,
        solve: impl Fn(&Request) -> Result<Embedding>,
    ) -> Result<Self> {
        let name = backend.describe().name;
        let mut request = *request;
        loop {
            let embedding = solve(&request)?;
            if !embedding.is_well_formed(request.count) {
                let reason =
                    "its embedding is out of order, not finite, or of the wrong size".into();
                return Err(Error::Backend { backend: name, reason });
            }
            if request.share.is_some() && embedding.negative.is_some() {
                let reason =
                    "the kernel has negative eigenvalues, so there is no total to take a share of";
                return Err(Error::unsuited(name, reason, [Remedy::Give(Parameter::Components)]));
            }
            let values = &embedding.values;
            let freedom = data.sample_count() - usize::from(data.is_centered());
            let rank = values.iter().position(|&value| value == 0.0).unwrap_or(freedom).max(1);
            if let Some(count) = request.needed_of(values, embedding.trace, rank) {
                return complete(embedding, count, data, &request);
            }
            request.count = (2 * values.len()).min(rank);
            check_memory(backend, &request.job(data))?;
        }
    }
}

/// Keeps `count` components of the `embedding`, and gives each the sign of its training scores.
fn complete(
    mut embedding: Embedding,
    count: usize,
    data: Data<'_>,
    request: &Request,
) -> Result<Decomposition> {
    embedding.coefficients.truncate(embedding.coefficients.nrows(), count);
    for (coefficients, scores) in
        embedding.coefficients.col_iter_mut().zip(embedding.scores.col_iter_mut())
    {
        if points_backwards(scores.as_ref(), data.entry_precision()) {
            negate(coefficients);
            negate(scores);
        }
    }
    let values = embedding.values.clone();
    let rank = values[..count].partition_point(|&value| value > 0.0);
    let eigenvalues = Eigenvalues {
        values: &values,
        total: embedding.trace.max(values.iter().sum()),
        dimensions: data.sample_count(),
        census: data.census(),
        ddof: data.preprocessing().ddof,
        unit: 1.0,
    };
    let mut variances = eigenvalues.variances(count, rank)?;
    if embedding.negative.is_some() {
        variances.ratios.clear();
    }

    let mut found = Decomposition::stable(values, Mat::zeros(0, count), Precision::F64);
    let residuals = embedding.residuals[..count].to_vec();
    // An exact kernel's rounding floor can be far above ε·λ₁, and what lies under it is rightly zero.
    let checked = if embedding.error_bound.is_none() || rank == 0 { rank } else { count };
    let miss = Miss::first(&found.values, &residuals[..checked], request.tolerance);
    found.shortfall = embedding.shortfall.take().or(miss.map(Note::from));
    found.residuals = Some(residuals);
    found.notes = std::mem::take(&mut embedding.notes);
    let projection = Projection::Kernel(Box::new(embedding.into_map(data.rows()?, data.divisor())));
    let completion = Completion::new(Encoder::new(data.scaling()?), projection, variances);
    found.completion = Some(Box::new(completion));
    Ok(found)
}
