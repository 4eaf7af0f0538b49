//! What a comparison found, and which backend it recommends.

use std::collections::BTreeMap;

use pcalab::kernel::Kernel;
use pcalab::{Family, Job, Preprocessing, Tolerance, text};

use super::{Entry, Measured, Status, Timing};
use crate::judge::Grade;
use crate::machine::Machine;

/// The results for one data set.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The first family present. The size, the reference and the recommendation are of this one.
    pub lead: Family,
    /// The size of the problem.
    pub job: Job,
    /// Centring, standardising and the divisor.
    pub preprocessing: Preprocessing,
    /// Whether the rows had weights.
    pub is_weighted: bool,
    /// The backends' seed.
    pub seed: u64,
    /// What each component was held to.
    pub tolerance: Tolerance,
    /// What it ran on.
    pub machine: Machine,
    /// Where the reference came from.
    pub reference: Option<&'static str>,
    /// The reference's k variances.
    pub variances: Vec<f64>,
    /// For each family that was graded, sentences on the axes that the data leaves open.
    pub undetermined: BTreeMap<Family, Vec<String>>,
    /// One for each backend, in the order given.
    pub entries: Vec<Entry>,
}

/// An entry that gave a model, with its times.
type Ranked<'a> = (&'a Entry, &'a Timing);

impl Comparison {
    /// The entries that gave a model.
    pub fn measured(&self) -> impl Iterator<Item = (&Entry, &Measured)> {
        self.entries.iter().filter_map(|entry| Some((entry, entry.measured.as_ref()?)))
    }

    /// The fastest backend of the leading family that met the tolerance.
    pub fn recommended(&self) -> Option<&Entry> {
        if self.why_unranked().is_some() {
            return None;
        }
        self.by_speed().into_iter().map(|(entry, _)| entry).find(|entry| entry.status == Status::Ok)
    }

    /// The recommendation and its grounds, in a sentence.
    pub fn recommendation(&self) -> String {
        if let Some(reason) = self.why_unranked() {
            return reason.into();
        }
        let ranked = self.by_speed();
        let Some(place) = ranked.iter().position(|(entry, _)| entry.status == Status::Ok) else {
            let surest = if self.lead == Family::Kernel { "kernel" } else { "auto" };
            return format!(
                "No {} backend that ran met the tolerance; include `{surest}` and raise any limit \
                 that skips it, or loosen the tolerance.",
                self.lead
            );
        };
        let (best, timing) = ranked[place];
        let mut sentence = format!(
            "Use {}: at {} it is the fastest {} backend that met the tolerance on every component",
            quoted(best),
            text::seconds(timing.seconds()),
            self.lead
        );
        sentence += &margin(ranked[place], &ranked);
        if place > 0 {
            let faster: Vec<String> =
                ranked[..place].iter().map(|(entry, _)| quoted(entry)).collect();
            sentence += &format!("; {} ran faster but fell short", text::list(&faster));
        }
        sentence += &warning_of_zeros(best, &ranked);
        sentence + "."
    }

    fn why_unranked(&self) -> Option<&'static str> {
        let kernels: Vec<&Kernel> =
            self.measured().filter_map(|(_, measured)| measured.kernel.as_ref()).collect();
        if self.lead == Family::Robust {
            return Some(
                "Robust backends are not ranked: `robust` is for bad cells, and `robust-rows` for bad rows.",
            );
        }
        if self.lead == Family::Kernel && kernels.iter().any(|kernel| *kernel != kernels[0]) {
            return Some("The backends were given different kernels, so they are not ranked.");
        }
        None
    }

    /// The entries of the leading family that gave a model, the fastest first.
    fn by_speed(&self) -> Vec<Ranked<'_>> {
        let mut ranked: Vec<Ranked<'_>> = self
            .measured()
            .filter(|(entry, _)| entry.backend.family == self.lead)
            .map(|(entry, measured)| (entry, &measured.timing))
            .collect();
        ranked.sort_by(|a, b| a.1.seconds().total_cmp(&b.1.seconds()));
        ranked
    }
}

fn quoted(entry: &Entry) -> String {
    format!("`{}`", entry.backend.name)
}

/// A clause on how far the best entry is ahead of the next right one that used another method.
fn margin((best, timing): Ranked<'_>, ranked: &[Ranked<'_>]) -> String {
    let is_rival =
        |entry: &Entry| entry.status == Status::Ok && entry.delegate() != best.delegate();
    let Some((rival, slower)) = ranked.iter().find(|(entry, _)| is_rival(entry)) else {
        return String::new();
    };
    if slower.quartiles().0 <= timing.quartiles().1 {
        format!(", though {} is within timing noise of it", quoted(rival))
    } else {
        format!(", {:.1}× as fast as {}", slower.seconds() / timing.seconds(), quoted(rival))
    }
}

/// A sentence on the variances that the `best` entry gives as zero, if another right one gives them all.
fn warning_of_zeros(best: &Entry, ranked: &[Ranked<'_>]) -> String {
    let zeros = |entry: &Entry| match entry.assessment() {
        Some(assessment) => assessment.select(Grade::is_dropped),
        None => Vec::new(),
    };
    let gives_all = |entry: &Entry| entry.status == Status::Ok && zeros(entry).is_empty();
    match ranked.iter().find(|(entry, _)| gives_all(entry)) {
        Some((other, _)) if !gives_all(best) => format!(
            ". It gives {} as zero, so use {} if you need them",
            text::components(&zeros(best)),
            quoted(other)
        ),
        _ => String::new(),
    }
}
