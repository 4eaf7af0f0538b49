//! Driving `auto`'s policy with real outcomes.

use super::choice::Driver;
use super::method::{Attempt, Method};
use super::{noise, refined, rounded};
use crate::backend::{check_need, solve_by};
use crate::classical::rejection::{Rejection, Setback};
use crate::classical::{Krylov, Svd, pilot};
use crate::{Backend, Cost, Data, Decay, Decomposition, Error, Note, NoteKind, Request, Result};

/// Runs each step on the data.
pub struct Fitting<'a> {
    data: Data<'a>,
    request: &'a Request,
    /// A note for each attempt that has been turned down.
    notes: Vec<Note>,
}

impl<'a> Fitting<'a> {
    pub fn new(data: Data<'a>, request: &'a Request) -> Self {
        Self { data, request, notes: Vec::new() }
    }

    /// The answer of an `attempt` that may give way to a fallback of `budget` seconds, if it is sound.
    fn sound_answer(
        &self,
        attempt: Attempt,
        budget: f64,
    ) -> Result<Result<Decomposition, Rejection>> {
        let is_own_precision = attempt.precision == self.data.precision();
        let data = if is_own_precision { self.data } else { self.data.in_f64() };
        let method = attempt.method;
        let about = method.describe();
        let outcome = solve_by(about, data, self.request, |data, request| {
            let job = request.job(data);
            check_need(about.name, &job, || method.cost(&job).bytes)?;
            match method {
                Method::Covariance => refined::decompose_within(budget, data, request),
                Method::Rounded => rounded::decompose_within(budget, data, request),
                Method::Krylov => Krylov::default().decompose_within(budget, data, request),
                Method::Svd => Ok(Ok(Svd.decompose(data, request)?)),
            }
        })?;
        let Ok(mut found) = outcome else { return Ok(outcome) };

        let tolerance = self.request.tolerance;
        let trusted = found.trusted(tolerance);
        let count = found.axes.ncols();
        let is_sound = found.shortfall.is_none()
            && (trusted == count || noise::settle(&mut found, trusted, data, tolerance)?);
        // Nothing would do better than `svd`, so its answer stands with any shortfall that it has.
        if is_sound || method == Method::Svd {
            return Ok(Ok(found));
        }
        let mut rejection = Rejection::unresolved(&found, count, trusted);
        if let Some(shortfall) = found.shortfall {
            rejection.reason = shortfall.message.text;
        }
        Ok(Err(rejection))
    }
}

impl Driver for Fitting<'_> {
    type Answer = Decomposition;
    type Error = Error;

    fn sketch(&mut self, _: Cost) -> Result<Option<Decay>> {
        let Self { data, request, .. } = *self;
        // A sketch needs to know k, and to pick rows without reading them all.
        if request.share.is_some() || !data.is_in_memory() {
            return Ok(None);
        }
        Ok(Some(pilot::by_lanczos(data, &request.job(data), request.seed)?))
    }

    fn glance(&mut self) -> Option<Decay> {
        // With a share, k is unknown.
        let job = self.request.share.is_none().then(|| self.request.job(self.data))?;
        pilot::glance(self.data, &job)
    }

    fn attempt(
        &mut self,
        attempt: Attempt,
        fallback: Cost,
    ) -> Result<Result<Decomposition, Setback>> {
        match self.sound_answer(attempt, fallback.seconds)? {
            Ok(mut found) => {
                found.notes.splice(0..0, self.notes.drain(..));
                found.delegate = Some(attempt.method.describe().name);
                Ok(Ok(found))
            }
            // Nothing was lost, and nothing about the data needs the user's attention.
            Err(Rejection { setback: Setback::NotBytes, .. }) => Ok(Err(Setback::NotBytes)),
            Err(Rejection { setback, reason }) => {
                let text = format!("`auto` moved on from {attempt}: {reason}");
                self.notes.push(Note::new(NoteKind::ChangedMethod, text));
                Ok(Err(setback))
            }
        }
    }
}
