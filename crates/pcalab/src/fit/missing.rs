//! Filling the missing values of an input, so that the model can fill those of new rows in the same way.

use std::cell::Cell;

use super::input::Input;
use crate::backends::Ppca;
use crate::data::{Moments, SharedData, measure_genotypes};
use crate::encode::{Filler, Observed};
use crate::finish::{Solution, inner_model};
use crate::model::Projection;
use crate::ppca::LatentModel;
use crate::rows::{Census, gap_pattern};
use crate::{
    Alternative, Backend, Data, Encoder, Error, Impute, Note, NoteKind, Parameter, Pca, Remedy,
    Result, Samples, Source, Stored, Stream, filled_with,
};

/// The most components of a model that only fills cells, and the gain in log-likelihood at which its EM
/// stops. A filled cell needs few digits.
const FILLING_COMPONENTS: usize = 10;
const FILLING_GAIN: f64 = 1e-5;

/// An input, with its missing values treated as the options ask.
pub(super) struct Filling<'a> {
    given: Input<'a>,
    filled: Option<Filled<'a>>,
    /// Which cells are there, if any are missing.
    pub observed: Option<Observed>,
    filler: Option<Filler>,
    /// Those of the filled rows, if they were found on the way.
    moments: Cell<Option<Moments>>,
    notes: Vec<Note>,
    shortfall: Option<Note>,
    /// The options that are left to the backend.
    pub options: Pca,
}

enum Filled<'a> {
    Copy {
        rows: Stored,
        weights: Option<&'a [f64]>,
    },
    Stream(FilledStream<'a>),
    /// Genotypes are never copied.
    View {
        rows: pcalab_linalg::Filled<'a>,
        weights: Option<&'a [f64]>,
    },
}

impl<'a> Filling<'a> {
    pub fn of(input: Input<'a>, options: &Pca, backend: &dyn Backend) -> Result<Self> {
        let mut filling = Self {
            given: input,
            filled: None,
            observed: None,
            filler: None,
            moments: Cell::default(),
            notes: Vec::new(),
            shortfall: None,
            options: Pca { impute: None, ..*options },
        };
        if options.preprocessing.genotypes {
            filling.fill_genotypes(backend)?;
            return Ok(filling);
        }
        let abilities = backend.abilities();
        let always_fits_ppca = abilities.fits_ppca && abilities.missing_values;
        let how = match options.impute {
            Some(how) => how,
            None if always_fits_ppca => Impute::PPCA,
            None => return Ok(filling),
        };
        let name = backend.describe().name;
        match input {
            // A cell that a sparse matrix does not store is a zero, and is not missing.
            Input::Memory(samples) if samples.rows.density().is_some() => {}
            Input::Memory(samples) => filling.fill_in_memory(samples, how, backend)?,
            Input::Stream(stream) if stream.density().is_some() => {}
            Input::Stream(stream) if how == Impute::Mean && stream.can_repeat() => {
                filling.fill_stream(stream)?
            }
            Input::Stream(_) => {
                let reason = "filling gaps takes all the rows in memory";
                return Err(Error::unsuited(name, reason, [Remedy::Raise(Parameter::Memory)]));
            }
            Input::Summary(_) | Input::Operator(_) => {
                return Err(Error::unsuited(name, "filling gaps takes the rows themselves", []));
            }
        }
        Ok(filling)
    }

    /// A missing call counts as its variant's mean, for the rules for k too.
    fn fill_genotypes(&mut self, backend: &dyn Backend) -> Result<()> {
        let samples = match self.given {
            Input::Memory(samples) if samples.rows.density().is_none() => samples,
            _ => {
                return Err(Error::unsuited(
                    backend.describe().name,
                    "genotypes must be dense rows in memory",
                    [],
                ));
            }
        };
        let roots = Census::of(samples)?.roots(samples);
        let moments = measure_genotypes(samples.rows, roots.as_deref())?;
        let rows = pcalab_linalg::Filled::new(samples.rows, moments.mean.clone());
        self.filled = Some(Filled::View { rows, weights: samples.weights });
        self.moments = Some(moments).into();
        Ok(())
    }

    fn fill_in_memory(
        &mut self,
        samples: Samples<'a>,
        how: Impute,
        backend: &dyn Backend,
    ) -> Result<()> {
        let observed = Observed::of(samples)?;
        let has_gaps = observed.missing > 0;
        let Samples { rows, weights } = samples;
        if how != Impute::Mean {
            check_suits_ppca(samples, &self.options, has_gaps)?;
        }
        match how {
            Impute::Mean => {
                if has_gaps {
                    self.filled =
                        Some(Filled::Copy { rows: filled_with(&observed.mean, rows), weights });
                }
                self.filler = Some(Filler::Means(observed.mean.clone()));
            }
            Impute::Ppca { .. } if backend.abilities().fits_ppca => self.options.impute = Some(how),
            Impute::Ppca { most_steps } => self.fill_by_ppca(rows, &observed, most_steps)?,
            Impute::ByPpca => self.fill_by_ppca(rows, &observed, Impute::MOST_STEPS)?,
        }
        if has_gaps {
            self.observed = Some(observed);
        }
        Ok(())
    }

    fn fill_by_ppca(
        &mut self,
        rows: Source<'a>,
        observed: &Observed,
        most_steps: usize,
    ) -> Result<()> {
        let (height, columns) = rows.shape();
        // Each row should keep half of its cells to spare.
        let mut count = observed.cells(height).div_ceil(2 * height).min(height - 1).min(columns);
        if observed.missing > 0 {
            count = count.min(observed.supported_components(height));
        }
        let options =
            self.options.components(count.clamp(1, FILLING_COMPONENTS)).tolerance(FILLING_GAIN);
        let latent = latent_model(rows, &options, most_steps)?;
        if observed.missing > 0 {
            self.filled = Some(Filled::Copy { rows: latent.impute(rows), weights: None });
            self.shortfall = gap_pattern::disconnection(rows);
            let text = "filled cells hold no noise, so the small variances are too low";
            let remedy = Remedy::Use(Alternative::Auto);
            self.notes.push(Note::new(NoteKind::BiasedByMissingValues, text).with([remedy]));
        }
        self.filler = Some(Filler::Latent(latent));
        Ok(())
    }

    fn fill_stream(&mut self, stream: &'a dyn Stream) -> Result<()> {
        let observed = Observed::of_stream(stream)?;
        self.filler = Some(Filler::Means(observed.mean.clone()));
        if observed.missing > 0 {
            self.filled =
                Some(Filled::Stream(FilledStream { stream, means: observed.mean.clone() }));
            self.observed = Some(observed);
        }
        Ok(())
    }

    /// The input for the backend.
    fn input(&self) -> Input<'_> {
        match &self.filled {
            None => self.given,
            Some(Filled::Copy { rows, weights }) => {
                Input::Memory(Samples { rows: rows.source(), weights: *weights })
            }
            Some(Filled::Stream(stream)) => Input::Stream(stream),
            Some(Filled::View { rows, weights }) => {
                Input::Memory(Samples { rows: Source::decoded(rows), weights: *weights })
            }
        }
    }

    /// That input, in a form that the `backend` can make passes over.
    pub fn share(&self, backend: &dyn Backend) -> Result<SharedData<'_>> {
        match (self.input(), self.moments.take()) {
            (Input::Memory(samples), Some(moments)) => {
                SharedData::of_measured(samples, moments, self.options.preprocessing)
            }
            (input, _) => input.share(&self.options, backend),
        }
    }

    /// Whether the backend is to fit the missing values itself.
    pub fn is_left_to_backend(&self) -> bool {
        self.options.impute.is_some()
    }

    /// Makes the `encoder` fill new rows as these were filled.
    pub fn teach(&self, encoder: &mut Encoder) {
        if let Some(filler) = &self.filler {
            encoder.fill_by(filler.clone());
        }
    }

    /// Adds to a `solution` of the filled `data` what the filling itself learnt, found and cost.
    pub fn record_in(&self, solution: &mut Solution, data: Data<'_>) {
        let completion = &mut solution.completion;
        // Probabilistic PCA of rows that were filled beforehand is plain PCA of those rows.
        if self.filler.is_some() && completion.projection == Projection::Probabilistic {
            completion.projection = Projection::Plain;
            completion.encoder.latent = None;
        }
        self.teach(&mut completion.encoder);
        solution.pairs.notes.extend_from_slice(&self.notes);
        if self.shortfall.is_some() {
            solution.pairs.shortfall.clone_from(&self.shortfall);
        }
        if matches!(self.given, Input::Stream(_)) && self.filler.is_some() {
            data.count_reading();
        }
    }
}

/// Refuses what probabilistic PCA has no place for, whichever backend it is to serve.
fn check_suits_ppca(samples: Samples<'_>, options: &Pca, has_gaps: bool) -> Result<()> {
    let refusal = |reason: &str| {
        let remedy = if has_gaps {
            Remedy::Other("fill the missing values with their columns' means".into())
        } else {
            Remedy::Other("use classical PCA, since no values are missing".into())
        };
        Err(Error::unsuited(Ppca::default().describe().name, reason, [remedy]))
    };
    if !options.preprocessing.center {
        return refusal("it always centres the columns");
    }
    if Census::of(samples)?.roots(samples).is_some() {
        return refusal("it cannot weight the rows");
    }
    Ok(())
}

/// The distribution that probabilistic PCA of `rows` finds under these `options`.
pub(super) fn latent_model(
    rows: Source<'_>,
    options: &Pca,
    most_steps: usize,
) -> Result<LatentModel> {
    let model = inner_model(&Ppca { most_steps }, &options.plain(), rows.into())?;
    Ok(model.encoder().latent.clone().expect("probabilistic PCA gives its distribution"))
}

/// A stream in which each missing value has the mean of its column.
struct FilledStream<'a> {
    stream: &'a dyn Stream,
    means: Vec<f64>,
}

impl Stream for FilledStream<'_> {
    fn columns(&self) -> usize {
        self.stream.columns()
    }

    fn can_repeat(&self) -> bool {
        self.stream.can_repeat()
    }

    fn seconds_a_cell(&self) -> f64 {
        self.stream.seconds_a_cell()
    }

    fn for_each(&self, visit: &mut dyn FnMut(Source<'_>) -> Result<()>) -> Result<()> {
        self.for_each_weighted(&mut |block| visit(block.rows))
    }

    fn for_each_weighted(&self, visit: &mut dyn FnMut(Samples<'_>) -> Result<()>) -> Result<()> {
        self.stream.for_each_weighted(&mut |block| {
            // A block of the wrong width is left for the reader to refuse.
            if block.rows.shape().1 != self.means.len() || !block.rows.has_gaps() {
                return visit(block);
            }
            let filled = filled_with(&self.means, block.rows);
            visit(Samples { rows: filled.source(), weights: block.weights })
        })
    }
}
