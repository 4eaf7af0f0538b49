//! The frequencies of alleles, from the calls that are there.

use pcalab_linalg::{ColumnTransform, vectorized};
use rayon::prelude::*;

use super::Moments;
use crate::encode::genotype_scale;
use crate::{Error, Result, Source};

/// The variants that a thread takes at a time.
const STRIP: usize = 1024;

/// Weighted sums over one variant's calls.
#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f64,
    copies: f64,
    squares: f64,
    has_impossible_call: bool,
}

fn is_impossible(call: f64) -> bool {
    (call - 1.0).abs() > 1.0
}

impl Sums {
    #[inline(always)]
    fn with(self, (call, weight): (f64, f64)) -> Self {
        if call.is_nan() || weight == 0.0 {
            return self;
        }
        Self {
            weight: self.weight + weight,
            copies: self.copies + weight * call,
            squares: self.squares + weight * call * call,
            has_impossible_call: self.has_impossible_call || is_impossible(call),
        }
    }

    /// Those of one of the rows of `variants`, whose people have these `weights` if they differ.
    #[inline(always)]
    fn of(variants: &Source<'_>, variant: usize, weights: Option<&[f64]>) -> Self {
        let people = variants.shape().1;
        let mut sums = Self::default();
        if let (Some(line), None) = (variants.coded_row(variant), weights) {
            for (call, count) in line.values.into_iter().zip(line.counts(people)) {
                sums = sums.with((call, count as f64));
            }
            return sums;
        }
        let weight = |person: usize| weights.map_or(1.0, |weights| weights[person]);
        (0..people)
            .map(|person| (variants.get(variant, person), weight(person)))
            .fold(sums, Self::with)
    }
}

/// The moments of the variants, once their missing calls have their means. One that nobody
/// has a call for is a constant zero. `roots` are those of any weights, which have a mean of 1.
///
/// The entries are small, and whole unless they are dosages, so little cancels in Σx² − (Σx)²/n.
pub(crate) fn measure_genotypes(rows: Source<'_>, roots: Option<&[f64]>) -> Result<Moments> {
    let variants = rows.transposed();
    let weights: Option<Vec<f64>> =
        roots.map(|roots| roots.iter().map(|root| root * root).collect());
    let mut mean = vec![0.0; variants.shape().0];
    let mut scatter = vec![0.0; mean.len()];
    let strips = mean.par_chunks_mut(STRIP).zip(scatter.par_chunks_mut(STRIP)).enumerate();
    let faults = strips.filter_map(|(index, (means, scatters))| {
        vectorized(
            #[inline(always)]
            || {
                for ((mean, scatter), variant) in
                    means.iter_mut().zip(scatters).zip(index * STRIP..)
                {
                    let sums = Sums::of(&variants, variant, weights.as_deref());
                    if sums.has_impossible_call {
                        return Some(variant);
                    }
                    if sums.weight > 0.0 {
                        *mean = sums.copies / sums.weight;
                        *scatter = sums.squares - *mean * sums.copies;
                    }
                }
                None
            },
        )
    });
    let Some(column) = faults.min() else { return Ok(moments(mean, scatter)) };
    let row = (0..variants.shape().1)
        .find(|&row| is_impossible(variants.get(column, row)))
        .unwrap_or_default();
    let name = format!("the genotype in row {}, column {}", row + 1, column + 1);
    Err(Error::invalid(name, variants.get(column, row), "from 0 to 2, or NaN if it is missing"))
}

/// Those of variants with these means, and these sums of squares about them.
fn moments(mean: Vec<f64>, scatter: Vec<f64>) -> Moments {
    let mut total = 0.0;
    let mut deviation = scatter;
    for (entry, &mean) in deviation.iter_mut().zip(&mean) {
        let scatter = *entry;
        *entry = if scatter > 0.0 { genotype_scale(mean) } else { 0.0 };
        if *entry > 0.0 {
            total += scatter / entry.powi(2);
        }
    }
    let scale = deviation.iter().map(|&unit| if unit > 0.0 { unit.recip() } else { 0.0 }).collect();
    Moments {
        transform: ColumnTransform::new(mean.clone(), scale),
        mean,
        deviation,
        unit: 1.0,
        total,
    }
}
