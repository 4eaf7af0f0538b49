//! The grading of a saved answer, as text and as JSON.

use std::fmt;

use pcalab::text;
use pcalab_eval::{Grade, Grading, Outcome, Side};
use serde_json::{Value, json};

use crate::Align::{Left, Right};
use crate::TextTable;

/// A longer table shows only components that are not right, and only this many.
const MOST_ROWS: usize = 30;

/// A [`Grading`], to be displayed or turned into JSON.
#[derive(Clone, Copy, Debug)]
pub struct GradeReport<'a>(pub &'a Grading);

impl GradeReport<'_> {
    /// The object that the command prints.
    pub fn json(&self) -> Value {
        let Grading { assessment, tolerance, digits, variance_digits, .. } = self.0;
        let component = |(index, grade): (usize, &Grade)| {
            json!({
                "component": index + 1,
                "right": grade.is_right() && !grade.lacks_digits,
                "visibly_off": grade.is_visibly_off(),
                "undetermined": grade.is_undetermined,
                "undecided": grade.lacks_digits,
                "variance": variance_digits.map(|_| grade.variance),
                "reference_variance": grade.expected,
                "value_error": grade.value_error,
                "degrees": grade.degrees(),
                "allowed_degrees": self.0.allowed_degrees[index],
            })
        };
        json!({
            "status": self.0.outcome(),
            "verdict": assessment.verdict(),
            "causes": Vec::from_iter(assessment.causes.iter().map(ToString::to_string)),
            "components": Vec::from_iter(assessment.grades.iter().enumerate().map(component)),
            "graded": self.vectors(),
            "tolerance": tolerance.relative,
            "met_tolerance": self.0.met_tolerance,
            "dtype": tolerance.precision,
            "digits": digits.to_string(),
            "variance_digits": variance_digits.map(|digits| digits.to_string()),
            "reference": assessment.reference,
            "notes": self.0.notes,
        })
    }

    fn vectors(&self) -> &'static str {
        match self.0.side {
            Side::Axes => "axes",
            Side::Scores => "scores",
        }
    }

    fn table(&self) -> TextTable {
        let grades = &self.0.assessment.grades;
        let has_variances = self.0.variance_digits.is_some();
        let mut columns = vec![("", Left), ("angle", Right), ("true variance", Right)];
        if has_variances {
            columns.extend([("variance", Right), ("error", Right)]);
        }
        columns.push(("", Left));
        let row = |(index, grade): (usize, &Grade)| {
            let mut cells = vec![
                format!("PC{}", index + 1),
                text::degrees(grade.degrees()),
                text::significant(grade.expected, 6),
            ];
            if has_variances {
                cells.push(text::significant(grade.variance, 6));
                cells.push(grade.value_error.map(text::error).unwrap_or_default());
            }
            cells.push(word_for(grade).into());
            cells
        };
        let is_shown = |(_, grade): &(usize, &Grade)| {
            grades.len() <= MOST_ROWS || !grade.is_right() || grade.lacks_digits
        };
        let rows = grades.iter().enumerate().filter(is_shown).take(MOST_ROWS).map(row).collect();
        TextTable { columns, rows }
    }

    /// The sentence on what the answer was held to.
    fn standard(&self) -> String {
        let Grading { tolerance, digits, variance_digits, allowed_degrees, .. } = self.0;
        let grades = self.0.assessment.grades.iter().zip(allowed_degrees);
        let determined = grades.filter(|(grade, _)| !grade.is_undetermined);
        let most = determined.map(|(_, &degrees)| degrees).fold(0.0, f64::max);
        let of_variances = match variance_digits {
            Some(digits) => format!(", and for {digits} in the variances."),
            None => ". No variances were graded.".into(),
        };
        format!(
            "The tolerance is {:e}, in {}. Beyond it, this allows for {digits} in the {} (up to {}){of_variances}",
            tolerance.relative,
            tolerance.precision,
            self.vectors(),
            text::degrees(most),
        )
    }
}

fn word_for(grade: &Grade) -> &'static str {
    if grade.is_visibly_off() {
        "off"
    } else if !grade.is_right() {
        "slightly off"
    } else if grade.lacks_digits {
        "too few digits"
    } else if grade.is_undetermined {
        "undetermined"
    } else {
        "right"
    }
}

impl fmt::Display for GradeReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = match self.0.outcome() {
            Outcome::Ok => "Right",
            Outcome::Inaccurate => "Wrong",
            Outcome::Undecided => "Undecided",
        };
        writeln!(f, "{heading}: {}.", self.0.assessment.verdict())?;
        if let Some(met) = self.0.met_tolerance {
            writeln!(f, "It would meet a tolerance of {met:e}.")?;
        }
        if self.0.outcome() == Outcome::Undecided {
            writeln!(f, "Save the answer with more digits, or grade fewer components.")?;
        }
        let table = self.table();
        if !table.rows.is_empty() {
            write!(f, "\n{table}")?;
        }
        writeln!(f, "\n{}", self.standard())?;
        self.0.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
