//! A fitted model, as a table and as one page.

mod intake;
mod loadings;
mod overview;
mod rows;
mod summary;

use std::io;

use maud::{Markup, PreEscaped, html};
use pcalab::{Model, component_names, text};

pub use self::intake::Intake;
use self::loadings::largest_weights;
pub use self::loadings::rotated_table;
pub use self::overview::{Overview, SampledRow};
pub use self::summary::{FitSummary, FitWording};
use crate::Align::{Left, Right};
use crate::TextTable;
use crate::figure::Figure;
use crate::page::{document, fragment, with_code};
use crate::scree::{cumulative_figure, rule_table, scree_figure};

/// The most components in a page's table.
const LISTED: usize = 20;
/// Scores that keep this share of their size do not count as shrunk.
const SLIGHT_SHRINKAGE: f64 = 0.95;

/// The [shrinkage](Model::shrinkage) of each component, if that of any is more than slight.
pub fn notable_shrinkage(model: &Model) -> Option<Vec<f64>> {
    model.shrinkage().filter(|factors| factors.iter().any(|&factor| factor < SLIGHT_SHRINKAGE))
}

/// The variances to so many `digits`, the shares, and the columns that weigh most in each component.
pub fn component_table(model: &Model, names: &[String], digits: usize) -> TextTable {
    let ratios = model.explained_variance_ratio();
    let mut cumulative = 0.0;
    let mut columns = vec![("", Left), ("variance", Right), ("std dev", Right)];
    if !ratios.is_empty() {
        columns.extend([("share", Right), ("cumulative", Right)]);
    }
    let shrinkage = notable_shrinkage(model);
    if shrinkage.is_some() {
        columns.push(("shrinkage", Right));
    }
    if model.components().is_some() {
        columns.push(("largest weights", Left));
    }
    let short = digits.min(8);
    let row = |(j, name): (usize, String)| {
        let variance = model.explained_variance()[j];
        let mut cells = vec![
            name,
            text::significant(variance, digits),
            text::significant(variance.sqrt(), short),
        ];
        if let Some(share) = ratios.get(j) {
            cumulative += share;
            cells.extend([format!("{share:.short$}"), format!("{cumulative:.short$}")]);
        }
        cells.extend(shrinkage.as_ref().map(|factors| format!("{:.2}", factors[j])));
        let count = if j < model.rank() { 3 } else { 0 };
        cells.extend(model.components().map(|axes| largest_weights(axes.row(j), names, count)));
        cells
    };
    TextTable {
        columns,
        rows: component_names(model.n_components()).into_iter().enumerate().map(row).collect(),
    }
}

/// The page of a model.
#[derive(Clone, Copy)]
pub struct FitReport<'a> {
    /// What the data is called.
    pub name: &'a str,
    /// The model.
    pub model: &'a Model,
    /// Its scree, if it has one.
    pub scree: Option<&'a pcalab::Scree>,
    /// The names of its d columns.
    pub columns: &'a [String],
    /// Its rows.
    pub overview: &'a Overview<'a>,
    /// The column of labels to colour rows by. By default it is the first with a few different values.
    pub colour: Option<&'a str>,
    /// What the reader should know first.
    pub notes: &'a [String],
}

fn figure(title: &str, figure: Figure, caption: &str) -> io::Result<Markup> {
    Ok(html! { figure { h3 { (title) } (PreEscaped(figure.svg()?)) figcaption { (caption) } } })
}

impl FitReport<'_> {
    /// The page.
    pub fn page(&self) -> io::Result<String> {
        Ok(document(&self.title(), self.body()?))
    }

    /// The same, as HTML to go inside another page, such as a notebook.
    pub fn fragment(&self) -> io::Result<String> {
        Ok(fragment(&self.title(), self.body()?).into_string())
    }

    fn title(&self) -> String {
        format!("Principal components of {}", self.name)
    }

    fn body(&self) -> io::Result<Markup> {
        let model = self.model;
        let count = self.model.n_components();
        let mut table = component_table(model, self.columns, 4);
        table.rows.truncate(LISTED);
        let ratios = model.explained_variance_ratio();
        let has_shares = !ratios.is_empty() && model.total_variance() > 0.0;
        Ok(html! {
            p.quiet {
                (text::count(model.n_samples(), "row")) " and " (text::count(model.n_features(), "column"))
                @if model.scale().is_some() { ", standardised" } ", by " code { (model.run().backend) } "."
            }
            p.recommendation {
                "The model has " (text::count(count, "component"))
                @if let Some(rule) = model.run().rule { ", chosen by " code { (rule) } }
                @if has_shares { ", with " (format!("{:.1}%", 100.0 * ratios.iter().sum::<f64>())) " of the variance" } "."
            }
            @if !self.notes.is_empty() { ul.notes { @for note in self.notes { li { (with_code(note)) } } } }
            (table.markup(&[]))
            @if count > LISTED { p.quiet { "These are the first " (LISTED) "." } }
            @if let Some(scree) = self.scree {
                h2 { "How many components?" }
                div.figures {
                    (figure("Scree", scree_figure(scree, count), "Each upright line follows the last component that its rules keep.")?)
                    @if has_shares { (figure("Cumulative variance", cumulative_figure(scree, count), "The share that the first k components hold.")?) }
                }
                (rule_table(scree).markup(&[]))
            }
            h2 { "Rows" }
            div.figures { (self.scores()?) (self.biplot()?) }
            (self.heat_map())
            (self.outliers()?)
        })
    }
}
