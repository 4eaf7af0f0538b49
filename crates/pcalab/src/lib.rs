//! Principal component analysis with interchangeable backends.
//!
//! [`Pca`] holds the options, a [`Backend`] does the decomposition, and the result is a [`Model`].
//! The default backend picks the cheapest method that meets the [`Tolerance`].
//!
//! ```
//! let rows = [[2.0, 1.0], [4.0, 2.1], [6.0, 2.9], [8.0, 4.0]];
//! let model = pcalab::Pca::new().components(1).fit(&rows)?;
//! assert!(model.explained_variance_ratio()[0] > 0.99);
//!
//! let scores = model.transform(&rows)?; // 4 × 1
//! let rebuilt = model.inverse_transform(&scores)?; // 4 × 2
//! assert!(f64::abs(rebuilt[(0, 0)] - 2.0) < 0.1);
//! # Ok::<(), pcalab::Error>(())
//! ```
//!
//! Besides the classical backends there are [`robust`] and [`kernel`] ones, which give the same [`Model`].
//!
//! Rows are samples. See [`AsMatrix`] for what can be passed as data. The features `ndarray` and
//! `nalgebra` accept those libraries' matrices; `nalgebra` and `linfa` add their solvers as backends;
//! `linfa` adds the module of that name, for linfa's pipelines; and `half` accepts that crate's 16-bit
//! floats. Work runs on the current rayon thread pool, and an [`Interrupt`] can stop it.

// No module imports one from a later group.
mod error;
mod family;
mod files;
mod message;
mod packed;
mod setting;
mod signs;
pub mod text;
mod tolerance;

mod cost;
mod ppca;
mod rows;

mod data;
mod encode;
mod options;
mod scree;

pub mod kernel;
mod outliers;
pub mod robust;
mod solvers;

mod plan;

mod model;

mod backend;
mod finish;

mod classical;

mod analysis;
mod choose;
mod summary;

pub mod backends;

mod fit;
#[cfg(feature = "linfa")]
pub mod linfa;

pub use backend::{
    Abilities, Access, Accuracy, Answer, Backend, Completion, Decomposition, Description, Request,
};
pub use classical::Pilot;
pub use cost::{Cost, Decay, Job, Rates, StepConstants, Steps, Work};
pub use data::{Data, Gram};
pub use encode::{Alleles, Categorical, Encoder, Gaps, Preprocessing, RowSteps, filled_with};
pub use error::{Error, Result};
pub use family::Family;
pub use files::{Destination, Format, write_atomically};
pub use fit::Input;
pub use message::{Alternative, Message, Note, NoteKind, Parameter, PlainWording, Remedy, Wording};
pub use model::{Model, Run, component_names};
pub use options::{Components, DEFAULT_COMPONENTS, Effort, Impute, Pca, Rotation, Rule, Whitening};
pub use pcalab_linalg::{
    CodedLine, Codes, Compressed, Decode, Decoded, Element, ElementType, Elements, Interrupt, Mat,
    MatMut, MatRef, Precision, Real, Scalar, Source, Sparse, SparseError, SparseIndex, SparseRef,
    Stored, Target, TwoBits, Window, faer,
};
pub use rows::{AsMatrix, FloatOf, Operator, Samples, Stream, column_major, row_major};
pub use scree::{Pick, Scree};
pub use setting::{Setting, SettingValue};
pub use summary::Summary;
pub use tolerance::Tolerance;
