//! What is known of generated data.

use pcalab::Mat;

/// Data, with the truth about it.
#[derive(Clone, Debug)]
pub struct Generated<Data = Mat<f64>> {
    /// n × d.
    pub data: Data,
    /// What went into it.
    pub truth: Truth,
}

/// What is known of generated data. A list is empty where the generator has nothing to say.
#[derive(Clone, Debug)]
pub struct Truth {
    /// The signal plus the offset, unless the data is the signal alone.
    pub clean: Option<Mat<f64>>,
    /// The signal's variances, descending.
    pub variances: Vec<f64>,
    /// d rows: the axes of those variances or, if there are none, an orthonormal basis of the signal's span.
    pub axes: Mat<f64>,
    /// Each row's place on a manifold: its circle's radius, or t.
    pub positions: Vec<f64>,
    /// Each row's cluster, programme or population, from 0.
    pub groups: Vec<usize>,
    /// The corrupt cells, as row + n·column, ascending.
    pub corrupt_cells: Vec<usize>,
    /// The corrupt rows, ascending.
    pub corrupt_rows: Vec<usize>,
}

impl Default for Truth {
    fn default() -> Self {
        Self {
            clean: None,
            variances: Vec::new(),
            axes: Mat::new(),
            positions: Vec::new(),
            groups: Vec::new(),
            corrupt_cells: Vec::new(),
            corrupt_rows: Vec::new(),
        }
    }
}

/// The group of each of so many `rows`, which take the `groups` in turn.
pub fn groups_in_turn(rows: usize, groups: usize) -> Vec<usize> {
    (0..rows).map(|row| row % groups).collect()
}
