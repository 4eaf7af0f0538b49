//! How a stream that is too wide to summarise is fitted.

use pcalab::backends::Auto;
use pcalab::{Mat, Pca, Source, Stream, Summary};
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
