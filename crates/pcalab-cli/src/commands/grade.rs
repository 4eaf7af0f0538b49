//! `pcalab grade`.

use std::path::PathBuf;

use clap::ArgGroup;
use pcalab::Pca;
use pcalab_data::Table;
use pcalab_eval::{Outcome, Side};
use pcalab_report::GradeReport;
use pcalab_study::Submission;

use crate::failure::Result;
use crate::options::{Input, Memory, Preparing, Threads, Weights};
use crate::output::Printing;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("answer").required(true)))]
pub struct Arguments {
    /// The data: any file that `fit` reads, with one sample a row, or - for standard input
    file: PathBuf,
    /// The axes to grade, as rows or as columns, at any scale and sign
    #[arg(long, value_name = "FILE", group = "answer")]
    components: Option<PathBuf>,
    /// The scores to grade, such as plink's .eigenvec, at any scale and sign
    #[arg(long, value_name = "FILE", group = "answer")]
    scores: Option<PathBuf>,
    /// Their variances, as a row or a column, or plink's .eigenval
    #[arg(long, value_name = "FILE")]
    variances: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    weights: Weights,
    #[command(flatten)]
    problem: Problem,
    #[command(flatten)]
    printing: Printing,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Grading")]
struct Problem {
    /// Grade only the first N components [default: all that the answer has]
    #[arg(short = 'k', value_name = "N")]
    count: Option<usize>,
    #[command(flatten)]
    preparing: Preparing,
    /// The relative tolerance for each component, beyond its rounding [default: 1e-6, or 1e-4 if the data or the answer is f32]
    #[arg(long, value_name = "T")]
    tol: Option<f64>,
    #[command(flatten)]
    memory: Memory,
    #[command(flatten)]
    threads: Threads,
}

impl Problem {
    fn pca(&self) -> Pca {
        let mut pca = self.preparing.pca();
        pca.tolerance = self.tol;
        pca.memory = self.memory.bytes();
        self.count.map_or(pca, |count| pca.components(count))
    }
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { file, components, scores, variances, problem, printing, .. } = arguments;
    problem.threads.start()?;
    let side = if scores.is_some() { Side::Scores } else { Side::Axes };
    let vectors = scores.as_ref().or(components.as_ref()).expect("the group requires one");

    let progress = printing.progress("reading");
    let submission = Submission::read(side, vectors, variances.as_deref())?;
    let table = Table::read(file, &arguments.weights.options(&arguments.input))?;
    drop(progress);
    printing.reading_notes(&table.notes);

    let progress = printing.progress("computing the reference");
    let grading = submission.grade_table(&table, &problem.pca())?;
    drop(progress);
    let report = GradeReport(&grading);
    Ok(printing.verdict(grading.outcome() == Outcome::Ok, &report.json(), &report)?)
}
