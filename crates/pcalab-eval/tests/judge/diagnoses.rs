//! The diagnoses on single cases, and Isomap under the judge. `experiments/tests` has their rates.

use pcalab::backends::{Auto, ExactKernel};
use pcalab::{Mat, Model, Pca, Source};
use pcalab_data::{Generator, Recipe};
use pcalab_eval::diagnose::{DiagnosisKind, diagnose};
use pcalab_eval::{Compare, Fidelity, RowSample, Status};
use pcalab_linalg::random::Random;

fn kinds(data: &Mat<f64>) -> Vec<DiagnosisKind> {
    let source = Source::F64(data.as_ref());
    let names = vec![String::new(); data.ncols()];
    let found = diagnose(
        &Pca::new().fit_source(&Auto, source).unwrap(),
        &RowSample::of(source),
        &names,
        None,
    );
    found.unwrap().iter().map(|each| each.kind).collect()
}

#[test]
fn a_wild_row_is_noticed_even_if_the_sample_misses_it() {
    let mut data = Random::new(0).matrix(200_000, 3)
        * Mat::from_fn(3, 3, |i, j| (i + j * j) as f64 + f64::from(i == j));
    assert_eq!(kinds(&data), []);
    let sample = RowSample::of(Source::F64(data.as_ref()));
    data.row_mut((0..).find(|row| !sample.numbers().contains(row)).unwrap()).fill(1e4);
    assert_eq!(kinds(&data), [DiagnosisKind::OutlyingRows]);
}

#[test]
fn tiny_repeated_and_scaled_data_is_diagnosed_without_a_fault() {
    let mut random = Random::new(0);
    for (rows, columns) in [(2, 1), (3, 5), (12, 1), (150, 1), (150, 2)] {
        assert!(!kinds(&random.matrix(rows, columns)).contains(&DiagnosisKind::Curved));
        assert_eq!(kinds(&Mat::full(rows, columns, 3.0)), []);
    }
    let sound = random.matrix(200, 4) * random.matrix(4, 4);
    let roll = Recipe::new(500, 3, Generator::SwissRoll {}).generate(0).unwrap().data;
    assert_eq!(kinds(&Mat::from_fn(600, 4, |i, j| sound[(i / 3, j)])), []);
    assert_eq!([1e-100, 1e100].map(|unit| kinds(&(&roll * unit))), [[DiagnosisKind::Curved]; 2]);
}

#[test]
fn one_fault_is_not_taken_for_another() {
    let mut random = Random::new(1);
    let sound = random.matrix(500, 3) * random.matrix(3, 50) + random.matrix(500, 50);
    let corrupt = Mat::from_fn(500, 50, |i, j| {
        sound[(i, j)] + if random.uniform() < 0.1 { 60.0 * random.sample() } else { 0.0 }
    });
    assert_eq!(kinds(&corrupt), [DiagnosisKind::OutlyingRows]);
    assert_eq!(
        kinds(&Mat::from_fn(500, 50, |i, j| sound[(i, j)] * if j < 2 { 1e3 } else { 1.0 })),
        [DiagnosisKind::OneColumn]
    );
    assert_eq!(
        kinds(&Recipe::new(800, 2, Generator::Circles { inner: None }).generate(0).unwrap().data),
        [DiagnosisKind::Curved]
    );
    assert!(
        !kinds(&Mat::from_fn(500, 20, |_, j| random.uniform().ln() / (j + 5) as f64))
            .contains(&DiagnosisKind::Curved)
    );
}

#[test]
fn discriminants_see_a_small_direction_with_few_rows_a_column() {
    let mut random = Random::new(2);
    let classes = Vec::from_iter((0..300).map(|row| usize::from(row % 10 == 0)));
    let hidden = Mat::from_fn(300, 70, |i, j| {
        if j == 0 { 0.01 * (random.sample() + 8.0 * classes[i] as f64) } else { random.sample() }
    });
    let data = hidden * random.orthonormal(70, 70);
    let sample = RowSample::of(Source::F64(data.as_ref()));
    let found = diagnose(
        &Pca::new().fit(&data).unwrap(),
        &sample,
        &vec![String::new(); 70],
        Some(&classes),
    )
    .unwrap();
    assert_eq!(found.last().map(|each| each.kind), Some(DiagnosisKind::BlindToTarget));
}

#[test]
fn isomap_unrolls_new_rows_and_passes_the_judge() {
    let [training, new] =
        [0, 1].map(|seed| Recipe::new(1000, 3, Generator::SwissRoll {}).generate(seed).unwrap());
    let pca = Pca::new().components(1);
    let mut file = Vec::new();
    pca.fit_with(&ExactKernel::isomap(), &training.data).unwrap().write(&mut file).unwrap();
    let scores = Model::from_bytes(&file, "file").unwrap().transform(&new.data).unwrap();
    // The length along the spiral is very nearly t²/2.
    let lengths = Mat::from_fn(1000, 1, |i, _| new.truth.positions[i].powi(2));
    assert!(
        Fidelity::of(Source::F64(scores.as_ref()), Source::F64(lengths.as_ref()), None)
            .unwrap()
            .distances
            > 0.99
    );

    let rows = Source::F64(training.data.subrows(0, 200));
    let comparison = Compare::new(pca.components(3))
        .run(rows, vec![Box::new(ExactKernel::isomap())], &|_| ())
        .unwrap();
    assert_eq!(comparison.entries[0].status, Status::Ok);
}

#[test]
fn isomap_joins_separate_pieces_and_says_so() {
    // On a line, distances along the graph are the true ones however it is joined.
    // Copies of a row are no neighbours of it, and so make no pieces of their own.
    let line = Mat::from_fn(12 * 60, 1, |i, _| (i % 20 + 1000 * (i % 60 / 20)) as f64);
    let model = Pca::new().components(1).fit_with(&ExactKernel::isomap(), &line).unwrap();
    let ratio =
        model.explained_variance()[0] / Pca::new().fit(&line).unwrap().explained_variance()[0];
    assert!((ratio - 1.0).abs() < 1e-8 && model.run().notes[0].message.text.contains("3 pieces"));
}
