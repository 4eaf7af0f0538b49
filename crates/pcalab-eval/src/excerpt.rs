//! A random sample of rows that come a block at a time.

use std::sync::{Mutex, PoisonError};

use pcalab::{MatRef, Model, Result, Source, Stream};
use pcalab_linalg::random::Gaussian;

/// Keeps each of a run of items with the same chance (Vitter's Algorithm R).
#[derive(Clone, Debug)]
pub(crate) struct Reservoir {
    size: usize,
    pub seen: usize,
    random: Gaussian,
}

impl Reservoir {
    pub fn new(size: usize) -> Self {
        Self { size, seen: 0, random: Gaussian::new(0) }
    }

    /// Where the next item goes, if it is kept. The places are first filled in order.
    pub fn place(&mut self) -> Option<usize> {
        self.seen += 1;
        let place = if self.seen <= self.size {
            self.seen - 1
        } else {
            (self.random.uniform() * self.seen as f64) as usize
        };
        (place < self.size).then_some(place)
    }
}

/// Up to 10,000 rows, and fewer if they would take over 32 MB.
#[derive(Clone, Debug)]
pub struct Excerpt {
    reservoir: Reservoir,
    columns: usize,
    cells: Vec<f64>,
    numbers: Vec<usize>,
    is_sparse: bool,
}

impl Excerpt {
    /// For rows of d `columns`.
    pub fn new(columns: usize) -> Self {
        let size = ((1 << 22) / columns.max(1)).clamp(30, 10_000);
        Self {
            reservoir: Reservoir::new(size),
            columns,
            cells: vec![],
            numbers: vec![],
            is_sparse: false,
        }
    }

    /// That of `rows`.
    pub fn of(rows: Source<'_>) -> Self {
        let mut excerpt = Self::new(rows.shape().1);
        excerpt.add(rows);
        excerpt
    }

    /// Takes in more `rows`.
    pub fn add(&mut self, rows: Source<'_>) {
        let first = self.reservoir.seen;
        self.is_sparse = rows.density().is_some();
        for number in first..first + rows.shape().0 {
            match self.reservoir.place() {
                Some(place) if place < self.numbers.len() => self.numbers[place] = number,
                place => self.numbers.extend(place.map(|_| number)),
            }
        }
        self.cells.resize(self.numbers.len() * self.columns, 0.0);
        let places = self.cells.chunks_mut(self.columns.max(1)).zip(&self.numbers);
        for (cells, number) in places.filter(|(_, number)| **number >= first) {
            cells.iter_mut().enumerate().for_each(|(j, cell)| *cell = rows.get(number - first, j));
        }
    }

    /// The rows that are kept.
    pub fn rows(&self) -> Source<'_> {
        Source::F64(MatRef::from_row_major_slice(&self.cells, self.numbers.len(), self.columns))
    }

    /// Their places among all the rows, from 0.
    pub fn numbers(&self) -> &[usize] {
        &self.numbers
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.is_sparse
    }

    /// `model` with [limits](Model::fit_limits) from these, its training rows.
    pub fn limit(&self, model: Model, level: f64) -> Result<Model> {
        model.fit_limits(self.rows(), level)
    }

    /// Runs `work` on `stream`, and samples the rows of its first pass.
    pub fn during<T>(stream: &dyn Stream, work: impl FnOnce(&dyn Stream) -> T) -> (T, Self) {
        let tap = Tap { stream, excerpt: Mutex::new(Self::new(stream.columns())) };
        (work(&tap), tap.excerpt.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

struct Tap<'a> {
    stream: &'a dyn Stream,
    excerpt: Mutex<Excerpt>,
}

impl Stream for Tap<'_> {
    fn columns(&self) -> usize {
        self.stream.columns()
    }

    fn can_repeat(&self) -> bool {
        self.stream.can_repeat()
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        let mut excerpt = self.excerpt.lock().unwrap_or_else(PoisonError::into_inner);
        let is_first = excerpt.numbers.is_empty();
        self.stream.for_each(&mut |rows| {
            if is_first {
                excerpt.add(rows);
            }
            visit(rows)
        })
    }
}
