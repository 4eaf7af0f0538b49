//! Data as the backends see it, for a study of the backends alone.

use pcalab::backends::Auto;
use pcalab::{Pca, Result, Source, Stored};

/// Rows with their missing values filled and their categories weighted, and the options that are left
/// to apply. The judge and the cost model know of neither.
pub(crate) struct Encoded<'a> {
    source: Source<'a>,
    copy: Option<Stored>,
    /// The options under which a fit of [`source`](Self::source) is that of the data as it was given.
    pub pca: Pca,
}

impl<'a> Encoded<'a> {
    /// It makes no copy unless `pca` fills missing values or has categories.
    pub fn new(source: Source<'a>, pca: Pca) -> Result<Self> {
        let has_categories = pca.preprocessing.indicators > 0;
        let mut rest = pca;
        rest.impute = None;
        if !has_categories && (pca.impute.is_none() || !source.has_gaps()) {
            return Ok(Self { source, copy: None, pca: rest });
        }
        let model = pca.fit_source(&Auto, source)?;
        let mut copy = model.impute_source(source)?;
        if has_categories {
            let filled = copy.source();
            let scale = model.deviations();
            let weighted = |i, j| if scale[j] > 0.0 { filled.get(i, j) / scale[j] } else { 0.0 };
            copy = Stored::from_fn(filled.precision(), filled.shape(), weighted);
            rest = rest.mixed(0).standardize(false);
        }
        Ok(Self { source, copy: Some(copy), pca: rest })
    }

    /// The rows.
    pub fn source(&self) -> Source<'_> {
        self.copy.as_ref().map_or(self.source, Stored::source)
    }
}
