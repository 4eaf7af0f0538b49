//! What a column stands for, where Parquet's own types do not tell. pandas, Arrow and Hugging Face each
//! leave a description in the file's footer.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parquet::file::metadata::FileMetaData;
use serde_json::Value;

/// The tag of a duration among Arrow's types.
const DURATION: u8 = 18;
/// In the order of Arrow's tags, each with its decimal places.
const TIME_UNITS: [(&str, u32); 4] = [("s", 0), ("ms", 3), ("us", 6), ("ns", 9)];

/// What the numbers of a column are, if they are no amounts.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    /// The names of rows or of categories.
    Names,
    /// Spans of time, in seconds with so many decimal places.
    Durations(u32),
    /// Periods of this frequency, counted from 1970.
    Periods(String),
}

fn entry<'a>(footer: &'a FileMetaData, key: &str) -> Option<&'a str> {
    footer.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
}

/// The JSON that a `program` left in the `footer`, or null.
pub fn described(footer: &FileMetaData, program: &str) -> Value {
    entry(footer, program).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// The meanings of a file's columns, by their names. A description that is damaged says nothing.
pub fn meanings(footer: &FileMetaData) -> HashMap<String, Meaning> {
    let mut meanings = HashMap::new();
    meanings.extend(entry(footer, "ARROW:schema").and_then(of_arrow).unwrap_or_default());
    meanings.extend(of_hugging_face(&described(footer, "huggingface")));
    meanings.extend(of_pandas(&described(footer, "pandas")));
    meanings
}

fn of_hugging_face(about: &Value) -> Vec<(String, Meaning)> {
    let features = about["info"]["features"].as_object().into_iter().flatten();
    let classes = features.filter(|(_, feature)| feature["_type"] == "ClassLabel");
    classes.map(|(name, _)| (name.clone(), Meaning::Names)).collect()
}

fn of_pandas(about: &Value) -> Vec<(String, Meaning)> {
    let items = |key: &str| about[key].as_array().into_iter().flatten();
    let index = items("index_columns").filter_map(|name| Some((name.as_str()?, Meaning::Names)));
    let typed = items("columns").filter_map(|column| {
        let meaning = match column["numpy_type"].as_str()?.trim_end_matches(']').split_once('[') {
            _ if column["pandas_type"] == "categorical" => Meaning::Names,
            Some(("period", frequency)) => Meaning::Periods(frequency.into()),
            Some(("timedelta64", unit)) => {
                Meaning::Durations(TIME_UNITS.iter().find(|known| known.0 == unit)?.1)
            }
            _ => return None,
        };
        Some((column["field_name"].as_str()?, meaning))
    });
    index.chain(typed).map(|(name, meaning)| (name.into(), meaning)).collect()
}

/// Arrow's schema is a message in FlatBuffers. The numbers of the fields are those of Arrow's
/// `Message.fbs` and `Schema.fbs`.
fn of_arrow(text: &str) -> Option<Vec<(String, Meaning)>> {
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    // Its length comes first, and before that a mark, except in old files.
    let bytes = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let message = Flat { bytes, at: 0 }.follow()?;
    let schema = message.field(2)?.follow()?;
    let described = |column: Flat<'_>| {
        let is_period = |pair: Flat<'_>| pair.text(1) == Some("pandas.period");
        let meaning = if column.field(2)?.bytes()? == [DURATION] {
            let unit = column.field(3)?.follow()?.field(0);
            let unit = unit.and_then(Flat::bytes).map_or(1, u16::from_le_bytes);
            Meaning::Durations(TIME_UNITS.get(usize::from(unit))?.1)
        } else {
            let has_dictionary = column.field(4).is_some();
            (has_dictionary || column.tables(6)?.any(is_period)).then_some(Meaning::Names)?
        };
        Some((column.text(0)?.into(), meaning))
    };
    Some(schema.tables(1)?.filter_map(described).collect())
}

/// A place in a FlatBuffers message.
#[derive(Clone, Copy)]
struct Flat<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Flat<'a> {
    fn bytes<const N: usize>(self) -> Option<[u8; N]> {
        self.bytes.get(self.at..)?.first_chunk().copied()
    }

    fn number(self) -> Option<usize> {
        Some(u32::from_le_bytes(self.bytes()?) as usize)
    }

    fn after(self, bytes: usize) -> Self {
        Self { at: self.at.saturating_add(bytes), ..self }
    }

    /// The place that the offset here leads to.
    fn follow(self) -> Option<Self> {
        Some(self.after(self.number()?))
    }

    /// The place of a field of the table here. A table starts with the way back to a list of their offsets.
    fn field(self, number: usize) -> Option<Self> {
        let back = i32::from_le_bytes(self.bytes()?) as isize;
        let list = Self { at: self.at.checked_add_signed(back.checked_neg()?)?, ..self };
        let entry = |place| list.after(place).bytes().map(u16::from_le_bytes).map(usize::from);
        let place = 4 + 2 * number;
        let offset = if place < entry(0)? { entry(place)? } else { 0 };
        (offset > 0).then(|| self.after(offset))
    }

    fn text(self, field: usize) -> Option<&'a str> {
        let text = self.field(field)?.follow()?;
        str::from_utf8(self.bytes.get(text.after(4).at..)?.get(..text.number()?)?).ok()
    }

    fn tables(self, field: usize) -> Option<impl Iterator<Item = Self>> {
        let list = self.field(field)?.follow()?;
        Some((1..=list.number()?).map_while(move |place| list.after(4 * place).follow()))
    }
}
