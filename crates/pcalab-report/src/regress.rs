//! A paired test's verdict as Markdown.

use pcalab::text;
use pcalab_eval::regress::{Case, Finding, RegressVerdict};

use crate::Align::{Left, Right};
use crate::TextTable;

/// The verdict, with a row for each case.
pub fn regress_summary(RegressVerdict { passed, cases }: &RegressVerdict) -> String {
    let all = text::count(cases.len(), "case");
    let mut summary = if *passed {
        format!("## Regression test passed\n\nNo loss of speed or accuracy was shown in {all}.\n\n")
    } else {
        let worse = cases.iter().filter(|case| case.is_regression()).count();
        format!("## Regression test failed\n\nThe new side is worse in {worse} of {all}.\n\n")
    };
    let columns = vec![
        ("case", Left),
        ("rounds", Right),
        ("old time", Right),
        ("time, new ÷ old", Right),
        ("bounds", Right),
        ("error, new ÷ old", Right),
        ("less accurate", Right),
        ("more accurate", Right),
        ("verdict", Left),
    ];
    summary += &TextTable { columns, rows: cases.iter().map(row).collect() }.markdown();
    if cases.iter().any(|case| case.findings.contains(&Finding::Undecided)) {
        summary += "\nAn undecided case neither shows a loss nor rules one out. Give it more rounds, or a quieter machine.\n";
    }
    if cases.iter().any(|case| case.rounds > 0 && case.error_ratio.is_none()) {
        summary += "\nAccuracy is not checked where there is no right answer to hold it to. A robust solver needs generated data.\n";
    }
    if cases.iter().any(|case| case.is_timed_whole) {
        summary += "\nA solver reports no `seconds`, so its time includes starting and the files, which can hide a slowdown.\n";
    }
    summary
}

fn row(case: &Case) -> Vec<String> {
    let findings: Vec<String> =
        case.findings.iter().map(|finding| finding.to_string().replace('-', " ")).collect();
    let verdict = match &case.failure {
        Some(reason) => format!("failed: {reason}"),
        None if findings.is_empty() => "no change".into(),
        None => text::list(&findings),
    };
    let mut measures = vec![String::new(); 6];
    if case.rounds > 0 {
        let bounds = case.time_bounds.map(|(low, high)| format!("{low:.2} to {high:.2}"));
        measures = vec![
            text::seconds(case.old_seconds),
            format!("{:.2}", case.time_ratio),
            bounds.unwrap_or_default(),
            case.error_ratio.map_or("not checked".into(), |ratio| text::significant(ratio, 3)),
            case.worse_rounds.to_string(),
            case.better_rounds.to_string(),
        ];
    }
    [vec![case.name.clone(), case.rounds.to_string()], measures, vec![verdict]].concat()
}
