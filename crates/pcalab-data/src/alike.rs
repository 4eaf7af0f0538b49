//! Reading a file with what was stated of a model's own, as far as that suits it.
//!
//! The new file may be of the same kind, or a plain table, or anything between. So the start of it is
//! read with all the statements, and then with ever fewer, until it shows the model's columns. Their
//! names prove that the right lines were skipped and the table is the right way up. Whatever is not
//! proved must make no difference, or else the user is asked.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use pcalab::Model;

use crate::block::{Block, Blocks, Numbers};
use crate::dataset::{Dataset, Need, name_of};
use crate::error::{Error, Result, Step};
use crate::formats;
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::ReadOptions;
use crate::origin::Origin;
use crate::stated::Statements;
use crate::table::Names;

/// About how many cells of two readings are compared.
const COMPARED_CELLS: usize = 50_000;

/// An option under which a file of another kind can be misread with no error.
struct Doubt {
    option: &'static str,
    /// Two values, of which the first that is not the model's is suggested in its place.
    otherwise: [&'static str; 2],
    is_settled_by_names: bool,
}

const DOUBTS: [Doubt; 5] = [
    Doubt { option: "transpose", otherwise: ["no", "yes"], is_settled_by_names: true },
    Doubt { option: "skip", otherwise: ["0", "1"], is_settled_by_names: true },
    Doubt { option: "header", otherwise: ["yes", "no"], is_settled_by_names: true },
    Doubt { option: "decimal", otherwise: ["point", "comma"], is_settled_by_names: false },
    Doubt { option: "encoding", otherwise: ["utf-8", "latin1"], is_settled_by_names: false },
];

impl Dataset {
    /// Opens a file of new rows for a `model`. Where the `options` say nothing of its layout, what was
    /// stated of the model's own file is used if it suits this one.
    pub fn open_like(
        model: &Model,
        path: &Path,
        options: &ReadOptions,
        need: Need,
    ) -> Result<Self> {
        let name = name_of(path);
        let refusal = |fault| Error::content(&name, fault);
        let (options, stated) = unsettled(options, &model.gaps().layout).map_err(refusal)?;
        if stated.is_empty() {
            return Self::open(path, &options, need);
        }
        let origin = Origin::open(path).and_then(Origin::repeatable);
        let origin = origin.map_err(pcalab::Error::io("read", path))?;
        let width = model.n_inputs() - model.preprocessing().indicators + model.categories().len();
        let search = Search { origin: &origin, options, width };
        let options = search.options_for(stated).map_err(refusal)?;
        Self::of(&name, origin, &options, need)
    }
}

/// The `options` with the model's words for a missing value, which go with every file, and those of
/// its other statements that the options leave open.
fn unsettled(options: &ReadOptions, layout: &Statements) -> Step<(ReadOptions, Statements)> {
    let mut options = options.clone();
    let mut stated = Statements::new();
    for (name, values) in layout {
        if !options.leave_open(name)? {
            continue;
        }
        let with_it = options.clone().with_stated(name, values)?;
        if name == "no-default-na" {
            options = with_it;
        } else {
            stated.insert(name.clone(), values.clone());
        }
    }
    Ok((options, stated))
}

/// The start of a file, in a reading that gives as many columns as the model takes.
struct Glimpse {
    stated: Statements,
    has_header: bool,
    has_models_names: bool,
    /// Its first rows, or `None` if there is a fault in them. They are empty for a mapped array.
    start: Option<Block>,
}

impl Glimpse {
    /// How much speaks for it.
    fn merit(&self) -> (bool, bool) {
        (self.has_models_names, self.start.is_some())
    }

    /// Whether both give rows, and those are not the same.
    fn conflicts_with(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (&self.start, &other.start) else { return false };
        let bits = |block: &Block| Vec::from_iter(block.values.iter().map(|value| value.to_bits()));
        let is_turned = |glimpse: &Self| glimpse.stated.contains_key("transpose");
        is_turned(self) != is_turned(other)
            || bits(ours) != bits(theirs)
            || ours.labels != theirs.labels
    }
}

/// The search for the statements that suit a file.
struct Search<'a> {
    origin: &'a Origin,
    options: ReadOptions,
    /// How many columns the model takes, with each column of categories as one.
    width: usize,
}

impl Search<'_> {
    /// The options to read it with. If no reading suits it, they are those whose error will say most.
    fn options_for(mut self, mut stated: Statements) -> Step<ReadOptions> {
        // Another sheet or layer may well have the same columns, so a fault in this one is no reason to try it.
        if let Some(part) = stated.remove("part") {
            let with_part = self.options.clone().with_stated("part", &part)?;
            let is_absent = |fault: ReadMessage| fault.remedies.contains(&ReadRemedy::ChoosePart);
            if !formats::open(self.origin, &with_part).is_err_and(is_absent) {
                self.options = with_part;
            }
        }
        if stated.is_empty() {
            return Ok(self.options);
        }
        let Some(mut chosen) = self.best(&stated) else { return self.unsuited(&stated) };
        for doubt in &DOUBTS {
            chosen = self.settle(doubt, chosen)?;
        }
        self.with(&chosen.stated)
    }

    /// The reading of most merit, and among those, the one that keeps most of what was `stated`.
    fn best(&self, stated: &Statements) -> Option<Glimpse> {
        let most_merit = (self.options.expected.is_some(), true);
        let mut best: Option<Glimpse> = None;
        for glimpse in subsets(stated).filter_map(|subset| self.glimpse(subset)) {
            if glimpse.merit() == most_merit {
                return Some(glimpse);
            }
            if best.as_ref().is_none_or(|best| glimpse.merit() > best.merit()) {
                best = Some(glimpse);
            }
        }
        best
    }

    /// The `chosen` reading or the one without the option in `doubt`, if it is clear which is right.
    fn settle(&self, doubt: &Doubt, chosen: Glimpse) -> Step<Glimpse> {
        let mut others = chosen.stated.clone();
        let Some(value) = others.remove(doubt.option) else { return Ok(chosen) };
        if doubt.is_settled_by_names && chosen.has_models_names {
            return Ok(chosen);
        }
        let is_rival =
            |other: &Glimpse| other.merit() == chosen.merit() && other.conflicts_with(&chosen);
        let Some(rival) = self.glimpse(others).filter(is_rival) else { return Ok(chosen) };
        // The model's file had names, so one with none is of another kind.
        let lacks_names = self.options.expected.is_some() && !chosen.has_header;
        if doubt.is_settled_by_names && lacks_names && !rival.has_header {
            return Ok(rival);
        }
        Err(ReadMessage::new(
            "it can be read as the model's own file was, or as it stands, and the two differ",
            [
                give(doubt.option, &value[0], "if it is like that file"),
                give(doubt.option, doubt.other_than(&value[0]), "if it is not"),
            ],
        ))
    }

    /// The options with all that was `stated`. If those fail at once, the fault says how to do without them.
    fn unsuited(&self, stated: &Statements) -> Step<ReadOptions> {
        let options = self.with(stated)?;
        let Err(mut fault) = formats::open(self.origin, &options) else { return Ok(options) };
        for doubt in &DOUBTS {
            let Some(value) = stated.get(doubt.option) else { continue };
            let when = "if it is unlike the model's own file in that";
            fault.remedies.push(give(doubt.option, doubt.other_than(&value[0]), when));
        }
        Err(fault)
    }

    fn with(&self, stated: &Statements) -> Step<ReadOptions> {
        let options = self.options.clone();
        stated.iter().try_fold(options, |options, (name, values)| options.with_stated(name, values))
    }

    fn glimpse(&self, stated: Statements) -> Option<Glimpse> {
        let (opened, _) = formats::open(self.origin, &self.with(&stated).ok()?).ok()?;
        if opened.columns.len() != self.width {
            return None;
        }
        let start = match opened.numbers {
            Numbers::Blocks(blocks, _) => first_rows(blocks, self.width).ok(),
            _ => Some(Block::default()),
        };
        Some(Glimpse {
            stated,
            has_header: opened.columns.header().is_some(),
            has_models_names: self.are_expected(&opened.columns),
            start,
        })
    }

    fn are_expected(&self, columns: &Names) -> bool {
        let (Some(names), Some(expected)) = (columns.header(), &self.options.expected) else {
            return false;
        };
        HashSet::<&String>::from_iter(names) == HashSet::from_iter(expected)
    }
}

impl Doubt {
    fn other_than(&self, value: &str) -> &'static str {
        let [first, second] = self.otherwise;
        if value.eq_ignore_ascii_case(first) { second } else { first }
    }
}

fn give(option: &'static str, value: &str, when: &str) -> ReadRemedy {
    ReadRemedy::Give { option, value: Some(value.into()), when: when.into() }
}

/// All the subsets of what was `stated`, from the largest down.
fn subsets(stated: &Statements) -> impl Iterator<Item = Statements> {
    let mut masks = Vec::from_iter(0..1u32 << stated.len());
    masks.sort_by_key(|mask| Reverse(mask.count_ones()));
    masks.into_iter().map(|mask| {
        let kept = stated.iter().enumerate().filter(|(place, _)| mask >> place & 1 == 1);
        kept.map(|(_, (name, values))| (name.clone(), values.clone())).collect()
    })
}

/// The first rows of `width`, wherever the `blocks` happen to end.
fn first_rows(mut blocks: Box<dyn Blocks>, width: usize) -> Step<Block> {
    let rows = (COMPARED_CELLS / width).max(2);
    let mut start = Block::default();
    while start.values.len() < rows * width
        && let Some(block) = blocks.next()?
    {
        start.append(block, width);
    }
    start.values.truncate(rows * width);
    for label in &mut start.labels {
        label.cells.truncate(rows);
    }
    Ok(start)
}
