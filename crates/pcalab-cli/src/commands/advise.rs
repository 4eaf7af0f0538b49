//! `pcalab advise`.

use std::path::{Path, PathBuf};

use pcalab::{Precision, Stored, Stream};
use pcalab_data::{Dataset, Need};
use pcalab_eval::RowSample;
use pcalab_eval::advice::{Advice, Advisor, Shape};
use pcalab_report::advice_summary;

use super::in_table;
use crate::Result;
use crate::options::{Input, Solving};
use crate::output::{DONE, Printing, check_outputs, print, print_json};

/// The options that mean nothing without a file.
const OF_A_FILE: [&str; 8] =
    ["columns", "exclude", "transpose", "na", "missing", "part", "header", "decimal"];

#[derive(clap::Args)]
pub struct Arguments {
    /// A data file, whose spectrum is then sketched; or - for standard input
    #[arg(required_unless_present_any = ["rows", "cols"], conflicts_with_all = ["rows", "cols", "density"])]
    file: Option<PathBuf>,
    /// In place of a file, its number of rows, such as 50000 or 2e9
    #[arg(long, value_name = "N", requires = "cols", conflicts_with_all = OF_A_FILE, value_parser = count)]
    rows: Option<usize>,
    /// And its number of columns
    #[arg(long, value_name = "D", requires = "rows", value_parser = count)]
    cols: Option<usize>,
    /// And, if it is sparse, the share of its cells that are not zero
    #[arg(long, value_name = "P")]
    density: Option<f64>,
    #[command(flatten)]
    input: Input,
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
    let mut advisor = Advisor { pca: solving.pca(printing), backends: solving.backends(&[])? };
    let advice = match &arguments.file {
        Some(file) => for_file(&mut advisor, file, arguments)?,
        None => advisor.for_shape(Shape {
            rows: arguments.rows.unwrap_or_default(),
            columns: arguments.cols.unwrap_or_default(),
            precision: arguments.input.options().precision.unwrap_or(Precision::F64),
            density: arguments.density.unwrap_or(1.0),
        })?,
    };
    match printing.json {
        true => print_json(&serde_json::to_value(&advice)?)?,
        false => print(&advice_summary(&advice))?,
    }
    Ok(DONE)
}

fn for_file(
    advisor: &mut Advisor,
    file: &Path,
    Arguments { input, solving, printing, .. }: &Arguments,
) -> Result<Advice> {
    check_outputs(&[file], [])?;
    let progress = printing.progress("reading");
    let mut options = input.options();
    options.memory = solving.memory.bytes();
    let data = Dataset::open(
        file,
        &options,
        if input.ppca().is_some() { Need::Whole } else { Need::OnePass },
    )?;
    advisor.pca = advisor.pca.mixed(data.table().indicators());
    advisor.pca.impute = input.ppca();
    let advice = if data.is_whole() {
        advisor.for_data(data.table().source())
    } else {
        for_stream(advisor, &data)
    };
    progress.suspend(|| printing.notes(data.notes()));
    Ok(advice.map_err(in_table(data.table()))?)
}

/// A random sample of the rows is sketched, and the others are counted.
fn for_stream(advisor: &mut Advisor, data: &Dataset) -> pcalab::Result<Advice> {
    let mut count = 0;
    let mut precision = Precision::F64;
    let (read, excerpt) = RowSample::during(data, |stream| {
        stream.for_each(&mut |rows| {
            count += rows.shape().0;
            precision = rows.precision();
            Ok(())
        })
    });
    read?;
    let rows = excerpt.rows();
    let sample = Stored::from_fn(precision, rows.shape(), |i, j| rows.get(i, j));
    advisor.pca.rates.seconds_a_cell = data.seconds_a_cell();
    let in_file = |row: usize| excerpt.name(row).number - 1;
    advisor.for_stream(sample.source(), count).map_err(|error| error.renumbered(in_file))
}
