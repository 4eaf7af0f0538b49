//! A table whose lists are spread out into columns: `embedding[0]`, `embedding[1]` and so on.
//!
//! Those come after all the file's own columns, so that each of these keeps its position.

use std::collections::HashSet;
use std::ops::Range;

use super::lists;
use super::parts::{Cells, Group, Parts};
use super::schema::{Column, Shape};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;

/// How many lists are looked at, to tell vectors from lists of any length.
const LISTS_LOOKED_AT: usize = 32;
/// About the memory that a column's name takes, in all the places where it is kept.
const BYTES_A_NAME: usize = 256;

/// What the first lists of a column show.
#[derive(Default)]
pub struct Lists {
    /// The length of the first that is not null or empty. It is 0 if there is none.
    pub width: usize,
    /// Whether some have another length.
    pub are_ragged: bool,
}

impl Lists {
    fn of(groups: &[Group], position: usize) -> Step<Self> {
        let mut found = Self::default();
        let mut seen = 0;
        for group in groups {
            let mut cells = group.open([position]).map_err(|fault| group.blame(fault))?;
            let Some(Cells::Stored(leaf)) = cells.first_mut() else { continue };
            for _ in 0..group.rows {
                let length = lists::length(leaf).map_err(|fault| group.blame(fault))?;
                if found.width == 0 {
                    found.width = length;
                }
                found.are_ragged = length != 0 && length != found.width;
                seen += usize::from(found.width > 0);
                if found.are_ragged || seen == LISTS_LOOKED_AT {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }
}

pub struct Flat {
    /// The file's own.
    pub columns: Vec<Column>,
    /// One for each of those.
    pub lists: Vec<Lists>,
    /// Where the entries of each end.
    ends: Vec<usize>,
    /// Those of the file's own columns, and then of the entries.
    pub names: Vec<String>,
}

impl Flat {
    pub fn of(parts: &Parts, options: &ReadOptions) -> Step<Self> {
        let columns = parts.columns.clone();
        let mut names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let (mut lists, mut ends) = (Vec::new(), Vec::new());
        for (position, Column { name, shape, .. }) in columns.iter().enumerate() {
            let is_list = *shape == Shape::List;
            let found =
                if is_list { Lists::of(&parts.groups, position)? } else { Lists::default() };
            let bytes = (names.len() + found.width).saturating_mul(BYTES_A_NAME + name.len());
            options.check_room(bytes * usize::from(is_list), "the names of its columns")?;
            names.extend((0..found.width).map(|entry| format!("{name}[{entry}]")));
            ends.push(names.len());
            lists.push(found);
        }
        Ok(Self { columns, lists, ends, names })
    }

    pub fn names_at(&self, positions: &[usize]) -> Vec<String> {
        positions.iter().map(|&position| self.names[position].clone()).collect()
    }

    /// Whether the column at `position` is one of the file's own, with a single value a row.
    pub fn is_single(&self, position: usize) -> bool {
        self.columns.get(position).is_some_and(|column| column.shape == Shape::Single)
    }

    pub fn singles(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&position| self.is_single(position))
    }

    pub fn width_of(&self, position: usize) -> usize {
        self.lists[position].width
    }

    /// The positions of the entries of the file's column at `position`. Only a list has any.
    pub fn entries_of(&self, position: usize) -> Range<usize> {
        self.ends[position] - self.width_of(position)..self.ends[position]
    }

    /// The file's column that holds the one at `position`, and the place of that in its lists.
    pub fn home_of(&self, position: usize) -> (usize, usize) {
        if position < self.columns.len() {
            return (position, 0);
        }
        let home = self.ends.partition_point(|&end| end <= position);
        (home, position - self.entries_of(home).start)
    }

    pub fn check_single(&self, position: usize) -> Step<()> {
        if self.is_single(position) {
            return Ok(());
        }
        let text = format!("column {} does not hold single values", quoted(&self.names[position]));
        Err(ReadMessage::new(text, [ReadRemedy::ChooseColumns]))
    }

    /// The note on the lists and maps that have no part in the columns that are `spent`.
    pub fn note_on_unused_lists(&self, spent: &[usize]) -> Option<ReadMessage> {
        let homes: HashSet<usize> =
            spent.iter().map(|&position| self.home_of(position).0).collect();
        let is_unused = |position: &usize| !self.is_single(*position) && !homes.contains(position);
        let unused = self.names_at(&Vec::from_iter((0..self.columns.len()).filter(is_unused)));
        (!unused.is_empty())
            .then(|| format!("columns of lists left out: {}", listed(&unused)).into())
    }
}
