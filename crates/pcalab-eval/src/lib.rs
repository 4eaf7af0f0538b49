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
mod compare;
#[cfg(feature = "conformance")]
pub mod conformance;
pub mod diagnose;
mod judge;
mod machine;
pub mod pipeline;
pub mod results;
mod sample;
pub mod sweep;

pub use advice::Calibration;
pub use compare::{
    Compare, Comparison, ComponentRow, Entry, Measured, Outside, Progress, ResultRow, Spent,
    Status, TimedFit, Timing, timed_fit,
};
pub use judge::{Assessment, Cause, Grade, Judge, Reference, Robustness};
pub use machine::{
    CountingAllocator, Machine, affordable_threads, allowed_memory, available_memory,
    spare_address_space,
};
pub use pcalab::Answer;
pub use pipeline::Fidelity;
pub use sample::{Reservoir, RowSample};
pub use sweep::gate;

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
