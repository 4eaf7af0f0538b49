//! A file of any size: held whole if it fits in memory, and otherwise read a block at a time.

mod beside;

use std::io::Cursor;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pcalab::{Gaps, Precision, Samples, Source, Stream};

use crate::block::{Block, Numbers, Opened, Slab};
use crate::error::{Error, Result, Step};
use crate::message::{ReadMessage, ReadRemedy, shown_bytes};
use crate::options::{Missing, ReadOptions};
use crate::origin::Origin;
use crate::pass::Pass;
use crate::side::{SideLabels, SideTable};
use crate::table::Table;
use crate::{categories, formats};

/// About how long it takes to unpack a cell, which one thread does alone.
const SECONDS_TO_UNPACK: f64 = 4e-8;

/// How the rows will be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// All at once. More than fit in memory is an error.
    Whole,
    /// In one pass, or in more if the source allows it.
    OnePass,
    /// In several passes. A pipe is first copied to a temporary file.
    Passes,
}

/// An open file.
pub struct Dataset {
    /// All the rows if it `is_whole`, and otherwise none.
    table: Table,
    is_whole: bool,
    /// How many rows each pass will give, if that is known and they have no weights.
    known_rows: Option<usize>,
    density: Option<f64>,
    seconds_a_cell: f64,
    origin: Origin,
    options: ReadOptions,
    /// The pass that was begun to see whether the file fits, and the rows that it has read.
    begun: Mutex<Option<(Pass, Block)>>,
    notes: Mutex<Vec<ReadMessage>>,
    /// The labels that each table of a pass is to get.
    side: Option<SideLabels>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What messages call the file at `path`.
pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// The bytes of rows that may be held, for this `need`.
fn room_for_rows(options: &ReadOptions, need: Need) -> usize {
    if need == Need::Whole {
        return options.room();
    }
    // A fit needs as much again, and a third copy if it fills the gaps.
    let copies = if options.missing == Missing::Mean { 3 } else { 2 };
    options.room() / copies
}

fn too_large(room: usize) -> ReadMessage {
    ReadMessage::new(
        format!("it takes over {} of memory, and this needs all of it at once", shown_bytes(room)),
        [ReadRemedy::other("use fewer rows"), ReadRemedy::other("`fit` with a classical backend")],
    )
}

impl Dataset {
    /// Opens a file of any format that pcalab reads; `-` is standard input. Unless it is needed whole,
    /// it is held only if it takes under half of the memory in `options`.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions, need: Need) -> Result<Self> {
        let path = path.as_ref();
        let name = name_of(path);
        let mut origin = Origin::open(path).map_err(pcalab::Error::io("read", path))?;
        // A fit takes a pass of its own to find the means.
        if need == Need::Passes || (need == Need::OnePass && options.missing == Missing::Mean) {
            origin = origin.repeatable().map_err(pcalab::Error::io("read", path))?;
        }
        Self::of(&name, origin, options, need)
    }

    pub(crate) fn of(
        name: &str,
        origin: Origin,
        options: &ReadOptions,
        need: Need,
    ) -> Result<Self> {
        if let Some(path) = &options.labels_from {
            return Self::beside(SideTable::read(path, options)?, name, origin, options, need);
        }
        Self::begin(name, origin, options, need).map_err(|fault| Error::content(name, fault))
    }

    /// Reads as much as may be held.
    fn begin(name: &str, origin: Origin, options: &ReadOptions, need: Need) -> Step<Self> {
        let (Opened { mut columns, categorical, numbers }, is_packed) =
            formats::open(&origin, options)?;
        let seconds_to_unpack = if is_packed { SECONDS_TO_UNPACK } else { 0.0 };
        let mut pass = match numbers {
            Numbers::Blocks(blocks, precision) => Pass::new(blocks, columns, precision, options),
            Numbers::Ready(Slab { matrix, weights, labels }, notes) => {
                let weights_position =
                    if weights.is_some() { columns.remove_first().position } else { None };
                let table = Table {
                    weights,
                    weights_position,
                    labels,
                    notes,
                    label: options.label.clone(),
                    missing: options.missing,
                    ..Table::of_matrix(name, matrix, columns)
                };
                return Ok(Self::holding(table, origin, options));
            }
        };

        // The levels of a category are known only once every row has been seen.
        let need = if categorical > 0 { Need::Whole } else { need };
        let room = room_for_rows(options, need);
        if let Some(table) = pass.only_slab(name, room)? {
            return Ok(Self::holding(table, origin, options));
        }
        let rows_in_slabs = pass.rows_in_slabs();
        let mut first = if rows_in_slabs.is_some() { Block::default() } else { pass.read(room)? };
        if pass.is_finished() {
            if first.values.is_empty() && first.numbering.empty_rows(0).next().is_none() {
                return Err("it has no rows of numbers".into());
            }
            let categories = categories::code(&mut first, &mut pass.columns, categorical, options)?;
            let table = Table { categories, ..pass.table(name, first)? };
            return Ok(Self::holding(table, origin, options));
        }
        if need == Need::Whole {
            return Err(too_large(room));
        }
        let table = pass.table(name, Block::default())?;
        let keeps_every_row = options.weights.is_none() && !options.missing.allows_empty_rows();
        Ok(Self {
            is_whole: false,
            known_rows: rows_in_slabs.filter(|_| keeps_every_row),
            density: pass.density(),
            seconds_a_cell: pass.seconds_a_cell() + seconds_to_unpack,
            begun: Mutex::new(Some((pass, first))),
            ..Self::holding(table, origin, options)
        })
    }

    /// One whose rows are all in its `table`.
    fn holding(table: Table, origin: Origin, options: &ReadOptions) -> Self {
        Self {
            notes: Mutex::new(table.notes.clone()),
            table,
            is_whole: true,
            known_rows: None,
            density: None,
            seconds_a_cell: 0.0,
            origin,
            options: options.clone(),
            begun: Mutex::new(None),
            side: None,
        }
    }

    /// All of it if it [is whole](Self::is_whole), and otherwise its name and columns with no rows.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Whether it is all in memory.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// What was left out or taken for granted. The list is complete after a pass.
    pub fn notes(&self) -> Vec<ReadMessage> {
        lock(&self.notes).clone()
    }

    /// How it is read, for a model to keep. What fills the missing values is for the fit to find.
    pub fn gaps(&self) -> Gaps {
        Gaps {
            codes: self.options.codes.clone(),
            drop: self.options.missing == Missing::Drop,
            fill: None,
            weights_column: self.table.weights_position,
            layout: self.options.stated_layout(),
        }
    }

    /// Hands `visit` all the rows, in one table or in several.
    pub fn for_each_table<E: From<Error>>(
        &self,
        visit: impl FnMut(&Table) -> Result<(), E>,
    ) -> Result<(), E> {
        self.read_through(true, visit)
    }

    /// The same for a `visit` that needs no labels. The tables lack them, if that makes the pass quicker.
    pub fn for_each_unlabelled<E: From<Error>>(
        &self,
        visit: impl FnMut(&Table) -> Result<(), E>,
    ) -> Result<(), E> {
        self.read_through(false, visit)
    }

    fn read_through<E: From<Error>>(
        &self,
        wants_labels: bool,
        mut visit: impl FnMut(&Table) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.is_whole {
            return visit(&self.table);
        }
        let name = &self.table.name;
        let begun = lock(&self.begun).take();
        let (mut pass, first) = match begun {
            Some(begun) => begun,
            None => (self.reopen().map_err(|fault| Error::content(name, fault))?, Block::default()),
        };
        if !wants_labels {
            pass.skip_labels();
        }
        pass.run(name, first, |mut table| {
            if let Some(side) = self.side.as_ref().filter(|_| wants_labels) {
                side.attach(&mut table);
            }
            visit(&table)
        })?;
        let side_note = self.side.iter().map(|side| side.note.clone());
        *lock(&self.notes) = pass.notes().into_iter().chain(side_note).collect();
        Ok(())
    }

    /// The start of another pass.
    fn reopen(&self) -> Step<Pass> {
        let (opened, _) = formats::open(&self.origin, &self.options)?;
        if let Numbers::Blocks(blocks, precision) = opened.numbers {
            let pass = Pass::new(blocks, opened.columns, precision, &self.options);
            if pass.columns == self.table.columns {
                return Ok(pass);
            }
        }
        Err("it changed while it was being read".into())
    }
}

impl Stream for Dataset {
    fn columns(&self) -> usize {
        self.table.columns.len()
    }

    fn can_repeat(&self) -> bool {
        self.is_whole || !matches!(self.origin, Origin::Pipe(_))
    }

    fn known_rows(&self) -> Option<(usize, Precision)> {
        Some((self.known_rows?, self.table.source().precision()))
    }

    fn density(&self) -> Option<f64> {
        self.density.or(self.table.source().density())
    }

    fn seconds_a_cell(&self) -> f64 {
        self.seconds_a_cell
    }

    fn for_each(
        &self,
        visit: &mut dyn FnMut(Source<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(
        &self,
        visit: &mut dyn FnMut(Samples<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        self.for_each_unlabelled(|table| {
            // A table of nothing but empty rows has no numbers.
            if table.source().shape().0 == 0 { Ok(()) } else { visit(table.samples()) }
        })
    }
}

impl Table {
    /// Reads the whole of a file, in any format that [`Dataset::open`] takes.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Ok(Dataset::open(path, options, Need::Whole)?.table)
    }

    /// Reads the content of a file. `name` is for messages.
    pub fn parse(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let origin = Origin::pipe(Cursor::new(bytes.to_vec()));
        Ok(Dataset::of(name, origin, options, Need::Whole)?.table)
    }
}
