//! `pcalab transform`, `pcalab denoise` and `pcalab reconstruct`.

use std::io;
use std::path::{Path, PathBuf};

use pcalab::{MatRef, Model};
use pcalab_data::{Dataset, Need, Output, ReadOptions, Sink, save_blocks, write_csv};
use pcalab_report::JsonRows;
use pcalab_study::{NewFile, Product, open_scores};
use serde::Serialize;
use serde_json::Value;

use super::extras::Extras;
use crate::failure::Result;
use crate::guard::{check_outputs, check_table_names};
use crate::options::{Input, Memory, Threads};
use crate::output::{DONE, Printing, print_json, worded};

#[derive(clap::Args)]
pub struct Application {
    /// A model saved by `pcalab fit --model`
    model: PathBuf,
    /// A table (CSV, .xlsx, Parquet), an array (.npy, .npz, .mtx, safetensors), or a .bed, .h5ad or 10x file, or - for standard input
    file: PathBuf,
    /// Write here, as .npy, .parquet or .tsv if the name ends so and otherwise as CSV [default: standard output]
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

#[derive(clap::Args)]
pub struct ApplicationToRows {
    #[command(flatten)]
    application: Application,
    /// Leave out this column of weights; that of the fit is left out anyway
    #[arg(long, value_name = "COL", help_heading = "Input")]
    weights: Option<String>,
    /// Divide each score by its shrinkage, so that new rows lie among those of a wide fit
    #[arg(long)]
    unshrink: bool,
    #[command(flatten)]
    extras: Extras,
}

/// The object that `--json` prints.
#[derive(Serialize)]
struct ProductJson<'a> {
    labels: Value,
    columns: Vec<String>,
    rows: JsonRows<'a>,
    notes: Vec<String>,
}

/// Writes the `product` of a file of rows: their scores, or the rows denoised.
pub fn to_rows(arguments: &ApplicationToRows, product: Product) -> Result {
    let ApplicationToRows { application, weights, unshrink, extras } = arguments;
    let mut model = application.start(&extras.paths())?;
    if *unshrink {
        model = model.unshrunk()?;
    }
    extras.check_model(&model)?;
    let mut products = vec![product];
    products.extend(extras.outputs().iter().map(|(extra, _)| *extra));
    let options = ReadOptions { weights: weights.clone(), ..application.read_options() };
    let NewFile { model, data } =
        NewFile::open(model, &application.file, &options, application.need(&products))?;
    application.printing.reading_notes(&data.table().notes);
    extras.save(&model, &data)?;
    application.write(product, &model, &data)
}

pub fn reconstruct(application: &Application) -> Result {
    let model = application.start(&[])?;
    let need = application.need(&[Product::Reconstruction]);
    let data = open_scores(&model, &application.file, &application.read_options(), need)?;
    application.printing.reading_notes(&data.table().notes);
    application.write(Product::Reconstruction, &model, &data)
}

impl Application {
    /// The file for the main result, unless that goes to standard output.
    fn out(&self) -> Option<&Path> {
        self.out.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// Checks its own output and the `other_outputs`, starts the threads, and loads the model.
    fn start(&self, other_outputs: &[&Path]) -> Result<Model> {
        let mut outputs = Vec::from_iter(self.out());
        outputs.extend(other_outputs);
        check_outputs(&[&self.model, &self.file], &outputs)?;
        check_table_names(&outputs)?;
        self.threads.start()?;
        Ok(Model::load(&self.model)?)
    }

    fn read_options(&self) -> ReadOptions {
        ReadOptions { memory: self.memory.bytes(), ..self.input.options() }
    }

    fn need(&self, products: &[Product]) -> Need {
        if self.printing.json { Need::Whole } else { Product::need(products) }
    }

    fn write(&self, product: Product, model: &Model, data: &Dataset) -> Result {
        let produce = |sink: Sink<'_>| product.write(model, data, sink);
        if let Some(path) = self.out() {
            save_blocks(path, produce)?;
        } else if !self.printing.json {
            write_csv(&mut io::stdout().lock(), produce)?;
        }
        self.printing.later_reading_notes(data);
        if self.printing.json {
            print_as_json(product, model, data)?;
        }
        Ok(DONE)
    }
}

fn print_as_json(product: Product, model: &Model, data: &Dataset) -> Result<()> {
    let label_names = data.table().labels.iter().map(|label| &label.name);
    let mut label_cells = vec![Vec::new(); label_names.len()];
    let mut numbers = Vec::new();
    product.write(model, data, &mut |Output { labels, values, .. }| {
        let (count, width) = values.shape();
        for row in 0..count {
            numbers.extend((0..width).map(|column| values.get(row, column)));
        }
        for (cells, label) in label_cells.iter_mut().zip(labels) {
            cells.extend_from_slice(&label.cells);
        }
        Ok(())
    })?;
    let columns = product.column_names(model);
    let rows = MatRef::from_row_major_slice(&numbers, numbers.len() / columns.len(), columns.len());
    Ok(print_json(&ProductJson {
        labels: label_names.zip(label_cells).collect(),
        columns,
        rows: JsonRows(rows),
        notes: worded(&data.notes()),
    })?)
}
