//! Results as tables, figures and pages: a [`Report`] of a comparison, a [`SweepReport`] of a sweep,
//! a [`FitReport`] of a model, and the summaries of a gate, advice and an evaluation.

#![forbid(unsafe_code)]

mod advice;
mod compare;
mod evaluation;
pub mod figure;
mod fit;
mod gate;
mod grade;
mod json;
mod latex;
mod page;
mod regress;
mod scree;
mod sweep;
mod table;

pub use advice::advice_summary;
pub use compare::Report;
pub use evaluation::evaluation_summary;
pub use fit::{
    FitReport, FitSummary, FitWording, Intake, Overview, SampledRow, component_table, rotated_table,
};
pub use gate::gate_summary;
pub use grade::GradeReport;
pub use json::JsonRows;
pub use regress::regress_summary;
pub use scree::{rule_table, scree_figure};
pub use sweep::{
    Contents, Plot, PlotKind, Statistic, SweepFiles, SweepReport, Tabulation, draw_sweep, table_in,
};
pub use table::{Align, CaptionedTable, TextTable};
