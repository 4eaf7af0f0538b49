//! Text that is shortened, or broken into lines, to fit its place.

use std::io;

use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Position, Type};

/// The height of a line of text.
pub const LINE: f64 = 18.0;
pub const LEFT: Type = Type { anchor: HPos::Left, ..Type::PLAIN };

/// `text` in lines of at most `width`, broken at spaces where it has any.
pub fn wrapped(text: &str, set: Type, width: f64) -> Vec<String> {
    let most = (width / set.width("n")) as usize;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace().map(|word| shortened(word, most)) {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < most) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word),
        }
    }
    lines
}

/// `text` in at most `most` characters, ending in an ellipsis if it had more.
pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.into();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

/// Writes `lines` one under another, the first at the place given.
pub fn lines(canvas: &Canvas<'_>, lines: &[String], (x, y): Position, set: Type) -> io::Result<()> {
    for (index, line) in lines.iter().enumerate() {
        canvas.text(line, (x, y + LINE * index as f64), set)?;
    }
    Ok(())
}
