//! `pcalab plot`, and the drawing with which `pcalab sweep` ends.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pcalab::text;
use pcalab_report::figure::ImageFormat;
use pcalab_report::{SweepReport, table_in};
use serde_json::{Value, json};

use crate::failure::Result;
use crate::guard::check_outputs;
use crate::output::{DONE, Printing};

#[derive(clap::Args)]
pub struct Arguments {
    /// A sweep's results.csv, or its folder
    results: PathBuf,
    /// Take the title, the figures and the tables from this spec [default: that in the manifest, if there is one]
    #[arg(long, value_name = "SPEC.toml")]
    spec: Option<PathBuf>,
    /// The folder for the figures, the tables and the page [default: that of the results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    printing: Printing,
}

#[derive(clap::Args)]
pub struct Drawing {
    /// The format of the figures' files
    #[arg(long, default_value = "svg", value_parser = image_formats(), help_heading = "Output")]
    pub format: ImageFormat,
}

fn image_formats() -> impl TypedValueParser<Value = ImageFormat> {
    let names = PossibleValuesParser::new(ImageFormat::ALL.map(ImageFormat::name));
    names.try_map(|name| name.parse::<ImageFormat>())
}

pub fn run(Arguments { results, spec, out, drawing, printing }: &Arguments) -> Result {
    let table = table_in(results);
    if let Some(folder) = out {
        pcalab::Format::check_folder(folder)?;
    }
    check_outputs(&[&table], &[])?;
    let report = SweepReport::read(&table, spec.as_deref())?;
    let folder = out.clone().unwrap_or_else(|| table.with_file_name(""));
    save(&report, &Path::new(".").join(folder), json!({}), drawing, printing)
}

/// Draws the sweep in `folder`, beside its results, and prints its summary. In JSON that also has
/// the keys of `more`.
pub fn draw(folder: &Path, more: Value, drawing: &Drawing, printing: &Printing) -> Result {
    save(&SweepReport::read(folder, None)?, folder, more, drawing, printing)
}

fn save(
    report: &SweepReport,
    folder: &Path,
    more: Value,
    drawing: &Drawing,
    printing: &Printing,
) -> Result {
    let saved = report.save(folder, drawing.format)?;
    let trials = report.trials();
    let statuses = trials
        .groups(&["status"])
        .into_iter()
        .map(|group| (group.text("status").to_string(), json!(group.len())));
    let mut json = json!({
        "trials": trials.len(),
        "statuses": statuses.collect::<serde_json::Map<_, _>>(),
        "folder": folder.to_string_lossy(),
        "files": saved.files().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
    });
    for (key, value) in more.as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    printing.result(&json, &report.summary())?;
    if let Some(row) = trials.with("status", "failed").first() {
        let trial = row.text("trial");
        printing.note(format!("the first trial to fail was {trial}: {}", row.text("reason")));
    }
    for note in &saved.notes {
        printing.note(note);
    }
    let figures = text::count(saved.figures.len(), "figure");
    let tables = text::count(saved.tables.len() / 2, "table");
    printing.note(format!("wrote {figures}, {tables} and {}", saved.page.display()));
    Ok(DONE)
}
