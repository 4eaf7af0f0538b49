//! The words and the table that the terminal and the page share.

use std::fmt;

use pcalab::text;
use pcalab_eval::{Entry, Measured, Status};

use crate::Align::{Left, Right};
use crate::{Report, TextTable};

impl<'a> Report<'a> {
    /// The problem, in a line.
    pub(crate) fn problem(&self) -> String {
        let job = self.comparison.job;
        let threads = self.comparison.machine.threads;
        let mut treatments = String::new();
        if self.comparison.is_weighted {
            treatments += ", weighted";
        }
        if !self.comparison.preprocessing.center {
            treatments += ", not centred";
        }
        if self.comparison.preprocessing.standardize {
            treatments += ", standardised";
        }
        format!(
            "{} × {}, {}{treatments}, k = {}, tolerance {:e}, {}",
            job.rows,
            job.columns,
            job.tolerance.precision,
            job.components,
            self.comparison.tolerance.relative,
            text::count(threads, "thread")
        )
    }

    /// One for each family present.
    pub(crate) fn sections(&self) -> Vec<Section<'a>> {
        let mut entries: Vec<&Entry> = self.comparison.entries.iter().collect();
        entries.sort_by_key(|entry| entry.backend.family);
        let section = |entries: &[&'a Entry]| {
            let is_lead = entries[0].backend.family == self.comparison.lead;
            let graded = entries.iter().find_map(|entry| Some(entry.assessment()?.reference));
            Section {
                entries: entries.into(),
                reference: if is_lead { graded.or(self.comparison.reference) } else { graded },
                remarks: self
                    .comparison
                    .undetermined
                    .get(&entries[0].backend.family)
                    .map_or(&[], |remarks| remarks),
            }
        };
        entries.chunk_by(|a, b| a.backend.family == b.backend.family).map(section).collect()
    }
}

/// The backends of one family.
pub(crate) struct Section<'a> {
    pub entries: Vec<&'a Entry>,
    pub reference: Option<&'static str>,
    pub remarks: &'a [String],
}

impl Section<'_> {
    pub fn title(&self) -> &'static str {
        self.entries[0].backend.family.title()
    }

    pub fn table(&self) -> TextTable {
        const NUMBERS: [&str; 8] = [
            "time",
            "spread",
            "memory",
            "passes",
            "variance error",
            "angle",
            "residual",
            "orthogonality",
        ];
        let width = if self.reference.is_some() { NUMBERS.len() } else { 4 };
        let numbers = NUMBERS[..width].iter().map(|&heading| (heading, Right));
        let row = |entry: &&Entry| {
            let numbers = entry
                .measured
                .iter()
                .flat_map(cells)
                .chain(std::iter::repeat("-".into()))
                .take(width);
            [entry.title()].into_iter().chain(numbers).chain([entry.status.to_string()]).collect()
        };
        TextTable {
            columns: [("backend", Left)]
                .into_iter()
                .chain(numbers)
                .chain([("status", Left)])
                .collect(),
            rows: self.entries.iter().map(row).collect(),
        }
    }

    /// Each verdict, with the backends that share it; those that passed come first.
    pub fn verdicts(&self) -> Vec<(String, &str)> {
        let mut entries = self.entries.clone();
        entries.sort_by_key(|entry| entry.status != Status::Ok);
        let names = |group: &[&Entry]| {
            group.iter().map(|entry| entry.backend.name).collect::<Vec<_>>().join(", ")
        };
        entries
            .chunk_by(|a, b| a.reason == b.reason)
            .map(|group| (names(group), group[0].reason.as_str()))
            .collect()
    }
}

fn cells(Measured { timing, peak_bytes, passes, assessment, .. }: &Measured) -> Vec<String> {
    let costs = [
        text::seconds(timing.seconds()),
        format!("±{:.0}%", 100.0 * timing.spread() / timing.seconds()),
        peak_bytes.map_or("-".into(), text::bytes),
        passes.map_or("-".into(), |passes| passes.to_string()),
    ];
    let errors = assessment.iter().flat_map(|assessment| {
        [
            text::error(assessment.value_error()),
            text::degrees(assessment.subspace_error.asin().to_degrees()),
            text::error(assessment.residual()),
            text::error(assessment.orthogonality_loss),
        ]
    });
    costs.into_iter().chain(errors).collect()
}

/// The report as plain text.
impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.name, self.problem())?;
        for section in self.sections() {
            let against = section
                .reference
                .map_or(String::new(), |reference| format!(", against {reference}"));
            writeln!(f, "\n{}{against}\n\n{}", section.title(), section.table())?;
            for (backends, verdict) in section.verdicts() {
                writeln!(f, "{backends}: {verdict}.")?;
            }
            for remark in section.remarks {
                writeln!(f, "{remark}")?;
            }
        }
        writeln!(f, "\n{}", self.comparison.recommendation())
    }
}
