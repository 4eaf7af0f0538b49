//! A table of numbers with its names and labels.

use std::io::Cursor;
use std::path::Path;

use pcalab::{Categorical, Source};

use crate::matrix::Matrix;
use crate::options::default_name;
use crate::origin::Origin;
use crate::rows::Numbering;
use crate::{Dataset, Need, ReadOptions, Result, RowName};

/// A column that is not analysed, but is carried along with the rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// Its name.
    pub name: String,
    /// One for each row.
    pub cells: Vec<String>,
}

impl Label {
    /// About how much memory its cells take.
    pub(crate) fn bytes(&self) -> usize {
        /// A string's own fields, and the allocator's least block.
        const EACH: usize = 48;
        self.cells.iter().map(|cell| EACH + cell.len()).sum()
    }
}

/// Data that has been read.
#[derive(Debug)]
pub struct Table {
    /// Where it came from.
    pub name: String,
    /// The columns of text and row ids.
    pub labels: Vec<Label>,
    /// What was left out or taken for granted.
    pub notes: Vec<String>,
    /// The columns of categories that its last columns stand for.
    pub categories: Vec<Categorical>,
    pub(crate) matrix: Matrix,
    pub(crate) columns: Names,
    pub(crate) label: Option<String>,
    pub(crate) numbering: Numbering,
}

/// What the chosen columns are called.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Names {
    Header(Vec<String>),
    /// Their positions in a file with no header.
    Positions(Vec<usize>),
}

impl Names {
    pub fn len(&self) -> usize {
        match self {
            Self::Header(names) => names.len(),
            Self::Positions(positions) => positions.len(),
        }
    }

    pub fn name(&self, column: usize) -> String {
        match self {
            Self::Header(names) => names[column].clone(),
            Self::Positions(positions) => default_name(positions[column]),
        }
    }

    pub fn header(&self) -> Option<&[String]> {
        if let Self::Header(names) = self { Some(names) } else { None }
    }
}

pub(crate) fn wrong_width(found: usize, wanted: usize) -> String {
    format!(
        "it has {found} columns of numbers, but the model takes {wanted}; check the file, or choose them with --columns or --exclude"
    )
}

impl Table {
    /// Reads the whole of a file, in any format that [`Dataset::open`] takes.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Dataset::open(path, options, Need::Whole).map(Dataset::into_table)
    }

    /// Reads the content of a file. `name` is for messages.
    pub fn parse(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        Dataset::of(name, Origin::pipe(Cursor::new(bytes.to_vec())), options, Need::Whole)
            .map(Dataset::into_table)
    }

    /// The n × d numbers.
    pub fn source(&self) -> Source<'_> {
        self.matrix.source()
    }

    /// What the file calls the `row` at this place among the numbers.
    pub fn row_name(&self, row: usize) -> RowName {
        // A target says which class a row is in, and not which row it is.
        let naming = self.labels.iter().find(|label| Some(&label.name) != self.label.as_ref());
        let label = naming.and_then(|label| label.cells.get(row));
        RowName { number: self.numbering.number(row), label: label.cloned() }
    }

    /// About how much memory it holds. A mapped file holds none, since the system can drop its pages.
    pub fn bytes(&self) -> usize {
        self.matrix.bytes() + self.labels.iter().map(Label::bytes).sum::<usize>()
    }

    /// How many of its columns are those of [`categories`](Self::categories), for [`Pca::mixed`](pcalab::Pca::mixed).
    pub fn indicators(&self) -> usize {
        self.categories.iter().map(|column| column.levels.len()).sum()
    }

    /// The name of the column that [`ReadOptions::label`] asked for.
    pub fn label_name(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// That column.
    pub fn label(&self) -> Option<&Label> {
        self.labels.iter().find(|label| Some(&label.name) == self.label.as_ref())
    }

    /// The names of the d columns, if the file has a header.
    pub fn header(&self) -> Option<&[String]> {
        self.columns.header()
    }

    /// The names of the d columns; without a header `x1`, `x2`, … by position in the file.
    pub fn column_names(&self) -> Vec<String> {
        (0..self.columns.len()).map(|column| self.columns.name(column)).collect()
    }

    /// Refuses it unless it has the `wanted` number of columns, which is that of a model.
    pub fn check_width(&self, wanted: usize) -> Result<()> {
        let found = self.columns.len();
        (found == wanted)
            .then_some(())
            .ok_or_else(|| crate::Error::content(&self.name)(wrong_width(found, wanted)))
    }
}
