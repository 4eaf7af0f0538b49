//! The rows that need no thought: full, on one line, and with plain numbers. They are nearly all of a
//! large file, and are read here several times faster than by the general reader.

use super::layout::Layout;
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
    if layout.spelling.decimal != Some(Decimal::Point)
        || layout.dialect.separator == b' '
        || !layout.table.worded.is_empty()
    {
        return (0, 0);
    }
    let mut uses = vec![Use::Skipped; layout.table.names.len()];
    for &position in &layout.table.empty {
        uses[position] = Use::Empty;
    }
    for (place, &position) in layout.table.used.iter().enumerate() {
        uses[position] = Use::Number(place);
    }
    for (place, &position) in layout.table.carried.iter().enumerate() {
        uses[position] = Use::Label(place);
    }
    let mut last_start = 0;
    let mut next_start = 0;
    let mut count = 0usize;
    while let Some(end) = read_row(text, next_start, layout, &uses, block) {
        last_start = next_start;
        next_start = end;
        count += 1;
    }
    let count = count.saturating_sub(1);
    block.values.truncate(count * layout.table.used.len());
    for label in &mut block.labels {
        label.cells.truncate(count);
    }
    (last_start, count)
}

/// Where the next line starts, if that from `at` is plain.
fn read_row(
    text: &str,
    mut at: usize,
    layout: &Layout,
    uses: &[Use],
    block: &mut Block,
) -> Option<usize> {
    let bytes = text.as_bytes();
    let separator = layout.dialect.separator;
    let first = block.values.len();
    block.values.resize(first + layout.table.used.len(), 0.0);
    for (position, &usage) in uses.iter().enumerate() {
        if position > 0 {
            if bytes.get(at) != Some(&separator) {
                return None;
            }
            at += 1;
        }
        match usage {
            Use::Number(place) => {
                let (value, length) = fast_float2::parse_partial::<f64, _>(&bytes[at..]).ok()?;
                let is_code = layout.spelling.codes.iter().any(|code| code.1 == Some(value));
                if is_code || !value.is_finite() {
                    return None;
                }
                block.values[first + place] = value;
                at += length;
            }
            Use::Empty => {}
            Use::Label(_) | Use::Skipped => {
                let is_quoted = bytes.get(at) == Some(&b'"');
                let (start, stop) = if is_quoted { (at + 1, b'"') } else { (at, separator) };
                let end = start + memchr::memchr3(stop, b'\n', b'\r', &bytes[start..])?;
                if is_quoted && (bytes[end] != b'"' || bytes[end - 1] == b'\\') {
                    return None;
                }
                at = end + usize::from(is_quoted);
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
