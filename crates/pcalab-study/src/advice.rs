//! Advice on the backends, for a file of any size.

use std::path::Path;

use pcalab::{Precision, Samples, Stored, Stream};
use pcalab_data::{Dataset, Missing, Need, ReadOptions, Result};
use pcalab_eval::RowSample;
use pcalab_eval::advice::{Advice, Advisor};

/// Opens a file as a fit with the advisor's options would: whole if it fits in their memory.
pub fn open_for_advice(advisor: &Advisor, path: &Path, options: &ReadOptions) -> Result<Dataset> {
    let options = ReadOptions { memory: advisor.pca.memory.or(options.memory), ..options.clone() };
    let need = if options.missing == Missing::Ppca { Need::Whole } else { Need::OnePass };
    Dataset::open(path, &options, need)
}

/// The advice for an open file. Of one that is read in blocks, a random sample of the rows is
/// sketched, and the others are only counted.
pub fn advise_on_file(mut advisor: Advisor, data: &Dataset) -> Result<Advice> {
    let table = data.table();
    advisor.pca = table.options_of_fit(advisor.pca);
    let advice = if data.is_whole() {
        advisor.for_data(table.samples())
    } else {
        advise_on_stream(advisor, data)
    };
    advice.map_err(|error| table.explain(error))
}

fn advise_on_stream(mut advisor: Advisor, data: &Dataset) -> pcalab::Result<Advice> {
    let mut count = 0;
    let mut precision = Precision::F64;
    let (read, sample) = RowSample::during(data, |stream| {
        stream.for_each(&mut |rows| {
            count += rows.shape().0;
            precision = rows.precision();
            Ok(())
        })
    });
    read?;
    // A dense sample is held in f64, and the advice depends on the precision of the file.
    let rows = sample.rows();
    let rounded = (rows.precision() != precision)
        .then(|| Stored::from_fn(precision, rows.shape(), |i, j| rows.get(i, j)));
    let rows = rounded.as_ref().map_or(rows, Stored::source);
    let weights = sample.weights();
    let samples = Samples { rows, weights: weights.as_deref() };
    advisor.pca.rates.seconds_a_cell = data.seconds_a_cell();
    let place_in_file = |row: usize| sample.name(row).number - 1;
    advisor.for_stream(samples, count).map_err(|error| error.renumbered(place_in_file))
}
