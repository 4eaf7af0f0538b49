//! Lists of numbers as vectors of one length. A null or empty list is a vector that is all missing.

use pcalab::Scalar;

use super::leaf::{Leaf, Levels};
use crate::error::Step;

/// A list that is not as long as it should be.
pub struct Misfit {
    /// Its place among the rows that were read.
    pub row: usize,
    pub length: usize,
}

/// The levels of definition of each row's entries, which are none if its list is null or empty.
fn entries(levels: &Levels) -> impl Iterator<Item = &[i16]> {
    let column = &levels.column;
    let null_entry = column.max_def_level() - i16::from(column.self_type().is_optional());
    let mut rest = &levels.definition[..];
    levels.repetition.chunk_by(|_, &next| next != 0).map(move |row| {
        let own = rest.split_off(..row.len()).unwrap_or_default();
        if own.first().is_some_and(|&level| level >= null_entry) { own } else { &[] }
    })
}

/// The length of the next list.
pub fn length(leaf: &mut Leaf) -> Step<usize> {
    let (_, levels) = leaf.values::<f32>(1)?;
    Ok(entries(levels).map(<[i16]>::len).sum())
}

/// The next `count` lists as vectors of this `width`, or the first of them that does not fit.
pub fn read<T: Scalar>(
    leaf: &mut Leaf,
    width: usize,
    count: usize,
) -> Step<Result<Vec<T>, Misfit>> {
    let (values, levels) = leaf.values::<T>(count)?;
    let is_regular = values.len() == count * width
        && levels.repetition.len() == values.len()
        && levels.repetition.iter().step_by(width).all(|&level| level == 0);
    if is_regular {
        return Ok(Ok(values));
    }
    let most = levels.column.max_def_level();
    let mut values = values.into_iter();
    let mut vectors = vec![T::from_f64(f64::NAN); count * width];
    for (row, (vector, entries)) in vectors.chunks_mut(width).zip(entries(levels)).enumerate() {
        if !entries.is_empty() && entries.len() != width {
            return Ok(Err(Misfit { row, length: entries.len() }));
        }
        let present = vector.iter_mut().zip(entries).filter(|(_, level)| **level == most);
        present.zip(&mut values).for_each(|((cell, _), value)| *cell = value);
    }
    Ok(Ok(vectors))
}
