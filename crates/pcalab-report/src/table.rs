//! Columns of text: lined up, as Markdown or as HTML.

use std::fmt;

use maud::{Markup, html};

/// Follows the number in a cell that the table's note is about.
pub(crate) const MARK: &str = "†";

/// The side of its column that a cell keeps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// For words.
    Left,
    /// For numbers.
    Right,
}

/// A table that displays in fixed-width type.
#[derive(Clone, Debug)]
pub struct TextTable<Heading = &'static str> {
    /// Each column's heading and alignment.
    pub columns: Vec<(Heading, Align)>,
    /// One cell for each column.
    pub rows: Vec<Vec<String>>,
}

/// A table to stand on its own.
#[derive(Clone, Debug)]
pub struct CaptionedTable {
    /// Its heading, if that is not empty.
    pub title: String,
    /// Its cells.
    pub table: TextTable<String>,
    /// What they mean, if that is not empty.
    pub note: String,
}

impl CaptionedTable {
    /// The title in bold, the table and the note.
    pub fn markdown(&self) -> String {
        let mut markdown = self.table.markdown();
        let title = escaped(&self.title);
        if !title.trim().is_empty() {
            markdown = format!("**{}**\n\n{markdown}", title.trim());
        }
        if !self.note.is_empty() {
            markdown += &format!("\n{}\n", escaped(&self.note));
        }
        markdown
    }

    pub(crate) fn markup(&self) -> Markup {
        html! {
            figure.wide {
                @if !self.title.is_empty() { h3 { (self.title) } }
                (self.table.markup(&[]))
                figcaption { (self.note) }
            }
        }
    }
}

/// `text` with nothing that Markdown could take for markup.
fn escaped(text: &str) -> String {
    let plain = |c: char| match c {
        '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' | '@' => {
            format!("\\{c}")
        }
        _ if c.is_control() => " ".into(),
        _ => c.into(),
    };
    text.chars().map(plain).collect()
}

impl<Heading: AsRef<str>> TextTable<Heading> {
    pub(crate) fn headings(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(heading, _)| heading.as_ref())
    }

    /// The table in GitHub's Markdown, with nothing in it that could be taken for markup.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule =
            |(_, align): &(_, Align)| if *align == Align::Left { "---" } else { "---:" }.into();
        let head = line(self.headings().map(escaped).collect())
            + &line(self.columns.iter().map(rule).collect());
        self.rows
            .iter()
            .fold(head, |table, row| table + &line(row.iter().map(|cell| escaped(cell)).collect()))
    }

    /// The table in HTML, with a class for each of its first rows.
    pub(crate) fn markup(&self, classes: &[String]) -> Markup {
        let is_number = |column: usize| self.columns[column].1 == Align::Right;
        html! {
            div.scrolls { table {
                tr { @for (j, heading) in self.headings().enumerate() { th.number[is_number(j)] { (heading) } } }
                @for (i, cells) in self.rows.iter().enumerate() {
                    tr class=[classes.get(i)] {
                        @for (j, cell) in cells.iter().enumerate() { td.number[is_number(j)] { (cell) } }
                    }
                }
            } }
        }
    }
}

impl<Heading: AsRef<str>> fmt::Display for TextTable<Heading> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings: Vec<String> = self.headings().map(String::from).collect();
        let lines = || std::iter::once(&headings).chain(&self.rows);
        let width = |j: usize| lines().map(|line| line[j].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..headings.len()).map(width).collect();
        for line in lines() {
            let cells =
                line.iter().zip(&self.columns).zip(&widths).map(|((cell, (_, align)), &width)| {
                    match align {
                        Align::Left => format!("{cell:<width$}"),
                        Align::Right => format!("{cell:>width$}"),
                    }
                });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
