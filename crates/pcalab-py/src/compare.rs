//! A comparison.

use std::path::{Path, PathBuf};

use pcalab::Backend;
use pcalab_data::{Result, Table};
use pcalab_eval::{Compare, Lineup};
use pcalab_report::Report;
use pcalab_study::{FileOrSample, compare_on_table};
use pyo3::prelude::*;

use crate::errors::function_exception;
use crate::options::Options;
use crate::reading::Reading;
use crate::rows::WeightedRows;
use crate::solvers::Solvers;
use crate::wording::Keywords;
use crate::worker;

#[pyclass(frozen, module = "pcalab._core")]
pub struct Comparison {
    name: String,
    notes: Vec<String>,
    comparison: pcalab_eval::Comparison,
}

/// Where the data of a comparison comes from.
#[derive(FromPyObject)]
enum Origin {
    Memory(WeightedRows),
    /// The path of a file, or else the name of a bundled sample; and how to read it.
    Stored(Option<PathBuf>, String, Reading),
}

impl Comparison {
    fn run(origin: Origin, compare: Compare, backends: Vec<Box<dyn Backend>>) -> Result<Self> {
        match origin {
            Origin::Memory(given) => {
                if let Some(data) = given.rows.file() {
                    return Self::of_table(data.table(), compare, backends);
                }
                let comparison = compare.run(given.samples(), backends, &|_| ());
                let comparison = comparison.map_err(|error| given.rows.explain(error))?;
                Ok(Self { name: "X".into(), notes: Vec::new(), comparison })
            }
            Origin::Stored(path, sample, reading) => {
                let place = match &path {
                    Some(path) => FileOrSample::File(path),
                    None => FileOrSample::Sample(&sample),
                };
                let table = place.read(&reading.options(), &backends)?;
                Self::of_table(&table, compare, backends)
            }
        }
    }

    fn of_table(table: &Table, compare: Compare, backends: Vec<Box<dyn Backend>>) -> Result<Self> {
        // A report may be shared, so it does not name the folders above the file.
        let name = Path::new(&table.name).file_name().unwrap_or_default();
        Ok(Self {
            name: name.to_string_lossy().into(),
            notes: Keywords::OfFunctions.reading_notes(&table.notes),
            comparison: compare_on_table(compare, table, backends, &|_| ())?,
        })
    }

    fn report(&self) -> Report<'_> {
        Report { name: &self.name, notes: &self.notes, comparison: &self.comparison }
    }
}

#[pymethods]
impl Comparison {
    #[new]
    fn new(
        py: Python<'_>,
        origin: Origin,
        options: Options,
        names: Vec<String>,
        solvers: Solvers,
        time_limit: Option<f64>,
        budget: Option<f64>,
    ) -> PyResult<Self> {
        let mut compare = Compare::new(options.pca());
        compare.budget = budget;
        compare.wording = &Keywords::OfFunctions;
        compare.time_limit = time_limit;
        if !names.is_empty() {
            compare.time_limit.get_or_insert(f64::INFINITY);
        }
        worker::run_with_caller(py, options.threads, false, move |caller| {
            let lineup = Lineup::chosen(&names, solvers.read(caller)?, &options.settings);
            let Lineup { backends, solvers } = lineup.map_err(function_exception)?;
            compare.solvers = solvers;
            Self::run(origin, compare, backends).map_err(function_exception)
        })
    }

    fn text(&self) -> String {
        let mut text = self.report().to_string();
        for note in &self.notes {
            text += &format!("note: {note}\n");
        }
        text
    }

    fn json(&self) -> String {
        self.report().json().to_string()
    }

    fn html(&self) -> PyResult<String> {
        Ok(self.report().fragment()?)
    }

    fn save(&self, folder: PathBuf) -> PyResult<()> {
        self.report().save(&folder).map_err(function_exception)
    }
}
