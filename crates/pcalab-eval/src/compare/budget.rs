//! The time that a whole comparison may take.

use std::time::Instant;

use pcalab::text;

/// A first run is allowed this many times its estimate, since its answer must also be graded.
const FIT_AND_GRADE: f64 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    start: Instant,
    seconds: f64,
    /// Whether it may leave a backend out altogether, and not just its repeats.
    drops_backends: bool,
}

impl Budget {
    pub fn starting_now(seconds: f64, drops_backends: bool) -> Self {
        Self { start: Instant::now(), seconds, drops_backends }
    }

    pub fn unlimited() -> Self {
        Self::starting_now(f64::INFINITY, false)
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    pub fn seconds_left(&self) -> f64 {
        (self.seconds - self.start.elapsed().as_secs_f64()).max(0.0)
    }

    /// The most seconds that a first run may take.
    pub fn room_for_a_first_run(&self) -> f64 {
        if self.drops_backends { self.seconds_left() } else { f64::INFINITY }
    }

    /// Why there is no time for a first run. An outside solver has no `estimate`, so it may try in any.
    pub fn refusal(&self, estimate: Option<f64>) -> Option<String> {
        let room = self.room_for_a_first_run();
        let budget = text::seconds(self.seconds);
        match estimate {
            _ if room == 0.0 => Some(format!("the budget of {budget} had been spent")),
            Some(seconds) if FIT_AND_GRADE * seconds > room => Some(format!(
                "to fit and grade it would take about {}, more than was left of the budget of {budget}",
                text::seconds(FIT_AND_GRADE * seconds)
            )),
            _ => None,
        }
    }
}
