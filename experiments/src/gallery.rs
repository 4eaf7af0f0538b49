//! The page over all the reports: each figure, with its finding.

use std::fs;
use std::path::Path;

use pcalab::write_atomically;

use crate::{PAGE, Result};

const INTRODUCTION: &str = "# Reports

Each experiment asks one question, and its page has the method and the tables behind these findings. `just reports`
rebuilds all of this folder; [Experiments](../docs/experiments.md) says how to run or add one.
";

/// Gathers the pages under `reports`, as [`Experiment::figure`](crate::Experiment::figure) laid them out.
pub fn write(reports: &Path) -> Result {
    let mut names: Vec<_> =
        fs::read_dir(reports)?.map(|entry| Ok(entry?.file_name())).collect::<Result<_>>()?;
    names.sort();
    let mut gallery = String::from(INTRODUCTION);
    for name in names.iter().filter(|name| reports.join(name).join(PAGE).is_file()) {
        let page = fs::read_to_string(reports.join(name).join(PAGE))?;
        let name = name.display();
        let blocks: Vec<&str> = page.split("\n\n").collect();
        gallery += &format!("\n## [{}]({name}/{PAGE})\n", blocks[0].trim_start_matches("# "));
        for pair in blocks.windows(2).filter(|pair| pair[0].starts_with("![")) {
            gallery +=
                &format!("\n{}\n\n{}\n", pair[0].replace("](", &format!("]({name}/")), pair[1]);
        }
    }
    Ok(write_atomically(&reports.join(PAGE), |out| out.write_all(gallery.as_bytes()))?)
}
