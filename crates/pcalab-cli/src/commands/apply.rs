//! `pcalab transform` and `pcalab reconstruct`.

use std::io;
use std::path::PathBuf;

use pcalab::{Mat, Model, Precision, Real, Source, Stored, component_names};
use pcalab_data::{
    Dataset, Label, Missing, Need, Output, ReadOptions, Sink, save_blocks, write_csv,
};
use serde_json::{Value, json};

use super::in_table;
use super::robust::RobustOutputs;
use crate::Result;
use crate::options::{Input, Memory, Threads};
use crate::output::{DONE, Printing, check_outputs, print_json};

/// The results that are held at a time.
const BLOCK_CELLS: usize = 1 << 21;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model saved by `pcalab fit --model`
    model: PathBuf,
    /// A CSV, .xlsx, Parquet, .npy, .npz or Matrix Market file, or - for standard input
    file: PathBuf,
    /// Write here, as .npy if the name ends so and otherwise as CSV [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    memory: Memory,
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

    /// Hands `sink` the model's results for all of `data`, in its precision and with its labels.
    pub fn pour(self, model: &Model, data: &Dataset, sink: Sink<'_>) -> io::Result<()> {
        let (names, mut done) = (&self.output_names(model), 0);
        let height = BLOCK_CELLS.div_ceil(names.len());
        let poured = data.for_each_table(|table| -> Result<()> {
            let count = table.source().shape().0;
            for rows in (0..count).step_by(height).map(|first| first..count.min(first + height)) {
                let source = table.source().rows(rows.clone());
                let values = match source.precision() {
                    Precision::F32 => self.apply(model, source).map(Stored::F32),
                    Precision::F64 => self.apply(model, source).map(Stored::F64),
                };
                let values = values.map_err(|error| in_table(table)(error.after_rows(done)))?;
                let part = |label: &Label| Label {
                    name: label.name.clone(),
                    cells: label.cells[rows.clone()].into(),
                };
                let labels: Vec<Label> = table.labels.iter().map(part).collect();
                sink(Output { labels: &labels, names, values: values.source() })?;
                done += rows.len();
            }
            Ok(())
        });
        poured.map_err(|error| {
            error
                .downcast()
                .map_or_else(|other| io::Error::other(other.to_string()), |error| *error)
        })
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
    Arguments { model, file, out, threads, memory, input, printing }: &Arguments,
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
    let mut options = ReadOptions { expected: names, memory: memory.bytes(), ..input.options() };
    if robust.is_some() {
        options = as_in_training(options, &model);
    }
    let is_whole = printing.json || robust.is_some_and(|robust| robust.paths().next().is_some());
    let data = Dataset::open(file, &options, if is_whole { Need::Whole } else { Need::OnePass })?;
    let told = data.notes();
    printing.notes(&told);
    data.table().check_width(width)?;
    robust.map(|robust| robust.save(&model, data.table())).transpose()?;
    let pour = |sink: Sink<'_>| direction.pour(&model, &data, sink);
    match out {
        Some(path) => save_blocks(path, pour)?,
        None if !printing.json => write_csv(&mut io::stdout().lock(), pour)?,
        None => {}
    }
    printing.notes(data.notes().iter().filter(|note| !told.contains(note)));
    if printing.json {
        let mut rows = Vec::new();
        pour(&mut |Output { values, .. }| {
            let (count, columns) = values.shape();
            rows.extend(
                (0..count).map(|i| (0..columns).map(|j| values.get(i, j)).collect::<Value>()),
            );
            Ok(())
        })?;
        let labels: Value =
            data.table().labels.iter().map(|label| (&label.name, label.cells.clone())).collect();
        print_json(
            &json!({ "labels": labels, "columns": direction.output_names(&model), "rows": rows }),
        )?;
    }
    Ok(DONE)
}

/// Treats gaps as the model's own file did, unless the user says otherwise. Means are always the model's.
fn as_in_training(mut options: ReadOptions, model: &Model) -> ReadOptions {
    let gaps = model.gaps();
    if options.codes.is_empty() {
        options.codes.clone_from(&gaps.codes);
    }
    options.missing = match (options.missing, &gaps.fill) {
        (Missing::Refuse | Missing::Mean, Some(means)) => Missing::Fill(means.clone()),
        (Missing::Mean, None) => Missing::Fill(model.mean().into()),
        (Missing::Refuse, None) if gaps.drop => Missing::Drop,
        (asked, _) => asked,
    };
    options.keeping_gaps(model.subspace().is_some())
}
