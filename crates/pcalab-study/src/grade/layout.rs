//! Which way round an answer was saved, and in what order.

use pcalab::Mat;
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
    check_names(saved)?;
    check_shape(saved.values.shape(), side, shape).map_err(refusal)?;
    let (length, own_names, entry) = match side {
        Side::Axes => (shape.1, names.columns.as_slice(), "column"),
        Side::Scores => (shape.0, &names.rows[..], "row"),
    };

    if own_names.iter().any(|names| names.len() != length) {
        return Err(Error::content("the data", format!("it must have one name for each {entry}")));
    }
    let header = saved.column_names.as_slice();
    let layouts = [
        (true, saved.values.transpose(), header, &saved.row_names[..]),
        (false, saved.values.as_ref(), &saved.row_names[..], header),
    ];
    let mut unnamed = Vec::new();
    let mut disagreement = None;
    for (is_in_rows, vectors, entry_names, vector_names) in layouts {
        if vectors.nrows() != length {
            continue;
        }
        // In a square matrix, PC1, PC2 and so on show which way the components run.
        let names_components = saved.values.nrows() == saved.values.ncols()
            && entry_names.iter().any(|names| component_order(names).is_some());
        let order = vector_names.iter().find_map(|names| component_order(names));
        let order = order.unwrap_or_else(|| (0..vectors.ncols()).collect());
        let reading = |places: Vec<usize>| {
            let vectors = Mat::from_fn(length, order.len(), |i, j| vectors[(places[i], order[j])]);
            Reading { is_in_rows, vectors }
        };
        match Match::of(own_names, entry_names) {
            Match::Places(places) => return Ok(vec![reading(places)]),
            _ if names_components => {}
            Match::Unnamed => unnamed.push(reading((0..length).collect())),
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

/// The numbers of `saved`, which must be one row or one column, in the order of any names such as PC1.
pub fn variances(saved: &SavedMatrix) -> Result<Vec<f64>> {
    check_finite(saved)?;
    check_names(saved)?;
    let variances: Vec<f64> = match saved.values.shape() {
        (_, 1) => saved.values.col(0).iter().copied().collect(),
        (1, _) => saved.values.row(0).iter().copied().collect(),
        (rows, columns) => {
            let fault = format!(
                "it is {rows} × {columns}; save the variances alone, as one row or one column"
            );
            return Err(Error::content(&saved.name, fault));
        }
    };
    let names = saved.row_names.iter().chain(&saved.column_names);
    let mut orders = names.filter_map(|names| component_order(names));
    if let Some(order) = orders.find(|order| order.len() == variances.len()) {
        return Ok(order.into_iter().map(|place| variances[place]).collect());
    }
    Ok(variances)
}

/// A file's names always fit its numbers, but those from a program may not.
fn check_names(saved: &SavedMatrix) -> Result<()> {
    let (rows, columns) = saved.values.shape();
    let fit = saved.row_names.iter().all(|names| names.len() == rows)
        && saved.column_names.iter().all(|names| names.len() == columns);
    if fit {
        Ok(())
    } else {
        Err(Error::content(&saved.name, "it must have one name for each row or column"))
    }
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

/// The places of `names` in the order of their numbers, if they are such as PC1, PC_2, pca0, Comp.3 or Dim.4.
fn component_order(names: &[String]) -> Option<Vec<usize>> {
    let number = |name: &String| {
        let (stem, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let stem = stem.trim_end_matches([' ', '_', '.', '-']).to_lowercase();
        let is_component = ["pc", "pca", "comp", "component", "dim"].contains(&stem.as_str());
        digits.parse::<usize>().ok().filter(|_| is_component)
    };
    let numbers: Vec<usize> = names.iter().map(number).collect::<Option<_>>()?;
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&place| numbers[place]);
    Some(order)
}
