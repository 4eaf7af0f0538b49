//! A table as LaTeX.

use crate::table::{CaptionedTable, MARK};
use crate::{Align, TextTable};

impl<Heading: AsRef<str>> TextTable<Heading> {
    /// A `tabular` with the rules of the `booktabs` package, and nothing in it that could be taken for a command.
    pub fn latex(&self) -> String {
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let letter = |(_, align): &(_, Align)| if *align == Align::Left { 'l' } else { 'r' };
        let letters: String = self.columns.iter().map(letter).collect();
        let mut latex = format!("\\begin{{tabular}}{{{letters}}}\n\\toprule\n");
        latex += &line(self.headings().map(escaped).collect());
        latex += "\\midrule\n";
        for row in &self.rows {
            let cells = row.iter().zip(&self.columns).map(|(cell, (_, align))| match align {
                Align::Left => escaped(cell),
                Align::Right => as_mathematics(cell).unwrap_or_else(|| escaped(cell)),
            });
            latex += &line(cells.collect());
        }
        latex + "\\bottomrule\n\\end{tabular}\n"
    }
}

impl CaptionedTable {
    /// The `tabular` alone, to `\input` in a float. The title and the note are comments, for its caption.
    pub fn latex(&self) -> String {
        let texts = [&self.title, &self.note].into_iter().filter(|text| !text.is_empty());
        let comments: String = texts.map(|text| format!("% {}\n", escaped(text))).collect();
        comments + &self.table.latex()
    }
}

/// A cell that holds a number, with a true minus sign and its power of ten.
fn as_mathematics(cell: &str) -> Option<String> {
    let (number, mark) = match cell.strip_suffix(MARK) {
        Some(number) => (number, escaped(MARK)),
        None => (cell, String::new()),
    };
    number.parse::<f64>().ok().filter(|value| value.is_finite())?;
    Some(match number.split_once('e') {
        Some((digits, power)) => format!("${digits} \\times 10^{{{power}}}${mark}"),
        None => format!("${number}${mark}"),
    })
}

fn escaped(text: &str) -> String {
    let mut latex = String::new();
    for character in text.chars() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => latex += &format!("\\{character}"),
            // After the `\\` that ends the row above, these would be read as its options.
            '[' | '*' => latex += &format!("{{{character}}}"),
            '-' if latex.ends_with('-') => latex += "{}-",
            _ if character.is_control() => latex.push(' '),
            _ => match command(character) {
                Some(command) => latex += command,
                None => latex.push(character),
            },
        }
    }
    latex
}

/// The other special characters, and the symbols in pcalab's own labels, which pdfLaTeX cannot read as UTF-8.
fn command(character: char) -> Option<&'static str> {
    Some(match character {
        '\\' => r"\textbackslash{}",
        '^' => r"\textasciicircum{}",
        '~' => r"\textasciitilde{}",
        '<' => r"\textless{}",
        '>' => r"\textgreater{}",
        '|' => r"\textbar{}",
        '`' => r"\textasciigrave{}",
        '†' => r"$^\dagger$",
        '–' => r"\textendash{}",
        '−' => "$-$",
        '×' => r"$\times$",
        '÷' => r"$\div$",
        '‖' => r"$\|$",
        'ε' => r"$\varepsilon$",
        'κ' => r"$\kappa$",
        'λ' => r"$\lambda$",
        'µ' => r"$\mu$",
        'σ' => r"$\sigma$",
        '₁' => "$_1$",
        '₊' => "$_+$",
        'ₖ' => "$_k$",
        'ᵣ' => "$_r$",
        'ᵀ' => "$^T$",
        _ => return None,
    })
}
