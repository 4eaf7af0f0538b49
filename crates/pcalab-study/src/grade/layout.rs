//! Which way round an answer was saved, and in what order.

use pcalab::{Mat, MatRef};
use pcalab_data::{Error, Result, SavedMatrix};
use pcalab_eval::Side;

use super::names::{DataNames, Match};

/// One way to read a saved matrix.
pub struct Reading {
    /// Whether each vector was saved as a row.
    pub is_in_rows: bool,
    /// One a column, with the entries in the data's order.
    pub vectors: Mat<f64>,
}

/// The ways in which `saved` may hold the vectors on this `side` of data of this `shape`. Only a square
/// matrix has two, and only if its names do not settle it.
pub fn readings(
    saved: &SavedMatrix,
    side: Side,
    shape: (usize, usize),
    names: &DataNames,
) -> Result<Vec<Reading>> {
    let refusal = |fault: String| Error::content(&saved.name, fault);
    check_finite(saved)?;
    check_shape(saved.values.shape(), side, shape).map_err(refusal)?;
    let (length, own_names, entry) = match side {
        Side::Axes => (shape.1, names.columns.as_slice(), "column"),
        Side::Scores => (shape.0, &names.rows[..], "row"),
    };

    let layouts = [
        (true, saved.values.transpose(), saved.column_names.as_slice()),
        (false, saved.values.as_ref(), &saved.row_names[..]),
    ];
    let mut unnamed = Vec::new();
    let mut disagreement = None;
    for (is_in_rows, vectors, entry_names) in layouts {
        if vectors.nrows() != length {
            continue;
        }
        // In a square matrix, PC1, PC2 and so on show which way the components run.
        let names_components = saved.values.nrows() == saved.values.ncols()
            && entry_names.iter().any(|names| are_components(names));
        match Match::of(own_names, entry_names) {
            Match::Places(places) => {
                return Ok(vec![Reading { is_in_rows, vectors: reordered(vectors, &places) }]);
            }
            _ if names_components => {}
            Match::Unnamed => unnamed.push(Reading { is_in_rows, vectors: vectors.to_owned() }),
            Match::Disagreement(ours, theirs) => disagreement = Some((ours, theirs)),
        }
    }
    // One side of a square matrix may have no names at all. That does not excuse wrong ones on the other.
    if let Some((ours, theirs)) = disagreement {
        return Err(refusal(format!(
            "its names are not the data's: it has {theirs}, and lacks the {entry} {ours}; give it the \
             data's names, or save it with none to match by position"
        )));
    }
    if unnamed.is_empty() {
        return Err(refusal(
            "both its rows and its columns are named as components; save it with no names".into(),
        ));
    }
    Ok(unnamed)
}

/// The numbers of `saved`, which must be one row or one column.
pub fn variances(saved: &SavedMatrix) -> Result<Vec<f64>> {
    check_finite(saved)?;
    let mut variances: Vec<f64> = match saved.values.shape() {
        (_, 1) => saved.values.col(0).iter().copied().collect(),
        (1, _) => saved.values.row(0).iter().copied().collect(),
        (rows, columns) => {
            let fault = format!(
                "it is {rows} × {columns}; save the variances alone, as one row or one column"
            );
            return Err(Error::content(&saved.name, fault));
        }
    };
    // pandas heads a column with 0. Variances that are only in ascending order may start with one too.
    let is_headed = saved.column_names.is_none() && saved.values.ncols() == 1;
    if let [0.0, first, rest @ ..] = &variances[..]
        && is_headed
        && *first > 0.0
        && rest.iter().all(|other| other <= first)
    {
        variances.remove(0);
    }
    Ok(variances)
}

fn check_finite(saved: &SavedMatrix) -> Result<()> {
    for (row, entries) in saved.values.row_iter().enumerate() {
        if let Some((column, entry)) =
            entries.iter().enumerate().find(|(_, entry)| !entry.is_finite())
        {
            let fault = format!(
                "row {}, column {} is {entry}, but an answer must be finite",
                row + 1,
                column + 1
            );
            return Err(Error::content(&saved.name, fault));
        }
    }
    Ok(())
}

/// Refuses a matrix that cannot hold the vectors on this `side` of the data, and says what it might hold.
fn check_shape(
    (height, width): (usize, usize),
    side: Side,
    (rows, columns): (usize, usize),
) -> Result<(), String> {
    let (length, other, needed, other_vectors) = match side {
        Side::Axes => (columns, rows, "an axis has an entry for each column", "scores"),
        Side::Scores => (rows, columns, "scores have an entry for each row", "axes"),
    };
    let has = |size: usize| height == size || width == size;
    // All the vectors of the longer side make a matrix of the data's own shape.
    if has(length) && !(other > length && has(other)) {
        return Ok(());
    }
    let cause = if has(other) {
        format!("it is the answer for the transposed data, or it holds {other_vectors}")
    } else {
        "check that both are of the same rows and columns".into()
    };
    Err(format!(
        "it is {height} × {width}, but the data is {rows} × {columns} and {needed}; {cause}"
    ))
}

/// Whether `names` are such as PC1, PC_2, pca0, Comp.3 or Dim.4.
fn are_components(names: &[String]) -> bool {
    let is_component = |name: &String| {
        let stem = name.trim_end_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        ["pc", "pca", "comp", "component", "dim"].contains(&stem.as_str())
    };
    names.iter().all(is_component)
}

fn reordered(vectors: MatRef<'_, f64>, places: &[usize]) -> Mat<f64> {
    Mat::from_fn(places.len(), vectors.ncols(), |i, j| vectors[(places[i], j)])
}
