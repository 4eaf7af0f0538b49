//! The keys of a `[[data]]` table that say how to read a file or a sample.

use pcalab::{Parameter, PlainWording, Remedy, Wording};
use pcalab_data::{
    INPUT_OPTIONS, InputOption, ReadOptions, ReadRemedy, ReadWording, Takes, WEIGHTS_OPTION,
};
use toml::{Table, Value};

use super::grid;
use crate::results::Cells;

fn known() -> impl Iterator<Item = &'static InputOption> {
    INPUT_OPTIONS.iter().chain([&WEIGHTS_OPTION])
}

/// All the keys.
pub fn keys() -> Vec<&'static str> {
    known().map(|option| option.name).collect()
}

/// The keys whose one value is a list. They are not axes.
pub fn list_keys() -> Vec<&'static str> {
    let is_list =
        |option: &&InputOption| matches!(option.takes, Takes::Columns(_) | Takes::Cells(_));
    known().filter(is_list).map(|option| option.name).collect()
}

/// The options that the `given` keys set, and their cells in the results.
pub fn options(given: &Table) -> Result<(ReadOptions, Cells), String> {
    let mut options = ReadOptions::default();
    let mut cells = Cells::new();
    for option in known() {
        let Some(value) = given.get(option.name) else { continue };
        let cell = apply(option.takes, value, &mut options)
            .map_err(|allowed| format!("`{}` is {value}, but must be {allowed}", option.name))?;
        cells.push((format!("read.{}", option.name), cell));
    }
    Ok((options, cells))
}

/// Sets what the `value` of an option says, and gives its cell. The error is what it could have been.
fn apply(takes: Takes, value: &Value, options: &mut ReadOptions) -> Result<String, String> {
    let text = grid::text(value);
    match takes {
        Takes::Columns(set) | Takes::Cells(set) => {
            let items = items(value).ok_or("a text, a number, or one list of them")?;
            let cell = items.join(" ");
            set(options, items);
            return Ok(cell);
        }
        Takes::Text(_, set) => set(options, item(value).ok_or("a text or a number")?),
        Takes::OneOf(_, words) => {
            let Some((_, set)) = words.iter().find(|(word, _)| *word == text) else {
                let words: Vec<&str> = words.iter().map(|(word, _)| *word).collect();
                return Err(format!("one of {}", words.join(", ")));
            };
            set(options);
        }
        Takes::Switch(set) | Takes::YesOrNo(set) => match text.as_str() {
            "true" | "yes" => set(options, true),
            "false" | "no" => set(options, false),
            _ => return Err("true or false".into()),
        },
    }
    Ok(text)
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
    fn read_remedy(&self, remedy: &ReadRemedy) -> String {
        let instruction = match remedy {
            ReadRemedy::DropRows => "set `missing` to `drop` to leave out such rows",
            ReadRemedy::FillMissing => "set `missing` to `ppca` or `mean` to fill the gaps",
            ReadRemedy::FillWithMeans => "set `missing` to `mean`",
            ReadRemedy::NameMissingCode => "name it as a missing value in `na`",
            // The other keys have the names of the library's fields.
            other => return PlainWording.read_remedy(other),
        };
        instruction.into()
    }
}
