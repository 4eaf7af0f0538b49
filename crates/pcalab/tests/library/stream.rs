//! How a stream is fitted with no summary.

use pcalab::backends::Auto;
use pcalab::{AsMatrix, Error, Mat, Pca, Precision, Source, Stream, Summary, Tolerance};
use pcalab_linalg::random::Random;

use crate::summary::assert_same;

struct Slow {
    rows: Mat<f64>,
    seconds_a_cell: f64,
}

impl Stream for Slow {
    fn columns(&self) -> usize {
        self.rows.ncols()
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn seconds_a_cell(&self) -> f64 {
        self.seconds_a_cell
    }

    fn for_each(
        &self,
        visit: &mut dyn FnMut(Source<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        let (top, bottom) = self.rows.split_at_row(self.rows.nrows() / 3);
        visit(Source::F64(top))?;
        visit(Source::F64(bottom))
    }
}

#[test]
fn the_time_to_read_a_stream_decides_how_often_it_is_read() {
    let columns = 1200;
    let normal = Random::new(0).matrix(1500, columns);
    let rows = Mat::from_fn(1500, columns, |i, j| 1e6 + normal[(i, j)] / (1.0 + j as f64));
    let pca = Pca::new().components(3).memory(Summary::bytes(columns) as u64 / 2);
    let expected = pca.fit(&rows).unwrap();
    let mut stream = Slow { rows, seconds_a_cell: 1e-12 };
    let quick = pca.fit_stream(&Auto, &stream).unwrap();
    assert_eq!(quick.run().backend, "krylov");
    assert_same(&quick, &expected);

    stream.seconds_a_cell = 1e-7;
    let slow = pca.fit_stream(&Auto, &stream).unwrap();
    assert_eq!((slow.run().backend.as_str(), slow.run().passes), ("covariance", 2));
    assert_same(&slow, &expected);
}

/// It says how many rows it has, truly or not, and gives them in blocks of 1, 2, 3 and so on.
struct Counted<'a>(Source<'a>, usize);

impl Stream for Counted<'_> {
    fn columns(&self) -> usize {
        self.0.shape().1
    }

    fn can_repeat(&self) -> bool {
        true
    }

    fn known_rows(&self) -> Option<(usize, Precision)> {
        Some((self.1, self.0.precision()))
    }

    fn for_each(
        &self,
        visit: &mut dyn FnMut(Source<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        let rows = self.0.shape().0;
        let top = |block: usize| rows.min(block * (block + 1) / 2);
        let mut blocks = (0..rows).take_while(|&block| top(block) < rows);
        blocks.try_for_each(|block| visit(self.0.rows(top(block)..top(block + 1))))
    }
}

/// Checks the variances of a counted stream against those of `svd`, and gives the number of readings.
fn readings_of_counted(pca: Pca, rows: Source<'_>) -> usize {
    let model = pca.fit_stream(&Auto, &Counted(rows, rows.shape().0)).unwrap();
    let copy = Mat::from_fn(rows.shape().0, rows.shape().1, |i, j| rows.get(i, j));
    let expected = pca.fit_with(&pcalab::backends::Svd, &copy).unwrap();
    let tolerance = Tolerance::new(None, rows.precision());
    let variances = expected.explained_variance();
    assert_eq!(model.n_components(), variances.len());
    for (found, &variance) in model.explained_variance().iter().zip(variances) {
        let bound = tolerance.value_bound(variance, variances[0]);
        assert!((found - variance).abs() <= bound, "{found} ≠ {variance}");
    }
    if rows.precision() == Precision::F64 {
        assert_same(&model, &expected);
    }
    model.run().passes
}

#[test]
fn a_stream_that_knows_its_rows_is_read_once_whatever_its_units_and_order() {
    let normal = Random::new(0).matrix(2000, 12);
    let entry = |i: usize, j: usize| match j {
        0 => 7.0,
        // It is constant, then too small to have a variance by itself, and then of a usual size.
        1 if i < 100 => 0.0,
        1 if i < 200 => 1e-310 * normal[(i, j)],
        2 => i as f64 / 100.0,
        _ => normal[(i, j)] * j as f64 + normal[(i, 0)] + normal[(i, 1)] * (j % 3) as f64,
    };
    let pca = Pca::new().components(3);
    for (shift, unit) in [(0.0, 1.0), (1e9, 1.0), (0.0, 1e140), (0.0, 1e-140)] {
        let rows = Mat::from_fn(2000, 12, |i, j| (shift + entry(i, j)) * unit);
        for pca in [pca, pca.standardize(true), Pca::new().variance(0.8)] {
            assert_eq!(readings_of_counted(pca, rows.as_source()), 1);
        }
    }
    let single = Mat::from_fn(2000, 12, |i, j| entry(i, j) as f32);
    let bytes = Mat::from_fn(2000, 12, |i, j| (100.0 + entry(i, j)) as u8);
    assert_eq!(readings_of_counted(pca, single.as_source()), 1);
    assert_eq!(readings_of_counted(pca, bytes.as_source()), 1);
    assert_eq!(readings_of_counted(pca.center(false), bytes.as_source()), 1);
}

#[test]
fn it_is_read_again_for_variances_that_squaring_would_lose() {
    let mut random = Random::new(0);
    let graded = random.matrix(500, 6);
    let graded = Mat::from_fn(500, 6, |i, j| graded[(i, j)] / 30f64.powi(j as i32));
    let rows = graded * random.matrix(6, 6);
    assert!(readings_of_counted(Pca::new().components(6), rows.as_source()) > 1);
}

#[test]
fn a_wrong_count_of_rows_and_a_late_nan_are_refused() {
    let mut rows = Random::new(0).matrix(100, 3);
    let fit =
        |rows: &Mat<f64>, count| Pca::new().fit_stream(&Auto, &Counted(rows.as_source(), count));
    for count in [99, 101] {
        assert!(fit(&rows, count).unwrap_err().to_string().contains("the number of rows"));
    }
    rows[(77, 1)] = f64::NAN;
    assert!(matches!(fit(&rows, 100), Err(Error::NotFinite { row: 77, column: 1, .. })));
}
