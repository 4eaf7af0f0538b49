//! The files that make up a table: one, or the parts in a folder.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::folder::{Listing, Partition};
use super::leaf::{Leaf, broken};
use super::schema::{self, Column, Home, Shape, Value};
use crate::error::Step;
use crate::formats::damaged;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::origin::unreadable;

enum Place {
    Open(Arc<File>),
    /// A folder and the path from it. A part is open only while it is read, since there can be thousands.
    InFolder(PathBuf, PathBuf),
}

impl Place {
    fn open(&self) -> Step<Arc<File>> {
        match self {
            Self::Open(file) => Ok(Arc::clone(file)),
            Self::InFolder(folder, inner) => {
                File::open(folder.join(inner)).map(Arc::new).map_err(unreadable)
            }
        }
    }

    /// A `fault` with the name of the part that has it.
    fn blame(&self, fault: ReadMessage) -> ReadMessage {
        let Self::InFolder(_, inner) = self else { return fault };
        ReadMessage { text: format!("the part `{}`: {}", inner.display(), fault.text), ..fault }
    }
}

struct Part {
    place: Place,
    bytes: u64,
    footer: ParquetMetaData,
    /// In the table's order, once it has been matched with that.
    columns: Vec<Column>,
}

impl Part {
    fn read(place: Place, partition: Partition) -> Step<Self> {
        let read = |file: Arc<File>| {
            let footer = ParquetMetaDataReader::new().parse_and_finish(&*file).map_err(broken)?;
            let counts = footer.row_groups().iter().map(|group| i128::from(group.num_rows()));
            if counts.clone().any(|count| count < 0) || counts.sum::<i128>() > 1 << 48 {
                return Err(damaged("Parquet", "its numbers of rows are impossible"));
            }
            Ok((footer, file.metadata().map_err(unreadable)?.len()))
        };
        let (footer, bytes) = place.open().and_then(read).map_err(|fault| place.blame(fault))?;
        let mut columns = schema::columns(footer.file_metadata());
        for (name, value) in partition {
            // Some writers keep the key in the file as well.
            columns.retain(|column| column.name != name);
            let home = Home::Folder(value);
            columns.push(Column {
                name,
                home,
                shape: Shape::Single,
                value: Value::Word,
                meaning: None,
            });
        }
        Ok(Self { place, bytes, footer, columns })
    }

    fn has_rows(&self) -> bool {
        self.footer.row_groups().iter().any(|group| group.num_rows() > 0)
    }

    /// Puts its columns in the order of the `table`'s, whose types are widened to hold its own.
    fn match_with(&mut self, table: &mut [Column]) -> Step<()> {
        let differs = |text: String| {
            let remedy = ReadRemedy::other("keep only the parts of one table in the folder");
            ReadMessage::new(text, [remedy])
        };
        let mut own: HashMap<String, Column> =
            self.columns.drain(..).map(|column| (column.name.clone(), column)).collect();
        for known in table {
            let name = quoted(&known.name);
            let column = own.remove(&known.name);
            let column = column
                .ok_or_else(|| differs(format!("it lacks the first part's column {name}")))?;
            // A writer that saw nothing but nulls could not tell the type.
            if known.value == Value::Null && known.shape == Shape::Single {
                known.shape = column.shape;
            }
            let suits = column.shape == known.shape || column.value == Value::Null;
            known.value = known.value.with(column.value).filter(|_| suits).ok_or_else(|| {
                differs(format!("its column {name} has another type than in the parts before"))
            })?;
            self.columns.push(column);
        }
        let mut extra: Vec<String> = own.into_keys().collect();
        extra.sort();
        if extra.is_empty() {
            return Ok(());
        }
        Err(differs(format!("it has columns that the first part lacks: {}", listed(&extra))))
    }
}

/// A row group of one of the parts.
#[derive(Clone)]
pub struct Group {
    part: Arc<Part>,
    index: usize,
    /// The table's rows before it.
    pub before: usize,
    pub rows: usize,
}

/// The cells of one column in a [`Group`].
pub enum Cells {
    Stored(Box<Leaf>),
    /// Each is this text.
    Same(String),
    /// Whole numbers in equal steps.
    Counted {
        next: i64,
        step: i64,
    },
}

impl Cells {
    /// The next `count` of them as text. A null is empty.
    pub fn texts(&mut self, count: usize) -> Step<Vec<String>> {
        match self {
            Self::Stored(leaf) => leaf.cells(count),
            Self::Same(text) => Ok(vec![text.clone(); count]),
            Self::Counted { next, step } => {
                let take = |_| std::mem::replace(next, next.saturating_add(*step)).to_string();
                Ok((0..count).map(take).collect())
            }
        }
    }
}

impl Group {
    fn about(&self) -> &RowGroupMetaData {
        self.part.footer.row_group(self.index)
    }

    /// The cells of the table's columns at these `positions`.
    pub fn open(&self, positions: impl IntoIterator<Item = usize>) -> Step<Vec<Cells>> {
        let file = self.part.place.open()?;
        let cells = |position: usize| match &self.part.columns[position] {
            Column { value: Value::Null, shape: Shape::Single, .. } => Ok(Cells::Same("".into())),
            Column { home: Home::Folder(value), .. } => Ok(Cells::Same(value.clone())),
            &Column { home: Home::Range { start, step }, .. } => {
                let next = start.saturating_add(step.saturating_mul(self.before as i64));
                Ok(Cells::Counted { next, step })
            }
            Column { home: Home::Leaf(leaf), meaning, .. } => {
                let leaf = Leaf::new(&file, self.about().column(*leaf), meaning.clone())?;
                Ok(Cells::Stored(Box::new(leaf)))
            }
        };
        positions.into_iter().map(cells).collect()
    }

    /// About how many bytes of text the column at `position` holds.
    pub fn text_bytes(&self, position: usize) -> usize {
        match &self.part.columns[position].home {
            Home::Folder(value) => value.len().saturating_mul(self.rows),
            Home::Range { .. } => size_of::<i64>().saturating_mul(self.rows),
            Home::Leaf(leaf) => {
                let chunk = self.about().column(*leaf);
                let bytes = chunk.unencoded_byte_array_data_bytes();
                bytes.unwrap_or(chunk.uncompressed_size()).max(0) as usize
            }
        }
    }

    /// A `fault` with the name of the part, if the table has several.
    pub fn blame(&self, fault: ReadMessage) -> ReadMessage {
        self.part.place.blame(fault)
    }
}

/// A table, of which only the footers have been read.
pub struct Parts {
    pub columns: Vec<Column>,
    /// None is empty.
    pub groups: Vec<Group>,
    pub rows: usize,
    /// The size of all the files.
    pub bytes: u64,
    pub notes: Vec<ReadMessage>,
}

impl Parts {
    pub fn of_file(file: File) -> Step<Self> {
        let mut part = Part::read(Place::Open(Arc::new(file)), Vec::new())?;
        // The parts of a folder each have a range of their own, which says nothing of the whole.
        let is_new = |index: &Column| part.columns.iter().all(|column| column.name != index.name);
        let index = schema::range_index(part.footer.file_metadata()).filter(is_new);
        part.columns.extend(index);
        Self::of(vec![part])
    }

    pub fn of_folder(folder: &Path) -> Step<Self> {
        let Listing { parts, others } = Listing::of(folder)?;
        if parts.is_empty() && others.is_empty() {
            return Err("it is a folder with no data in it".into());
        } else if parts.is_empty() {
            return Err(ReadMessage::new(
                format!("it is a folder of {}", listed(&others)),
                [ReadRemedy::other("give one file, or a folder of Parquet parts or from 10x")],
            ));
        }
        let count = parts.len();
        let read =
            |(inner, partition)| Part::read(Place::InFolder(folder.into(), inner), partition);
        let mut table = Self::of(parts.into_iter().map(read).collect::<Step<_>>()?)?;
        let mut note = format!("Parquet files read as one table: {count}");
        if !others.is_empty() {
            note += &format!("; left out of it: {}", listed(&others));
        }
        table.notes.push(note.into());
        Ok(table)
    }

    fn of(mut parts: Vec<Part>) -> Step<Self> {
        parts.retain(Part::has_rows);
        let columns = parts.first().ok_or("it has no rows of numbers")?.columns.clone();
        let mut table = Self { columns, groups: vec![], rows: 0, bytes: 0, notes: vec![] };
        for mut part in parts {
            part.match_with(&mut table.columns).map_err(|fault| part.place.blame(fault))?;
            table.bytes += part.bytes;
            let part = Arc::new(part);
            for (index, about) in part.footer.row_groups().iter().enumerate() {
                let (before, rows) = (table.rows, about.num_rows() as usize);
                if rows > 0 {
                    table.groups.push(Group { part: Arc::clone(&part), index, before, rows });
                    table.rows = before.saturating_add(rows);
                }
            }
        }
        Ok(table)
    }
}
