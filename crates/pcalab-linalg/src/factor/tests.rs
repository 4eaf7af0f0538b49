//! Planted spectra, and factorisations that are wrong on purpose.

use super::*;

#[test]
fn inverse_iteration_finds_the_leading_pairs_of_any_spectrum() {
    let spectra: [fn(usize) -> f64; 5] = [
        |j| 1.0 / (1 + j) as f64,
        |j| 0.1f64.powi(j as i32),
        |j| 1e200 * (3 - (j / 4).min(3)) as f64,
        |j| 1e-200 * (1.0 - 1e-10 * j as f64),
        |j| 1.0 - 0.01 * j as f64,
    ];
    for (order, count) in [(16, 1), (50, 8), (61, 19), (150, 11), (99, 45)] {
        let rotations =
            [crate::random::Random::new(0).orthonormal(order, order), Mat::identity(order, order)];
        for (rotation, spectrum) in
            rotations.iter().flat_map(|rotation| spectra.map(|each| (rotation, each)))
        {
            let scaled = Mat::from_fn(order, order, |i, j| rotation[(i, j)] * spectrum(j));
            let matrix = product(scaled.as_ref(), rotation.transpose());
            let pairs = reduction::leading_pairs(matrix.as_ref(), order, count);
            let eigen =
                verified(pairs, usual_error(order), |v| product(matrix.as_ref(), v)).unwrap();
            for (j, value) in eigen.values.iter().enumerate() {
                assert!(
                    (value - spectrum(j)).abs() <= usual_error(order) * f64::EPSILON * spectrum(0)
                );
            }
        }
    }
    assert_eq!(leading_eigen(Mat::zeros(30, 30).as_ref(), 2).unwrap().values[..2], [0.0; 2]);
}

#[test]
fn a_wrong_factorisation_falls_back_or_is_refused() {
    let matrix = faer::mat![[2.0, 0.0], [0.0, 1.0]];
    let apply = |vectors: MatRef<'_, f64>| product(matrix.as_ref(), vectors);
    let answer = |second: f64| Some((vec![2.0, second], Mat::identity(2, 2)));

    let first_wrong = |method| answer(if method == Method::QrIteration { 1.0 } else { 1.0 + 1e-9 });
    let eigen = checked(DIVIDED_ORDER, first_wrong, apply).unwrap();
    assert!(eigen.fell_back);
    assert_eq!(eigen.values, [2.0, 1.0]);

    assert!(!checked(DIVIDED_ORDER, |_| answer(1.0), apply).unwrap().fell_back);
    assert!(checked(DIVIDED_ORDER, |_| answer(f64::NAN), apply).is_err());
}
