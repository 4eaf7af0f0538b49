//! Cross-validation, and what it must not see.

use pcalab::backends::Auto;
use pcalab::{Impute, Mat, Pca, Source};
use pcalab_eval::pipeline::{Classes, Features, Fold, Pipeline, Task};
use pcalab_linalg::random::Random;

/// Three classes whose means lie `apart`, among columns of unit noise.
fn classes((rows, columns): (usize, usize), apart: f64) -> (Mat<f64>, Vec<usize>) {
    let mut random = Random::new(0);
    let classes = Vec::from_iter((0..rows).map(|row| row % 3));
    let means = random.orthonormal(columns, 3) * apart;
    (Mat::from_fn(rows, columns, |i, j| means[(j, classes[i])] + random.sample()), classes)
}

#[test]
fn changing_held_out_rows_leaves_each_folds_fit_unchanged() {
    let (mut data, classes) = classes((60, 8), 4.0);
    for i in 0..60 {
        data[(i, i * 5 % 8)] = f64::NAN;
    }
    for how in [Impute::Mean, Impute::PPCA] {
        let pipeline = Pipeline {
            pca: Pca::new().components(2).standardize(true).impute(how),
            backend: &Auto,
        };
        let evaluate = |data: &Mat<f64>| {
            pipeline.evaluate(Source::F64(data.as_ref()), Task::Classify(&classes), 4).unwrap()
        };
        let before = evaluate(&data);
        for (number, fold) in Fold::stratified(&classes, 4, 0).unwrap().iter().enumerate() {
            let changed = |row: usize| {
                let mut changed = data.clone();
                changed.row_mut(row).fill(1e3);
                changed
            };
            let fit =
                |data: &Mat<f64>| pipeline.fit_fold(Source::F64(data.as_ref()), fold).unwrap();
            assert!(fold.held_out.iter().all(|&row| fit(&changed(row)) == fit(&data)));
            assert_ne!(fit(&changed(fold.training[0])), fit(&data));
            // In the whole evaluation, a wild held-out row can cost its fold only its own answer.
            for (after, before) in
                evaluate(&changed(fold.held_out[0])).results.iter().zip(&before.results)
            {
                assert!((after.folds[number] - before.folds[number]).abs() < 1.5 / 15.0, "{after}");
            }
        }
    }
}

#[test]
fn folds_keep_the_classes_in_proportion_and_follow_the_seed() {
    let classes: Vec<usize> = (0..53).map(|row| usize::from(row >= 43)).collect();
    let folds = Fold::stratified(&classes, 5, 0).unwrap();
    assert!(folds.iter().all(|fold| fold.held_out.iter().filter(|&&row| row >= 43).count() == 2));
    let mut held: Vec<usize> = folds.iter().flat_map(|fold| fold.held_out.clone()).collect();
    held.sort_unstable();
    assert_eq!(held, Vec::from_iter(0..53));
    assert_ne!(folds, Fold::stratified(&classes, 5, 1).unwrap());
}

#[test]
fn the_verdict_follows_the_data() {
    let pipeline = Pipeline { pca: Pca::new(), backend: &Auto };
    let evaluate = |data: &Mat<f64>, task: Task<'_>| {
        pipeline.evaluate(Source::F64(data.as_ref()), task, 5).unwrap()
    };
    let (data, labels) = classes((150, 20), 6.0);
    let found = evaluate(&data, Task::Classify(&labels));
    assert!(
        found.earns_its_place
            && (found.recommended.features, found.recommended.k) == (Features::Scores, 2)
    );
    let found = evaluate(&data, Task::Cluster(None));
    assert!(found.earns_its_place && found.groups == 3);
    assert!(
        evaluate(&classes((150, 20), 0.0).0, Task::Classify(&labels))
            .verdict
            .starts_with("Neither")
    );
    // Only the smallest direction tells the classes apart.
    let hidden = Mat::from_fn(150, 6, |i, j| {
        if j == 0 {
            0.01 * f64::from(labels[i] == 0)
        } else {
            Random::new((6 * i + j) as u64).sample()
        }
    });
    let first: Vec<usize> = labels.iter().map(|&label| label.min(1)).collect();
    let found = evaluate(&hidden, Task::Classify(&first));
    assert!(!found.earns_its_place && found.recommended.features == Features::StandardizedColumns);
}

#[test]
fn a_target_must_be_classes() {
    assert_eq!(Classes::new(&["1", "b ", "1.0", "b"]).unwrap().of_rows, [0, 1, 0, 1]);
    for (cells, cause) in [
        (["a", "b", "NA", "a"], "row 3"),
        (["a"; 4], "1 different"),
        (["cat", "dog", "Cat", "dog"], "`Cat` and `cat`"),
        (["M", "F", "Ｍ", "F"], "`M` and `Ｍ`"),
        (["é", "e\u{301}", "é", "é"], "1 different"),
        (["a", "b", "c", "d"], "4 different"),
    ] {
        assert!(Classes::new(&cells).unwrap_err().to_string().contains(cause));
    }
}
