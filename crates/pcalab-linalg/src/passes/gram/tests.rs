//! The integer passes against plain loops, with every instruction that the machine has.

use faer::Mat;
use pulp::Arch;

use super::ByteRange;
use crate::column_transform::ColumnTransform;
use crate::dense::column_norms;
use crate::kernels::integer::{Digits, Multiplier};
use crate::passes::Shifted;
use crate::passes::tests::{SHAPES, plain_product};
use crate::precision::Precision;
use crate::random::Random;
use crate::simd::instruction_sets;
use crate::source::{Source, Stored};

fn multipliers() -> impl Iterator<Item = (Arch, Multiplier)> {
    let of_set = |arch: Arch| Multiplier::all(arch).map(move |multiplier| (arch, multiplier));
    instruction_sets().into_iter().flat_map(of_set)
}

/// Hands `check` a `matrix` in each precision and each memory order.
fn in_each_form(matrix: &Mat<f64>, check: impl Fn(Source<'_>)) {
    for precision in [Precision::F32, Precision::F64] {
        check(Stored::rounded(matrix.clone(), precision).source());
        check(Stored::rounded(matrix.transpose().to_owned(), precision).source().transposed());
    }
}

fn random_bytes((rows, columns): (usize, usize), lowest: f64) -> Mat<f64> {
    let mut random = Random::new(0);
    // A third of the entries lie at each end of the range.
    let mut byte = || (768.0 * random.uniform() - 256.0).floor().clamp(0.0, 255.0);
    Mat::from_fn(rows, columns, |_, _| lowest + byte())
}

#[test]
fn sums_of_bytes_are_exact() {
    for shape in SHAPES {
        for (range, lowest) in [(ByteRange::Unsigned, 0.0), (ByteRange::Signed, -128.0)] {
            let bytes = random_bytes(shape, lowest);
            let products = plain_product(bytes.transpose(), bytes.as_ref());
            let columns: Vec<f64> = bytes.col_iter().map(|column| column.sum()).collect();
            in_each_form(&bytes, |source| {
                for (arch, multiplier) in multipliers() {
                    let found = range.sums_by(source, arch, multiplier).unwrap();
                    assert_eq!(found.products, products, "{shape:?}, {multiplier:?}");
                    assert_eq!(found.columns, columns, "{shape:?}, {multiplier:?}");
                }
            });
        }
    }
}

#[test]
fn one_entry_that_is_no_byte_is_noticed_anywhere() {
    let strays =
        [0.5, 1e-30, 256.0, -129.0, 65_536.0, 2f64.powi(32), 1e30, f64::NAN, f64::INFINITY];
    for (range, lowest) in [(ByteRange::Unsigned, 0.0), (ByteRange::Signed, -128.0)] {
        for stray in strays.into_iter().chain([lowest - 1.0, lowest + 256.0]) {
            for place in [(0, 0), (41, 19), (82, 50)] {
                let mut bytes = random_bytes((83, 51), lowest);
                bytes[place] = stray;
                in_each_form(&bytes, |source| {
                    for (arch, multiplier) in multipliers() {
                        assert_eq!(range.sums_by(source, arch, multiplier), None, "{stray}");
                    }
                });
            }
        }
        // In `f32` this would be a whole number.
        assert_eq!(range.sums(Source::F64(Mat::full(9, 9, 3.0 + 1e-12).as_ref())), None);
    }
}

/// Holds the error to what rounding allows, and the probes to the error that there is.
fn check_rounded(matrix: Shifted<'_>, multiplier: Multiplier) {
    let plain = matrix.to_matrix();
    let probes = Mat::from_fn(plain.ncols(), 16, |i, j| ((i * i + 7 * j) % 11) as f64 - 5.0);
    let (found, sums) = matrix.rounded_gram_by(multiplier, probes.as_ref());
    let error = &found.matrix - plain_product(plain.transpose(), plain.as_ref());

    // An entry moves by half a step, and a step is at most 1/32,767 of its block's column.
    let height = Digits::height(multiplier) as f64;
    let moved = height.sqrt() * 0.5 / 32_767.0 + 4.0 * Precision::F32.epsilon();
    let norms = column_norms(plain.as_ref());
    for j in 0..norms.len() {
        assert!(
            (sums.squares[j].sqrt() - norms[j]).abs() <= 4.0 * Precision::F32.epsilon() * norms[j]
        );
        for i in 0..norms.len() {
            let bound = moved * (2.0 + moved) * norms[i] * norms[j];
            assert!(error[(i, j)].abs() <= bound, "({i}, {j}), {multiplier:?}");
        }
    }
    let unseen = plain_product(error.as_ref(), probes.as_ref()) - &found.errors;
    let terms = height + norms.len() as f64;
    let size = plain.squared_norm_l2() * probes.norm_l2();
    assert!(unseen.norm_l2() <= terms * Precision::F32.epsilon() * size, "{multiplier:?}");
    assert!(unseen.norm_l2() <= found.errors.norm_l2() + Precision::F32.epsilon() * size);
}

#[test]
fn rounded_sums_err_within_their_steps_and_the_probes_see_it() {
    for (rows, columns) in SHAPES {
        let normal = Random::new(1).matrix(rows, columns);
        let entries: [&dyn Fn(usize, usize) -> f64; 3] = [
            &|i, j| normal[(i, j)] * 0.8f64.powi(j as i32),
            // Equal columns of equal entries bring the sums closest to overflow.
            &|_, j| if j % 2 == 0 { 1.0 } else { -1.0 },
            &|i, j| if i == rows / 2 { 100.0 } else { 1e-3 * normal[(i, j)] },
        ];
        let transform = ColumnTransform::identity(columns);
        let roots: Vec<f64> = (0..rows).map(|i| (i % 3) as f64).collect();
        for entry in entries {
            in_each_form(&Mat::from_fn(rows, columns, entry), |source| {
                for (arch, multiplier) in multipliers().filter(|(_, m)| m.digits_a_word() == 2) {
                    let matrix = Shifted::new(source, &transform, source.precision());
                    let matrix = Shifted { arch, ..matrix };
                    check_rounded(matrix, multiplier);
                    check_rounded(matrix.weighted(Some(&roots)).transposed(), multiplier);
                }
            });
        }
    }
}
