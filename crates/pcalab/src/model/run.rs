//! How a model was computed.

use serde::{Deserialize, Serialize};

use crate::{Message, Note, NoteKind, Precision, Remedy, Rule};

/// How a model was computed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "RunRecord", into = "RunRecord")]
#[non_exhaustive]
pub struct Run {
    /// The backend that did the work; for `auto`, the one it chose.
    pub backend: String,
    /// Why `auto` chose it.
    pub choice: Option<String>,
    /// The rule that chose k, if one did.
    pub rule: Option<Rule>,
    /// The precision of the data.
    pub precision: Precision,
    /// How many times the data was read.
    pub passes: usize,
    /// How many vectors were multiplied by the data or its transpose. A Gram matrix or an R factor counts
    /// as one for each of its columns. It is 0 for a backend that works on the entries themselves.
    pub products: usize,
    /// The steps of the iterative methods that ran, if any did; for a robust model, of its cleaning.
    pub iterations: Option<usize>,
    /// ‖Cv − λv‖/λ₁ for each component, as the backend reckons it. Empty after EM, since gaps leave no C.
    pub residuals: Vec<f64>,
    /// Why the tolerance was not met, if it was not.
    pub shortfall: Option<Note>,
    /// Changes of method and cautions.
    pub notes: Vec<Note>,
}

/// A [`Run`] as it is stored.
#[derive(Serialize, Deserialize)]
struct RunRecord {
    backend: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    choice: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule: Option<Rule>,
    precision: Precision,
    passes: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    products: usize,
    iterations: Option<usize>,
    residuals: Vec<f64>,
    shortfall: Option<String>,
    notes: Vec<String>,
    /// The kind and the remedies of the shortfall, if there is one, and then of each note.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    details: Vec<NoteDetails>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Default, Serialize, Deserialize)]
struct NoteDetails {
    kind: NoteKind,
    remedies: Vec<Remedy>,
}

impl From<Run> for RunRecord {
    fn from(run: Run) -> Self {
        let mut details = Vec::new();
        let mut store = |Note { kind, message }| {
            details.push(NoteDetails { kind, remedies: message.remedies });
            message.text
        };
        let shortfall = run.shortfall.map(&mut store);
        let notes = run.notes.into_iter().map(store).collect();
        Self {
            backend: run.backend,
            choice: run.choice,
            rule: run.rule,
            precision: run.precision,
            passes: run.passes,
            products: run.products,
            iterations: run.iterations,
            residuals: run.residuals,
            shortfall,
            notes,
            details,
        }
    }
}

impl From<RunRecord> for Run {
    fn from(record: RunRecord) -> Self {
        let mut details = record.details.into_iter();
        let mut restore = |text: String| {
            let NoteDetails { kind, remedies } = details.next().unwrap_or_default();
            Note { kind, message: Message { text, remedies } }
        };
        let shortfall = record.shortfall.map(&mut restore);
        let notes = record.notes.into_iter().map(restore).collect();
        Self {
            backend: record.backend,
            choice: record.choice,
            rule: record.rule,
            precision: record.precision,
            passes: record.passes,
            products: record.products,
            iterations: record.iterations,
            residuals: record.residuals,
            shortfall,
            notes,
        }
    }
}
