//! Every pass against plain loops, on every instruction set that the machine has. Block sizes are
//! lowered under test, so these small shapes reach the blocked and threaded paths.

use faer::{Mat, MatRef};

use super::Shifted;
use crate::column_transform::ColumnTransform;
use crate::precision::Precision;
use crate::random::Random;
use crate::simd::instruction_sets;
use crate::source::{ElementType, Elements, Filled, Real, Source, TwoBits};

pub(super) const SHAPES: [(usize, usize); 10] = [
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
];

pub(super) fn plain_product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(a.nrows(), b.ncols(), |i, j| (0..a.ncols()).map(|p| a[(i, p)] * b[(p, j)]).sum())
}

/// Holds every pass over `matrix` to the same computation on `plain`. `roots` are those of its rows.
fn check_passes(matrix: Shifted<'_>, plain: MatRef<'_, f64>, roots: Option<&[f64]>, case: &str) {
    let (rows, columns) = matrix.shape();
    let vectors = Random::new(1).matrix(columns, 1 + (rows + columns) % 29);
    let image = plain_product(plain, vectors.as_ref());
    let gram = plain_product(plain.transpose(), plain);
    let square = |r: Mat<f64>| plain_product(r.transpose(), r.as_ref());

    // A sum of m products errs by at most m·ε times the product of the norms.
    let check = |name: &str, found: Mat<f64>, expected: &Mat<f64>, norms: f64| {
        assert_eq!(found.shape(), expected.shape(), "{name}, {case}");
        let error = (found - expected).norm_l2();
        let bound = (rows + columns + 8) as f64 * matrix.precision().epsilon() * norms;
        assert!(error <= bound, "{name}, {case}: error {error:e} over {bound:e}");
    };
    let a = plain.norm_l2();
    let v = vectors.norm_l2();
    assert_eq!(matrix.to_matrix(), plain, "{case}");
    check("gram", matrix.gram().0, &gram, a * a);
    check("R factor", square(matrix.r_factor(None)), &gram, a * a);
    check("times", matrix.times(vectors.as_ref()), &image, a * v);
    let mut by_rows = Mat::<f64>::zeros(vectors.ncols(), rows);
    let target = f64::target(by_rows.as_mut().transpose_mut());
    assert!(matrix.times_into(vectors.as_ref(), &[], target));
    check("times, row after row", by_rows.transpose().to_owned(), &image, a * v);
    let twice = plain_product(plain.transpose(), image.as_ref());
    check("gram_times", matrix.gram_times(vectors.as_ref()), &twice, a * a * v);
    for count in [1, 5, 8, 13].map(|count| vectors.ncols().min(count)) {
        let few = vectors.subcols(0, count);
        let expected = twice.subcols(0, count).to_owned();
        check("gram_times, of few", matrix.gram_times(few), &expected, a * a * few.norm_l2());
    }
    let projected = square(matrix.r_factor(Some(vectors.as_ref())));
    check("projected R factor", projected, &square(image), a * a * v * v);

    let axes = Random::new(2).orthonormal(columns, columns / 3 + 1);
    let inside = plain_product(plain_product(plain, axes.as_ref()).as_ref(), axes.transpose());
    let outside = Mat::full(1, 1, (plain - inside).squared_norm_l2());
    let found = Mat::full(1, 1, matrix.squares_outside(axes.as_ref()));
    check("squares outside", found, &outside, a * a);

    let terms = |i: usize, entry: f64| {
        [roots.map_or(1.0, |roots| roots[i]) * entry, entry * entry, entry.abs()]
    };
    let totals =
        Mat::from_fn(3, columns, |kind, j| (0..rows).map(|i| terms(i, plain[(i, j)])[kind]).sum());
    for sums in [matrix.column_sums(), matrix.gram().1] {
        let found = Mat::from_fn(3, columns, |kind, j| {
            [&sums.values, &sums.squares, &sums.magnitudes][kind][j]
        });
        check("sums", found, &totals, totals.norm_l2());
    }
}

/// Checks the passes over `source` and its transpose on every instruction set.
pub(super) fn check_source(
    source: Source<'_>,
    transform: &ColumnTransform,
    roots: Option<&[f64]>,
    working: Precision,
) {
    let (rows, columns) = source.shape();
    let ColumnTransform { shift, scale, offset } = transform;
    let plain = Mat::from_fn(rows, columns, |i, j| match roots.map_or(1.0, |roots| roots[i]) {
        0.0 => 0.0,
        root => ((source.get(i, j) - shift[j]) * scale[j] + offset[j]) * root,
    });
    for arch in instruction_sets() {
        let mut matrix = Shifted::new(source, transform, working).weighted(roots);
        matrix.arch = arch;
        let case = format!(
            "{rows} × {columns}, by rows: {}, weighted: {}, {arch:?}",
            source.has_contiguous_rows(),
            roots.is_some()
        );
        check_passes(matrix, plain.as_ref(), roots, &case);
        check_passes(matrix.transposed(), plain.transpose(), None, &format!("{case}, transposed"));
    }
}

/// A transform for entries near 100, whose numbers are exact in either precision.
fn uneven_transform(columns: usize) -> ColumnTransform {
    ColumnTransform {
        shift: (0..columns).map(|j| 99.0 + (j % 3) as f64).collect(),
        scale: (0..columns).map(|j| 0.5 + (j % 4) as f64).collect(),
        offset: (0..columns).map(|j| 0.125 * (j % 2) as f64).collect(),
    }
}

/// Roots of weights, of which every fifth is zero.
pub(super) fn uneven_roots(rows: usize) -> Vec<f64> {
    (0..rows).map(|i| [1.3, 0.4, 0.0, 1.0, 1.7][i % 5]).collect()
}

/// Rows of no weight hold `huge`, which overflows when it is scaled.
fn check_layouts<T: Real>(working: Precision, huge: f64) {
    let mut random = Random::new(0);
    for (index, (rows, columns)) in SHAPES.into_iter().enumerate() {
        let transform = uneven_transform(columns);
        for roots in [None, Some(&uneven_roots(rows)[..])] {
            let by_column = Mat::from_fn(rows, columns, |i, _| {
                let is_ignored = roots.is_some_and(|roots| roots[i] == 0.0);
                T::from_f64(if is_ignored { huge } else { 100.0 + random.sample() })
            });
            let by_row = Mat::from_fn(columns, rows, |j, i| by_column[(i, j)]);
            let backwards =
                Mat::from_fn(columns, rows, |j, i| by_column[(rows - 1 - i, columns - 1 - j)]);
            let strided = backwards.transpose().reverse_rows_and_cols();
            let views = [by_column.as_ref(), by_row.transpose(), strided];
            // Tiles are weighted once they are packed, so each shape tries that in just one layout.
            let views = if roots.is_some() { &views[index % 3..][..1] } else { &views[..] };
            for &view in views {
                check_source(T::source(view), &transform, roots, working);
            }
        }
    }
}

#[test]
fn passes_match_plain_loops() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            check_layouts::<f32>(Precision::F32, f32::MAX.into());
            check_layouts::<f32>(Precision::F64, f32::MAX.into());
            check_layouts::<f64>(Precision::F64, f64::MAX);
        });
    }
}

fn entries_of(source: Source<'_>) -> Mat<f64> {
    let (rows, columns) = source.shape();
    Mat::from_fn(rows, columns, |i, j| source.get(i, j))
}

#[test]
fn decoded_passes_match_plain_loops() {
    let mut random = Random::new(0);
    for (rows, columns) in [(1, 1), (7, 8), (70, 51), (301, 17), (9, 101)] {
        let bytes: Vec<u8> =
            (0..rows * columns).map(|_| (256.0 * random.uniform()) as u8).collect();
        let whole = Elements::row_major(&bytes, ElementType::U8, (rows, columns));
        let block = whole.counted_as(Precision::F32).source().columns(columns / 7..columns);
        for source in [block, block.transposed()] {
            let (rows, columns) = source.shape();
            let last = source.rows(rows - 1..rows);
            assert_eq!(entries_of(source.pick(&[rows - 1]).source()), entries_of(last));
            let transform = uneven_transform(columns);
            assert_eq!(
                Shifted::new(source, &transform, Precision::F32).precision(),
                Precision::F32
            );
            check_source(source, &transform, None, Precision::F32);
            check_source(source, &transform, Some(&uneven_roots(rows)), Precision::F64);
        }
    }
}

#[test]
fn a_sampled_pass_weighs_each_row_that_it_takes_by_its_own_weight() {
    let (rows, columns) = (301, 5);
    let roots = uneven_roots(rows);
    let data = Random::new(0).matrix(rows, columns);
    let weighted = Mat::from_fn(rows, columns, |i, j| data[(i, j)] * roots[i]);
    let identity = ColumnTransform::identity(columns);
    let sampled_gram = |data: &Mat<f64>, roots| {
        let matrix = Shifted::new(f64::source(data.as_ref()), &identity, Precision::F64);
        matrix.weighted(roots).sampled(3).gram().0
    };
    assert_eq!(sampled_gram(&data, Some(&roots)), sampled_gram(&weighted, None));
}

#[test]
fn an_entry_that_is_not_finite_shows_under_the_slightest_weight() {
    let data = faer::mat![[1.0, 1.0, 1.0], [f32::NAN, f32::INFINITY, 1.0]];
    let identity = ColumnTransform::identity(3);
    let matrix = Shifted::new(f32::source(data.as_ref()), &identity, Precision::F32);
    let squares = matrix.weighted(Some(&[1.0, 1e-150])).column_sums().squares;
    assert!(!squares[0].is_finite() && !squares[1].is_finite());
    assert_eq!(squares[2], 1.0);
}

#[test]
fn r_factor_keeps_a_nearly_dependent_column_of_tall_data() {
    // Columns h₁ and h₁ + δ·h₂, with h₁ ⟂ h₂, have |R₂₂| = δ·√n.
    let rows = 1 << 14;
    let delta = 2f64.powi(-40);
    let sign = |bit: usize| if bit == 0 { 1.0 } else { -1.0 };
    let data = Mat::from_fn(rows, 2, |i, j| sign(i & 1) + j as f64 * delta * sign(i & 2));
    let identity = ColumnTransform::identity(2);
    let r = Shifted::new(f64::source(data.as_ref()), &identity, Precision::F64).r_factor(None);
    assert!((r[(1, 1)].abs() / 128.0 - delta).abs() <= 8.0 * f64::EPSILON);
}

#[test]
fn two_bit_codes_are_packed_and_counted_as_they_are() {
    let mut random = Random::new(0);
    for (rows, columns) in SHAPES {
        let bytes: Vec<u8> =
            (0..rows.div_ceil(4) * columns).map(|_| (256.0 * random.uniform()) as u8).collect();
        let codes =
            TwoBits::column_major(bytes, (rows, columns), [2.0, f64::NAN, 1.0, 0.0]).unwrap();
        let means: Vec<f64> = (0..columns).map(|j| 0.125 + (j % 7) as f64 / 4.0).collect();
        let scale = (0..columns).map(|j| (1 + j % 3) as f64).collect();
        let transform = ColumnTransform { shift: vec![1.0; columns], scale, offset: means.clone() };
        let roots: Vec<f64> = (0..rows).map(|i| (i % 3) as f64).collect();
        let filled = Filled::new(Source::decoded(&codes), &means[..]);
        let whole = Source::decoded(&filled);
        check_source(whole, &transform, Some(&roots), Precision::F64);
        // A block that starts inside a byte has to be decoded.
        for top in [0, 1, 4].into_iter().filter(|&top| top < rows) {
            check_source(whole.rows(top..rows), &transform, None, Precision::F64);
        }

        let lines = whole.transposed();
        for (j, &mean) in means.iter().enumerate() {
            let line = lines.coded_row(j).unwrap();
            assert_eq!(line.values, [2.0, mean, 1.0, 0.0]);
            let count = |value: f64| (0..rows).filter(|&i| whole.get(i, j) == value).count();
            assert_eq!(line.counts(rows), line.values.map(count));
        }
    }
}
