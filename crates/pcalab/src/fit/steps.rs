//! Taking an input through its [steps](crate::RowSteps), so that the rest of a fit need not know of them.

use super::input::Input;
use crate::encode::{Preparer, Variability, blocks};
use crate::text::count;
use crate::{
    Backend, Error, Model, Parameter, Pca, Precision, Remedy, Result, RowSteps, Samples, Source,
    Sparse, Stored, Stream,
};

/// Rows in memory are copied if that takes at most this share of the memory allowed. Otherwise they go
/// through the steps again in each pass, a block at a time.
const COPY_SHARE: f64 = 0.5;
/// About how long the steps take for one entry.
const SECONDS_AN_ENTRY: f64 = 3e-9;

/// An input after its steps.
pub(super) struct Prepared<'a> {
    rows: Rows<'a>,
    pub preparer: Option<Preparer>,
    /// The options that are left to the rest of the fit.
    pub options: Pca,
}

enum Rows<'a> {
    Given(Input<'a>),
    Copy { rows: Stored, weights: Option<&'a [f64]> },
    Stream(PreparedStream<'a>),
}

impl<'a> Prepared<'a> {
    /// It reads the `input` once if it must choose columns, and once more if it makes a copy.
    pub fn of(input: Input<'a>, options: &Pca, backend: &dyn Backend) -> Result<Self> {
        let mut rest = options.without_steps();
        if options.steps.is_empty() {
            return Ok(Self { rows: Rows::Given(input), preparer: None, options: rest });
        }
        input.check(options, backend)?;
        let name = backend.describe().name;
        let given = match input {
            Input::Memory(samples) => Given::Memory(samples),
            Input::Stream(stream) => Given::Stream(stream),
            Input::Summary(_) | Input::Operator(_) => {
                let reason =
                    "row totals, logarithms and a choice of columns take the rows themselves";
                return Err(Error::unsuited(name, reason, []));
            }
        };
        let takes_gaps = options.impute.is_some() || backend.abilities().missing_values;
        let preparer = given.preparer(options.steps, takes_gaps, name)?;
        let rows = match given {
            Given::Memory(samples)
                if is_worth_copying(samples.rows, &preparer, options, backend) =>
            {
                let rows = preparer.apply(samples.rows, takes_gaps)?;
                let held = bytes_of(rows.source(), preparer.width()) as u64;
                rest.memory = options.memory.map(|limit| limit.saturating_sub(held));
                Rows::Copy { rows, weights: samples.weights }
            }
            _ => Rows::Stream(PreparedStream { given, preparer: preparer.clone(), takes_gaps }),
        };
        Ok(Self { rows, preparer: Some(preparer), options: rest })
    }

    /// The result of `work` on the options that are left and the prepared rows. An error names a column
    /// by its place in the input.
    pub fn then<T>(&self, work: impl FnOnce(&Pca, Input<'_>) -> Result<T>) -> Result<T> {
        let input = match &self.rows {
            Rows::Given(input) => *input,
            Rows::Copy { rows, weights } => {
                Samples { rows: rows.source(), weights: *weights }.into()
            }
            Rows::Stream(stream) => Input::Stream(stream),
        };
        work(&self.options, input).map_err(|mut error| {
            if let Some(preparer) = &self.preparer
                && let Error::OutOfRange { column, .. }
                | Error::Empty { is_row: false, index: column } = &mut error
            {
                *column = preparer.origin(*column);
            }
            error
        })
    }

    /// A `model` of the prepared rows, as one that prepares new rows alike.
    pub fn record_in(self, mut model: Model) -> Model {
        let Some(preparer) = self.preparer else { return model };
        let run = model.run_mut();
        run.passes += usize::from(matches!(self.rows, Rows::Copy { .. }));
        if let Some(chosen) = &preparer.chosen {
            run.passes += 1;
            let all = count(preparer.n_inputs, "column");
            run.notes
                .insert(0, format!("chose the {} most variable of {all}", chosen.len()).into());
        }
        model.with_preparer(preparer)
    }
}

impl Pca {
    /// A copy of some rows after the [steps](RowSteps) of these options, if they have any. A fit of it
    /// [without steps](Self::without_steps) is the fit of the rows with them.
    pub fn prepare<'a>(&self, samples: impl Into<Samples<'a>>) -> Result<Option<Stored>> {
        if self.steps.is_empty() {
            return Ok(None);
        }
        self.check_steps()?;
        let samples = samples.into();
        let takes_gaps = self.impute.is_some();
        let preparer = Given::Memory(samples).preparer(self.steps, takes_gaps, "auto")?;
        preparer.apply(samples.rows, takes_gaps).map(Some)
    }
}

/// About the memory of so many `columns` of `rows`.
fn bytes_of(rows: Source<'_>, columns: usize) -> f64 {
    let shape = (rows.shape().0, columns);
    let cells = shape.0 as f64 * columns as f64;
    match rows.density() {
        Some(density) => Sparse::bytes(shape, density * cells, rows.precision()),
        None => cells * rows.precision().bytes() as f64,
    }
}

/// Whether a copy of the prepared `rows` is small enough, or the fit cannot do without one.
fn is_worth_copying(
    rows: Source<'_>,
    preparer: &Preparer,
    options: &Pca,
    backend: &dyn Backend,
) -> bool {
    let can_stream = backend.abilities().streams && options.impute.is_none();
    !can_stream || bytes_of(rows, preparer.width()) <= COPY_SHARE * options.memory_limit()
}

/// The rows before their steps.
#[derive(Clone, Copy)]
enum Given<'a> {
    Memory(Samples<'a>),
    Stream(&'a dyn Stream),
}

impl Given<'_> {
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

    /// The `steps`, with any columns chosen from these rows.
    fn preparer(
        self,
        steps: RowSteps,
        takes_gaps: bool,
        backend: &'static str,
    ) -> Result<Preparer> {
        let n_inputs = match self {
            Self::Memory(samples) => samples.rows.shape().1,
            Self::Stream(stream) => stream.columns(),
        };
        let mut chosen = None;
        if steps.width(n_inputs) < n_inputs {
            if !self.can_repeat() {
                let reason =
                    "choosing columns takes a reading of its own, and the rows come only once";
                let remedies = [
                    Remedy::Raise(Parameter::Memory),
                    Remedy::Other("give a file that can be read again".into()),
                ];
                return Err(Error::unsuited(backend, reason, remedies));
            }
            let mut variability = Variability::new(steps, n_inputs, takes_gaps);
            self.for_each(|block, done| {
                variability.add(block).map_err(|error| error.after_rows(done))
            })?;
            chosen = Some(variability.chosen());
        }
        Ok(Preparer { steps, n_inputs, input_names: None, chosen })
    }
}

/// Rows that go through their steps as they are read.
struct PreparedStream<'a> {
    given: Given<'a>,
    preparer: Preparer,
    takes_gaps: bool,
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
        match self.given {
            Given::Memory(samples) => samples.rows.density(),
            Given::Stream(stream) => stream.density(),
        }
    }

    fn seconds_a_cell(&self) -> f64 {
        let reading = match self.given {
            Given::Memory(_) => 0.0,
            Given::Stream(stream) => stream.seconds_a_cell(),
        };
        let preparing = SECONDS_AN_ENTRY * self.density().unwrap_or(1.0);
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
