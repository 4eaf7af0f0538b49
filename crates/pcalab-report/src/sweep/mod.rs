//! A sweep's table as figures and a page.

mod columns;
mod figure;
mod folder;
mod plot;

use maud::{Markup, PreEscaped, html};
use pcalab::text;
use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::Manifest;

use self::figure::splits;
pub use self::folder::{SweepFiles, draw_sweep, table_in};
pub use self::plot::Plot;
use crate::Align::{Left, Right};
use crate::{TextTable, page};

/// The trials listed on the page for falling short.
const MOST_LISTED: usize = 200;

/// A table of results, with what is known of its sweep.
#[derive(Clone, Debug)]
pub struct SweepReport {
    /// The page's heading.
    pub title: String,
    /// The table.
    pub results: Results,
    /// The figures to draw. If there are none, they are chosen from what varies in the table.
    pub figures: Vec<Plot>,
    /// How the table was made, if that is known.
    pub manifest: Option<Manifest>,
}

impl SweepReport {
    /// The page's name in the folder.
    pub const PAGE: &'static str = "report.html";

    /// One row for each trial.
    pub fn trials(&self) -> Rows<'_> {
        self.results
            .rows()
            .such_that(|row| row.number("component").is_none_or(|number| number == 1.0))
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

    fn page<'s>(&self, figures: impl Iterator<Item = &'s str>) -> String {
        let trials = self.trials();
        let short = trials.such_that(|row| !row.has("status", "ok"));
        let mut listed = short.to_vec();
        listed.sort_by_key(|row| !row.has("status", "failed"));
        page::document(
            &self.title,
            html! {
                p.quiet { (text::count(trials.len(), "trial")) " on " (trials.text("cpu")) "." }
                (self.summary().markup(&[]))
                @for svg in figures { figure.wide { (PreEscaped(svg)) } }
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

fn provenance(manifest: &Manifest) -> Markup {
    let libraries: Vec<String> =
        manifest.libraries.iter().map(|(name, version)| format!("{name} {version}")).collect();
    html! {
        h2 { "How this was measured" }
        dl {
            dt { "program" } dd { "pcalab " (manifest.pcalab_version) ", commit " (manifest.commit) }
            dt { "compiler" } dd { (manifest.compiler) ", " (manifest.profile) " build for " (manifest.target) }
            dt { "libraries" } dd { (libraries.join(", ")) }
            dt { "machine" } dd { (manifest.cpu) ", " (text::count(manifest.threads, "thread")) }
        }
        pre { (manifest.spec) }
    }
}

/// Error and cost against each of the first few numbers that the sweep varies, and against each other.
fn usual_plots(results: &Results) -> Vec<Plot> {
    let rows = results.rows();
    let mut known = vec!["backend", "seed", "component"];
    let mut across = Vec::new();
    let both_sides_vary = splits(&rows, &[], "rows") && splits(&rows, &[], "columns");
    for factor in results.factors().filter(|&factor| factor != "shape" || both_sides_vary) {
        if splits(&rows, &known, factor) {
            known.push(factor);
            let is_plain = factor.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c));
            let is_number = rows
                .groups(&[factor])
                .iter()
                .filter(|group| group[0].number(factor).is_some())
                .count()
                > 1;
            if is_plain && (is_number || factor == "shape") {
                across.push(factor);
            }
        }
    }
    let against = |x: &str, ys: &[&str]| {
        // A data set that holds x still has nothing to show.
        let sets = rows.such_that(|row| !row.text(x).is_empty()).groups(&["data"]);
        let sets = sets.iter().filter(|set| x == "backend" || splits(set, &[], x));
        let (names, rows): (Vec<&str>, Vec<&Rows<'_>>) =
            sets.map(|set| (set.text("data"), set)).unzip();
        let drawn = ys.iter().filter(|y| rows.iter().any(|set| !set.numbers(y).is_empty()));
        drawn.map(|y| Plot::new(x, y).only("data", &names)).collect::<Vec<_>>()
    };
    let measures = [
        "value_error",
        "subspace_error",
        "recovery_error",
        "position_correlation",
        "seconds",
        "peak_bytes",
    ];
    let mut by_factor: Vec<Plot> =
        across.iter().take(4).flat_map(|x| against(x, &measures)).collect();
    if by_factor.is_empty() {
        by_factor = against("backend", &measures);
    }
    let by_component = against("component", &["component_error", "component_sine"]);
    [by_component, by_factor, against("seconds", &["value_error"])].concat()
}
