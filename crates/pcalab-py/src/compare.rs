//! A comparison, with any solvers written in Python.

use std::path::PathBuf;

use pcalab::{Backend, Components, Mat, Source, backends};
use pcalab_data::{ReadOptions, Sample, Table};
use pcalab_eval::{Answer, Compare, Outside};
use pcalab_report::Report;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::{Outgoing, Rows};
use crate::errors::{exception, file_exception};
use crate::options::Options;
use crate::worker;

#[pyclass(frozen, module = "pcalab._core")]
pub struct Comparison {
    name: String,
    notes: Vec<String>,
    comparison: pcalab_eval::Comparison,
}

enum Input {
    Array(Rows),
    File(PathBuf),
    Sample(String),
}

/// `solve` takes an array and k, and returns the components, the variances and its own time.
fn outside(name: String, solve: Py<PyAny>) -> Box<dyn Backend> {
    let call = move |rows: Source<'_>, count: usize| {
        // Each run gets a copy of its own, so a solver may work in place.
        let copy = Outgoing::from(rows);
        let answer = |py: Python<'_>| {
            let (axes, variances, seconds): (Bound<'_, PyAny>, _, _) =
                solve.bind(py).call1((copy.into_numpy(py), count))?.extract()?;
            let axes = Rows::new(&axes)?;
            let (axes, (rows, columns)) = (axes.source(), axes.source().shape());
            Ok(Answer {
                components: Mat::from_fn(rows, columns, |i, j| axes.get(i, j)),
                variances,
                seconds,
            })
        };
        let outcome = Python::try_attach(|py| answer(py).map_err(|error: PyErr| error.to_string()));
        outcome.unwrap_or_else(|| Err("the interpreter has stopped".into()))
    };
    Box::new(Outside::new(name.leak(), call))
}

fn notes_of(table: &Table) -> Vec<String> {
    table.notes.iter().map(ToString::to_string).collect()
}

impl Comparison {
    fn run(input: Input, compare: &Compare, backends: Vec<Box<dyn Backend>>) -> PyResult<Self> {
        let options =
            ReadOptions { memory: pcalab_eval::available_memory(), ..ReadOptions::default() }
                .keeping_gaps(backends.iter().all(|backend| backend.abilities().missing_values));
        let run = |name: String, notes: Vec<String>, source: Source<'_>| {
            let comparison = compare.run(source, backends, &|_| ()).map_err(exception)?;
            Ok(Self { name, notes, comparison })
        };
        match input {
            Input::Array(rows) => run("X".into(), vec![], rows.source()),
            Input::File(path) => {
                let table = Table::read(&path, &options).map_err(file_exception)?;
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                run(name.into(), notes_of(&table), table.source())
            }
            Input::Sample(name) => {
                let sample = Sample::by_name(&name).map_err(file_exception)?;
                let table = sample.read(&options).map_err(file_exception)?;
                run(name, [&[sample.credit.into()], &notes_of(&table)[..]].concat(), table.source())
            }
        }
    }

    fn report(&self) -> Report<'_> {
        Report { name: &self.name, notes: &self.notes, comparison: &self.comparison }
    }
}

#[pymethods]
impl Comparison {
    #[new]
    fn new(
        data: &Bound<'_, PyAny>,
        sample: String,
        options: Options,
        names: Vec<String>,
        extra: Vec<(String, Py<PyAny>)>,
        time_limit: Option<f64>,
    ) -> PyResult<Self> {
        let input = match data.extract() {
            Ok(None) => Input::Sample(sample),
            Ok(Some(path)) => Input::File(path),
            Err(_) => Input::Array(Rows::new(data)?),
        };
        let mut contenders = backends::chosen(&names, &options.settings).map_err(exception)?;
        for (name, solve) in extra {
            if backends::by_name(&name).is_ok() {
                return Err(PyValueError::new_err(format!(
                    "`{name}` is a backend; give the extra solver another name"
                )));
            }
            contenders.push(outside(name, solve));
        }
        let mut compare = Compare::new(options.pca(Components::Default));
        compare.time_limit = time_limit.or((!names.is_empty()).then_some(f64::INFINITY));
        worker::run(data.py(), options.threads, false, move || {
            Self::run(input, &compare, contenders)
        })
    }

    fn text(&self) -> String {
        self.notes
            .iter()
            .fold(self.report().to_string(), |text, note| format!("{text}note: {note}\n"))
    }

    fn json(&self) -> String {
        self.report().json().to_string()
    }

    fn html(&self) -> PyResult<String> {
        Ok(self.report().fragment()?)
    }

    fn save(&self, folder: PathBuf) -> PyResult<()> {
        self.report().save(&folder).map_err(exception)
    }
}
