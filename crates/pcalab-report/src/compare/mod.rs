//! A comparison as a table in the terminal, as CSV files and as a page.

mod page;
mod summary;

use std::path::Path;

use pcalab::{Error, Result, write_atomically};
use pcalab_eval::Comparison;
use pcalab_eval::results::{Results, cells};

/// A comparison, with what is known of its data.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    /// The data's name.
    pub name: &'a str,
    /// Its credit, and what was left out in reading it.
    pub notes: &'a [String],
    /// The results.
    pub comparison: &'a Comparison,
}

impl Report<'_> {
    /// The files that [`save`](Self::save) writes.
    pub const FILES: [&'static str; 3] = ["results.csv", "components.csv", "report.html"];

    /// The recommendation and both tables, as one object.
    pub fn json(&self) -> serde_json::Value {
        let comparison = self.comparison;
        serde_json::json!({
            "recommended": comparison.recommended().map(|entry| entry.backend.name),
            "reason": comparison.recommendation(),
            "reference": comparison.reference,
            "undetermined": comparison.undetermined,
            "results": comparison.results(self.name),
            "components": comparison.components(),
        })
    }

    /// Writes [`FILES`](Self::FILES) into `directory`, each whole or not at all.
    pub fn save(&self, directory: &Path) -> Result<()> {
        std::fs::create_dir_all(directory).map_err(Error::io("create", directory))?;
        let [results, components, page] = Self::FILES.map(|file| directory.join(file));
        self.comparison.results(self.name).iter().map(cells).collect::<Results>().save(&results)?;
        self.comparison.components().iter().map(cells).collect::<Results>().save(&components)?;
        write_atomically(&page, |out| out.write_all(self.page()?.as_bytes()))
    }
}
