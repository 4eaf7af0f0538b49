//! A gate's verdict as Markdown.

use pcalab::text;
use pcalab_eval::gate::{Change, GateVerdict};

use crate::Align::{Left, Right};
use crate::TextTable;

/// The changes listed in each table.
const MOST_LISTED: usize = 100;

/// The verdict, with what changed.
pub fn gate_summary(verdict: &GateVerdict) -> String {
    let GateVerdict {
        trials,
        threaded,
        outside,
        unverified,
        regressions,
        improvements,
        new_trials,
    } = verdict;
    let trials = text::count(*trials, "trial");
    let mut summary = match regressions.len() {
        0 => format!("## Gate passed\n\nNo regression in {trials}.\n"),
        count => format!(
            "## Gate failed\n\n{} in {trials}. If that is meant, copy the results over the baseline.\n\n{}",
            text::count(count, "regression"),
            table(regressions)
        ),
    };
    if !improvements.is_empty() {
        summary += &format!(
            "\n### Better than the baseline\n\nAccept the results to hold these gains.\n\n{}",
            table(improvements)
        );
    }
    if !new_trials.is_empty() {
        summary += &format!(
            "\nNot checked: {} that the baseline lacks. Stating an option in the spec, even at its default, renames a trial.\n",
            text::count(new_trials.len(), "trial")
        );
    }
    if *unverified > 0 {
        summary += &format!(
            "\nNot checked: whether {} read the same file, since the baseline has no checksum. Accept the results to record one.\n",
            text::count(*unverified, "trial")
        );
    }
    if *outside > 0 {
        summary += "\nNot checked: the time of outside solvers. `pcalab regress` sets two versions of one side by side.\n";
    }
    if *threaded > 0 {
        summary += "\nOn t threads, peak memory moves with scheduling and is allowed t times as much; `threads = 1` in the spec holds it closely.\n";
    }
    summary
}

fn table(changes: &[Change]) -> String {
    let number = |value: f64| {
        if value.fract() == 0.0 || value > 1e3 { format!("{value:.0}") } else { text::error(value) }
    };
    let cell = |cell: &str| {
        if cell.is_empty() { "missing".into() } else { cell.parse().map_or(cell.into(), number) }
    };
    let row = |change: &Change| {
        vec![
            change.trial.clone(),
            change.measure.into(),
            cell(&change.baseline),
            cell(&change.result),
            change.limit.map(number).unwrap_or_default(),
        ]
    };
    let columns = vec![
        ("trial", Left),
        ("measure", Left),
        ("baseline", Right),
        ("now", Right),
        ("allowed", Right),
    ];
    let table =
        TextTable { columns, rows: changes.iter().take(MOST_LISTED).map(row).collect() }.markdown();
    match changes.len().saturating_sub(MOST_LISTED) {
        0 => table,
        more => format!("{table}\nAnd {more} more, which the verdict in JSON lists.\n"),
    }
}
