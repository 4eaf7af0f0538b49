//! The diagnoses on single cases, and Isomap under the judge. `experiments/tests` has their rates.

use pcalab::backends::{Auto, ExactKernel};
use pcalab::{Mat, Model, Pca, Source};
use pcalab_data::{Generator, Recipe};
use pcalab_eval::diagnose::{Kind, diagnose};
use pcalab_eval::{Compare, Excerpt, Fidelity, Status};
use pcalab_linalg::random::Gaussian;

fn kinds(data: &Mat<f64>) -> Vec<Kind> {
    let (source, names) = (Source::F64(data.as_ref()), vec![String::new(); data.ncols()]);
    let found = diagnose(
        &Pca::new().fit_source(&Auto, source).unwrap(),
        &Excerpt::of(source),
        &names,
        None,
    );
    found.unwrap().iter().map(|each| each.kind).collect()
}

#[test]
fn a_wild_row_is_noticed_even_if_the_sample_misses_it() {
    let mut data = Gaussian::new(0).matrix(200_000, 3)
        * Mat::from_fn(3, 3, |i, j| (i + j * j) as f64 + f64::from(i == j));
    assert_eq!(kinds(&data), []);
    let excerpt = Excerpt::of(Source::F64(data.as_ref()));
    data.row_mut((0..).find(|row| !excerpt.numbers().contains(row)).unwrap()).fill(1e4);
    assert_eq!(kinds(&data), [Kind::OutlyingRows]);
}

#[test]
fn tiny_repeated_and_scaled_data_is_diagnosed_without_a_fault() {
    let mut random = Gaussian::new(0);
    for (rows, columns) in [(2, 1), (3, 5), (12, 1), (150, 1), (150, 2)] {
        assert!(!kinds(&random.matrix(rows, columns)).contains(&Kind::Curved));
        assert_eq!(kinds(&Mat::full(rows, columns, 3.0)), []);
    }
    let (sound, roll) = (
        random.matrix(200, 4) * random.matrix(4, 4),
        Recipe::new(500, 3, Generator::SwissRoll {}).generate(0).unwrap().data,
    );
    assert_eq!(kinds(&Mat::from_fn(600, 4, |i, j| sound[(i / 3, j)])), []);
    assert_eq!([1e-100, 1e100].map(|unit| kinds(&(&roll * unit))), [[Kind::Curved]; 2]);
}

#[test]
fn isomap_unrolls_new_rows_and_passes_the_judge() {
    let [training, new] =
        [0, 1].map(|seed| Recipe::new(1000, 3, Generator::SwissRoll {}).generate(seed).unwrap());
    let (pca, mut file) = (Pca::new().components(1), Vec::new());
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
    let line = Mat::from_fn(90, 1, |i, _| (i % 30 + 1000 * (i / 30)) as f64);
    let model = Pca::new().components(1).fit_with(&ExactKernel::isomap(), &line).unwrap();
    let ratio =
        model.explained_variance()[0] / Pca::new().fit(&line).unwrap().explained_variance()[0];
    assert!((ratio - 1.0).abs() < 1e-8 && model.run().notes[0].contains("3 pieces"));
}
