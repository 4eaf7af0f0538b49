//! What the components are made of.

use maud::{Markup, html};
use pcalab::faer::RowRef;
use pcalab::{Family, Mat, MatRef, Model, text};
use pcalab_linalg::statistics::largest;

use super::FitReport;
use crate::Align::{Left, Right};
use crate::TextTable;
use crate::figure::{Colour, Style};

/// The most columns and components in the heat map.
const MOST: (usize, usize) = (30, 8);

/// The `count` entries of largest magnitude, by name.
pub fn largest_weights(weights: RowRef<'_, f64>, names: &[String], count: usize) -> String {
    let sizes: Vec<f64> = weights.iter().map(|weight| weight.abs()).collect();
    let named = |i: usize| format!("{} {:+.2}", names[i].escape_debug(), weights[i]);
    largest(&sizes, count).into_iter().map(named).collect::<Vec<_>>().join(", ")
}

/// The variance and the largest loadings of each rotated component, if the model has a varimax rotation.
pub fn rotated_table(model: &Model, names: &[String]) -> Option<TextTable> {
    let row = |(loadings, name): (RowRef<'_, f64>, String)| {
        vec![
            name,
            text::significant(loadings.squared_norm_l2(), 4),
            largest_weights(loadings, names, 5),
        ]
    };
    let rows = model.rotated_loadings()?.row_iter().zip(model.output_names()).map(row).collect();
    Some(TextTable {
        columns: vec![("varimax", Left), ("variance", Right), ("largest loadings", Left)],
        rows,
    })
}

/// The columns to show: each component's heaviest in turn, grouped by the component they load on most.
fn chosen(loadings: MatRef<'_, f64>) -> Vec<usize> {
    let sizes =
        |entries: RowRef<'_, f64>| entries.iter().map(|entry| entry.abs()).collect::<Vec<_>>();
    let tops: Vec<Vec<usize>> =
        loadings.row_iter().map(|row| largest(&sizes(row), MOST.0)).collect();
    let mut seen = std::collections::HashSet::new();
    let in_turn =
        (0..MOST.0).flat_map(|place| tops.iter().filter_map(move |top| top.get(place).copied()));
    let mut columns: Vec<usize> =
        in_turn.filter(|&column| seen.insert(column)).take(MOST.0).collect();
    columns.sort_by_cached_key(|&column| {
        let sizes = sizes(loadings.col(column).transpose());
        let own = largest(&sizes, 1)[0];
        (own, std::cmp::Reverse(sizes[own].to_bits()))
    });
    columns
}

/// The correlation of each column with each component, if the model's k × d `loadings` give it.
///
/// They are covariances with scores of unit variance, so the columns must be centred and standardised.
/// A ridge leaves whitened scores with unequal variances, which a rotation then mixes.
fn correlations(model: &Model, loadings: &Mat<f64>) -> Option<Mat<f64>> {
    let preprocessing = model.preprocessing();
    let has_ridge = model.whitening().is_some_and(|whitening| whitening.ridge > 0.0);
    if !preprocessing.center
        || !preprocessing.standardize
        || preprocessing.genotypes
        || (has_ridge && model.rotated_loadings().is_some())
    {
        return None;
    }
    // The indicator of a level with a share p of the rows is left with the variance 1 − p.
    let first_indicator = model.n_features() - preprocessing.indicators;
    let variance =
        |column: usize| if column < first_indicator { 1.0 } else { 1.0 - model.mean()[column] };
    Some(Mat::from_fn(loadings.nrows(), loadings.ncols(), |j, column| {
        if variance(column) > 0.0 { loadings[(j, column)] / variance(column).sqrt() } else { 0.0 }
    }))
}

impl FitReport<'_> {
    /// k × d, rotated if the model is.
    pub(super) fn loadings(&self) -> Option<Mat<f64>> {
        self.model.rotated_loadings().or_else(|| self.model.loadings())
    }

    pub(super) fn heat_map(&self) -> Markup {
        if self.model.rank() == 0 {
            return html! {};
        }
        let Some(all) = self.loadings() else { return html! {} };
        let correlations = correlations(self.model, &all);
        let all = correlations.as_ref().unwrap_or(&all);
        let loadings = all.subrows(0, self.model.rank().min(MOST.1));
        let columns = chosen(loadings);
        let names = self.overview.score_names();
        let scales: Vec<f64> = loadings
            .row_iter()
            .map(|row| if self.model.scale().is_some() { 1.0 } else { row.norm_max() })
            .collect();
        let cell = |j: usize, column: usize| {
            let value = loadings[(j, column)];
            let depth = (loadings[(j, column)].abs() / scales[j]).min(1.0);
            let Colour(red, green, blue) =
                Style::group(usize::from(value < 0.0)).colour.faded(1.0 - 0.7 * depth);
            let shown = if (0.1..10.0).contains(&scales[j]) {
                format!("{value:.2}")
            } else {
                text::significant(value, 2)
            };
            html! { td.number style=(format!("background:#{red:02x}{green:02x}{blue:02x}")) { (shown.replace('-', "−")) } }
        };
        html! {
            h2 { "Loadings" }
            p.quiet {
                @if correlations.is_some() {
                    "Each is the correlation of a column with a component"
                    @if self.model.family() == Family::Robust { ", once the data is cleaned" }
                    @else if self.model.fills_gaps() { ", once any gaps are filled" } ". "
                }
                @else if self.model.scale().is_some() { "Each is an axis's weight times its standard deviation. " }
                @else { "Each is an axis's weight times its standard deviation, shaded within its component. " }
                @if self.model.rotated_loadings().is_some() { "They are rotated by varimax. " }
                @if columns.len() < self.columns.len() { "These are the " (columns.len()) " heaviest of " (self.columns.len()) " columns. " }
                @if loadings.nrows() < all.nrows() { "These are the first " (loadings.nrows()) " components." }
            }
            div.scrolls { table.heat {
                tr { th {} @for name in &names[..loadings.nrows()] { th.number { (name) } } }
                @for &column in &columns {
                    tr { th title=(self.columns[column]) { (self.columns[column]) } @for j in 0..loadings.nrows() { (cell(j, column)) } }
                }
            } }
        }
    }
}
