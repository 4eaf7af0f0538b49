//! The rows that need no thought: full, on one line, and with plain numbers. They are nearly all of a
//! large file, and are read here several times faster than by the general reader.

use super::body::Layout;
use crate::Decimal;
use crate::block::Block;

#[derive(Clone, Copy)]
enum Use {
    /// With its place in the row of values.
    Number(usize),
    Label(usize),
    Empty,
    Skipped,
}

/// Puts the leading plain rows of `text` into `block`, and returns their length and their number. It
/// leaves the last of them, so that the general reader sees what came before anything unusual.
pub fn read_leading(text: &str, layout: &Layout, block: &mut Block) -> (usize, usize) {
    if layout.dialect.decimal != Some(Decimal::Point)
        || layout.dialect.separator == b' '
        || !layout.worded.is_empty()
    {
        return (0, 0);
    }
    let mut uses = vec![Use::Skipped; layout.names.len()];
    layout.empty.iter().for_each(|&position| uses[position] = Use::Empty);
    layout
        .used
        .iter()
        .enumerate()
        .for_each(|(place, &position)| uses[position] = Use::Number(place));
    layout
        .carried
        .iter()
        .enumerate()
        .for_each(|(place, &position)| uses[position] = Use::Label(place));
    let (mut starts, mut count) = ((0, 0), 0usize);
    while let Some(end) = read_row(text, starts.1, layout, &uses, block) {
        (starts, count) = ((starts.1, end), count + 1);
    }
    let count = count.saturating_sub(1);
    block.values.truncate(count * layout.used.len());
    block.labels.iter_mut().for_each(|label| label.cells.truncate(count));
    (starts.0, count)
}

/// Where the next line starts, if that from `at` is plain.
fn read_row(
    text: &str,
    mut at: usize,
    layout: &Layout,
    uses: &[Use],
    block: &mut Block,
) -> Option<usize> {
    let (bytes, separator, first) = (text.as_bytes(), layout.dialect.separator, block.values.len());
    block.values.resize(first + layout.used.len(), 0.0);
    for (position, &usage) in uses.iter().enumerate() {
        if position > 0 {
            at = (bytes.get(at) == Some(&separator)).then_some(at + 1)?;
        }
        match usage {
            Use::Number(place) => {
                let (value, length) = fast_float2::parse_partial::<f64, _>(&bytes[at..]).ok()?;
                let is_code = layout.codes.iter().any(|code| code.1 == Some(value));
                block.values[first + place] =
                    Some(value).filter(|value| value.is_finite() && !is_code)?;
                at += length;
            }
            Use::Empty => {}
            Use::Label(_) | Use::Skipped => {
                let is_quoted = bytes.get(at) == Some(&b'"');
                let (start, stop) = if is_quoted { (at + 1, b'"') } else { (at, separator) };
                let end = start + memchr::memchr3(stop, b'\n', b'\r', &bytes[start..])?;
                at = if is_quoted { Some(end + 1).filter(|_| bytes[end] == b'"')? } else { end };
                if let Use::Label(place) = usage {
                    block.labels[place].cells.push(text[start..end].trim().into());
                }
            }
        }
    }
    at += usize::from(bytes.get(at) == Some(&separator));
    [&b"\r\n"[..], b"\n", b"\r"]
        .iter()
        .find(|ending| bytes[at..].starts_with(ending))
        .map(|ending| at + ending.len())
}
