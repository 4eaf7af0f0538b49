//! The properties that hold a backend of any family to its abilities, both ways.

use pcalab::{Accuracy, Backend, Error, Model, Tolerance};
use pcalab_linalg::random::Random;

use super::{Checked, Property, TestProblem, require};

pub(super) const ALL: [(&str, Property); 2] = [
    ("gives the model that it declares", gives_the_declared_model),
    ("treats missing values as it declares", treats_missing_values),
];

/// The cells that are hidden, each in a row and a column of its own.
const MISSING_CELLS: usize = 8;

/// A variation that the backend has not declared is refused as unsuited, and is not answered.
pub(super) fn refuses(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    match problem.with_samples(&problem.varied_data()?, |samples| problem.fit(backend, samples)) {
        Err(Error::Unsuited { .. }) => Ok(()),
        Err(error) => Err(format!("it is not declared, but the refusal is only: {error}").into()),
        Ok(_) => Err("it is not declared, and was not refused".into()),
    }
}

/// The model is of the declared family, bears the backend's name, has the declared parts and no others,
/// and comes back whole from its file.
fn gives_the_declared_model(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let about = backend.describe();
    let abilities = backend.abilities();
    let problem = problem.of_low_rank();
    let model = match problem
        .with_samples(&problem.off_centre()?, |samples| problem.fit(backend, samples))
    {
        Err(Error::Backend { .. }) if about.accuracy == Accuracy::Unverified => return Ok(()),
        outcome => outcome?,
    };
    require(model.family() == about.family, || format!("its model is a {} one", model.family()))?;
    // A backend that hands on its work gives whatever model the one that it chose gives.
    if !abilities.delegates {
        let name = &model.run().backend;
        require(name == about.name, || format!("its model bears the name `{name}`"))?;
        let splits_cells = model.subspace().is_some();
        require(splits_cells == abilities.splits_cells, || {
            format!("`splits_cells` is in fact {splits_cells}")
        })?;
        let flags_rows = model.fence().is_some();
        require(flags_rows == abilities.flags_rows, || {
            format!("`flags_rows` is in fact {flags_rows}")
        })?;
    }
    let mut file = Vec::new();
    model.write(&mut file)?;
    require(Model::from_bytes(&file, "the file")? == model, || {
        "its file gives another model".into()
    })
}

/// A backend that takes missing values rebuilds those of low-rank data. Any other names the cell.
fn treats_missing_values(backend: &dyn Backend, problem: &TestProblem) -> Checked {
    let problem = problem.of_low_rank();
    let complete = problem.off_centre()?;
    let mut data = complete.clone();
    let mut random = Random::new(problem.seed);
    let rows = random.subset(problem.rows, MISSING_CELLS);
    let columns = random.subset(problem.columns, MISSING_CELLS);
    let hidden: Vec<(usize, usize)> = rows.into_iter().zip(columns).collect();
    for &cell in &hidden {
        data[cell] = f64::NAN;
    }
    let outcome = problem.with_samples(&data, |samples| problem.fit(backend, samples));
    if !backend.abilities().missing_values {
        let is_named = matches!(outcome, Err(Error::NotFinite { row, column, .. }) if hidden.contains(&(row, column)));
        return require(is_named, || "they are not declared, and no missing cell was named".into());
    }
    let model = outcome?;
    let filled = model.inverse_transform(&model.transform(&data)?)?;
    let error = (filled - &complete).norm_max() / complete.norm_max();
    require(error <= Tolerance::VISIBLE_SHARE, || format!("it fills a cell only to {error:e}"))
}
