//! `pcalab choose`.

use std::path::PathBuf;

use pcalab::{Format, write_atomically};
use pcalab_data::Need;
use pcalab_report::{rule_table, scree_figure};
use pcalab_study::Analysis;

use super::fitting::Fitting;
use crate::failure::Result;
use crate::guard::check_outputs;
use crate::options::Weights;
use crate::output::DONE;

#[derive(clap::Args)]
#[command(mut_arg("components", |k| k.hide(true).conflicts_with("file")))]
pub struct Arguments {
    /// The share of the variance to set beside the rules
    #[arg(long, value_name = "SHARE", default_value_t = 0.95)]
    variance: f64,
    /// Save the scree plot, as SVG
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    weights: Weights,
}

pub fn run(Arguments { variance, out, fitting, weights }: &Arguments) -> Result {
    check_outputs(&[&fitting.file], out.as_deref().as_slice())?;
    if let Some(path) = out {
        Format::Svg.check(path)?;
    }
    let printing = &fitting.printing;
    let backend = fitting.start()?;
    let analysis = Analysis { pca: fitting.solving.pca(printing), backend: &*backend };
    let data = fitting.open(analysis, &weights.options(&fitting.input), Need::OnePass)?;
    let scree = fitting.fit(&data, || analysis.scree(&data, *variance))?;
    if let Some(path) = out {
        let svg = scree_figure(&scree, 0).svg()?;
        write_atomically(path, |out| out.write_all(svg.as_bytes()))?;
    }
    printing.result(&scree, &rule_table(&scree))?;
    Ok(DONE)
}
