//! What a backend returns, and the checks that every backend's answer goes through.

use pcalab_linalg::dense::{orthogonality_loss, orthonormalize, residual_norms};
use pcalab_linalg::factor::Eigen;

use crate::data::Moments;
use crate::kernel::Embedding;
use crate::{
    Backend, Data, Error, Job, Mat, Note, NoteKind, Parameter, Precision, Remedy, Request, Result,
    Tolerance,
};

/// Leading eigenpairs of AᵀA or, with an [`embedding`](Self::embedding), of a kernel matrix.
#[derive(Clone, Debug)]
pub struct Decomposition {
    /// The eigenvalues: one for each axis, then any further ones that are known.
    pub values: Vec<f64>,
    /// d × k, with orthonormal columns.
    pub axes: Mat<f64>,
    /// ‖AᵀAv − λv‖ for each axis. If `None`, they are measured with one more pass.
    pub residuals: Option<Vec<f64>>,
    /// The share of the largest value under which a value is rounding noise.
    pub floor: f64,
    /// The error that squaring may have left in any value, as a share of the largest.
    pub squaring_error: f64,
    /// Why the backend stopped short of the tolerance, if it did.
    pub shortfall: Option<Note>,
    /// Changes of method and other things that the user should know.
    pub notes: Vec<Note>,
    /// The backend that did the work, if it was another.
    pub delegate: Option<&'static str>,
    /// Why it was chosen.
    pub choice: Option<String>,
    /// The feature space that the axes lie in, if it is a kernel's.
    pub embedding: Option<Box<Embedding>>,
}

impl Decomposition {
    /// Pairs found in `precision` by a method that never forms AᵀA.
    pub fn stable(values: Vec<f64>, axes: Mat<f64>, precision: Precision) -> Self {
        let floor = Tolerance::rounding(precision).powi(2);
        let (residuals, shortfall, notes, delegate, choice, embedding) = Default::default();
        Self {
            values,
            axes,
            floor,
            squaring_error: 0.0,
            residuals,
            shortfall,
            notes,
            delegate,
            choice,
            embedding,
        }
    }

    /// Pairs found in `precision` from AᵀA or from products with it.
    pub fn squared(values: Vec<f64>, axes: Mat<f64>, precision: Precision) -> Self {
        let rounding = Tolerance::rounding(precision);
        Self { floor: rounding, squaring_error: rounding, ..Self::stable(values, axes, precision) }
    }

    /// Eigenvalues of a kernel matrix, descending and with rounding noise set to zero, with the
    /// `coefficients` of each component and a bound on its residual.
    pub fn embedded(
        values: Vec<f64>,
        coefficients: Mat<f64>,
        residuals: Vec<f64>,
        embedding: Embedding,
    ) -> Self {
        let (residuals, embedding) = (Some(residuals), Some(Box::new(embedding)));
        Self { residuals, embedding, ..Self::stable(values, coefficients, Precision::F64) }
    }

    /// Takes over the eigenpairs of a summary of the data, with `kind` one of the constructors above.
    pub(crate) fn from_eigen(
        eigen: Eigen,
        precision: Precision,
        kind: fn(Vec<f64>, Mat<f64>, Precision) -> Self,
    ) -> Self {
        // Residuals against the summary do not see the rounding in the summary itself.
        let unseen = precision.epsilon() * eigen.values[0].max(0.0);
        let mut found = kind(eigen.values, eigen.vectors, precision);
        found.residuals = Some(eigen.residuals.iter().map(|residual| residual + unseen).collect());
        if eigen.fell_back {
            found.notes.push(Note::new(
                NoteKind::ChangedMethod,
                "divide and conquer failed its check, so QR iteration was used",
            ));
        }
        found
    }

    /// Runs `solve` on A or, if that is wide, on Aᵀ, so that it works on the shorter side.
    pub(crate) fn on_short_side(
        data: Data<'_>,
        request: &Request,
        solve: impl FnOnce(Data<'_>) -> Result<Self>,
    ) -> Result<Self> {
        let (rows, columns) = data.shape();
        let mut found = solve(if rows < columns { data.transposed() } else { data })?;
        if let Some(count) = request.needed(&found.values, data)? {
            found.keep(count);
        }
        if rows < columns {
            // v = Aᵀu/σ magnifies any error in u along the larger components. Orthonormalising in
            // order removes just that, and completes the axes whose σ is zero.
            found.axes = data.transposed().times(found.axes.as_ref())?;
            orthonormalize(found.axes.as_mut(), 0);
        }
        Ok(found)
    }

    /// How many leading values are safely within the tolerance, whatever squaring did.
    pub(crate) fn trusted(&self, tolerance: Tolerance) -> usize {
        let largest = self.values[0];
        if self.floor <= Tolerance::rounding(Precision::F64).powi(2) {
            // No method here does better than a stable one in `f64`.
            return self.axes.ncols();
        }
        let is_safe = |&j: &usize| {
            let value = self.values[j];
            let allowed = (tolerance.relative * value).min(tolerance.invisible(&self.values, j));
            self.squaring_error * largest <= allowed && value >= self.floor * largest
        };
        (0..self.axes.ncols()).take_while(is_safe).count()
    }

    /// The error in the sum of the values that were not kept, as a share of the total.
    pub(crate) fn error_in_rest(&self, data: Data<'_>) -> f64 {
        match self.squaring_error == 0.0 && self.values.len() < data.largest_rank() {
            // The kept values were refined, but the difference still cancels.
            true => self.floor,
            false => self.squaring_error,
        }
    }

    /// Widens the residuals by what a sketch `dropped`: AᵀA exceeds what was solved by a positive
    /// semidefinite matrix of that trace.
    pub(crate) fn allow_for(&mut self, dropped: f64, tolerance: Tolerance) {
        if dropped > 0.0 {
            self.residuals.iter_mut().flatten().for_each(|residual| *residual += dropped);
            self.values.truncate(self.axes.ncols());
            let caveat = |miss| {
                Note::new(
                    NoteKind::MissedTolerance,
                    format!(
                        "{miss} at most; that bound is the variance dropped on the way, and the true error is often far smaller"
                    ),
                )
            };
            self.shortfall = self.first_miss(tolerance).map(caveat);
        }
    }

    /// The sum of all the eigenvalues, and what one unit of their roots is in the model's units.
    pub(crate) fn total_and_unit(&self, moments: &Moments) -> (f64, f64) {
        match &self.embedding {
            Some(embedding) => (embedding.trace.max(self.values.iter().sum()), 1.0),
            None => (moments.total, moments.unit),
        }
    }

    pub(crate) fn keep(&mut self, count: usize) {
        self.axes.truncate(self.axes.nrows(), count);
        self.residuals.iter_mut().for_each(|residuals| residuals.truncate(count));
    }

    /// Runs `backend` until it has enough pairs, then orders and checks them.
    pub(crate) fn solve(backend: &dyn Backend, data: Data<'_>, request: &Request) -> Result<Self> {
        let description = backend.describe();
        let mut request = *request;
        let mut found = loop {
            check_memory(backend, &request.job(data))?;
            let mut found = backend.decompose(data.with_access(description), &request)?;
            let failure = |reason| Error::Backend { backend: description.name, reason };
            found.check_form(data.shape().1).map_err(|reason| failure(reason.into()))?;
            found.sort();
            let returned = found.axes.ncols();
            let (total, all) = found.extent(data, &request, description.name)?;
            match request.needed_of(&found.values[..returned], total, all) {
                Some(count) => {
                    found.keep(count);
                    break found;
                }
                None if returned < request.count => {
                    return Err(failure(format!(
                        "it returned {returned} of {} components",
                        request.count
                    )));
                }
                None => request.count = (2 * returned).min(all),
            }
        };
        if found.residuals.is_none() {
            found.measure(data, request.tolerance)?;
        }
        found.shortfall = found.shortfall.take().or_else(|| found.first_miss(request.tolerance));
        Ok(found)
    }

    /// The sum of all the eigenvalues, and how many of them can be above zero.
    fn extent(
        &self,
        data: Data<'_>,
        request: &Request,
        backend: &'static str,
    ) -> Result<(f64, usize)> {
        let Some(embedding) = &self.embedding else {
            return Ok((data.total()?, data.largest_rank()));
        };
        if request.share.is_some() && embedding.negative.is_some() {
            let reason =
                "the kernel has negative eigenvalues, so there is no total to take a share of";
            return Err(Error::unsuited(backend, reason, [Remedy::Give(Parameter::Components)]));
        }
        let rank = self.values.iter().position(|&value| value == 0.0);
        Ok((
            embedding.trace,
            rank.unwrap_or(data.shape().0 - usize::from(data.is_centered())).max(1),
        ))
    }

    fn check_form(&self, columns: usize) -> Result<(), &'static str> {
        let count = self.axes.ncols();
        let is_whole = |embedding: &Embedding| {
            embedding.scores.shape() == (embedding.rows.len(), count)
                && self.residuals.is_some()
                && self.values.is_sorted_by(|a, b| a >= b)
        };
        if !self.embedding.as_deref().is_none_or(is_whole) {
            return Err("its embedding lacks scores or residuals, or is out of order");
        }
        let columns = self.embedding.as_ref().map_or(columns, |embedding| embedding.means.len());
        let residuals_fit =
            self.residuals.as_ref().is_none_or(|residuals| residuals.len() == count);
        if self.axes.nrows() != columns || self.values.len() < count || !residuals_fit {
            Err("its values, axes and residuals do not match in size")
        } else if !self.axes.is_all_finite() || !self.values.iter().all(|value| value.is_finite()) {
            Err("its result holds a NaN or an infinity")
        } else {
            Ok(())
        }
    }

    /// Puts the largest value first. Negative values are rounding noise.
    fn sort(&mut self) {
        self.values.iter_mut().for_each(|value| *value = value.max(0.0));
        let mut order: Vec<usize> = (0..self.axes.ncols()).collect();
        order.sort_by(|&a, &b| self.values[b].total_cmp(&self.values[a]));
        if !order.is_sorted() {
            self.axes =
                Mat::from_fn(self.axes.nrows(), order.len(), |i, j| self.axes[(i, order[j])]);
            for list in std::iter::once(&mut self.values).chain(&mut self.residuals) {
                let sorted: Vec<f64> = order.iter().map(|&j| list[j]).collect();
                list[..order.len()].copy_from_slice(&sorted);
            }
        }
    }

    /// Checks an answer that came with no evidence.
    fn measure(&mut self, data: Data<'_>, tolerance: Tolerance) -> Result<()> {
        let axes = self.axes.as_ref();
        self.residuals = Some(residual_norms(data.in_f64().gram_times(axes)?, axes, &self.values));
        let loss = orthogonality_loss(axes);
        if loss > tolerance.residual_bound(1.0, 1.0) {
            self.shortfall = Some(Note::new(
                NoteKind::MissedTolerance,
                format!("the axes are orthonormal only to {loss:.1e}"),
            ));
        }
        Ok(())
    }

    fn first_miss(&self, tolerance: Tolerance) -> Option<Note> {
        let (residuals, largest) = (self.residuals.as_ref()?, self.values[0]);
        // A kernel's rounding floor can be far above ε·λ₁, and what lies under it is zero.
        let is_null = |j: usize| {
            self.embedding
                .as_ref()
                .is_some_and(|embedding| embedding.error_bound.is_none() || largest == 0.0)
                && self.values[j] == 0.0
        };
        let meets = |j: &usize| {
            is_null(*j) || residuals[*j] <= tolerance.residual_bound(self.values[*j], largest)
        };
        let miss = (0..residuals.len()).find(|j| !meets(j))?;
        Some(Note::new(
            NoteKind::MissedTolerance,
            format!(
                "PC{} is the first to miss the tolerance of {:e}, with a residual of {:.1e} of the largest variance",
                miss + 1,
                tolerance.relative,
                residuals[miss] / largest
            ),
        ))
    }
}

/// Refuses a backend that expects to need more memory than the job allows.
pub(crate) fn check_memory(backend: &dyn Backend, job: &Job) -> Result<()> {
    match job.memory.is_finite().then(|| backend.least_memory(job)) {
        Some(needed) if needed > job.memory => {
            Err(Error::Memory { backend: backend.describe().name, needed, limit: job.memory })
        }
        _ => Ok(()),
    }
}
