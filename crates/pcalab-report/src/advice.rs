//! Advice as text.

use pcalab::{Family, text};
use pcalab_eval::advice::{Advice, Candidate};

use crate::Align::{Left, Right};
use crate::TextTable;

/// The ranking, the recommendation, and what would change it.
pub fn advice_summary(advice: &Advice) -> String {
    let row = |each: &Candidate| {
        let (low, high) = each.seconds_range;
        vec![
            each.backend.into(),
            each.family.to_string(),
            text::seconds(each.seconds),
            format!("{} to {}", text::seconds(low), text::seconds(high)),
            text::bytes(each.total_bytes),
            if each.family == Family::Classical && each.passes > 0.0 {
                each.passes.to_string()
            } else {
                String::new()
            },
            each.error.map(text::error).unwrap_or_default(),
            each.reason.as_ref().map(|reason| format!("ruled out: {reason}")).unwrap_or_default(),
        ]
    };
    let columns = [
        ("backend", Left),
        ("family", Left),
        ("time", Right),
        ("range", Right),
        ("memory", Right),
        ("passes", Right),
        ("error", Right),
        ("", Left),
    ];
    let table =
        TextTable { columns: columns.into(), rows: advice.candidates.iter().map(row).collect() };
    let lines = advice.caveats.iter().chain(&advice.notes).map(|line| format!("- {line}\n"));
    format!("{}\n\n{table}\n{}\n{}", advice.basis, advice.reason, lines.collect::<String>())
}
