//! From a file to a model.

use std::path::Path;

use pcalab::{Backend, Gaps, Impute, Input, Pca, Samples, Scree, Stream};
use pcalab_data::{Dataset, Missing, Need, ReadOptions, Result};
use pcalab_eval::RowSample;

use crate::columns::Columns;
use crate::memory;
use crate::study::{Study, TrainingRows};

/// A way to fit files.
#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    /// The options of the fit. Its memory is the limit on the data too, if the backend can stream.
    pub pca: Pca,
    /// The method.
    pub backend: &'a dyn Backend,
}

impl Analysis<'_> {
    /// Opens a file for this fit: whole if it fits in memory or the fit cannot stream, and otherwise to
    /// be read in blocks. Give [`Need::Passes`] if the rows will be wanted again after the fit.
    pub fn open(&self, path: &Path, options: &ReadOptions, need: Need) -> Result<Dataset> {
        let mut options = options.clone().keeping_gaps(self.backend.abilities().missing_values);
        if !self.can_stream(options.missing) {
            return Dataset::open(path, &options, Need::Whole);
        }
        options.memory = self.pca.memory.or(options.memory);
        Dataset::open(path, &options, need)
    }

    /// Fits an open file. The model keeps the names, the categories and the treatment of missing values,
    /// so that it can read other files alike.
    pub fn fit<'a>(&self, data: &'a Dataset) -> Result<Study<'a>> {
        let (model, sample) = self.run(data, |pca, input| pca.fit_input(self.backend, input))?;
        let gaps = Gaps { fill: model.gaps().fill.clone(), ..data.gaps() };
        let model = Columns::of_table(data.table()).attach(model.with_gaps(gaps)?)?;
        Ok(Study::new(model, TrainingRows::File(data), sample))
    }

    /// Every rule's choice of k for an open file, beside the count for this `share` of the variance.
    pub fn scree(&self, data: &Dataset, share: f64) -> Result<Scree> {
        let (scree, _) = self.run(data, |pca, input| pca.scree_of(self.backend, input))?;
        Ok(scree.with_share(share)?)
    }

    /// Does some `work` on the rows of `data`, in memory or as a stream, and samples them.
    fn run<'a, T>(
        &self,
        data: &'a Dataset,
        work: impl FnOnce(Pca, Input<'_>) -> pcalab::Result<T>,
    ) -> Result<(T, RowSample<'a>)> {
        let table = data.table();
        let pca = table.options_of_fit(self.pca);
        let (result, sample) = if data.is_whole() {
            let pca = Columns::of_table(table).options(pca, fitted_shape(table.samples()));
            // A backend that cannot stream has the limit to itself, beyond the data.
            let held = if self.can_stream(table.missing) { table.bytes() } else { 0 };
            let result = memory::beside(held, pca, |pca| work(pca, table.samples().into()));
            (result, RowSample::of_table(table))
        } else {
            let held = RowSample::excess_bytes(data.columns());
            RowSample::during(data, |stream| {
                memory::beside(held, pca, |pca| work(pca, Input::Stream(stream)))
            })
        };
        Ok((result.map_err(|error| table.explain(error))?, sample))
    }

    /// Whether it can fit a file in blocks. Means can be found from those, but probabilistic PCA cannot.
    fn can_stream(&self, missing: Missing) -> bool {
        let impute = missing.impute().or(self.pca.impute);
        self.backend.abilities().streams && impute.is_none_or(|how| how == Impute::Mean)
    }
}

/// The shape of `samples`, without the rows that weigh nothing.
fn fitted_shape(samples: Samples<'_>) -> (usize, usize) {
    let (rows, columns) = samples.rows.shape();
    ((0..rows).filter(|&row| samples.weight(row) > 0.0).count(), columns)
}
