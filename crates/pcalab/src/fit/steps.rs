//! Taking an input through its [steps](crate::RowSteps), so that the rest of a fit need not know of them.

use std::borrow::Cow;

use super::input::Input;
use super::prepared_stream::{Given, PreparedStream};
use crate::encode::Preparer;
use crate::text::count;
use crate::{Backend, Error, Model, Pca, Result, Samples, Stored};

/// Prepared rows are held if they are known to take at most this share of the memory allowed. Otherwise
/// they go through the steps again in each pass, a block at a time.
const COPY_SHARE: f64 = 0.5;

/// An input after its steps.
pub(super) struct Prepared<'a> {
    rows: Rows<'a>,
    pub preparer: Option<Preparer>,
    /// The options that are left to the rest of the fit.
    pub options: Pca,
}

enum Rows<'a> {
    Given(Input<'a>),
    Copy { rows: Stored, weights: Option<Cow<'a, [f64]>> },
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
        let stream = PreparedStream::of(given, options.steps, takes_gaps, name)?;
        let preparer = stream.preparer.clone();
        let can_stream = backend.abilities().streams && options.impute.is_none();
        let must_hold = !can_stream && matches!(given, Given::Memory(_));
        let room = COPY_SHARE * options.memory_limit();
        let rows = match stream.bytes() {
            Some(bytes) if must_hold || bytes <= room => {
                if bytes > options.memory_limit() {
                    let limit = options.memory_limit();
                    return Err(Error::Memory { backend: name, needed: bytes, limit });
                }
                rest.memory = options.memory.map(|limit| limit.saturating_sub(bytes as u64));
                let (rows, weights) = stream.held()?;
                Rows::Copy { rows, weights }
            }
            _ => Rows::Stream(stream),
        };
        Ok(Self { rows, preparer: Some(preparer), options: rest })
    }

    /// The result of `work` on the options that are left and the prepared rows. An error names a column
    /// by its place in the input.
    pub fn then<T>(&self, work: impl FnOnce(&Pca, Input<'_>) -> Result<T>) -> Result<T> {
        let input = match &self.rows {
            Rows::Given(input) => *input,
            Rows::Copy { rows, weights } => {
                Samples { rows: rows.source(), weights: weights.as_deref() }.into()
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
    /// A copy of some rows after the [steps](crate::RowSteps) of these options, if they have any. A fit of it
    /// [without steps](Self::without_steps) is the fit of the rows with them.
    pub fn prepare<'a>(&self, samples: impl Into<Samples<'a>>) -> Result<Option<Stored>> {
        if self.steps.is_empty() {
            return Ok(None);
        }
        self.check_steps()?;
        let samples = samples.into();
        let takes_gaps = self.impute.is_some();
        let stream = PreparedStream::of(Given::Memory(samples), self.steps, takes_gaps, "auto")?;
        stream.preparer.apply(samples.rows, takes_gaps).map(Some)
    }
}
