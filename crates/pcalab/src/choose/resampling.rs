//! The rows for the rules that refit parts of them, in the smallest [form](Form) that gives the same fits.
//!
//! In any form but the given one, the columns are scaled once, and not again for each part.

use pcalab_linalg::Shifted;
use pcalab_linalg::random::Random;

use super::effort::{BLOCKS, Form, MOST_TRIED};
use super::spectrum::Spectrum;
use crate::classical::Cheapest;
use crate::finish::inner_model;
use crate::scree::{Verdict, too_many};
use crate::{Data, Mat, Model, Pca, Precision, Preprocessing, Result, Source};

/// Rows that can be split at random and refitted.
pub(super) struct Resampling<'a> {
    pub rows: Source<'a>,
    /// A typical size of a centred and scaled row.
    pub unit: f64,
    /// The consecutive rows that stay together in any split.
    group: usize,
    options: Pca,
    spectrum: &'a Spectrum,
}

impl<'a> Resampling<'a> {
    /// The `rows` as they were given.
    pub fn of_given(rows: Source<'a>, options: &Pca, spectrum: &'a Spectrum) -> Self {
        // An angle or an error needs few digits.
        let options = Pca { tolerance: Some(1e-3), ..options.plain() };
        Self { rows, unit: spectrum.variance(spectrum.total).sqrt(), group: 1, options, spectrum }
    }

    /// `rows` that were made from A, in this `form`.
    pub fn of_condensed(
        rows: &'a Mat<f64>,
        form: Form,
        options: &Pca,
        spectrum: &'a Spectrum,
    ) -> Self {
        let preprocessing = Preprocessing {
            standardize: false,
            indicators: 0,
            genotypes: false,
            ..options.preprocessing
        };
        let options = Pca { preprocessing, ..*options };
        let group = if form == Form::Blocks { rows.nrows() / BLOCKS } else { 1 };
        Self { unit: 1.0, group, ..Self::of_given(Source::F64(rows.as_ref()), &options, spectrum) }
    }

    pub fn seed(&self) -> u64 {
        self.options.seed
    }

    /// How many groups of rows there are to deal out.
    pub fn groups(&self) -> usize {
        self.rows.shape().0 / self.group
    }

    /// The rows of these `groups`, ascending.
    pub fn members(&self, mut groups: Vec<usize>) -> Vec<usize> {
        groups.sort_unstable();
        groups.iter().flat_map(|group| group * self.group..(group + 1) * self.group).collect()
    }

    /// Classical PCA of some `rows`, with up to `count` components.
    pub fn refit(&self, rows: &[usize], count: usize) -> Result<Model> {
        let options = self.options.components(count.min(self.rows.shape().1));
        inner_model(&Cheapest, &options, self.rows.pick(rows).source().into())
    }

    /// The columns of the data that vary.
    pub fn varying_columns(&self) -> usize {
        self.spectrum.squares.len()
    }

    /// How many components so many `groups` can show. The span of all the columns says nothing.
    pub fn reach(&self, groups: usize) -> usize {
        let Spectrum { values, largest_rank, form, .. } = self.spectrum;
        let mut found = if values.len() < *largest_rank { values.len() } else { MOST_TRIED };
        if *form != Form::Given {
            // Condensed rows cannot tell the rounding of the entries from a component.
            found = found.min(self.spectrum.rank());
        }
        (groups * self.group - 1).min(self.varying_columns() - 1).min(found).max(1)
    }

    /// The verdict of a rule that chose `count` among `reach` components.
    pub fn verdict(&self, count: usize, reach: usize) -> Verdict {
        let is_capped = count == reach
            && [MOST_TRIED, self.spectrum.values.len()].contains(&reach)
            && reach + 1 < self.spectrum.largest_rank;
        if is_capped { Err(too_many(reach)) } else { Ok(count) }
    }
}

/// Deals the rows of A into random blocks, and gives 2·d rows for each.
///
/// A block of m rows with the mean μ and the scatter RᵀR becomes μ ± √(d/m)·rᵢ, for each row rᵢ of R.
/// Those have its mean and its covariance, and so any union of blocks has its own too.
pub(super) fn blocks(data: Data<'_>, seed: u64) -> Result<Mat<f64>> {
    let source = data.rows()?;
    let (rows, columns) = source.shape();
    let order = Random::new(seed).shuffled(rows);
    let mut condensed = Mat::zeros(2 * BLOCKS * columns, columns);
    for block in 0..BLOCKS {
        let members: Vec<usize> = (0..rows).filter(|&row| order[row] % BLOCKS == block).collect();
        let count = members.len() as f64;
        let members = source.pick(&members);
        let mut transform = data.moments()?.transform.clone();
        let sums = Shifted::new(members.source(), &transform, Precision::F64).column_sums().values;
        for (offset, sum) in transform.offset.iter_mut().zip(&sums) {
            *offset -= sum / count;
        }
        let factor = Shifted::new(members.source(), &transform, Precision::F64).r_factor(None);
        let stretch = (columns as f64 / count).sqrt();
        let entry = |i: usize, j: usize| {
            let sign = if i.is_multiple_of(2) { 1.0 } else { -1.0 };
            sums[j] / count + sign * stretch * factor[(i / 2, j)]
        };
        let mut own = condensed.subrows_mut(2 * block * columns, 2 * columns);
        own.copy_from(Mat::from_fn(2 * columns, columns, entry));
    }
    Ok(condensed)
}
