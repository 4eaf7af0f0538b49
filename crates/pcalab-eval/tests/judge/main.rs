//! The judge, the comparison and the conformance suite.

mod comparison;
mod conformance;
mod contract;
mod diagnoses;
mod families;
mod gate;
mod grading;
mod pairs;
mod pipeline;
mod planted_faults;
mod published;
mod regress;
mod row_sample;
mod saved;
mod sparse;

use pcalab::backends::Svd;
use pcalab::{
    Backend, Cost, Data, Decomposition, Description, Job, Request, Result, Samples, Source, Stream,
};

/// How many seeded problems to try. `CONFORMANCE_CASES` asks for a longer search.
fn cases() -> u32 {
    std::env::var("CONFORMANCE_CASES").map_or(64, |cases| cases.parse().unwrap())
}

/// `svd` with something done to its answer afterwards. It keeps the residuals that `svd` reported,
/// so only an independent check can catch it.
struct Tampered(fn(&mut Decomposition, Data<'_>));

impl Backend for Tampered {
    fn describe(&self) -> Description {
        Description { name: "tampered", ..Svd.describe() }
    }

    fn cost(&self, job: &Job) -> Cost {
        Svd.cost(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let mut found = Svd.decompose(data, request)?;
        self.0(&mut found, data);
        Ok(found)
    }
}

/// Turns axes `a` and `b` in their own plane.
fn turn(found: &mut Decomposition, pair: (usize, usize), degrees: f64) {
    turn_axes(&mut found.axes, pair, degrees);
}

fn turn_axes(axes: &mut pcalab::Mat<f64>, (a, b): (usize, usize), degrees: f64) {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    for mut row in axes.row_iter_mut().filter(|row| row.ncols() > b) {
        (row[a], row[b]) = (cosine * row[a] + sine * row[b], cosine * row[b] - sine * row[a]);
    }
}

/// Rows in memory, as a stream of blocks.
struct Blocks<'a> {
    samples: Samples<'a>,
    /// The rows in each block.
    height: usize,
}

impl Stream for Blocks<'_> {
    fn columns(&self) -> usize {
        self.samples.rows.shape().1
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        let rows = self.samples.rows.shape().0;
        for first in (0..rows).step_by(self.height) {
            visit(self.samples.block(first..rows.min(first + self.height)))?;
        }
        Ok(())
    }
}
