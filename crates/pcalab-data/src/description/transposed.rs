//! A table that has one sample a column. Its header becomes a column of labels, and so does each of its
//! rows of labels. The column that names its rows becomes the header.

use std::collections::HashMap;

use super::cell::{Cell, Spelling, truth};
use super::names::{distinct, is_id_name};
use super::roles::Description;
use super::row::Row;
use super::sifting::{Rows, Sifted};
use crate::block::{Block, Blocks};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::rows::{Numbering, Omitted};
use crate::selection::Selection;
use crate::table::{Label, Names, default_name};

/// The rows of the file, each of which is a variable.
struct Variables {
    samples: usize,
    /// Those of the rows among the data, one row after another.
    values: Vec<f64>,
    /// All different. The header and the rows of labels above the data come last, in that order.
    names: Vec<String>,
    /// The cells of those that are in words.
    words: HashMap<usize, Vec<String>>,
    /// How many are among the data.
    in_data: usize,
}

impl Variables {
    fn numbers(&self, variable: usize) -> &[f64] {
        &self.values[variable * self.samples..][..self.samples]
    }

    fn label(&self, variable: usize) -> Label {
        let spell = |value: &f64| if value.is_nan() { String::new() } else { value.to_string() };
        let cells = match self.words.get(&variable) {
            Some(words) => words.clone(),
            None => self.numbers(variable).iter().map(spell).collect(),
        };
        Label { name: self.names[variable].clone(), cells }
    }

    /// Whether the first row among the data numbers the samples, under a name like `id`.
    fn starts_with_ids(&self) -> bool {
        self.in_data > 1
            && is_id_name(&self.names[0])
            && self.numbers(0).iter().all(|x| x.fract() == 0.0)
    }

    /// The numbers of one that is in `words`. Those of a category only mark its gaps.
    fn parse(&self, variable: usize, is_category: bool, spelling: &Spelling) -> Step<Vec<f64>> {
        let value = |text: &String| match spelling.cell(text) {
            Cell::Missing => Ok(f64::NAN),
            _ if is_category => Ok(0.0),
            Cell::Number(value) => Ok(value),
            _ => truth(text).ok_or_else(|| {
                let name = quoted(&self.names[variable]);
                let text = format!("the row {name} holds {}, which is not a number", quoted(text));
                ReadMessage::new(text, [ReadRemedy::ChooseColumns])
            }),
        };
        self.words[&variable].iter().map(value).collect()
    }

    /// The values of those that are used, sample after sample.
    fn turn(&self, selection: &Selection, options: &ReadOptions) -> Step<Vec<f64>> {
        let spelling = Spelling::new(options.decimal.or(Some(crate::Decimal::Point)), options);
        let width = selection.used.len();
        let mut turned = vec![0.0; self.samples * width];
        for (place, &variable) in selection.used.iter().enumerate() {
            let is_category = place >= width - selection.categorical;
            let parsed;
            let values = if self.words.contains_key(&variable) {
                parsed = self.parse(variable, is_category, &spelling)?;
                &parsed
            } else {
                self.numbers(variable)
            };
            for (sample, &value) in values.iter().enumerate() {
                turned[sample * width + place] = value;
            }
        }
        Ok(turned)
    }
}

/// The header as a row of labels, and then the others above the data, each with its name.
fn rows_above(description: &Description) -> Vec<(String, Row)> {
    let mut rows = Vec::new();
    if description.has_header {
        rows.push(("sample".into(), Row::of(&description.names)));
    }
    for row in &description.label_rows {
        let name = row.cells().take(description.used[0]).find(|cell| !cell.is_empty());
        rows.push((name.map_or_else(|| format!("level{}", rows.len()), String::from), row.clone()));
    }
    rows
}

/// The names of the rows among the data, if they are in its `labels`.
fn row_names(labels: &[Label], description: &Description) -> Option<Vec<String>> {
    let cells = |position: usize| {
        let label = labels.iter().find(|label| label.name == description.names[position])?;
        Some(&label.cells)
    };
    let names = cells(description.naming?)?;
    let Some(suffixes) = description.suffix.and_then(cells) else { return Some(names.clone()) };
    Some(names.iter().zip(suffixes).map(|(name, suffix)| format!("{name}_{suffix}")).collect())
}

/// The samples that were left out as empty. They may `get_results`, under their cells in the rows
/// `above`. A column with no name in the header is only a spacer, and so is one before the first sample
/// of a table with no header.
fn empty_samples(
    description: &Description,
    labels: &[Option<&Row>],
    get_results: bool,
) -> Vec<Omitted> {
    let Description { names, used, empty, has_header, .. } = description;
    let is_sample = |&&position: &&usize| {
        if *has_header { names[position] != default_name(position) } else { position > used[0] }
    };
    let omitted = |&position: &usize| {
        let cells = labels.iter().map(|row| row.map_or("", |row| row.get(position)).into());
        Omitted {
            place: used.partition_point(|&kept| kept < position),
            labels: get_results.then(|| cells.collect()),
        }
    };
    empty.iter().filter(is_sample).map(omitted).collect()
}

/// A table that has been read to its end and turned over.
pub struct Turned {
    block: Option<Block>,
    label: Option<String>,
    notes: Vec<ReadMessage>,
}

impl Turned {
    /// The table, the names of its columns, and how many of those are categories.
    pub fn read(
        mut rows: Sifted<impl Rows>,
        description: &Description,
        options: &ReadOptions,
    ) -> Step<(Self, Names, usize)> {
        let above = rows_above(description);
        above.iter().for_each(|(name, _)| rows.meet(name));
        let samples = description.used.len();
        let mut all = Block::default();
        let mut held = 0;
        while let Some(block) = rows.next()? {
            held += block.bytes();
            all.append(block, samples);
            options.check_room(2 * held, "a table that is to be transposed")?;
        }
        let in_data = all.values.len() / samples;
        let naming = row_names(&all.labels, description);
        let given = (0..in_data).map(|row| naming.as_ref().map_or("", |names| &names[row]));
        let given: Vec<&str> = given.chain(above.iter().map(|(name, _)| name.as_str())).collect();
        let mut words = std::mem::take(&mut rows.words);
        for (variable, (_, row)) in (in_data..).zip(&above) {
            words.insert(variable, description.used.iter().map(|&j| row.get(j).into()).collect());
        }
        let variables =
            Variables { samples, values: all.values, names: distinct(&given), words, in_data };

        let is_stated =
            |&variable: &usize| description.stated_rows.iter().any(|name| name == given[variable]);
        let stated: Vec<usize> = (0..in_data).filter(is_stated).collect();
        let is_label = |variable: usize| {
            variables.words.contains_key(&variable)
                || is_stated(&variable)
                || (variable == 0 && variables.starts_with_ids())
        };
        let usual = (0..in_data).filter(|&variable| !is_label(variable)).collect();
        let selection =
            Selection::beside_labels(options, &variables.names, naming.is_some(), usual, &stated)?;
        let is_carried = |variable: &usize| {
            (is_label(*variable) || selection.label == Some(*variable))
                && !selection.excluded.contains(variable)
                && (selection.categories().contains(variable) || !selection.used.contains(variable))
        };
        let carried: Vec<usize> =
            (in_data..given.len()).chain(0..in_data).filter(is_carried).collect();

        let in_file = |&variable: &usize| Some(&above[variable.checked_sub(in_data)?].1);
        let label_rows: Vec<Option<&Row>> = carried.iter().map(in_file).collect();
        let omitted = empty_samples(description, &label_rows, options.missing.allows_empty_rows());
        let block = Block {
            values: variables.turn(&selection, options)?,
            labels: carried.iter().map(|&variable| variables.label(variable)).collect(),
            first_gap: all.first_gap.filter(|_| selection.used.iter().copied().eq(0..in_data)),
            numbering: Numbering { before: 0, omitted },
            ..Block::default()
        };
        let mut notes = rows.notes();
        let is_news = |&&variable: &&usize| {
            variable != in_data && !selection.categories().contains(&variable)
        };
        let news: Vec<&String> =
            carried.iter().filter(is_news).map(|&v| &variables.names[v]).collect();
        if !news.is_empty() && !selection.explicit {
            notes.push(format!("rows kept as labels, not analysed: {}", listed(&news)).into());
        }
        let name = |variable: usize| variables.names[variable].clone();
        let turned = Self { block: Some(block), label: selection.label.map(name), notes };
        let columns = if naming.is_some() {
            Names::Header(selection.used.iter().copied().map(name).collect())
        } else {
            Names::Positions(selection.used)
        };
        Ok((turned, columns, selection.categorical))
    }
}

impl Blocks for Turned {
    fn next(&mut self) -> Step<Option<Block>> {
        Ok(self.block.take())
    }

    fn label(&self) -> Option<String> {
        self.label.clone()
    }

    fn notes(&self) -> Vec<ReadMessage> {
        self.notes.clone()
    }
}
