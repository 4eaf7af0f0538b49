//! `pcalab transform` and `pcalab reconstruct`.

use std::io;
use std::path::PathBuf;

use pcalab::{Gaps, Mat, Model, Precision, Source, Stored};
use pcalab_data::{
    Dataset, Label, Missing, Need, Output, ReadOptions, Sink, save_blocks, write_csv,
};
use serde_json::{Value, json};

use super::extras::Extras;
use super::in_table;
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
                let flag = |i: usize| model.limits().is_some_and(|limits| limits.flags(&rows[i]));
                Ok(Stored::F64(Mat::from_fn(rows.len(), 3, |i, j| {
                    [rows[i].score, rows[i].orthogonal, flag(i).into()][j]
                })))
            }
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
                let values = self.apply(model, source);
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
    check_outputs(
        &[model, file],
        out.into_iter().chain(extras.into_iter().flat_map(Extras::paths)),
    )?;
    threads.start()?;
    let mut model = Model::load(model)?;
    if extras.is_some() && input.options().missing == Missing::Mean && !model.fills_gaps() {
        let gaps = Gaps { fill: Some(model.mean().into()), ..model.gaps().clone() };
        model = model.with_gaps(gaps);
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
            &json!({ "labels": labels, "columns": product.output_names(&model), "rows": rows }),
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
