//! `pcalab advise`.

use std::path::{Path, PathBuf};

use pcalab::Precision;
use pcalab_data::{INPUT_OPTIONS, WEIGHTS_OPTION};
use pcalab_eval::advice::{Advice, Advisor, Shape, Tool};
use pcalab_report::advice_summary;
use pcalab_study::{advise_on_file, open_for_advice};

use crate::failure::Result;
use crate::guard::check_outputs;
use crate::options::{Input, Solving, Weights};
use crate::output::{DONE, Printing};
use crate::wording::Flags;

/// The options that mean nothing without a file.
fn of_a_file() -> Vec<&'static str> {
    INPUT_OPTIONS.iter().chain([&WEIGHTS_OPTION]).map(|option| option.name).collect()
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A data file, whose spectrum is then sketched; or - for standard input
    #[arg(required_unless_present_any = ["rows", "cols"], conflicts_with_all = ["rows", "cols", "density"])]
    file: Option<PathBuf>,
    /// In place of a file, its number of rows, such as 50000 or 2e9
    #[arg(long, value_name = "N", requires = "cols", conflicts_with_all = of_a_file(), value_parser = count)]
    rows: Option<usize>,
    /// And its number of columns
    #[arg(long, value_name = "D", requires = "rows", value_parser = count)]
    cols: Option<usize>,
    /// And, if it is sparse, the share of its cells that are not zero
    #[arg(long, value_name = "P")]
    density: Option<f64>,
    /// Print the call that gets a right answer in another tool: sklearn, scanpy, r or plink
    #[arg(long = "for", value_name = "TOOL")]
    tool: Option<Tool>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    weights: Weights,
    #[command(flatten)]
    solving: Solving,
    #[command(flatten)]
    printing: Printing,
}

fn count(text: &str) -> std::result::Result<usize, &'static str> {
    let number = text.replace('_', "").parse::<f64>().ok();
    let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
    whole.map(|number| number as usize).ok_or("expected a whole number, such as 50000 or 2e9")
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { solving, printing, .. } = arguments;
    solving.threads.start()?;
    let advisor = Advisor {
        pca: solving.pca(printing),
        backends: solving.backends(&[])?,
        wording: &Flags,
        tool: arguments.tool,
    };
    let advice = match &arguments.file {
        Some(file) => for_file(advisor, file, arguments)?,
        None => advisor.for_shape(Shape {
            rows: arguments.rows.unwrap_or_default(),
            columns: arguments.cols.unwrap_or_default(),
            precision: arguments.input.options().precision.unwrap_or(Precision::F64),
            density: arguments.density.unwrap_or(1.0),
        })?,
    };
    printing.result(&advice, &advice_summary(&advice))?;
    Ok(DONE)
}

fn for_file(advisor: Advisor, file: &Path, arguments: &Arguments) -> Result<Advice> {
    check_outputs(&[file], &[])?;
    let progress = arguments.printing.progress("reading");
    let data = open_for_advice(&advisor, file, &arguments.weights.options(&arguments.input))?;
    let advice = advise_on_file(advisor, &data);
    drop(progress);
    arguments.printing.reading_notes(&data.notes());
    Ok(advice?)
}
