//! Delimited text. The first rows settle the layout, and one pass reads the rest by it.

mod body;
mod cell;
mod columns;
mod dialect;
mod header;
mod pieces;
mod plain;
mod reading;
mod transposed;

use pcalab::Precision;

use self::body::Layout;
pub use self::cell::{as_text, number};
use self::columns::{Columns, Kind, counts_rows, starts_with_ids};
pub use self::columns::{distinct, is_id_name};
use self::dialect::{Dialect, Row, SEPARATORS};
use self::header::Preamble;
use self::pieces::Pieces;
use self::reading::Reading;
pub use self::transposed::transpose;
use crate::block::{Numbers, Opened};
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::{Decimal, ReadOptions};
use crate::origin::Bytes;
use crate::selection::{Selection, refuse_label};
use crate::table::Names;

/// What another format knows of the text that it has been turned into.
#[derive(Default)]
pub struct Known {
    /// Whether commas part its cells, and points mark its decimals.
    pub is_generated: bool,
    /// What the user should be told of it.
    pub note: Option<ReadMessage>,
}

pub fn open(bytes: Bytes, options: &ReadOptions, known: Known) -> Step<Opened> {
    if !options.transpose {
        let (columns, categorical, reading) = lay_out(bytes, options, known)?;
        return Ok(Opened {
            columns,
            categorical,
            numbers: Numbers::Blocks(Box::new(reading), Precision::F64),
        });
    }
    refuse_label(options)?;
    let every_sample = ReadOptions {
        columns: vec![],
        exclude: vec![],
        categorical: vec![],
        weights: None,
        expected: None,
        ..options.clone()
    };
    let (samples, _, reading) = lay_out(bytes, &every_sample, known)?;
    let empty =
        reading.empty_samples(samples.header().is_some(), options.missing.allows_empty_rows());
    transpose(samples, empty, reading, options)
}

/// The columns, how many of them hold categories, and the rows.
fn lay_out(bytes: Bytes, options: &ReadOptions, known: Known) -> Step<(Names, usize, Reading)> {
    let mut pieces = Pieces::new(bytes);
    let start = pieces.head()?;
    let text = start.text()?;
    let (dialect, head) = match known.is_generated {
        true => Dialect::detect(text, b",", Some(Decimal::Point)),
        false => Dialect::detect(text, &SEPARATORS, options.decimal),
    };
    let code = |code: &String| {
        (
            code.trim().to_owned(),
            cell::number(code.trim(), Decimal::Point)
                .or_else(|| cell::number(code.trim(), Decimal::Comma)),
        )
    };
    let codes: Vec<_> = options.codes.iter().map(code).collect();
    if head.is_empty() {
        return Err("it is empty".into());
    }
    let has_numbers = head.iter().flat_map(Row::cells).any(|cell| dialect.cell(cell).is_numeric());
    let Preamble { titles, header } = match has_numbers {
        true => Preamble::find(text, &head, dialect, options.header)?,
        false if !options.categorical.is_empty() => Preamble::of_words(&head, options.header),
        false => {
            return Err(format!(
                "it has no rows of numbers; its first line starts {}",
                quoted(head[0].get(0))
            )
            .into());
        }
    };
    let first_data = titles + usize::from(header);
    if head.len() <= first_data {
        return Err("it has no rows of numbers".into());
    }
    // Rows of empty cells count among the rows, unless they only part a title from the table.
    let first = &head[first_data];
    pieces.take(if header || titles == 0 { first.after_previous } else { first.offset });
    let Columns { names, mut kinds } = Columns::find(
        header.then(|| &head[titles]),
        &head[first_data..],
        Dialect { codes: &codes, ..dialect },
    );
    if options.transpose
        && header
        && !kinds.contains(&Kind::Text)
        && starts_with_ids(&head[first_data..])
    {
        kinds[0] = Kind::Id;
    }
    let usual = (0..kinds.len()).filter(|&j| kinds[j] == Kind::Numbers).collect();
    let choice = Selection::of(options, &names, header, usual)?;
    choice.label.iter().for_each(|&position| kinds[position] = Kind::Text);

    let mut spare = vec![true; names.len()];
    choice.used.iter().chain(&choice.excluded).for_each(|&position| spare[position] = false);
    let spare_of_kind = |wanted: &[Kind]| -> Vec<usize> {
        (0..kinds.len()).filter(|&j| spare[j] && wanted.contains(&kinds[j])).collect()
    };
    let empty = if choice.explicit { vec![] } else { spare_of_kind(&[Kind::Empty]) };
    let carried = spare_of_kind(&[Kind::Text, Kind::Id]);
    let worded = choice.used[choice.used.len() - choice.categorical..].to_vec();

    let names_at =
        |positions: &[usize]| positions.iter().map(|&j| names[j].clone()).collect::<Vec<_>>();
    let mut notes = Vec::from_iter(known.note);
    if titles > 0 {
        notes.push(
            format!("the text above line {} was skipped as a title", head[titles].line(text))
                .into(),
        );
    }
    if !header && options.header.is_none() {
        notes.push(ReadMessage::new("the first row was read as data", [ReadRemedy::ConfirmHeader]));
    }
    let first_column = head[first_data..].iter().map(|row| dialect.cell(row.get(0)));
    if !choice.explicit && choice.analysed().contains(&0) && counts_rows(first_column) {
        let text = format!("{} counts the rows but was analysed", quoted(&names[0]));
        notes.push(ReadMessage::new(text, [ReadRemedy::ExcludeFirstColumn]));
    }
    let unused = spare_of_kind(&[Kind::Numbers]);
    if options.columns.is_empty() && !unused.is_empty() {
        notes.push(format!("left out as not in the model: {}", listed(&names_at(&unused))).into());
    }
    if !carried.is_empty() && !choice.explicit {
        let fate = if options.transpose { "taken as names" } else { "kept as labels" };
        notes.push(format!("{fate}, not analysed: {}", listed(&names_at(&carried))).into());
    }
    if !empty.is_empty() {
        notes.push(format!("left out as empty: {}", listed(&names_at(&empty))).into());
    }
    let columns = if header {
        Names::Header(names_at(&choice.used))
    } else {
        Names::Positions(choice.used.clone())
    };
    let label = choice.label.map(|position| names[position].clone());
    let mut carried = [carried, worded.clone()].concat();
    carried.sort_unstable();
    // Where rows have labels, a sample would have one. Where they have none, only their places tell them apart.
    let hollow_is_sample =
        carried.is_empty() && options.missing.allows_empty_rows() && !options.transpose;
    let used = choice.used;
    let layout = Layout {
        dialect,
        codes,
        names,
        used,
        weights: choice.weights,
        carried,
        worded,
        empty,
        hollow_is_sample,
    };
    Ok((columns, choice.categorical, Reading::new(pieces, layout, notes, label)))
}
