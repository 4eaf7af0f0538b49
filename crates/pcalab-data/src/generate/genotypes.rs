//! Genotypes from populations that have drifted apart, by the model of Balding and Nichols.

use pcalab::{Mat, Result};
use pcalab_linalg::dense::orthonormalize;
use pcalab_linalg::random::Random;
use rand::{RngExt, SeedableRng};
use rand_distr::{Beta, Distribution};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Deserialize;

use super::range::{at_most, within};
use super::truth::groups_in_turn;
use super::{Generated, Truth};

/// The least and the greatest frequency of an allele among the ancestors.
const ANCESTRAL: (f64, f64) = (0.1, 0.9);

/// Rows are people, who take the populations in turn. A cell is how many of two copies of a variant
/// a person has.
///
/// Each variant has an ancestral frequency p, uniform from 0.1 to 0.9. Its frequency in a population
/// is drawn from the beta distribution with mean p and variance `fst`·p·(1 − p).
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Genotypes {
    /// How many; by default 3.
    pub populations: usize,
    /// Wright's F_ST, which says how far they have drifted; by default 0.01.
    pub fst: f64,
    /// Whether to give (g − 2f)/√(2f(1 − f)) for a genotype g of frequency f in the sample, as plink
    /// does. A variant that does not vary is then 0.
    pub scaled: bool,
}

impl Default for Genotypes {
    fn default() -> Self {
        Self { populations: 3, fst: 0.01, scaled: false }
    }
}

impl Genotypes {
    pub(super) fn check(&self) -> Result<()> {
        within("fst", self.fst, 1e-9, 0.9)
    }

    /// The truth's axes span the differences between the populations' expected rows.
    pub(super) fn draw(&self, shape: (usize, usize), random: &mut Random) -> Result<Generated> {
        let (rows, columns) = shape;
        let populations = at_most("populations", self.populations, rows.min(columns), shape)?;
        let groups = groups_in_turn(rows, populations);
        let mut stream = Xoshiro256PlusPlus::seed_from_u64(random.sample().to_bits());
        let mut data = Mat::zeros(rows, columns);
        let mut axes = Mat::zeros(columns, populations - 1);
        for variant in 0..columns {
            let frequencies = self.frequencies(&mut stream);
            let genotypes = data.col_as_slice_mut(variant);
            for (genotype, &group) in genotypes.iter_mut().zip(&groups) {
                let copies = (0..2).filter(|_| stream.random::<f64>() < frequencies[group]);
                *genotype = copies.count() as f64;
            }
            let factor = if self.scaled { scale(genotypes) } else { 1.0 };
            for other in 1..populations {
                axes[(variant, other - 1)] = factor * (frequencies[other] - frequencies[0]);
            }
        }
        orthonormalize(axes.as_mut(), 0);
        Ok(Generated { data, truth: Truth { axes, groups, ..Truth::default() } })
    }

    /// One variant's frequency in each population.
    fn frequencies(&self, stream: &mut Xoshiro256PlusPlus) -> Vec<f64> {
        let ancestral = stream.random_range(ANCESTRAL.0..ANCESTRAL.1);
        let concentration = (1.0 - self.fst) / self.fst;
        let drift = Beta::new(concentration * ancestral, concentration * (1.0 - ancestral))
            .expect("fst and the frequency lie between 0 and 1");
        (0..self.populations).map(|_| drift.sample(stream)).collect()
    }
}

/// Centres one variant's `genotypes` and divides them by their binomial deviation. Returns the factor.
fn scale(genotypes: &mut [f64]) -> f64 {
    let mean = genotypes.iter().sum::<f64>() / genotypes.len() as f64;
    let variance = mean * (1.0 - mean / 2.0);
    let factor = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
    for genotype in genotypes {
        *genotype = (*genotype - mean) * factor;
    }
    factor
}
