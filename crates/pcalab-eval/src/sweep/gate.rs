//! Holds a sweep's results to a baseline. It looks only at what a busy machine cannot move: status,
//! errors, counts, findings and peak bytes.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use pcalab::{Precision, Tolerance};
use pcalab_data::Result;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use super::{CHECKSUM, Manifest};
use crate::Status;
use crate::results::files::fault;
use crate::results::{Results, Row, Rows};

#[derive(Clone, Copy)]
enum MeasureKind {
    Error,
    Count,
    Bytes,
    /// The size of the problem, or something found in it: neither way is better.
    Fact,
}

/// A [fact](MeasureKind::Fact) may move by this factor either way.
const FACT_FACTOR: f64 = 1.01;

const MEASURES: [(&str, MeasureKind); 20] = [
    ("value_error", MeasureKind::Error),
    ("subspace_error", MeasureKind::Error),
    ("axis_error", MeasureKind::Error),
    ("residual", MeasureKind::Error),
    ("orthogonality_loss", MeasureKind::Error),
    ("planted_sine", MeasureKind::Error),
    ("recovery_error", MeasureKind::Error),
    ("passes", MeasureKind::Count),
    ("products", MeasureKind::Count),
    ("iterations", MeasureKind::Count),
    ("misflagged", MeasureKind::Count),
    ("peak_bytes", MeasureKind::Bytes),
    ("rows", MeasureKind::Fact),
    ("columns", MeasureKind::Fact),
    ("k", MeasureKind::Fact),
    ("low_rank", MeasureKind::Fact),
    ("corrupt_share", MeasureKind::Fact),
    ("unexplained", MeasureKind::Fact),
    ("flagged_rows", MeasureKind::Fact),
    ("position_correlation", MeasureKind::Fact),
];

/// How far a measure may rise. A count may not rise at all.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// An error may grow by this factor, plus 64·ε: another processor rounds differently. Rounding
    /// does not explain a visible rise, so the rise is also held to this many quarters of a percent.
    pub error_factor: f64,
    /// Peak bytes may grow by this factor for each thread, plus [`SPARE_BYTES`](Self::SPARE_BYTES).
    pub memory_factor: f64,
}

impl Default for Gate {
    fn default() -> Self {
        Self { error_factor: 4.0, memory_factor: 1.1 }
    }
}

/// A measure that moved by more than the gate allows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// The trial's name.
    pub trial: String,
    /// The column.
    pub measure: &'static str,
    /// The baseline's cell.
    pub baseline: String,
    /// The new cell, which is empty if there is none.
    pub result: String,
    /// The most that would have passed, for a number.
    pub limit: Option<f64>,
}

/// What a gate found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GateVerdict {
    /// The trials in the baseline.
    pub trials: usize,
    /// Those that ran on several threads, whose memory is held only loosely.
    pub threaded: usize,
    /// Those of outside solvers, which the gate cannot hold to their speed.
    pub outside: usize,
    /// Those that read a file whose checksum the baseline does not record.
    pub unverified: usize,
    /// What got worse or went missing. The gate passes if there is nothing here.
    pub regressions: Vec<Change>,
    /// What got better by as much.
    pub improvements: Vec<Change>,
    /// The trials that the baseline lacks.
    pub new_trials: Vec<String>,
}

impl Gate {
    /// Room for what other threads allocate meanwhile.
    pub const SPARE_BYTES: f64 = 16_384.0;
    /// The same for an outside solver. Its memory is what is resident, which moves by whole huge pages.
    pub const OUTSIDE_SPARE_BYTES: f64 = 16e6;

    /// Compares two tables that a sweep wrote. They must be of the same data files.
    pub fn check(&self, baseline: &Path, results: &Path) -> Result<GateVerdict> {
        for (name, factor) in
            [("the error factor", self.error_factor), ("the memory factor", self.memory_factor)]
        {
            if !(1.0..f64::INFINITY).contains(&factor) {
                return Err(pcalab::Error::invalid(name, factor, "at least 1").into());
            }
        }
        let old_table = Results::read(baseline)?;
        let new_table = Results::read(results)?;
        let old = trials(&old_table, baseline)?;
        let new = trials(&new_table, results)?;
        if !old.iter().any(|row| row.number("passes").or(row.number("seconds")).is_some()) {
            return Err(fault(
                baseline,
                "it holds no measurements, so nothing could fail against it; run its sweep again",
            ));
        }
        let mut unmatched: HashMap<&str, Row<'_>> =
            new.iter().map(|&row| (row.text("trial"), row)).collect();
        let mut verdict = GateVerdict { trials: old.len(), ..GateVerdict::default() };
        let old_files = files_beside(baseline)?;
        let new_files = files_beside(results)?;
        for &row in &old {
            let now = unmatched.remove(row.text("trial"));
            match (checksum(row, &old_files), now.and_then(|now| checksum(now, &new_files))) {
                (Some(before), Some(after)) if before != after => {
                    return Err(other_data(results, row.text("data")));
                }
                (None, Some(_)) => verdict.unverified += 1,
                _ => {}
            }
            self.judge(row, now, &mut verdict);
        }
        let names = new.iter().map(|row| row.text("trial"));
        verdict.new_trials =
            names.filter(|name| unmatched.contains_key(name)).map(String::from).collect();
        Ok(verdict)
    }

    fn error_limit(&self, error: f64) -> f64 {
        let visible = Tolerance::VISIBLE_SHARE * error.max(1.0);
        let most_rise = visible * self.error_factor / Self::default().error_factor;
        (self.error_factor * error).min(error + most_rise)
    }

    fn judge(&self, old: Row<'_>, new: Option<Row<'_>>, verdict: &mut GateVerdict) {
        let change = |measure: &'static str, limit: Option<f64>| Change {
            trial: old.text("trial").into(),
            measure,
            baseline: old.text(measure).into(),
            result: new.map_or("", |new| new.text(measure)).into(),
            limit,
        };
        let Some(new) = new else {
            verdict.regressions.push(change("status", None));
            return;
        };
        if standing(new) < standing(old) {
            verdict.regressions.push(change("status", None));
        } else if standing(new) > standing(old) {
            verdict.improvements.push(change("status", None));
        }
        let precision = if old.has("dtype", "f32") { Precision::F32 } else { Precision::F64 };
        let rounding = Tolerance::CONSTANT * precision.epsilon();
        // Whether t threads hold their buffers at the same moment is up to the scheduler.
        let threads = [old, new].iter().filter_map(|row| row.number("threads")).fold(1.0, f64::max);
        verdict.threaded += usize::from(threads > 1.0);
        let is_outside = old.has("outside", "true");
        verdict.outside += usize::from(is_outside);
        let spare_bytes = if is_outside { Self::OUTSIDE_SPARE_BYTES } else { Self::SPARE_BYTES };
        for (name, kind) in MEASURES {
            let limit = |value: f64| match kind {
                MeasureKind::Error => self.error_limit(value) + rounding,
                MeasureKind::Fact => FACT_FACTOR * value + rounding,
                MeasureKind::Count => value,
                MeasureKind::Bytes => self.memory_factor * threads * value + spare_bytes,
            };
            match (old.number(name), new.number(name)) {
                (Some(before), Some(after)) if before > limit(after) => match kind {
                    MeasureKind::Fact => verdict.regressions.push(change(name, None)),
                    _ => verdict.improvements.push(change(name, None)),
                },
                (Some(before), Some(after)) if after <= limit(before) => {}
                // The status has told of a trial that gave no model.
                (Some(_), None) if standing(new) == Some(0) && standing(old) > Some(0) => {}
                (Some(before), _) => verdict.regressions.push(change(name, Some(limit(before)))),
                (None, _) => {}
            }
        }
    }
}

fn standing(row: Row<'_>) -> Option<u8> {
    let status: std::result::Result<Status, serde::de::value::Error> =
        Status::deserialize(row.text("status").into_deserializer());
    Some(status.ok()?.standing())
}

/// The checksums in the manifest of the `table`, if it has one.
fn files_beside(table: &Path) -> Result<BTreeMap<String, String>> {
    Ok(Manifest::beside(table)?.map(|manifest| manifest.files).unwrap_or_default())
}

/// The checksum of the file that a trial read: from its own row, or else from the `files` of its manifest.
fn checksum<'a>(row: Row<'a>, files: &'a BTreeMap<String, String>) -> Option<&'a str> {
    if !row.text(CHECKSUM).is_empty() {
        return Some(row.text(CHECKSUM));
    }
    // Data with no name of its own goes by that of its file.
    let listed = files.get(row.text("file")).or(files.get(row.text("data")));
    listed.map(String::as_str)
}

fn other_data(results: &Path, name: &str) -> pcalab_data::Error {
    let why = format!(
        "the file behind `{name}` is not the one that the baseline measured, so the two cannot be compared; \
         restore the file, or copy these results over the baseline"
    );
    fault(results, why)
}

/// One row for each trial, since its rows for components agree in all that is gated.
fn trials<'a>(results: &'a Results, path: &Path) -> Result<Vec<Row<'a>>> {
    let rows = results.rows();
    let mut first_rows = Vec::new();
    for trial in rows.groups(&["trial"]) {
        if let Some(why) = damage(&trial) {
            return Err(fault(path, format!("{why}; give a results.csv as a sweep wrote it")));
        }
        first_rows.push(trial[0]);
    }
    Ok(first_rows)
}

/// What is wrong with the rows of one `trial`, if anything.
fn damage(trial: &Rows<'_>) -> Option<String> {
    let first = trial[0];
    let name = first.text("trial");
    if name.is_empty() {
        return Some("a row has no `trial`".into());
    }
    let unreadable =
        |column: &str| format!("the `{column}` of `{name}` is `{}`", first.text(column));
    let measures = MEASURES.map(|(column, _)| column);
    for column in measures {
        if !first.text(column).is_empty() && first.number(column).is_none() {
            return Some(unreadable(column));
        }
    }
    if standing(first).is_none() {
        return Some(unreadable("status"));
    }
    for column in measures.into_iter().chain(["status"]) {
        if trial.iter().any(|row| row.text(column) != first.text(column)) {
            return Some(format!("`{name}` has rows that differ in `{column}`"));
        }
    }
    None
}
