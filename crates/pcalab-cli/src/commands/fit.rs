//! `pcalab fit`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use pcalab::robust::ControlLimits;
use pcalab::{
    Backend, Effort, Family, Format, Pca, Rotation, Rule, Whitening, backends, write_atomically,
};
use pcalab_data::{Dataset, Need, ReadOptions};
use pcalab_report::FitSummary;
use pcalab_study::{Analysis, Product, Study, save_products};

use super::extras::Extras;
use super::fitting::Fitting;
use crate::failure::Result;
use crate::guard::{check_outputs, check_table_names};
use crate::options::Weights;
use crate::output::{DONE, FELL_SHORT, print, print_json, public_name, tell};
use crate::wording::Flags;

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
    /// Save the scores, as .npy, .parquet or .tsv if the name ends so and otherwise as CSV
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
    #[command(flatten)]
    weights: Weights,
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
        let rotation = if self.zca {
            Some(Rotation::Zca)
        } else if self.varimax {
            Some(Rotation::Varimax)
        } else {
            None
        };
        if !self.whiten && rotation.is_none() && self.ridge.is_none() && self.cutoff.is_none() {
            return None;
        }
        Some(Whitening {
            ridge: self.ridge.unwrap_or(0.0),
            cutoff: self.cutoff.unwrap_or(0.0),
            rotation: rotation.unwrap_or_default(),
        })
    }
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { fitting, .. } = arguments;
    let printing = &fitting.printing;
    arguments.check_outputs()?;
    let backend = arguments.backend()?;
    let analysis = Analysis { pca: arguments.pca(), backend: &*backend };
    let data = fitting.open(analysis, &arguments.read_options(), arguments.need())?;
    let mut study = fitting.fit(&data, || analysis.fit(&data))?;

    let progress = printing.progress("writing");
    if arguments.has_use_for_limits() {
        study = study.with_limits(arguments.level)?;
    }
    let findings =
        if arguments.target.is_some() { study.findings_on_classes()? } else { study.findings()? };
    let summary = FitSummary { study: &study, findings: &findings, wording: &Flags };
    arguments.save(&study, &data)?;
    arguments.save_report(summary, &data)?;
    drop(progress);

    printing.fitting_notes(&findings.cautions);
    printing.fitting_notes(&study.model().run().notes);
    printing.fitting_notes(findings.unchecked.as_slice());
    if let Some(shortfall) = &findings.shortfall {
        tell("warning", &shortfall.worded(&Flags));
    }
    if printing.json {
        print_json(&summary.json())?;
    } else {
        print(&summary.text(&data.table().name))?;
    }
    Ok(if findings.shortfall.is_some() { FELL_SHORT } else { DONE })
}

impl Arguments {
    /// The tables of numbers that are to be written.
    fn tables(&self) -> Vec<&Path> {
        self.scores.as_deref().into_iter().chain(self.extras.paths()).collect()
    }

    fn check_outputs(&self) -> Result<()> {
        let mut outputs = Vec::from_iter(self.model.as_deref());
        outputs.extend(self.report.as_deref());
        outputs.extend(self.tables());
        check_outputs(&[&self.fitting.file], &outputs)?;
        if let Some(path) = &self.model {
            Format::Json.check(path)?;
        }
        if let Some(path) = &self.report {
            Format::Html.check(path)?;
        }
        check_table_names(&self.tables())
    }

    /// The backend, once it is known to suit the other arguments.
    fn backend(&self) -> Result<Box<dyn Backend>> {
        let mut backend = self.fitting.start()?;
        let is_classical = backend.describe().family == Family::Classical;
        if let Some(level) = self.level {
            ControlLimits::check_level(level)?;
            if !is_classical {
                backends::configure(std::slice::from_mut(&mut backend), &format!("level={level}"))?;
            }
        }
        self.extras.check(backend.describe().name, |product| product.suits_backend(&*backend))?;
        if self.target.is_some() && !is_classical {
            let remedy = "use `pcalab evaluate`, or --color";
            return Err(format!("--target checks classical PCA alone; {remedy}").into());
        }
        Ok(backend)
    }

    fn pca(&self) -> Pca {
        let mut pca = self.fitting.solving.pca(&self.fitting.printing);
        pca.whitening = self.scaling.whitening();
        if let Some(share) = self.variance {
            pca = pca.variance(share);
        }
        if let Some(rule) = self.choose {
            pca = pca.choose(rule);
        }
        if self.report.is_some() {
            pca = pca.scree(Effort::Quick);
        }
        pca
    }

    fn read_options(&self) -> ReadOptions {
        let mut options = self.weights.options(&self.fitting.input);
        options.label = match &self.color {
            // A column of categories is carried as a label anyway, and can be analysed too.
            Some(name) if options.categorical.contains(name) => None,
            Some(name) => Some(name.clone()),
            None => self.target.clone(),
        };
        options
    }

    fn need(&self) -> Need {
        let reads_again = self.report.is_some() || !self.tables().is_empty();
        if reads_again { Need::Passes } else { Need::OnePass }
    }

    fn has_use_for_limits(&self) -> bool {
        self.model.is_some() || self.report.is_some() || self.extras.outliers.is_some()
    }

    /// Writes the tables and the model.
    fn save(&self, study: &Study<'_>, data: &Dataset) -> Result<()> {
        self.extras.check_model(study.model())?;
        self.extras.save(&study.model_for_training_rows(), data)?;
        if let Some(path) = &self.scores {
            save_products(study.model(), data, &[(Product::TrainingScores, path)])?;
        }
        if let Some(path) = &self.model {
            study.model().save(path)?;
        }
        Ok(())
    }

    fn save_report(&self, summary: FitSummary<'_>, data: &Dataset) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        let name = public_name(Some(&self.fitting.file), data.table());
        let colour = data.table().label_name().or(self.color.as_deref());
        let page = summary.report(&name, colour, None, |report| report.page())?;
        Ok(write_atomically(path, |out| out.write_all(page.as_bytes()))?)
    }
}
