//! Every backend, on every kind of input, with every feature. Each cell of that table agrees with the
//! plain computation, or is refused with a typed error.

use pcalab::backends::{chosen, registry};
use pcalab::{
    Access, Accuracy, Backend, Description, Error, Family, Impute, Mat, Model, Pca, Precision,
    Result, Source, Sparse, Stored, Stream,
};
use pcalab_eval::{Compare, Judge, Status};
use pcalab_linalg::random::Random;

const ROWS: usize = 60;
const COLUMNS: usize = 24;
const COMPONENTS: usize = 3;
/// The last columns, which are the indicators of one category where there is one.
const LEVELS: usize = 3;
/// The variances are well apart, so a tolerance of 1e-8 leaves errors of under a hundred times that.
const SLACK: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Input {
    Dense,
    Sparse,
    Stream,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Feature {
    Nothing,
    MissingValues,
    Categories,
    Standardising,
    Whitening,
}

const FEATURES: [Feature; 5] = [
    Feature::Nothing,
    Feature::MissingValues,
    Feature::Categories,
    Feature::Standardising,
    Feature::Whitening,
];

impl Feature {
    fn options(self) -> Pca {
        let pca = Pca::new().components(COMPONENTS);
        match self {
            Self::Nothing => pca,
            Self::MissingValues => pca.impute(Impute::Mean),
            Self::Categories => pca.mixed(LEVELS),
            Self::Standardising => pca.standardize(true),
            Self::Whitening => pca.whiten(true),
        }
    }

    fn data(self) -> Mat<f64> {
        let mut random = Random::new(1);
        let factors = Mat::from_fn(ROWS, COMPONENTS, |_, a| random.sample() * [4.0, 2.5, 1.5][a]);
        let signal = factors * random.matrix(COMPONENTS, COLUMNS);
        Mat::from_fn(ROWS, COLUMNS, |i, j| match self {
            Self::MissingValues if (7 * i + j) % 97 == 0 => f64::NAN,
            Self::Categories if j >= COLUMNS - LEVELS => f64::from(i % LEVELS == j % LEVELS),
            _ => 10.0 + signal[(i, j)] + 0.01 * random.sample(),
        })
    }
}

/// Rows that come seven at a time.
struct Blocks<'a>(Source<'a>);

impl Stream for Blocks<'_> {
    fn columns(&self) -> usize {
        COLUMNS
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        for first in (0..ROWS).step_by(7) {
            visit(self.0.rows(first..ROWS.min(first + 7)))?;
        }
        Ok(())
    }
}

/// A sparse matrix cannot hold a missing value.
fn stored(data: &Mat<f64>, input: Input) -> Option<Stored> {
    if input != Input::Sparse {
        return Some(Stored::F64(data.clone()));
    }
    let entries = (0..ROWS).flat_map(|i| (0..COLUMNS).map(move |j| (i, j, data[(i, j)])));
    let sparse = Sparse::from_entries((ROWS, COLUMNS), entries, Precision::F64);
    assert_eq!(sparse.is_err(), data.has_nan());
    sparse.ok().map(Stored::Sparse)
}

fn dense(source: Source<'_>) -> Mat<f64> {
    Mat::from_fn(source.shape().0, source.shape().1, |i, j| source.get(i, j))
}

/// With the linear kernel, a kernel backend is classical PCA too.
fn backends() -> Vec<Box<dyn Backend>> {
    let names =
        Vec::from_iter(registry().iter().map(|backend| backend.describe().name.to_string()));
    chosen(&names, &["kernel=linear".to_string()]).unwrap()
}

fn is_refused(about: Description, input: Input, feature: Feature) -> bool {
    match input {
        _ if feature == Feature::Categories && about.family == Family::Robust => true,
        Input::Dense => false,
        Input::Sparse => about.access == Access::Dense,
        Input::Stream => !pcalab::Abilities::of(about).streams || feature == Feature::MissingValues,
    }
}

/// PCA by the textbook: fill, centre, scale, and take the SVD.
struct Plain {
    mean: Vec<f64>,
    scale: Vec<f64>,
    axes: Mat<f64>,
    variances: Vec<f64>,
    singular_values: Vec<f64>,
}

impl Plain {
    fn fit(rows: &Mat<f64>, feature: Feature) -> Self {
        let count = rows.nrows() as f64;
        let mean = column_means(rows);
        let centred = Mat::from_fn(rows.nrows(), COLUMNS, |i, j| rows[(i, j)] - mean[j]);
        let scale_of = |j: usize| match feature {
            Feature::Categories if j >= COLUMNS - LEVELS => {
                (mean[j] * count / (count - 1.0)).sqrt()
            }
            Feature::Categories | Feature::Standardising => {
                centred.col(j).norm_l2() / (count - 1.0).sqrt()
            }
            _ => 1.0,
        };
        let scale = Vec::from_iter((0..COLUMNS).map(scale_of));
        let scaled = Mat::from_fn(rows.nrows(), COLUMNS, |i, j| centred[(i, j)] / scale[j]);
        let svd = scaled.thin_svd().unwrap();
        let singular_values = Vec::from_iter((0..COMPONENTS).map(|a| svd.S()[a]));
        let variances = singular_values.iter().map(|value| value * value / (count - 1.0)).collect();
        let axes = svd.V().subcols(0, COMPONENTS).to_owned();
        Self { mean, scale, axes, variances, singular_values }
    }

    fn scores(&self, rows: &Mat<f64>) -> Mat<f64> {
        Mat::from_fn(ROWS, COLUMNS, |i, j| (rows[(i, j)] - self.mean[j]) / self.scale[j])
            * &self.axes
    }

    fn rebuilt(&self, rows: &Mat<f64>) -> Mat<f64> {
        let scaled = self.scores(rows) * self.axes.transpose();
        Mat::from_fn(ROWS, COLUMNS, |i, j| self.mean[j] + self.scale[j] * scaled[(i, j)])
    }
}

fn column_means(rows: &Mat<f64>) -> Vec<f64> {
    let mean = |j: usize| {
        let cells = Vec::from_iter(rows.col(j).iter().copied().filter(|cell| !cell.is_nan()));
        cells.iter().sum::<f64>() / cells.len() as f64
    };
    (0..COLUMNS).map(mean).collect()
}

/// The rows that `model` projects, and those that it was fitted to. A robust one has cleaned them.
fn seen_by(model: &Model, data: &Mat<f64>) -> (Mat<f64>, Mat<f64>) {
    let means = column_means(data);
    let cell = |i: usize, j: usize| if data[(i, j)].is_nan() { means[j] } else { data[(i, j)] };
    let filled = Mat::from_fn(ROWS, COLUMNS, cell);
    if model.subspace().is_some() {
        let repaired = dense(model.split(&filled).unwrap().low_rank.source());
        return (repaired.clone(), repaired);
    }
    let Some(fence) = model.fence() else { return (filled.clone(), filled) };
    let distances = model.distances(&filled).unwrap();
    let kept = Vec::from_iter((0..ROWS).filter(|&i| !fence.flags(&distances[i])));
    let fitted = dense(Source::F64(filled.as_ref()).pick(&kept).source());
    (filled, fitted)
}

fn check(model: &Model, data: &Mat<f64>, source: Source<'_>, feature: Feature, cell: &str) {
    let (projected, fitted) = seen_by(model, data);
    let plain = Plain::fit(&fitted, feature);
    let expected = plain.scores(&projected);
    let scores: Mat<f64> = model.transform_source(source).unwrap();
    for a in 0..COMPONENTS {
        let variance = model.explained_variance()[a];
        assert!((variance / plain.variances[a] - 1.0).abs() < SLACK, "{cell}: variance");
        let singular_value = model.singular_values()[a];
        assert!((singular_value / plain.singular_values[a] - 1.0).abs() < SLACK, "{cell}: σ");

        let unit = if feature == Feature::Whitening { variance.sqrt() } else { 1.0 };
        let sign = (scores.col(a).transpose() * expected.col(a)).signum();
        let error = (scores.col(a) * (sign * unit) - expected.col(a)).norm_l2();
        assert!(error < SLACK * expected.col(a).norm_l2(), "{cell}: scores");
    }

    let expected = plain.rebuilt(&projected);
    let error = (model.inverse_transform(&scores).unwrap() - &expected).norm_l2();
    assert!(error < SLACK * expected.norm_l2(), "{cell}: reconstruction");

    let mut file = Vec::new();
    model.write(&mut file).unwrap();
    let loaded = Model::from_bytes(&file, "file").unwrap();
    assert!(loaded.transform_source::<f64>(source).unwrap() == scores, "{cell}: saving");
}

#[test]
fn each_fit_agrees_with_the_plain_computation_or_is_refused() {
    for feature in FEATURES {
        let data = feature.data();
        for input in [Input::Dense, Input::Sparse, Input::Stream] {
            let Some(stored) = stored(&data, input) else { continue };
            for backend in backends() {
                let about = backend.describe();
                let cell = format!("{}, {input:?}, {feature:?}", about.name);
                let fitted = if input == Input::Stream {
                    feature.options().fit_stream(&*backend, &Blocks(stored.source()))
                } else {
                    feature.options().fit_source(&*backend, stored.source())
                };
                assert_eq!(
                    fitted.is_err(),
                    is_refused(about, input, feature),
                    "{cell}: {:?}",
                    fitted.as_ref().err()
                );
                match fitted {
                    Err(Error::Unsuited { .. } | Error::Invalid { .. }) => {}
                    Err(other) => panic!("{cell}: {other}"),
                    // Another library's solver may instead say that it fell short.
                    Ok(model)
                        if about.accuracy == Accuracy::Unverified
                            && model.run().shortfall.is_some() => {}
                    Ok(model) => check(&model, &data, stored.source(), feature, &cell),
                }
            }
        }
    }
}

#[test]
fn each_comparison_grades_against_the_matrix_that_was_fitted() {
    for feature in FEATURES {
        let data = feature.data();
        for input in [Input::Dense, Input::Sparse] {
            let Some(stored) = stored(&data, input) else { continue };
            let names = ["auto", "covariance", "svd", "krylov"].map(String::from);
            let backends = chosen(&names, &[]).unwrap();
            let found =
                Compare::new(feature.options()).run(stored.source(), backends, &|_| {}).unwrap();
            for entry in &found.entries {
                assert_eq!(entry.status, Status::Ok, "{input:?}, {feature:?}: {}", entry.reason);
            }
            // By itself, the judge would centre NaN or ignore the weights.
            let needs_encoding = matches!(feature, Feature::MissingValues | Feature::Categories);
            assert_eq!(
                Judge::new(stored.source(), &feature.options(), None).is_err(),
                needs_encoding
            );
            let model =
                feature.options().fit_source(&pcalab::backends::Svd, stored.source()).unwrap();
            let plain = Plain::fit(&seen_by(&model, &data).1, feature);
            for (found, expected) in found.variances.iter().zip(&plain.variances) {
                assert!((found / expected - 1.0).abs() < SLACK, "{input:?}, {feature:?}");
            }
        }
    }
}
