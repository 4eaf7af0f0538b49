//! The keys of a `[[data]]` table that say how to read a file or a sample.

use std::path::Path;

use pcalab::{Parameter, PlainWording, Remedy, Wording};
use pcalab_data::{InputOption, ReadOptions, ReadWording};
use toml::{Table, Value};

use super::grid;
use crate::results::Cells;

/// All the keys.
pub fn keys() -> Vec<&'static str> {
    InputOption::all().map(|option| option.name).collect()
}

/// The keys whose one value is a list. They are not axes.
pub fn list_keys() -> Vec<&'static str> {
    InputOption::all().filter(|option| option.takes_list()).map(|option| option.name).collect()
}

/// The options that the `given` keys set, and their cells in the results. A path starts from `folder`.
pub fn options(given: &Table, folder: &Path) -> Result<(ReadOptions, Cells), String> {
    let mut options = ReadOptions::default();
    let mut cells = Cells::new();
    for option in InputOption::all() {
        let Some(value) = given.get(option.name) else { continue };
        let cell = apply(option, value, &mut options)
            .map_err(|allowed| format!("`{}` is {value}, but must be {allowed}", option.name))?;
        cells.push((format!("read.{}", option.name), cell));
    }
    options.labels_from = options.labels_from.map(|path| folder.join(path));
    Ok((options, cells))
}

/// Sets an `option` to a `value`, and gives its cell. The error is what the value could have been.
fn apply(option: &InputOption, value: &Value, options: &mut ReadOptions) -> Result<String, String> {
    if option.takes_list() {
        let items = items(value).ok_or("a text, a number, or one list of them")?;
        let cell = items.join(" ");
        option.set_list(options, items)?;
        return Ok(cell);
    }
    if value.is_table() || value.is_array() {
        return Err("one value".into());
    }
    let cell = grid::text(value);
    option.set(options, item(value).as_ref().unwrap_or(&cell))?;
    Ok(cell)
}

/// As in the command, commas divide a single text. The texts in a list stay whole.
fn items(list: &Value) -> Option<Vec<String>> {
    match list {
        Value::String(text) => Some(text.split(',').map(String::from).collect()),
        _ => grid::axis(list).iter().map(item).collect(),
    }
}

fn item(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Integer(_) | Value::Float(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The reader's remedies, in the keys of a spec.
#[derive(Debug)]
pub struct SpecWording;

impl Wording for SpecWording {
    fn parameter(&self, parameter: Parameter) -> String {
        PlainWording.parameter(parameter)
    }

    fn remedy(&self, remedy: &Remedy) -> String {
        PlainWording.remedy(remedy)
    }
}

impl ReadWording for SpecWording {
    fn option(&self, option: &InputOption, value: Option<&str>) -> String {
        let text = |text: &str| Value::from(text).to_string();
        match option.literal(value, text, |truth| truth.to_string()) {
            Some(literal) => format!("`{} = {literal}`", option.name),
            None => format!("`{}`", option.name),
        }
    }
}
