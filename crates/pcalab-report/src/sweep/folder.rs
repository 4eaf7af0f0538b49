//! A sweep's folder: the results that are read from it, and the files that are drawn into it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pcalab::{Error, text, write_atomically};
use pcalab_data::Result;
use pcalab_eval::results::Results;
use pcalab_eval::sweep::{MANIFEST, Manifest, Outline, RESULTS};

use super::selection::check_some;
use super::usual::usual_plots;
use super::{Contents, SweepReport};
use crate::figure::{Image, ImageFormat};
use crate::{CaptionedTable, TextTable};

/// The most characters that a note names.
const MOST_NAMED: usize = 8;

/// The files that were drawn of a sweep.
#[derive(Clone, Debug, Default)]
pub struct SweepFiles {
    /// One for each figure.
    pub figures: Vec<PathBuf>,
    /// Two for each table: Markdown, and then LaTeX.
    pub tables: Vec<PathBuf>,
    /// The page that shows them all.
    pub page: PathBuf,
    /// What the user should be told, such as which characters the font lacks.
    pub notes: Vec<String>,
}

impl SweepFiles {
    /// All of them, with the page last.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.figures.iter().chain(&self.tables).chain([&self.page])
    }
}

/// Draws the sweep in `folder` as its manifest's spec asks, and writes the files beside its results.
pub fn draw_sweep(folder: &Path, format: ImageFormat) -> Result<SweepFiles> {
    Ok(SweepReport::read(folder, None)?.save(folder, format)?)
}

/// The table of results that `path` is or holds.
pub fn table_in(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(RESULTS) } else { path.into() }
}

impl SweepReport {
    /// Reads a sweep's folder, or its table. What to draw comes from `spec`, or else from the manifest.
    pub fn read(path: &Path, spec: Option<&Path>) -> Result<Self> {
        let table = table_in(path);
        let results = Results::read(&table)?;
        if results.rows().iter().all(|row| row.text("trial").is_empty()) {
            let fault = "it has no trials; give a results.csv that a sweep wrote";
            return Err(pcalab_data::Error::content(&table.display().to_string(), fault));
        }
        let manifest = Manifest::beside(&table)?;
        let outline = match (spec, &manifest) {
            (Some(path), _) => Some(Outline::read(path)?),
            (None, Some(manifest)) => {
                Some(Outline::parse(&manifest.spec, &table.with_file_name(MANIFEST))?)
            }
            (None, None) => None,
        };
        let contents = outline.as_ref().map(Contents::of).transpose()?.unwrap_or_default();
        Ok(Self { results, contents, manifest })
    }

    /// Writes each figure in `format`, each table and the page into `folder`. If any of them cannot
    /// be made, it writes none.
    pub fn save(&self, folder: &Path, format: ImageFormat) -> pcalab::Result<SweepFiles> {
        let Contents { figures, tables, .. } = &self.contents;
        let plots = if figures.is_empty() { usual_plots(&self.results) } else { figures.clone() };
        let mut saved = SweepFiles { page: folder.join(Self::PAGE), ..SweepFiles::default() };
        let mut files = Vec::new();
        let mut drawings = Vec::new();
        let mut missing = BTreeSet::new();
        for plot in &plots {
            check_some(&plot.rows(&self.results)?, &plot.mention())?;
            let path = folder.join(format!("{}.{}", plot.name(), format.name()));
            let svg = plot.figure(&self.results)?.svg().map_err(Error::io("draw", &path))?;
            let image = Image::of_svg(&svg, format).map_err(Error::io("draw", &path))?;
            missing.extend(image.missing);
            files.push(image.bytes);
            drawings.push(svg);
            saved.figures.push(path);
        }

        let filled = tables.iter().map(|table| table.table(&self.results));
        let filled = filled.collect::<pcalab::Result<Vec<_>>>()?;
        let mut add_table = |name: &str, table: &CaptionedTable| {
            for (ending, text) in [("md", table.markdown()), ("tex", table.latex())] {
                saved.tables.push(folder.join(format!("{name}.{ending}")));
                files.push(text.into_bytes());
            }
        };
        for (asked, table) in tables.iter().zip(&filled) {
            add_table(&asked.name(), table);
        }
        if tables.is_empty() {
            add_table("summary", &self.captioned_summary());
        }
        files.push(self.page(&drawings, &filled).into_bytes());

        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        for (path, bytes) in saved.files().zip(files) {
            write_atomically(path, |out| out.write_all(&bytes))?;
        }
        if !missing.is_empty() {
            let characters = text::some_of(missing.iter().map(char::to_string), MOST_NAMED);
            saved.notes.push(format!(
                "the figures' font lacks {characters}, so each is drawn as a box; SVG keeps them"
            ));
        }
        saved.notes.extend(left_over(folder, format, &saved));
        Ok(saved)
    }

    fn captioned_summary(&self) -> CaptionedTable {
        let TextTable { columns, rows } = self.summary();
        let columns = columns.into_iter().map(|(heading, align)| (heading.into(), align)).collect();
        let title = self.contents.title.clone().unwrap_or_default();
        CaptionedTable { title, table: TextTable { columns, rows }, note: String::new() }
    }
}

/// A note for each figure in `folder` that was not `saved` now. One in another format is likely to be
/// wanted, so it gets a note only if the results there are newer than it.
fn left_over(folder: &Path, format: ImageFormat, saved: &SweepFiles) -> Vec<String> {
    let changed = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
    let results_changed = changed(&folder.join(RESULTS));
    let is_left_over = |path: &PathBuf| {
        let ending = path.extension().and_then(|ending| ending.to_str()?.parse().ok());
        match ending {
            Some(own) if format == own => !saved.figures.contains(path),
            Some(_) => changed(path) < results_changed,
            None => false,
        }
    };
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths
        .filter(is_left_over)
        .map(|path| format!("{} was not drawn now, so it may show older results", path.display()))
        .collect()
}
