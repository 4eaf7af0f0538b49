//! A problem to generate: a signal, and what is done to spoil it.

use pcalab::{Error, Mat, Precision, Result, Stored};
use pcalab_linalg::random::Random;
use serde::Deserialize;

use super::range::{HUGE, share, within};
use super::{Generated, Generator, Planting};

/// A problem to generate. Noise, corrupt rows, corrupt cells and the offset are added in that order.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Recipe {
    /// n.
    pub rows: usize,
    /// d.
    pub columns: usize,
    /// What more is asked of a [`Generator::Spectrum`].
    // It takes its keys first, since the generator refuses any that are left.
    #[serde(flatten)]
    pub planting: Planting,
    /// The signal.
    #[serde(flatten)]
    pub generator: Generator,
    /// Added to every cell.
    #[serde(default)]
    pub offset: f64,
    /// The standard deviation of normal noise in every cell.
    #[serde(default)]
    pub noise: f64,
    /// The share of the cells that get ±`corruption` added.
    #[serde(default)]
    pub corrupt_cells: f64,
    /// The share of the rows that get normal noise of standard deviation `corruption`.
    #[serde(default)]
    pub corrupt_rows: f64,
    /// The size of either; by default 10.
    pub corruption: Option<f64>,
}

impl Recipe {
    /// The signal alone.
    pub fn new(rows: usize, columns: usize, generator: Generator) -> Self {
        Self {
            rows,
            columns,
            planting: Planting::default(),
            generator,
            offset: 0.0,
            noise: 0.0,
            corrupt_cells: 0.0,
            corrupt_rows: 0.0,
            corruption: None,
        }
    }

    /// Whether the data is the signal and nothing else.
    pub fn is_pure(&self) -> bool {
        [self.offset, self.noise, self.corrupt_cells, self.corrupt_rows] == [0.0; 4]
    }

    /// The most memory that [`stored`](Self::stored) takes.
    pub fn bytes(&self) -> f64 {
        let matrix = 8.0 * self.rows as f64 * self.columns as f64;
        match self.generator {
            Generator::Counts(counts) => counts.bytes((self.rows, self.columns)),
            _ if self.planting.coherence > 0.0 => 6.0 * matrix,
            _ => 4.0 * matrix,
        }
    }

    /// Refuses a number that is out of range whatever the shape, and keys that do not go together.
    pub fn check(&self) -> Result<()> {
        within("rows", self.rows as f64, 2.0, 1e12)?;
        within("columns", self.columns as f64, 1.0, 1e12)?;
        within("the size of offset", self.offset.abs(), 0.0, HUGE)?;
        within("noise", self.noise, 0.0, HUGE)?;
        within("corruption", self.corruption.unwrap_or(0.0), 0.0, HUGE)?;
        share("corrupt_cells", self.corrupt_cells)?;
        share("corrupt_rows", self.corrupt_rows)?;
        self.generator.check()?;
        self.planting.check()?;
        self.check_pairing()
    }

    fn check_pairing(&self) -> Result<()> {
        match self.generator {
            Generator::Spectrum { spectrum: None, condition: None, rank: None } => Ok(()),
            Generator::Spectrum { .. } if self.planting.singular_values.is_some() => {
                let allowed = "left out if there is a `spectrum`, a `condition` or a `rank`";
                Err(Error::invalid("singular_values", "given", allowed))
            }
            Generator::Spectrum { .. } => Ok(()),
            _ if self.planting != Planting::default() => {
                let keys = format!("one of {}", Planting::KEYS.join(", "));
                Err(Error::invalid(&keys, "given", "left out unless the generator is `spectrum`"))
            }
            Generator::Counts(_) if !self.is_pure() => {
                let keys = "one of offset, noise, corrupt_cells, corrupt_rows";
                Err(Error::invalid(keys, "given", "left out for counts, which are to stay sparse"))
            }
            _ => Ok(()),
        }
    }

    /// The problem for `seed`, rounded to `precision`. Counts are stored sparse.
    pub fn stored(&self, seed: u64, precision: Precision) -> Result<Generated<Stored>> {
        if let Generator::Counts(counts) = self.generator {
            self.check()?;
            return counts.draw((self.rows, self.columns), precision, &mut stream(seed));
        }
        let Generated { data, truth } = self.generate(seed)?;
        Ok(Generated { data: Stored::rounded(data, precision), truth })
    }

    /// The problem for `seed`, as a dense matrix. Recipes that differ only in what is added share their signal.
    pub fn generate(&self, seed: u64) -> Result<Generated> {
        self.check()?;
        let mut random = stream(seed);
        let Self { rows, columns, .. } = *self;
        let Generated { mut data, mut truth } =
            self.generator.signal((rows, columns), &self.planting, &mut random)?;
        let size = self.corruption.unwrap_or(10.0);
        if !self.is_pure() {
            truth.clean = Some(Mat::from_fn(rows, columns, |i, j| data[(i, j)] + self.offset));
        }
        if self.noise > 0.0 {
            data += random.matrix(rows, columns) * self.noise;
        }
        let mut choose = |total: usize, share: f64| {
            if share > 0.0 {
                random.subset(total, (share * total as f64).round() as usize)
            } else {
                Vec::new()
            }
        };
        truth.corrupt_rows = choose(rows, self.corrupt_rows);
        truth.corrupt_cells = choose(rows * columns, self.corrupt_cells);
        for &row in &truth.corrupt_rows {
            for cell in data.row_mut(row).iter_mut() {
                *cell += size * random.sample();
            }
        }
        for &cell in &truth.corrupt_cells {
            data[(cell % rows, cell / rows)] += size.copysign(random.sample());
        }
        for column in 0..columns {
            for cell in data.col_as_slice_mut(column) {
                *cell += self.offset;
            }
        }
        Ok(Generated { data, truth })
    }
}

/// A backend given the same seed must not draw the numbers that made the answer.
fn stream(seed: u64) -> Random {
    Random::new(seed ^ 0xDA7A << 48)
}
