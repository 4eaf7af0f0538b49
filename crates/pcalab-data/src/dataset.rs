//! A file of any size: held whole if it fits in memory, and otherwise read a block at a time.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pcalab::{Gaps, Precision, Source, Stored, Stream};

use crate::categories::encode;
use crate::error::{Step, shown_bytes};
use crate::formats::{self, Block, Blocks, Opened, Rows};
use crate::matrix::Matrix;
use crate::missing::{self, Means, Tally};
use crate::origin::Origin;
use crate::rows::Numbering;
use crate::table::Names;
use crate::{Error, Missing, ReadOptions, Result, Table};

/// The most that is handed on at a time from a file that does not fit.
const BLOCK_BYTES: usize = 16 << 20;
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
    /// With no rows, unless it `is_whole`.
    table: Table,
    is_whole: bool,
    /// What fills its gaps, if those are the means of its columns.
    means: Option<Vec<f64>>,
    has_gaps: bool,
    seconds_a_cell: f64,
    origin: Origin,
    options: ReadOptions,
    begun: Mutex<Begun>,
    notes: Mutex<Vec<String>>,
}

/// The first pass, which was begun to see whether the file fits, and the rows that it has read.
type Begun = Option<(Block, Pass)>;

/// One reading of the blocks, with their gaps treated.
struct Pass {
    blocks: Box<dyn Blocks>,
    columns: Names,
    precision: Precision,
    missing: Missing,
    tally: Tally,
    /// `Some` once it has reached the end.
    notes: Option<Vec<String>>,
}

impl Pass {
    fn new(
        blocks: Box<dyn Blocks>,
        columns: Names,
        precision: Precision,
        options: &ReadOptions,
    ) -> Step<Self> {
        if let Missing::Fill(means) = &options.missing
            && means.len() != columns.len()
        {
            return Err(crate::table::wrong_width(columns.len(), means.len()));
        }
        let precision = options.precision.unwrap_or(precision);
        Ok(Self {
            blocks,
            columns,
            precision,
            missing: options.missing.clone(),
            tally: Tally::default(),
            notes: None,
        })
    }

    /// The next rows: the first block to take them past `bytes`, or all that are left.
    fn read(&mut self, bytes: usize) -> Step<Block> {
        let (mut rows, mut held) = (Block::default(), 0);
        while self.notes.is_none() && held <= bytes {
            let Some(mut block) = self.blocks.next()? else {
                self.notes = Some(
                    self.blocks
                        .notes()
                        .into_iter()
                        .chain(self.tally.conclude(&self.missing, self.columns.len())?)
                        .collect(),
                );
                break;
            };
            self.tally.treat(&mut block, &self.missing, &self.columns);
            // Past a gap that is refused, the rest is read only to count the others.
            if !self.tally.is_refused(&self.missing) {
                held += block.bytes();
                rows.append(block, self.columns.len());
            }
        }
        Ok(rows)
    }

    fn table(&self, name: &str, Block { values, labels, numbering, .. }: Block) -> Step<Table> {
        let matrix = Matrix::of_rows(values, self.columns.len(), self.precision)?;
        let notes = self.notes.clone().unwrap_or_else(|| self.blocks.notes());
        Ok(Table {
            name: name.into(),
            labels,
            notes,
            matrix,
            columns: self.columns.clone(),
            label: self.blocks.label(),
            categories: vec![],
            numbering,
        })
    }

    /// Hands `visit` the `first` rows, and then all that follow.
    fn run<E>(
        &mut self,
        mut first: Block,
        fault: impl Fn(String) -> E,
        mut visit: impl FnMut(&Self, Block) -> Result<(), E>,
    ) -> Result<(), E> {
        loop {
            if !first.is_empty() {
                visit(self, first)?;
            }
            if self.notes.is_some() {
                return Ok(());
            }
            first = self.read(BLOCK_BYTES).map_err(&fault)?;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Dataset {
    /// Opens a file of any format that pcalab reads; `-` is standard input. Unless it is needed whole,
    /// it is held only if it takes under half of the memory in `options`.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions, need: Need) -> Result<Self> {
        let path = path.as_ref();
        let name = if path == Path::new("-") {
            "standard input".into()
        } else {
            path.display().to_string()
        };
        let needs_means = matches!(options.missing, Missing::Mean | Missing::MeanInFit);
        let repeats = need == Need::Passes || (need == Need::OnePass && needs_means);
        let origin = Origin::open(path)
            .and_then(|origin| if repeats { origin.repeatable() } else { Ok(origin) });
        Self::of(&name, origin.map_err(pcalab::Error::io("read", path))?, options, need)
    }

    pub(crate) fn of(
        name: &str,
        origin: Origin,
        options: &ReadOptions,
        need: Need,
    ) -> Result<Self> {
        Self::begin(name, origin, options.clone(), need).map_err(Error::content(name))
    }

    /// Reads as much as may be held. If means are to fill the gaps, it finds them too.
    fn begin(name: &str, origin: Origin, mut options: ReadOptions, need: Need) -> Step<Self> {
        let content = origin.content()?;
        let unpacking = if content.is_packed { SECONDS_TO_UNPACK } else { 0.0 };
        let Opened { columns, categorical, rows } = formats::open(content, &options)?;
        let need = if categorical > 0 { Need::Whole } else { need };
        let mut pass = match rows {
            Rows::Blocks(blocks, precision) => Pass::new(blocks, columns, precision, &options)?,
            Rows::Ready(matrix) => {
                options.missing = Missing::Refuse;
                let table = Table {
                    name: name.into(),
                    labels: vec![],
                    notes: vec![],
                    matrix,
                    columns,
                    label: None,
                    categories: vec![],
                    numbering: Numbering::default(),
                };
                return Ok(Self::holding(table, origin, options));
            }
        };
        // The fit needs as much again, and a filled copy if the gaps are kept.
        let copies = 2 + usize::from(options.missing == Missing::MeanInFit);
        let room = options.room() / if need == Need::Whole { 1 } else { copies };
        let mut first = pass.read(room)?;
        let is_whole = pass.notes.is_some();
        if is_whole && first.values.is_empty() && first.numbering.empty_rows(0).next().is_none() {
            return Err("it has no rows of numbers".into());
        }
        if need == Need::Whole && !is_whole {
            return Err(format!(
                "it takes over {} of memory, and this needs all of it at once; use fewer rows, or `fit` with a classical backend",
                shown_bytes(room)
            ));
        }
        let encoded =
            (categorical > 0).then(|| encode(&mut first, &mut pass.columns, categorical, &options));
        let categories = encoded.transpose()?.unwrap_or_default();
        let mut found_means = None;
        if matches!(options.missing, Missing::Mean | Missing::MeanInFit) {
            let mut means = Means::new(pass.columns.len());
            match is_whole {
                true => means.add(&first.values),
                false => pass.run(
                    std::mem::take(&mut first),
                    |fault| fault,
                    |_, block| {
                        means.add(&block.values);
                        Ok(())
                    },
                )?,
            }
            let means = means.finish(|j| pass.columns.name(j))?;
            if options.missing == Missing::Mean {
                missing::fill(&mut first.values, &means);
                options.missing = Missing::Fill(means.clone());
            }
            found_means = Some(means);
        }
        let has_gaps = pass.tally.has_gaps();
        if is_whole {
            let table = Table { categories, ..pass.table(name, first)? };
            return Ok(Self {
                means: found_means,
                has_gaps,
                ..Self::holding(table, origin, options)
            });
        }
        let table = pass.table(name, Block::default())?;
        Ok(Self {
            is_whole: false,
            means: found_means,
            has_gaps,
            seconds_a_cell: pass.blocks.seconds_a_cell() + unpacking,
            begun: pass.notes.is_none().then_some((first, pass)).into(),
            ..Self::holding(table, origin, options)
        })
    }

    /// One whose rows are all in its `table`.
    fn holding(table: Table, origin: Origin, options: ReadOptions) -> Self {
        Self {
            notes: table.notes.clone().into(),
            table,
            is_whole: true,
            means: None,
            has_gaps: false,
            seconds_a_cell: 0.0,
            origin,
            options,
            begun: None.into(),
        }
    }

    /// All of it if it [is whole](Self::is_whole), and otherwise its name and columns with no rows.
    pub fn table(&self) -> &Table {
        &self.table
    }

    pub(crate) fn into_table(self) -> Table {
        self.table
    }

    /// Whether it is all in memory.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Whether it has gaps that the means of its columns are to fill.
    pub fn has_gaps_for_means(&self) -> bool {
        self.means.is_some() && self.has_gaps
    }

    /// A copy of some of its `rows` with those means in the gaps, if they have any.
    pub fn filled(&self, rows: Source<'_>) -> Option<Stored> {
        let means = self.means.as_ref().filter(|_| rows.has_gaps())?;
        Some(pcalab::filled_with(means, rows))
    }

    /// What was left out or taken for granted. The list is complete after a pass.
    pub fn notes(&self) -> Vec<String> {
        lock(&self.notes).clone()
    }

    /// How its missing values are treated, for a model to keep.
    pub fn gaps(&self) -> Gaps {
        let ReadOptions { codes, missing, .. } = &self.options;
        let fill = if let Missing::Fill(means) = missing {
            Some(means.clone())
        } else {
            self.means.clone()
        };
        Gaps { codes: codes.clone(), drop: *missing == Missing::Drop, fill }
    }

    /// Hands `visit` all the rows, in one table or in several.
    pub fn for_each_table<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Table) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.is_whole {
            return visit(&self.table);
        }
        let (name, begun) = (&self.table.name, lock(&self.begun).take());
        let fault = |fault: String| E::from(Error::content(name)(fault));
        let again = || match formats::open(self.origin.content()?, &self.options)? {
            Opened { columns, rows: Rows::Blocks(blocks, precision), .. }
                if columns == self.table.columns =>
            {
                Ok((Block::default(), Pass::new(blocks, columns, precision, &self.options)?))
            }
            _ => Err("it changed while it was being read".into()),
        };
        let (first, mut pass) = begun.map_or_else(again, Ok).map_err(fault)?;
        pass.run(first, fault, |pass, block| visit(&pass.table(name, block).map_err(fault)?))?;
        *lock(&self.notes) = pass.notes.unwrap_or_default();
        Ok(())
    }
}

impl Stream for Dataset {
    fn columns(&self) -> usize {
        self.table.columns.len()
    }

    fn can_repeat(&self) -> bool {
        self.is_whole || matches!(self.origin, Origin::File(_))
    }

    fn seconds_a_cell(&self) -> f64 {
        self.seconds_a_cell
    }

    fn for_each(
        &self,
        visit: &mut dyn FnMut(Source<'_>) -> pcalab::Result<()>,
    ) -> pcalab::Result<()> {
        self.for_each_table(|table| match table.source() {
            rows if rows.shape().0 == 0 => Ok(()),
            rows => visit(self.filled(rows).as_ref().map_or(rows, Stored::source)),
        })
    }
}
