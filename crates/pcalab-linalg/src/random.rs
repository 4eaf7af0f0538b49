//! Seeded random numbers.

use faer::Mat;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{ChiSquared, Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A reproducible stream of random numbers, standard normal unless a method says otherwise.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// The stream for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// The next number.
    pub fn sample(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }

    /// A number from 0 up to 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// The length of a vector of so many standard normal numbers, which is at least one.
    pub fn chi(&mut self, freedom: usize) -> f64 {
        ChiSquared::new(freedom as f64)
            .expect("there is a degree of freedom")
            .sample(&mut self.0)
            .sqrt()
    }

    /// The indices under `total`, in a random order.
    pub fn shuffled(&mut self, total: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..total).collect();
        order.shuffle(&mut self.0);
        order
    }

    /// Up to `count` different indices under `total`, ascending, each set equally likely.
    pub fn subset(&mut self, total: usize, count: usize) -> Vec<usize> {
        let mut chosen = Vec::new();
        for index in 0..total {
            if self.uniform() * ((total - index) as f64) < (count - chosen.len()) as f64 {
                chosen.push(index);
            }
        }
        chosen
    }

    /// A matrix of independent entries.
    pub fn matrix(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        Mat::from_fn(rows, columns, |_, _| self.sample())
    }

    /// Orthonormal columns spanning a uniformly random subspace; `columns` ≤ `rows`.
    pub fn orthonormal(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        let mut basis = self.matrix(rows, columns);
        crate::dense::orthonormalize(basis.as_mut(), 0);
        basis
    }
}
