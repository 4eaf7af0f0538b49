//! The data as outside solvers get it. It is written once, and linked into the folder of each run.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::SystemTime;

use pcalab::{Error, Pca, Result, Source, SparseRef, Stored};
use pcalab_data::Output;
use serde_json::Value;
use tempfile::TempDir;

use super::scratch::Scratch;

pub(crate) struct Handout<'a> {
    source: Source<'a>,
    /// For standardised data, the solvers get (x − shift)·multiplier.
    scaling: Option<Scaling>,
    scratch: Scratch,
    /// The length and the date of the file as it was written. A solver may have changed it since.
    stamp: Option<(u64, SystemTime)>,
}

struct Scaling {
    shift: Vec<f64>,
    multipliers: Vec<f64>,
}

impl<'a> Handout<'a> {
    /// The rows of `source`, standardised if `pca` asks for that. Sparse rows are only scaled, and so stay sparse.
    pub fn new(source: Source<'a>, pca: &Pca) -> Result<Self> {
        let encoder = pca.components(1).encoder(source)?;
        let mut scaling = None;
        if encoder.scale().is_some() {
            let shift = encoder.mean().into();
            scaling = Some(Scaling { shift, multipliers: encoder.multipliers() });
        }
        Ok(Self { source, scaling, scratch: Scratch::new()?, stamp: None })
    }

    pub fn source(&self) -> Source<'a> {
        self.source
    }

    /// An entry of a dense `column` as the solvers have it, in the data's own units.
    pub fn restored(&self, entry: f64, column: usize) -> f64 {
        match &self.scaling {
            None => entry,
            Some(Scaling { shift, multipliers }) if multipliers[column] == 0.0 => shift[column],
            Some(Scaling { shift, multipliers }) => entry / multipliers[column] + shift[column],
        }
    }

    /// A new folder that holds the data and the `request`.
    pub fn folder_for(&mut self, request: &Value) -> Result<TempDir> {
        self.prepare(request).map_err(Error::io("write the solver's data in", std::env::temp_dir()))
    }

    fn prepare(&mut self, request: &Value) -> io::Result<TempDir> {
        let name = if self.source.density().is_some() { "data.mtx" } else { "data.npy" };
        let data = self.scratch.path().join(name);
        if self.stamp.is_none() || self.stamp != stamp(&data) {
            self.write(&data)?;
            // The clock of a file system is coarse, so a solver's write could otherwise keep the date.
            File::options().write(true).open(&data)?.set_modified(SystemTime::UNIX_EPOCH)?;
            self.stamp = stamp(&data);
        }
        let folder = tempfile::Builder::new().prefix("run-").tempdir_in(self.scratch.path())?;
        fs::hard_link(&data, folder.path().join(name))?;
        fs::write(folder.path().join("request.json"), format!("{request:#}\n"))?;
        Ok(folder)
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let source = self.source;
        let save = |values: Source<'_>| {
            Output { labels: &[], names: &[], values }.save(path).map_err(io::Error::other)
        };
        match (source, &self.scaling) {
            (Source::Sparse(matrix), _) => {
                self.write_market(matrix, &mut BufWriter::new(File::create(path)?))
            }
            (_, None) => save(source),
            (_, Some(Scaling { shift, multipliers })) => {
                let entry = |i, j| (source.get(i, j) - shift[j]) * multipliers[j];
                save(Stored::from_fn(source.precision(), source.shape(), entry).source())
            }
        }
    }

    /// Matrix Market's coordinate format, with digits enough to read back the same bits.
    fn write_market(&self, matrix: SparseRef<'_>, out: &mut impl Write) -> io::Result<()> {
        let (rows, columns) = matrix.shape();
        let entries: usize = (0..rows).map(|row| matrix.row(row).len()).sum();
        writeln!(out, "%%MatrixMarket matrix coordinate real general\n{rows} {columns} {entries}")?;
        let precision = self.source.precision();
        for row in 0..rows {
            for (column, value) in matrix.row(row) {
                let multiplier = self.scaling.as_ref().map_or(1.0, |own| own.multipliers[column]);
                let value = precision.round(value * multiplier);
                writeln!(out, "{} {} {value:e}", row + 1, column + 1)?;
            }
        }
        out.flush()
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let about = fs::metadata(path).ok()?;
    Some((about.len(), about.modified().ok()?))
}
