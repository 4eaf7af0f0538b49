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
//! and `linfa` adds the module of that name, for linfa's pipelines. Work runs on the current rayon
//! thread pool, and an [`Interrupt`] can stop it.

mod atomic;
mod backend;
pub mod backends;
mod categories;
mod choose;
mod cost;
mod data;
mod decomposition;
mod degenerate;
mod destination;
mod error;
mod finish;
mod fit;
mod format;
mod gap_pattern;
mod impute;
mod input;
pub mod kernel;
#[cfg(feature = "linfa")]
pub mod linfa;
mod message;
mod model;
mod outliers;
mod packed;
mod pilot;
mod ppca;
pub mod robust;
mod setting;
mod solvers;
mod stream;
mod summary;
pub mod text;
mod tolerance;

pub use atomic::write_atomically;
pub use backend::{Access, Accuracy, Answer, Backend, Description, Family, Request};
pub use categories::Categorical;
pub use choose::{Effort, Pick, Rule, Scree};
pub use cost::{Cost, Decay, Job, Rates, Work};
pub use data::{Data, Gram, Preprocessing};
pub use decomposition::Decomposition;
pub use destination::Destination;
pub use error::{Error, Result};
pub use fit::{Components, Pca};
pub use format::Format;
pub use impute::{Impute, filled_with};
pub use input::{AsMatrix, column_major, row_major};
pub use message::{Alternative, Message, Note, NoteKind, Parameter, PlainWording, Remedy, Wording};
pub use model::{Gaps, Model, Rotation, Run, Whitening, component_names};
pub use pcalab_linalg::{
    Interrupt, Mat, MatMut, MatRef, Precision, Real, Source, Sparse, SparseError, SparseRef,
    Stored, faer,
};
pub use pilot::Pilot;
pub use setting::{Setting, SettingValue};
pub use stream::Stream;
pub use summary::Summary;
pub use tolerance::Tolerance;
