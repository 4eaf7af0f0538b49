//! The command to try after each diagnosis.

use pcalab_eval::diagnose::{Diagnosis, DiagnosisKind};

/// The most columns that are spelt out in a command.
const LISTED: usize = 12;

/// `text` as one word of a shell command.
fn word(text: &str) -> String {
    match text.chars().all(|c| c.is_alphanumeric() || "_-.,/:=".contains(c)) {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// The evidence, and then what to do about it. `target` is the column of classes.
pub fn explained(
    Diagnosis { kind, evidence, columns }: &Diagnosis,
    target: Option<&str>,
) -> String {
    let listed = if columns.len() <= LISTED { word(&columns.join(",")) } else { "COL,...".into() };
    let step = match kind {
        DiagnosisKind::OneColumn => "add `--standardize`, unless all the columns share one unit".into(),
        DiagnosisKind::OutlyingRows => {
            "add `--backend robust-rows`, or `--backend robust` if only scattered cells are wrong"
                .into()
        }
        DiagnosisKind::Curved => {
            "add `--backend isomap` to unroll it, or `--backend kernel -k 5` if it closes on itself, as rings do"
                .into()
        }
        DiagnosisKind::Categorical => {
            format!("add `--categorical {listed}`, unless they are counts or ratings")
        }
        DiagnosisKind::BlindToTarget => format!(
            "raise -k, or see how linear discriminants do with `pcalab evaluate FILE --target {}`",
            word(target.unwrap_or("COL"))
        ),
        DiagnosisKind::NoStructure => "keep the columns as they are".into(),
    };
    format!("{evidence}; {step}")
}
