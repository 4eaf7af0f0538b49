//! What is odd about a model, as far as the model alone can tell.

use pcalab::{Alternative, Family, Model, Note, NoteKind, Parameter, Remedy, text};
use pcalab_data::default_name;

/// The most columns that a caution names.
const LISTED_COLUMNS: usize = 20;

/// Notes on constant columns, on components with no variance, and on a kernel with negative eigenvalues.
///
/// Columns go by these `names`, or else by the model's own, or else as `x1`, `x2` and so on.
pub fn cautions(model: &Model, names: Option<&[String]>) -> Vec<Note> {
    let names = names.or(model.feature_names());
    [constant_columns(model, names), deficient_rank(model), indefinite_kernel(model)]
        .into_iter()
        .flatten()
        .collect()
}

fn constant_columns(model: &Model, names: Option<&[String]>) -> Option<Note> {
    let constant = model.constant_columns();
    if constant.is_empty() {
        return None;
    }
    let name = |&column: &usize| match names.and_then(|names| names.get(column)) {
        Some(name) => format!("`{name}`"),
        None => format!("`{}`", default_name(column)),
    };
    let listed = text::some_of(constant.iter().map(name), LISTED_COLUMNS);
    Some(Note::new(NoteKind::ConstantColumn, format!("nothing varies in {listed}")))
}

fn deficient_rank(model: &Model) -> Option<Note> {
    let rank = model.rank();
    let null: Vec<usize> = (rank..model.n_components()).collect();
    if null.is_empty() {
        return None;
    }
    let null = text::components(&null);
    Some(Note::new(
        NoteKind::RankDeficient,
        format!("the numerical rank is {rank}; the variance of {null} is zero to within rounding"),
    ))
}

fn indefinite_kernel(model: &Model) -> Option<Note> {
    let map = model.kernel_map()?;
    // Distances along a graph nearly always give some negative eigenvalues, so that is no news.
    if map.kernel.graph.is_some() {
        return None;
    }
    let least = text::significant(map.negative_eigenvalue?, 4);
    Some(Note::new(
        NoteKind::IndefiniteKernel,
        format!(
            "the kernel has negative eigenvalues, down to {least} or less, \
             so there are no shares of variance"
        ),
    ))
}

/// The warning that a model did not converge, if it did not, with a remedy where the backend gave none.
pub fn shortfall(model: &Model) -> Option<Note> {
    let run = model.run();
    let mut note = run.shortfall.clone()?;
    note.message.text = format!("`{}` did not converge: {}", run.backend, note.message.text);
    if !note.message.remedies.is_empty() {
        return Some(note);
    }
    if model.kernel_map().is_some() {
        let settings = Remedy::Other("change its settings".into());
        return Some(note.with([settings, Remedy::Raise(Parameter::Tolerance)]));
    }
    if model.family() == Family::Classical && !model.fills_by_ppca() {
        return Some(note.with([Remedy::Use(Alternative::Auto)]));
    }
    Some(note)
}

/// The note that a classical model is spared some checks, since they assume a centred fit in which the
/// rows count equally.
pub fn unchecked(model: &Model) -> Option<Note> {
    if model.family() != Family::Classical {
        return None;
    }
    let text = match (model.preprocessing().center, model.is_weighted()) {
        (true, false) => return None,
        (true, true) => {
            "the rows have unequal weights, so there are no limits on outliers, \
             and no diagnoses but that of the columns' units"
        }
        (false, false) => "the columns are not centred, so there are no diagnoses",
        (false, true) => {
            "the columns are not centred and the rows have unequal weights, \
             so there are no diagnoses and no limits on outliers"
        }
    };
    Some(text.into())
}
