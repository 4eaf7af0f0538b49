//! From a file to a model.

use std::path::Path;

use pcalab::{Backend, Components, Effort, Parameter, Pca, Remedy, Scree, Stream};
use pcalab_data::{Dataset, Error, Missing, Need, ReadMessage, ReadOptions, ReadRemedy, Result};
use pcalab_eval::RowSample;

use crate::columns::{Columns, options_for_table};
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
        let table = data.table();
        let columns = Columns::of_table(table);
        let pca = columns.options(self.options_for(data)?, table.source().shape());
        let (fitted, sample) = if data.is_whole() {
            // A backend that cannot stream has the limit to itself, beyond the data.
            let held = if self.can_stream(table.missing) { table.bytes() } else { 0 };
            let fitted =
                memory::beside(held, pca, |pca| pca.fit_source(self.backend, table.source()));
            (fitted, RowSample::of_table(table))
        } else {
            let held = RowSample::excess_bytes(data.columns());
            RowSample::during(data, |stream| {
                memory::beside(held, pca, |pca| pca.fit_stream(self.backend, stream))
            })
        };
        let model = fitted.map_err(|error| table.explain(error))?.with_gaps(data.gaps())?;
        Ok(Study::new(columns.attach(model)?, TrainingRows::File(data), sample))
    }

    /// Every rule's choice of k for an open file, beside the count for this `share` of the variance.
    pub fn scree(&self, data: &Dataset, share: f64) -> Result<Scree> {
        let pca = self.pca.scree(Effort::Full).components(1);
        let study = Self { pca, ..*self }.fit(data)?;
        let scree = study.model().scree().ok_or(Error::content(&data.table().name, "no scree"))?;
        Ok(scree.clone().with_share(share)?)
    }

    fn can_stream(&self, missing: Missing) -> bool {
        self.backend.abilities().streams && missing != Missing::Ppca && self.pca.impute.is_none()
    }

    fn options_for(&self, data: &Dataset) -> Result<Pca> {
        let mut pca = options_for_table(self.pca, data.table());
        if data.table().missing != Missing::Mean || (data.is_whole() && data.has_gaps_for_means()) {
            return Ok(pca);
        }
        pca.impute = None;
        if data.has_gaps_for_means() {
            if matches!(pca.components, Components::Rule(_)) || pca.scree == Some(Effort::Full) {
                let fault = ReadMessage::new(
                    "the rules for k would be misled by the filled gaps of a file that is read in blocks",
                    [Remedy::Raise(Parameter::Memory), Remedy::Give(Parameter::Components)]
                        .map(ReadRemedy::General),
                );
                return Err(Error::content(&data.table().name, fault));
            }
            pca.scree = None;
        }
        Ok(pca)
    }
}
