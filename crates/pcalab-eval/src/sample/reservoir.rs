//! Sampling from a run of items whose length is not known in advance.

use pcalab_linalg::random::Random;

/// Keeps each of a run of items with the same chance (Vitter's Algorithm R). It only says where each
/// item goes, and the caller holds them.
#[derive(Clone, Debug)]
pub struct Reservoir {
    size: usize,
    seen: usize,
    random: Random,
}

impl Reservoir {
    /// A reservoir of `size` places. Its choices are the same on every run.
    pub fn new(size: usize) -> Self {
        Self { size, seen: 0, random: Random::new(0) }
    }

    /// How many items it has been offered.
    pub fn seen(&self) -> usize {
        self.seen
    }

    /// Where the next item goes, if it is kept. The places are first filled in order.
    pub fn place(&mut self) -> Option<usize> {
        self.seen += 1;
        if self.seen <= self.size {
            return Some(self.seen - 1);
        }
        let place = (self.random.uniform() * self.seen as f64) as usize;
        if place < self.size { Some(place) } else { None }
    }
}
