//! Rows that go through their [steps](RowSteps) a block at a time.

use std::borrow::Cow;

use crate::encode::{Preparer, Variability, blocks};
use crate::rows::Pile;
use crate::{
    Error, Parameter, Precision, Remedy, Result, RowSteps, Samples, Source, Sparse, Stored, Stream,
};

/// About how long the steps take for one entry.
const SECONDS_AN_ENTRY: f64 = 3e-9;

/// The rows before their steps.
#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    Memory(Samples<'a>),
    Stream(&'a dyn Stream),
}

impl Given<'_> {
    fn density(self) -> Option<f64> {
        match self {
            Self::Memory(samples) => samples.rows.density(),
            Self::Stream(stream) => stream.density(),
        }
    }

    fn can_repeat(self) -> bool {
        !matches!(self, Self::Stream(stream) if !stream.can_repeat())
    }

    /// Hands `visit` every block, and the number of the rows before it.
    fn for_each(self, mut visit: impl FnMut(Samples<'_>, usize) -> Result<()>) -> Result<()> {
        let mut done = 0;
        let mut counted = |block: Samples<'_>| {
            visit(block, done)?;
            done += block.rows.shape().0;
            Ok(())
        };
        match self {
            Self::Memory(all) => {
                blocks(all.rows).into_iter().try_for_each(|rows| counted(all.block(rows)))
            }
            Self::Stream(stream) => stream.for_each_weighted(&mut counted),
        }
    }
}

/// Rows that go through their steps as they are read.
pub(super) struct PreparedStream<'a> {
    given: Given<'a>,
    pub preparer: Preparer,
    takes_gaps: bool,
    /// Its rows and their stored entries, if they are sparse and were counted as the columns were chosen.
    stored: Option<(usize, usize)>,
}

impl<'a> PreparedStream<'a> {
    /// It reads the `given` rows if the `steps` leave columns to choose.
    pub fn of(
        given: Given<'a>,
        steps: RowSteps,
        takes_gaps: bool,
        backend: &'static str,
    ) -> Result<Self> {
        let n_inputs = match given {
            Given::Memory(samples) => samples.rows.shape().1,
            Given::Stream(stream) => stream.columns(),
        };
        let mut preparer = Preparer { steps, n_inputs, input_names: None, chosen: None };
        if preparer.width() == n_inputs {
            return Ok(Self { given, preparer, takes_gaps, stored: None });
        }
        if !given.can_repeat() {
            let reason = "choosing columns takes a reading of its own, and the rows come only once";
            let remedies = [
                Remedy::Raise(Parameter::Memory),
                Remedy::Other("give a file that can be read again".into()),
            ];
            return Err(Error::unsuited(backend, reason, remedies));
        }
        let mut variability = Variability::new(steps, n_inputs, takes_gaps);
        given.for_each(|block, done| {
            variability.add(block).map_err(|error| error.after_rows(done))
        })?;
        let stored = variability.stored_in(preparer.chosen.insert(variability.chosen()));
        Ok(Self { given, preparer, takes_gaps, stored })
    }

    /// About the memory that holding all its rows would take, if that is known.
    pub fn bytes(&self) -> Option<f64> {
        let (rows, precision) = match self.given {
            Given::Memory(samples) => (samples.rows.shape().0, samples.rows.precision()),
            Given::Stream(stream) => {
                let (counted, _) = self.stored?;
                stream.known_rows().unwrap_or((counted, Precision::F64))
            }
        };
        let cells = rows as f64 * self.columns() as f64;
        Some(match self.density() {
            Some(density) => Sparse::bytes((rows, self.columns()), density * cells, precision),
            None => cells * precision.bytes() as f64,
        })
    }

    /// All its rows and any weights. They must have a known [size](Self::bytes).
    pub fn held(&self) -> Result<(Stored, Option<Cow<'a, [f64]>>)> {
        if let Given::Memory(Samples { rows, weights }) = self.given {
            return Ok((self.preparer.apply(rows, self.takes_gaps)?, weights.map(Cow::from)));
        }
        let entries = self.stored.map_or(0, |(_, entries)| entries);
        let empty = |precision| Pile::new(self.columns(), precision, entries);
        let mut pile = None;
        self.for_each_weighted(&mut |block| {
            let Source::Sparse(rows) = block.rows else {
                return Err(Error::invalid(
                    "a block",
                    "dense",
                    "sparse in every pass, as in the first",
                ));
            };
            pile.get_or_insert_with(|| empty(block.rows.precision())).push(rows, block.weights);
            Ok(())
        })?;
        let (rows, weights) = pile.unwrap_or_else(|| empty(Precision::F64)).finish()?;
        Ok((Stored::Sparse(rows), weights.map(Cow::from)))
    }
}

impl Stream for PreparedStream<'_> {
    fn columns(&self) -> usize {
        self.preparer.width()
    }

    fn can_repeat(&self) -> bool {
        self.given.can_repeat()
    }

    fn known_rows(&self) -> Option<(usize, Precision)> {
        match self.given {
            Given::Memory(Samples { rows, weights }) => {
                weights.is_none().then(|| (rows.shape().0, rows.precision()))
            }
            Given::Stream(stream) => stream.known_rows(),
        }
    }

    fn density(&self) -> Option<f64> {
        match self.stored {
            Some((rows, entries)) => Some(entries as f64 / (rows.max(1) * self.columns()) as f64),
            None => self.given.density(),
        }
    }

    fn seconds_a_cell(&self) -> f64 {
        let reading = match self.given {
            Given::Memory(_) => 0.0,
            Given::Stream(stream) => stream.seconds_a_cell(),
        };
        let preparing = SECONDS_AN_ENTRY * self.given.density().unwrap_or(1.0);
        (reading + preparing) * self.preparer.n_inputs as f64 / self.columns() as f64
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        self.given.for_each(|block, done| {
            let rows = self.preparer.apply(block.rows, self.takes_gaps);
            let rows = rows.map_err(|error| error.after_rows(done))?;
            visit(Samples { rows: rows.source(), weights: block.weights })
        })
    }
}
