//! Each generator against what it promises.

use pcalab::{Mat, MatRef, Precision, Source};
use pcalab_data::{Counts, Generated, Generator, Genotypes, Planting, Recipe, Spectrum};
use pcalab_linalg::dense::{column_means, orthogonality_loss, product};

/// How many standard errors a statistic may stray. Chance exceeds it about once in two million.
const STANDARD_ERRORS: f64 = 5.0;
/// Rounding in small products of orthonormal vectors.
const ROUNDING: f64 = 200.0 * f64::EPSILON;

fn planted(rows: usize, columns: usize, planting: Planting) -> Recipe {
    let generator = Generator::Spectrum { spectrum: None, condition: None, rank: None };
    Recipe { planting, ..Recipe::new(rows, columns, generator) }
}

/// The singular values and the left vectors of the data, once the truth is shown to be its SVD.
fn checked_svd(recipe: &Recipe) -> (Vec<f64>, Mat<f64>, Mat<f64>) {
    let Generated { data, truth } = recipe.generate(1).unwrap();
    let value = |variance: &f64| (variance * (recipe.rows - 1) as f64).sqrt();
    let values: Vec<f64> = truth.variances.iter().map(value).collect();
    let scores = product(data.as_ref(), truth.axes.as_ref());
    let left = Mat::from_fn(recipe.rows, values.len(), |i, j| scores[(i, j)] / values[j]);
    let condition = values[0] / values[values.len() - 1];
    assert!(orthogonality_loss(truth.axes.as_ref()) < ROUNDING);
    assert!(orthogonality_loss(left.as_ref()) < ROUNDING * condition);
    assert!(
        (product(scores.as_ref(), truth.axes.transpose()) - &data).norm_l2() < ROUNDING * values[0]
    );
    assert!(column_means(data.as_ref()).iter().all(|mean| mean.abs() < ROUNDING * values[0]));
    (values, left, truth.axes)
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= ROUNDING * b;
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(is_close), "{found:?} is not {expected:?}");
}

#[test]
fn given_singular_values_are_those_of_the_data() {
    let planting =
        Planting { singular_values: Some(vec![2.0, 7.0, 0.5, 2.0]), ..Default::default() };
    assert_close(&checked_svd(&planted(30, 9, planting)).0, &[7.0, 2.0, 2.0, 0.5]);
}

#[test]
fn a_gap_changes_one_ratio_and_no_other() {
    let ratios = |planting| {
        let values = checked_svd(&planted(40, 12, planting)).0;
        values.windows(2).map(|pair| pair[0] / pair[1]).collect::<Vec<_>>()
    };
    for gap in [0.0, 1e-6, 30.0] {
        let mut expected = ratios(Planting::default());
        expected[4] = 1.0 + gap;
        let planting = Planting { gap: Some(gap), gap_after: Some(5), ..Default::default() };
        assert_close(&ratios(planting), &expected);
    }
}

#[test]
fn clusters_have_their_size_and_width() {
    let values = |cluster_width| {
        let singular_values = Some(vec![8.0, 7.0, 6.0, 4.0, 3.0, 2.0, 1.0, 0.5]);
        let planting = Planting {
            singular_values,
            cluster_size: Some(3),
            cluster_width,
            ..Default::default()
        };
        checked_svd(&planted(20, 10, planting)).0
    };
    let repeats = values(None);
    assert_close(&repeats, &[8.0, 8.0, 8.0, 4.0, 4.0, 4.0, 1.0, 1.0]);
    assert!(repeats[0] == repeats[2] && repeats[3] == repeats[5]);
    assert_close(&values(Some(0.1)), &[8.0, 7.6, 7.2, 4.0, 3.8, 3.6, 1.0, 0.95]);
}

#[test]
fn coherence_is_the_leverage_that_each_leading_vector_gives_one_row() {
    let greatest_leverages = |vectors: MatRef<'_, f64>| {
        let mut leverages: Vec<f64> = vectors.row_iter().map(|row| row.squared_norm_l2()).collect();
        leverages.sort_by(|a, b| b.total_cmp(a));
        leverages
    };
    for (rows, columns) in [(200, 60), (61, 200)] {
        for coherence in [0.6, 1.0] {
            let (_, left, axes) =
                checked_svd(&planted(rows, columns, Planting { coherence, ..Default::default() }));
            assert_close(&greatest_leverages(axes.subcols(0, 4))[..4], &[coherence; 4]);
            let first = coherence * (1.0 - 1.0 / rows as f64);
            assert_close(&greatest_leverages(left.subcols(0, 1))[..1], &[first]);
        }
    }
}

#[test]
fn counts_have_their_density_in_a_matrix_far_too_large_to_be_dense() {
    for (rows, columns, density) in [(200_000, 100_000, 2e-6), (300, 500, 0.05), (90, 200, 0.9)] {
        let counts = Counts { density, ..Counts::default() };
        let recipe = Recipe::new(rows, columns, Generator::Counts(counts));
        let made = recipe.stored(0, Precision::F32).unwrap();
        let Source::Sparse(matrix) = made.data.source() else { panic!("it is dense") };
        let entries = (0..rows).flat_map(|row| matrix.row(row)).filter(|entry| entry.1 != 0.0);
        assert!(entries.clone().all(|(_, count)| count >= 1.0 && count.fract() == 0.0));
        // The number of entries is a sum of independent zeros and ones.
        let expected = density * rows as f64 * columns as f64;
        let deviation = (expected * (1.0 - density)).sqrt();
        assert!((entries.count() as f64 - expected).abs() < STANDARD_ERRORS * deviation);
        assert_eq!(made.data.source().precision(), Precision::F32);
        assert!(recipe.bytes() < 1e8);
    }
}

#[test]
fn counts_are_negative_binomial_about_their_programmes() {
    const EACH: usize = 10_000;
    let dispersion = 0.4;
    let counts = Counts { density: 0.4, programmes: 2, dispersion, size_spread: 0.0 };
    let Generated { data, truth } =
        Recipe::new(2 * EACH, 20, Generator::Counts(counts)).generate(0).unwrap();
    assert_eq!(truth.groups[..3], [0, 1, 0]);
    for programme in 0..2 {
        let own = Mat::from_fn(EACH, 20, |i, j| data[(2 * i + programme, j)]);
        let means = column_means(own.as_ref());
        for (column, mean) in own.col_iter().zip(&means) {
            // Given the mean, the share of zeros has less than its binomial variance.
            let chance = (1.0 + dispersion * mean).powf(-1.0 / dispersion);
            let zeros = column.iter().filter(|&&count| count == 0.0).count() as f64;
            let deviation = (EACH as f64 * chance * (1.0 - chance)).sqrt();
            assert!((zeros - EACH as f64 * chance).abs() <= STANDARD_ERRORS * deviation + 1.0);
        }
        let variance: f64 = means.iter().map(|mean| mean + dispersion * mean * mean).sum();
        let allowed = STANDARD_ERRORS * (variance / EACH as f64).sqrt();
        assert!(distance_from_span(&means, truth.axes.as_ref()) < allowed);
    }
}

fn distance_from_span(vector: &[f64], axes: MatRef<'_, f64>) -> f64 {
    let vector = MatRef::from_column_major_slice(vector, vector.len(), 1);
    (product(axes, product(axes.transpose(), vector).as_ref()) - vector).norm_l2()
}

#[test]
fn genotypes_have_their_fst() {
    const EACH: usize = 50;
    const VARIANTS: usize = 20_000;
    for fst in [0.01, 0.2] {
        let genotypes = Genotypes { populations: 2, fst, scaled: false };
        let data = Recipe::new(2 * EACH, VARIANTS, Generator::Genotypes(genotypes))
            .generate(0)
            .unwrap()
            .data;
        // Hudson's estimator is the sum of the first of these over that of the second.
        let mut terms = Vec::new();
        for variant in data.col_iter() {
            assert!(variant.iter().all(|genotype| [0.0, 1.0, 2.0].contains(genotype)));
            let alleles = 2.0 * EACH as f64;
            let [p, q] =
                [0, 1].map(|own| variant.iter().skip(own).step_by(2).sum::<f64>() / alleles);
            let sampling = (p * (1.0 - p) + q * (1.0 - q)) / (alleles - 1.0);
            terms.push(((p - q).powi(2) - sampling, p * (1.0 - q) + q * (1.0 - p)));
        }
        let misses = terms.iter().map(|(between, total)| between - fst * total);
        let deviation = misses.clone().map(|miss| miss * miss).sum::<f64>().sqrt();
        assert!(misses.sum::<f64>().abs() < STANDARD_ERRORS * deviation);
    }
}

#[test]
fn the_axes_of_genotypes_lead_from_one_population_to_another() {
    const EACH: usize = 2000;
    for scaled in [false, true] {
        let genotypes = Genotypes { populations: 3, fst: 0.1, scaled };
        let Generated { data, truth } =
            Recipe::new(3 * EACH, 40, Generator::Genotypes(genotypes)).generate(0).unwrap();
        let steps = Mat::from_fn(EACH, 40, |i, j| data[(3 * i + 2, j)] - data[(3 * i + 1, j)]);
        let allowed = STANDARD_ERRORS * steps.norm_l2() / EACH as f64;
        assert!(distance_from_span(&column_means(steps.as_ref()), truth.axes.as_ref()) < allowed);
    }
}

#[test]
fn keys_that_cannot_be_met_are_refused() {
    let gap = |gap_after| Planting { gap: Some(0.1), gap_after, ..Default::default() };
    let given =
        |values: &[f64]| Planting { singular_values: Some(values.into()), ..Default::default() };
    let counts = Recipe::new(9, 4, Generator::Counts(Counts::default()));
    let mistakes = [
        (planted(9, 4, gap(None)), "gap_after is left out"),
        (planted(9, 4, gap(Some(4))), "under the rank, which is 4"),
        (planted(9, 4, given(&[1.0; 5])), "from 1 to 4"),
        (planted(9, 4, given(&[1.0, -1.0])), "a singular value"),
        (planted(9, 4, given(&[0.0])), "a positive number"),
        (Recipe { planting: gap(Some(1)), ..counts.clone() }, "unless the generator is `spectrum`"),
        (Recipe { noise: 1.0, ..counts.clone() }, "stay sparse"),
        (counts, "programmes is 5"),
    ];
    for (recipe, message) in mistakes {
        let error = recipe.stored(0, Precision::F64).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn the_truth_accounts_for_every_cell_that_was_changed() {
    let pure = Recipe::new(40, 25, Generator::LowRank { rank: 3 });
    let spoilt = Recipe { offset: 5.0, corrupt_cells: 0.1, corrupt_rows: 0.05, ..pure.clone() };
    let (signal, Generated { data, truth }) =
        (pure.generate(7).unwrap().data, spoilt.generate(7).unwrap());
    assert_eq!((truth.corrupt_cells.len(), truth.corrupt_rows.len()), (100, 2));
    let clean = truth.clean.unwrap();
    for (i, j) in (0..1000).map(|cell| (cell % 40, cell / 40)) {
        let listed = truth.corrupt_cells.contains(&(i + 40 * j)) || truth.corrupt_rows.contains(&i);
        assert_eq!((clean[(i, j)], data[(i, j)] != clean[(i, j)]), (signal[(i, j)] + 5.0, listed));
    }
}

#[test]
fn a_position_on_a_manifold_is_the_distance_from_its_axis() {
    for (generator, across) in
        [(Generator::Circles { inner: None }, 1), (Generator::SwissRoll {}, 2)]
    {
        let Generated { data, truth } = Recipe::new(30, 4, generator).generate(0).unwrap();
        assert!((0..30).all(|i| {
            (data[(i, 0)].hypot(data[(i, across)]) - truth.positions[i]).abs() < 1e-14
        }));
    }
}

#[test]
fn every_spectrum_falls_from_one_by_its_condition() {
    for spectrum in Spectrum::ALL {
        let variances = spectrum.variances(9, 10.0);
        assert!(variances[0] == 1.0 && (variances[8] - 0.01).abs() < 1e-16, "{variances:?}");
    }
}
