//! The part that each column of a file plays, from what it holds and what the user asks.

use super::cell::{Cell, Spelling};
use super::columns::{ColumnKind, Survey};
use super::layouts::{self, is_tally};
use super::names::distinct;
use super::outline::{Outline, Promise};
use super::row::{Excerpt, Row};
use super::spare::Spare;
use super::top;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::options::{Decimal, Missing, ReadOptions};
use crate::selection::{NO_LABELS, Selection, stated_labels};

/// A column of a format that stores names and types.
pub struct Column {
    pub name: String,
    /// Whether its type makes it no measurement: text, a date, a category, pandas's index.
    pub is_label: bool,
    /// Its first cells, as a CSV file would have them. A null is empty.
    pub first: Vec<String>,
}

/// Which rows and columns of a file are names, labels or data. The lists hold positions of its columns.
pub struct Description {
    /// The names of all the columns, which differ.
    pub names: Vec<String>,
    pub has_header: bool,
    pub kinds: Vec<ColumnKind>,
    /// The columns that are read as numbers: any weights, then the measurements, then the categories.
    pub used: Vec<usize>,
    /// The column of weights.
    pub weights: Option<usize>,
    /// The columns that are carried along as labels, in the file's order.
    pub carried: Vec<usize>,
    /// The one of those that is the target or the colour.
    pub label: Option<usize>,
    /// The one that names the rows.
    pub naming: Option<usize>,
    /// One whose cells are joined to those names, once the table is transposed.
    pub suffix: Option<usize>,
    /// Categories, which are both used and carried.
    pub worded: Vec<usize>,
    /// Left out, on condition that no number comes in them. Only text has any.
    pub empty: Vec<usize>,
    /// How many rows of a text come before its data.
    pub start: usize,
    /// Those of them that say something of each column.
    pub label_rows: Vec<Row>,
    /// The names of the rows among the data that the user has said are labels.
    pub stated_rows: Vec<String>,
    pub promise: Option<Promise>,
    /// What was left out or taken for granted.
    pub notes: Vec<ReadMessage>,
}

impl Description {
    /// Of a text that starts with the rows of the `excerpt`.
    pub fn of_rows(excerpt: Excerpt, options: &ReadOptions) -> Step<Self> {
        let mut outline = top::outline(excerpt, options)?;
        let given = top::names(excerpt, &mut outline);
        Self::new(excerpt, outline, &given, None, options)
    }

    /// Of a file with these `columns`.
    pub fn of_columns(columns: &[Column], options: &ReadOptions) -> Step<Self> {
        let given: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let height = columns.iter().map(|column| column.first.len()).max().unwrap_or(0);
        let row = |i| {
            Row::of(columns.iter().map(|column| column.first.get(i).map_or("", String::as_str)))
        };
        let rows: Vec<Row> = std::iter::once(Row::of(&given)).chain((0..height).map(row)).collect();
        let known = layouts::recognise(&rows[..1], options.transpose);
        let outline = known.unwrap_or_else(|| Outline::plain(&rows, 0, true));
        let spelling = &Spelling::new(Some(Decimal::Point), options);
        let excerpt = Excerpt { rows: &rows, spelling, late: &[], line: &|_| None };
        Self::new(excerpt, outline, &given, Some(columns), options)
    }

    fn new(
        excerpt: Excerpt,
        outline: Outline,
        given: &[String],
        typed: Option<&[Column]>,
        options: &ReadOptions,
    ) -> Step<Self> {
        let has_header = !outline.levels.is_empty();
        let names = distinct(&given.iter().map(String::as_str).collect::<Vec<_>>());
        let (stated, stated_rows) = stated_labels(options, &names);
        let is_data = |row: &&Row| {
            let name = row.get(0);
            let is_remark =
                names.len() > 1 && row.filled_len() == 1 && excerpt.cell(row, 0) == Cell::Text;
            let is_label = stated_rows.iter().any(|stated| stated == name)
                || (options.transpose && !excerpt.has_numbers(row));
            !is_remark && !is_label && !is_tally(name)
        };
        let rows: Vec<&Row> = excerpt.rows[outline.start..].iter().filter(is_data).collect();
        let survey = Survey { excerpt, rows: &rows, names: given, has_header };

        let mut kinds = survey.kinds();
        for (kind, column) in kinds.iter_mut().zip(typed.unwrap_or_default()) {
            *kind = kind.as_typed(column.is_label);
        }
        let features = options.expected.as_deref().filter(|_| options.transpose);
        let called = |name: &&str| given.iter().position(|own| own.eq_ignore_ascii_case(name));
        let naming = features.and_then(|names| survey.column_of(names));
        let naming = naming.or_else(|| called(&outline.naming?));
        let leading = 0..outline.label_columns.min(names.len());
        let fixed = leading.chain(outline.label_names.iter().filter_map(called));
        for position in fixed.chain(stated.iter().copied()).chain(naming) {
            kinds[position] = kinds[position].as_typed(true);
        }
        let may_guess = outline.label_names.is_empty()
            && (outline.label_columns == 0 || outline.index_names.is_some())
            && !options.labels.iter().any(|item| item.trim() == NO_LABELS);
        let guesses = if may_guess {
            survey.find_axes(&mut kinds, &names, options.transpose)?
        } else {
            vec![]
        };

        let usual = (0..kinds.len()).filter(|&j| kinds[j] == ColumnKind::Numbers).collect();
        // The options of a table that is to be transposed choose among the file's rows.
        let choices = if options.transpose { &ReadOptions::default() } else { options };
        let selection = Selection::beside_labels(choices, &names, has_header, usual, &stated)?;
        if may_guess && has_header && outline.index_names.is_none() {
            let is_measured = |j: &usize| kinds[*j] == ColumnKind::Numbers;
            let mut data: Vec<usize> =
                selection.analysed().iter().copied().filter(is_measured).collect();
            data.sort_unstable();
            top::check_first_row(excerpt, given, &rows, &data)?;
        }

        if options.transpose
            && let Some(&last) = selection.used.last()
        {
            top::check_last_sample(&names[last])?;
        }

        let spare = Spare::of(&kinds, &selection);
        let mut notes = outline.notes;
        notes.extend(spare.notes(&names, selection.explicit, guesses, options));
        if may_guess
            && !selection.explicit
            && selection.analysed().contains(&0)
            && survey.is_counter(0)
        {
            let text = format!("{} counts the rows but was analysed", quoted(&names[0]));
            notes.push(ReadMessage::new(text, [ReadRemedy::ExcludeFirstColumn]));
        }
        let worded = selection.categories().to_vec();
        if typed.is_none() {
            notes.extend(gap_among_levels(&survey, &worded, &names, options)?);
        }
        let mut carried = [spare.labels, worded.clone()].concat();
        carried.sort_unstable();
        Ok(Self {
            names,
            has_header,
            naming: naming.or_else(|| naming_column(&carried, &survey, options.transpose)),
            suffix: outline.suffix.as_ref().and_then(called),
            kinds,
            used: selection.used,
            weights: selection.weights,
            carried,
            label: selection.label,
            worded,
            empty: spare.empty,
            start: outline.start,
            label_rows: outline.label_rows,
            stated_rows,
            promise: outline.promise,
            notes,
        })
    }
}

/// The first of the `carried` columns. Features are better named by anything than by a bare counter.
fn naming_column(carried: &[usize], survey: &Survey, is_transposed: bool) -> Option<usize> {
    let names_features = |&&position: &&usize| !is_transposed || !survey.is_counter(position);
    carried.iter().find(names_features).or(carried.first()).copied()
}

/// What to say if one of the `worded` columns has a gap that may be a level, as `NA` is of continents.
fn gap_among_levels(
    survey: &Survey,
    worded: &[usize],
    names: &[String],
    options: &ReadOptions,
) -> Step<Option<ReadMessage>> {
    let cells = survey.rows.iter().flat_map(|&row| worded.iter().map(move |&j| (row, j)));
    let mut gaps = cells.filter(|(row, j)| survey.excerpt.spelling.is_usual_gap(row.get(*j)));
    let Some((row, position)) = gaps.next() else { return Ok(None) };
    let text = format!(
        "{} at {}, in the column {}, is taken to mean that a value is missing",
        quoted(row.get(position)),
        survey.excerpt.place(row),
        quoted(&names[position])
    );
    let level = ReadRemedy::Give {
        option: "no-default-na",
        value: None,
        when: "if it is a category".into(),
    };
    if options.missing == Missing::Refuse {
        return Err(ReadMessage::new(text, [ReadRemedy::DropRows, ReadRemedy::FillMissing, level]));
    }
    Ok(Some(ReadMessage::new(text, [level])))
}
