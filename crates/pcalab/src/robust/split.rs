//! The split of the training data by a plane, and whether it can be trusted.

use pcalab_linalg::dense::product;
use pcalab_linalg::factor::eigenvalues;

use super::audit::{Audit, no_low_rank};
use super::problem::Problem;
use super::pursuit::Pursued;
use super::{Method, Parts, Subspace, mixture};
use crate::{Alternative, Note, NoteKind, Parameter, Remedy, Result, Source};

/// A split is exact if what it leaves as noise is under this many times the tolerance.
const MOST_NOISE: f64 = 100.0;
/// Near its limits, pursuit leaves components of under this share of the first that are only its error.
const FAINT: f64 = 1e-3;

pub(crate) struct Split {
    pub subspace: Subspace,
    pub parts: Parts,
    pub steps: usize,
    /// Whether the data was of low rank as it stood.
    pub is_clean: bool,
    /// Whether a component, or a crowd of corrupt cells, may be owed to the method and not to the data.
    pub is_odd: bool,
    tolerance: f64,
    /// Why it cannot be trusted, if it cannot.
    pub doubt: Option<Note>,
}

impl Split {
    /// By the plane of a `solution` to the `problem` that was made from the distinct rows of `source`.
    pub fn by_pursuit(source: Source<'_>, problem: &Problem, solution: &Pursued) -> Result<Self> {
        let subspace = problem.subspace(solution)?;
        let mut split =
            Self::new(source, subspace, &problem.scale, problem.tolerance, solution.steps)?;
        let Pursued { method, steps, .. } = *solution;
        let freedom = problem.freedom_of(solution);
        if !solution.converged {
            let text = format!("{method} pursuit had not settled after {steps} steps");
            let remedies =
                [Remedy::Raise(Parameter::Tolerance), Remedy::Use(Alternative::RobustMixture)];
            split.doubt = Some(Note::new(NoteKind::OutOfSteps, text).with(remedies));
        } else if method == Method::Exact && solution.is_clean() {
            split.is_clean = true;
            split.doubt = None;
        } else if method == Method::Exact && freedom > 1.0 {
            let text = format!(
                "the exact split takes {freedom:.1} numbers for each cell, so the data is too noisy or \
                 too corrupt for it"
            );
            let remedy = Remedy::Use(Alternative::RobustMixture);
            split.doubt = Some(Note::new(NoteKind::DoubtfulFit, text).with([remedy]));
        }
        split.is_odd |= solution.has_a_wild_direction();
        Ok(split)
    }

    /// By the mixture method, at this `rank` or at the one that it finds in the `distinct` rows.
    pub fn by_mixture(
        source: Source<'_>,
        distinct: Source<'_>,
        problem: Problem,
        rank: Option<usize>,
    ) -> Result<Self> {
        let Problem { cells, scale, tolerance, seed, .. } = problem;
        drop(cells);
        let found = mixture::fit(distinct, &scale, rank, tolerance, seed)?;
        let mut split = Self::new(source, found.subspace, &scale, tolerance, found.steps)?;
        if found.has_no_end {
            split.doubt = Some(no_low_rank(split.subspace.rank()));
        } else if !found.is_settled {
            let text = format!("the mixture had not settled after {} steps", found.steps);
            let remedy = Remedy::Give(Parameter::RobustRank);
            split.doubt = Some(Note::new(NoteKind::OutOfSteps, text).with([remedy]));
        }
        Ok(split)
    }

    /// By a `subspace` that was found elsewhere, to a relative `tolerance`.
    pub fn by_subspace(source: Source<'_>, subspace: Subspace, tolerance: f64) -> Result<Self> {
        let scale = subspace.scale.clone();
        Self::new(source, subspace, &scale, tolerance, 0)
    }

    /// The numbers that it takes to state the split, as a share of the cells.
    pub fn freedom(&self) -> f64 {
        let (rows, columns) = self.parts.sparse.source().shape();
        let numbers = self.subspace.rank() * (rows + columns - self.subspace.rank());
        numbers as f64 / (rows as f64 * columns as f64) + self.subspace.corrupt_share
    }

    /// Whether it leaves no noise and no doubt.
    pub fn is_exact(&self) -> bool {
        self.doubt.is_none() && self.subspace.noise_share.sqrt() <= MOST_NOISE * self.tolerance
    }

    fn new(
        source: Source<'_>,
        mut subspace: Subspace,
        scale: &[f64],
        tolerance: f64,
        steps: usize,
    ) -> Result<Self> {
        let repairs = subspace.repair(source)?;
        let parts = repairs.parts();
        let coordinates = repairs.coordinates();
        // One wild row must not make the squares overflow.
        let coordinates = &coordinates / coordinates.norm_max().max(f64::MIN_POSITIVE);
        let is_faint = subspace.rank() > 1 && {
            let squares =
                eigenvalues(product(coordinates.transpose(), coordinates.as_ref()).as_ref())?;
            squares[squares.len() - 1] < FAINT * FAINT * squares[0]
        };
        let Audit { corrupt_share, noise_share, is_crowded, doubt } =
            Audit::new(source, &parts, subspace.rank(), scale);
        subspace.corrupt_share = corrupt_share;
        subspace.noise_share = noise_share;
        Ok(Self {
            subspace,
            parts,
            steps,
            is_clean: false,
            is_odd: is_crowded || is_faint,
            tolerance,
            doubt,
        })
    }
}
