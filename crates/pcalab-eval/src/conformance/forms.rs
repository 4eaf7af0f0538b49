//! Handing the same rows to a fit in each of their forms.

use pcalab::{
    Abilities, Backend, Cost, Data, Decomposition, Description, Input, Job, Mat, MatRef, Message,
    Model, Operator, Pca, Precision, Request, Result, Samples, Source, Sparse, Stream, Summary,
};
use pcalab_linalg::dense::product;

use super::variation::Form;

/// The rows in a block of a stream. It is a prime, so that the last block is usually short.
const BLOCK_ROWS: usize = 23;

/// Fits dense `samples`, handed over in another `form`.
pub(super) fn fit(
    pca: Pca,
    backend: &dyn Backend,
    samples: Samples<'_>,
    form: Form,
) -> Result<Model> {
    let source = samples.rows;
    let (rows, columns) = source.shape();
    match form {
        Form::Dense => pca.fit_input(backend, samples),
        Form::Sparse => {
            let cells = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j, source.get(i, j))));
            let entries: Vec<_> = cells.filter(|&(_, _, cell)| cell != 0.0).collect();
            let sparse =
                Sparse::from_entries((rows, columns), entries.into_iter(), source.precision())?;
            pca.fit_input(
                backend,
                Samples { rows: Source::Sparse(sparse.view()), weights: samples.weights },
            )
        }
        // With no memory for a summary, the fit must read the stream again for each pass.
        Form::Stream => pca.memory(1).fit_stream(&Unlimited(backend), &StreamedRows(samples)),
        Form::Summary => {
            let mut summary = Summary::new(columns);
            StreamedRows(samples).for_each_weighted(&mut |block| {
                let mut part = Summary::new(columns);
                part.add_samples(block)?;
                summary.merge(&part)
            })?;
            pca.fit_summary(backend, &summary)
        }
        Form::Operator => {
            let matrix = Mat::from_fn(rows, columns, |i, j| source.get(i, j));
            pca.fit_input(
                backend,
                Input::Operator(&Products { matrix, precision: source.precision() }),
            )
        }
    }
}

/// Rows in memory, as a stream.
struct StreamedRows<'a>(Samples<'a>);

impl Stream for StreamedRows<'_> {
    fn columns(&self) -> usize {
        self.0.rows.shape().1
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        let rows = self.0.rows.shape().0;
        for first in (0..rows).step_by(BLOCK_ROWS) {
            visit(self.0.block(first..rows.min(first + BLOCK_ROWS)))?;
        }
        Ok(())
    }
}

/// A matrix, as an operator.
struct Products {
    matrix: Mat<f64>,
    precision: Precision,
}

impl Operator for Products {
    fn shape(&self) -> (usize, usize) {
        self.matrix.shape()
    }

    fn times(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.matrix.as_ref(), vectors))
    }

    fn transposed_times(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.matrix.transpose(), vectors))
    }

    fn precision(&self) -> Precision {
        self.precision
    }
}

/// A backend that is let off the fit's limit on memory.
struct Unlimited<'a>(&'a dyn Backend);

impl Backend for Unlimited<'_> {
    fn describe(&self) -> Description {
        self.0.describe()
    }

    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }

    fn cost(&self, job: &Job) -> Cost {
        self.0.cost(job)
    }

    fn least_memory(&self, _: &Job) -> f64 {
        0.0
    }

    fn refusal(&self, job: &Job) -> Option<Message> {
        self.0.refusal(&Job { memory: f64::INFINITY, ..*job })
    }

    fn sketch_rank(&self, count: usize) -> Option<usize> {
        self.0.sketch_rank(count)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let mut request = Request { memory: f64::INFINITY, ..*request };
        request.options.memory = None;
        self.0.decompose(data, &request)
    }
}
