//! What the names of rows and columns say of them.

use std::collections::{HashMap, HashSet};

use crate::table::default_name;

/// Whether a column of whole numbers with this name tells the rows apart.
pub fn is_id_name(name: &str) -> bool {
    const NAMES: [&str; 8] = ["id", "index", "row", "rowid", "rownames", "row.names", "no.", "#"];
    let lower = name.to_lowercase();
    let ends_camel =
        |ending| name.strip_suffix(ending).is_some_and(|stem| stem.ends_with(char::is_lowercase));
    let starts_camel =
        |start| name.strip_prefix(start).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    NAMES.contains(&lower.as_str())
        || lower.starts_with("unnamed: 0")
        || ["_id", " id", ".id"].iter().any(|ending| lower.ends_with(ending))
        || ["id_", "id ", "id."].iter().any(|start| lower.starts_with(start))
        || ["Id", "ID"].into_iter().any(ends_camel)
        || ["id", "Id"].into_iter().any(starts_camel)
}

/// Whether `name` is none, or what pandas or R's readr puts in place of none.
pub fn is_placeholder(name: &str) -> bool {
    let number = ["Unnamed: ", "...", "level_"].iter().find_map(|start| name.strip_prefix(start));
    name.is_empty() || number.is_some_and(|number| number.parse::<f64>().is_ok())
}

/// Whether `name` is what R calls row names that it has read back: `X`, then `X.1`, and so on.
pub fn is_of_row_names(name: &str) -> bool {
    name == "X" || name.strip_prefix("X.").is_some_and(|number| number.parse::<u8>().is_ok())
}

pub fn all_differ<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    cells.all(|cell| seen.insert(cell))
}

/// Names the unnamed by position, and numbers repeats as pandas does: `a`, `a.1`, `a.2`.
pub fn distinct(given: &[&str]) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut repeats = HashMap::new();
    let name = |(position, given): (usize, &&str)| {
        let stem = if given.is_empty() { default_name(position) } else { given.to_string() };
        let repeat = repeats.entry(stem.clone()).or_insert(0);
        let mut name = stem.clone();
        while !taken.insert(name.clone()) {
            *repeat += 1;
            name = format!("{stem}.{repeat}");
        }
        name
    };
    given.iter().enumerate().map(name).collect()
}

/// Whether a row or a column of this `name` seems to sum up the others.
pub fn is_summary(name: &str) -> bool {
    const SUMMARIES: [&str; 10] = [
        "total",
        "totals",
        "grand total",
        "subtotal",
        "sum",
        "mean",
        "average",
        "median",
        "std",
        "stdev",
    ];
    let name = name.trim_end_matches(':');
    // pandas calls its margins `All`, but `ALL` is a leukaemia.
    name == "All" || SUMMARIES.iter().any(|word| name.eq_ignore_ascii_case(word))
}
