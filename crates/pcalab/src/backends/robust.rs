use crate::robust::problem::Problem;
use crate::robust::pursuit::Pursued;
use crate::robust::split::Split;
use crate::robust::{Method, without_repeats};
use crate::rows::{check_gaps, gap_pattern};
use crate::{
    Abilities, Access, Accuracy, Alternative, Backend, Cost, Data, Decomposition, Description,
    Error, Family, Job, Parameter, Pca, Precision, Remedy, Request, Result, Setting, Source,
    Stored, Work,
};

/// Each step reads the cells once to clip them, and twice for its partial SVD.
const PASSES_A_STEP: usize = 3;
/// An exact split that takes more numbers than this, for each one observed, is only fitting noise.
const MOST_FREEDOM: f64 = 0.8;

/// Robust PCA for scattered corrupt cells: the data is a low-rank part plus a sparse part.
///
/// **Method.** Principal component pursuit (Candès, Li, Ma and Wright, JACM 58(3), 2011) looks for an
/// exact split. If there is none that passes the checks, the [mixture](Method::Mixture) method takes
/// over, which fits each column's noise and chooses the rank by predicting held-out cells. Either
/// gives a plane, whose mean is fitted freely. Each row is then refitted to it without the cells
/// that disagree. That undoes any shrinkage, leaves noise out of the sparse part, and treats
/// training rows and new rows alike. The model is classical PCA of the refitted rows. Square-root pursuit
/// (Zhang, Yan and Wright, NeurIPS 2021) and a method for a fixed rank can be asked for instead.
///
/// **Cost.** 25 to 100 steps of 6 to 20 times n·d·r operations for rank r, and up to five `f64` copies.
///
/// **Accuracy.** Exact, to the tolerance, if there is no noise, the rank is low and the corrupt cells
/// are scattered. The split is checked against the data, and one that cannot be trusted is a
/// [shortfall](crate::Run::shortfall). NaN marks a missing cell.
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

    fn check_settings(&self, short: usize) -> Result<()> {
        if let Some(lambda) = self.lambda.filter(|lambda| !(1e-6..=1.0).contains(lambda)) {
            return Err(Error::setting(Parameter::RobustLambda, lambda, "from 1e-6 to 1"));
        }
        if let Some(rank) = self.rank.filter(|rank| !(1..short).contains(rank)) {
            let allowed = format!("at least 1 and under {short}, the shorter side");
            return Err(Error::setting(Parameter::RobustRank, rank, allowed));
        }
        let allowed = match (self.method, self.rank) {
            (Some(Method::Mixture), _) if self.lambda.is_some() => {
                "a kind of pursuit when the weight of the sparse part is given"
            }
            (Some(Method::Exact | Method::SquareRoot), Some(_)) => {
                "fixed-rank or mixture when the rank is given"
            }
            (Some(Method::Other), _) => "exact, mixture, square-root or fixed-rank",
            (Some(Method::FixedRank), None) => "another unless the rank is given",
            _ => return Ok(()),
        };
        Err(Error::setting(Parameter::RobustMethod, self.method.unwrap_or_default(), allowed))
    }

    /// Whether the mixture method may take over. It has no λ, so giving one asks for pursuit.
    fn allows_mixture(&self) -> bool {
        self.lambda.is_none() && self.method.is_none_or(|method| method == Method::Mixture)
    }

    /// What pursuit finds, unless that is better left to the mixture method.
    fn pursue(&self, problem: &Problem, source: Source<'_>) -> Result<Option<Pursued>> {
        let (rows, columns) = source.shape();
        let short = rows.min(columns);
        if short < Self::NARROWEST {
            let reason = format!(
                "a table of {rows} different rows and {columns} columns is too narrow to tell corrupt cells from real ones, \
                 which takes {} rows and columns",
                Self::NARROWEST
            );
            let clean = problem.already_low_rank(self.rank.unwrap_or(short - 1))?;
            return clean.map(Some).ok_or(Error::unsuited(
                "robust",
                reason,
                [Remedy::Use(Alternative::RobustRows)],
            ));
        }
        let first = match (self.rank, self.method) {
            (_, Some(Method::SquareRoot | Method::Mixture)) => None,
            (Some(rank), _) => Some(problem.fixed_rank(rank)?),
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
                return Ok(Some(solution));
            }
        }
        if first.is_none() && !self.allows_mixture() {
            return problem.square_root().map(Some);
        }
        Ok(first)
    }

    fn split(&self, source: Source<'_>, pca: &Pca) -> Result<Split> {
        // A repeated row is predicted by its twin, corrupt cells and all. So the plane is found without it.
        let rows = Vec::from_iter(0..source.shape().0);
        let distinct = without_repeats(source, &rows, Self::NARROWEST);
        let copy = (distinct.len() < rows.len()).then(|| source.pick(&distinct));
        let distinct = copy.as_ref().map_or(source, Stored::source);
        let problem = Problem::new(distinct, pca, self.lambda);
        let has_blocks = gap_pattern::has_blocks(source);
        let mut exact = None;
        if let Some(solution) = self.pursue(&problem, distinct)? {
            let split = Split::by_pursuit(source, &problem, &solution)?;
            let is_final = split.is_clean || (split.is_exact() && !split.is_odd && !has_blocks);
            if is_final || !self.allows_mixture() {
                return Ok(split);
            }
            exact = split.is_exact().then_some(split);
        }
        let split = Split::by_mixture(source, distinct, problem, self.rank)?;
        // Of two exact splits, the simpler is the true one.
        Ok(exact
            .filter(|exact| !split.is_exact() || exact.freedom() <= split.freedom())
            .unwrap_or(split))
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
        let job = Job { precision: Precision::F64, density: 1.0, ..*job };
        let cells = job.rows as f64 * job.columns as f64;
        let step = job.pass(60)
            + job.product(job.rows, job.columns, width) * 3.0
            + job.orthonormalize(job.rows + job.columns, width) * 2.0
            + job.svd(width, width);
        let repairs = job.work(Work::Scalar, cells * (60.0 + 2.5 * width as f64), job.threads);
        step * if self.rank.is_some() { 30.0 } else { 70.0 }
            + repairs
            + Cost::matrix(job.rows, 5 * job.columns)
    }

    fn abilities(&self) -> Abilities {
        Abilities { missing_values: true, splits_cells: true, ..Abilities::of(self.describe()) }
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        let source = data.rows_with_missing_values()?;
        let (rows, columns) = source.shape();
        self.check_settings(rows.min(columns))?;
        check_gaps(source)?;
        if let Some(index) = (0..columns).find(|&column| source.transposed().is_empty_row(column)) {
            return Err(Error::Empty { is_row: false, index });
        }
        let split = self.split(source, &request.options)?;
        if split.subspace.rank() == 0 && !split.is_clean {
            let reason = "no low-rank part stands out from the noise and the sparse part";
            let remedies = [Remedy::Give(Parameter::RobustRank), Remedy::Use(Alternative::Auto)];
            return Err(Error::unsuited("robust", reason, remedies));
        }
        data.count_passes(PASSES_A_STEP * split.steps);
        data.count_iterations(split.steps);
        Decomposition::of_split(data, request, split)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting {
                key: "method",
                help: "exact, mixture (for noisy data), square-root or fixed-rank",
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
