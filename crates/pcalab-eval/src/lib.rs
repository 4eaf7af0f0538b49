//! The judge: which backend is right on this data, and which of those is fastest?
//!
//! [`Compare`] times each backend and has a [`Judge`] grade its answer against a [`Reference`].
//! The [`conformance`] suite holds a backend to what it declares. A [`sweep`] measures a grid of
//! problems into a table of [`results`], and the [`gate`] holds one such table to another.
//! [`advice`] answers from the cost model alone, at built-in rates or those of a [`Calibration`].
//! A [`pipeline`] asks whether PCA helps a learner at all, and [`diagnose`] whether it is the wrong tool.
//!
//! ```
//! use pcalab::{Pca, backends};
//! use pcalab_data::Sample;
//! use pcalab_eval::{Compare, Status};
//!
//! let iris = Sample::by_name("iris")?.read(&Default::default())?;
//! let comparison = Compare::new(Pca::new()).run(iris.source(), backends::registry(), &|_| ())?;
//! assert_eq!(comparison.recommended().map(|entry| entry.status), Some(Status::Ok));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod advice;
mod allowance;
mod calibration;
mod cause;
mod centred;
mod compare;
#[cfg(feature = "conformance")]
pub mod conformance;
pub mod diagnose;
mod encoded;
mod excerpt;
mod fidelity;
mod files;
pub mod gate;
mod grade;
mod judge;
mod machine;
mod memory;
mod outside;
mod overview;
pub mod pipeline;
mod reference;
mod resolution;
pub mod results;
mod robustness;
mod subject;
pub mod sweep;
pub mod text;
mod verdict;

pub use allowance::{affordable_threads, allowed_memory, available_memory, spare_address_space};
pub use calibration::Calibration;
pub use cause::Cause;
pub use compare::fit::{Spent, TimedFit, timed_fit};
pub use compare::{Compare, Comparison, Entry, Measured, Progress, Status, Timing};
pub use excerpt::RowSample;
pub use fidelity::Fidelity;
pub use grade::{Assessment, Grade};
pub use judge::Judge;
pub use machine::Machine;
pub use memory::CountingAllocator;
pub use outside::Outside;
pub use overview::{Overview, SampledRow};
pub use pcalab::Answer;
pub use reference::Reference;
pub use robustness::Robustness;

/// Runs the manual's examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../../docs/advice.md")]
    struct Advice;
}
