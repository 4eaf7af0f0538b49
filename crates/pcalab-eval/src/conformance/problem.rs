//! Random problems with known answers.

use pcalab::{Accuracy, Backend, Mat, Model, Pca, Precision, Samples, Stored};
use pcalab_data::{Planted, Spectrum};
use pcalab_linalg::random::Random;
use proptest::prelude::*;
use proptest::sample::select;

use super::forms;
use super::variation::{Form, Variation};

/// The weights that rows take in turn.
const WEIGHTS: [f64; 4] = [1.0, 0.3, 5.0, 2.0];
/// What the row of weight zero holds. It would swamp the others, whose cells are under 1.
const IGNORED_CELL: f64 = 1000.0;
/// The share of the cells that are kept when data is thinned.
const THINNED_DENSITY: f64 = 0.3;

#[derive(Clone, Copy, Debug)]
pub(super) struct TestProblem {
    pub rows: usize,
    pub columns: usize,
    pub rank: usize,
    pub components: usize,
    pub spectrum: Spectrum,
    /// σ₁ over the smallest nonzero σ.
    pub condition: f64,
    pub precision: Precision,
    pub seed: u64,
    pub variation: Variation,
}

impl TestProblem {
    /// Tall and wide, of full and low rank, with conditions from 1 to 1/ε.
    pub fn strategy(precision: Precision) -> impl Strategy<Value = Self> {
        let digits = prop_oneof![0.0..0.5, 0.0..-precision.epsilon().log10()];
        let rank = prop_oneof![1..4usize, 1..100usize];
        let sizes = prop_oneof![
        15 => (2..70usize, 1..50usize, rank, 0..50usize),
        // Large enough that iterative methods stop before they span the whole space.
        1 => (130..260usize, 130..260usize, 1..400usize, 0..16usize),
        ];
        (sizes, select(&Spectrum::ALL[..]), digits, 0..1000u64).prop_map(
            move |((rows, columns, rank, components), spectrum, digits, seed)| {
                let rank = rank.min(rows - 1).min(columns);
                let components = 1 + components % (rank + 2).min(rows).min(columns);
                Self {
                    rows,
                    columns,
                    rank,
                    components,
                    spectrum,
                    condition: 10f64.powf(digits),
                    precision,
                    seed,
                    variation: Variation::PLAIN,
                }
            },
        )
    }

    /// Every n, d and k from 0 to 3.
    pub fn tiny(precision: Precision) -> impl Iterator<Item = Self> {
        (0..64).map(move |code: usize| {
            let [rows, columns, components] = [code / 16, code / 4 % 4, code % 4];
            let rank = rows.saturating_sub(1).min(columns);
            Self {
                rows,
                columns,
                rank,
                components,
                spectrum: Spectrum::Geometric,
                condition: 2.0,
                precision,
                seed: 0,
                variation: Variation::PLAIN,
            }
        })
    }

    /// Whether a backend of this class may plead that it fell short. Easy problems allow no such
    /// plea, or a backend could pass by always making it.
    pub fn excuses(&self, accuracy: Accuracy) -> bool {
        let easy = self.condition <= 4.0
            && self.rank <= 3
            && self.components <= self.rank
            && !self.is_thinned();
        match accuracy {
            Accuracy::Stable | Accuracy::SquaredCondition => false,
            Accuracy::ToTolerance | Accuracy::Approximate => !easy,
            // It promises nothing, so it need only solve a problem with no direction left over.
            Accuracy::Unverified => !(easy && self.components == self.columns),
        }
    }

    pub fn planted(&self) -> pcalab::Result<Planted> {
        Planted::new(
            self.rows,
            self.columns,
            &self.spectrum.variances(self.rank, self.condition),
            self.seed,
        )
    }

    /// The options, with the default tolerance spelled out so that it binds every backend.
    pub fn pca(&self) -> Pca {
        let tolerance = pcalab::Tolerance::new(None, self.precision).relative;
        let pca = Pca::new().components(self.components).tolerance(tolerance).seed(self.seed);
        pca.standardize(self.variation.is_standardized).center(self.variation.is_centred)
    }

    /// A problem like it that any robust method should solve. Both sides are at least 100, the rank is at
    /// most 5% of that, and k is the rank.
    pub fn of_low_rank(&self) -> Self {
        let rank = 1 + self.rank % 5;
        Self {
            rows: 100 + self.rows % 50,
            columns: 100 + self.columns % 50,
            rank,
            components: rank,
            condition: self.condition.min(10.0),
            ..*self
        }
    }

    /// The planted data, with each column moved off centre by up to its own spread. With weights, it
    /// starts with one more row, which is to be left out.
    pub fn off_centre(&self) -> pcalab::Result<Mat<f64>> {
        let data = self.planted()?.data;
        let spread = |j: usize| data.col(j).norm_l2() / (self.rows as f64).sqrt();
        let offsets: Vec<f64> =
            (0..self.columns).map(|j| spread(j) * (j as f64 + 1.0).sin()).collect();
        let extra = usize::from(self.variation.is_weighted);
        let entry = |i: usize, j: usize| {
            if i < extra { IGNORED_CELL } else { data[(i - extra, j)] + offsets[j] }
        };
        Ok(Mat::from_fn(extra + self.rows, self.columns, entry))
    }

    /// Whether most of its cells are set to zero. Half of the sparse problems are, and the others keep
    /// their planted spectrum.
    fn is_thinned(&self) -> bool {
        self.variation.form == Form::Sparse && self.seed % 2 == 1
    }

    /// The data to try its variation on: [off centre](Self::off_centre), and perhaps thinned.
    pub fn varied_data(&self) -> pcalab::Result<Mat<f64>> {
        let data = self.off_centre()?;
        if !self.is_thinned() {
            return Ok(data);
        }
        let mut random = Random::new(self.seed);
        let entry = |i, j| if random.uniform() < THINNED_DENSITY { data[(i, j)] } else { 0.0 };
        Ok(Mat::from_fn(data.nrows(), data.ncols(), entry))
    }

    /// Fits `samples` in the form and with the options of its variation.
    pub fn fit(&self, backend: &dyn Backend, samples: Samples<'_>) -> pcalab::Result<Model> {
        forms::fit(self.pca(), backend, samples, self.variation.form)
    }

    /// Hands `work` the data, rounded to the problem's precision and with any weights.
    pub fn with_samples<T>(&self, data: &Mat<f64>, work: impl FnOnce(Samples<'_>) -> T) -> T {
        let rows = Stored::rounded(data.clone(), self.precision);
        if !self.variation.is_weighted {
            return work(rows.source().into());
        }
        let weight = |row: usize| if row == 0 { 0.0 } else { WEIGHTS[row % WEIGHTS.len()] };
        let weights: Vec<f64> = (0..data.nrows()).map(weight).collect();
        work(Samples::weighted(rows.source(), &weights))
    }
}
