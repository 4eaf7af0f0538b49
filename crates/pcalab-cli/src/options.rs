//! The groups of options that commands share.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use pcalab::{Backend, Pca, Precision, RowSteps, backends};
use pcalab_data::{ReadOptions, WEIGHTS_OPTION};
use pcalab_eval::sweep::Roster;
use pcalab_eval::{Lineup, Solver};

use crate::failure::Result;
use crate::input_flags::InputFlags;
use crate::output::Printing;

/// Accepts any of a few words.
fn one_of<T: Clone + Send + Sync + 'static, const COUNT: usize>(
    choices: [(&'static str, T); COUNT],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.each_ref().map(|choice| choice.0)).map(move |word| {
        choices[choices.iter().take_while(|choice| choice.0 != word).count()].1.clone()
    })
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct Input {
    #[command(flatten)]
    flags: InputFlags,
    /// The precision to hold the data in [default: that of an .npy file of floats, else f64]
    #[arg(long, value_parser = one_of([("f32", Precision::F32), ("f64", Precision::F64)]))]
    dtype: Option<Precision>,
}

impl Input {
    pub fn options(&self) -> ReadOptions {
        let memory = pcalab_eval::available_memory();
        ReadOptions { precision: self.dtype, memory, ..self.flags.0.clone() }
    }
}

#[derive(Args)]
pub struct Weights {
    #[arg(long, value_name = "COL", help = WEIGHTS_OPTION.help, help_heading = "Input")]
    weights: Option<String>,
}

impl Weights {
    /// The options of `input`, with this column of weights.
    pub fn options(&self, input: &Input) -> ReadOptions {
        ReadOptions { weights: self.weights.clone(), ..input.options() }
    }
}

#[derive(Args)]
pub struct Memory {
    /// Memory to keep within, such as 2GB; a larger file is read in blocks [default: most of what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
}

impl Memory {
    /// No option lifts a limit that the system has set.
    pub fn bytes(&self) -> Option<u64> {
        let Some(ByteSize(asked)) = self.memory else { return pcalab_eval::available_memory() };
        Some(pcalab_eval::allowed_memory().map_or(asked, |allowed| allowed.min(asked)))
    }
}

#[derive(Args)]
pub struct Threads {
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Threads {
    pub fn start(&self) -> Result<()> {
        let count = self.threads.map(usize::from).or_else(pcalab_eval::affordable_threads);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count.unwrap_or(0));
        pool.build_global().map_err(|error| error.to_string().into())
    }
}

#[derive(Args)]
pub struct Solvers {
    /// A TOML file that names outside solvers: Python functions or estimators, or commands in any language
    #[arg(long, value_name = "FILE")]
    solvers: Option<PathBuf>,
}

impl Solvers {
    pub fn read(&self) -> Result<Vec<Solver>> {
        Ok(self.solvers.as_deref().map(Solver::read_all).transpose()?.unwrap_or_default())
    }

    /// They and the built-in backends, for a spec to name.
    pub fn roster(&self) -> Result<Roster> {
        Ok(Roster::with_solvers(self.read()?))
    }
}

#[derive(Args)]
pub struct Preparing {
    /// Scale each row so that its values add up to N, such as 10000 for the counts of single cells
    #[arg(long, value_name = "N", conflicts_with = "categorical")]
    row_total: Option<f64>,
    /// Take the natural logarithm of 1 + x, after any --row-total
    #[arg(long, conflicts_with = "categorical")]
    log: bool,
    /// Analyse only the N columns with the most variance, or under --log the most for their mean
    #[arg(long, value_name = "N", conflicts_with = "categorical")]
    most_variable: Option<usize>,
    /// Scale each column to unit variance; use this when columns have different units
    #[arg(long, alias = "standardise")]
    standardize: bool,
    /// Do not subtract each column's mean, which gives a truncated SVD
    #[arg(long, alias = "no-centre", conflicts_with = "categorical")]
    no_center: bool,
}

impl Preparing {
    pub fn pca(&self) -> Pca {
        let Self { row_total, log, most_variable, .. } = *self;
        let mut pca = Pca::new().center(!self.no_center).standardize(self.standardize);
        pca.steps = RowSteps { row_total, log, most_variable };
        pca
    }
}

#[derive(Args)]
#[command(next_help_heading = "Solving")]
pub struct Solving {
    /// The number of components [default: 10, or as many as the data has]
    #[arg(short = 'k', long, value_name = "N")]
    components: Option<usize>,
    #[command(flatten)]
    preparing: Preparing,
    /// The relative tolerance for each component [default: 1e-8 in f64, 1e-4 in f32]
    #[arg(long, value_name = "T")]
    tol: Option<f64>,
    /// Change a backend's setting; `pcalab backends` lists them
    #[arg(long, value_name = "[BACKEND.]KEY=VALUE", value_delimiter = ',')]
    set: Vec<String>,
    /// The seed for backends that draw random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    pub memory: Memory,
    #[command(flatten)]
    pub threads: Threads,
}

impl Solving {
    /// The options, with any stored calibration.
    pub fn pca(&self, printing: &Printing) -> Pca {
        let mut pca = self.preparing.pca().seed(self.seed);
        let (rates, notice) = pcalab_eval::Calibration::stored();
        if let Some(notice) = notice {
            printing.note(notice);
        }
        pca.rates = rates;
        pca.tolerance = self.tol;
        pca.memory = self.memory.bytes();
        self.components.map_or(pca, |count| pca.components(count))
    }

    /// The backends called `names`, or all of them, with the settings applied.
    pub fn backends(&self, names: &[String]) -> Result<Vec<Box<dyn Backend>>> {
        Ok(backends::chosen(names, &self.set)?)
    }

    /// Those backends and the outside `solvers`, with the settings applied.
    pub fn lineup(&self, names: &[String], solvers: &Solvers) -> Result<Lineup> {
        Ok(Lineup::chosen(names, solvers.read()?, &self.set)?)
    }
}
