//! A model with [steps](RowSteps) is a plain model of the rows that those give.

use std::borrow::Cow;
use std::ops::Range;

use super::Model;
use crate::encode::{Preparer, blocks};
use crate::rows::check_width;
use crate::{Error, MatMut, Real, Result, RowSteps, Run, Source, Stored};

impl Model {
    /// The columns of the rows that it takes. They are more than [`n_features`](Self::n_features) if it
    /// keeps only the [most variable](crate::Pca::most_variable).
    pub fn n_inputs(&self) -> usize {
        self.encoder.n_inputs()
    }

    /// What it does to a row first of all.
    pub fn steps(&self) -> RowSteps {
        self.encoder.steps()
    }

    /// A copy of `rows` after its steps, if it has any. It is sparse if they are.
    pub fn prepare(&self, rows: Source<'_>) -> Result<Option<Stored>> {
        let preparer = self.encoder.preparer.as_ref();
        preparer.map(|preparer| preparer.apply(rows, self.takes_gaps())).transpose()
    }

    /// The same model, for rows that have been [prepared](Self::prepare) already.
    pub fn without_steps(&self) -> Cow<'_, Self> {
        if self.encoder.preparer.is_none() {
            return Cow::Borrowed(self);
        }
        let mut plain = self.clone();
        plain.encoder.preparer = None;
        Cow::Owned(plain)
    }

    pub(crate) fn with_preparer(mut self, preparer: Preparer) -> Self {
        self.encoder.preparer = Some(preparer);
        self
    }

    pub(crate) fn run_mut(&mut self) -> &mut Run {
        &mut self.run
    }

    fn takes_gaps(&self) -> bool {
        self.fills_gaps() || self.subspace().is_some()
    }

    /// Hands `work` the model without its steps, each block of `rows` after them, and its place.
    pub(super) fn for_each_prepared(
        &self,
        rows: Source<'_>,
        mut work: impl FnMut(&Self, Source<'_>, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let Some(preparer) = &self.encoder.preparer else {
            return work(self, rows, 0..rows.shape().0);
        };
        check_width(rows, self.n_inputs(), "for this model")?;
        let plain = self.without_steps();
        blocks(rows).into_iter().try_for_each(|range| {
            let block = preparer.apply(rows.rows(range.clone()), self.takes_gaps());
            let outcome = block.and_then(|block| work(&plain, block.source(), range.clone()));
            outcome.map_err(|error| error.after_rows(range.start))
        })
    }

    /// The result for each of `rows` that `work` finds from the model without its steps.
    pub(super) fn map_prepared<T>(
        &self,
        rows: Source<'_>,
        work: impl Fn(&Self, Source<'_>) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut results = Vec::new();
        self.for_each_prepared(rows, |plain, block, _| {
            results.append(&mut work(plain, block)?);
            Ok(())
        })?;
        Ok(results)
    }

    /// The model that `learn` makes of this one without its steps and of `rows` after them, with the
    /// steps put back.
    pub(super) fn learn_from_prepared(
        mut self,
        rows: Source<'_>,
        learn: impl FnOnce(Self, Source<'_>) -> Result<Self>,
    ) -> Result<Self> {
        let prepared = self.prepare(rows)?;
        let preparer = self.encoder.preparer.take();
        let mut model = learn(self, prepared.as_ref().map_or(rows, Stored::source))?;
        model.encoder.preparer = preparer;
        Ok(model)
    }

    /// Undoes any logarithm in some `rows` that were rebuilt.
    pub(super) fn undo_log<T: Real>(&self, rows: MatMut<'_, T>) -> Result<()> {
        if !self.steps().log {
            return Ok(());
        }
        for (row, cells) in rows.row_iter_mut().enumerate() {
            for cell in cells.iter_mut() {
                *cell = T::from_f64((*cell).into().exp_m1());
                if (*cell).into().is_infinite() {
                    return Err(Error::Overflow { row, precision: T::PRECISION });
                }
            }
        }
        Ok(())
    }

    /// `rows` after the `preparer`'s steps but for the logarithm, with their missing values filled.
    pub(super) fn impute_after(&self, preparer: &Preparer, rows: Source<'_>) -> Result<Stored> {
        let prepared = preparer.apply(rows, self.fills_gaps())?;
        let filled = self.without_steps().impute_source(prepared.source())?;
        if !preparer.steps.log {
            return Ok(filled);
        }
        // A cell that is there does not take the rounding of a logarithm and its inverse.
        let steps = RowSteps { log: false, ..preparer.steps };
        let unlogged = Preparer { steps, ..preparer.clone() }.apply(rows, self.fills_gaps())?;
        let given = unlogged.source();
        if !given.has_gaps() {
            return Ok(unlogged);
        }
        Ok(Stored::from_fn(given.precision(), given.shape(), |i, j| match given.get(i, j) {
            cell if cell.is_nan() => filled.source().get(i, j).exp_m1(),
            cell => cell,
        }))
    }
}
