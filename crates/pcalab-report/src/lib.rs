//! Results as tables, figures and pages: a [`Report`] of a comparison, a [`SweepReport`] of a sweep,
//! the [`gate_summary`] and the [`advice_summary`].

mod advice;
mod compare;
pub mod figure;
mod gate;
mod page;
mod sweep;
mod table;

pub use advice::advice_summary;
pub use compare::Report;
pub use gate::gate_summary;
pub use sweep::SweepReport;
pub use table::{Align, TextTable};
