//! Working out, from the first rows of a text, what each of its columns is for.

use super::cell::{Cell, number};
use super::columns::{ColumnKind, Survey, counts_rows, starts_with_ids};
use super::dialect::{Dialect, Row, SEPARATORS};
use super::header::Preamble;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::{Decimal, ReadOptions};
use crate::selection::Selection;
use crate::table::Names;

/// How a text is to be read. The lists hold positions of columns.
pub struct Layout {
    /// The separator and the decimal mark, without the `codes`.
    pub dialect: Dialect<'static>,
    /// The user's codes for a missing value, as text and as numbers.
    pub codes: Vec<(String, Option<f64>)>,
    /// The names of all the columns.
    pub names: Vec<String>,
    pub has_header: bool,
    /// The columns that are read as numbers.
    pub used: Vec<usize>,
    /// The column of weights, which is the first that is used.
    pub weights: Option<usize>,
    /// The columns that are carried along as labels.
    pub carried: Vec<usize>,
    /// The one of those that the options asked for.
    pub label: Option<usize>,
    /// Categories, which are both used and carried. Their numbers only mark their gaps.
    pub worded: Vec<usize>,
    /// Left out, on condition that they stay empty.
    pub empty: Vec<usize>,
    /// Whether a row of empty cells is a sample with no values, and not a spacer.
    pub hollow_is_sample: bool,
    /// The bytes of titles and header before the rows of data.
    pub data_offset: usize,
    /// What was left out or taken for granted.
    pub notes: Vec<ReadMessage>,
}

/// The first rows of a text.
struct Head {
    dialect: Dialect<'static>,
    rows: Vec<Row>,
    preamble: Preamble,
}

impl Head {
    /// A text that `is_generated` from another format has commas between its cells, and decimal points.
    fn read(text: &str, options: &ReadOptions, is_generated: bool) -> Step<Self> {
        let (dialect, rows) = if is_generated {
            Dialect::detect(text, b",", Some(Decimal::Point))
        } else {
            Dialect::detect(text, &SEPARATORS, options.decimal)
        };
        let Some(first) = rows.first() else { return Err("it is empty".into()) };
        let has_numbers =
            rows.iter().flat_map(Row::cells).any(|cell| dialect.cell(cell).is_numeric());
        let preamble = if has_numbers {
            Preamble::find(text, &rows, dialect, options.header)?
        } else if !options.categorical.is_empty() {
            Preamble::of_words(&rows, options.header)
        } else {
            let start = quoted(first.get(0));
            return Err(format!("it has no rows of numbers; its first line starts {start}").into());
        };
        if rows.len() <= preamble.titles + usize::from(preamble.header) {
            return Err("it has no rows of numbers".into());
        }
        Ok(Self { dialect, rows, preamble })
    }

    fn header(&self) -> Option<&Row> {
        if self.preamble.header { Some(&self.rows[self.preamble.titles]) } else { None }
    }

    /// The rows of data, of which there is at least one.
    fn data(&self) -> &[Row] {
        &self.rows[self.preamble.titles + usize::from(self.preamble.header)..]
    }

    /// Where the data starts. Rows of empty cells count among it, unless they only part it from a title.
    fn data_offset(&self) -> usize {
        let first = &self.data()[0];
        let follows_a_title = self.preamble.titles > 0 && !self.preamble.header;
        if follows_a_title { first.offset } else { first.after_previous }
    }

    /// The notes on what stands above the data in `text`.
    fn notes(&self, text: &str, options: &ReadOptions) -> Vec<ReadMessage> {
        let mut notes = Vec::new();
        if self.preamble.titles > 0 {
            let line = self.rows[self.preamble.titles].line(text);
            notes.push(format!("the text above line {line} was skipped as a title").into());
        }
        if !self.preamble.header && options.header.is_none() {
            let text = "the first row was read as data";
            notes.push(ReadMessage::new(text, [ReadRemedy::ConfirmHeader]));
        }
        notes
    }

    fn first_column(&self) -> impl Iterator<Item = Cell> + Clone {
        self.data().iter().map(|row| self.dialect.cell(row.get(0)))
    }
}

/// The columns that are neither used nor excluded, by what they hold.
#[derive(Default)]
struct Spare {
    numbers: Vec<usize>,
    labels: Vec<usize>,
    empty: Vec<usize>,
}

impl Spare {
    fn of(kinds: &[ColumnKind], selection: &Selection) -> Self {
        let mut is_spare = vec![true; kinds.len()];
        for &position in selection.used.iter().chain(&selection.excluded) {
            is_spare[position] = false;
        }
        let mut spare = Self::default();
        for position in (0..kinds.len()).filter(|&position| is_spare[position]) {
            match kinds[position] {
                _ if selection.label == Some(position) => spare.labels.push(position),
                ColumnKind::Text | ColumnKind::Id => spare.labels.push(position),
                ColumnKind::Numbers => spare.numbers.push(position),
                // Where the columns were spelled out, the others may hold what they like.
                ColumnKind::Empty if selection.explicit => {}
                ColumnKind::Empty => spare.empty.push(position),
            }
        }
        spare
    }

    /// The notes on those that the user may not expect to be left out.
    fn notes(&self, names: &[String], explicit: bool, options: &ReadOptions) -> Vec<ReadMessage> {
        let mut notes = Vec::new();
        let mut note = |fate: &str, positions: &[usize]| {
            let names: Vec<&String> = positions.iter().map(|&position| &names[position]).collect();
            if !names.is_empty() {
                notes.push(format!("{fate}: {}", listed(&names)).into());
            }
        };
        if options.columns.is_empty() {
            note("left out as not in the model", &self.numbers);
        }
        if !explicit {
            let fate = if options.transpose { "taken as names" } else { "kept as labels" };
            note(&format!("{fate}, not analysed"), &self.labels);
        }
        note("left out as empty", &self.empty);
        notes
    }
}

/// A code for a missing value, as text and as a number with either decimal mark.
fn parse_code(code: &str) -> (String, Option<f64>) {
    let code = code.trim();
    (code.into(), number(code, Decimal::Point).or_else(|| number(code, Decimal::Comma)))
}

impl Layout {
    /// The layout of the file that starts with `text`.
    pub fn find(text: &str, options: &ReadOptions, is_generated: bool) -> Step<Self> {
        let head = Head::read(text, options, is_generated)?;
        let has_header = head.preamble.header;
        let codes: Vec<_> = options.codes.iter().map(|code| parse_code(code)).collect();
        let dialect = Dialect { codes: &codes, ..head.dialect };
        let Survey { names, mut kinds } = Survey::of(head.header(), head.data(), dialect);
        let lacks_names = options.transpose && has_header && !kinds.contains(&ColumnKind::Text);
        if lacks_names && starts_with_ids(head.data()) {
            kinds[0] = ColumnKind::Id;
        }
        let usual = (0..kinds.len()).filter(|&j| kinds[j] == ColumnKind::Numbers).collect();
        let selection = Selection::of(options, &names, has_header, usual)?;
        let spare = Spare::of(&kinds, &selection);

        let mut notes = head.notes(text, options);
        let first_is_analysed = !selection.explicit && selection.analysed().contains(&0);
        if first_is_analysed && counts_rows(head.first_column()) {
            let text = format!("{} counts the rows but was analysed", quoted(&names[0]));
            notes.push(ReadMessage::new(text, [ReadRemedy::ExcludeFirstColumn]));
        }
        notes.extend(spare.notes(&names, selection.explicit, options));

        let worded = selection.categories().to_vec();
        let mut carried = [spare.labels, worded.clone()].concat();
        carried.sort_unstable();
        // Where rows have labels, a sample would have one. Where they have none, only their places tell
        // them apart.
        let hollow_is_sample =
            carried.is_empty() && options.missing.allows_empty_rows() && !options.transpose;
        Ok(Self {
            dialect: head.dialect,
            codes,
            names,
            has_header,
            used: selection.used,
            weights: selection.weights,
            carried,
            label: selection.label,
            worded,
            empty: spare.empty,
            hollow_is_sample,
            data_offset: head.data_offset(),
            notes,
        })
    }

    /// What the columns that are used are called.
    pub fn used_names(&self) -> Names {
        if self.has_header {
            Names::Header(self.used.iter().map(|&position| self.names[position].clone()).collect())
        } else {
            Names::Positions(self.used.clone())
        }
    }
}
