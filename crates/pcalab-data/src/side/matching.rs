//! Which row of a side table belongs to each sample: by id wherever the two share ids, and otherwise
//! by position.

use std::collections::{HashMap, HashSet};

use super::survey::{Survey, are_ids};
use crate::description::all_differ;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};

pub struct Matching {
    pub has_header: bool,
    /// The side table's column of ids, and the data's label that has them too.
    pub key: Option<(usize, String)>,
    /// For each of the file's rows, its row among all those of the side table.
    pub rows: Vec<usize>,
}

/// A label of the data and a column of the side table, which seem to hold the same ids.
struct Key<'a> {
    label: &'a String,
    ids: &'a [String],
    position: usize,
    column: &'a [String],
    /// How many of the `ids` are in the column.
    found: usize,
    /// Whether the `ids` tell the samples apart, as classes do not.
    tell_apart: bool,
    /// Whether the column has the label's name.
    has_its_name: bool,
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

impl Matching {
    /// For a side table with these `columns`.
    pub fn find(columns: &[Vec<String>], survey: &Survey) -> Step<Self> {
        let mut keys = likely_keys(columns, survey);
        // Classes that agree prove nothing if the ids do not.
        if keys.iter().any(|key| key.tell_apart) {
            keys.retain(|key| key.tell_apart);
        }
        keys.sort_by_key(|key| std::cmp::Reverse((key.has_its_name, key.found)));
        let mut tried = keys.iter().map(|key| (key, key.rows(survey)));
        let Some((best, rows)) = tried.find_map(|(key, rows)| Some((key, rows.ok()?))) else {
            return match keys.first().map(|key| key.rows(survey)) {
                Some(Err(fault)) => Err(fault),
                _ => Self::by_position(columns, survey),
            };
        };
        let disagrees =
            |(_, other): &(_, Step<_>)| other.as_ref().is_ok_and(|other| *other != rows);
        if let Some((other, _)) = tried.filter(|_| !best.has_its_name).find(disagrees) {
            let (one, another) = (best.position + 1, other.position + 1);
            return Err(ReadMessage::new(
                format!(
                    "its rows match the samples in two ways: column {one} as {}, and column \
                     {another} as {}",
                    quoted(best.label),
                    quoted(other.label)
                ),
                [ReadRemedy::other("give the column of ids the name that it has in the data")],
            ));
        }
        let starts_with_sample = survey.numbers.iter().any(|&number| rows[number - 1] == 0);
        Ok(Self {
            has_header: !starts_with_sample
                && (best.has_its_name || shows_header(columns) != Some(false)),
            key: Some((best.position, best.label.clone())),
            rows,
        })
    }

    fn by_position(columns: &[Vec<String>], survey: &Survey) -> Step<Self> {
        let lines = columns[0].len();
        let samples = survey.all_rows;
        let has_header = shows_header(columns).unwrap_or(lines > samples);
        let count = lines - usize::from(has_header);
        // Spreadsheets leave rows of empty cells at the end, which are no samples.
        let last = survey.numbers.iter().copied().max().unwrap_or(0);
        if count == samples || count == last {
            let rows = (usize::from(has_header)..lines).collect();
            return Ok(Self { has_header, key: None, rows });
        }
        let header = if has_header { "below its header" } else { "and no header" };
        let by_id = "give it a header and a column with the samples' names";
        let mut remedies = vec![ReadRemedy::other("give it a row for each sample, in their order")];
        remedies.extend(survey.namings.first().map(|_| ReadRemedy::other(by_id)));
        let text = format!("it has {count} rows {header}, but the data has {samples} samples");
        Err(ReadMessage::new(text, remedies))
    }
}

fn likely_keys<'a>(columns: &'a [Vec<String>], survey: &'a Survey) -> Vec<Key<'a>> {
    let mut keys = Vec::new();
    if survey.namings.is_empty() {
        return keys;
    }
    let tell_apart: Vec<bool> = survey.namings.iter().map(|(_, ids)| are_ids(ids)).collect();
    for (position, column) in columns.iter().enumerate() {
        let cells: HashSet<&String> = column.iter().filter(|cell| !cell.is_empty()).collect();
        // Ages and ranks can coincide with numbered samples, so numbers are ids only at the front of a table.
        let may_be_ids = 2 * cells.len() >= column.len()
            && ((position == 0 && columns.len() > 1)
                || !column[1..].iter().all(|it| is_number(it)));
        // Names in front are meant as ids, even if they are spelt unlike the data's.
        let holds_names = position == 0
            && columns.len() > 1
            && !column.iter().any(|it| is_number(it))
            && all_differ(column.iter().map(String::as_str));
        for ((label, ids), &tell_apart) in survey.namings.iter().zip(&tell_apart) {
            let has_its_name = column[0] == *label;
            let found = ids.iter().filter(|id| cells.contains(id)).count();
            let is_alike = found > 0 || (holds_names && !ids.iter().all(|id| is_number(id)));
            if has_its_name || (tell_apart && may_be_ids && is_alike) {
                keys.push(Key { label, ids, position, column, found, tell_apart, has_its_name });
            }
        }
    }
    keys
}

impl Key<'_> {
    /// The side table's row for each of the file's.
    fn rows(&self, survey: &Survey) -> Step<Vec<usize>> {
        let samples = || survey.numbers.iter().zip(self.ids);
        // Ids may repeat, if both files have them in one order.
        for top in [1, 0] {
            if samples().all(|(number, id)| self.column.get(top + number - 1) == Some(id)) {
                let mut rows = vec![0; survey.all_rows];
                samples().for_each(|(number, _)| rows[number - 1] = top + number - 1);
                return Ok(rows);
            }
        }
        let mut places: HashMap<&String, Option<usize>> = HashMap::new();
        for (row, id) in self.column.iter().enumerate() {
            places.entry(id).and_modify(|place| *place = None).or_insert(Some(row));
        }
        let mut rows = vec![0; survey.all_rows];
        for (number, id) in samples() {
            rows[number - 1] = match places.get(id) {
                Some(&Some(row)) => row,
                Some(None) => return Err(self.fault("more than one row", id, "leave just one")),
                None => return Err(self.fault("no row", id, "add it, spelt as in the data")),
            };
        }
        Ok(rows)
    }

    fn fault(&self, rows: &str, id: &str, remedy: &str) -> ReadMessage {
        let Self { position, found, .. } = self;
        ReadMessage::new(
            format!(
                "it has {rows} for the sample {}; its column {} matches {} in {found} of {} samples",
                quoted(id),
                position + 1,
                quoted(self.label),
                self.ids.len()
            ),
            [ReadRemedy::other(remedy), ReadRemedy::other("remove that column to go by position")],
        )
    }
}

/// Whether the first row of these `columns` is a header, if they show that by themselves.
pub fn shows_header(columns: &[Vec<String>]) -> Option<bool> {
    let recurs = |column: &Vec<String>| !column[0].is_empty() && column[1..].contains(&column[0]);
    let is_word_over_numbers = |column: &Vec<String>| {
        let mut given = column[1..].iter().filter(|cell| !cell.is_empty()).peekable();
        !is_number(&column[0]) && given.peek().is_some() && given.all(|cell| is_number(cell))
    };
    // pandas and R leave the corner above their row names empty.
    if columns[0][0].is_empty() || columns.iter().any(is_word_over_numbers) {
        return Some(true);
    } else if columns.iter().any(|column| recurs(column) || is_number(&column[0])) {
        return Some(false);
    }
    let [only] = columns else { return Some(true) };
    // Among classes that all come again, one that never does is their name.
    let mut counts: HashMap<&String, usize> = HashMap::new();
    only[1..].iter().for_each(|cell| *counts.entry(cell).or_default() += 1);
    (!counts.is_empty() && counts.values().all(|&count| count > 2)).then_some(true)
}
