//! A table of numbers with its names and labels.

use std::sync::Arc;

use pcalab::{Alleles, Categorical, Pca, Samples, Source};

use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::Missing;
use crate::rows::{Numbering, RowName};

/// The name of a column that has none: `x1` at position 0, and so on.
pub fn default_name(position: usize) -> String {
    format!("x{}", position + 1)
}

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
    pub notes: Vec<ReadMessage>,
    /// The columns of categories that its last columns stand for.
    pub categories: Vec<Categorical>,
    /// The weight of each row, if the options named a column of them.
    pub weights: Option<Vec<f64>>,
    /// What has been done about its missing values, or is still to be done by a fit.
    pub missing: Missing,
    /// The position of the weights in a file with no header.
    pub(crate) weights_position: Option<usize>,
    pub(crate) matrix: Matrix,
    pub(crate) columns: Names,
    pub(crate) label: Option<String>,
    pub(crate) numbering: Numbering,
}

/// What the chosen columns are called.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Names {
    Header(Arc<[String]>),
    /// Their positions in a file with no header.
    Positions(Vec<usize>),
}

/// One of a file's columns.
pub(crate) struct FileColumn {
    pub name: String,
    /// Its position from 0, if the file has no header to find it by.
    pub position: Option<usize>,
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

    /// Takes out the first column.
    pub fn remove_first(&mut self) -> FileColumn {
        let name = self.name(0);
        let position = match self {
            Self::Header(names) => {
                *names = names[1..].into();
                None
            }
            Self::Positions(positions) => Some(positions.remove(0)),
        };
        FileColumn { name, position }
    }

    pub fn header(&self) -> Option<&[String]> {
        if let Self::Header(names) = self { Some(names) } else { None }
    }
}

impl Table {
    /// One with nothing but numbers.
    pub(crate) fn of_matrix(name: &str, matrix: Matrix, columns: Names) -> Self {
        Self {
            name: name.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            categories: Vec::new(),
            weights: None,
            weights_position: None,
            missing: Missing::Refuse,
            matrix,
            columns,
            label: None,
            numbering: Numbering::default(),
        }
    }

    /// The n × d numbers.
    pub fn source(&self) -> Source<'_> {
        self.matrix.source()
    }

    /// The numbers with their weights, if they have any.
    pub fn samples(&self) -> Samples<'_> {
        Samples { rows: self.source(), weights: self.weights.as_deref() }
    }

    /// The column of labels that names the rows.
    pub fn naming_label(&self) -> Option<&Label> {
        // A target says which class a row is in, and PLINK's `FID` which family, but not which row it is.
        let mut candidates = self.labels.iter();
        let person = candidates.clone().find(|label| label.name == "IID");
        person.or_else(|| candidates.find(|label| Some(&label.name) != self.label.as_ref()))
    }

    /// What the file calls the `row` at this place among the numbers.
    pub fn row_name(&self, row: usize) -> RowName {
        let label = self.naming_label().and_then(|label| label.cells.get(row));
        RowName { number: self.numbering.number(row), label: label.cloned() }
    }

    /// About how much memory it holds. A mapped file holds none, since the system can drop its pages.
    pub fn bytes(&self) -> usize {
        let weights = self.weights.as_deref().map_or(0, size_of_val);
        self.matrix.bytes() + weights + self.labels.iter().map(Label::bytes).sum::<usize>()
    }

    /// How many of its columns are those of [`categories`](Self::categories), for [`Pca::mixed`](pcalab::Pca::mixed).
    pub fn indicators(&self) -> usize {
        self.categories.iter().map(|column| column.levels.len()).sum()
    }

    /// The alleles of each column, if it holds genotypes.
    pub fn alleles(&self) -> Option<&Alleles> {
        self.matrix.alleles()
    }

    /// `pca`, with the scaling that its categories or genotypes need, and its way of filling missing values.
    pub fn options_of_fit(&self, pca: Pca) -> Pca {
        let mut pca = pca.mixed(self.indicators());
        pca.impute = self.missing.impute().or(pca.impute);
        if self.alleles().is_some() { pca.genotypes() } else { pca }
    }

    /// The name of the column that [`ReadOptions::label`](crate::ReadOptions::label) asked for.
    pub fn label_name(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// The column that [`ReadOptions::label`](crate::ReadOptions::label) asked for.
    pub fn label(&self) -> Option<&Label> {
        self.labels.iter().find(|label| Some(&label.name) == self.label.as_ref())
    }

    /// The names of the d columns, if the file has a header.
    pub fn header(&self) -> Option<&[String]> {
        self.columns.header()
    }

    /// The same for a model to keep, with no copy.
    pub fn shared_header(&self) -> Option<Arc<[String]>> {
        if let Names::Header(names) = &self.columns { Some(names.clone()) } else { None }
    }

    /// The names of the d columns; without a header `x1`, `x2`, … by position in the file.
    pub fn column_names(&self) -> Vec<String> {
        (0..self.columns.len()).map(|column| self.columns.name(column)).collect()
    }

    /// Refuses it unless it has the `wanted` number of columns, which is that of a model.
    pub fn check_width(&self, wanted: usize) -> Result<()> {
        let found = self.columns.len();
        if found == wanted {
            return Ok(());
        }
        let fault = ReadMessage::new(
            format!("it has {found} columns of numbers, but the model takes {wanted}"),
            [ReadRemedy::other("check the file"), ReadRemedy::ChooseColumns],
        );
        Err(Error::content(&self.name, fault))
    }
}
