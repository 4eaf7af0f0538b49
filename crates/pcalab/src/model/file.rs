//! The model file: one versioned JSON object.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Format, Model, Result, Rotation, write_atomically};

const FORMAT: &str = "pcalab-model";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format: String,
    version: u32,
    model: M,
}

impl Model {
    /// Writes the model to `path`, whole or not at all. Numbers survive bit for bit.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Format::Json.check(path.as_ref())?;
        write_atomically(path.as_ref(), |out| self.write(out))
    }

    /// Writes the content of its file to `out`.
    pub fn write(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        serde_json::to_writer(
            &mut *out,
            &Envelope { format: FORMAT.into(), version: VERSION, model: self },
        )?;
        writeln!(out)
    }

    /// Reads a model that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&std::fs::read(path).map_err(Error::io("read", path))?, path)
    }

    /// Reads what [`write`](Self::write) wrote. `name` is for messages.
    pub fn from_bytes(bytes: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        Self::parse(bytes).map_err(|reason| Error::ModelFile { path: name.as_ref().into(), reason })
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |fault: &dyn std::fmt::Display| {
            format!("{fault}; check the path, or fit and save it again")
        };
        let header: Envelope<serde::de::IgnoredAny> =
            serde_json::from_slice(bytes).map_err(|error| damaged(&error))?;
        if header.format != FORMAT {
            return Err(damaged(&format_args!("its format is `{}`", header.format)));
        }
        if header.version != VERSION {
            return Err(format!(
                "it has format version {}, and this pcalab reads version {VERSION}; upgrade pcalab",
                header.version
            ));
        }
        let Envelope::<Self> { model, .. } =
            serde_json::from_slice(bytes).map_err(|error| damaged(&error))?;
        match model.broken_invariant() {
            Some(field) => {
                Err(damaged(&format_args!("`{field}` does not fit the rest of the model")))
            }
            None => Ok(model),
        }
    }

    fn broken_invariant(&self) -> Option<&'static str> {
        let (features, count) = (self.n_features(), self.n_components());
        let map_fits = match self.kernel_map() {
            Some(map) => map.coefficients.ncols() == count && map.fits(features),
            None => self.components().is_some_and(|axes| axes.shape() == (count, features)),
        };
        let sizes = |values: &[f64], length| {
            values.len() == length && values.iter().all(|&value| value >= 0.0)
        };
        let invariants = [
            ("components", count > 0 && map_fits),
            ("guard", self.subspace().is_none_or(|subspace| subspace.fits(features))),
            ("n_samples", self.n_samples > self.preprocessing.ddof),
            (
                "categories",
                self.preprocessing.indicators <= features
                    && (self.categories.is_empty()
                        || self.categories.iter().map(|column| column.levels.len()).sum::<usize>()
                            == self.preprocessing.indicators),
            ),
            ("rank", self.rank <= count),
            ("gaps", self.gaps.fill.as_ref().is_none_or(|fill| fill.len() == features)),
            ("deviation", sizes(&self.deviation, features)),
            ("feature_names", self.feature_names().is_none_or(|names| names.len() == features)),
            ("explained_variance", sizes(&self.explained_variance, count)),
            (
                "explained_variance_ratio",
                [0, count].iter().any(|&length| sizes(&self.explained_variance_ratio, length)),
            ),
            ("residuals", [0, count].iter().any(|&length| sizes(&self.run.residuals, length))),
            ("ppca", self.ppca.as_ref().is_none_or(|ppca| ppca.fits(features))),
            (
                "whitening",
                self.whitening.is_none_or(|how| {
                    how.check().is_ok()
                        && (how.rotation == Rotation::None || self.components().is_some())
                }),
            ),
            (
                "varimax",
                self.varimax.as_ref().map(|turn| turn.0.shape())
                    == (self.rotation() == Rotation::Varimax).then_some((count, count)),
            ),
        ];
        invariants.into_iter().find(|(_, holds)| !holds).map(|(field, _)| field)
    }
}

/// A matrix as a list of its columns.
pub(crate) mod columns {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use crate::Mat;

    pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..matrix.ncols()).map(|j| matrix.col_as_slice(j)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Mat<f64>, D::Error> {
        let columns = Vec::<Vec<f64>>::deserialize(deserializer)?;
        let length = columns.first().map_or(0, Vec::len);
        if columns.iter().any(|column| column.len() != length) {
            return Err(de::Error::custom("the components differ in length"));
        }
        Ok(Mat::from_fn(length, columns.len(), |i, j| columns[j][i]))
    }
}
