//! Every backend, on every kind of input, with every feature. Each cell of that table agrees with the
//! plain computation, or is refused with a typed error.

use pcalab::backends::{chosen, registry};
use pcalab::{
    Accuracy, Backend, Error, Impute, Mat, Model, Pca, Precision, Samples, Source, Sparse, Stored,
};
use pcalab_eval::advice::Advisor;
use pcalab_eval::{Compare, Judge, Status};
use pcalab_linalg::random::Random;
use rayon::prelude::*;

use super::Blocks;

const ROWS: usize = 60;
const COLUMNS: usize = 24;
const COMPONENTS: usize = 3;
/// The last columns, which are the indicators of one category where there is one.
const LEVELS: usize = 3;
/// The variances are well apart, so a tolerance of 1e-8 leaves errors of under a hundred times that.
const SLACK: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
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
    Weights,
    NoCentring,
}

const FEATURES: [Feature; 7] = [
    Feature::Nothing,
    Feature::MissingValues,
    Feature::Categories,
    Feature::Standardising,
    Feature::Whitening,
    Feature::Weights,
    Feature::NoCentring,
];

impl Feature {
    fn options(self) -> Pca {
        let pca = Pca::new().components(COMPONENTS);
        match self {
            Self::Nothing | Self::Weights => pca,
            Self::NoCentring => pca.center(false),
            Self::MissingValues => pca.impute(Impute::Mean),
            Self::Categories => pca.mixed(LEVELS),
            Self::Standardising => pca.standardize(true),
            Self::Whitening => pca.whiten(true),
        }
    }

    /// Each row's weight. Some are zero.
    fn weights(self) -> Option<Vec<f64>> {
        if self != Self::Weights {
            return None;
        }
        Some((0..ROWS).map(|row| 0.7 * (row % 5) as f64).collect())
    }

    fn data(self) -> Mat<f64> {
        let mut random = Random::new(1);
        let factors =
            Mat::from_fn(ROWS, COMPONENTS, |_, a| (0.5 + random.sample()) * [4.0, 2.5, 1.5][a]);
        let signal = factors * random.matrix(COMPONENTS, COLUMNS);
        Mat::from_fn(ROWS, COLUMNS, |i, j| match self {
            Self::MissingValues if (7 * i + j) % 97 == 0 => f64::NAN,
            Self::Categories if j >= COLUMNS - LEVELS => f64::from(i % LEVELS == j % LEVELS),
            // The factors are off centre already, and a further offset would be a fourth component.
            Self::NoCentring => signal[(i, j)] + 0.01 * random.sample(),
            _ => 10.0 + signal[(i, j)] + 0.01 * random.sample(),
        })
    }
}

/// A sparse matrix cannot hold a missing value.
fn stored(data: &Mat<f64>, form: Form) -> Option<Stored> {
    if form != Form::Sparse {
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
    let names = registry().into_iter().map(|backend| backend.describe().name).chain(["ppca"]);
    chosen(&names.map(String::from).collect::<Vec<_>>(), &["kernel=linear".to_string()]).unwrap()
}

/// The cells that are refused. They are written out, so that a backend cannot drop an ability unnoticed.
fn is_refused(backend: &str, form: Form, feature: Feature) -> bool {
    let by_form: &[&str] = match form {
        Form::Dense => &[],
        Form::Sparse => &["nalgebra", "linfa", "ppca", "robust", "robust-rows", "kernel"],
        Form::Stream => {
            &["nalgebra", "linfa", "ppca", "robust", "robust-rows", "kernel", "kernel-nystrom"]
        }
    };
    let by_feature: &[&str] = match feature {
        Feature::Nothing | Feature::MissingValues | Feature::Standardising | Feature::Whitening => {
            &[]
        }
        Feature::Categories => &["robust", "robust-rows"],
        Feature::Weights => &["ppca", "robust", "robust-rows", "kernel", "kernel-nystrom"],
        Feature::NoCentring => &["ppca"],
    };
    by_form.contains(&backend) || by_feature.contains(&backend)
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
        let count = rows.nrows();
        let weights = feature.weights().unwrap_or(vec![1.0; count]);
        let total: f64 = weights.iter().sum();
        let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
        let divisor = total - squares / total;
        let mean_of = |j: usize| match feature {
            Feature::NoCentring => 0.0,
            _ => (0..count).map(|i| weights[i] * rows[(i, j)]).sum::<f64>() / total,
        };
        let mean = Vec::from_iter((0..COLUMNS).map(mean_of));
        let centred =
            Mat::from_fn(count, COLUMNS, |i, j| weights[i].sqrt() * (rows[(i, j)] - mean[j]));
        let scale_of = |j: usize| match feature {
            Feature::Categories if j >= COLUMNS - LEVELS => (mean[j] * total / divisor).sqrt(),
            Feature::Categories | Feature::Standardising => {
                centred.col(j).norm_l2() / divisor.sqrt()
            }
            _ => 1.0,
        };
        let scale = Vec::from_iter((0..COLUMNS).map(scale_of));
        let svd =
            Mat::from_fn(count, COLUMNS, |i, j| centred[(i, j)] / scale[j]).thin_svd().unwrap();
        let variances: Vec<f64> = (0..COMPONENTS).map(|a| svd.S()[a].powi(2) / divisor).collect();
        // Singular values are those of weights that have a mean of 1, among the rows that have any.
        let mean_weight = total / weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let singular_values = (0..COMPONENTS).map(|a| svd.S()[a] / mean_weight.sqrt()).collect();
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

fn filled_with_means(data: &Mat<f64>) -> Mat<f64> {
    let means = column_means(data);
    Mat::from_fn(ROWS, COLUMNS, |i, j| if data[(i, j)].is_nan() { means[j] } else { data[(i, j)] })
}

/// The rows that `model` projects, and those that it was fitted to. A robust one has cleaned them.
fn seen_by(model: &Model, data: &Mat<f64>) -> (Mat<f64>, Mat<f64>) {
    let filled = filled_with_means(data);
    if model.subspace().is_some() {
        let repaired = dense(model.split(&filled).unwrap().low_rank.source());
        return (repaired.clone(), repaired);
    }
    let Some(limits) = model.fence() else { return (filled.clone(), filled) };
    let distances = model.distances(&filled).unwrap();
    let kept = Vec::from_iter((0..ROWS).filter(|&i| !limits.flags(&distances[i])));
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

/// Runs `test` on the data of each feature, in each of the `forms` that can hold it.
fn for_each_problem(forms: &[Form], test: impl Fn(Form, Feature, &Mat<f64>, Samples<'_>) + Sync) {
    FEATURES.par_iter().for_each(|&feature| {
        let data = feature.data();
        let weights = feature.weights();
        for &form in forms {
            if let Some(stored) = stored(&data, form) {
                test(
                    form,
                    feature,
                    &data,
                    Samples { rows: stored.source(), weights: weights.as_deref() },
                );
            }
        }
    });
}

#[test]
fn each_fit_agrees_with_the_plain_computation_or_is_refused() {
    for_each_problem(&[Form::Dense, Form::Sparse, Form::Stream], |form, feature, data, samples| {
        for backend in backends() {
            let about = backend.describe();
            let cell = format!("{}, {form:?}, {feature:?}", about.name);
            let fitted = if form == Form::Stream {
                feature.options().fit_stream(&*backend, &Blocks { samples, height: 7 })
            } else {
                feature.options().fit_input(&*backend, samples)
            };
            let error = fitted.as_ref().err();
            assert_eq!(error.is_some(), is_refused(about.name, form, feature), "{cell}: {error:?}");
            match fitted {
                Err(Error::Unsuited { .. } | Error::Invalid { .. }) => {}
                Err(other) => panic!("{cell}: {other}"),
                // Another library's solver may instead say that it fell short.
                Ok(model)
                    if about.accuracy == Accuracy::Unverified
                        && model.run().shortfall.is_some() => {}
                Ok(model) => check(&model, data, samples.rows, feature, &cell),
            }
        }
    });
}

#[test]
fn each_comparison_grades_against_the_matrix_that_was_fitted_or_skips() {
    for_each_problem(&[Form::Dense, Form::Sparse], |form, feature, data, samples| {
        let mut compare = Compare::new(feature.options());
        compare.repeats = Some(1);
        let comparison = compare.run(samples, backends(), &|_| {}).unwrap();
        for entry in &comparison.entries {
            let about = entry.backend;
            let cell = format!("{}, {form:?}, {feature:?}: {}", about.name, entry.reason);
            if is_refused(about.name, form, feature) {
                assert_eq!(entry.status, Status::Skipped, "{cell}");
            } else if about.accuracy == Accuracy::Unverified {
                assert!(matches!(entry.status, Status::Ok | Status::NotConverged), "{cell}");
            } else {
                assert_eq!(entry.status, Status::Ok, "{cell}");
            }
        }
        let plain = Plain::fit(&filled_with_means(data), feature);
        let judge = Judge::new(samples, &feature.options(), None).unwrap();
        for variances in [comparison.variances, judge.true_variances()] {
            assert_eq!(variances.len(), COMPONENTS);
            for (found, expected) in variances.iter().zip(&plain.variances) {
                assert!((found / expected - 1.0).abs() < SLACK, "{form:?}, {feature:?}");
            }
        }
    });
}

#[test]
fn advice_rules_out_just_the_cells_that_are_refused() {
    for_each_problem(&[Form::Dense, Form::Sparse], |form, feature, _, samples| {
        let advisor = Advisor { backends: backends(), ..Advisor::new(feature.options()) };
        for candidate in advisor.for_data(samples).unwrap().candidates {
            let is_skipped = candidate.status == Status::Skipped;
            let cell =
                format!("{}, {form:?}, {feature:?}: {:?}", candidate.backend, candidate.reason);
            assert_eq!(is_skipped, is_refused(candidate.backend, form, feature), "{cell}");
        }
    });
}

#[test]
fn the_judge_faults_a_model_that_ignored_the_feature() {
    let plain_options = Feature::Nothing.options();
    for feature in
        [Feature::Categories, Feature::Standardising, Feature::Weights, Feature::NoCentring]
    {
        let data = feature.data();
        let weights = feature.weights();
        let samples = Samples { rows: Source::F64(data.as_ref()), weights: weights.as_deref() };
        let judge = Judge::new(samples, &feature.options(), None).unwrap();
        let ignoring =
            plain_options.standardize(feature == Feature::Categories).fit(&data).unwrap();
        assert!(!judge.assess(&ignoring).unwrap().is_right(), "{feature:?}");
    }
}

/// With so few rows, a column's one large entry could pass for its typical value.
#[test]
fn a_sparse_entry_of_weight_zero_does_not_move_its_column() {
    let entries = [(0, 0, 1e3), (0, 1, 1e3), (1, 1, 0.1), (1, 2, 0.3), (2, 2, 0.7), (3, 2, 0.2)];
    let sparse = Sparse::from_entries((4, 3), entries.into_iter(), Precision::F64).unwrap();
    let samples = Samples::weighted(Source::Sparse(sparse.view()), &[0.0, 0.3, 5.0, 2.0]);
    let pca = Pca::new().standardize(true).components(2);
    let model = pca.fit_input(&pcalab::backends::Svd, samples).unwrap();
    assert_eq!(model.constant_columns(), [0]);
    assert!((model.mean()[1] / (0.03 / 7.3) - 1.0).abs() <= 16.0 * f64::EPSILON);
    assert!(Judge::new(samples, &pca, None).unwrap().assess(&model).unwrap().is_right());
}
