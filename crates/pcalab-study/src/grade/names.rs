//! Matching the entries of an answer to the data's columns or rows, by their names.

use std::collections::{HashMap, HashSet};

use pcalab_data::{Table, quoted};

/// The names that the data has.
#[derive(Clone, Debug, Default)]
pub struct DataNames {
    /// One for each column, if they have any.
    pub columns: Option<Vec<String>>,
    /// Each column of labels, with a cell for each row.
    pub rows: Vec<Vec<String>>,
}

impl DataNames {
    /// Those of a `table`.
    pub fn of_table(table: &Table) -> Self {
        let rows = table.labels.iter().map(|label| label.cells.clone()).collect();
        Self { columns: table.header().map(Vec::from), rows }
    }
}

/// What the names say of the order of an answer's entries.
pub enum Match {
    /// One of the two has no names, so the entries go by position.
    Unnamed,
    /// The place in the answer of each of the data's names.
    Places(Vec<usize>),
    /// The answer has no entry with the first name, and the data none with the second.
    Disagreement(String, String),
}

impl Match {
    /// Each of `data` and `answer` holds some lists of names, all of one length. Any two that agree will do.
    pub fn of(data: &[Vec<String>], answer: &[Vec<String>]) -> Self {
        let [data, answer] = [data, answer].map(identifying);
        // An answer's own numbering says nothing of the data's names, even if those are numbers too.
        let answer: Vec<_> = answer.into_iter().filter(|names| !is_numbering(names)).collect();
        let pairs = || data.iter().flat_map(|ours| answer.iter().map(move |theirs| (ours, theirs)));
        for spelling in [str::to_owned, plain] {
            if let Some(found) = pairs().find_map(|(ours, theirs)| places(ours, theirs, spelling)) {
                return Self::Places(found);
            }
        }
        let Some((ours, theirs)) = pairs().find(|(ours, _)| !is_numbering(ours)) else {
            return Self::Unnamed;
        };
        Self::Disagreement(first_absent(ours, theirs), first_absent(theirs, ours))
    }
}

/// The `lists` whose names all differ. Two may do that only together, as plink's ids of family and person do.
fn identifying(lists: &[Vec<String>]) -> Vec<Vec<String>> {
    let is_needed = |pair: &&[Vec<String>]| !pair.iter().any(|names| is_numbering(names));
    let joined = |pair: &[Vec<String>]| {
        pair[0].iter().zip(&pair[1]).map(|(a, b)| format!("{a} {b}")).collect()
    };
    let mut lists: Vec<Vec<String>> =
        lists.iter().cloned().chain(lists.windows(2).filter(is_needed).map(joined)).collect();
    lists.retain(|names| names.iter().collect::<HashSet<_>>().len() == names.len());
    lists
}

/// Whether `names` only count, as 0, 1, 2 or V1, V2, V3 do.
fn is_numbering(names: &[String]) -> bool {
    let counts = |prefix: &str, start: usize| {
        names.iter().zip(start..).all(|(name, count)| *name == format!("{prefix}{count}"))
    };
    ["", "V", "X", "x"].iter().any(|prefix| counts(prefix, 0) || counts(prefix, 1))
}

/// What is left of a `name` after R has respelt it: `sepal length` as `sepal.length`, or `1990` as `X1990`.
fn plain(name: &str) -> String {
    let unmarked = name.strip_prefix('X').filter(|rest| !rest.starts_with(char::is_alphabetic));
    unmarked.unwrap_or(name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Where each of `ours` is among `theirs`, if each has a place of its own under this `spelling`.
fn places(ours: &[String], theirs: &[String], spelling: fn(&str) -> String) -> Option<Vec<usize>> {
    let mut unclaimed: HashMap<String, usize> =
        theirs.iter().map(|name| spelling(name)).zip(0..).collect();
    ours.iter().map(|name| unclaimed.remove(&spelling(name))).collect()
}

/// The first of `names` that is not among `others`, for a message.
fn first_absent(names: &[String], others: &[String]) -> String {
    let absent = |spelling: fn(&str) -> String| {
        let others: HashSet<String> = others.iter().map(|name| spelling(name)).collect();
        names.iter().find(|name| !others.contains(&spelling(name)))
    };
    absent(plain).or_else(|| absent(str::to_owned)).map(|name| quoted(name)).unwrap_or_default()
}
