//! Text that is shortened, or broken into lines, to fit its place.

use std::io;

use plotters::style::text_anchor::HPos;

use super::Colour;
use super::canvas::{Canvas, Position, Type};

/// The height of a line of plain text.
pub const LINE: f64 = Type::PLAIN.leading();
pub const LEFT: Type = Type { anchor: HPos::Left, ..Type::PLAIN };
pub const RIGHT: Type = Type { anchor: HPos::Right, ..Type::PLAIN };
pub const LABEL: Type = Type { size: 13.0, ..Type::PLAIN };
pub const TITLE: Type = Type { size: 14.0, is_bold: true, ..LEFT };
pub const NOTE: Type = Type { size: 11.0, colour: Colour::QUIET, ..LEFT };

/// `text` in lines of at most `width`, broken at spaces where it has any.
pub fn wrapped(text: &str, set: Type, width: f64) -> Vec<String> {
    let joined = |parts: Vec<String>, may_join: fn(&str, &str) -> bool| {
        let mut lines: Vec<String> = Vec::new();
        for part in parts {
            let fits = |line: &str| set.width(line) + set.width(" ") + set.width(&part) <= width;
            match lines.last_mut().filter(|line| may_join(line, &part) && fits(line)) {
                Some(line) => *line += &format!(" {part}"),
                None => lines.push(part),
            }
        }
        lines
    };
    let words = text.split_whitespace().map(|word| shortened(word, set, width)).collect();
    // The three words of "k = 5" keep to one line.
    let phrases = joined(words, |before, word| word == "=" || before.ends_with(" ="));
    joined(phrases, |_, _| true)
}

/// `text` in at most `width`. It loses its middle, since long names often differ only at the end.
pub fn shortened(text: &str, set: Type, width: f64) -> String {
    if set.width(text) <= width {
        return text.into();
    }
    let fitting = |characters: &mut dyn Iterator<Item = char>| {
        let mut room = (width - set.width("…")) / 2.0;
        let fits = |character: &char| {
            room -= set.width(&character.to_string());
            room >= 0.0
        };
        characters.take_while(fits).map(char::len_utf8).sum::<usize>()
    };
    let (start, end) = (fitting(&mut text.chars()), fitting(&mut text.chars().rev()));
    format!("{}…{}", &text[..start], &text[text.len() - end..])
}

/// Writes `lines` one under another, the first at the place given.
pub fn lines(canvas: &Canvas<'_>, lines: &[String], (x, y): Position, set: Type) -> io::Result<()> {
    for (index, line) in lines.iter().enumerate() {
        let step = set.leading() * index as f64;
        canvas.text(line, if set.is_turned { (x + step, y) } else { (x, y + step) }, set)?;
    }
    Ok(())
}
