//! Generated problems: a clean signal, what is done to spoil it, and the truth about both.

use std::f64::consts::{PI, TAU};

use pcalab::{Error, Mat, Result};
use pcalab_linalg::dense::{orthonormalize, product};
use pcalab_linalg::random::Random;
use serde::Deserialize;

use crate::{Planted, Spectrum};

/// A clean signal.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(tag = "generator", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Generator {
    /// [`Planted`] data, whose first variance is 1.
    Spectrum {
        /// By default [`Spectrum::Geometric`].
        spectrum: Option<Spectrum>,
        /// κ, the first standard deviation over the last; by default 100.
        condition: Option<f64>,
        /// By default min(n − 1, d).
        rank: Option<usize>,
    },
    /// X·Yᵀ for X of n × r and Y of d × r, with entries of variance 1/n and 1/d.
    LowRank {
        /// r.
        rank: usize,
    },
    /// Rows in turn on two circles about the origin, in the first two columns. The outer has radius 1.
    Circles {
        /// The inner radius; by default 0.3.
        inner: Option<f64>,
    },
    /// (t·cos t, h, t·sin t) in the first three columns, for t from 1.5π to 4.5π and h from 0 to 21.
    SwissRoll {},
    /// Rows in turn at each of some centres, which are uniform in [−1, 1]ᵈ.
    Clusters {
        /// How many.
        clusters: usize,
    },
}

/// A problem to generate. Noise, corrupt rows, corrupt cells and the offset are added in that order.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Recipe {
    /// n.
    pub rows: usize,
    /// d.
    pub columns: usize,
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

/// Data, with the truth about it.
#[derive(Clone, Debug)]
pub struct Generated {
    /// n × d.
    pub data: Mat<f64>,
    /// What went into it.
    pub truth: Truth,
}

/// What is known of generated data. A list is empty where the generator has nothing to say.
#[derive(Clone, Debug)]
pub struct Truth {
    /// The signal plus the offset, unless the data is the signal alone.
    pub clean: Option<Mat<f64>>,
    /// The signal's variances, descending.
    pub variances: Vec<f64>,
    /// d rows: the axes of those variances or, if there are none, an orthonormal basis of the signal's span.
    pub axes: Mat<f64>,
    /// Each row's place on a manifold: its circle's radius, or t.
    pub positions: Vec<f64>,
    /// The corrupt cells, as row + n·column, ascending.
    pub corrupt_cells: Vec<usize>,
    /// The corrupt rows, ascending.
    pub corrupt_rows: Vec<usize>,
}

impl Recipe {
    /// The signal alone.
    pub fn new(rows: usize, columns: usize, generator: Generator) -> Self {
        Self {
            rows,
            columns,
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

    /// The most memory that generating it takes.
    pub fn bytes(&self) -> f64 {
        4.0 * 8.0 * self.rows as f64 * self.columns as f64
    }

    /// Refuses a number that is out of range whatever the shape.
    pub fn check(&self) -> Result<()> {
        let within = |name: &str, value: f64, least: f64, most: f64| {
            if (least..=most).contains(&value) {
                Ok(())
            } else {
                Err(Error::invalid(name, value, format!("from {least} to {most:e}")))
            }
        };
        const HUGE: f64 = 1e30;
        within("rows", self.rows as f64, 2.0, 1e12)?;
        within("columns", self.columns as f64, 1.0, 1e12)?;
        within("the size of offset", self.offset.abs(), 0.0, HUGE)?;
        within("noise", self.noise, 0.0, HUGE)?;
        within("corruption", self.corruption.unwrap_or(0.0), 0.0, HUGE)?;
        for (name, share) in
            [("corrupt_cells", self.corrupt_cells), ("corrupt_rows", self.corrupt_rows)]
        {
            within(name, share, 0.0, 1.0)
                .map_err(|_| Error::invalid(name, share, "a share from 0 to 1"))?;
        }
        match self.generator {
            Generator::Spectrum { condition: Some(condition), .. } => {
                within("condition", condition, 1.0, HUGE)
            }
            Generator::Circles { inner: Some(inner) } if !(0.0..1.0).contains(&inner) => {
                Err(Error::invalid("inner", inner, "at least 0 and under 1"))
            }
            _ => Ok(()),
        }
    }

    /// The problem for `seed`. Recipes that differ only in what is added share their signal.
    pub fn generate(&self, seed: u64) -> Result<Generated> {
        self.check()?;
        // A backend given the same seed must not draw the numbers that made the answer.
        let mut random = Random::new(seed ^ 0xDA7A << 48);
        let Generated { mut data, mut truth } = self.signal(&mut random)?;
        let Self { rows, columns, .. } = *self;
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

    fn signal(&self, random: &mut Random) -> Result<Generated> {
        let Self { rows, columns, .. } = *self;
        let at_most = |name: &str, count: usize, most: usize| {
            if (1..=most).contains(&count) {
                return Ok(count);
            }
            let allowed = format!("from 1 to {most} for {rows} rows and {columns} columns");
            Err(Error::invalid(name, count, allowed))
        };
        let most_rank = (rows - 1).min(columns);
        let mut truth = Truth {
            clean: None,
            variances: Vec::new(),
            axes: Mat::new(),
            positions: Vec::new(),
            corrupt_cells: Vec::new(),
            corrupt_rows: Vec::new(),
        };
        let data = match self.generator {
            Generator::Spectrum { spectrum, condition, rank } => {
                let rank = at_most("rank", rank.unwrap_or(most_rank), most_rank)?;
                let variances = spectrum
                    .unwrap_or(Spectrum::Geometric)
                    .variances(rank, condition.unwrap_or(100.0));
                let planted = Planted::new(rows, columns, &variances, random.sample().to_bits())?;
                truth.variances = planted.variances;
                truth.axes = planted.axes;
                planted.data
            }
            Generator::LowRank { rank } => {
                let left = random.matrix(rows, at_most("rank", rank, most_rank)?);
                truth.axes =
                    random.matrix(columns, rank) * (rows as f64 * columns as f64).sqrt().recip();
                let data = product(left.as_ref(), truth.axes.transpose());
                orthonormalize(truth.axes.as_mut(), 0);
                data
            }
            Generator::Circles { inner } => self.manifold(&mut truth.positions, |row| {
                let radius = [1.0, inner.unwrap_or(0.3)][row % 2];
                let angle = TAU * random.uniform();
                (radius, [radius * angle.cos(), radius * angle.sin()])
            })?,
            Generator::SwissRoll {} => self.manifold(&mut truth.positions, |_| {
                let angle = PI * (1.5 + 3.0 * random.uniform());
                (angle, [angle * angle.cos(), 21.0 * random.uniform(), angle * angle.sin()])
            })?,
            Generator::Clusters { clusters } => {
                let count = at_most("clusters", clusters, rows)?;
                let centres = Mat::from_fn(count, columns, |_, _| 2.0 * random.uniform() - 1.0);
                Mat::from_fn(rows, columns, |i, j| centres[(i % count, j)])
            }
        };
        Ok(Generated { data, truth })
    }

    /// Rows from `place`, which gives each one's position and its first `D` cells.
    fn manifold<const D: usize>(
        &self,
        positions: &mut Vec<f64>,
        place: impl FnMut(usize) -> (f64, [f64; D]),
    ) -> Result<Mat<f64>> {
        if self.columns < D {
            return Err(Error::invalid(
                "columns",
                self.columns,
                format!("at least {D} for this manifold"),
            ));
        }
        let points: Vec<[f64; D]>;
        (*positions, points) = (0..self.rows).map(place).unzip();
        Ok(Mat::from_fn(self.rows, self.columns, |i, j| points[i].get(j).copied().unwrap_or(0.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_truth_accounts_for_every_cell_that_was_changed() {
        let pure = Recipe::new(40, 25, Generator::LowRank { rank: 3 });
        let spoilt = Recipe { offset: 5.0, corrupt_cells: 0.1, corrupt_rows: 0.05, ..pure };
        let (signal, Generated { data, truth }) =
            (pure.generate(7).unwrap().data, spoilt.generate(7).unwrap());
        assert_eq!((truth.corrupt_cells.len(), truth.corrupt_rows.len()), (100, 2));
        let clean = truth.clean.unwrap();
        for (i, j) in (0..1000).map(|cell| (cell % 40, cell / 40)) {
            let listed =
                truth.corrupt_cells.contains(&(i + 40 * j)) || truth.corrupt_rows.contains(&i);
            assert_eq!(
                (clean[(i, j)], data[(i, j)] != clean[(i, j)]),
                (signal[(i, j)] + 5.0, listed)
            );
        }
    }

    #[test]
    fn a_position_on_a_manifold_is_the_distance_from_its_axis() {
        for (generator, across) in
            [(Generator::Circles { inner: None }, 1), (Generator::SwissRoll {}, 2)]
        {
            let Generated { data, truth } = Recipe::new(30, 4, generator).generate(0).unwrap();
            assert!((0..30).all(|i| {
                (data[(i, 0)].hypot(data[(i, across)]) - truth.positions[i]).abs() < 1e-14
            }));
        }
    }

    #[test]
    fn every_spectrum_falls_from_one_by_its_condition() {
        for spectrum in Spectrum::ALL {
            let variances = spectrum.variances(9, 10.0);
            assert!(variances[0] == 1.0 && (variances[8] - 0.01).abs() < 1e-16, "{variances:?}");
        }
    }
}
