//! A matrix whose names and labels are kept apart from its numbers, as single-cell formats keep them.

pub mod dense;
mod stored;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pcalab::Precision;

pub use self::stored::Stored;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::selection::{NO_LABELS, Selection};
use crate::table::{Label, Names};

/// About the memory that a label takes for each row.
const BYTES_A_LABEL: usize = 64;
/// The most that a slab takes, and its largest share of the memory.
const MOST_SLAB_BYTES: usize = 96 << 20;
const SLABS_IN_MEMORY: usize = 8;

/// Gives something for each of a run of rows or columns.
pub type Reader<T> = Box<dyn Fn(Range<usize>) -> Step<Vec<T>> + Send + Sync>;

/// One thing that is known of each row, or of each column.
pub struct Field {
    pub name: String,
    pub cells: Cells,
}

pub enum Cells {
    Text(Reader<String>),
    /// With NaN for what is missing, and the precision that they are stored in.
    Numbers(Reader<f64>, Precision),
}

impl Field {
    /// One whose `cells` are in memory.
    pub fn of_text(name: &str, cells: Vec<String>) -> Self {
        let read = move |places: Range<usize>| Ok(cells[places].to_vec());
        Self { name: name.into(), cells: Cells::Text(Box::new(read)) }
    }
}

impl Cells {
    pub fn text(&self, places: Range<usize>) -> Step<Vec<String>> {
        let (read, precision) = match self {
            Self::Text(read) => return read(places),
            Self::Numbers(read, precision) => (read, precision),
        };
        let shown = |number: f64| match precision {
            _ if number.is_nan() => String::new(),
            Precision::F32 => (number as f32).to_string(),
            Precision::F64 => number.to_string(),
        };
        Ok(read(places)?.into_iter().map(shown).collect())
    }

    /// With NaN for a cell that is no number.
    pub fn numbers(&self, places: Range<usize>) -> Step<Vec<f64>> {
        let number = |cell: &String| cell.parse().unwrap_or(f64::NAN);
        match self {
            Self::Text(read) => Ok(read(places)?.iter().map(number).collect()),
            Self::Numbers(read, _) => read(places),
        }
    }
}

/// What is known of all the rows, or of all the columns.
#[derive(Default)]
pub struct Axis {
    pub names: Option<Field>,
    pub fields: Vec<Field>,
    /// If only some are analysed by default: their positions, and what to say of the others.
    pub usual: Option<(Vec<usize>, ReadMessage)>,
}

/// A file's rows and its columns.
pub type Axes = (Axis, Axis);

/// What belongs to a file's rows and to its columns, as the options turn it.
pub fn oriented<T>((rows, columns): (T, T), options: &ReadOptions) -> (T, T) {
    if options.transpose { (columns, rows) } else { (rows, columns) }
}

/// About how much to read at a time of a matrix that is not held.
pub fn slab_bytes(options: &ReadOptions) -> usize {
    MOST_SLAB_BYTES.min(options.room() / SLABS_IN_MEMORY)
}

/// What the options take from such a matrix.
pub struct Chosen {
    pub selection: Selection,
    /// The names of the columns that it uses.
    pub columns: Names,
    pub samples: Samples,
}

/// What comes with the numbers of each sample.
pub struct Samples {
    labels: Vec<Field>,
    /// Whether the labels are read.
    pub is_labelled: bool,
    /// The label that was asked for.
    pub label: Option<String>,
    weights: Option<Field>,
    pub notes: Vec<ReadMessage>,
}

impl Chosen {
    /// For a file's matrix of this `shape`.
    pub fn of(shape: (usize, usize), axes: Axes, options: &ReadOptions) -> Step<Self> {
        let (height, width) = shape;
        if height == 0 || width == 0 {
            return Err(format!("its shape is {height} × {width}, so it holds no data").into());
        }
        let (_, width) = oriented(shape, options);
        let (rows, columns) = oriented(axes, options);
        let (mut samples, options) = Samples::chosen(rows, options)?;
        let Some(names) = columns.names else {
            let selection = Selection::of_unnamed(&options, width)?;
            let columns = Names::Positions(selection.used.clone());
            return Ok(Self { selection, columns, samples });
        };
        options.check_room(width.saturating_mul(BYTES_A_LABEL), "the names of its columns")?;
        let names = made_unique(names.cells.text(0..width)?);
        check_expected(&names, &options)?;
        let (usual, note) = columns.usual.unzip();
        let usual = usual.unwrap_or_else(|| (0..width).collect());
        let selection = Selection::of(&options, &names, true, usual)?;
        samples.notes.extend(note.filter(|_| !selection.explicit));
        let used = selection.used.iter().map(|&column| names[column].clone());
        Ok(Self { columns: Names::Header(used.collect()), selection, samples })
    }
}

impl Samples {
    /// The fields of the `rows` that the options want, and the options that are left for the columns.
    fn chosen(rows: Axis, options: &ReadOptions) -> Step<(Self, ReadOptions)> {
        let mut fields: Vec<Field> = rows.names.into_iter().chain(rows.fields).collect();
        let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
        let asked: Vec<&String> = options.labels.iter().chain(&options.label).collect();
        let mut rest = options.clone();
        if !names.is_empty() {
            // The labels that a model was fitted with need not be in a new file.
            let stated = options.labels.iter().filter(|name| *name != NO_LABELS);
            let mut needed = stated.filter(|_| options.expected.is_none()).chain(&options.label);
            if let Some(absent) = needed.find(|name| !names.contains(name)) {
                return Err(ReadMessage::new(
                    format!("its samples have no label {}", quoted(absent)),
                    [ReadRemedy::other(format!("choose from {}", listed(&names)))],
                ));
            }
            rest.label = None;
            rest.labels.clear();
            rest.exclude.retain(|name| !names.contains(name));
        }
        let weights = names.iter().position(|name| Some(name) == options.weights.as_ref());
        let weights = weights.map(|position| fields.remove(position));
        if let Some(Field { name, .. }) = &weights {
            if options.label.as_ref() == Some(name) {
                let name = quoted(name);
                let text = format!("{name} cannot be both the weights and a target or colour");
                return Err(text.into());
            }
            rest.weights = None;
        }
        fields.retain(|Field { name, cells }| {
            let is_usual = matches!(cells, Cells::Text(_)) && !options.exclude.contains(name);
            is_usual || asked.contains(&name)
        });
        let label = options.label.clone();
        Ok((Self { labels: fields, is_labelled: true, label, weights, notes: Vec::new() }, rest))
    }

    /// About the memory that the labels of one take.
    pub fn bytes_each(&self) -> usize {
        BYTES_A_LABEL * self.labels.len()
    }

    pub fn labels(&self, rows: Range<usize>) -> Step<Vec<Label>> {
        let label = |Field { name, cells }: &Field| {
            Ok(Label { name: name.clone(), cells: cells.text(rows.clone())? })
        };
        if self.is_labelled { self.labels.iter().map(label).collect() } else { Ok(Vec::new()) }
    }

    /// The name of the weights, if they are a field and not a column of the matrix.
    pub fn weights_name(&self) -> Option<String> {
        Some(self.weights.as_ref()?.name.clone())
    }

    pub fn weights(&self, rows: Range<usize>) -> Step<Option<Vec<f64>>> {
        self.weights.as_ref().map(|field| field.cells.numbers(rows)).transpose()
    }
}

/// The `names`, with `-1`, `-2`, … after those that come again, as scanpy has them.
fn made_unique(mut names: Vec<String>) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for name in &mut names {
        let Some(count) = repeats.get_mut(name) else {
            repeats.insert(name.clone(), 0);
            continue;
        };
        *name = loop {
            *count += 1;
            let numbered = format!("{name}-{count}");
            if taken.insert(numbered.clone()) {
                break numbered;
            }
        };
    }
    names
}

/// Refuses `names` that lack some of a model's. Two experiments seldom list just the same genes.
fn check_expected(names: &[String], options: &ReadOptions) -> Step<()> {
    let Some(expected) = options.expected.as_ref().filter(|_| options.columns.is_empty()) else {
        return Ok(());
    };
    let present: HashSet<&String> = names.iter().collect();
    let absent: Vec<&String> = expected.iter().filter(|name| !present.contains(name)).collect();
    if absent.is_empty() {
        return Ok(());
    }
    let (count, all) = (absent.len(), expected.len());
    Err(ReadMessage::new(
        format!("it lacks {count} of the model's {all} columns: {}", listed(&absent)),
        [ReadRemedy::other("fit on those that both files have"), ReadRemedy::ListColumnsInOrder],
    ))
}
