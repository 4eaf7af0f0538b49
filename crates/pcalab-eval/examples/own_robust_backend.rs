//! A robust backend from outside the library, in the conformance suite and on corrupt data:
//! `cargo run --example own_robust_backend`.

use pcalab::robust::Subspace;
use pcalab::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Family, Job, Mat,
    Model, Note, NoteKind, Pca, Request, Result, Source,
};
use pcalab_eval::conformance;

/// A cell is corrupt if it is this many standard deviations from the fit.
const CUTOFF: f64 = 6.0;
/// Each step lowers the threshold by this factor, which leaves the fit time to keep up with it.
const SHRINKAGE: f64 = 0.7;
const MOST_STEPS: usize = 200;
/// The standard deviation of a normal variable over the median of its magnitude.
const NORMAL_SPREAD: f64 = 1.4826;

/// Alternating projections onto the matrices of rank k and onto the sparse ones.
///
/// Each step takes PCA of a cleaned copy of the data. The cells that are further than a threshold from
/// that fit get its values in the next copy. The threshold falls until it meets the noise.
struct Alternating;

impl Backend for Alternating {
    fn describe(&self) -> Description {
        Description {
            name: "alternating",
            method: "alternating projections with a falling threshold",
            family: Family::Robust,
            accuracy: Accuracy::ToTolerance,
            access: Access::Dense,
        }
    }

    fn abilities(&self) -> Abilities {
        // Its plane always passes through the mean.
        Abilities { splits_cells: true, uncentred: false, ..Abilities::of(self.describe()) }
    }

    fn cost(&self, job: &Job) -> Cost {
        let step = job.gram() + job.eigen(job.short_side(), job.components);
        step * 60.0 + Cost::matrix(job.rows, 5 * job.columns)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let rows = data.rows()?;
        let given = Mat::from_fn(rows.shape().0, rows.shape().1, |i, j| rows.get(i, j));
        let pca = Pca::new().components(request.count).seed(request.seed);
        let (mut cleaned, mut threshold) = without_wild_cells(&given);
        // Errors of this size are well within the tolerance, so they count as noise even in exact data.
        let least_noise = 0.01 * request.tolerance.relative * threshold;

        let mut steps = 0;
        loop {
            steps += 1;
            let plane = pca.fit(&cleaned)?;
            let scores = plane.transform(&cleaned)?;
            let fitted = plane.inverse_transform(&scores)?;
            let residuals = &given - &fitted;
            let cells = residuals.col_iter().flat_map(|column| column.iter().copied());
            let noise = robust_deviation(cells).max(least_noise);
            threshold = (SHRINKAGE * threshold).max(CUTOFF * noise);

            let next = Mat::from_fn(given.nrows(), given.ncols(), |i, j| {
                if residuals[(i, j)].abs() > threshold { fitted[(i, j)] } else { given[(i, j)] }
            });
            let has_settled = threshold <= CUTOFF * noise && (&next - &cleaned).norm_max() <= noise;
            cleaned = next;
            if !has_settled && steps < MOST_STEPS {
                continue;
            }

            data.count_iterations(steps);
            let axes = plane.components().expect("a classical model has axes").transpose();
            let subspace = Subspace::new(plane.mean().into(), axes, scores.as_ref(), noise)?;
            let mut answer = Decomposition::repaired(data, request, subspace)?;
            if !has_settled {
                answer.shortfall =
                    Some(Note::new(NoteKind::OutOfSteps, "the cells did not settle"));
            }
            return Ok(answer);
        }
    }
}

/// A copy in which each cell that is far from its column's median has that median, and the largest
/// distance from a median that is left.
fn without_wild_cells(given: &Mat<f64>) -> (Mat<f64>, f64) {
    let mut cleaned = given.clone();
    let mut largest = 0.0f64;
    for column in cleaned.col_iter_mut() {
        let middle = median(column.as_ref().iter().copied());
        let limit = CUTOFF * robust_deviation(column.as_ref().iter().map(|cell| cell - middle));
        for cell in column.iter_mut() {
            if (*cell - middle).abs() > limit {
                *cell = middle;
            }
            largest = largest.max((*cell - middle).abs());
        }
    }
    (cleaned, largest)
}

/// The standard deviation of `errors` about zero, which a few wild ones do not move.
fn robust_deviation(errors: impl Iterator<Item = f64>) -> f64 {
    NORMAL_SPREAD * median(errors.map(f64::abs))
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    conformance::check(&Alternating, 2)?;

    // Rows that lie in a plane, with one cell in 97 far off.
    let wave = |i: usize, j: usize| ((i * i + 7 * j * i + j) as f64).sin();
    let clean = Mat::from_fn(120, 2, wave) * Mat::from_fn(2, 60, |i, j| wave(j, i + 3));
    let error = |i: usize, j: usize| if (60 * i + j).is_multiple_of(97) { 50.0 } else { 0.0 };
    let corrupt = &clean + Mat::from_fn(120, 60, error);
    let model = Pca::new().components(2).fit_with(&Alternating, &corrupt)?;
    assert_eq!(model.run().backend, "alternating");
    assert_eq!(model.run().shortfall, None);

    // The model repairs rows by itself, so its file is of use to programs that lack this backend.
    let mut file = Vec::new();
    model.write(&mut file)?;
    let loaded = Model::from_bytes(&file, "the file")?;
    let parts = loaded.split_source(Source::F64(corrupt.as_ref()))?;
    let repaired = Mat::from_fn(120, 60, |i, j| parts.low_rank.source().get(i, j));
    let miss = (repaired - &clean).norm_l2() / clean.norm_l2();
    assert!(miss < 1e-8);
    println!("`{}` repaired the rows to {miss:.0e}", loaded.run().backend);
    Ok(())
}
