//! A sweep's results as figures, tables and a page.

mod cell;
mod columns;
mod factors;
mod folder;
mod lines;
mod map;
mod plot;
mod profile;
mod provenance;
mod roles;
mod selection;
mod tabulation;
mod usual;

use maud::{PreEscaped, html};
use pcalab::text;
use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::{Manifest, Outline, Spec};

pub use self::cell::Statistic;
pub use self::folder::{SweepFiles, draw_sweep, table_in};
pub use self::plot::{Plot, PlotKind};
use self::provenance::{processors, provenance};
pub use self::tabulation::Tabulation;
use crate::Align::{Left, Right};
use crate::{CaptionedTable, TextTable, page};

/// The trials listed on the page for falling short.
const MOST_LISTED: usize = 200;

/// What is to be shown of a sweep.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// The page's heading.
    pub title: Option<String>,
    /// If there are none, they are chosen from what varies in the results.
    pub figures: Vec<Plot>,
    /// If there are none, the summary is written in their place.
    pub tables: Vec<Tabulation>,
}

impl Contents {
    /// Refuses the mistakes in the figures and tables of a `spec` that show before its trials are run.
    pub fn check(spec: &Spec) -> pcalab_data::Result<()> {
        let Self { figures, tables, .. } = Self::of(&spec.outline)?;
        let Some(blank) = spec.blank_results()? else { return Ok(()) };
        figures.iter().try_for_each(|figure| figure.rows(&blank).map(drop))?;
        Ok(tables.iter().try_for_each(|table| table.selected(&blank).map(drop))?)
    }

    /// What a spec asks for.
    pub fn of(outline: &Outline) -> pcalab_data::Result<Self> {
        Ok(Self {
            title: outline.title.clone(),
            figures: Plot::of_outline(outline)?,
            tables: Tabulation::of_outline(outline)?,
        })
    }
}

/// A table of results, with what is known of its sweep.
#[derive(Clone, Debug)]
pub struct SweepReport {
    /// The table.
    pub results: Results,
    /// What to show of it.
    pub contents: Contents,
    /// How the table was made, if that is known.
    pub manifest: Option<Manifest>,
}

impl SweepReport {
    /// The page's name in the folder.
    pub const PAGE: &'static str = "report.html";

    /// One row for each trial.
    pub fn trials(&self) -> Rows<'_> {
        factors::trials(&self.results.rows())
    }

    /// For each backend, how its trials ended and the worst of its errors.
    pub fn summary(&self) -> TextTable {
        const STATUSES: [&str; 5] = ["ok", "inaccurate", "not-converged", "skipped", "failed"];
        let row = |trials: &Rows<'_>| {
            let shown = |value: f64, show: fn(f64) -> String| {
                if value.is_nan() { "-".into() } else { show(value) }
            };
            let counts = STATUSES.map(|status| trials.with("status", status).len().to_string());
            let errors = ["value_error", "subspace_error"]
                .map(|column| shown(trials.most(column), text::error));
            [
                &[trials.text("backend").into()],
                &counts[..],
                &[shown(trials.median("seconds"), text::seconds)],
                &errors,
            ]
            .concat()
        };
        let numbers =
            STATUSES.into_iter().chain(["median time", "worst variance error", "worst sine"]);
        TextTable {
            columns: [("backend", Left)]
                .into_iter()
                .chain(numbers.map(|heading| (heading, Right)))
                .collect(),
            rows: self.trials().groups(&["backend"]).iter().map(row).collect(),
        }
    }

    fn page(&self, figures: &[String], tables: &[CaptionedTable]) -> String {
        let trials = self.trials();
        let short = trials.such_that(|row| !row.has("status", "ok"));
        let mut listed = short.to_vec();
        listed.sort_by_key(|row| !row.has("status", "failed"));
        let processors = self.manifest.as_ref().map_or(vec![trials.text("cpu").into()], processors);
        page::document(
            self.contents.title.as_deref().unwrap_or("A sweep of PCA backends"),
            html! {
                p.quiet { (text::count(trials.len(), "trial")) " on " (text::list(&processors)) "." }
                (self.summary().markup(&[]))
                @for svg in figures { figure.wide { (PreEscaped(svg)) } }
                @for table in tables { (table.markup()) }
                @if !short.is_empty() {
                    h2 { "Trials that fell short" }
                    details {
                        summary { (text::count(short.len(), "trial")) @if short.len() > MOST_LISTED { ", of which the table has those after the first " (MOST_LISTED) } }
                        dl.stacked { @for row in listed.iter().take(MOST_LISTED) {
                            dt { (row.text("trial")) } dd { (row.text("status")) ": " (row.text("reason")) }
                        } }
                    }
                }
                @if let Some(manifest) = &self.manifest { (provenance(manifest)) }
            },
        )
    }
}
