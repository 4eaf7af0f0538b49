//! Which of a table's columns the options pick out.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed, quoted};
use crate::options::ReadOptions;
use crate::table::default_name;

/// What may stand between the two ends of a range of columns.
const RANGE_MARKS: [&str; 3] = [":", "..", "-"];

/// Among the labels, it says that no row or column is to be taken for an axis or a counter.
pub const NO_LABELS: &str = "none";
const AS_BED: &str = "save it as a .bed file with PLINK, so that its alleles can be matched";

/// Positions among a file's columns, from 0.
#[derive(Default)]
pub struct Selection {
    /// The columns that are read as numbers: any weights, then the measurements, then the categories.
    pub used: Vec<usize>,
    pub excluded: HashSet<usize>,
    pub label: Option<usize>,
    pub weights: Option<usize>,
    /// How many of the last of `used` hold categories.
    pub categorical: usize,
    /// Whether `used` was spelled out, so that nothing left over is a surprise.
    pub explicit: bool,
}

impl Selection {
    /// Chooses among `count` columns with no names.
    pub fn of_unnamed(options: &ReadOptions, count: usize) -> Step<Self> {
        refuse_label(options)?;
        if let Some(name) = options.labels.iter().find(|&name| name != NO_LABELS)
            && options.expected.is_none()
        {
            return Err(ReadMessage::new(
                format!("it is an array, and has no labels such as {}", quoted(name)),
                [ReadRemedy::ExcludeColumn],
            ));
        }
        let all = (0..count).collect();
        let names_no_column = options.columns.is_empty()
            && options.exclude.is_empty()
            && options.categorical.is_empty()
            && options.weights.is_none()
            && options.former_weights.is_none();
        if names_no_column && count > 0 {
            return Ok(Self { used: all, ..Self::default() });
        }
        let names: Vec<String> = (0..count).map(default_name).collect();
        Self::of(options, &names, false, all)
    }

    /// Chooses among columns called `names`, of which `usual` are used by default.
    pub fn of(
        options: &ReadOptions,
        names: &[String],
        has_header: bool,
        usual: Vec<usize>,
    ) -> Step<Self> {
        Self::beside_labels(options, names, has_header, usual, &[])
    }

    /// Chooses in the same way, but takes no measurements from the columns of `labels`.
    pub fn beside_labels(
        options: &ReadOptions,
        names: &[String],
        has_header: bool,
        usual: Vec<usize>,
        labels: &[usize],
    ) -> Step<Self> {
        let index = ColumnIndex::new(names);
        let label = index.find_one(options.label.as_ref(), "a target or a colour is")?;
        let weights = index.find_one(options.weights.as_ref(), "the weights are")?;
        let mut categorical = index.find_all(&options.categorical)?;
        let mut excluded: HashSet<usize> = index.find_all(&options.exclude)?.into_iter().collect();
        for (position, role) in [(label, "the target or colour"), (weights, "the weights")] {
            let Some(position) = position else { continue };
            if categorical.contains(&position) {
                let text = format!("{} is set aside as {role}", quoted(&names[position]));
                return Err(ReadMessage::new(text, [ReadRemedy::NotCategorical]));
            }
            excluded.remove(&position);
        }
        if let Some(position) = weights
            && weights == label
        {
            let name = quoted(&names[position]);
            return Err(format!("{name} cannot be both the weights and a target or colour").into());
        }

        let expected = if has_header { options.expected.as_deref() } else { None };
        let explicit = !options.columns.is_empty() || expected.is_some();
        // To rename or reorder variants would hide that they may count another allele.
        let with_sound_remedy = |fault: ReadMessage| match options.alleles {
            Some(_) => ReadMessage::new(fault.text, [ReadRemedy::other(AS_BED)]),
            None => fault,
        };
        let asked_for = || index.find_listed(&options.columns, expected).map_err(with_sound_remedy);
        let mut used = if explicit { asked_for()? } else { usual };
        let mut taken = excluded.clone();
        taken.extend(label);
        taken.extend(weights);
        categorical.retain(|&position| taken.insert(position));
        taken.extend(labels);
        used.retain(|&position| taken.insert(position));
        if let Some(former) = options.former_weights
            && !explicit
            && used.len() + categorical.len() == former.others + 1
        {
            used.retain(|&position| position != former.position);
        }
        used.extend(&categorical);
        if used.is_empty() {
            return Err(ReadMessage::new(
                format!("no column of numbers is left among {}", listed(names)),
                [ReadRemedy::other("check the file"), ReadRemedy::ChooseColumns],
            ));
        }
        if let Some(position) = weights {
            used.insert(0, position);
        }
        Ok(Self { used, excluded, label, weights, categorical: categorical.len(), explicit })
    }

    /// The columns of categories.
    pub fn categories(&self) -> &[usize] {
        &self.used[self.used.len() - self.categorical..]
    }

    /// The columns that are analysed: those that are used, but for the weights.
    pub fn analysed(&self) -> &[usize] {
        &self.used[usize::from(self.weights.is_some())..]
    }
}

/// The labels that the user has stated: the positions of those among the columns called `names`, and
/// the others, which may be rows.
pub fn stated_labels(options: &ReadOptions, names: &[String]) -> (Vec<usize>, Vec<String>) {
    let (mut columns, mut others) = (Vec::new(), Vec::new());
    if options.labels.is_empty() {
        return (columns, others);
    }
    let index = ColumnIndex::new(names);
    for item in options.labels.iter().map(|item| item.trim()) {
        match index.find_range(item) {
            Ok(range) => columns.extend(range),
            Err(_) if item == NO_LABELS => {}
            Err(_) => others.push(item.into()),
        }
    }
    (columns, others)
}

/// Refuses a column of labels, for a table that is all numbers.
pub fn refuse_label(options: &ReadOptions) -> Step<()> {
    let Some(name) = &options.label else { return Ok(()) };
    Err(ReadMessage::new(
        format!("it cannot hold a column of labels such as {}", quoted(name)),
        [ReadRemedy::other("give a CSV, .xlsx or Parquet file")],
    ))
}

/// Finds columns as users write them.
struct ColumnIndex<'a> {
    names: &'a [String],
    positions: HashMap<&'a str, usize>,
    /// Whether some names are small numbers, so that a number cannot also be a position.
    has_numbers_for_names: bool,
}

impl<'a> ColumnIndex<'a> {
    fn new(names: &'a [String]) -> Self {
        let is_small_number =
            |name: &String| name.parse().is_ok_and(|number: usize| number <= names.len());
        Self {
            names,
            positions: names.iter().map(String::as_str).zip(0..).collect(),
            has_numbers_for_names: names.iter().any(is_small_number),
        }
    }

    /// The column with this name, or at this position from 1.
    fn find(&self, item: &str) -> Option<usize> {
        if let Some(&position) = self.positions.get(item) {
            return Some(position);
        }
        let number: usize = item.parse().ok()?;
        let is_position = !self.has_numbers_for_names && (1..=self.names.len()).contains(&number);
        if is_position { Some(number - 1) } else { None }
    }

    /// The columns of a name, a position or a range.
    fn find_range(&self, item: &str) -> Step<RangeInclusive<usize>> {
        if let Some(position) = self.find(item) {
            return Ok(position..=position);
        }
        for mark in RANGE_MARKS {
            if let Some((first, last)) = item.split_once(mark)
                && let Some(first) = self.find(first)
                && let Some(last) = self.find(last)
                && first <= last
            {
                return Ok(first..=last);
            }
        }
        let positions = if self.has_numbers_for_names {
            String::new()
        } else {
            format!(", a position from 1 to {},", self.names.len())
        };
        let names = listed(self.names);
        Err(ReadMessage::new(
            format!("there is no column {}", quoted(item)),
            [ReadRemedy::other(format!("give a name ({names}){positions} or a range FIRST:LAST"))],
        ))
    }

    fn find_all(&self, items: &[String]) -> Step<Vec<usize>> {
        let mut positions = Vec::new();
        for item in items {
            positions.extend(self.find_range(item.trim())?);
        }
        Ok(positions)
    }

    /// The single column of `item`, if that is given. A refusal of a range starts with the `subject`.
    fn find_one(&self, item: Option<&String>, subject: &str) -> Step<Option<usize>> {
        let Some(item) = item else { return Ok(None) };
        let (first, last) = self.find_range(item.trim())?.into_inner();
        if first != last {
            return Err(format!("{subject} one column, and not a range").into());
        }
        Ok(Some(first))
    }

    /// The columns of `items`, or if there are none, those with the `expected` names. Columns that bear
    /// just the expected names go in the expected order, however they were listed.
    fn find_listed(&self, items: &[String], expected: Option<&[String]>) -> Step<Vec<usize>> {
        let Some(expected) = expected else { return self.find_all(items) };
        if items.is_empty() {
            return self.find_exactly(expected);
        }
        let listed = self.find_all(items)?;
        if let Ok(in_order) = self.find_exactly(expected)
            && HashSet::<&usize>::from_iter(&in_order) == HashSet::from_iter(&listed)
        {
            return Ok(in_order);
        }
        Ok(listed)
    }

    fn find_exactly(&self, wanted: &[String]) -> Step<Vec<usize>> {
        let absent: Vec<&String> =
            wanted.iter().filter(|name| !self.positions.contains_key(name.as_str())).collect();
        if !absent.is_empty() {
            let rename = ReadRemedy::other(format!("rename its columns ({})", listed(self.names)));
            return Err(ReadMessage::new(
                format!("it lacks the model's columns {}", listed(&absent)),
                [rename, ReadRemedy::ListColumnsInOrder],
            ));
        }
        Ok(wanted.iter().map(|name| self.positions[name.as_str()]).collect())
    }
}
