//! The seven data sets, and pcalab's remedy for each.

use pcalab::backends::{self, ExactKernel, RobustRows};
use pcalab::kernel::KernelOptions;
use pcalab::{Backend, Mat, Pca, Rotation, Whitening};
use pcalab_data::{Generator, Recipe};
use pcalab_eval::pipeline::Learner;
use pcalab_experiments::Result;
use pcalab_linalg::random::Random;

type Method = Box<dyn Fn(&Mat<f64>) -> Result<Mat<f64>>>;

pub struct Problem {
    pub name: &'static str,
    pub data: Mat<f64>,
    /// Where the rows should lie.
    pub truth: Mat<f64>,
    pub classes: Vec<usize>,
    /// The last so many rows are outliers, which are fitted but not scored.
    pub outliers: usize,
    pub remedy: (&'static str, Method),
}

fn by(pca: Pca, backend: Box<dyn Backend>) -> Method {
    Box::new(move |data| Ok(pca.components(2).fit_transform(&*backend, data)?.1))
}

pub fn plain() -> Method {
    by(Pca::new(), Box::new(backends::Auto))
}

fn swiss_roll(rows: usize) -> Result<Problem> {
    let found = Recipe::new(rows, 3, Generator::SwissRoll {}).generate(0)?;
    let turns = found.truth.positions;
    // The length of the spiral r = t.
    let length = |t: f64| (t * t.hypot(1.0) + t.asinh()) / 2.0;
    let truth =
        Mat::from_fn(rows, 2, |i, j| if j == 0 { length(turns[i]) } else { found.data[(i, 1)] });
    let classes = turns
        .iter()
        .map(|turn| (5.0 * (turn / std::f64::consts::PI - 1.5) / 3.0) as usize)
        .collect();
    Ok(Problem {
        name: "Swiss roll",
        data: found.data,
        truth,
        classes,
        outliers: 0,
        remedy: ("isomap", by(Pca::new(), Box::new(ExactKernel::isomap()))),
    })
}

fn circles(rows: usize, random: &mut Random) -> Result<Problem> {
    let truth = Recipe::new(rows, 2, Generator::Circles { inner: None }).generate(0)?.data;
    let data = Mat::from_fn(rows, 2, |i, j| truth[(i, j)] + 0.04 * random.sample());
    let kernel = Box::new(ExactKernel {
        kernel: KernelOptions { gamma: Some(5.0), ..KernelOptions::default() },
    });
    Ok(Problem {
        name: "circles",
        data,
        truth,
        classes: (0..rows).map(|row| row % 2).collect(),
        outliers: 0,
        remedy: ("kernel, γ = 5", by(Pca::new(), kernel)),
    })
}

/// Three overlapping groups in a plane, and the same among 40 columns with a little noise.
fn groups(rows: usize, random: &mut Random) -> (Mat<f64>, Mat<f64>, Vec<usize>) {
    let centre = |i: usize, j: usize| {
        2.0 * (std::f64::consts::TAU * (i % 3) as f64 / 3.0 + 1.571 * j as f64).cos()
    };
    let truth = Mat::from_fn(rows, 2, |i, j| centre(i, j) + 0.8 * random.sample());
    let data = &truth * random.orthonormal(40, 2).transpose() + random.matrix(rows, 40) * 0.05;
    (truth, data, (0..rows).map(|row| row % 3).collect())
}

fn outlying_rows(rows: usize, random: &mut Random) -> Problem {
    let (truth, mut data, classes) = groups(rows, random);
    let outliers = rows / 25;
    data.subrows_mut(rows - outliers, outliers)
        .copy_from(random.matrix(outliers, 3) * random.matrix(3, 40) * 5.0);
    Problem {
        name: "outlying rows",
        data,
        truth,
        classes,
        outliers,
        remedy: ("robust-rows", by(Pca::new(), Box::new(RobustRows::default()))),
    }
}

fn corrupt_cells(rows: usize, random: &mut Random) -> Result<Problem> {
    let (truth, clean, classes) = groups(rows, random);
    let data = Mat::from_fn(rows, 40, |i, j| {
        clean[(i, j)] + if random.uniform() < 0.05 { 10.0 * random.sample() } else { 0.0 }
    });
    Ok(Problem {
        name: "corrupt cells",
        data,
        truth,
        classes,
        outliers: 0,
        remedy: ("robust", by(Pca::new(), backends::by_name("robust")?)),
    })
}

/// Twelve questions, each answered by whichever of its five options lies nearest, and coded in no order.
fn categorical(rows: usize, random: &mut Random) -> Problem {
    let (truth, _, classes) = groups(rows, random);
    let options = random.matrix(60, 2) * 2.0;
    let data = Mat::from_fn(rows, 12, |i, j| {
        let place = [0, 1].map(|side| truth[(i, side)] + 0.7 * random.sample());
        let distance = |option: &usize| {
            (options[(5 * j + option, 0)] - place[0]).hypot(options[(5 * j + option, 1)] - place[1])
        };
        (0..5).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0) as f64
    });
    let mixed = |data: &Mat<f64>| {
        let indicators =
            Mat::from_fn(data.nrows(), 60, |i, j| f64::from(data[(i, j / 5)] == (j % 5) as f64));
        by(Pca::new().mixed(60), Box::new(backends::Auto))(&indicators)
    };
    Problem {
        name: "categorical",
        data,
        truth,
        classes,
        outliers: 0,
        remedy: ("mixed data", Box::new(mixed)),
    }
}

/// Sums of two bumps, in amounts that are never negative.
fn parts(rows: usize, random: &mut Random) -> Problem {
    let truth = Mat::from_fn(rows, 2, |_, _| -(1.0 - random.uniform()).ln());
    let bumps =
        Mat::from_fn(2, 30, |part, j| (-((j as f64 - [10.0, 19.0][part]) / 5.0).powi(2)).exp());
    let data = &truth * bumps + Mat::from_fn(rows, 30, |_, _| 0.2 * random.uniform());
    let classes = (0..rows).map(|i| usize::from(truth[(i, 0)] > truth[(i, 1)])).collect();
    let varimax =
        Pca::new().whitening(Whitening { rotation: Rotation::Varimax, ..Whitening::default() });
    Problem {
        name: "non-negative parts",
        data,
        truth,
        classes,
        outliers: 0,
        remedy: ("varimax", by(varimax, Box::new(backends::Auto))),
    }
}

/// The discriminants are learnt from the classes of other rows.
fn small_direction(rows: usize, random: &mut Random) -> Problem {
    let axes = random.orthonormal(10, 10);
    let mut draw = || {
        let (truth, _, classes) = groups(rows, random);
        let hidden =
            Mat::from_fn(
                rows,
                10,
                |i, j| if j < 2 { 0.05 * truth[(i, j)] } else { random.sample() },
            );
        (hidden * &axes, truth, classes)
    };
    let (data, truth, classes) = draw();
    let (training, _, known) = draw();
    let discriminants = move |data: &Mat<f64>| {
        let learner = Learner::discriminant(training.as_ref(), &known)?;
        plain()(&(data * learner.weights()))
    };
    Problem {
        name: "small direction",
        data,
        truth,
        classes,
        outliers: 0,
        remedy: ("LDA, with labels", Box::new(discriminants)),
    }
}

pub fn all(rows: usize) -> Result<Vec<Problem>> {
    let random = &mut Random::new(0);
    Ok(vec![
        swiss_roll(rows)?,
        circles(rows, random)?,
        outlying_rows(rows, random),
        corrupt_cells(rows, random)?,
        categorical(rows, random),
        parts(rows, random),
        small_direction(rows, random),
    ])
}
