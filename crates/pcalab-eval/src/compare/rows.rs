//! What every table of results says of a fit. `docs/formats.md` describes each column.

use pcalab::{Components, Family, Pca, Precision, Tolerance};
use serde::{Deserialize, Serialize};

use crate::results::VERSION;
use crate::{Comparison, Entry, Grade, Machine, Status};

/// One backend on one problem. The fields before `status` say what was run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the format's page documents each column")]
pub struct ResultRow {
    pub format_version: u32,
    pub data: String,
    pub rows: Option<usize>,
    pub columns: Option<usize>,
    pub k: Option<usize>,
    pub dtype: Precision,
    pub standardize: bool,
    pub tolerance: f64,
    pub threads: usize,
    pub seed: u64,
    pub backend: String,
    pub status: Status,
    pub reason: String,
    pub family: Family,
    #[serde(default)]
    pub outside: bool,
    pub ran: Option<String>,
    pub seconds: Option<f64>,
    pub seconds_spread: Option<f64>,
    pub runs: Option<usize>,
    pub failed_runs: Option<usize>,
    pub peak_bytes: Option<u64>,
    pub passes: Option<usize>,
    pub products: Option<usize>,
    pub iterations: Option<usize>,
    pub value_error: Option<f64>,
    pub subspace_error: Option<f64>,
    pub axis_error: Option<f64>,
    pub residual: Option<f64>,
    pub orthogonality_loss: Option<f64>,
    pub excess: Option<f64>,
    pub condition_k: Option<f64>,
    pub gap_k: Option<f64>,
    pub low_rank: Option<usize>,
    pub corrupt_share: Option<f64>,
    pub unexplained: Option<f64>,
    pub flagged_rows: Option<usize>,
    pub degrees_from_classical: Option<f64>,
    pub settings: String,
    pub reference: Option<String>,
    pub cpu: String,
    pub pcalab_version: String,
}

/// One component from one backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the format's page documents each column")]
pub struct ComponentRow {
    pub format_version: u32,
    pub backend: String,
    pub component: usize,
    pub right: bool,
    #[serde(default)]
    pub undetermined: bool,
    pub variance: f64,
    pub reference_variance: f64,
    pub value_error: Option<f64>,
    pub degrees: f64,
    pub residual: f64,
}

/// What a backend was given.
pub(crate) struct Setup<'a> {
    pub data: &'a str,
    /// Unknown if the data could not be read.
    pub shape: Option<(usize, usize)>,
    pub precision: Precision,
    pub pca: Pca,
    pub machine: &'a Machine,
}

impl Setup<'_> {
    pub fn row(&self, entry: &Entry) -> ResultRow {
        let measured = entry.measured.as_ref();
        let timing = measured.map(|m| &m.timing);
        let assessment = entry.assessment();
        let robust = measured.and_then(|m| m.robustness).unwrap_or_default();
        let difficulty = measured.and_then(|m| m.difficulty);
        let asked =
            if let Components::Count(count) = self.pca.components { Some(count) } else { None };
        ResultRow {
            format_version: VERSION,
            data: self.data.into(),
            rows: self.shape.map(|shape| shape.0),
            columns: self.shape.map(|shape| shape.1),
            k: measured.map(|m| m.components).or(asked),
            dtype: self.precision,
            standardize: self.pca.preprocessing.standardize,
            tolerance: Tolerance::new(self.pca.tolerance, self.precision).relative,
            threads: self.machine.threads,
            seed: self.pca.seed,
            backend: entry.backend.name.into(),
            status: entry.status,
            reason: entry.reason.clone(),
            family: entry.backend.family,
            outside: entry.is_outside,
            ran: entry.delegate().map(String::from),
            seconds: timing.map(|timing| timing.seconds()),
            seconds_spread: timing.map(|timing| timing.spread()),
            runs: timing.map(|timing| timing.runs()),
            failed_runs: measured.map(|m| m.failed_runs),
            peak_bytes: measured.and_then(|m| m.peak_bytes),
            passes: measured.and_then(|m| m.passes),
            products: measured.and_then(|m| m.products),
            iterations: measured.and_then(|m| Some(m.run.as_ref()?.iterations.unwrap_or(0))),
            value_error: assessment.map(|a| a.value_error()),
            subspace_error: assessment.map(|a| a.subspace_error),
            axis_error: assessment.map(|a| a.axis_error()),
            residual: assessment.map(|a| a.residual()),
            orthogonality_loss: assessment.map(|a| a.orthogonality_loss),
            excess: assessment.map(|a| a.excess()),
            condition_k: difficulty.and_then(|known| known.condition),
            gap_k: difficulty.and_then(|known| known.gap),
            low_rank: robust.low_rank,
            corrupt_share: robust.corrupt_share,
            unexplained: robust.unexplained,
            flagged_rows: robust.flagged_rows,
            degrees_from_classical: robust.degrees_from_classical,
            settings: entry.settings.clone(),
            reference: assessment.map(|a| a.reference.into()),
            cpu: self.machine.cpu.clone(),
            pcalab_version: self.machine.version.into(),
        }
    }
}

impl Comparison {
    /// One row for each backend, on the data called `data`.
    pub fn results(&self, data: &str) -> Vec<ResultRow> {
        let Self { job, machine, .. } = self;
        let mut pca = Pca::new()
            .components(job.components)
            .tolerance(self.tolerance.relative)
            .seed(self.seed);
        pca.preprocessing = self.preprocessing;
        let setup = Setup {
            data,
            shape: Some((job.rows, job.columns)),
            precision: job.tolerance.precision,
            pca,
            machine,
        };
        self.entries.iter().map(|entry| setup.row(entry)).collect()
    }

    /// One row for each component of each backend that was graded.
    pub fn components(&self) -> Vec<ComponentRow> {
        let row = |entry: &Entry, component: usize, grade: &Grade| ComponentRow {
            format_version: VERSION,
            backend: entry.backend.name.into(),
            component,
            right: grade.is_right(),
            undetermined: grade.is_undetermined,
            variance: grade.variance,
            reference_variance: grade.expected,
            value_error: grade.value_error,
            degrees: grade.degrees(),
            residual: grade.residual,
        };
        let mut rows = Vec::new();
        for entry in &self.entries {
            let Some(assessment) = entry.assessment() else { continue };
            for (index, grade) in assessment.grades.iter().enumerate() {
                rows.push(row(entry, index + 1, grade));
            }
        }
        rows
    }
}
