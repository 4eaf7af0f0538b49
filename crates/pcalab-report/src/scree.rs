//! The rules for k, side by side.

use std::collections::BTreeMap;

use pcalab::{Pick, Scree};

use crate::Align::{Left, Right};
use crate::TextTable;
use crate::figure::{Axis, Figure, Panel, Scale, Series, Style};

/// Each rule's k, and the share of the variance that it keeps.
pub fn rule_table(scree: &Scree) -> TextTable {
    let row = |Pick { rule, k, reason }: &Pick| {
        let share = match k.and_then(|k| scree.variances.get(..k)) {
            // Adding zero turns the −0 of an empty sum into 0.
            Some(kept) if scree.total > 0.0 => {
                format!("{:.1}%", 100.0 * kept.iter().sum::<f64>() / scree.total + 0.0)
            }
            _ => String::new(),
        };
        let remark = match (reason, k) {
            (Some(reason), _) => reason.as_str(),
            (None, Some(0)) => "no component stands out",
            (None, _) => "",
        };
        vec![rule.clone(), k.map_or("–".into(), |k| k.to_string()), share, remark.into()]
    };
    let columns = vec![("rule", Left), ("k", Right), ("variance kept", Right), ("", Left)];
    TextTable { columns, rows: scree.picks.iter().map(row).collect() }
}

/// How many variances are drawn: enough to see past each rule's k and the model's own.
fn shown(scree: &Scree, kept: usize) -> usize {
    let largest = scree.picks.iter().filter_map(|pick| pick.k).max().unwrap_or(0).max(kept);
    (largest + largest / 4 + 3).max(20).min(scree.variances.len())
}

fn by_component(
    values: impl Iterator<Item = f64>,
    count: usize,
) -> impl Iterator<Item = (f64, f64)> {
    (1..=count).map(|number| number as f64).zip(values)
}

fn figure(count: usize, y: Axis, panel: Panel) -> Figure {
    let x = Axis::new("component", if count > 60 { Scale::Log } else { Scale::Linear });
    Figure { x, y, panels: vec![panel], is_compact: true, ..Figure::default() }
}

/// The scree plot, with a line after the last component that each rule keeps.
pub fn scree_figure(scree: &Scree, kept: usize) -> Figure {
    let count = shown(scree, kept);
    let mut panel = Panel::default();
    let line = |name, style, values: &[f64]| {
        Series::new(name, style, by_component(values.iter().copied(), count))
    };
    panel.series.push(line("variance", Style::group(0), &scree.variances));
    if !scree.noise.is_empty() {
        panel
            .guide("noise, by parallel analysis", by_component(scree.noise.iter().copied(), count));
    }
    let mut votes = BTreeMap::<usize, Vec<&str>>::new();
    for pick in &scree.picks {
        if let Some(k) = pick.k {
            votes.entry(k).or_default().push(&pick.rule);
        }
    }
    for (index, (k, rules)) in votes.into_iter().enumerate() {
        let style = Style { marker: None, dash: Some(index), ..Style::group(index + 1) };
        let ends = [f64::NEG_INFINITY, f64::INFINITY].map(|y| (k as f64 + 0.5, y));
        panel.series.push(Series::new(&format!("k = {k}: {}", rules.join(", ")), style, ends));
    }
    let is_steep =
        scree.variances[..count].iter().any(|&last| last > 0.0 && scree.variances[0] > 30.0 * last);
    figure(count, Axis::new("variance", if is_steep { Scale::Log } else { Scale::Linear }), panel)
}

/// The cumulative share of the variance, with the model's own k marked.
pub(crate) fn cumulative_figure(scree: &Scree, kept: usize) -> Figure {
    let count = shown(scree, kept);
    let mut sum = 0.0;
    let shares = scree.variances.iter().map(|variance| {
        sum += 100.0 * variance / scree.total;
        sum
    });
    let mut panel = Panel {
        series: vec![Series::new("", Style::group(0), by_component(shares, count))],
        ..Panel::default()
    };
    panel.guide(&format!("this model keeps {kept}"), [0.0, 100.0].map(|y| (kept as f64, y)));
    figure(count, Axis::new("share of the variance (%)", Scale::Linear), panel)
}
