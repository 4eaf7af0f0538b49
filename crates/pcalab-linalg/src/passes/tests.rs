//! Every pass against plain loops, on every instruction set that the machine has. Block sizes are
//! lowered under test, so these small shapes reach the blocked and threaded paths.

use faer::{Mat, MatRef};
use pulp::Arch;

use crate::random::Random;
use crate::{ColumnTransform, Precision, Real, Shifted, Source, Sparse};

fn instruction_sets() -> Vec<Arch> {
    let mut sets = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
    sets.dedup_by_key(|arch| std::mem::discriminant(arch));
    sets
}

fn plain_product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| (0..a.ncols()).map(|p| a[(i, p)] * b[(p, j)]).sum())
}

fn check_passes(matrix: Shifted<'_>, case: &str) {
    let (rows, columns) = matrix.shape();
    let plain = matrix.to_matrix();
    let vectors = Random::new(1).matrix(columns, 1 + (rows + columns) % 29);
    let image = plain_product(plain.as_ref(), vectors.as_ref());
    let gram = plain_product(plain.transpose(), plain.as_ref());
    let square = |r: Mat<f64>| plain_product(r.transpose(), r.as_ref());

    // A sum of m products errs by at most m·ε times the product of the norms.
    let check = |name: &str, found: Mat<f64>, expected: &Mat<f64>, norms: f64| {
        assert_eq!(found.shape(), expected.shape(), "{name}, {case}");
        let error = (found - expected).norm_l2();
        let bound = (rows + columns + 8) as f64 * matrix.precision().epsilon() * norms;
        assert!(error <= bound, "{name}, {case}: error {error:e} over {bound:e}");
    };
    let (a, v) = (plain.norm_l2(), vectors.norm_l2());
    check("gram", matrix.gram().0, &gram, a * a);
    check("triangle", square(matrix.r_factor(None)), &gram, a * a);
    check("times", matrix.times(vectors.as_ref()), &image, a * v);
    let mut by_rows = Mat::<f64>::zeros(vectors.ncols(), rows);
    assert!(matrix.times_into(
        vectors.as_ref(),
        &[],
        f64::target(by_rows.as_mut().transpose_mut())
    ));
    check("times, row after row", by_rows.transpose().to_owned(), &image, a * v);
    let twice = plain_product(plain.transpose(), image.as_ref());
    check("gram_times", matrix.gram_times(vectors.as_ref()), &twice, a * a * v);
    for count in [1, 5, 8, 13].map(|count| vectors.ncols().min(count)) {
        let (few, twice) = (vectors.subcols(0, count), twice.subcols(0, count).to_owned());
        check("gram_times, of few", matrix.gram_times(few), &twice, a * a * few.norm_l2());
    }
    let projected = square(matrix.r_factor(Some(vectors.as_ref())));
    check("projected triangle", projected, &square(image), a * a * v * v);

    let axes = Random::new(2).orthonormal(columns, columns / 3 + 1);
    let inside =
        plain_product(plain_product(plain.as_ref(), axes.as_ref()).as_ref(), axes.transpose());
    let outside = Mat::full(1, 1, (&plain - inside).squared_norm_l2());
    check(
        "squares outside",
        Mat::full(1, 1, matrix.squares_outside(axes.as_ref())),
        &outside,
        a * a,
    );

    let terms: [fn(f64) -> f64; 3] = [|a| a, |a| a * a, f64::abs];
    let totals =
        Mat::from_fn(3, columns, |kind, j| plain.col(j).iter().map(|&a| terms[kind](a)).sum());
    for sums in [matrix.column_sums(), matrix.gram().1] {
        let found = Mat::from_fn(3, columns, |kind, j| {
            [&sums.values, &sums.squares, &sums.magnitudes][kind][j]
        });
        check("sums", found, &totals, totals.norm_l2());
    }
}

fn check_layouts<T: Real>(working: Precision) {
    let mut random = Random::new(0);
    for (rows, columns) in [
        (1, 1),
        (3, 2),
        (7, 8),
        (16, 17),
        (33, 24),
        (70, 51),
        (450, 5),
        (301, 17),
        (9, 101),
        (83, 151),
    ] {
        let by_column = Mat::from_fn(rows, columns, |_, _| T::from_f64(100.0 + random.sample()));
        let by_row = Mat::from_fn(columns, rows, |j, i| by_column[(i, j)]);
        let frame = ColumnTransform {
            shift: (0..columns).map(|j| 99.0 + (j % 3) as f64).collect(),
            scale: (0..columns).map(|j| 0.5 + (j % 4) as f64).collect(),
            offset: (0..columns).map(|j| 0.125 * (j % 2) as f64).collect(),
        };
        for view in
            [by_column.as_ref(), by_row.transpose(), by_row.transpose().reverse_rows_and_cols()]
        {
            for arch in instruction_sets() {
                let mut matrix = Shifted::new(T::source(view), &frame, working);
                matrix.arch = arch;
                let case = format!("{rows} × {columns}, step {}, {arch:?}", view.col_stride());
                check_passes(matrix, &case);
                check_passes(matrix.transposed(), &format!("{case}, transposed"));
            }
        }
    }
}

#[test]
fn passes_match_plain_loops() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            check_layouts::<f32>(Precision::F32);
            check_layouts::<f32>(Precision::F64);
            check_layouts::<f64>(Precision::F64);
        });
    }
}

#[test]
fn sparse_passes_match_plain_loops() {
    let mut random = Random::new(0);
    for (rows, columns) in [(1, 1), (9, 4), (40, 23), (7, 60)] {
        // Every third column is over half full, and so is stored whole.
        let mut is_stored = |&(_, j): &(usize, usize)| random.uniform() < [0.2, 0.8, 0.0][j % 3];
        let places = (0..rows).flat_map(|i| (0..columns).rev().map(move |j| (i, j)));
        let (lines, indices): (Vec<usize>, Vec<usize>) = places.filter(&mut is_stored).unzip();
        let pointers: Vec<usize> =
            (0..=rows).map(|i| lines.partition_point(|&line| line < i)).collect();
        let value = |i: usize, j: usize| 1.0 + ((3 * i + j) as f64).sin() / 2.0;
        let values: Vec<f64> = lines.iter().zip(&indices).map(|(&i, &j)| value(i, j)).collect();
        let sparse =
            Sparse::from_compressed((rows, columns), true, (&pointers, &indices, &values)).unwrap();
        let (source, mut frame) =
            (Source::Sparse(sparse.view()), ColumnTransform::identity(columns));
        assert!(
            lines.iter().zip(&indices).all(|(&i, &j)| source.transposed().get(j, i) == value(i, j))
        );
        for j in 0..columns {
            (frame.shift[j], frame.scale[j]) = (0.25 * (j % 4) as f64, 0.5 + (j % 5) as f64);
        }
        for arch in instruction_sets() {
            let mut matrix = Shifted::new(source, &frame, Precision::F64);
            matrix.arch = arch;
            let case = format!("sparse {rows} × {columns}, {arch:?}");
            check_passes(matrix, &case);
            check_passes(matrix.transposed(), &format!("{case}, transposed"));
        }
    }
}

#[test]
fn triangle_keeps_a_nearly_dependent_column_of_tall_data() {
    // Columns h₁ and h₁ + δ·h₂, with h₁ ⟂ h₂, have |R₂₂| = δ·√n.
    let (rows, delta) = (1 << 14, 2f64.powi(-40));
    let sign = |bit: usize| if bit == 0 { 1.0 } else { -1.0 };
    let data = Mat::from_fn(rows, 2, |i, j| sign(i & 1) + j as f64 * delta * sign(i & 2));
    let frame = ColumnTransform::identity(2);
    let r = Shifted::new(f64::source(data.as_ref()), &frame, Precision::F64).r_factor(None);
    assert!((r[(1, 1)].abs() / 128.0 - delta).abs() <= 8.0 * f64::EPSILON);
}
