//! Columns of text: lined up, as Markdown or as HTML.

use std::fmt;

use maud::{Markup, html};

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
pub struct TextTable {
    /// Each column's heading and alignment.
    pub columns: Vec<(&'static str, Align)>,
    /// One cell for each column.
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    /// The table in GitHub's Markdown, with nothing in a cell that could be taken for markup.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let plain = |c: char| match c {
            '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' | '@' => {
                format!("\\{c}")
            }
            _ if c.is_control() => " ".into(),
            _ => c.into(),
        };
        let rule =
            |(_, align): &(_, Align)| if *align == Align::Left { "---" } else { "---:" }.into();
        let head = line(self.columns.iter().map(|(heading, _)| heading.to_string()).collect())
            + &line(self.columns.iter().map(rule).collect());
        self.rows.iter().fold(head, |table, row| {
            table + &line(row.iter().map(|cell| cell.chars().map(plain).collect()).collect())
        })
    }

    /// The table in HTML, with a class for each of its first rows.
    pub(crate) fn markup(&self, classes: &[String]) -> Markup {
        let is_number = |column: usize| self.columns[column].1 == Align::Right;
        html! {
            div.scrolls { table {
                tr { @for (j, (heading, _)) in self.columns.iter().enumerate() { th.number[is_number(j)] { (heading) } } }
                @for (i, cells) in self.rows.iter().enumerate() {
                    tr class=[classes.get(i)] {
                        @for (j, cell) in cells.iter().enumerate() { td.number[is_number(j)] { (cell) } }
                    }
                }
            } }
        }
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings: Vec<String> =
            self.columns.iter().map(|(heading, _)| heading.to_string()).collect();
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
