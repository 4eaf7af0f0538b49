//! The grounds of the advice, in words.

use pcalab::{Job, text};

use super::{Candidate, is_null, placement};

/// A backend that takes under this many times as long as the best does as well.
const AS_GOOD: f64 = 1.05;
/// The fall of the spectrum is shown by the component that lies this many places after the k-th.
const PLACES_AFTER: usize = 8;

/// Why the first of the ranked `candidates` that serves is recommended.
pub fn reason(candidates: &[Candidate]) -> String {
    let mut serving = candidates.iter().filter(|each| each.serves());
    let Some(best) = serving.next() else {
        return "No backend is expected to meet the tolerance in this memory; raise the limit, or lower k.".into();
    };
    let lead = match serving.find(|next| !next.delegates) {
        Some(next) if next.seconds < AS_GOOD * best.seconds => {
            format!("`{}` would do as well", next.backend)
        }
        Some(next) => {
            let times = text::significant(next.seconds / best.seconds, 2);
            format!("`{}` would take {times} times as long", next.backend)
        }
        None => "the other methods are ruled out".into(),
    };
    let time = text::seconds(best.seconds);
    format!("Use `{}`: it should meet the tolerance in about {time}, and {lead}.", best.backend)
}

/// The problem, and what is known or assumed of it.
pub fn basis(job: &Job, is_measured: bool) -> String {
    let Job { rows, columns, components, tolerance, .. } = job;
    let mut entries = tolerance.precision.to_string();
    if job.density < 1.0 {
        entries += &format!(", {} filled", text::percent(job.density));
    }
    let threads = text::count(job.threads, "thread");
    let rates = if placement::is_calibrated(job) {
        "measured rates"
    } else {
        "built-in rates (`pcalab calibrate` measures this machine)"
    };
    let spectrum = if is_measured {
        measured_spectrum(job)
    } else {
        "The variances are assumed to fall as 1/j; the ranges allow for steep and flat spectra."
            .into()
    };
    format!(
        "{rows} × {columns}, {entries}, k = {components}, tolerance {:e}; {threads} at {rates}.\n{spectrum}",
        tolerance.relative
    )
}

fn measured_spectrum(job: &Job) -> String {
    let k = job.components;
    if is_null(job) {
        return format!("In a sketch of a sample, PC{k} has no variance: the rank is under {k}.");
    }
    let mut facts = Vec::new();
    if k > 1 {
        let share = text::error(job.decay.range.recip());
        facts.push(format!("PC{k} has {share} of the variance of PC1"));
    }
    if k + PLACES_AFTER <= job.short_side() {
        let share = text::percent(job.decay.past(PLACES_AFTER as f64));
        facts.push(format!("PC{} has {share} of the variance of PC{k}", k + PLACES_AFTER));
    }
    if facts.is_empty() {
        return "The spectrum is from a sketch of a sample.".into();
    }
    format!("In a sketch of a sample, {}.", text::list(&facts))
}
