//! The one path that every fit takes: input → encoder → backend → model.

mod draw;
mod input;
mod missing;
mod prepared_stream;
mod steps;

pub use self::input::Input;
use self::missing::Filling;
use self::steps::Prepared;
use crate::analysis::{analyse, analyse_as_chosen, choose};
use crate::backend::check_memory;
use crate::backends::Auto;
use crate::data::SharedData;
use crate::kernel::{Kernel, KernelOptions};
use crate::robust::Parts;
use crate::{
    AsMatrix, Backend, Effort, Encoder, Error, Family, FloatOf, Job, Mat, Model, Pca, Pilot,
    Request, Result, Samples, Scree, Source, Stored, Stream, Summary,
};

impl Pca {
    /// A whole fit. It gives the split of the rows too, if the backend made one.
    fn run(&self, backend: &dyn Backend, input: Input<'_>) -> Result<(Model, Option<Parts>)> {
        let prepared = Prepared::of(input, self, backend)?;
        let (model, parts) =
            prepared.then(|options, input| options.run_prepared(backend, input))?;
        Ok((prepared.record_in(model), parts))
    }

    /// The fit of rows that need no steps.
    fn run_prepared(
        &self,
        backend: &dyn Backend,
        input: Input<'_>,
    ) -> Result<(Model, Option<Parts>)> {
        input.check(self, backend)?;

        // Fill any missing values, and bring the input to a form that passes can be made over.
        let filling = Filling::of(input, self, backend)?;
        let choice = draw::choose_despite_missing_values(input, &filling, self, backend)?;
        let shared = filling.share(backend)?;
        let (data, request) = Request::pose(&filling.options, &shared, backend.describe().family)?;
        admit(backend, &request.job(data))?;

        // Choose k, and find that many components.
        let mut solution = match choice {
            Some(choice) => analyse_as_chosen(backend, data, &request, choice)?,
            None => analyse(backend, data, &request)?,
        };

        // The model fills new rows as these were filled.
        filling.record_in(&mut solution, data);
        let parts = solution.completion.parts.take();
        let model = solution.into_model(backend, data, self)?;
        Ok((model.with_whitening(self.whitening)?, parts))
    }

    /// Fits n × d `data` with the [`Auto`] backend.
    pub fn fit<M: AsMatrix + ?Sized>(&self, data: &M) -> Result<Model> {
        self.fit_with(&Auto, data)
    }

    /// Fits n × d `data` with `backend`. One that stops short still gives its model: see
    /// [`Run::shortfall`](crate::Run::shortfall).
    pub fn fit_with<M: AsMatrix + ?Sized>(&self, backend: &dyn Backend, data: &M) -> Result<Model> {
        self.fit_source(backend, data.as_source())
    }

    /// Fits `data` and returns its n × k scores too.
    pub fn fit_transform<M: AsMatrix + ?Sized>(
        &self,
        backend: &dyn Backend,
        data: &M,
    ) -> Result<(Model, Mat<FloatOf<M>>)> {
        let model = self.fit_with(backend, data)?;
        let scores = model.transform(data)?;
        Ok((model, scores))
    }

    /// Fits any kind of [`Input`], such as weighted [`Samples`](crate::Samples) or an [`Operator`](crate::Operator).
    pub fn fit_input<'a>(
        &self,
        backend: &dyn Backend,
        input: impl Into<Input<'a>>,
    ) -> Result<Model> {
        Ok(self.run(backend, input.into())?.0)
    }

    /// [`fit_with`](Self::fit_with) for data that is sparse, or whose precision is known only at run time.
    pub fn fit_source(&self, backend: &dyn Backend, source: Source<'_>) -> Result<Model> {
        self.fit_input(backend, source)
    }

    /// Fits the rows behind `summary`, with a backend that needs no copy of them.
    pub fn fit_summary(&self, backend: &dyn Backend, summary: &Summary) -> Result<Model> {
        self.fit_input(backend, Input::Summary(summary))
    }

    /// Fits a `stream` in the memory allowed. That takes one pass where a [`Summary`] fits, or where the
    /// backend makes only one; and otherwise several, each of which reads the whole stream, and
    /// [`Auto`] counts that reading in its choice. Filling missing values with means takes one more.
    pub fn fit_stream(&self, backend: &dyn Backend, stream: &dyn Stream) -> Result<Model> {
        self.fit_input(backend, Input::Stream(stream))
    }

    /// Fits with a robust `backend`, and [splits](Model::split) the same rows without repairing them twice.
    pub fn fit_split(&self, backend: &dyn Backend, source: Source<'_>) -> Result<(Model, Parts)> {
        let (model, parts) = self.run(backend, source.into())?;
        let parts = match parts {
            Some(parts) => parts,
            None => model.split_source(source)?,
        };
        Ok((model, parts))
    }

    /// Every rule for k side by side, with no model. It takes the [`Effort`] of these options, or the full one.
    pub fn scree_of<'a>(
        &self,
        backend: &dyn Backend,
        input: impl Into<Input<'a>>,
    ) -> Result<Scree> {
        let prepared = Prepared::of(input.into(), self, backend)?;
        prepared.then(|options, input| options.scree_of_prepared(backend, input))
    }

    fn scree_of_prepared(&self, backend: &dyn Backend, input: Input<'_>) -> Result<Scree> {
        let options = self.scree(self.scree.unwrap_or(Effort::Full));
        input.check(&options, backend)?;
        let filling = Filling::of(input, &options, backend)?;
        let choice = match draw::choose_despite_missing_values(input, &filling, &options, backend)?
        {
            Some(choice) => choice,
            None => {
                let shared = filling.share(backend)?;
                let (data, request) =
                    Request::pose(&filling.options, &shared, backend.describe().family)?;
                admit(backend, &request.job(data))?;
                choose(backend, data, &request)?
            }
        };
        let reason = choice.note.map_or("it gives no scree".into(), |note| note.message);
        choice.scree.ok_or(Error::Unsuited { backend: backend.describe().name, reason })
    }

    /// Checks the data, and estimates its spectrum from a sample. That takes a pass or two.
    pub fn pilot<'a>(&self, samples: impl Into<Samples<'a>>) -> Result<Pilot> {
        let samples = samples.into();
        if let Some(prepared) = self.prepare(samples)? {
            return self.without_steps().pilot(Samples { rows: prepared.source(), ..samples });
        }
        let filling = Filling::of(Input::Memory(samples), self, &Auto)?;
        Pilot::of(&filling.share(&Auto)?, self)
    }

    /// The encoder that a classical fit of `input` would have, with no model: its steps, what fills its missing
    /// values, and the shift and scale of each column.
    pub fn encoder<'a>(&self, input: impl Into<Input<'a>>) -> Result<Encoder> {
        let prepared = Prepared::of(input.into(), self, &Auto)?;
        let encoder = prepared.then(Self::encoder_of_prepared)?;
        Ok(Encoder { preparer: prepared.preparer, ..encoder })
    }

    fn encoder_of_prepared(&self, input: Input<'_>) -> Result<Encoder> {
        let options = Pca { whitening: None, scree: None, ..*self };
        input.check(&options, &Auto)?;
        let filling = Filling::of(input, &options, &Auto)?;
        if filling.is_left_to_backend() {
            return Ok(options.fit_input(&Auto, input)?.encoder().clone());
        }
        let shared = filling.share(&Auto)?;
        let (data, _) = Request::pose(&filling.options, &shared, Auto.describe().family)?;
        let mut encoder = Encoder::new(data.scaling()?);
        filling.teach(&mut encoder);
        Ok(encoder)
    }

    /// The kernel that a fit of `source` would use, with its width settled, and with no model.
    pub fn kernel(&self, source: Source<'_>, options: KernelOptions) -> Result<Kernel> {
        let prepared = self.prepare(source)?;
        let source = prepared.as_ref().map_or(source, Stored::source);
        let shared = SharedData::of_samples(source.into(), self.preprocessing)?;
        let (data, _) = Request::pose(&self.without_steps(), &shared, Family::Kernel)?;
        Kernel::new(options, data)
    }
}

/// Refuses a `job` that the backend cannot take, before any of its work is done.
fn admit(backend: &dyn Backend, job: &Job) -> Result<()> {
    if let Some(reason) = backend.refusal(job) {
        return Err(Error::Unsuited { backend: backend.describe().name, reason });
    }
    check_memory(backend, job)
}
