use super::Auto;
use crate::data::check_gaps;
use crate::robust::problem::Problem;
use crate::robust::pursuit::Solution;
use crate::robust::{Cleaned, Guard, Method};
use crate::{
    Access, Accuracy, Backend, Components, Cost, Data, Decomposition, Description, Error, Family,
    Job, Pca, Precision, Request, Result, Setting, Source, Work,
};

/// An exact split that takes more numbers than this, for each one observed, is only fitting noise.
const MOST_FREEDOM: f64 = 0.8;

/// Robust PCA for scattered corrupt cells: the data is a low-rank part plus a sparse part.
///
/// **Method.** Principal component pursuit (Candès, Li, Ma and Wright, JACM 58(3), 2011) finds the
/// span of the low-rank part. If it turns out to be fitting noise, square-root pursuit (Zhang, Yan
/// and Wright, 2021) takes over. Unlike in those papers, the mean is fitted freely, and each row is
/// then refitted to the span without the cells that disagree. That undoes the shrinkage, leaves
/// noise out of the sparse part, and treats training rows and new rows alike. The model is
/// classical PCA of the refitted rows.
///
/// **Cost.** 25 to 100 steps of about 6·n·d·r operations for rank r, and up to four `f64` copies.
///
/// **Accuracy.** Exact, to the tolerance, if the rank is low, the corrupt cells are scattered and
/// no component lives in just a few rows or columns. NaN marks a missing cell.
///
/// ```
/// use pcalab::{Mat, Pca, backends::Robust};
/// let mut data = Mat::from_fn(60, 40, |i, j| (i as f64).sin() * (2.0 + (j as f64).cos()));
/// data[(7, 3)] += 100.0;
/// let model = Pca::new().fit_with(&Robust::default(), &data)?;
/// assert_eq!(model.n_components(), 1);
/// assert!((model.split(&data)?.sparse.source().get(7, 3) - 100.0).abs() < 1e-5);
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Robust {
    /// By default [`Method::FixedRank`] with a `rank`, and otherwise whichever suits the data.
    pub method: Option<Method>,
    /// The rank of the low-rank part, about its mean.
    pub rank: Option<usize>,
    /// The weight of the sparse part; by default 1/√max(n, d).
    pub lambda: Option<f64>,
}

impl Robust {
    /// The shortest side on which pursuit can tell a corrupt cell from a real one.
    pub const NARROWEST: usize = 20;

    fn solve(&self, problem: &Problem, source: Source<'_>) -> Result<Solution> {
        let (rows, columns) = source.shape();
        let short = rows.min(columns);
        if let Some(rank) = self.rank.filter(|rank| !(1..short).contains(rank)) {
            return Err(Error::invalid(
                "robust.rank",
                rank,
                format!("at least 1 and under {short}, the shorter side"),
            ));
        }
        if self.method.is_some_and(|method| (method == Method::FixedRank) != self.rank.is_some()) {
            return Err(Error::invalid(
                "robust.method",
                self.method.unwrap_or_default(),
                "fixed-rank just when robust.rank is set",
            ));
        }
        if short < Self::NARROWEST {
            let reason = format!(
                "a {rows} × {columns} table is too narrow to tell corrupt cells from real ones, \
                 which takes {} rows and columns; use `robust-rows`",
                Self::NARROWEST
            );
            let clean = problem.already_low_rank(self.rank.unwrap_or(short - 1))?;
            return clean.ok_or(Error::Unsuited { backend: "robust", reason });
        }
        let first = match (self.rank, self.method) {
            (Some(rank), _) => Some(problem.fixed_rank(rank)?),
            (_, Some(Method::SquareRoot)) => None,
            (_, Some(_)) => Some(problem.exact(f64::INFINITY)?),
            (_, None) => Some(problem.exact(1.5 * MOST_FREEDOM)?).filter(|solution| {
                solution.converged && problem.freedom_of(solution) <= MOST_FREEDOM
            }),
        };
        if first.as_ref().is_none_or(|solution| !solution.is_clean()) {
            // Pursuit can damage data that needs no repair, so that is the answer if it is as simple.
            // Columns that never vary lower the rank without making the data low-rank.
            let varies = |j: &usize| (1..rows).any(|i| source.get(i, *j) != source.get(0, *j));
            let most = self.rank.unwrap_or(3 * rows.min((0..columns).filter(varies).count()) / 4);
            let rival =
                first.as_ref().map_or(f64::INFINITY, |solution| problem.freedom_of(solution));
            let simpler = (1..=most).take_while(|&rank| problem.freedom(rank, 0) <= rival).count();
            if let Some(solution) = problem.already_low_rank(simpler)? {
                return Ok(solution);
            }
        }
        first.map_or_else(|| problem.square_root(), Ok)
    }
}

fn shortfall(problem: &Problem, solution: &Solution) -> Option<String> {
    let (Solution { method, steps, .. }, freedom) = (solution, problem.freedom_of(solution));
    if !solution.converged {
        Some(format!("{method} pursuit had not settled after {steps} steps"))
    } else if *method == Method::Exact && freedom > 1.0 && !solution.is_clean() {
        Some(format!(
            "the exact split takes {freedom:.1} numbers for each cell, so the data is too noisy or too corrupt for it; try robust.method=square-root"
        ))
    } else {
        None
    }
}

impl Backend for Robust {
    fn describe(&self) -> Description {
        Description {
            name: "robust",
            method: "low rank + sparse, by principal component pursuit",
            family: Family::Robust,
            accuracy: Accuracy::ToTolerance,
            access: Access::Dense,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        // Noise keeps up to a third of the singular values above the threshold.
        let width = self.rank.unwrap_or(job.short_side() / 3) + 8;
        let (job, cells) = (
            Job { precision: Precision::F64, density: 1.0, ..*job },
            job.rows as f64 * job.columns as f64,
        );
        let step = job.pass(60)
            + job.product(job.rows, job.columns, width) * 3.0
            + job.orthonormalize(job.rows + job.columns, width) * 2.0
            + job.svd(width, width);
        let repairs = job.work(Work::Scalar, cells * (60.0 + 2.5 * width as f64), job.threads);
        step * if self.rank.is_some() { 30.0 } else { 70.0 }
            + repairs
            + Cost::matrix(job.rows, 5 * job.columns)
    }

    fn accepts_gaps(&self) -> bool {
        true
    }

    fn clean(&self, source: Source<'_>, pca: &Pca) -> Result<Option<Cleaned>> {
        if let Some(lambda) = self.lambda.filter(|lambda| !(1e-6..=1.0).contains(lambda)) {
            return Err(Error::invalid("robust.lambda", lambda, "from 1e-6 to 1"));
        }
        check_gaps(source)?;
        let (rows, columns) = source.shape();
        if let Some(index) = (0..columns).find(|&j| (0..rows).all(|i| source.get(i, j).is_nan())) {
            return Err(Error::Empty { is_row: false, index });
        }
        let problem = Problem::new(source, pca, self.lambda);
        let solution = self.solve(&problem, source)?;
        let shortfall = shortfall(&problem, &solution);
        let mut subspace = problem.subspace(&solution)?;
        let repairs = subspace.repair(source)?;
        let (parts, rejected) = (repairs.parts(), repairs.rejected_columns());
        (subspace.corrupt_share, subspace.noise_share) = repairs.shares();
        if subspace.rank() == 0 && !solution.is_clean() {
            let reason = "no low-rank part stands out from the noise and the sparse part; give robust.rank, or use `auto`";
            return Err(Error::Unsuited { backend: "robust", reason: reason.into() });
        }
        let note = rejected.first().filter(|_| 100 * rejected.len() >= columns).map(|first| {
            format!(
                "most cells count as corrupt in {} of the columns, the first of them column {}; \
                 if the columns differ in units, standardise them",
                rejected.len(),
                first + 1
            )
        });
        Ok(Some(Cleaned {
            rows: parts.low_rank,
            sparse: Some(parts.sparse),
            components: match pca.components {
                Components::Default => Components::Count(
                    pca.job(source, Family::Robust)?.components.min(subspace.rank().max(1)),
                ),
                Components::All => Components::Count(subspace.rank().max(1)),
                given => given,
            },
            guard: Guard::Cells(subspace),
            note,
            passes: 3 * solution.steps + 2,
            iterations: solution.steps,
            shortfall,
        }))
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        Auto.decompose_unnamed(data, request)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting {
                key: "method",
                help: "exact, square-root (for noisy data) or fixed-rank",
                value: &mut self.method,
            },
            Setting {
                key: "rank",
                help: "the rank of the low-rank part, if known",
                value: &mut self.rank,
            },
            Setting {
                key: "lambda",
                help: "the weight of the sparse part; auto is 1/√max(n, d)",
                value: &mut self.lambda,
            },
        ]
    }
}
