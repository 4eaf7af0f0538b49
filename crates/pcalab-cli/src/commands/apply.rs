//! `pcalab transform` and `pcalab reconstruct`.

use std::io;
use std::path::PathBuf;

use pcalab::{Gaps, Mat, MatRef, Model, Precision, Source, Stored};
use pcalab_data::{Dataset, Missing, Need, Output, ReadOptions, Sink, save_blocks, write_csv};
use serde::Serialize;
use serde_json::Value;

use super::check_table_name;
use super::extras::Extras;
use crate::Result;
use crate::options::{Input, Memory, Threads};
use crate::output::{DONE, JsonRows, Printing, check_outputs, print_json};

/// The results that are held at a time.
const BLOCK_CELLS: usize = 1 << 21;

#[derive(clap::Args)]
pub struct Arguments {
    /// A model saved by `pcalab fit --model`
    model: PathBuf,
    /// A CSV, .xlsx, Parquet, .npy, .npz or Matrix Market file, or - for standard input
    file: PathBuf,
    /// Write here, as .npy or .tsv if the name ends so and otherwise as CSV [default: standard output]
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

/// What a model makes of a file.
#[derive(Clone, Copy)]
pub enum Product {
    Scores,
    Rows,
    /// The same rows, with their gaps filled.
    Filled,
    Distances,
}

impl Product {
    /// The width of the input, and its names if the model has them.
    fn input(self, model: &Model) -> (usize, Option<Vec<String>>) {
        match self {
            Self::Rows => (model.n_outputs(), Some(model.output_names())),
            _ => (model.n_features(), model.input_names()),
        }
    }

    fn output_names(self, model: &Model) -> Vec<String> {
        match (self, model.feature_names()) {
            (Self::Scores, _) => model.output_names(),
            (Self::Distances, _) => {
                ["score_distance", "orthogonal_distance", "outlier"].map(String::from).into()
            }
            (_, Some(names)) => names.into(),
            (_, None) => (0..model.n_features()).map(pcalab_data::default_name).collect(),
        }
    }

    fn apply(self, model: &Model, source: Source<'_>) -> pcalab::Result<Stored> {
        match (self, source.precision()) {
            (Self::Scores, Precision::F32) => model.transform_source(source).map(Stored::F32),
            (Self::Scores, Precision::F64) => model.transform_source(source).map(Stored::F64),
            (Self::Rows, Precision::F32) => model.inverse_transform_source(source).map(Stored::F32),
            (Self::Rows, Precision::F64) => model.inverse_transform_source(source).map(Stored::F64),
            (Self::Filled, _) => model.impute_source(source),
            (Self::Distances, _) => {
                let rows = model.distances_source(source)?;
                let flag = |i: usize| {
                    model
                        .limits()
                        .and_then(|limits| limits.verdict(&rows[i]))
                        .map_or(f64::NAN, f64::from)
                };
                Ok(Stored::F64(Mat::from_fn(rows.len(), 3, |i, j| {
                    [rows[i].score, rows[i].orthogonal, flag(i)][j]
                })))
            }
        }
    }

    /// Hands `sink` the model's results for all of `data`, in its precision and with its labels.
    pub fn pour(self, model: &Model, data: &Dataset, sink: Sink<'_>) -> io::Result<()> {
        let names = &self.output_names(model);
        let height = BLOCK_CELLS.div_ceil(names.len());
        let poured = data.for_each_table(|table| -> Result<()> {
            let count = table.source().shape().0;
            // A table of nothing but empty rows still has results.
            for first in (0..count.max(1)).step_by(height) {
                let rows = first..count.min(first + height);
                let results = self.apply(model, table.source().rows(rows.clone()));
                let results = results.map_err(|error| table.explain(error.after_rows(first)))?;
                table.pour(rows, names, results.source(), sink)?;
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
    extras: Extras,
}

pub fn transform(TransformArguments { shared, extras }: &TransformArguments) -> Result {
    run(shared, Product::Scores, Some(extras))
}

pub fn reconstruct(arguments: &Arguments) -> Result {
    run(arguments, Product::Rows, None)
}

fn run(
    Arguments { model, file, out, threads, memory, input, printing }: &Arguments,
    product: Product,
    extras: Option<&Extras>,
) -> Result {
    let out = out.as_ref().filter(|path| path.as_os_str() != "-");
    let outputs = || out.into_iter().chain(extras.into_iter().flat_map(Extras::paths));
    check_outputs(&[model, file], outputs())?;
    outputs().try_for_each(|path| check_table_name(path))?;
    threads.start()?;
    let mut model = Model::load(model)?;
    if extras.is_some() && input.options().missing == Missing::Mean && !model.fills_gaps() {
        let gaps = Gaps { fill: Some(model.mean().into()), ..model.gaps().clone() };
        model = model.with_gaps(gaps)?;
    }
    let (width, names) = product.input(&model);
    extras.map(|extras| extras.check(&model.run().backend)).transpose()?;
    let mut options = ReadOptions { expected: names, memory: memory.bytes(), ..input.options() };
    if extras.is_some() {
        if input.ppca().is_some() && !model.fills_by_ppca() {
            return Err(
                "the model was not fitted with --missing ppca; fit it so, or give --missing mean"
                    .into(),
            );
        }
        options = as_in_training(options, &model);
    } else if options.missing == Missing::Refuse {
        // Such are the scores of a row that had no values.
        options.missing = Missing::EmptyRows;
    }
    let need = match extras.filter(|extras| extras.paths().next().is_some()) {
        _ if printing.json => Need::Whole,
        Some(extras) if extras.has_parts() => Need::Whole,
        Some(_) => Need::Passes,
        None => Need::OnePass,
    };
    let data = Dataset::open(file, &options, need)?;
    let told = data.notes();
    printing.notes(&told);
    data.table().check_width(width)?;
    extras.map(|extras| extras.save(&model, &data)).transpose()?;
    let pour = |sink: Sink<'_>| product.pour(&model, &data, sink);
    match out {
        Some(path) => save_blocks(path, pour)?,
        None if !printing.json => write_csv(&mut io::stdout().lock(), pour)?,
        None => {}
    }
    printing.notes(data.notes().iter().filter(|note| !told.contains(note)));
    if printing.json {
        print_as_json(product, &model, &data)?;
    }
    Ok(DONE)
}

/// The object that `--json` prints.
#[derive(Serialize)]
struct Json<'a> {
    labels: Value,
    columns: Vec<String>,
    rows: JsonRows<'a>,
    notes: Vec<String>,
}

fn print_as_json(product: Product, model: &Model, data: &Dataset) -> io::Result<()> {
    let mut numbers = Vec::new();
    let mut cells = vec![Vec::new(); data.table().labels.len()];
    product.pour(model, data, &mut |Output { labels, values, .. }| {
        let (count, width) = values.shape();
        numbers.extend((0..count).flat_map(|i| (0..width).map(move |j| values.get(i, j))));
        for (cells, label) in cells.iter_mut().zip(labels) {
            cells.extend_from_slice(&label.cells);
        }
        Ok(())
    })?;
    let columns = product.output_names(model);
    let rows = MatRef::from_row_major_slice(&numbers, numbers.len() / columns.len(), columns.len());
    let labels = data.table().labels.iter().map(|label| &label.name).zip(cells).collect();
    print_json(&Json { labels, columns, rows: JsonRows(rows), notes: data.notes() })
}

/// Treats gaps as the model's own file did, unless the user says otherwise. Means are always the model's.
fn as_in_training(mut options: ReadOptions, model: &Model) -> ReadOptions {
    let gaps = model.gaps();
    if options.codes.is_empty() {
        options.codes.clone_from(&gaps.codes);
    }
    options.levels = model.categories().into();
    if options.categorical.is_empty() {
        options.categorical = options.levels.iter().map(|column| column.name.clone()).collect();
    }
    options.missing = match options.missing {
        Missing::Refuse | Missing::Mean if model.fills_gaps() => Missing::Keep,
        Missing::Refuse if gaps.drop => Missing::Drop,
        asked => asked,
    };
    options.keeping_gaps(model.subspace().is_some())
}
