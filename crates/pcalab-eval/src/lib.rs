//! The judge: which backend is right on this data, and which of those is fastest?
//!
//! Each folder has one job, and imports only those above it in this table.
//!
//! | folder | job |
//! | --- | --- |
//! | `machine` | the processor, the memory that may be taken, and the [`CountingAllocator`] |
//! | [`results`] | the flat table that every measurement ends in |
//! | `judge` | a [`Judge`] grades a model against a [`Reference`], one component at a time |
//! | [`solver`] | an outside [`Solver`] in any language, run in a process of its own |
//! | `compare` | [`Compare`] times each backend and has its answers graded |
//! | [`advice`] | which backend to use, from the cost model at built-in rates or a [`Calibration`] |
//! | [`sweep`] | a grid of problems measured into a table, the [`gate`] that holds it to another, and the paired test in [`regress`] |
//! | [`conformance`] | the suite that holds a backend to what it declares |
//! | `sample` | a [`RowSample`], in a memory that does not grow with the data |
//! | [`pipeline`] | whether PCA helps a learner at all |
//! | [`diagnose`] | whether PCA is the wrong tool |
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
pub mod solver;
pub mod sweep;

pub use advice::Calibration;
pub use compare::{
    Compare, Comparison, ComponentRow, Entry, Lineup, Measured, Outside, Progress, ResultRow,
    Spent, Status, TimedFit, Timing, timed_fit,
};
pub use judge::{
    Assessment, Cause, Difficulty, Digits, Grade, Grading, Judge, Outcome, Reference, Robustness,
    SavedAnswer, Side,
};
pub use machine::{
    CountingAllocator, Machine, affordable_threads, allowed_memory, available_memory,
    spare_address_space,
};
pub use pcalab::Answer;
pub use pipeline::Fidelity;
pub use sample::{Reservoir, RowSample};
pub use solver::Solver;
pub use sweep::{gate, regress};

/// Runs the manual's examples as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/library.md")]
    struct Library;
    #[doc = include_str!("../../../docs/advice.md")]
    struct Advice;
    #[doc = include_str!("../../../docs/large.md")]
    struct Large;
    #[doc = include_str!("../../../docs/single-cells.md")]
    struct SingleCells;
}
