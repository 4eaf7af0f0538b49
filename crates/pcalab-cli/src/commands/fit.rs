//! `pcalab fit`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pcalab::robust::ControlLimits;
use pcalab::{
    Effort, Family, Format, Model, Rotation, Rule, Whitening, backends, write_atomically,
};
use pcalab_data::{Dataset, save_blocks};
use pcalab_eval::RowSample;
use pcalab_eval::diagnose::diagnose;
use pcalab_eval::pipeline::Classes;
use pcalab_report::{FitReport, Overview};

use super::apply::Product;
use super::extras::Extras;
use super::fitting::{Fit, Fitting};
use super::summary::Summary;
use super::{check_table_name, in_table, public_name};
use crate::Result;
use crate::output::{DONE, FELL_SHORT, check_outputs, print, print_json, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep the fewest components whose share of the variance exceeds this, such as 0.95
    #[arg(long, value_name = "SHARE", conflicts_with = "components")]
    variance: Option<f64>,
    /// Choose the number of components by a rule; `pcalab choose` shows them all
    #[arg(long, value_name = "RULE", conflicts_with_all = ["components", "variance"], value_parser = rules())]
    choose: Option<Rule>,
    /// Save the model, for `transform` and `reconstruct`
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Save the scores, as .npy or .tsv if the name ends so and otherwise as CSV
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
    /// Save one page with the scree, scores, loadings and outliers
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Colour the report's rows by this column, which is then not analysed [default: a column of text]
    #[arg(long, value_name = "COL", alias = "colour", requires = "report")]
    color: Option<String>,
    /// Check that the components keep what tells these classes apart; the column is not analysed
    #[arg(long, value_name = "COL", conflicts_with = "color")]
    target: Option<String>,
    /// The chance that a normal row stays within each limit on outliers [default: 0.99, or 0.999 for robust-rows]
    #[arg(long, value_name = "P")]
    level: Option<f64>,
    #[command(flatten)]
    scaling: Scaling,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    fitting: Fitting,
}

fn rules() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.map(|rule| rule.to_string()))
        .try_map(|name| name.parse::<Rule>())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Whitening (each implies --whiten)")]
struct Scaling {
    /// Scale the scores to unit variance
    #[arg(long)]
    whiten: bool,
    /// Divide by σ + EPSILON and not by the standard deviation σ
    #[arg(long, value_name = "EPSILON")]
    ridge: Option<f64>,
    /// Give a score of zero where σ is at most this share of the first
    #[arg(long, value_name = "SHARE")]
    cutoff: Option<f64>,
    /// Rotate the scores back onto the columns
    #[arg(long, conflicts_with = "varimax")]
    zca: bool,
    /// Rotate the scores so that each column loads on few of them
    #[arg(long)]
    varimax: bool,
}

impl Scaling {
    fn whitening(&self) -> Option<Whitening> {
        let rotation =
            self.zca.then_some(Rotation::Zca).or(self.varimax.then_some(Rotation::Varimax));
        (self.whiten || rotation.is_some() || self.ridge.or(self.cutoff).is_some()).then(|| {
            Whitening {
                ridge: self.ridge.unwrap_or(0.0),
                cutoff: self.cutoff.unwrap_or(0.0),
                rotation: rotation.unwrap_or_default(),
            }
        })
    }
}

pub fn run(mut arguments: Arguments) -> Result {
    // A column of categories is carried as a label anyway, and can be analysed too.
    let categorical = arguments.fitting.options().categorical;
    arguments.fitting.label = arguments
        .color
        .clone()
        .filter(|name| !categorical.contains(name))
        .or(arguments.target.clone());
    let Arguments { fitting, extras, scores, report, level, .. } = &arguments;
    let from_rows = || [scores, report].into_iter().flatten().chain(extras.paths());
    check_outputs(&[&fitting.file], arguments.model.iter().chain(from_rows()))?;
    arguments.model.iter().try_for_each(|path| Format::Json.check(path))?;
    report.iter().try_for_each(|path| Format::Html.check(path))?;
    scores.iter().chain(extras.paths()).try_for_each(|path| check_table_name(path))?;
    let (mut backend, printing) = (fitting.backend()?, &fitting.printing);
    if let Some(level) = level {
        ControlLimits::check_level(*level)?;
        if backend.describe().family != Family::Classical {
            backends::configure(std::slice::from_mut(&mut backend), &format!("level={level}"))?;
        }
    }
    extras.check(backend.describe().name)?;
    if arguments.target.is_some() && backend.describe().family != Family::Classical {
        return Err("--target checks classical PCA alone; use `pcalab evaluate`, or --color".into());
    }
    let mut pca = fitting.pca();
    (pca.whitening, pca.scree) =
        (arguments.scaling.whitening(), report.as_ref().map(|_| Effort::Quick));
    let pca = arguments.variance.map_or(pca, |share| pca.variance(share));
    let pca = arguments.choose.map_or(pca, |rule| pca.choose(rule));
    let Fit { mut model, data, streamed } =
        fitting.fit(&*backend, pca, from_rows().next().is_some())?;
    let excerpt = streamed.unwrap_or_else(|| RowSample::of_table(data.table()));
    let classes = arguments.target.as_ref().map(|_| classes(&data, &excerpt)).transpose()?;

    let progress = printing.progress("writing");
    let has_use = arguments.model.is_some() || report.is_some() || extras.outliers.is_some();
    if has_use && model.family() == Family::Classical && model.can_have_limits() {
        model = excerpt.limit(model, level.unwrap_or(0.99))?;
    }
    // Limits from a sample know only those rows, and would take the others for new ones.
    let is_sampled = excerpt.rows_for_limits().shape().0 < model.n_samples();
    let own_limits = (has_use && is_sampled).then(|| model.clone().for_training_rows());
    let for_these_rows = own_limits.as_ref().unwrap_or(&model);
    extras.save(for_these_rows, &data)?;
    if let Some(path) = scores {
        save_blocks(path, |sink| Product::Scores.pour(&model, &data, sink))?;
    }
    if let Some(path) = &arguments.model {
        model.save(path)?;
    }
    let names = data.table().column_names();
    let found = diagnose(&model, &excerpt, &names, classes.as_deref())?;
    let summary = Summary::new(&model, data.table(), &names, data.notes(), &found)?;
    if let Some(path) = report {
        let (name, colour) = (
            public_name(Some(&fitting.file), data.table()),
            data.table().label_name().or(arguments.color.as_deref()),
        );
        save_report(path, (&name, colour), for_these_rows, &data, &names, &summary.remarks())?;
    }
    drop(progress);

    printing.notes(summary.cautions().iter().map(|(_, message)| message));
    printing.notes(&model.run().notes);
    let shortfall = summary.shortfall();
    shortfall.iter().for_each(|warning| tell("warning", warning));
    if printing.json {
        print_json(&summary.json())?;
    } else {
        print(&summary.text())?;
    }
    Ok(if shortfall.is_some() { FELL_SHORT } else { DONE })
}

/// The classes of the excerpt's rows.
fn classes(data: &Dataset, excerpt: &RowSample<'_>) -> Result<Vec<usize>> {
    let mut cells = excerpt.targets().unwrap_or_default();
    // Rows with no class are one more class, which nothing is likely to predict.
    for cell in cells.iter_mut().filter(|cell| Classes::is_missing(cell)) {
        *cell = "(none)".into();
    }
    Ok(Classes::new(&cells).map_err(|error| format!("{}: {error}", data.table().name))?.of_rows)
}

fn save_report(
    path: &Path,
    (name, colour): (&str, Option<&str>),
    model: &Model,
    data: &Dataset,
    columns: &[String],
    notes: &[String],
) -> Result<()> {
    let mut overview = Overview::new(model)?;
    data.for_each_table(|block| -> Result<()> {
        Ok(overview.add_table(block).map_err(in_table(block))?)
    })?;
    let page = FitReport {
        name,
        model,
        scree: model.scree(),
        columns,
        overview: &overview,
        colour,
        notes,
    }
    .page()?;
    Ok(write_atomically(path, |out| out.write_all(page.as_bytes()))?)
}
