//! The rows: their scores, the biplot, and the outliers.

use std::collections::BTreeMap;
use std::io;

use maud::{Markup, html};
use pcalab::text;
use pcalab_linalg::statistics::largest;

use super::{FitReport, SampledRow, figure};
use crate::Align::{Left, Right};
use crate::TextTable;
use crate::figure::Scale::{Linear, Log};
use crate::figure::{Arrow, Axis, Colour, Figure, Panel, Series, Style};

/// The most groups that get a colour of their own.
const GROUPS: usize = 11;
const ARROWS: usize = 10;

type Group<'a> = (String, Style, Vec<&'a SampledRow>);

fn compact(x: Axis, y: Axis, panel: Panel) -> Figure {
    Figure { x, y, panels: vec![panel], is_compact: true, ..Figure::default() }
}

/// Five groups of about one size, from light to dark, if all the labels are numbers.
fn by_size<'a>(groups: &[(&str, Vec<&'a SampledRow>)]) -> Option<Vec<Group<'a>>> {
    let parsed = groups
        .iter()
        .filter(|group| !group.0.is_empty())
        .map(|(name, rows)| Some((name.parse::<f64>().ok()?, rows)));
    let mut numbered = parsed.collect::<Option<Vec<_>>>()?;
    numbered.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total = numbered.iter().map(|group| group.1.len()).sum::<usize>();
    let mut done = 0;
    let mut fifths = BTreeMap::<usize, (f64, f64, Vec<&SampledRow>)>::new();
    for (number, rows) in numbered {
        let fifth = fifths.entry(5 * done / total).or_insert((number, number, vec![]));
        fifth.1 = number;
        done += rows.len();
        fifth.2.extend(rows);
    }
    let group = |(place, (low, high, rows)): (usize, (f64, f64, _))| {
        let name = [low, high]
            .map(|end| {
                if end.fract() == 0.0 && end.abs() < 1e9 {
                    end.to_string()
                } else {
                    text::significant(end, 3)
                }
            })
            .join(" to ");
        (name, Style::shade(place), rows)
    };
    let blank = groups
        .iter()
        .filter(|group| group.0.is_empty())
        .map(|group| ("(empty)".into(), Style::FAINT, group.1.clone()));
    Some(blank.chain(fifths.into_iter().map(group)).collect())
}

impl FitReport<'_> {
    /// The column of labels that colours the sample, and the sample in its groups.
    fn groups(&self) -> (Option<&str>, Vec<Group<'_>>) {
        let sample = &self.overview.sample;
        let names = &self.overview.label_names;
        let by = |column: usize| {
            let mut groups = BTreeMap::<&str, Vec<&SampledRow>>::new();
            for row in sample {
                groups.entry(&row.labels[column]).or_default().push(row);
            }
            Vec::from_iter(groups)
        };
        let suits = |column: &usize| match self.colour {
            Some(name) => names[*column] == name,
            None => (2..=(sample.len() / 3).min(2 * GROUPS)).contains(&by(*column).len()),
        };
        let Some(column) = (0..names.len()).find(suits) else {
            return (None, vec![(String::new(), Style::group(0), sample.iter().collect())]);
        };
        let mut groups = by(column);
        if groups.len() > GROUPS
            && let Some(fifths) = by_size(&groups)
        {
            return (Some(&names[column]), fifths);
        }
        let mut found = Vec::new();
        if groups.len() > GROUPS {
            groups.sort_by_key(|group| std::cmp::Reverse(group.1.len()));
            let rest = groups.split_off(GROUPS - 1);
            found.push((
                format!("{} others", rest.len()),
                Style::FAINT,
                rest.into_iter().flat_map(|group| group.1).collect(),
            ));
        }
        let named = |(index, (name, rows)): (usize, (&str, _))| {
            (if name.is_empty() { "(empty)" } else { name }.into(), Style::group(index), rows)
        };
        found.extend(groups.into_iter().enumerate().map(named));
        (Some(&names[column]), found)
    }

    fn score_axis(&self, component: usize) -> Axis {
        let mut label = self.overview.score_names().swap_remove(component);
        // A rotated component does not have the share of the plain one.
        if self.model.rotated_loadings().is_none()
            && let Some(share) = self.model.explained_variance_ratio().get(component)
        {
            label += &format!(" ({:.1}%)", 100.0 * share);
        }
        Axis::new(&label, Linear)
    }

    fn coverage(&self) -> String {
        match (self.overview.sample.len(), self.overview.rows()) {
            (shown, all) if shown < all => format!("A random {shown} of the {all} rows"),
            _ => "Every row".into(),
        }
    }

    pub(super) fn scores(&self) -> io::Result<Markup> {
        let (label, groups) = self.groups();
        let is_flat = self.model.n_components() == 1;
        let place = |row: &SampledRow| {
            if is_flat {
                ((row.row + 1) as f64, row.scores[0])
            } else {
                (row.scores[0], row.scores[1])
            }
        };
        let series = groups.into_iter().map(|(name, style, rows)| {
            Series::new(&name, style.unjoined(), rows.into_iter().map(place))
        });
        let (x, y) = if is_flat {
            (Axis::new("row", Linear), self.score_axis(0))
        } else {
            (self.score_axis(0), self.score_axis(1))
        };
        let caption = self.coverage()
            + &label.map(|label| format!(", coloured by {label}")).unwrap_or_default()
            + ".";
        figure(
            "Scores",
            compact(x, y, Panel { series: series.collect(), ..Panel::default() }),
            &caption,
        )
    }

    /// Gabriel's biplot: scores of unit variance, and the loadings as arrows.
    pub(super) fn biplot(&self) -> io::Result<Markup> {
        if self.model.rank() < 2 {
            return Ok(html! {});
        }
        let Some(loadings) = self.loadings() else {
            return Ok(html! {});
        };
        let is_whitened = self.model.rotated_loadings().is_some();
        let unit =
            |j: usize| if is_whitened { 1.0 } else { self.model.explained_variance()[j].sqrt() };
        let step = self.overview.sample.len().div_ceil(400).max(1);
        let points = self
            .overview
            .sample
            .iter()
            .step_by(step)
            .map(|row| (row.scores[0] / unit(0), row.scores[1] / unit(1)));
        let lengths: Vec<f64> =
            loadings.col_iter().map(|column| column[0].hypot(column[1])).collect();
        // Among many columns the longest are often near copies, so they must then differ in direction.
        let is_many = lengths.len() > 3 * ARROWS;
        let mut longest = Vec::<usize>::new();
        for column in largest(&lengths, lengths.len()) {
            let cosine = |other: usize| {
                (0..2)
                    .map(|j| {
                        loadings[(j, column)] / lengths[column] * loadings[(j, other)]
                            / lengths[other]
                    })
                    .sum::<f64>()
            };
            if longest.len() < ARROWS
                && !(is_many && longest.iter().any(|&other| cosine(other) > 0.9))
            {
                longest.push(column);
            }
        }
        let stretch = 2.5 / longest.first().map_or(1.0, |&column| lengths[column]);
        let arrow = |&column: &usize| Arrow {
            tip: (stretch * loadings[(0, column)], stretch * loadings[(1, column)]),
            text: self.columns[column].clone(),
        };
        let panel = Panel {
            series: vec![Series::new("", Style::FAINT, points)],
            arrows: longest.iter().map(arrow).collect(),
            ..Panel::default()
        };
        let which = if longest.len() < lengths.len() {
            format!(
                "The {} longest loadings{}",
                longest.len(),
                if is_many { " that differ in direction" } else { "" }
            )
        } else {
            "The loadings".into()
        };
        let caption = format!(
            "{which}, to one scale, over scores of unit variance. A column rises along its arrow."
        );
        figure("Biplot", compact(self.score_axis(0), self.score_axis(1), panel), &caption)
    }

    pub(super) fn outliers(&self) -> io::Result<Markup> {
        let (Some(limits), overview) = (self.model.limits(), self.overview) else {
            return Ok(html! {});
        };
        let [t_limit, q_limit] =
            [limits.score_cutoff, limits.orthogonal_cutoff].map(|limit| limit * limit);
        let squares = |row: &SampledRow| {
            row.distance.map_or((0.0, 0.0), |row| (row.score.powi(2), row.orthogonal.powi(2)))
        };
        let has_residual = self.model.noise_variance() > 0.0;
        let place = |row: &SampledRow| {
            if has_residual { squares(row) } else { (squares(row).0, (row.row + 1) as f64) }
        };
        let unlisted = overview
            .sample
            .iter()
            .filter(|row| overview.worst.iter().all(|worst| worst.row != row.row));
        let (beyond, within): (Vec<_>, Vec<_>) =
            unlisted.chain(&overview.worst).partition(|row| row.excess > 1.0);
        let mut panel = Panel::default();
        let calm = Style { colour: Colour::faded(Style::group(0).colour, 0.4), ..Style::group(0) };
        for (name, style, rows) in
            [("within the limits", calm, within), ("beyond", Style::group(1), beyond)]
        {
            if !rows.is_empty() {
                panel.series.push(Series::new(name, style.unjoined(), rows.into_iter().map(place)));
            }
        }
        let endless = [f64::NEG_INFINITY, f64::INFINITY];
        panel.guide("limit of T²", endless.map(|y| (t_limit, y)));
        if has_residual {
            panel.guide("limit of Q", endless.map(|x| (x, q_limit)));
        }
        let scale = || {
            if overview.worst.first().is_some_and(|worst| worst.excess > 3.0) {
                Log
            } else {
                Linear
            }
        };
        let y = if has_residual {
            Axis::new("squared residual, Q", scale())
        } else {
            Axis::new("row", Linear)
        };
        let caption = format!(
            "{}{}.",
            self.coverage(),
            if overview.sample.len() < overview.rows() { ", and the furthest of all" } else { "" }
        );
        let row = |row: &SampledRow| {
            let (t, q) = squares(row);
            vec![
                (row.row + 1).to_string(),
                text::significant(t, 3),
                text::significant(if has_residual { q } else { 0.0 }, 3),
                row.labels.first().cloned().unwrap_or_default(),
            ]
        };
        let table = TextTable {
            columns: vec![("row", Right), ("T²", Right), ("Q", Right), ("label", Left)],
            rows: overview.worst.iter().map(row).collect(),
        };
        let expected =
            (1.0 - limits.level) * (1.0 + f64::from(has_residual)) * overview.rows() as f64;
        Ok(html! {
            h2 { "Outliers" }
            p {
                "Hotelling's T² is a row's squared distance from the centre along the components, in standard deviations. Its limit is "
                (text::significant(t_limit, 3)) ". "
                @if has_residual { "Q is its squared distance from them, with a limit of " (text::significant(q_limit, 3)) ". " }
                "Of " (overview.rows()) " rows, " strong { (overview.flagged) } " lie beyond, where normal data would have about "
                (text::significant(expected, 2)) "."
            }
            div.figures {
                (figure("Distances", compact(Axis::new("Hotelling's T²", scale()), y, panel), &caption)?)
                @if !overview.worst.is_empty() { div { h3 { "The furthest rows" } (table.markup(&[])) p.quiet { "Rows count from 1, as they lie in the data below any header." } } }
            }
        })
    }
}
