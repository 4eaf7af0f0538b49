//! The options that `fit`, `choose` and `evaluate` share.

use std::path::PathBuf;

use pcalab::Backend;
use pcalab_data::{Dataset, Need, ReadOptions};
use pcalab_study::Analysis;

use crate::failure::Result;
use crate::options::{Input, Solving};
use crate::output::Printing;

#[derive(clap::Args)]
pub struct Fitting {
    /// A table (CSV, .xlsx, Parquet), an array (.npy, .npz, .mtx, safetensors), or a .bed, .h5ad or 10x file with one sample a row, or - for standard input
    #[arg(help_heading = None)]
    pub file: PathBuf,
    /// The method; `pcalab backends` lists them
    #[arg(long, value_name = "NAME", default_value = "auto", help_heading = None, display_order = 0)]
    backend: String,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub solving: Solving,
    #[command(flatten)]
    pub printing: Printing,
}

impl Fitting {
    /// Starts the threads, and gives the backend with its settings.
    pub fn start(&self) -> Result<Box<dyn Backend>> {
        self.solving.threads.start()?;
        Ok(self.solving.backends(std::slice::from_ref(&self.backend))?.remove(0))
    }

    /// Opens the file for an `analysis`, and prints the notes on it so far.
    pub fn open(
        &self,
        analysis: Analysis<'_>,
        options: &ReadOptions,
        need: Need,
    ) -> Result<Dataset> {
        let progress = self.printing.progress("reading");
        let data = analysis.open(&self.file, options, need)?;
        drop(progress);
        self.printing.reading_notes(&data.table().notes);
        Ok(data)
    }

    /// Runs some `work` that fits `data`, with a line of progress. Then it prints the notes on the file
    /// that only a whole pass could give.
    pub fn fit<T>(
        &self,
        data: &Dataset,
        work: impl FnOnce() -> pcalab_data::Result<T>,
    ) -> Result<T> {
        let step =
            if data.is_whole() { "fitting" } else { "reading and fitting, a block at a time" };
        let progress = self.printing.progress(step);
        let result = work()?;
        drop(progress);
        self.printing.later_reading_notes(data);
        Ok(result)
    }
}
