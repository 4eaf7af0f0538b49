//! A figure as a spec describes it: which columns of the results go where.

use pcalab_eval::results::{Results, Rows};
use pcalab_eval::sweep::Outline;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::cell::Statistic;
use super::selection::{Filter, check_names, listed, one_or_more, select, values_by_column};
use crate::figure::{Figure, Length, Scale};

/// What a figure shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlotKind {
    /// `y` against `x`.
    #[default]
    Lines,
    /// The share of the problems that each solver solves within a multiple of the least cost `x`.
    Profile,
    /// The error `y` against the cost `x`, as the tolerance or a setting varies.
    WorkPrecision,
    /// The `value` as a colour, for each `x` and `y`.
    HeatMap,
}

/// One of a spec's `[[figures]]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plot {
    /// What it shows.
    #[serde(default)]
    pub kind: PlotKind,
    /// The name of its file, without the ending; by default `Y-by-X`, `X-profile` or `VALUE-map`.
    pub name: Option<String>,
    /// Its heading.
    pub title: Option<String>,
    /// The column across. If it is empty, a heat map has the solvers there.
    #[serde(default)]
    pub x: String,
    /// The column up. If it is empty, a heat map has the problems there. A profile has none.
    #[serde(default)]
    pub y: String,
    /// The columns that tell lines apart; by default the backend and any of its settings that vary.
    #[serde(default, deserialize_with = "one_or_more")]
    pub series: Option<Vec<String>>,
    /// The columns that tell panels apart; by default whatever else varies, but for the seed.
    #[serde(default, deserialize_with = "one_or_more")]
    pub panels: Option<Vec<String>>,
    /// For some columns, the values that a row must have to be drawn.
    #[serde(default, rename = "where", deserialize_with = "values_by_column")]
    pub filter: Filter,
    /// By default logarithmic for errors, times and sizes, and for whatever spans a factor of 30.
    pub x_scale: Option<Scale>,
    /// The scale up, with the same default as the scale across.
    pub y_scale: Option<Scale>,
    /// By default what the column means, with its unit.
    pub x_label: Option<String>,
    /// The label up, with the same default as the label across.
    pub y_label: Option<String>,
    /// The column in whose order a work-precision line runs; by default the tolerance or a setting.
    pub along: Option<String>,
    /// The column that colours a heat map; by default `seconds`.
    pub value: Option<String>,
    /// Which number stands for the trials in a square of a heat map; by default the median.
    pub statistic: Option<Statistic>,
    /// The scale of the colours, with the same default as the scale across.
    pub value_scale: Option<Scale>,
    /// The label of the colours, with the same default as the label across.
    pub value_label: Option<String>,
    /// Its width on paper.
    #[serde(default, deserialize_with = "length")]
    pub width: Option<Length>,
    /// Its height on paper.
    #[serde(default, deserialize_with = "length")]
    pub height: Option<Length>,
}

fn length<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Length>, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(D::Error::custom)
}

impl Plot {
    /// The figures that a spec describes.
    pub(super) fn of_outline(outline: &Outline) -> pcalab_data::Result<Vec<Self>> {
        let mut plots = outline.figures::<Self>()?;
        for (plot, number) in plots.iter_mut().zip(1..) {
            let fault = |why| outline.fault(format!("[[figures]] number {number}: {why}"));
            plot.complete().map_err(fault)?;
        }
        check_names("figures", plots.iter().map(Self::name)).map_err(|why| outline.fault(why))?;
        Ok(plots)
    }

    /// Refuses the keys that its kind has no use for, and fills in its kind's usual columns.
    fn complete(&mut self) -> Result<(), String> {
        use PlotKind::{HeatMap, Lines, Profile, WorkPrecision};
        let kind = self.kind;
        let misplaced = [
            ("y", !self.y.is_empty() && kind == Profile),
            ("y_scale", self.y_scale.is_some() && matches!(kind, Profile | HeatMap)),
            ("x_scale", self.x_scale.is_some() && kind == HeatMap),
            ("series", self.series.is_some() && kind == HeatMap),
            ("along", self.along.is_some() && kind != WorkPrecision),
            ("value", self.value.is_some() && kind != HeatMap),
            ("statistic", self.statistic.is_some() && kind != HeatMap),
            ("value_scale", self.value_scale.is_some() && kind != HeatMap),
            ("value_label", self.value_label.is_some() && kind != HeatMap),
        ];
        if let Some((key, _)) = misplaced.into_iter().find(|key| key.1) {
            return Err(format!(
                "its `kind` has no use for `{key}`; remove that, or change the `kind`"
            ));
        }
        if kind == Lines && (self.x.is_empty() || self.y.is_empty()) {
            return Err("give it both `x` and `y`, or another `kind`".into());
        }
        if matches!(kind, Profile | WorkPrecision) && self.x.is_empty() {
            self.x = "seconds".into();
        }
        if kind == WorkPrecision && self.y.is_empty() {
            self.y = "subspace_error".into();
        }
        Ok(())
    }

    /// The performance profile of a `cost`, such as `seconds`.
    pub fn profile(cost: &str) -> Self {
        Self { kind: PlotKind::Profile, ..Self::new(cost, "") }
    }

    /// `y` against `x`, with everything else left to the results.
    pub fn new(x: &str, y: &str) -> Self {
        Self { x: x.into(), y: y.into(), ..Self::default() }
    }

    /// Draws only the rows with one of `values` in `column`.
    pub fn only(mut self, column: &str, values: &[impl ToString]) -> Self {
        self.filter.insert(column.into(), values.iter().map(ToString::to_string).collect());
        self
    }

    /// Tells panels apart by `columns`.
    pub fn panels(self, columns: &[&str]) -> Self {
        Self { panels: Some(columns.iter().map(ToString::to_string).collect()), ..self }
    }

    /// Tells lines apart by `columns`.
    pub fn series(self, columns: &[&str]) -> Self {
        Self { series: Some(columns.iter().map(ToString::to_string).collect()), ..self }
    }

    /// The name of its file, without the ending.
    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| match self.kind {
            PlotKind::Lines | PlotKind::WorkPrecision => format!("{}-by-{}", self.y, self.x),
            PlotKind::Profile => format!("{}-profile", self.x),
            PlotKind::HeatMap => format!("{}-map", self.value()),
        })
    }

    /// The rows that it draws. Fails if it names a column that `results` lacks.
    pub fn rows<'a>(&self, results: &'a Results) -> pcalab::Result<Rows<'a>> {
        let mut named =
            [vec![&*self.x, &self.y], listed(&self.series), listed(&self.panels)].concat();
        named.extend(self.along.as_deref().into_iter().chain(self.value.as_deref()));
        named.retain(|column| !column.is_empty());
        select(results, &self.mention(), &named, &self.filter)
    }

    /// Draws it from `results`.
    pub fn figure(&self, results: &Results) -> pcalab::Result<Figure> {
        match self.kind {
            PlotKind::Lines => self.lines(results),
            PlotKind::Profile => self.performance_profile(results),
            PlotKind::WorkPrecision => self.work_precision(results),
            PlotKind::HeatMap => self.heat_map(results),
        }
    }

    /// What a message calls it.
    pub(super) fn mention(&self) -> String {
        format!("the figure `{}`", self.name())
    }

    pub(super) fn value(&self) -> &str {
        self.value.as_deref().unwrap_or("seconds")
    }

    /// A figure of its title and size, with nothing in it yet.
    pub(super) fn blank(&self) -> Figure {
        let title = self.title.clone().unwrap_or_default();
        Figure { title, width: self.width, height: self.height, ..Figure::default() }
    }
}
