//! `pcalab merge`.

use std::path::PathBuf;

use pcalab_eval::sweep::{MANIFEST, Merge, RESULTS};
use serde_json::json;

use super::plot::{self, Drawing};
use crate::failure::Result;
use crate::guard::check_outputs;
use crate::output::Printing;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folders of sweeps of one spec, such as its shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for the whole table, the manifest, the figures and the page
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    drawing: Drawing,
    #[command(flatten)]
    printing: Printing,
}

pub fn run(Arguments { folders, out, drawing, printing }: &Arguments) -> Result {
    let merge = Merge::of(folders, pcalab::backends::registry)?;
    let files = |folder: &PathBuf| [RESULTS, MANIFEST].map(|name| folder.join(name));
    let inputs: Vec<PathBuf> = folders.iter().flat_map(files).collect();
    let inputs: Vec<_> = inputs.iter().map(PathBuf::as_path).collect();
    if out.is_dir() {
        check_outputs(&inputs, &files(out).each_ref().map(PathBuf::as_path))?;
    }
    merge.save(out)?;
    for note in merge.notes() {
        printing.note(note);
    }
    let more = json!({ "missing": merge.missing, "repeated": merge.repeated });
    plot::draw(out, more, drawing, printing)
}
