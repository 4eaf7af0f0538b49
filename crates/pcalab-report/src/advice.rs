//! Advice as text.

use pcalab::{Family, text};
use pcalab_eval::advice::{Advice, Candidate, Outlook, ToolAdvice};

use crate::Align::{Left, Right};
use crate::TextTable;

/// The ranking, the recommendation, and what would change it; or the call for another tool, if one was named.
pub fn advice_summary(advice: &Advice) -> String {
    if let Some(tool) = &advice.tool {
        return format!("{}\n\n{}", advice.basis, tool_summary(tool));
    }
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

fn tool_summary(tool: &ToolAdvice) -> String {
    let mut lines = Vec::new();
    if let Some(call) = &tool.call {
        lines.push(format!("In {}, this {}:\n", tool.version, prospect(tool.outlook)));
        lines.extend(call.lines().map(|line| format!("    {line}")));
        lines.push(format!("\n{}\n", tool.reason));
    } else {
        lines.push(format!("{}: {}\n", tool.version, tool.reason));
    }
    for (place, usual) in tool.defaults.iter().enumerate() {
        let is_recommended = tool.call.as_ref().is_some_and(|call| call.ends_with(&usual.call));
        let kind = if place == 0 { "The default" } else { "The usual shortcut" };
        if is_recommended {
            lines.push(format!("- That is {}.", kind.to_lowercase()));
        } else {
            let prospect = prospect(usual.outlook);
            lines.push(format!("- {kind}, `{}`, {prospect}. {}", usual.call, usual.reason));
        }
    }
    lines.extend(tool.notes.iter().map(|note| format!("- {note}")));
    lines.join("\n") + "\n"
}

fn prospect(outlook: Outlook) -> &'static str {
    match outlook {
        Outlook::Right => "should meet the tolerance",
        Outlook::SlightlyOff => "may miss the tolerance, though not so that a plot would show it",
        Outlook::Off => "may be off by over 1° or 1%",
        Outlook::Fails => "would fail",
    }
}
