//! A comparison, with any solvers written in Python.

use std::path::{Path, PathBuf};

use pcalab::{Backend, Mat, Source, backends};
use pcalab_data::{Result, Table};
use pcalab_eval::{Answer, Compare, Outside};
use pcalab_report::Report;
use pcalab_study::{FileOrSample, compare_on_table};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::Outgoing;
use crate::errors::function_exception;
use crate::options::Options;
use crate::rows::{Rows, WeightedRows};
use crate::table::Reading;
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

/// `solve` takes an array and k, and returns the components, the variances and its own time.
fn outside(name: String, solve: Py<PyAny>) -> Box<dyn Backend> {
    let call = move |rows: Source<'_>, count: usize| {
        // Each run gets a copy of its own, so a solver may work in place.
        let copy = Outgoing::from(rows);
        let outcome = Python::try_attach(|py| {
            answer_of(solve.bind(py), copy, count).map_err(|error| error.to_string())
        });
        outcome.unwrap_or_else(|| Err("the interpreter has stopped".into()))
    };
    Box::new(Outside::new(name.leak(), call))
}

fn answer_of(solve: &Bound<'_, PyAny>, rows: Outgoing, count: usize) -> PyResult<Answer> {
    let (axes, variances, seconds): (Bound<'_, PyAny>, _, _) =
        solve.call1((rows.into_numpy(solve.py()), count))?.extract()?;
    let axes = Rows::new(&axes)?;
    let axes = axes.source();
    let (height, width) = axes.shape();
    Ok(Answer {
        components: Mat::from_fn(height, width, |i, j| axes.get(i, j)),
        variances,
        seconds,
    })
}

impl Comparison {
    fn run(origin: Origin, compare: Compare, backends: Vec<Box<dyn Backend>>) -> Result<Self> {
        match origin {
            Origin::Memory(given) => {
                if let Some(data) = given.rows.file() {
                    return Self::of_table(data.table(), compare, backends);
                }
                let comparison = compare.run(given.samples(), backends, &|_| ())?;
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
        extra: Vec<(String, Py<PyAny>)>,
        time_limit: Option<f64>,
    ) -> PyResult<Self> {
        let mut contenders =
            backends::chosen(&names, &options.settings).map_err(function_exception)?;
        for (name, solve) in extra {
            if backends::by_name(&name).is_ok() {
                return Err(PyValueError::new_err(format!(
                    "`{name}` is a backend; give the extra solver another name"
                )));
            }
            contenders.push(outside(name, solve));
        }
        let mut compare = Compare::new(options.pca());
        compare.wording = &Keywords::OfFunctions;
        compare.time_limit = time_limit;
        if !names.is_empty() {
            compare.time_limit.get_or_insert(f64::INFINITY);
        }
        worker::run(py, options.threads, false, move || {
            Self::run(origin, compare, contenders).map_err(function_exception)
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
