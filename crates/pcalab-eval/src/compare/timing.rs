//! Repeated timings of one backend.

/// The seconds that each run took.
#[derive(Clone, Debug)]
pub struct Timing {
    sorted: Vec<f64>,
}

impl Timing {
    pub(super) fn new(first: f64) -> Self {
        Self { sorted: vec![first] }
    }

    pub(super) fn add(&mut self, seconds: f64) {
        self.sorted.insert(self.sorted.partition_point(|&other| other < seconds), seconds);
    }

    /// The time of the fastest run.
    pub fn least(&self) -> f64 {
        self.sorted[0]
    }

    /// The number of runs.
    pub fn runs(&self) -> usize {
        self.sorted.len()
    }

    /// The median.
    pub fn seconds(&self) -> f64 {
        crate::results::median(&self.sorted)
    }

    /// The quartiles, which for up to four runs are the fastest and the slowest.
    pub fn quartiles(&self) -> (f64, f64) {
        let outer = (self.runs() - 1) / 4;
        (self.sorted[outer], self.sorted[self.runs() - 1 - outer])
    }

    /// Half the distance between the quartiles.
    pub fn spread(&self) -> f64 {
        let (low, high) = self.quartiles();
        (high - low) / 2.0
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_slow_run_moves_neither_the_median_nor_the_spread() {
        let mut timing = super::Timing::new(50.0);
        for seconds in [2.0, 4.0, 1.0, 3.0] {
            timing.add(seconds);
        }
        assert_eq!((timing.seconds(), timing.spread()), (3.0, 1.0));
    }
}
