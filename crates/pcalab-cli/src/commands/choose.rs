//! `pcalab choose`.

use std::path::PathBuf;

use pcalab::{Effort, Format, write_atomically};
use pcalab_report::{rule_table, scree_figure};

use super::fitting::Fitting;
use crate::Result;
use crate::output::{DONE, check_outputs, print, print_json};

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
}

pub fn run(Arguments { variance, out, fitting }: &Arguments) -> Result {
    check_outputs(&[&fitting.file], out)?;
    out.iter().try_for_each(|path| Format::Svg.check(path))?;
    let (backend, printing) = (fitting.backend()?, &fitting.printing);
    let pca = fitting.pca().scree(Effort::Full);
    // A share can ask for thousands of components, and only its count is wanted here.
    let fit = fitting.fit(&*backend, pca.components(1), false)?;
    let scree = fit.model.scree().ok_or("the fit gave no scree")?.clone().with_share(*variance)?;
    printing.notes(&fit.model.run().notes);
    if let Some(path) = out {
        let svg = scree_figure(&scree, 0).svg()?;
        write_atomically(path, |out| out.write_all(svg.as_bytes()))?;
    }
    match printing.json {
        true => print_json(&serde_json::to_value(&scree)?)?,
        false => print(&rule_table(&scree))?,
    }
    Ok(DONE)
}
