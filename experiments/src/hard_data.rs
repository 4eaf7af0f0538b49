//! Random data that breaks one of PCA's assumptions, and data that breaks none.

use pcalab::{Mat, Pca, Source};
use pcalab_data::{Generator, Recipe, default_name};
use pcalab_eval::RowSample;
use pcalab_eval::diagnose::{DiagnosisKind, diagnose};
use pcalab_linalg::random::Random;

use crate::Result;

/// Every diagnosis.
pub const KINDS: [DiagnosisKind; 6] = [
    DiagnosisKind::OneColumn,
    DiagnosisKind::OutlyingRows,
    DiagnosisKind::Curved,
    DiagnosisKind::Categorical,
    DiagnosisKind::NoStructure,
    DiagnosisKind::BlindToTarget,
];

/// A source of random problems.
pub struct Draws(Random);

impl Draws {
    /// Those for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Random::new(seed))
    }

    /// Evenly in its logarithm.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.0.uniform())
    }

    fn count(&mut self, low: usize, high: usize) -> usize {
        self.between(low as f64, (high + 1) as f64) as usize
    }

    /// Normal, with variances that fall as a power from 0.8 to 3 or by a factor of 1.2 to 4 at each step;
    /// along the columns one time in four, and else along random axes.
    fn decaying(&mut self, rows: usize, columns: usize) -> Mat<f64> {
        let power = self.between(0.8, 3.0);
        let factor = self.between(1.2, 4.0);
        let is_power = self.0.uniform() < 0.5;
        let variance = |j: usize| {
            if is_power {
                ((j + 1) as f64).powf(-power)
            } else {
                factor.powi(-(j as i32)).max(1e-12)
            }
        };
        let axes = if self.0.uniform() < 0.25 {
            Mat::identity(columns, columns)
        } else {
            self.0.orthonormal(columns, columns)
        };
        self.0.matrix(rows, columns)
            * Mat::from_fn(columns, columns, |j, i| variance(j).sqrt() * axes[(i, j)])
    }

    /// The diagnoses of one problem with the `planted` fault, or of a sound one.
    pub fn diagnoses(&mut self, planted: Option<DiagnosisKind>) -> Result<Vec<DiagnosisKind>> {
        let (rows, columns) = match planted {
            None => (self.count(20, 3000), self.count(2, 200)),
            Some(_) => (self.count(300, 3000), self.count(5, 60)),
        };
        let mut data = self.decaying(rows, columns);
        let mut pca = Pca::new();
        let mut classes = None;
        match planted {
            Some(DiagnosisKind::OneColumn) => {
                let stretch = self.between(10.0, 1000.0) * data.norm_l2() / data.col(1).norm_l2();
                for cell in data.col_mut(1).iter_mut() {
                    *cell *= stretch;
                }
            }
            Some(DiagnosisKind::OutlyingRows) => {
                let count = self.count(1, 15);
                let reach = self.between(1.0, 10.0);
                let shift = self.0.orthonormal(columns, 1)
                    * (reach * (rows as f64 / count as f64).sqrt().max(10.0));
                for row in self.0.subset(rows, count) {
                    for (cell, shift) in data.row_mut(row).iter_mut().zip(shift.col(0).iter()) {
                        *cell += shift;
                    }
                }
            }
            Some(DiagnosisKind::Curved) => {
                let (generator, noise) = if self.0.uniform() < 0.5 {
                    (Generator::SwissRoll {}, 0.3)
                } else {
                    (Generator::Circles { inner: None }, 0.03)
                };
                let sheet = Recipe::new(rows, columns, generator)
                    .generate(self.count(1, 1 << 30) as u64)?
                    .data;
                data = sheet * self.0.orthonormal(columns, columns)
                    + self.0.matrix(rows, columns)
                        * (noise * self.0.uniform() / (columns as f64).sqrt());
                pca = pca.components(self.count(1, 5));
            }
            Some(DiagnosisKind::Categorical) => {
                let levels = self.count(3, 5);
                let is_one_hot = self.0.uniform() < 0.5;
                data *= 0.3;
                for i in 0..rows {
                    let level = (self.0.uniform() * levels as f64) as usize;
                    for j in 0..if is_one_hot { levels } else { 1 } {
                        data[(i, j)] = if is_one_hot { f64::from(j == level) } else { level as f64 }
                    }
                }
            }
            Some(DiagnosisKind::NoStructure) => {
                (data, pca) =
                    (self.0.matrix(rows, columns), pca.standardize(self.0.uniform() < 0.5))
            }
            Some(_) => {
                let apart = self.between(2.0, 10.0);
                let count = self.count(2, 4);
                for (i, cell) in data.col_mut(0).iter_mut().enumerate() {
                    *cell = 1e-3 * (self.0.sample() + apart * (i % count) as f64)
                }
                (data, pca, classes) = (
                    data * self.0.orthonormal(columns, columns),
                    pca.components(self.count(1, 3)),
                    Some(count),
                );
            }
            None => {
                (pca, classes) = (
                    pca.components(self.count(1, columns.min(rows - 1).min(10))),
                    if self.0.uniform() < 0.2 { Some(2) } else { None },
                )
            }
        }
        let excerpt = RowSample::of(Source::F64(data.as_ref()));
        let classes =
            classes.map(|count| Vec::from_iter(excerpt.numbers().iter().map(|row| row % count)));
        let names: Vec<String> = (0..columns).map(default_name).collect();
        Ok(diagnose(&pca.fit(&data)?, &excerpt, &names, classes.as_deref())?
            .iter()
            .map(|found| found.kind)
            .collect())
    }
}
