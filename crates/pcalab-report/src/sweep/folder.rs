//! A sweep's folder: the results that are read from it, and the files that are drawn into it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pcalab::{Error, text, write_atomically};
use pcalab_data::Result;
use pcalab_eval::results::Results;
use pcalab_eval::sweep::{MANIFEST, Manifest, Outline, RESULTS};

use super::{Plot, SweepReport, usual_plots};
use crate::figure::{Image, ImageFormat};

/// The most files or characters that a note names.
const MOST_NAMED: usize = 8;

/// The files that were drawn of a sweep.
#[derive(Clone, Debug, Default)]
pub struct SweepFiles {
    /// One for each figure.
    pub figures: Vec<PathBuf>,
    /// The page that shows them all.
    pub page: PathBuf,
    /// What the user should be told, such as which characters the font lacks.
    pub notes: Vec<String>,
}

impl SweepFiles {
    /// All of them, with the page last.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.figures.iter().chain([&self.page])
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
        let spec = match (spec, &manifest) {
            (Some(path), _) => Some(Outline::read(path)?),
            (None, Some(manifest)) => {
                Some(Outline::parse(&manifest.spec, &table.with_file_name(MANIFEST))?)
            }
            (None, None) => None,
        };
        let figures = spec.as_ref().map(Plot::of_spec).transpose()?.unwrap_or_default();
        let title = spec.and_then(|spec| spec.title).unwrap_or("A sweep of PCA backends".into());
        Ok(Self { title, results, figures, manifest })
    }

    /// Writes each figure in `format`, and the page, into `folder`. If any cannot be drawn, it writes none.
    pub fn save(&self, folder: &Path, format: ImageFormat) -> pcalab::Result<SweepFiles> {
        let plots =
            if self.figures.is_empty() { usual_plots(&self.results) } else { self.figures.clone() };
        let mut saved = SweepFiles { page: folder.join(Self::PAGE), ..SweepFiles::default() };
        let mut contents = Vec::new();
        let mut drawings = Vec::new();
        let mut missing = BTreeSet::new();
        for plot in &plots {
            if plot.rows(&self.results)?.is_empty() {
                let name = format!("`where` in the figure `{}`", plot.name());
                return Err(Error::invalid(
                    name,
                    "true of no row",
                    "true of some; check its spelling",
                ));
            }
            let path = folder.join(format!("{}.{}", plot.name(), format.name()));
            let svg = plot.figure(&self.results)?.svg().map_err(Error::io("draw", &path))?;
            let image = Image::of_svg(&svg, format).map_err(Error::io("draw", &path))?;
            missing.extend(image.missing);
            contents.push(image.bytes);
            drawings.push(svg);
            saved.figures.push(path);
        }
        contents.push(self.page(drawings.iter().map(String::as_str)).into_bytes());

        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        for (path, bytes) in saved.files().zip(contents) {
            write_atomically(path, |out| out.write_all(&bytes))?;
        }
        if !missing.is_empty() {
            let characters = text::some_of(missing.iter().map(char::to_string), MOST_NAMED);
            saved.notes.push(format!(
                "the figures' font lacks {characters}, so each is drawn as a box; SVG keeps them"
            ));
        }
        saved.notes.extend(left_over(folder, format, &saved.figures));
        Ok(saved)
    }
}

/// A note for each figure of this `format` in `folder` that is not among those `drawn`.
fn left_over(folder: &Path, format: ImageFormat, drawn: &[PathBuf]) -> Vec<String> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let figures = paths.filter(|path| path.extension().is_some_and(|end| end == format.name()));
    figures
        .filter(|path| !drawn.contains(path))
        .map(|path| format!("{} was not drawn now, so it may show older results", path.display()))
        .collect()
}
