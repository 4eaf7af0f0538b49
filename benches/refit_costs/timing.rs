//! Running a trial's step alone, against the clock.

use std::hint::black_box;
use std::time::Instant;

use pcalab::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Mat, Pca,
    Request, Result, Source, Sparse, Stored, Stream, Summary,
};
use pcalab_eval::Calibration;
use pcalab_linalg::dense::{fill, orthonormalize, product};
use pcalab_linalg::factor::{eigen_by_svd, leading_eigen, symmetric_eigen};
use pcalab_linalg::random::Random;
use pcalab_linalg::{ByteRange, ColumnTransform, Shifted};

use crate::trial::{Step, Trial};

/// A step is run so many times, and the median counts.
const RUNS: usize = 5;
/// The entries in each block of a stream.
const BLOCK_ENTRIES: usize = 1 << 20;

/// The time that the trial's step takes in a fit. Making its input is not timed.
pub fn seconds(trial: &Trial, random: &mut Random) -> Result<f64> {
    let Job { rows, columns, components: count, .. } = trial.job;
    let vectors = random.matrix(columns, count);
    let vectors = vectors.as_ref();
    match trial.step {
        Step::Bookkeeping => {
            let data = dense(rows, columns);
            time(|| Pca::new().components(count).fit_with(&Idle { forms_gram: false }, &data))
        }
        Step::StreamedGram => {
            let stream = InBlocks(dense(rows, columns));
            // With no room for a summary, the backend gets the stream itself.
            let pca = Pca::new().components(count).memory(Summary::bytes(columns) as u64 / 2);
            time(|| pca.fit_stream(&Idle { forms_gram: true }, &stream))
        }
        Step::Moments | Step::SparseMoments => time_pass(trial, random, |data| data.column_sums()),
        Step::Times | Step::SparseTimes => time_pass(trial, random, |data| data.times(vectors)),
        Step::GramTimes | Step::SparseGramTimes => {
            time_pass(trial, random, |data| data.gram_times(vectors))
        }
        Step::Gram => time_pass(trial, random, |data| data.gram()),
        // Sparse data needs its means first, and the model counts that pass as part of the step.
        Step::SparseGram => time_pass(trial, random, |data| (data.column_sums(), data.gram())),
        Step::ExactGram => {
            let bytes = |i: usize, j: usize| ((i * j) % 251) as f64;
            let transposed = Stored::from_fn(trial.job.precision, (columns, rows), bytes);
            time(|| Ok(ByteRange::Unsigned.sums(transposed.source().transposed())))
        }
        Step::RoundedGram => {
            let probes = Mat::ones(columns, 16);
            time_pass(trial, random, |data| data.rounded_gram(probes.as_ref()))
        }
        Step::RFactor => time_pass(trial, random, |data| data.r_factor(None)),
        Step::Product => {
            let left = dense(rows, columns);
            time(|| Ok(product(left.as_ref(), vectors)))
        }
        Step::Eigen => {
            let matrix = symmetric(columns, random);
            time(|| Ok(symmetric_eigen(matrix.as_ref(), count)?))
        }
        Step::LeadingEigen => {
            let matrix = symmetric(columns, random);
            time(|| Ok(leading_eigen(matrix.as_ref(), count)?))
        }
        Step::Svd => {
            let matrix = random.matrix(columns, columns);
            time(|| Ok(eigen_by_svd(matrix.as_ref(), count)?))
        }
        Step::Sweep => {
            // Vectors that are orthonormal already take exactly one round.
            let mut basis = Mat::identity(rows, columns + count);
            time(|| {
                orthonormalize(basis.as_mut(), columns);
                Ok(())
            })
        }
        Step::Orthonormalize => {
            let start = random.matrix(rows, count);
            let mut basis = start.clone();
            time(|| {
                basis.copy_from(&start);
                orthonormalize(basis.as_mut(), 0);
                Ok(())
            })
        }
    }
}

fn time<T>(mut run: impl FnMut() -> Result<T>) -> Result<f64> {
    let mut times = [0.0; RUNS];
    for time in &mut times {
        let start = Instant::now();
        black_box(run()?);
        *time = start.elapsed().as_secs_f64();
    }
    times.sort_by(f64::total_cmp);
    Ok(Calibration::COLD * times[RUNS / 2])
}

/// The time of a `pass` over data of the trial's shape, density and precision.
fn time_pass<T>(
    trial: &Trial,
    random: &mut Random,
    pass: impl Fn(Shifted<'_>) -> T,
) -> Result<f64> {
    let Job { rows, columns, precision, density, .. } = trial.job;
    let identity = ColumnTransform::identity(columns);
    let time_on =
        |source: Source<'_>| time(|| Ok(pass(Shifted::new(source, &identity, precision))));
    if density < 1.0 {
        let mut place = |size: usize| (random.uniform() * size as f64) as usize;
        let entries: Vec<_> =
            (0..trial.entries() as usize).map(|_| (place(rows), place(columns), 1.0)).collect();
        let data = Sparse::from_entries((rows, columns), entries.into_iter(), precision)?;
        time_on(Source::Sparse(data.view()))
    } else {
        // Data is usually stored by rows, and this is the transpose of a matrix stored by columns.
        let transposed = Stored::rounded(dense(columns, rows), precision);
        time_on(transposed.source().transposed())
    }
}

/// A matrix of irregular entries, which are far quicker to make than random ones.
fn dense(rows: usize, columns: usize) -> Mat<f64> {
    fill(rows, columns, |i, j| ((i * j + 31 * i + 17 * j) % 10_007) as f64 / 5003.7 - 1.0)
}

fn symmetric(order: usize, random: &mut Random) -> Mat<f64> {
    let square = random.matrix(order, order);
    &square + square.transpose()
}

/// A matrix in memory, as a stream.
struct InBlocks(Mat<f64>);

impl Stream for InBlocks {
    fn columns(&self) -> usize {
        self.0.ncols()
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        let rows = self.0.nrows();
        let block_rows = BLOCK_ENTRIES / self.columns();
        for first in (0..rows).step_by(block_rows) {
            visit(Source::F64(self.0.subrows(first, block_rows.min(rows - first))))?;
        }
        Ok(())
    }
}

/// A backend that solves nothing, so that a fit with it takes only the time of the steps around it.
struct Idle {
    forms_gram: bool,
}

impl Backend for Idle {
    fn describe(&self) -> Description {
        Description {
            name: "idle",
            method: "the first columns as axes, whatever the data",
            family: Family::Classical,
            accuracy: Accuracy::Approximate,
            access: Access::Passes,
        }
    }

    fn cost(&self, _: &Job) -> Cost {
        Cost::default()
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        if self.forms_gram {
            black_box(data.gram()?);
        }
        let columns = data.shape().1;
        let values = vec![data.total()? / columns as f64; request.count];
        let axes = Mat::identity(columns, request.count);
        // Without residuals, the fit would take one more pass to measure them.
        let residuals = Some(vec![0.0; request.count]);
        Ok(Decomposition { residuals, ..Decomposition::stable(values, axes, data.precision()) })
    }
}
