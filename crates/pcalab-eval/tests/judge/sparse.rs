//! The judge of sparse data agrees with that of the same matrix held dense, and never visits its zeros.

use pcalab::backends::Krylov;
use pcalab::{Mat, Pca, Precision, Sparse};
use pcalab_eval::{Judge, Outcome, SavedAnswer, Side};
use pcalab_linalg::random::Random;

use super::*;

const COUNT: usize = 8;

fn sparse_of(shape: (usize, usize), entries: Vec<(usize, usize, f64)>) -> Sparse {
    Sparse::from_entries(shape, entries.into_iter(), Precision::F64).unwrap()
}

/// Positive entries in a fifth of the rows, close to rank 3, so that the later components are what is
/// left after nine digits cancel. The first column is full and far from zero, and the second lacks
/// only the first row.
fn awkward(rows: usize, columns: usize) -> Mat<f64> {
    let mut random = Random::new(7);
    let left = random.matrix(rows, 3);
    let right = random.matrix(columns, 3);
    Mat::from_fn(rows, columns, |i, j| {
        let low_rank: f64 = (0..3).map(|k| (left[(i, k)] * right[(j, k)]).abs()).sum();
        match j {
            0 => 1e12 + random.sample(),
            1 if i > 0 => 1e3 + random.sample(),
            2.. if i % 5 == 1 => low_rank + 1e-9 * random.sample(),
            _ => 0.0,
        }
    })
}

/// None; ones that leave out the zero of the nearly full column; and ones that put nearly all the weight
/// on the rows that the sparse columns store.
fn weightings(rows: usize) -> [Option<Vec<f64>>; 3] {
    let uneven = (0..rows).map(|i| (i % 7) as f64 / 3.0).collect();
    let lopsided = (0..rows).map(|i| if i % 5 == 1 { 1.0 } else { 1e-20 }).collect();
    [None, Some(uneven), Some(lopsided)]
}

fn assert_agree(dense: Samples<'_>, sparse: Samples<'_>, pca: &Pca, case: &str) {
    let judges = [dense, sparse].map(|samples| Judge::new(samples, pca, None).unwrap());
    let [expected, found] = judges.each_ref().map(Judge::true_variances);
    for k in 0..COUNT {
        // Each reference errs by a few ε and the square of a stable method's error.
        let second_order = f64::EPSILON.powi(2) * expected[0] / expected[k];
        let error = (found[k] / expected[k] - 1.0).abs();
        assert!(error <= 2.0 * (8.0 * f64::EPSILON + second_order), "{case}, PC{k}: {error:e}");
        assert_eq!(judges[0].ties(k), judges[1].ties(k), "{case}");
    }

    let turned = Tampered(|found, _| turn(found, (0, 2), 3.0));
    for (backend, is_right) in [(&Svd as &dyn Backend, true), (&turned, false)] {
        let model = pca.fit_input(backend, dense).unwrap();
        let [expected, found] = judges.each_ref().map(|judge| judge.assess(&model).unwrap());
        assert_eq!(found.is_right(), is_right, "{case}: {}", found.verdict());
        assert_eq!(found.causes, expected.causes, "{case}");
        for (found, expected) in found.grades.iter().zip(&expected.grades) {
            assert_eq!(found.is_right(), expected.is_right(), "{case}");
            let difference = (found.residual - expected.residual).abs();
            assert!(difference <= 16.0 * f64::EPSILON, "{case}: {difference:e}");
        }
    }
}

#[test]
fn the_sparse_judge_agrees_with_the_dense_one() {
    for (rows, columns) in [(300, 40), (60, 300)] {
        let dense = awkward(rows, columns);
        let cells = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
        let entries = cells.map(|(i, j)| (i, j, dense[(i, j)])).filter(|entry| entry.2 != 0.0);
        let sparse = sparse_of((rows, columns), entries.collect());
        for (weighting, weights) in weightings(rows).iter().enumerate() {
            let [dense, sparse] = [Source::F64(dense.as_ref()), Source::Sparse(sparse.view())]
                .map(|rows| Samples { rows, weights: weights.as_deref() });
            for (center, standardize) in [(true, false), (true, true), (false, true)] {
                let pca = Pca::new().components(COUNT).center(center).standardize(standardize);
                let case = format!("{rows} rows, weighting {weighting}, {:?}", pca.preprocessing);
                assert_agree(dense, sparse, &pca, &case);
            }
        }
    }
}

/// Entries of ±`size`(j) in rows of column j's own. Each column has a mean of zero, and is an axis.
fn paired(columns: usize, size: impl Fn(usize) -> f64) -> Vec<(usize, usize, f64)> {
    (0..columns).flat_map(|j| [(2 * j, j, size(j)), (2 * j + 1, j, -size(j))]).collect()
}

/// It has 2·10¹⁰ cells, which no test could wait for. Its spare components are too small to be found
/// by squaring, and must not call for an SVD.
#[test]
fn a_huge_and_very_sparse_matrix_is_judged() {
    let (rows, columns) = (200_000, 100_000);
    let size = |j: usize| 0.5f64.powi(4 * j.min(20) as i32);
    let mut entries = paired(columns - 1, size);
    entries.extend((0..rows).map(|i| (i, columns - 1, 1e9)));
    let matrix = sparse_of((rows, columns), entries);
    let source = Source::Sparse(matrix.view());
    let pca = Pca::new().components(3).ddof(0);
    let judge = Judge::new(source, &pca, None).unwrap();
    for (k, variance) in judge.true_variances().into_iter().enumerate() {
        let error = variance / (2.0 * size(k).powi(2) / rows as f64) - 1.0;
        assert!(error.abs() <= 8.0 * f64::EPSILON, "PC{k}: {error:e}");
    }
    let model = pca.fit_source(&Krylov::default(), source).unwrap();
    assert!(judge.assess(&model).unwrap().is_right());
}

/// The data is large enough for the iterative start, whose axes stop short of the end of the tie.
#[test]
fn a_tie_wider_than_the_spare_axes_is_seen_whole() {
    let (columns, tied) = (1000, 30);
    let size = |j: usize| if j < tied { 1.0 } else { 0.5 / j as f64 };
    let matrix = sparse_of((2 * columns, columns), paired(columns, size));
    let source = Source::Sparse(matrix.view());
    let pca = Pca::new().components(2);
    let judge = Judge::new(source, &pca, None).unwrap();
    assert_eq!(judge.ties(1), 0..tied);
    let model = pca.fit_source(&Krylov::default(), source).unwrap();
    assert!(judge.assess(&model).unwrap().is_right());
}

/// Each column marks two rows. One has the largest entries and the next 40 have equal ones, so any contrast
/// among those 40 is an axis. The limit on memory keeps the judge from a full decomposition.
#[test]
fn any_axis_of_a_tie_is_right_even_if_the_reference_lacks_it() {
    const COLUMNS: usize = 1500;
    let size = |j: usize| match j {
        0 => 5.0,
        1..=40 => 3.0,
        _ => 1.0,
    };
    let entries = (0..2 * COLUMNS).map(|i| (i, i % COLUMNS, size(i % COLUMNS))).collect();
    let data = sparse_of((2 * COLUMNS, COLUMNS), entries);
    let source = Source::Sparse(data.view());
    let mut pca = Pca::new().components(2);
    pca.memory = Some(12_000_000);
    let model = pca.fit_source(&Krylov::default(), source).unwrap();
    let assessment = Judge::new(source, &pca, None).unwrap().assess(&model).unwrap();
    assert!(assessment.reference.contains("iterative"), "{}", assessment.reference);
    assert!(assessment.is_right(), "{}", assessment.verdict());

    // The second axis is a contrast in the tie, which leans towards one outside it.
    for (lean, outcome) in [(0.0, Outcome::Ok), (1e-3, Outcome::Inaccurate)] {
        let mut axes = model.components().unwrap().transpose().to_owned();
        axes.col_mut(1).fill(0.0);
        for (j, entry) in [(7, 1.0), (30, -1.0), (100, lean), (200, -lean)] {
            axes[(j, 1)] = entry;
        }
        let mut scores: Mat<f64> = model.transform_source(source).unwrap();
        for i in 0..2 * COLUMNS {
            scores[(i, 1)] = size(i % COLUMNS) * axes[(i % COLUMNS, 1)];
        }
        for (side, vectors) in [(Side::Axes, axes), (Side::Scores, scores)] {
            let answer = SavedAnswer { side, readings: &[vectors], variances: None };
            let grading = answer.grade(source, &pca).unwrap();
            assert_eq!(grading.outcome(), outcome, "{side:?}: {}", grading.assessment.verdict());
        }
    }
}
