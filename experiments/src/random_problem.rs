//! Problems drawn at random, over all the sizes and spectra that the cost model is meant for.

use pcalab::{Mat, Precision, Source, Sparse, Stored};
use pcalab_linalg::random::Random;

use crate::Result;

/// The shortest and the longest side.
pub const SIDES: (f64, f64) = (20.0, 200_000.0);

/// The variances that a problem's rows are drawn with.
#[derive(Clone, Copy, Debug)]
pub enum Spectrum {
    /// j to minus this power.
    Power(f64),
    /// Falling by equal factors, to this share of the first at the last.
    Geometric(f64),
    /// So many, each about so many times the level noise that follows them.
    Spikes(usize, f64),
}

/// A problem, before its data is made.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Problem {
    pub rows: usize,
    pub columns: usize,
    pub components: usize,
    pub precision: Precision,
    /// 1 unless it is sparse.
    pub density: f64,
    pub spectrum: Spectrum,
    is_by_rows: bool,
    seed: u64,
}

/// A problem's data.
pub enum Matrix {
    /// Stored column after column, or the transpose of that.
    Dense(Stored, bool),
    /// Mostly zeros.
    Sparse(Sparse),
}

impl Matrix {
    /// A view of it.
    pub fn source(&self) -> Source<'_> {
        match self {
            Self::Dense(stored, false) => stored.source(),
            Self::Dense(stored, true) => stored.source().transposed(),
            Self::Sparse(sparse) => Source::Sparse(sparse.view()),
        }
    }
}

fn log_uniform(random: &mut Random, (least, most): (f64, f64)) -> f64 {
    least * (most / least).powf(random.uniform())
}

impl Problem {
    /// The next problem with at most `cells` dense entries, or a sixth as many sparse ones.
    pub fn draw(random: &mut Random, cells: f64) -> Self {
        let is_sparse = random.uniform() < 0.25;
        loop {
            let [rows, columns] = [(); 2].map(|()| log_uniform(random, SIDES) as usize);
            let density = if is_sparse { log_uniform(random, (1e-4, 0.1)) } else { 1.0 };
            let stored = rows as f64 * columns as f64 * density;
            let most = (rows - 1).min(columns);
            if stored > if is_sparse { cells / 6.0 } else { cells }
                || stored < 3.0 * rows.max(columns) as f64
            {
                continue;
            }
            let some = log_uniform(random, (1.0, most as f64)) as usize;
            let spectrum = match (3.0 * random.uniform()) as usize {
                0 => Spectrum::Power(log_uniform(random, (0.05, 3.0))),
                1 => Spectrum::Geometric(log_uniform(random, (1e-14, 0.1))),
                _ => Spectrum::Spikes(
                    log_uniform(random, (1.0, most.min(100) as f64)) as usize,
                    log_uniform(random, (3.0, 1e4)),
                ),
            };
            return Self {
                rows,
                columns,
                components: if random.uniform() < 0.15 { most } else { some },
                precision: if random.uniform() < 0.5 { Precision::F32 } else { Precision::F64 },
                density,
                spectrum,
                is_by_rows: random.uniform() < 0.5,
                seed: random.sample().to_bits(),
            };
        }
    }

    /// The standard deviation of component `index`, from 0.
    fn deviation(&self, index: usize) -> f64 {
        let variance = match self.spectrum {
            Spectrum::Power(exponent) => ((index + 1) as f64).powf(-exponent),
            Spectrum::Geometric(last) => {
                last.powf(index as f64 / self.rows.min(self.columns) as f64)
            }
            Spectrum::Spikes(count, height) if index < count => {
                1.0 + height * (1.0 - 0.7 * index as f64 / count as f64)
            }
            Spectrum::Spikes(..) => 1.0,
        };
        variance.sqrt()
    }

    /// Independent normal numbers, scaled along the shorter side. Dense data is then turned, so that
    /// no axis lies along a column.
    pub fn generate(&self) -> Result<Matrix> {
        let mut random = Random::new(self.seed);
        let is_wide = self.rows < self.columns;
        let long = self.rows.max(self.columns);
        let short = self.rows.min(self.columns);
        let deviations: Vec<f64> = (0..short).map(|index| self.deviation(index)).collect();
        if self.density < 1.0 {
            let entry = |_| {
                let [i, j] = [long, short].map(|side| (random.uniform() * side as f64) as usize);
                let value = self.precision.round(deviations[j] * random.sample());
                if is_wide { (j, i, value) } else { (i, j, value) }
            };
            let entries: Vec<_> =
                (0..(long as f64 * short as f64 * self.density) as usize).map(entry).collect();
            return Ok(Matrix::Sparse(Sparse::from_entries(
                (self.rows, self.columns),
                entries.into_iter(),
                self.precision,
            )?));
        }
        let mut tall = Mat::from_fn(long, short, |_, j| deviations[j] * random.sample());
        for gap in (0..short.ilog2() + 1).map(|level| 1 << level) {
            for j in (0..short.saturating_sub(gap)).filter(|j| j & gap == 0) {
                let (a, b) = tall.two_cols_mut(j, j + gap);
                let (sine, cosine) = (0.5 + 0.6 * random.uniform()).sin_cos();
                pcalab::faer::zip!(a, b).for_each(|pcalab::faer::unzip!(a, b)| {
                    (*a, *b) = (cosine * *a + sine * *b, cosine * *b - sine * *a);
                });
            }
        }
        let held = if is_wide == self.is_by_rows { tall.as_ref() } else { tall.transpose() };
        Ok(Matrix::Dense(
            Stored::from_fn(self.precision, held.shape(), |i, j| held[(i, j)]),
            self.is_by_rows,
        ))
    }
}
