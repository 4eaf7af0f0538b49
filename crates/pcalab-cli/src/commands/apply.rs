//! `pcalab transform` and `pcalab reconstruct`.

use std::io;
use std::path::PathBuf;

use pcalab::{Mat, Model, Precision, Real, Source, Stored, component_names};
use pcalab_data::{Output, Table};
use serde_json::{Value, json};

use super::in_table;
use super::robust::RobustOutputs;
use crate::Result;
use crate::options::{Input, Threads};
use crate::output::{DONE, Printing, check_outputs, print_json};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model saved by `pcalab fit --model`
    model: PathBuf,
    /// A CSV or .npy file, or - for standard input
    file: PathBuf,
    /// Write here, as .npy if the name ends so and otherwise as CSV [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    printing: Printing,
}

#[derive(Clone, Copy)]
pub enum Direction {
    ToScores,
    ToRows,
}

impl Direction {
    /// The width of the input, and its names if the model has them.
    fn input(self, model: &Model) -> (usize, Option<Vec<String>>) {
        match self {
            Self::ToScores => (model.n_features(), model.feature_names().map(Vec::from)),
            Self::ToRows => (model.n_components(), Some(component_names(model.n_components()))),
        }
    }

    fn output_names(self, model: &Model) -> Vec<String> {
        match (self, model.feature_names()) {
            (Self::ToScores, _) => component_names(model.n_components()),
            (Self::ToRows, Some(names)) => names.into(),
            (Self::ToRows, None) => {
                (0..model.n_features()).map(pcalab_data::default_name).collect()
            }
        }
    }

    fn apply<T: Real>(self, model: &Model, source: Source<'_>) -> pcalab::Result<Mat<T>> {
        match self {
            Self::ToScores => model.transform_source(source),
            Self::ToRows => model.inverse_transform_source(source),
        }
    }
}

/// A model's results for a table, in the table's precision and with its labels.
pub struct Outcome<'a> {
    table: &'a Table,
    names: Vec<String>,
    values: Stored,
}

impl<'a> Outcome<'a> {
    pub fn new(model: &Model, table: &'a Table, direction: Direction) -> Result<Self> {
        let source = table.source();
        let values = match source.precision() {
            Precision::F32 => direction.apply(model, source).map(Stored::F32),
            Precision::F64 => direction.apply(model, source).map(Stored::F64),
        };
        Ok(Self {
            table,
            names: direction.output_names(model),
            values: values.map_err(in_table(table))?,
        })
    }

    pub fn output(&self) -> Output<'_> {
        Output { labels: &self.table.labels, names: &self.names, values: self.values.source() }
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct TransformArguments {
    #[command(flatten)]
    shared: Arguments,
    #[command(flatten)]
    robust: RobustOutputs,
}

pub fn transform(TransformArguments { shared, robust }: &TransformArguments) -> Result {
    run(shared, Direction::ToScores, Some(robust))
}

pub fn reconstruct(arguments: &Arguments) -> Result {
    run(arguments, Direction::ToRows, None)
}

fn run(
    Arguments { model, file, out, threads, input, printing }: &Arguments,
    direction: Direction,
    robust: Option<&RobustOutputs>,
) -> Result {
    let out = out.as_ref().filter(|path| path.as_os_str() != "-");
    check_outputs(
        &[model, file],
        out.into_iter().chain(robust.into_iter().flat_map(RobustOutputs::paths)),
    )?;
    threads.start()?;
    let model = Model::load(model)?;
    let (width, names) = direction.input(&model);
    robust.map(|robust| robust.check(&model.run().backend)).transpose()?;
    let table = input.read(file, names, robust.is_some() && model.subspace().is_some())?;
    printing.notes(&table.notes);
    let found = table.source().shape().1;
    if found != width {
        let remedy = "check the file, or choose them with --columns or --exclude";
        return Err(format!(
            "{} has {found} columns of numbers, but the model takes {width}; {remedy}",
            table.name
        )
        .into());
    }
    let outcome = Outcome::new(&model, &table, direction)?;
    robust.map(|robust| robust.save(&model, &table)).transpose()?;
    let output = outcome.output();
    match out {
        Some(path) => output.save(path)?,
        None if !printing.json => output.write_csv(&mut io::stdout().lock())?,
        None => {}
    }
    if printing.json {
        print_json(&as_json(&output))?;
    }
    Ok(DONE)
}

fn as_json(Output { labels, names, values }: &Output<'_>) -> Value {
    let (rows, columns) = values.shape();
    json!({
        "labels": labels.iter().map(|label| (&label.name, label.cells.clone())).collect::<Value>(),
        "columns": names,
        "rows": (0..rows).map(|i| (0..columns).map(|j| values.get(i, j)).collect::<Value>()).collect::<Value>(),
    })
}
