//! The model file: one versioned JSON object.
//!
//! Its record is separate from [`Model`], so that a model's fields can move without a new version.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::basis::{Basis, Projection};
use super::run::Run;
use super::shrinkage::Shrinkage;
use super::variances::Variances;
use super::whitening::Whitener;
use super::{Inconsistent, Model};
use crate::encode::{Preparer, Scaling};
use crate::files::columns;
use crate::kernel::KernelMap;
use crate::ppca::LatentModel;
use crate::robust::{ControlLimits, Subspace};
use crate::{
    Alleles, Categorical, Encoder, Error, Format, Gaps, Mat, Preprocessing, Result, Whitening,
    write_atomically,
};

const FORMAT: &str = "pcalab-model";
/// A model is written in the lowest version that holds it, so that a reader refuses what it would misread.
const PLAIN_VERSION: u32 = 1;
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format: String,
    version: u32,
    model: M,
}

/// The fields that docs/formats.md lists.
#[derive(Serialize, Deserialize)]
struct ModelRecord {
    n_samples: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    weighted_divisor: Option<f64>,
    feature_names: Option<Vec<String>>,
    gaps: Gaps,
    categories: Vec<Categorical>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    steps: Option<Preparer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    alleles: Option<Alleles>,
    preprocessing: Preprocessing,
    whitening: Option<Whitening>,
    varimax: Option<MatrixRecord>,
    ppca: Option<LatentModel>,
    /// Whether the axes are those of `ppca`. A file without it says so by naming that backend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    probabilistic: Option<bool>,
    limits: Option<ControlLimits>,
    mean: Vec<f64>,
    deviation: Vec<f64>,
    #[serde(flatten)]
    basis: BasisRecord,
    rank: usize,
    explained_variance: Vec<f64>,
    explained_variance_ratio: Vec<f64>,
    /// Each is null if it is not known.
    total_variance: Option<f64>,
    noise_variance: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shrinkage: Option<Vec<f64>>,
    /// Whether the scores are divided by that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unshrunk: bool,
    run: Run,
}

#[derive(Serialize, Deserialize)]
struct MatrixRecord(#[serde(with = "columns")] Mat<f64>);

#[derive(Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "kebab-case")]
enum BasisRecord {
    Classical { components: MatrixRecord },
    Robust { components: MatrixRecord, guard: GuardRecord },
    Kernel(Box<KernelMap>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum GuardRecord {
    Cells(Subspace),
    Rows(ControlLimits),
}

impl BasisRecord {
    fn of(basis: Basis) -> Self {
        let components = MatrixRecord(basis.axes);
        match basis.projection {
            Projection::Plain | Projection::Probabilistic => Self::Classical { components },
            Projection::Repairing(subspace) => {
                Self::Robust { components, guard: GuardRecord::Cells(subspace) }
            }
            Projection::Screening(limits) => {
                Self::Robust { components, guard: GuardRecord::Rows(limits) }
            }
            Projection::Kernel(map) => Self::Kernel(map),
        }
    }

    fn into_basis(self, is_probabilistic: bool) -> Basis {
        let (axes, projection) = match self {
            Self::Classical { components } if is_probabilistic => {
                (components.0, Projection::Probabilistic)
            }
            Self::Classical { components } => (components.0, Projection::Plain),
            Self::Robust { components, guard: GuardRecord::Cells(subspace) } => {
                (components.0, Projection::Repairing(subspace))
            }
            Self::Robust { components, guard: GuardRecord::Rows(limits) } => {
                (components.0, Projection::Screening(limits))
            }
            Self::Kernel(map) => (Mat::zeros(0, map.coefficients.ncols()), Projection::Kernel(map)),
        };
        Basis { axes, projection }
    }
}

impl ModelRecord {
    fn of(model: &Model) -> Self {
        let Encoder { names, categories, alleles, preparer, gaps, latent, scaling } =
            model.encoder.clone();
        let variances = model.variances.clone();
        let if_known = |variance: f64| (!variance.is_nan()).then_some(variance);
        Self {
            n_samples: variances.samples,
            weighted_divisor: variances.weighted_divisor,
            feature_names: names.as_deref().map(Vec::from),
            gaps,
            categories,
            steps: preparer,
            alleles,
            preprocessing: scaling.preprocessing,
            whitening: model.whitening(),
            varimax: model.varimax().map(|rotation| MatrixRecord(rotation.to_owned())),
            probabilistic: latent
                .is_some()
                .then(|| model.basis.projection == Projection::Probabilistic),
            ppca: latent,
            limits: model.limits.clone(),
            mean: scaling.mean,
            deviation: scaling.deviation,
            basis: BasisRecord::of(model.basis.clone()),
            rank: variances.rank,
            explained_variance: variances.explained,
            explained_variance_ratio: variances.ratios,
            total_variance: if_known(variances.total),
            noise_variance: if_known(variances.noise),
            shrinkage: model.shrinkage(),
            unshrunk: model.undone_shrinkage.is_some(),
            run: model.run.clone(),
        }
    }

    fn into_model(self) -> Result<Model, Inconsistent> {
        let basis = self.basis.into_basis(
            self.probabilistic.unwrap_or(self.ppca.is_some() && self.run.backend == "ppca"),
        );
        let encoder = Encoder {
            names: self.feature_names.map(Into::into),
            categories: self.categories,
            alleles: self.alleles,
            preparer: self.steps,
            gaps: self.gaps,
            latent: self.ppca,
            scaling: Scaling {
                preprocessing: self.preprocessing,
                mean: self.mean,
                deviation: self.deviation,
            },
        };
        let variances = Variances {
            samples: self.n_samples,
            weighted_divisor: self.weighted_divisor,
            explained: self.explained_variance,
            ratios: self.explained_variance_ratio,
            total: self.total_variance.unwrap_or(f64::NAN),
            noise: self.noise_variance.unwrap_or(f64::NAN),
            rank: self.rank,
        };
        let model = Model::new(encoder, basis, variances, self.run)?;
        let varimax = self.varimax.map(|rotation| rotation.0);
        let whitener = Whitener::restore(self.whitening, varimax, &model)?;
        let is_factor = |factor: &f64| *factor > 0.0 && *factor <= 1.0;
        let shrinkage = match self.shrinkage {
            None => Shrinkage::Unknown,
            Some(factors)
                if factors.len() == model.n_components() && factors.iter().all(is_factor) =>
            {
                Shrinkage::Stored(factors)
            }
            Some(_) => return Err(Inconsistent("shrinkage")),
        };
        let model = Model { whitener, limits: self.limits, shrinkage, ..model };
        if self.unshrunk {
            model.unshrunk().map_err(|_| Inconsistent("unshrunk"))
        } else {
            Ok(model)
        }
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ModelRecord::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ModelRecord::deserialize(deserializer)?.into_model().map_err(|Inconsistent(part)| {
            de::Error::custom(format!("`{part}` does not fit the rest of the model"))
        })
    }
}

impl Model {
    /// Writes the model to `path`, whole or not at all. Numbers survive bit for bit.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Format::Json.check(path.as_ref())?;
        write_atomically(path.as_ref(), |out| self.write(out))
    }

    /// Writes the content of its file to `out`.
    pub fn write(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        let is_plain = self.encoder.preparer.is_none()
            && !self.preprocessing().genotypes
            && self.undone_shrinkage.is_none();
        let version = if is_plain { PLAIN_VERSION } else { VERSION };
        let file = Envelope { format: FORMAT.into(), version, model: self };
        serde_json::to_writer(&mut *out, &file)?;
        writeln!(out)
    }

    /// Reads a model that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(&std::fs::read(path).map_err(Error::io("read", path))?, path)
    }

    /// Reads what [`write`](Self::write) wrote. `name` is for messages.
    pub fn from_bytes(bytes: &[u8], name: impl AsRef<Path>) -> Result<Self> {
        parse(bytes).map_err(|reason| Error::ModelFile { path: name.as_ref().into(), reason })
    }
}

fn parse(bytes: &[u8]) -> Result<Model, String> {
    match serde_json::from_slice::<Envelope<Model>>(bytes) {
        Ok(file) => file.check().map(|()| file.model),
        Err(fault) => {
            // Another format or version would explain the fault.
            serde_json::from_slice::<Envelope<de::IgnoredAny>>(bytes).map_err(damaged)?.check()?;
            Err(damaged(fault))
        }
    }
}

impl<M> Envelope<M> {
    fn check(&self) -> Result<(), String> {
        if self.format != FORMAT {
            return Err(damaged(format!("its format is `{}`", self.format)));
        }
        if !(PLAIN_VERSION..=VERSION).contains(&self.version) {
            return Err(format!(
                "it has format version {}, and this pcalab reads up to version {VERSION}; upgrade pcalab",
                self.version
            ));
        }
        Ok(())
    }
}

fn damaged(fault: impl std::fmt::Display) -> String {
    format!("{fault}; check the path, or fit and save it again")
}
